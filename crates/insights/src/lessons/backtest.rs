//! Tests the lessons on sessions that they were not learnt from.

use serde::Serialize;

use super::lesson::{Lesson, learn};
use crate::sessions::summary::Summary;

/// What the lessons of a history's first half would have done for its second half.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Backtest {
    /// The sessions of the first half.
    pub learned_from: usize,
    /// The sessions of the second half.
    pub tested_on: usize,
    /// The lessons of the first half.
    pub lessons: usize,
    /// The failed commands of the second half.
    pub failures: u64,
    /// Those that a lesson has a repair for.
    pub covered: u64,
    /// Those of `covered` whose session went on to make the same repair.
    pub confirmed: u64,
}

impl Backtest {
    /// `sessions` has the latest last. Lessons that `is_allowed` rejects do not count.
    pub fn of(sessions: &[Summary], is_allowed: impl Fn(&Lesson) -> bool) -> Self {
        let (earlier, later) = sessions.split_at(sessions.len() / 2);
        let lessons: Vec<Lesson> = learn(earlier).into_iter().filter(is_allowed).collect();
        let mut result = Self {
            learned_from: earlier.len(),
            tested_on: later.len(),
            lessons: lessons.len(),
            ..Self::default()
        };
        let errors = later.iter().flat_map(|session| &session.errors);
        for error in errors.filter(|error| error.command.is_some() && !error.is_client_error()) {
            let cause = error.cause_key();
            let attempt = error.attempt();
            result.failures += error.count;
            if let Some(lesson) = lessons.iter().find(|lesson| lesson.covers(&cause, &attempt)) {
                result.covered += error.count;
                if error.known_repair().is_some_and(|repair| repair.agrees_with(&lesson.change)) {
                    result.confirmed += error.count;
                }
            }
        }
        result
    }
}
