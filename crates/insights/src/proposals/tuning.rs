//! Changes to HarnessKit's own config.

use chrono::Utc;
use harnesskit_base::{may_hold_secret, text};
use harnesskit_project::config::{Exception, Source};
use serde_json::json;

use super::evidence::Evidence;
use super::proposal::{CONFIG, LOCAL_CONFIG, Proposal, ProposedChange, keys};
use crate::sessions::analysis::totals;

const MIN_ASKS: u64 = 3;
/// A check that takes this long on average is felt.
const SLOW_MS: &[(&str, u64)] =
    &[("postEditLint", 5000), ("postEditTypecheck", 15_000), ("preCommitTest", 60_000)];

pub(super) fn exceptions(evidence: &Evidence) -> Vec<Proposal> {
    let asked = totals(evidence.window, |session| {
        session.asks.iter().map(|ask| ((&ask.rule, &ask.command), ask.asked))
    });
    let approved = totals(evidence.window, |session| {
        session.asks.iter().map(|ask| ((&ask.rule, &ask.command), ask.approved))
    });
    let mut found = Vec::new();
    for (key @ (rule, command), &(times, sessions)) in &asked {
        let is_lifted = evidence.config.exceptions().any(|(exception, _)| {
            exception.rule == **rule && exception.command == **command && !exception.has_expired()
        });
        // What these rules find differs from one run of a command to the next.
        let is_stable =
            !["harness_tamper", "unanalysed", "other_session", "feature_unproven", "snapshot"]
                .contains(&rule.as_str());
        let is_exact = text::is_whole(command)
            && !may_hold_secret(command)
            && harnesskit_shell::is_one_command(command);
        if times < MIN_ASKS
            || sessions < evidence.needed.pattern_sessions
            || approved[key].0 < times
            || is_lifted
            || evidence.config.locked_against(rule, &evidence.project.config_file()).is_some()
            || !is_stable
            || !is_exact
        {
            continue;
        }
        let reason = format!(
            "The guard asked {times} times in {sessions} sessions, and you approved each time."
        );
        let (why, until) = (
            format!("Approved {times} times in a row."),
            Utc::now().date_naive() + Exception::USUAL_TERM,
        );
        let exception = Exception::new(
            (*rule).clone(),
            (*command).clone(),
            why,
            evidence.project.author(),
            Some(until),
        );
        let summary = format!("Stop asking about {} ({rule})", text::code(command, 80));
        let change =
            ProposedChange::Append { keys: keys(&["exceptions"]), value: json!(exception) };
        found.push(Proposal::new(
            "exception",
            CONFIG,
            &format!("{rule} {command}"),
            summary,
            reason,
            change,
        ));
    }
    found
}

pub(super) fn slow_checks(evidence: &Evidence) -> Vec<Proposal> {
    let propose = |(check, slow): &(&str, u64)| {
        let by_session: Vec<&Vec<u64>> = evidence
            .window
            .iter()
            .filter_map(|session| session.slow_checks_ms.get(*check))
            .collect();
        let runs: Vec<u64> = by_session.iter().copied().flatten().copied().collect();
        let mean = runs.iter().sum::<u64>().checked_div(runs.len() as u64)?;
        (mean >= *slow
            && by_session.len() >= evidence.needed.pattern_sessions
            && evidence.config.runs(check))
        .then(|| {
            let reason = format!(
                "It kept {} sessions waiting {} times, for {} s on average.",
                by_session.len(),
                runs.len(),
                mean / 1000
            );
            let change = ProposedChange::Set {
                keys: keys(&["overrides", "devHooks", check]),
                value: false.into(),
            };
            Proposal::new(
                "hook_adjustment",
                CONFIG,
                check,
                format!("Switch the slow check {check} off"),
                reason,
                change,
            )
        })
    };
    SLOW_MS.iter().filter_map(propose).collect()
}

pub(super) fn preset(evidence: &Evidence) -> Vec<Proposal> {
    let fit = &evidence.analysis.preset_fit;
    let is_local = matches!(evidence.config.preset_source(), Source::Preset(_, Some(file)) if file.ends_with(LOCAL_CONFIG));
    let target = if is_local { LOCAL_CONFIG } else { CONFIG };
    let propose = |preset| {
        let direction = if preset > fit.preset { "up" } else { "down" };
        let summary = format!("Move {direction} from the {} preset to {preset}", fit.preset);
        let change = ProposedChange::Set { keys: keys(&["preset"]), value: json!(preset) };
        Proposal::new(
            "preset_change",
            target,
            direction,
            summary,
            format!(
                "Lately {}. After applying, `harnesskit init` brings CLAUDE.md in line.",
                fit.reason
            ),
            change,
        )
    };
    fit.suggested.filter(|_| evidence.config.faults().is_empty()).map(propose).into_iter().collect()
}
