//! What a rule is made of.

use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;

/// A built-in rule: what it is for, its examples and its check.
#[derive(Debug)]
pub struct Rule {
    /// Its name in the config and in messages.
    pub id: &'static str,
    /// What it stops.
    pub covers: &'static str,
    /// What looks alike but is let through.
    pub passes: &'static str,
    /// The safer route.
    pub instead: &'static str,
    /// Calls that must match, in the repository that `docs/rules.md` describes.
    pub catches: &'static [&'static str],
    /// Near misses that must not.
    pub ignores: &'static [&'static str],
    /// What beginner, intermediate and advanced do about it. `just docs` copies it into `presets/`.
    pub actions: [Action; 3],
    /// What its verdict mostly rests on.
    pub basis: Basis,
    /// No checkpoint repairs what it stops, so it also applies inside the scripts that a line runs.
    pub is_beyond_undo: bool,
    pub(crate) check: fn(Step) -> Option<Hit<'static>>,
}

/// What a rule's verdict mostly rests on, which decides whether a past call can be judged again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The call itself.
    Call,
    /// The files or the branch, as they are at the time.
    Repository,
    /// The sessions and test runs of the time.
    Sessions,
}

/// What a rule saw.
pub(crate) struct Hit<'a> {
    /// Completes a sentence whose subject is the command.
    pub(crate) loss: String,
    /// Empty where the rule's usual advice holds.
    pub(crate) instead: &'a str,
    /// The strictest action that it may get.
    pub(crate) ceiling: Action,
    /// The destination that a yes would make known.
    pub(crate) destination: Option<String>,
}

impl<'a> Hit<'a> {
    pub(crate) fn new(loss: String, instead: &'a str) -> Self {
        Self { loss, instead, ceiling: Action::Block, destination: None }
    }

    /// Keeps any configuration from blocking it.
    pub(crate) fn at_most_ask(self) -> Self {
        Self { ceiling: Action::Ask, ..self }
    }
}

/// A match that the rule's usual advice holds for.
pub(super) fn hit(loss: impl Into<String>) -> Option<Hit<'static>> {
    hit_with_advice(loss, "")
}

/// A match with a safer route of its own.
pub(super) fn hit_with_advice(
    loss: impl Into<String>,
    instead: &'static str,
) -> Option<Hit<'static>> {
    Some(Hit::new(loss.into(), instead))
}
