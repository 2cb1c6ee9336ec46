//! The kinds of check, and the three ways in which one can end.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a check is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// A linter.
    Lint,
    /// A type checker.
    Typecheck,
    /// A package's test suite.
    Test,
    /// One of the config's gates.
    Gate,
}

impl CheckKind {
    /// Its key under `timeouts` in the config.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lint => "lint",
            Self::Typecheck => "typecheck",
            Self::Test => "test",
            Self::Gate => "gate",
        }
    }
}

/// What a check has found. Silence is for [`CheckResult::Clean`] alone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub enum CheckResult<P> {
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
pub struct CheckRun {
    /// Its command, and its package if it has one.
    pub name: String,
    /// The line with which the model can run it, from the project's root.
    pub line: String,
    /// Whether it is a suite or a gate.
    pub kind: CheckKind,
    /// The problems are the telling lines of its output.
    pub result: CheckResult<String>,
}

impl<P> CheckResult<P> {
    /// That of a check which ran through.
    pub fn of(problems: Vec<P>) -> Self {
        if problems.is_empty() { Self::Clean } else { Self::Problems(problems) }
    }

    /// What it has found. It is empty for the other two results.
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
            (result, _) => result,
        }
    }

    /// The same with those of its problems that `keep` accepts.
    pub fn filtered(self, keep: impl FnMut(&P) -> bool) -> Self {
        self.narrowed(|problems| problems.into_iter().filter(keep).collect())
    }

    /// Has a time-out name the `limit` that several checks share, and not what was left of it.
    pub(crate) fn with_shared_limit(self, limit: Duration) -> Self {
        match self {
            Self::NotChecked(Cause::TimedOut(_)) => Self::NotChecked(Cause::TimedOut(limit)),
            result => result,
        }
    }
}
