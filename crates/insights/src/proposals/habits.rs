//! Hooks and plugins for what the sessions do again and again.

use harnesskit_base::{may_hold_secret, text};
use harnesskit_effects as effects;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::client_settings::ClientSettings;
use serde_json::Value;

use super::drafts;
use super::evidence::Evidence;
use super::proposal::{Proposal, ProposalKind, ProposedChange, SETTINGS, keys};
use crate::attempt::Attempt;
use crate::failures::cause::{Cause, CauseKind};
use crate::lessons::safety;
use crate::sessions::analysis::{Tally, totals};
use crate::sessions::summary::Summary;
use crate::words::set_up_word;

/// A command "always" follows an edit if it does so this often, and in this share of all cases.
const MIN_RUNS: u64 = 5;
const MIN_PERCENT: u64 = 80;
const PLUGIN_SESSIONS: usize = 3;

/// The official marketplace's plugins that show a compiler's errors as the code is written, each
/// with globs that match a part of such an error.
const LANGUAGE_SERVERS: &[(&str, &[&str])] = &[
    ("typescript-lsp", &["error TS"]),
    ("pyright-lsp", &["NameError", ".py:* error:"]),
    ("rust-analyzer-lsp", &["error[[]E0"]),
    ("gopls-lsp", &[".go:* undefined:"]),
    ("jdtls-lsp", &["cannot find symbol"]),
];

fn loaded_settings(evidence: &Evidence) -> Vec<Value> {
    let files = ClientSettings::load(evidence.project).files;
    files.into_iter().map(|file| file.json).collect()
}

/// A hook for each command that nearly always follows an edit.
pub(super) fn hooks(evidence: &Evidence) -> Vec<Proposal> {
    let edits: u64 = evidence.window.iter().map(|session| session.edit_runs).sum();
    let loaded = loaded_settings(evidence);
    let after_edits = totals(evidence.window, |session| {
        session.after_edits.iter().map(|(command, runs)| (command, *runs))
    });
    let mut proposals = Vec::new();
    for (command, Tally { sum: runs, sessions }) in after_edits {
        let is_habit = runs >= MIN_RUNS
            && runs * 100 >= edits * MIN_PERCENT
            && sessions >= evidence.needed.pattern_sessions;
        if !is_habit || !is_fit_for_a_hook(command) || is_hooked(&loaded, command) {
            continue;
        }
        let (place, value) = settings::after_edit_hook(command.trim_end_matches(';'));
        let summary = format!("Run {} after each edit, as a hook", text::code(command, 80));
        let reason = format!(
            "It came next after {runs} of {edits} rounds of edits, in {sessions} sessions."
        );
        let change = ProposedChange::Append { keys: keys(&place), value };
        let kind = ProposalKind::HookCreation;
        proposals.push(Proposal::new(kind, SETTINGS, command, summary, reason, change));
    }
    proposals
}

fn is_fit_for_a_hook(command: &str) -> bool {
    let is_plain = text::is_whole(command)
        && harnesskit_shell::is_one_command(command)
        && !command.contains(['\n', '#', '&'])
        && !command.starts_with("git ")
        && !command.contains("${CLAUDE_")
        && !may_hold_secret(command)
        && safety::stays_harmless(command);
    // These follow a round of edits. After each single one they would fail on half-done work.
    let needs_whole_change = effects::of_text(command).tests.is_some()
        || Attempt::of(command).commands.iter().any(|words| set_up_word(words).is_some());
    is_plain && !needs_whole_change
}

fn is_hooked(loaded: &[Value], command: &str) -> bool {
    loaded.iter().flat_map(settings::handlers).any(|handler| handler.command().contains(command))
}

/// Plugins first, then one skill or agent.
pub(super) fn toolkit(evidence: &Evidence) -> Vec<Proposal> {
    let loaded = loaded_settings(evidence);
    let mut proposals: Vec<Proposal> = LANGUAGE_SERVERS
        .iter()
        .filter_map(|(name, signs)| language_server(evidence, &loaded, name, signs))
        .collect();
    if let Some(draft) = drafts::skill_or_agent(evidence) {
        proposals.push(draft);
    }
    proposals
}

fn language_server(
    evidence: &Evidence,
    loaded: &[Value],
    name: &str,
    signs: &[&str],
) -> Option<Proposal> {
    let runs: Vec<u64> = evidence
        .window
        .iter()
        .map(|session| compiler_errors(session, signs))
        .filter(|runs| *runs > 0)
        .collect();
    let sessions = runs.len();
    let all = evidence.window.len();
    let id = format!("{name}@claude-plugins-official");
    let is_decided = loaded.iter().any(|json| json["enabledPlugins"].get(&id).is_some());
    let is_usual =
        sessions >= PLUGIN_SESSIONS.max(evidence.needed.pattern_sessions) && 2 * sessions >= all;
    if !is_usual || is_decided {
        return None;
    }
    let reason = format!(
        "{} runs in {sessions} of the last {all} sessions failed with such an error. \
                 After applying, run `claude plugin install {id}`.",
        runs.iter().sum::<u64>()
    );
    let summary = format!("Enable the plugin {name}, which shows compiler errors after each edit");
    let keys = keys(&["enabledPlugins", &id]);
    let change = ProposedChange::Set { keys, value: true.into() };
    Some(Proposal::new(ProposalKind::PluginRecommendation, SETTINGS, name, summary, reason, change))
}

/// How many runs of the session failed with an error that has one of the `signs`.
fn compiler_errors(session: &Summary, signs: &[&str]) -> u64 {
    session
        .errors
        .iter()
        .filter(|error| has_sign(signs, &error.pattern))
        // No language server installs a missing package.
        .filter(|error| Cause::of(&error.pattern, None).kind != CauseKind::MissingModule)
        .map(|error| error.count)
        .sum()
}

fn has_sign(signs: &[&str], text: &str) -> bool {
    signs.iter().any(|sign| harnesskit_base::patterns::matches(&format!("*{sign}*"), text))
}
