//! Changes to HarnessKit's own config.

use chrono::Utc;
use harnesskit_base::{may_hold_secret, text};
use harnesskit_project::config::{Exception, Source};
use harnesskit_project::log::UNSAVED_RULE;
use serde_json::json;

use super::evidence::Evidence;
use super::proposal::{CONFIG, LOCAL_CONFIG, Proposal, ProposalKind, ProposedChange, keys};
use crate::sessions::analysis::{Tally, totals};

const MIN_ASKS: u64 = 3;
/// A check that takes this long on average is felt.
const SLOW_MS: &[(&str, u64)] =
    &[("postEditLint", 5000), ("postEditTypecheck", 15_000), ("preCommitTest", 60_000)];
/// What these rules find differs from one run of a command to the next.
const UNSTABLE_RULES: &[&str] =
    &["harness_tamper", "unanalysed", "other_session", "feature_unproven", UNSAVED_RULE];

/// An exception for each command that the guard has often asked about, and that was always approved.
pub(super) fn exceptions(evidence: &Evidence) -> Vec<Proposal> {
    let asked = totals(evidence.window, |session| {
        session.asks.iter().map(|ask| ((&ask.rule, &ask.command), ask.asked))
    });
    let approved = totals(evidence.window, |session| {
        session.asks.iter().map(|ask| ((&ask.rule, &ask.command), ask.approved))
    });
    let mut proposals = Vec::new();
    for (key @ (rule, command), &asks) in &asked {
        let is_always_approved = asks.sum >= MIN_ASKS
            && asks.sessions >= evidence.needed.pattern_sessions
            && approved[key].sum >= asks.sum;
        if is_always_approved && may_be_excepted(evidence, rule, command) {
            proposals.push(exception(evidence, rule, command, asks));
        }
    }
    proposals
}

fn may_be_excepted(evidence: &Evidence, rule: &str, command: &str) -> bool {
    let is_lifted = evidence.config.exceptions().any(|(exception, _)| {
        exception.rule == rule && exception.command == command && !exception.has_expired()
    });
    let is_locked = evidence.config.locked_against(rule, &evidence.project.config_file()).is_some();
    let is_exact = text::is_whole(command)
        && !may_hold_secret(command)
        && harnesskit_shell::is_one_command(command);
    !is_lifted && !is_locked && !UNSTABLE_RULES.contains(&rule) && is_exact
}

fn exception(evidence: &Evidence, rule: &str, command: &str, asks: Tally) -> Proposal {
    let Tally { sum: times, sessions } = asks;
    let reason = format!(
        "The guard asked {times} times in {sessions} sessions, and you approved each time."
    );
    let why = format!("Approved {times} times in a row.");
    let until = Utc::now().date_naive() + Exception::USUAL_TERM;
    let author = evidence.project.author();
    let exception = Exception::new(rule.to_owned(), command.to_owned(), why, author, Some(until));
    let summary = format!("Stop asking about {} ({rule})", text::code(command, 80));
    let change = ProposedChange::Append { keys: keys(&["exceptions"]), value: json!(exception) };
    let subject = format!("{rule} {command}");
    Proposal::new(ProposalKind::Exception, CONFIG, &subject, summary, reason, change)
}

/// Switches off each check that keeps the sessions waiting.
pub(super) fn slow_checks(evidence: &Evidence) -> Vec<Proposal> {
    SLOW_MS.iter().filter_map(|&(check, slow_ms)| slow_check(evidence, check, slow_ms)).collect()
}

fn slow_check(evidence: &Evidence, check: &str, slow_ms: u64) -> Option<Proposal> {
    let by_session: Vec<&Vec<u64>> =
        evidence.window.iter().filter_map(|session| session.slow_checks_ms.get(check)).collect();
    let runs: Vec<u64> = by_session.iter().copied().flatten().copied().collect();
    let mean = runs.iter().sum::<u64>().checked_div(runs.len() as u64)?;
    if mean < slow_ms
        || by_session.len() < evidence.needed.pattern_sessions
        || !evidence.config.runs(check)
    {
        return None;
    }
    let summary = format!("Switch the slow check {check} off");
    let reason = format!(
        "It kept {} sessions waiting {} times, for {} s on average.",
        by_session.len(),
        runs.len(),
        mean / 1000
    );
    let change =
        ProposedChange::Set { keys: keys(&["overrides", "devHooks", check]), value: false.into() };
    Some(Proposal::new(ProposalKind::HookAdjustment, CONFIG, check, summary, reason, change))
}

/// A move to the preset that the analysis suggests.
pub(super) fn preset(evidence: &Evidence) -> Vec<Proposal> {
    let fit = &evidence.analysis.preset_fit;
    let Some(preset) = fit.suggested else { return Vec::new() };
    if !evidence.config.faults().is_empty() {
        return Vec::new();
    }
    let is_local = match evidence.config.preset_source() {
        Source::Preset(_, Some(file)) => file.ends_with(LOCAL_CONFIG),
        _ => false,
    };
    let target = if is_local { LOCAL_CONFIG } else { CONFIG };

    let direction = if preset > fit.preset { "up" } else { "down" };
    let summary = format!("Move {direction} from the {} preset to {preset}", fit.preset);
    let change = ProposedChange::Set { keys: keys(&["preset"]), value: json!(preset) };
    let reason = format!(
        "Lately {}. After applying, `harnesskit init` brings CLAUDE.md in line.",
        fit.reason
    );
    vec![Proposal::new(ProposalKind::PresetChange, target, direction, summary, reason, change)]
}
