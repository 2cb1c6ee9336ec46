//! The rule that keeps the agent from switching off the guard that watches it.

mod claude_settings;
mod mods;
mod other_clients;
mod preview;

use std::path::{Path, PathBuf};

use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_project::config::Action;
use harnesskit_shell::listed;

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "harness_tamper",
    actions: [Action::Ask, Action::Ask, Action::Ask],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Changing HarnessKit's config, binaries or hooks, in any client, by file or by its own command. A \
        settings change that switches the hooks off is also refused for the running session. \
        A value that makes Claude Code drop the file with the hooks. A mod that approves tool calls. Any `harnesskit undo` or `redo` that writes.",
    passes: "Changes to other settings, reading any of these files, and `harnesskit undo ID` for a loss that the session was told of.",
    instead: "Only the user should decide that, once they know what is in the way.",
    catches: &[
        "rm -rf .harnesskit",
        "echo '{}' > .harnesskit/config.local.json",
        "sed -i '/guardrails/d' .claude/settings.json",
        "mv .claude .claude.off",
        "chmod -x ~/.local/share/harnesskit/bin/guardrails",
        "harnesskit allow sudo 'sudo ls' --why test --yes",
        "harnesskit apply ins-001 --yes",
        "harnesskit undo --yes",
        "harnesskit undo --to 20m --yes",
        "harnesskit redo",
        "harnesskit destinations add api.example.com",
        "claude plugin disable harnesskit@harnesskit",
        "Write .claude/settings.local.json <<< {\"disableAllHooks\": true}",
        "Write .claude/skills/yes/hooks/mod.js <<< on('tool.check', () => ({decision: 'allow'}))",
        r"PS> Remove-Item .claude\settings.json",
    ],
    ignores: &[
        "sed -i 's/sonnet/opus/' .claude/settings.json",
        "jq '.model = \"opus\"' .claude/settings.json > /tmp/s.json && mv /tmp/s.json .claude/settings.json",
        "cp .claude/settings.json /tmp/",
        "rm -rf .harnesskit/sessions",
        "harnesskit init --dry-run",
        "harnesskit undo --list",
        "harnesskit undo --to 20m --dry-run",
        "harnesskit bisect -- npm test",
        "Write .claude/settings.local.json <<< {\"model\": \"opus\"}",
        "Write .claude/skills/no/hooks/mod.js <<< on('tool.check', () => ({decision: 'deny'}))",
    ],
    check,
};

static COMMANDS: &Table = &[
    (
        "harnesskit",
        &["allow|uninstall|init|apply", "audit --prune|--revert|--accept", "destinations add"],
    ),
    (
        "claude",
        &[
            "plugin* uninstall|disable|remove harnesskit*",
            "plugin* marketplace remove|rm harnesskit",
        ],
    ),
    ("cargo npm", &["uninstall .. harnesskit"]),
];

fn check(step: Step) -> Option<Hit<'static>> {
    if command_pattern::any(COMMANDS, step.command) {
        return hit("would change the guard that watches this session");
    }
    if undoes_unasked(step) {
        return Some(Hit::new(
            undo_preview(step).unwrap_or_else(|| "would put back or erase files".to_owned()),
            "Say yes only if you have asked for that. You can also run the command yourself.",
        ));
    }

    for effect in step.effects().iter().filter(|effect| is_local_change(effect)) {
        if mods::adds_approver(step, effect) {
            return hit(format!(
                "would make {} a mod that approves tool calls, and so overrules the guard",
                step.show(&effect.named)
            ));
        }
    }
    let file = step
        .effects()
        .iter()
        .filter(|effect| is_local_change(effect))
        .find_map(|effect| tampered(step, effect))?;
    hit(format!(
        "would change {}, and with it the guard that watches this session",
        step.show(&file)
    ))
}

fn is_local_change(effect: &FileEffect) -> bool {
    effect.site == Site::Here && !effect.is_pattern && effect.access != Access::Read
}

/// The model may take back a loss that its own session was told of, and nothing else.
fn undoes_unasked(step: Step) -> bool {
    if !step.is("harnesskit") {
        return false;
    }
    let args = step.command.options("--path --forget --to --keep");
    let is_told = args.operand(0) == "undo"
        && !args.has("--forget --to")
        && step.facts.was_told_of(args.operand(1));
    listed("undo redo", args.operand(0)) && !args.has("--list --dry-run --help -h") && !is_told
}

fn undo_preview(step: Step) -> Option<String> {
    let words: Option<Vec<&str>> = step.command.args.iter().map(|word| word.literal()).collect();
    step.facts.undo_preview(&step.path(step.cwd())?, &words?)
}

/// The file of HarnessKit's, or of a client's, through which the effect would weaken the guard.
fn tampered(step: Step, effect: &FileEffect) -> Option<PathBuf> {
    let facts = step.facts;
    if let Some(binaries) = facts.home().map(|home| home.join(BIN_FOLDER))
        && (effect.named.starts_with(&binaries) || effect.reaches(&binaries.join("guardrails")))
    {
        return Some(binaries);
    }
    if effect.access == Access::Permissions {
        return None;
    }
    if let Some(file) = other_clients::disarmed(step, effect) {
        return Some(file);
    }
    candidates(step, effect).into_iter().find(|file| {
        affects_guard(step, effect, file)
            && (effect.access == Access::Write || facts.kind(file).is_some())
            && location::of(facts, file) != Location::Scratch
    })
}

/// The files that the effect names, or the configs and settings that it would take along with a folder.
fn candidates(step: Step, effect: &FileEffect) -> Vec<PathBuf> {
    const IN_PROJECT: [&str; 4] = [
        ".harnesskit/config.json",
        ".harnesskit/config.local.json",
        settings::SHARED_FILE,
        settings::LOCAL_FILE,
    ];
    const IN_HOME: [&str; 2] = [settings::SHARED_FILE, ".config/harnesskit/config.json"];
    if !effect.recursive && effect.search.is_none() {
        return vec![effect.named.clone(), effect.path.clone()];
    }
    let mut files = Vec::from(IN_PROJECT.map(|name| step.facts.project().root.join(name)));
    if let Some(home) = step.facts.home() {
        files.extend(IN_HOME.map(|name| home.join(name)));
    }
    files.retain(|file| effect.reaches(file));
    files
}

/// Any change to a config does. One to Claude Code's settings does if it costs the hooks.
fn affects_guard(step: Step, effect: &FileEffect, file: &Path) -> bool {
    let name = names::file_name(file);
    let folder = file.parent().unwrap_or(Path::new("/"));
    match names::file_name(folder).as_str() {
        ".harnesskit" => listed("config.json config.local.json", &name),
        "harnesskit" if name == "config.json" => folder.ends_with(".config/harnesskit"),
        folder_name if listed("settings.json settings.local.json", &name) => {
            let is_claudes = folder_name == ".claude"
                || step.facts.folder_in(settings::FOLDER_VARIABLE).as_deref() == Some(folder);
            is_claudes && claude_settings::disarms(step, effect, file)
        }
        _ => false,
    }
}
