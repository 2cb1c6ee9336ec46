//! Changes to permission rules: for commands that the user keeps approving, and for the audit's findings.

use std::cmp::Reverse;

use harnesskit_audit::{Audit, RuleFix, Settings, new_rule};
use harnesskit_base::{files, text};
use harnesskit_project::Project;

use super::evidence::Evidence;
use super::proposal::{LOCAL_SETTINGS, Proposal, ProposalKind, ProposedChange, keys};
use crate::cost::amounts::Answers;
use crate::cost::approval;
use crate::sessions::analysis::{Tally, latest, totals};
use crate::sessions::summary::Summary;

const KIND: ProposalKind = ProposalKind::PermissionChange;
const MIN_APPROVALS: u64 = 5;
/// Older approvals may be from before a change of mode or of habit.
const SESSIONS: usize = 30;

/// An allow rule for each harmless command that the user has often approved and never refused.
pub(super) fn allow_rules(evidence: &Evidence) -> Vec<Proposal> {
    let sessions = latest(evidence.sessions, SESSIONS);
    let refusals =
        totals(sessions, |session| prompts(session).map(|(start, all)| (start, all.refused)));
    let mut approvals = Vec::from_iter(totals(sessions, |session| {
        prompts(session).map(|(start, all)| (start, all.approved))
    }));
    approvals.retain(|(start, approved)| {
        approved.sum >= MIN_APPROVALS
            && approved.sessions >= evidence.needed.pattern_sessions
            && refusals[start].sum == 0
            && approval::is_harmless(start)
    });
    approvals.sort_by_key(|(_, approved)| Reverse(approved.sum));
    let settings = Settings::load(evidence.project);
    let mut proposals = Vec::new();
    for (start, Tally { sum: times, sessions }) in approvals {
        let Some(rule) = new_rule::allowing(&settings, &evidence.project.root, start) else {
            continue;
        };
        let summary = format!("Let {} run without asking you", text::code(start, 80));
        let reason = format!(
            "It waited for your approval {times} times in {sessions} sessions, and you never refused."
        );
        let change =
            ProposedChange::Append { keys: keys(&["permissions", "allow"]), value: rule.into() };
        proposals.push(Proposal::new(KIND, LOCAL_SETTINGS, start, summary, reason, change));
    }
    proposals
}

/// There are none until the session's transcript has been read.
fn prompts(session: &Summary) -> impl Iterator<Item = (&String, &Answers)> {
    session.cost.iter().flat_map(|cost| &cost.prompts)
}

/// A proposal for each urgent fix that lies in the project's own settings.
pub fn from_audit(project: &Project, audit: &Audit) -> Vec<Proposal> {
    audit.urgent_fixes().into_iter().filter_map(|fix| from_fix(project, fix)).collect()
}

fn from_fix(project: &Project, fix: RuleFix) -> Option<Proposal> {
    let RuleFix { finding, entry, file, replacement } = fix;
    let target = file.strip_prefix(&project.root).ok()?.to_str()?;
    let verb = if replacement.is_empty() { "Remove" } else { "Replace" };
    let list = entry.list.name();
    let summary = format!("{verb} the {list} rule {}", text::code(&finding.entry, 80));
    let reason = format!(
        "{} The audit has reported {} since {}.",
        finding.message,
        finding.kind.name(),
        finding.open_since.date_naive()
    );
    let change = ProposedChange::ReplaceRule {
        list: list.into(),
        digest: files::digest(entry.text.as_bytes()),
        rules: replacement,
    };
    Some(Proposal::new(KIND, target, &finding.id, summary, reason, change))
}
