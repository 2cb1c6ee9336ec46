//! How to tell whether an applied proposal has helped.

use harnesskit_project::config::Action;

use super::proposal::ProposalKind;
use crate::sessions::summary::Summary;

/// What a proposal is meant to lower.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    Occurrences,
    Questions,
    SecondsOfWaiting,
    RunsByTheModel,
    ToolCalls,
    FailedCalls,
}

impl Measure {
    pub(super) fn of(kind: ProposalKind) -> Option<Self> {
        Some(match kind {
            ProposalKind::RuleAddition => Self::Occurrences,
            ProposalKind::Exception => Self::Questions,
            ProposalKind::HookAdjustment => Self::SecondsOfWaiting,
            ProposalKind::HookCreation => Self::RunsByTheModel,
            ProposalKind::SkillCreation | ProposalKind::AgentCreation => Self::ToolCalls,
            ProposalKind::PresetChange | ProposalKind::PluginRecommendation => Self::FailedCalls,
            ProposalKind::PermissionChange => return None,
        })
    }

    /// The name in JSON and in messages.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Occurrences => "occurrences",
            Self::Questions => "questions from the guard",
            Self::SecondsOfWaiting => "seconds of waiting",
            Self::RunsByTheModel => "runs by the model",
            Self::ToolCalls => "tool calls",
            Self::FailedCalls => "failed calls",
        }
    }

    /// The mean per session for a proposal's subject, to one decimal place.
    pub(super) fn mean(self, sessions: &[Summary], subject: &str) -> f64 {
        let sum: u64 = sessions.iter().map(|session| self.count(session, subject)).sum();
        let mean = sum as f64 / sessions.len().max(1) as f64;
        (mean * 10.0).round() / 10.0
    }

    fn count(self, session: &Summary, subject: &str) -> u64 {
        match self {
            Self::Occurrences => session.failures_about(subject),
            Self::Questions => session.verdicts_of(Action::Ask),
            Self::SecondsOfWaiting => session
                .slow_checks_ms
                .get(subject)
                .map_or(0, |runs| runs.iter().sum::<u64>() / 1000),
            Self::RunsByTheModel => session.after_edits.get(subject).copied().unwrap_or(0),
            Self::ToolCalls => session.tool_calls,
            Self::FailedCalls => session.failed_calls,
        }
    }
}
