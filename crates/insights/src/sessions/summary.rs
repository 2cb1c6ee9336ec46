//! What is kept of a session for good; `docs/formats.md` describes the fields.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use chrono::{DateTime, Utc};
use harnesskit_base::text;
use harnesskit_project::config::Action;
use harnesskit_project::log::Record;
use serde::{Deserialize, Serialize};

use crate::attempt::Attempt;
use crate::cost::amounts::Cost;
use crate::failures::cause::{Cause, CauseKind};
use crate::failures::pattern;
use crate::lessons::repair::Repair;
use crate::work::Work;

pub(crate) const VERSION: u32 = 1;

/// The totals of one session. They are kept after its log is deleted.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub(crate) v: u32,
    /// The client's id for the session.
    pub session_id: String,
    /// The client that ran it. `None` for Claude Code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The time of its first record.
    pub started_at: DateTime<Utc>,
    /// The time of its last record, leaving out that of the session's end.
    pub ended_at: DateTime<Utc>,
    /// It was made from a transcript, or from a log of the shell-script HarnessKit.
    pub imported: bool,
    /// Its errors are counted in `failures.json`.
    pub(crate) in_ledger: bool,
    /// How many tool calls it made.
    pub tool_calls: u64,
    /// How many tool calls failed.
    pub failed_calls: u64,
    pub(crate) tools: BTreeMap<String, u64>,
    pub(crate) files_changed: BTreeSet<String>,
    pub(crate) errors: Vec<SessionError>,
    /// How often the guard gave each verdict.
    pub verdicts: Vec<VerdictCount>,
    pub(crate) asks: Vec<AskCount>,
    pub(crate) current_feature: Option<String>,
    /// The ids of the features that it finished.
    pub features_completed: BTreeSet<String>,
    pub(crate) features_failed: BTreeSet<String>,
    pub(crate) time_ms: BTreeMap<Work, u64>,
    pub(crate) skills: BTreeMap<String, u64>,
    pub(crate) agents: BTreeMap<String, u64>,
    pub(crate) mcp_tools: BTreeMap<String, u64>,
    /// By the check's name under `devHooks`: how long each slow run took.
    pub(crate) slow_checks_ms: BTreeMap<String, Vec<u64>>,
    /// How often a command came after one or more edits, and which commands those were.
    pub(crate) edit_runs: u64,
    pub(crate) after_edits: BTreeMap<String, u64>,
    pub(crate) sequences: Vec<Sequence>,
    pub(crate) damaged_lines: usize,
    /// Where it last worked, if not in the main checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) worktree: Option<String>,
    /// The latest commands that succeeded. They end failures of other sessions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) passes: Vec<Pass>,
    /// The latest run in each worktree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) test_runs: Vec<TestsRun>,
    /// The guard's last few verdicts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent_verdicts: Vec<RecentVerdict>,
    /// `None` until its transcript has been read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

/// All the failures of one session that have the same fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SessionError {
    pub(crate) pattern: String,
    pub(crate) fingerprint: String,
    pub(crate) count: u64,
    pub(crate) command: Option<String>,
    /// The file that was edited last before it.
    pub(crate) file: Option<String>,
    /// What ran between the failure and the same command's next success.
    pub(crate) fix: Vec<String>,
    /// The key of its cause. Release 0.5 stored none, nor any of the fields below.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) repair: Option<Repair>,
    /// `command` as an [`Attempt`] has it, where that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reduced: Option<String>,
    /// At least once, the same command passed later with no repair to name.
    #[serde(skip_serializing_if = "Not::not")]
    pub(crate) passed_again: bool,
    /// After it last happened, its command or a similar one passed.
    #[serde(skip_serializing_if = "Not::not")]
    pub(crate) is_mended: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) worktree: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_at: Option<DateTime<Utc>>,
}

impl SessionError {
    pub(crate) fn cause_key(&self) -> String {
        match self.cause.as_str() {
            "" => Cause::of(&self.pattern, self.command.as_deref()).key,
            key => key.to_owned(),
        }
    }

