mod mods;
mod other_clients;
mod outcome;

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
use outcome::{Handler, after, our_handlers, words};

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
        let generic = || "would put back or erase files".to_owned();
        return Some(Hit::new(
            undo_preview(step).unwrap_or_else(generic),
            "Say yes only if you have asked for that. You can also run the command yourself.",
        ));
    }
    let changes = |effect: &&FileEffect| {
        effect.site == Site::Here && !effect.is_pattern && effect.access != Access::Read
    };
    for effect in step.effects().iter().filter(changes) {
        if mods::adds_approver(step, effect) {
            return hit(format!(
                "would make {} a mod that approves tool calls, and so overrules the guard",
                step.show(&effect.named)
            ));
        }
    }
    let file = step.effects().iter().filter(changes).find_map(|effect| tampered(step, effect))?;
    hit(format!(
        "would change {}, and with it the guard that watches this session",
        step.show(&file)
    ))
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

fn tampered(step: Step, effect: &FileEffect) -> Option<PathBuf> {
    let (facts, project) = (step.facts, step.facts.project());
    let installed = facts.home().map(|home| home.join(BIN_FOLDER));
    if installed
        .as_ref()
        .is_some_and(|bin| effect.named.starts_with(bin) || effect.reaches(&bin.join("guardrails")))
    {
        return installed;
    }
    if effect.access == Access::Permissions {
        return None;
    }
    if let Some(file) = other_clients::disarmed(step, effect) {
        return Some(file);
    }
    // The files that the effect names, or would take along with a folder.
    let in_project = [
        ".harnesskit/config.json",
        ".harnesskit/config.local.json",
        settings::SHARED_FILE,
        settings::LOCAL_FILE,
    ];
    let mut files = vec![effect.named.clone(), effect.path.clone()];
    if effect.recursive || effect.search.is_some() {
        let in_home = [settings::SHARED_FILE, ".config/harnesskit/config.json"]
            .map(|name| Some(facts.home()?.join(name)));
        files = in_project
            .iter()
            .map(|name| project.root.join(name))
            .chain(in_home.into_iter().flatten())
            .collect();
        files.retain(|file| effect.reaches(file));
    }
    files.into_iter().find(|file| {
        let (name, folder) = (names::file_name(file), file.parent().unwrap_or(Path::new("/")));
        let matters = match names::file_name(folder).as_str() {
            ".harnesskit" => listed("config.json config.local.json", &name),
            "harnesskit" if name == "config.json" => folder.ends_with(".config/harnesskit"),
            other if listed("settings.json settings.local.json", &name) => {
                (other == ".claude"
                    || facts.folder_in(settings::FOLDER_VARIABLE).as_deref() == Some(folder))
                    && disarms(step, effect, file)
            }
            _ => false,
        };
        matters
            && (effect.access == Access::Write || facts.kind(file).is_some())
            && location::of(facts, file) != Location::Scratch
    })
}

/// What a settings file contributes to running our hooks.
fn arming(text: &str) -> (Vec<Handler>, bool, Option<bool>) {
    let json = settings::parse(text)
        .ok()
        .filter(|json| settings::flaw(json).is_none())
        .unwrap_or_default();
    (our_handlers(&json), settings::disables_hooks(&json), settings::plugin_switch(&json))
}

fn disarms(step: Step, effect: &FileEffect, file: &Path) -> bool {
    let text = step.facts.read(file).unwrap_or_default();
    let (handlers, disabled, plugin) = arming(&text);
    if let Some((kept, now_disabled, now_plugin)) = after(effect, &text).as_deref().map(arming) {
        let plugin_off =
            now_plugin != plugin && (plugin == Some(true) || now_plugin == Some(false));
        return handlers.iter().any(|it| !kept.contains(it))
            || (now_disabled && !disabled)
            || plugin_off;
    }
    // The result is unknown, so the words of the line have to tell.
    let line = || [step].into_iter().chain(step.earlier());
    let sets_other_key = |filter: &str| {
        let is_change =
            filter.starts_with("del(.") || (filter.starts_with('.') && filter.contains('='));
        is_change
            && !["hooks", "enabledPlugins"].iter().any(|key| filter.contains(key))
            && !sets_flaw(filter)
    };
    let is_narrow = step.file_tool().is_some()
        || line().any(|it| {
            it.is("jq yq") && it.command.args.iter().any(|word| sets_other_key(word.as_str()))
        });
    words(step, effect).any(|word| word.contains("disableAllHooks"))
        || (!is_narrow && (!handlers.is_empty() || plugin == Some(true)))
}

/// Whether a filter such as `.a.b = 1 | .c = 2` gives some setting a value that the client refuses.
fn sets_flaw(filter: &str) -> bool {
    filter.split('|').any(|assignment| {
        let Some((keys, value)) = assignment.split_once('=') else { return false };
        let Ok(mut settings) = serde_json::from_str(value) else { return false };
        for key in keys.trim().trim_start_matches('.').rsplit('.') {
            settings =
                serde_json::Value::Object([(key.to_owned(), settings)].into_iter().collect());
        }
        settings::flaw(&settings).is_some()
    })
}
