//! A command that has to pass before work leaves the session.

use harnesskit_base::{patterns, text};
use serde::{Deserialize, Serialize};

use super::list::one_or_many;

/// One entry of `gates`.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    /// When it runs.
    #[serde(deserialize_with = "one_or_many")]
    pub before: Vec<Handover>,
    /// A line for the system's shell, which starts at the project's root.
    pub run: String,
    /// Globs for the files that it is about. With none, it is about all.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The reason, which is shown when it fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

/// A way in which work leaves the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum Handover {
    /// `git commit`
    Commit,
    /// `git push`
    Push,
    /// A new pull request.
    Pr,
    /// The end of a turn.
    Stop,
}

impl Handover {
    const ALL: [Self; 4] = [Self::Commit, Self::Push, Self::Pr, Self::Stop];

    /// As the config spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Push => "push",
            Self::Pr => "pr",
            Self::Stop => "stop",
        }
    }

    /// As a sentence does.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Push => "push",
            Self::Pr => "pull request",
            Self::Stop => "turn",
        }
    }
}

impl TryFrom<String> for Handover {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known =
            Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| text::unknown("time for a gate", &name, Self::ALL.map(Self::name)))
    }
}

impl Gate {
    /// Whether it is about this file, which is named from the project's root.
    pub fn covers(&self, path: &str) -> bool {
        self.paths.is_empty() || patterns::selects(&self.paths, path)
    }

    /// Why it can never run, as the rest of a sentence.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        if self.run.trim().is_empty() {
            Some(r#"needs a command in "run""#)
        } else if self.before.is_empty() {
            Some(r#"needs "commit", "push", "pr" or "stop" in "before""#)
        } else if patterns::selects_nothing(&self.paths) {
            Some("can never run, since a `!` takes back all of its paths")
        } else {
            None
        }
    }
}