    /// Its command. The folder is not kept.
    pub(crate) fn attempt(&self) -> Attempt {
        let line = self.reduced.as_ref().or(self.command.as_ref());
        Attempt { folder: None, ..Attempt::of(line.map_or("", String::as_str)) }
    }

    /// Its repair. In a summary of release 0.5, that is a `fix` with no edit in it.
    pub(crate) fn known_repair(&self) -> Option<Repair> {
        if self.repair.is_some() {
            return self.repair.clone();
        }
        let is_set_up = self.cause.is_empty()
            && !self.fix.is_empty()
            && !self.fix.iter().any(|step| step.starts_with("edit "))
            && Cause::of(&self.pattern, None).kind != CauseKind::Refusal;
        is_set_up.then(|| Repair::SetUp { steps: self.fix.clone() })
    }

    /// Whether its command has passed since. In a summary of release 0.5, only a `fix` says so.
    pub(crate) fn is_over(&self) -> bool {
        self.is_mended || self.cause.is_empty() && !self.fix.is_empty()
    }

    /// Release 0.5 counted the client's own errors too.
    pub(crate) fn is_client_error(&self) -> bool {
        self.cause.is_empty() && pattern::is_client_error(&self.pattern)
    }
}

/// A command that succeeded.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Pass {
    pub(crate) command: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) worktree: Option<String>,
    pub(crate) time: DateTime<Utc>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TestsRun {
    pub(crate) command: String,
    pub(crate) outcome: TestOutcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) worktree: Option<String>,
    pub(crate) time: DateTime<Utc>,
    #[serde(default)]
    pub(crate) has_edits_since: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TestOutcome {
    Passed,
    Failed,
    /// A pipe or a later command hid the exit code, and the output showed no failure.
    #[serde(other)]
    Hidden,
}

/// One verdict of the guard, with its call.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct RecentVerdict {
    /// When it was given.
    pub time: DateTime<Utc>,
    /// What the guard did.
    pub action: Action,
    /// The id of the rule.
    pub rule: String,
    /// The command or the path, cut to one line.
    pub call: String,
}

impl RecentVerdict {
    /// The verdict that a record holds.
    pub fn of(record: &Record) -> Option<Self> {
        let call = record.command.as_ref().or(record.path.as_ref()).map_or("", String::as_str);
        Some(Self {
            time: record.time,
            action: record.action?,
            rule: record.rules.first()?.clone(),
            call: text::one_line(call, 200),
        })
    }
}

/// How often one rule of the guard led to one action.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct VerdictCount {
    /// The rule's id.
    pub rule: String,
    /// What the guard did.
    pub action: Action,
    /// How often.
    pub count: u64,
}

/// The guard's questions about one simple command.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct AskCount {
    pub(crate) rule: String,
    pub(crate) command: String,
    pub(crate) asked: u64,
    pub(crate) approved: u64,
}

/// Three commands that ran one after the other.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Sequence {
    pub(crate) steps: Vec<String>,
    pub(crate) count: u64,
}

impl Summary {
    pub(crate) fn is_empty(&self) -> bool {
        self.tool_calls == 0 && self.verdicts.is_empty() && self.slow_checks_ms.is_empty()
    }

    /// How many of the guard's verdicts had this action.
    pub fn verdicts_of(&self, action: Action) -> u64 {
        self.verdicts
            .iter()
            .filter(|verdict| verdict.action == action)
            .map(|verdict| verdict.count)
            .sum()
    }

    /// How often the failure with this fingerprint or cause happened.
    pub(crate) fn failures_about(&self, subject: &str) -> u64 {
        self.errors
            .iter()
            .filter(|error| error.fingerprint == subject || error.cause_key() == subject)
            .map(|error| error.count)
            .sum()
    }

    pub(crate) fn occurrences(&self, fingerprint: &str) -> u64 {
        self.errors
            .iter()
            .filter(|error| error.fingerprint == fingerprint)
            .map(|error| error.count)
            .sum()
    }
}
