//! The three ways in which a check can end.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a check has found. Silence is for [`Outcome::Clean`] alone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub enum Outcome<P> {
    /// It ran through, and has nothing to report.
    #[default]
    Clean,
    /// Never an empty list.
    Problems(Vec<P>),
    /// Nothing is known about the code.
    NotChecked(Cause),
}

/// Why a check says nothing about the code.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// The tool is not installed.
    Missing,
    /// It was stopped after this long.
    TimedOut(Duration),
    /// It crashed, refused its config, or printed what cannot be read. This is its own word on it.
    Failed(String),
    /// It works, but did not get to see the code, for this reason.
    Unseen(String),
    /// It was not started, since it would have run outside the client's sandbox.
    Sandbox,
}

/// What came of one suite or one gate.
pub struct Tested {
    /// Its command, and its package if it has one.
    pub name: String,
    /// The line with which the model can run it, from the project's root.
    pub line: String,
    /// Its key under `timeouts`.
    pub job: &'static str,
    /// The problems are the telling lines of its output.
    pub outcome: Outcome<String>,
}

impl<P> Outcome<P> {
    /// That of a check which ran through.
    pub fn of(problems: Vec<P>) -> Self {
        if problems.is_empty() { Self::Clean } else { Self::Problems(problems) }
    }

    /// What it has found. It is empty for the other two outcomes.
    pub fn problems(&self) -> &[P] {
        match self {
            Self::Problems(problems) => problems,
            _ => &[],
        }
    }

    /// The same with those of its problems that `keep` returns.
    pub fn narrowed(self, keep: impl FnOnce(Vec<P>) -> Vec<P>) -> Self {
        match self {
            Self::Problems(problems) => Self::of(keep(problems)),
            other => other,
        }
    }

    /// Having found nothing means nothing, if there is a `doubt` that the tool saw the code.
    pub fn unless(self, doubt: Option<Cause>) -> Self {
        match (self, doubt) {
            (Self::Clean, Some(cause)) => Self::NotChecked(cause),
            (outcome, _) => outcome,
        }
    }
}
