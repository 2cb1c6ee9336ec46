//! What a proposal may rest on, and how much of it each preset asks for.

use harnesskit_hook::clients;
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Preset};

use super::decisions::Decision;
use crate::sessions::analysis::Analysis;
use crate::sessions::summary::Summary;

/// All that a proposal may rest on.
pub(super) struct Evidence<'a> {
    pub(super) project: &'a Project,
    pub(super) config: &'a Config,
    pub(super) analysis: &'a Analysis,
    pub(super) decisions: &'a [Decision],
    /// The whole history.
    pub(super) sessions: &'a [Summary],
    /// The latest sessions, which `analysis` covers.
    pub(super) window: &'a [Summary],
    pub(super) needed: Thresholds,
}

impl Evidence<'_> {
    /// Whether Claude Code has run any of the latest sessions.
    pub(super) fn has_claude(&self) -> bool {
        self.window.iter().any(|session| session.client.is_none())
    }

    /// Whether only a local set-up exists, which leaves nothing for git.
    pub(super) fn is_local(&self) -> bool {
        self.project.local_config_file().exists() && !self.project.config_file().exists()
    }

    /// The file of instructions that most of the latest sessions have read.
    pub(super) fn instructions(&self) -> &'static str {
        let files: Vec<&str> = self.window.iter().map(instructions_of).collect();
        let readers = |file: &&str| files.iter().filter(|other| *other == file).count();
        files.iter().copied().max_by_key(readers).unwrap_or("CLAUDE.md")
    }
}

/// The file of instructions that the session's client reads.
fn instructions_of(session: &Summary) -> &'static str {
    let client = session.client.as_deref().and_then(clients::named);
    client.and_then(|client| client.setup()).map_or("CLAUDE.md", |setup| setup.instructions)
}

/// How much evidence is enough. The stricter the preset, the sooner it proposes.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    /// The sessions needed before anything is proposed.
    pub(super) sessions: usize,
    /// The sessions in which a pattern has to occur.
    pub(super) pattern_sessions: usize,
    /// The share of the time, in percent, that checks have to take to call for an agent.
    pub(super) agent_share: u64,
}

impl Thresholds {
    pub(super) fn of(preset: Preset) -> Self {
        match preset {
            Preset::Beginner => Self { sessions: 3, pattern_sessions: 2, agent_share: 25 },
            Preset::Intermediate => Self { sessions: 5, pattern_sessions: 3, agent_share: 30 },
            Preset::Advanced => Self { sessions: 8, pattern_sessions: 5, agent_share: 40 },
        }
    }
}

/// How many sessions this preset needs before the sessions lead to any proposal.
pub fn sessions_needed(config: &Config) -> usize {
    Thresholds::of(config.preset()).sessions
}
