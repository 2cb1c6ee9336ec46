//! Gathers the proposals of every source, and puts them in order.

use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::instructions::{
    LOCAL, LOCAL_RULES, SHARED, SHARED_RULES, agents_files, has_claude_file,
};

use super::decisions::Decision;
use super::evidence::{Evidence, Thresholds};
use super::proposal::{CONFIG, LOCAL_CONFIG, LOCAL_SETTINGS, Proposal, SETTINGS};
use super::{habits, instructions, permissions, tuning};
use crate::sessions::analysis::{Analysis, WINDOW, latest};
use crate::sessions::summary::Summary;

/// The most proposals to put before the user at once.
pub const MAX_PROPOSALS: usize = 5;

/// The proposals that the user has not just decided on, the most useful first. They have no ids yet.
pub fn propose(
    project: &Project,
    config: &Config,
    analysis: &Analysis,
    sessions: &[Summary],
    decisions: &[Decision],
    from_audit: Vec<Proposal>,
) -> Vec<Proposal> {
    let needed = Thresholds::of(config.preset());
    let window = latest(sessions, WINDOW);
    let evidence = Evidence { project, config, analysis, decisions, sessions, window, needed };
    let sources = [
        instructions::rules,
        tuning::exceptions,
        permissions::allow_rules,
        tuning::slow_checks,
        habits::hooks,
        tuning::preset,
        habits::toolkit,
    ];
    let mut groups: Vec<Vec<Proposal>> = Vec::new();
    if sessions.len() >= needed.sessions {
        for source in sources {
            let proposals = source(&evidence).into_iter();
            groups.push(proposals.filter_map(|proposal| retargeted(&evidence, proposal)).collect());
        }
    }
    // The audit's fixes come right after the instructions, and need no sessions.
    groups.insert(groups.len().min(1), from_audit);
    for group in &mut groups {
        group.retain(|proposal| {
            !decisions.iter().any(|decision| decision.silences(proposal, sessions))
        });
    }
    // The best of each kind comes before the second of any, so that no kind crowds the others out.
    let mut ranked: Vec<_> =
        groups.into_iter().flat_map(|group| group.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, proposal)| proposal).collect()
}

/// The proposal, aimed at the file that this set-up uses. `None` if no session would read it.
fn retargeted(evidence: &Evidence, mut proposal: Proposal) -> Option<Proposal> {
    let target = &mut proposal.identity.target;
    let private = match target.as_str() {
        CONFIG => Some(LOCAL_CONFIG),
        SETTINGS => Some(LOCAL_SETTINGS),
        SHARED if proposal.edits.is_empty() => Some(LOCAL),
        _ => None,
    };
    if let Some(private) = private
        && evidence.is_local()
    {
        *target = private.into();
    }
    if target.starts_with(".claude/") && !evidence.has_claude() {
        return None;
    }
    let project = evidence.project;
    // Claude Code reads AGENTS.md only while there is no CLAUDE.md.
    let hides_agents_file = [SHARED, LOCAL].contains(&target.as_str())
        && !has_claude_file(&project.root)
        && agents_files(project).next().is_some();
    if hides_agents_file {
        *target = if target == LOCAL { LOCAL_RULES } else { SHARED_RULES }.into();
    }
    Some(proposal)
}
