//! What an audit finds.

use chrono::{DateTime, SubsecRound, Utc};
use harnesskit_base::text;
use serde::Serialize;

use crate::id::short_id;
use crate::reason::Reason;
use crate::settings::Settings;

/// One of the five questions that a set-up is graded on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    /// Can the whole be explained at a glance?
    Scale,
    /// Can it shrink?
    Updatability,
    /// Is it known why each rule is there?
    Traceability,
    /// Do findings get acted on?
    Optimisability,
    /// Does it work for the next person or agent?
    Collaboration,
}

/// How much a finding matters, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It makes `harnesskit audit --check` fail.
    Serious,
    /// It should be mended.
    Warning,
    /// It is clutter, or only worth knowing.
    Note,
}

/// What a finding is about. `docs/audit.md` has examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// An allow rule or the permission mode lets any program run.
    RunsAnything,
    /// A rule, or `env` in a shared file, holds a secret.
    Secret,
    /// A settings or config file cannot be used.
    BrokenFile,
    /// The client never consults the rule.
    DeadRule,
    /// A setting undoes the sandbox.
    SandboxHole,
    /// A deny or ask rule stops less than it seems to.
    WeakRule,
    /// An allow rule approves what a rule of the guard is there to catch.
    GuardConflict,
    /// A key is misplaced, repeated or unknown.
    UnknownKey,
    /// An instruction file is too long to be followed well.
    LongInstructions,
    /// An allow rule never applies, since a deny or ask rule comes first.
    Shadowed,
    /// An allow rule is a piece of a script, such as `Bash(done)`.
    Fragment,
    /// An allow rule is for a command that will not recur.
    OneOff,
    /// A wider allow rule covers this one.
    Subsumed,
    /// A rule repeats another.
    Duplicate,
    /// An exception to a rule of the guard is past its last day.
    ExpiredException,
    /// No recent logged call matched the allow rule.
    Unused,
    /// Allow rules are older than the ledger, and have no reason.
    Unexplained,
    /// Another finding has been open for too long.
    Neglected,
    /// `settings.local.json` is in git.
    CommittedLocal,
    /// The model may start a skill that pushes or deploys.
    ModelMayShip,
    /// A hook's program or script cannot run.
    DeadHook,
    /// A shared file names one person's home folder.
    PersonalPath,
    /// The front matter of a skill or an agent is invalid.
    BrokenFrontMatter,
    /// `AGENTS.md` and `CLAUDE.md` do not refer to each other.
    SplitInstructions,
    /// A private config makes a rule of the guard milder than the team has it.
    LoosenedRule,
}

impl FindingKind {
    fn axis(self) -> Axis {
        match self {
            Self::ExpiredException | Self::Unused => Axis::Updatability,
            Self::Unexplained => Axis::Traceability,
            Self::Neglected => Axis::Optimisability,
            Self::CommittedLocal
            | Self::ModelMayShip
            | Self::DeadHook
            | Self::PersonalPath
            | Self::BrokenFrontMatter
            | Self::SplitInstructions
            | Self::LoosenedRule => Axis::Collaboration,
            _ => Axis::Scale,
        }
    }

    fn usual_severity(self) -> Severity {
        match self {
            Self::RunsAnything
            | Self::Secret
            | Self::BrokenFile
            | Self::DeadRule
            | Self::SandboxHole
            | Self::CommittedLocal
            | Self::ModelMayShip => Severity::Serious,
            Self::Fragment
            | Self::OneOff
            | Self::Subsumed
            | Self::Duplicate
            | Self::Unused
            | Self::Unexplained => Severity::Note,
            _ => Severity::Warning,
        }
    }

    /// The name in JSON and in messages, such as `runs_anything`.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

/// One problem that the audit found, and how to mend it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// What `--accept` takes. It stays the same from run to run.
    pub id: String,
    /// What sort of problem it is.
    pub kind: FindingKind,
    /// The axis whose grade it lowers.
    pub axis: Axis,
    /// How much it matters.
    pub severity: Severity,
    /// The file, as the user would name it.
    pub file: String,
    /// The rule, key or hook, with any secret masked. Empty where it is about the whole file.
    pub entry: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// `--prune` removes the entry.
    pub prunable: bool,
    /// The rules that should stand in its place.
    pub replacement: Option<Vec<String>>,
    /// When an audit first reported it.
    pub open_since: DateTime<Utc>,
    /// The reason, if somebody has accepted it.
    pub accepted: Option<Reason>,
    /// The index of its rule in [`Settings::entries`], if it is about one.
    #[serde(skip)]
    pub at: Option<usize>,
}

impl Finding {
    /// One about a key, a hook or a whole file. Secrets in `entry` are masked.
    pub(crate) fn new(
        kind: FindingKind,
        file: &str,
        entry: &str,
        message: String,
        fix: &str,
    ) -> Self {
        Self::masked(kind, file, text::one_line(entry, 300), message, fix)
    }

    /// One about the permission rule at this index of [`Settings::entries`].
    pub(crate) fn about(
        settings: &Settings,
        at: usize,
        kind: FindingKind,
        message: String,
        fix: &str,
    ) -> Self {
        let entry = &settings.entries[at];
        Self {
            at: Some(at),
            ..Self::masked(kind, &settings.source(entry).name, entry.shown(), message, fix)
        }
    }

    fn masked(kind: FindingKind, file: &str, entry: String, message: String, fix: &str) -> Self {
        Self {
            id: short_id(&[&kind.name(), file, &entry]),
            kind,
            axis: kind.axis(),
            severity: kind.usual_severity(),
            file: file.into(),
            entry,
            message,
            fix: fix.into(),
            prunable: false,
            replacement: None,
            open_since: Utc::now().trunc_subsecs(0),
            accepted: None,
            at: None,
        }
    }

    pub(crate) fn mark_prunable(self) -> Self {
        Self { prunable: true, ..self }
    }
}
