//! Hooks, plugins, skills and agents for what the sessions do again and again.

use harnesskit_base::{may_hold_secret, text};
use harnesskit_effects as effects;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::client_settings::ClientSettings;
use serde_json::Value;

use super::evidence::Evidence;
use super::inert;
use super::proposal::{Proposal, ProposedChange, SETTINGS, keys};
use crate::attempt::{Attempt, set_up_word};
use crate::failures::cause::{Cause, CauseKind};
use crate::lessons::safety;
use crate::sessions::analysis::totals;
use crate::sessions::summary::{SessionError, Summary};
use crate::work::Work;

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

pub(super) fn hooks(evidence: &Evidence) -> Vec<Proposal> {
    let edits: u64 = evidence.window.iter().map(|session| session.edit_runs).sum();
    let loaded = loaded_settings(evidence);
    let propose = |(command, (runs, sessions)): (&String, (u64, usize))| {
        let is_habit = runs >= MIN_RUNS
            && runs * 100 >= edits * MIN_PERCENT
            && sessions >= evidence.needed.pattern_sessions;
        if !is_habit {
            return None;
        }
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
        let is_hooked = loaded
            .iter()
            .flat_map(settings::handlers)
            .any(|handler| handler.command().contains(command.as_str()));
        (is_plain && !needs_whole_change && !is_hooked).then(|| {
            let (place, value) = settings::after_edit_hook(command.trim_end_matches(';'));
            let summary = format!("Run {} after each edit, as a hook", text::code(command, 80));
            let reason = format!(
                "It came next after {runs} of {edits} rounds of edits, in {sessions} sessions."
            );
            Proposal::new(
                "hook_creation",
                SETTINGS,
                command,
                summary,
                reason,
                ProposedChange::Append { keys: keys(&place), value },
            )
        })
    };
    totals(evidence.window, |session| {
        session.after_edits.iter().map(|(command, runs)| (command, *runs))
    })
    .into_iter()
    .filter_map(propose)
    .collect()
}

fn shows(signs: &[&str], text: &str) -> bool {
    signs.iter().any(|sign| harnesskit_base::patterns::matches(&format!("*{sign}*"), text))
}

/// Plugins first, then one skill or agent.
pub(super) fn toolkit(evidence: &Evidence) -> Vec<Proposal> {
    let loaded = loaded_settings(evidence);
    let recommend = |(name, signs): &(&str, &[&str])| {
        // No language server installs a missing package.
        let would_show = |error: &&SessionError| {
            shows(signs, &error.pattern)
                && Cause::of(&error.pattern, None).kind != CauseKind::MissingModule
        };
        let count = |session: &Summary| -> u64 {
            session.errors.iter().filter(would_show).map(|error| error.count).sum()
        };
        let runs: Vec<u64> = evidence.window.iter().map(count).filter(|runs| *runs > 0).collect();
        let (sessions, all) = (runs.len(), evidence.window.len());
        let id = format!("{name}@claude-plugins-official");
        let is_decided = loaded.iter().any(|json| json["enabledPlugins"].get(&id).is_some());
        let is_usual = sessions >= PLUGIN_SESSIONS.max(evidence.needed.pattern_sessions)
            && 2 * sessions >= all;
        (is_usual && !is_decided).then(|| {
            let reason = format!(
                "{} runs in {sessions} of the last {all} sessions failed with such an error. \
                 After applying, run `claude plugin install {id}`.",
                runs.iter().sum::<u64>()
            );
            let summary =
                format!("Enable the plugin {name}, which shows compiler errors after each edit");
            let keys = keys(&["enabledPlugins", &id]);
            let change = ProposedChange::Set { keys, value: true.into() };
            Proposal::new("plugin_recommendation", SETTINGS, name, summary, reason, change)
        })
    };
    let mut sequences = Vec::from_iter(totals(evidence.window, |session| {
        session.sequences.iter().map(|sequence| (&sequence.steps, sequence.count))
    }));
    sequences.retain(|(steps, (_, sessions))| {
        *sessions >= evidence.needed.pattern_sessions
            && !steps.is_empty()
            && steps.iter().all(|step| is_fit_for_a_draft(step))
    });
    sequences.sort_by_key(|(_, (count, sessions))| std::cmp::Reverse((*sessions, *count)));
    let draft = sequences.first().and_then(|(steps, totals)| draft(evidence, steps, *totals));
    LANGUAGE_SERVERS.iter().filter_map(recommend).chain(draft).collect()
}

fn is_fit_for_a_draft(step: &str) -> bool {
    // The model commits and opens pull requests well enough without a skill.
    let is_version_control =
        Attempt::of(step).commands.iter().any(|words| ["git", "gh"].contains(&words[0].as_str()));
    text::is_whole(step)
        && !is_version_control
        && !step.contains('\n')
        && inert::in_skill(&text::code(step, 160))
}

fn draft(
    evidence: &Evidence,
    steps: &[String],
    (count, sessions): (u64, usize),
) -> Option<Proposal> {
    let word = |step: &String| {
        // The subcommand or script says more than the program that runs it.
        let words = step.split_whitespace().take(3);
        let significant = words
            .filter(|word| !word.starts_with('-') && !["run", "exec", "compose"].contains(word));
        let plain = significant.take(2).last()?;
        let letters = plain
            .rsplit('/')
            .next()?
            .split(|c: char| !c.is_ascii_alphanumeric())
            .find(|piece| !piece.is_empty())?;
        Some(letters[..letters.len().min(16)].to_lowercase())
    };
    let mut parts: Vec<String> = steps.iter().filter_map(word).collect();
    parts.dedup();
    let name = Some(parts.join("-")).filter(|name| !name.is_empty())?;
    let list: String = steps
        .iter()
        .enumerate()
        .map(|(at, step)| format!("{}. {}\n", at + 1, text::code(step, 160)))
        .collect();
    let share =
        evidence.analysis.toolkit_use.time_share.get(&Work::Debugging).copied().unwrap_or(0);
    let mut reason =
        format!("These steps ran in this order {count} times, in {sessions} sessions.");
    let (kind, target, text) = if share >= evidence.needed.agent_share
        && steps.iter().all(|step| Work::of_command(step) == Work::Debugging)
    {
        reason += &format!(" Checking and debugging took {share}% of the time.");
        let head = format!(
            "name: {name}\ndescription: Runs this project's usual checks and reports only what failed. Use it after a change.\ntools: Bash, Read"
        );
        let task = "Run these commands. For each one that fails, report the file, the line and the likely cause. Change nothing.";
        (
            "agent",
            format!(".claude/agents/{name}.md"),
            format!("---\n{head}\n---\n\n{task}\n\n{list}"),
        )
    } else {
        let head = format!(
            "name: {name}\ndescription: Runs this project's usual steps {name}.\ndisable-model-invocation: true"
        );
        let task = "Do these steps in order. Stop at the first that fails, and say why.";
        (
            "skill",
            format!(".claude/skills/{name}/SKILL.md"),
            format!("---\n{head}\n---\n\n{task}\n\n{list}"),
        )
    };
    let summary = format!("Add the {kind} {name}, drafted from a repeated sequence");
    (!evidence.project.root.join(&target).exists()).then(|| {
        Proposal::new(
            &format!("{kind}_creation"),
            &target,
            &name,
            summary,
            reason,
            ProposedChange::Create { text },
        )
    })
}
