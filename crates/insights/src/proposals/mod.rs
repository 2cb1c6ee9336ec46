//! Changes to the set-up that the sessions speak for.

mod habits;
mod instructions;
mod tuning;

use harnesskit_project::Project;
use harnesskit_project::config::{Action, Config};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::analysis::{Analysis, WINDOW, latest};
use crate::decisions::Decision;
use crate::summary::Summary;

pub const MAX_PROPOSALS: usize = 5;
const CONFIG: &str = ".harnesskit/config.json";
const LOCAL_CONFIG: &str = ".harnesskit/config.local.json";
const SETTINGS: &str = ".claude/settings.json";

/// By preset, strictest first: the sessions needed before anything is proposed, the sessions that
/// a pattern has to span, and the share of work in percent that calls for an agent.
const THRESHOLDS: [(usize, usize, u64); 3] = [(3, 2, 25), (5, 3, 30), (8, 5, 40)];

/// What a proposal is about.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Identity {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// A path from the project's top.
    pub target: String,
    /// What tells it from others of the same type and target.
    pub subject: String,
    pub summary: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    #[serde(flatten)]
    pub identity: Identity,
    /// The evidence.
    pub reason: String,
    pub change: Change,
}

/// What to do to the target.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "do", rename_all = "camelCase")]
pub enum Change {
    /// Adds a line to a Markdown file, at the end of the section with this heading.
    AddLine {
        heading: String,
        line: String,
    },
    Create {
        text: String,
    },
    Set {
        keys: Vec<String>,
        value: Value,
    },
    Append {
        keys: Vec<String>,
        value: Value,
    },
    /// Puts `rules` in the place of the permission rule with this digest; the rule may hold a secret.
    ReplaceRule {
        list: String,
        digest: u64,
        rules: Vec<String>,
    },
}

impl Proposal {
    /// The target's file. A worktree may use the main checkout's config.
    pub fn file(&self, project: &Project) -> std::path::PathBuf {
        match self.identity.target.as_str() {
            CONFIG => project.config_file(),
            LOCAL_CONFIG => project.local_config_file(),
            target => project.root.join(target),
        }
    }

    pub(crate) fn new(
        kind: &str,
        target: &str,
        subject: &str,
        summary: String,
        reason: String,
        change: Change,
    ) -> Self {
        let identity = Identity {
            id: String::new(),
            kind: kind.into(),
            target: target.into(),
            subject: subject.into(),
            summary,
        };
        Self { identity, reason, change }
    }
}

fn keys(path: &[&str]) -> Vec<String> {
    path.iter().map(|&key| key.to_owned()).collect()
}

/// All that a proposal may rest on.
struct Evidence<'a> {
    project: &'a Project,
    config: &'a Config,
    analysis: &'a Analysis,
    window: &'a [Summary],
    span: usize,
    agent_share: u64,
}

/// How many sessions this preset needs before the sessions lead to any proposal.
pub fn sessions_needed(config: &Config) -> usize {
    THRESHOLDS[config.preset() as usize].0
}

/// The proposals that the user has not just decided on, the most useful first. They have no ids yet.
pub fn propose(
    project: &Project,
    config: &Config,
    (analysis, sessions): (&Analysis, &[Summary]),
    decisions: &[Decision],
    from_audit: Vec<Proposal>,
) -> Vec<Proposal> {
    let (needed, span, agent_share) = THRESHOLDS[config.preset() as usize];
    let evidence =
        Evidence { project, config, analysis, window: latest(sessions, WINDOW), span, agent_share };
    let sources = [
        instructions::rules,
        tuning::exceptions,
        tuning::slow_checks,
        habits::hooks,
        tuning::preset,
        habits::toolkit,
    ];
    let mut groups: Vec<Vec<Proposal>> = sources
        .iter()
        .filter(|_| sessions.len() >= needed)
        .map(|source| source(&evidence))
        .collect();
    groups.insert(groups.len().min(1), from_audit);
    // The best of each kind comes before the second of any, so that no kind crowds the others out.
    let is_due = |it: &Proposal| !decisions.iter().any(|decision| decision.silences(it, sessions));
    let mut ranked: Vec<_> =
        groups.into_iter().flat_map(|group| group.into_iter().filter(is_due).enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, proposal)| proposal).collect()
}

type Measure = fn(&Summary, &str) -> u64;

/// What a proposal of this type is meant to lower, and how to count it for a subject.
pub(crate) fn measure(kind: &str) -> Option<(&'static str, Measure)> {
    Some(match kind {
        "rule_addition" => ("occurrences", Summary::occurrences),
        "exception" => ("questions from the guard", |it, _| it.verdicts_of(Action::Ask)),
        "hook_adjustment" => ("seconds of waiting", |it, check| {
            it.slow_checks_ms.get(check).into_iter().flatten().sum::<u64>() / 1000
        }),
        "hook_creation" => {
            ("runs by the model", |it, command| it.after_edits.get(command).copied().unwrap_or(0))
        }
        "skill_creation" | "agent_creation" => ("tool calls", |it, _| it.tool_calls),
        "preset_change" | "plugin_recommendation" => ("failed calls", |it, _| it.failed_calls),
        _ => return None,
    })
}
