//! What is kept of a session for good; `docs/formats.md` describes the fields.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use harnesskit_project::config::Action;
use serde::{Deserialize, Serialize};

pub use crate::work::Work;

pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    pub(crate) v: u32,
    pub session_id: String,
    pub started_at: DateTime<Utc>,
    pub ended_at: DateTime<Utc>,
    /// It was made from a transcript, or from a log of the shell-script HarnessKit.
    pub imported: bool,
    /// Its errors are counted in `failures.json`.
    pub(crate) in_ledger: bool,
    pub tool_calls: u64,
    pub failed_calls: u64,
    pub tools: BTreeMap<String, u64>,
    pub files_changed: BTreeSet<String>,
    pub errors: Vec<Error>,
    pub verdicts: Vec<Verdict>,
    pub asks: Vec<Ask>,
    pub current_feature: Option<String>,
    pub features_completed: BTreeSet<String>,
    pub features_failed: BTreeSet<String>,
    pub time_ms: BTreeMap<Work, u64>,
    pub skills: BTreeMap<String, u64>,
    pub agents: BTreeMap<String, u64>,
    pub mcp_tools: BTreeMap<String, u64>,
    /// By the check's name under `devHooks`: how long each slow run took.
    pub slow_checks_ms: BTreeMap<String, Vec<u64>>,
    /// How often a command came after one or more edits, and which commands those were.
    pub edit_runs: u64,
    pub after_edits: BTreeMap<String, u64>,
    pub sequences: Vec<Sequence>,
    pub damaged_lines: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Error {
    pub pattern: String,
    pub fingerprint: String,
    pub count: u64,
    pub command: Option<String>,
    /// The file that was edited last before it.
    pub file: Option<String>,
    /// What ran between the failure and the same command's next success.
    pub fix: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub rule: String,
    pub action: Action,
    pub count: u64,
}

/// The guard's questions about one simple command.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Ask {
    pub rule: String,
    pub command: String,
    pub asked: u64,
    pub approved: u64,
}

/// Three commands that ran one after the other.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Sequence {
    pub steps: Vec<String>,
    pub count: u64,
}

impl Summary {
    pub fn verdicts_of(&self, action: Action) -> u64 {
        self.verdicts.iter().filter(|it| it.action == action).map(|it| it.count).sum()
    }

    pub(crate) fn occurrences(&self, fingerprint: &str) -> u64 {
        self.errors.iter().filter(|it| it.fingerprint == fingerprint).map(|it| it.count).sum()
    }
}
