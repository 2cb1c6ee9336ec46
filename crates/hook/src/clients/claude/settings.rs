//! Claude Code's settings files, and HarnessKit's handlers in them.

use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use harnesskit_base::files::entries_in;
use harnesskit_base::text::without_bom;
use serde_json::{Value, json};

pub use super::flaw::{Flaw, flaw};
use crate::clients::handler::{
    self, ALL_CHECKS, BIN_FOLDER, CHECKS, Choices, IfMissing, NO_SHELL_FLAG,
};

/// Whether release 0.5 already had `binary` started on this event for this tool, or `*` for all.
pub fn was_in_first_release(event: &str, binary: &str, tool: &str) -> bool {
    let tools: &[&str] = match (event, binary) {
        ("PreSkillShellCommand" | "UserPromptSubmit" | "Interrupt", _) => &[],
        ("PreToolUse", "guardrails") => {
            &["Bash", "Monitor", "Write", "Edit", "NotebookEdit", "Read", "Grep"]
        }
        ("PreToolUse", _) => &["Bash", "Monitor"],
        _ => &["*", "Write", "Edit", "NotebookEdit"],
    };
    tools.contains(&tool)
}

/// The project's shared settings, from its root.
pub const SHARED_FILE: &str = ".claude/settings.json";
/// The project's settings that git ignores.
pub const LOCAL_FILE: &str = ".claude/settings.local.json";

/// Whose a settings file is, the highest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The organisation's.
    Managed,
    /// This user's, for this project.
    Local,
    /// The team's.
    Project,
    /// This user's, for all projects.
    User,
}

/// One entry under `hooks.<event>[].hooks`.
#[derive(Debug, PartialEq)]
pub struct Handler<'a> {
    /// The event that it is registered for.
    pub event: &'a str,
    /// The tools that it is started for; `*` for all.
    pub matcher: &'a str,
    /// The whole entry.
    pub json: &'a Value,
}

impl Handler<'_> {
    /// The shell text or the program that it runs.
    pub fn command(&self) -> &str {
        command_of(self.json)
    }

    /// The HarnessKit binary that it runs.
    pub fn our_binary(&self) -> Option<&str> {
        our_binary_in(self.json)
    }
}

/// It is empty for a handler of another type, such as a prompt.
fn command_of(handler: &Value) -> &str {
    handler["command"].as_str().unwrap_or("")
}

/// The HarnessKit binary that a handler runs, through a shell or not.
pub fn our_binary_in(handler: &Value) -> Option<&str> {
    let command = handler["command"].as_str()?;
    if has_no_shell(handler) {
        command.rsplit_once(BIN_FOLDER)?.1.strip_prefix('/')
    } else {
        our_binary(command)
    }
}

/// Whether this is a handler of `init --no-shell`.
pub fn has_no_shell(handler: &Value) -> bool {
    handler["args"][0] == NO_SHELL_FLAG
}

/// The HarnessKit binary that a handler's line of shell runs.
pub fn our_binary(command: &str) -> Option<&str> {
    let (_, name) = command.rsplit_once("exec \"$d/")?;
    if command.contains(BIN_FOLDER) { name.strip_suffix('"') } else { None }
}

/// Fits the handlers of `hooks.json` to the choices of `init`. The binaries are in `folder`.
pub fn apply_choices(settings: &mut Value, choices: Choices, folder: &str) {
    if choices.require {
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"] =
            handler::line("guardrails", &[], IfMissing::Refuse).into();
    }
    let Some(events) = settings["hooks"].as_object_mut() else { return };
    for groups in events.values_mut().filter_map(Value::as_array_mut) {
        groups.retain_mut(|group| {
            let Some(handlers) = group["hooks"].as_array_mut() else { return false };
            if choices.minimal {
                drop_checks(handlers);
            }
            if choices.no_shell {
                for handler in handlers.iter_mut() {
                    drop_shell(handler, folder);
                }
            }
            !handlers.is_empty()
        });
    }
}

fn drop_checks(handlers: &mut Vec<Value>) {
    handlers.retain(|json| !our_binary_in(json).is_some_and(|name| CHECKS.contains(&name)));
    for json in handlers.iter_mut().filter(|json| runs_all_checks(json)) {
        json["command"] = handler::line("session-end", &[], IfMissing::Pass).into();
    }
}

/// Whether this is the one handler that does all that is due at the end of a turn.
pub fn runs_all_checks(json: &Value) -> bool {
    let setting = format!("{}={ALL_CHECKS}", handler::CHECKS_VARIABLE);
    handler::variables(command_of(json)).any(|word| word == setting) || json["args"][1] == setting
}

/// Turns one of our handlers into the client's exec form, which cannot set variables.
fn drop_shell(json: &mut Value, folder: &str) {
    let line = command_of(json).to_owned();
    json["command"] = format!("{folder}/{}", our_binary(&line).unwrap_or_default()).into();
    json["args"] = [NO_SHELL_FLAG].into_iter().chain(handler::variables(&line)).collect();
}

/// Reads a settings file as the client does: strict JSON, with a BOM allowed.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(without_bom(text)).map(Value::Object)
}

/// Every handler in a settings file, ours and other people's.
pub fn handlers(settings: &Value) -> impl Iterator<Item = Handler<'_>> {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    settings["hooks"].as_object().into_iter().flatten().flat_map(|(event, groups)| {
        items(groups).flat_map(move |group| {
            let matcher = group["matcher"].as_str().unwrap_or("*");
            items(&group["hooks"]).map(move |json| Handler { event, matcher, json })
        })
    })
}

/// Whether these settings make the client run the HarnessKit binary `name`.
pub fn registers(settings: &Value, name: &str) -> bool {
    flaw(settings).is_none() && handlers(settings).any(|handler| handler.our_binary() == Some(name))
}

/// Whether these settings say if hooks are on or off.
pub fn has_hook_switch(settings: &Value) -> bool {
    settings.get("disableAllHooks").is_some()
}

/// Whether these settings switch all hooks off.
pub fn disables_hooks(settings: &Value) -> bool {
    settings["disableAllHooks"] == true
}

/// Whether the HarnessKit plugin is switched on or off here.
pub fn plugin_switch(settings: &Value) -> Option<bool> {
    let mut plugins = settings["enabledPlugins"].as_object()?.iter();
    plugins.find(|(name, _)| name.starts_with("harnesskit@"))?.1.as_bool()
}

/// Whether these settings switch the sandbox on or off.
pub fn sandbox_switch(settings: &Value) -> Option<bool> {
    settings["sandbox"]["enabled"].as_bool()
}

/// Whether these settings make the client ask the guard before a call.
pub fn guards_calls(settings: &Value) -> bool {
    flaw(settings).is_none()
        && handlers(settings).any(|handler| {
            handler.event == "PreToolUse" && handler.our_binary() == Some("guardrails")
        })
}

/// Where in the settings a hook goes that runs `command` after each edit, and the entry to add there.
pub fn after_edit_hook(command: &str) -> ([&'static str; 2], Value) {
    // Exit code 2 gives what it printed to the model.
    let line = format!("cd \"$CLAUDE_PROJECT_DIR\" && {{ {command}; }} >&2 || exit 2");
    let entry = json!({"matcher": "Write|Edit", "hooks": [{"type": "command", "command": line}]});
    (["hooks", "PostToolUse"], entry)
}

/// Whether the client started this process for a plugin. It sets this for no other hook.
pub fn is_plugin_hook(environment: Environment) -> bool {
    // Another plugin's variables are inherited by a client that its hook has started.
    environment.exact("CLAUDE_PLUGIN_ROOT").is_some()
        && environment.text("CLAUDE_PLUGIN_DATA").is_some_and(|data| data.contains("harnesskit"))
}

/// With one of these in its environment, the client runs no hook.
pub const NO_HOOKS_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"];

/// The variable that moves the user's settings out of `~/.claude`.
pub const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// The user's own settings file.
pub fn user_file(environment: Environment) -> Option<PathBuf> {
    let folder = match environment.path(FOLDER_VARIABLE) {
        Some(folder) => folder,
        None => environment.home()?.join(".claude"),
    };
    Some(folder.join("settings.json"))
}

/// The files that a session started in `start` loads, highest first. `checkout` is the main one.
pub fn files(environment: Environment, start: &Path, checkout: &Path) -> Vec<(Owner, PathBuf)> {
    let mut files: Vec<_> =
        managed_files().into_iter().map(|file| (Owner::Managed, file)).collect();
    files.extend([checkout, start].map(|folder| (Owner::Local, folder.join(LOCAL_FILE))));
    let shared = start.join(SHARED_FILE);
    let user = user_file(environment);
    // In the home folder, the project's file is the user's.
    if user.as_ref() != Some(&shared) {
        files.push((Owner::Project, shared));
    }
    if let Some(user) = user {
        files.push((Owner::User, user));
    }
    files.dedup();
    files
}

/// The organisation's files, highest first.
fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    });
    let mut files = Vec::new();
    for entry in entries_in(&folder.join("managed-settings.d")) {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.ends_with(".json") && !name.starts_with('.') {
            files.push(entry.path());
        }
    }
    // The client merges them by name over the main file, so the last name is the highest.
    files.sort();
    files.reverse();
    files.push(folder.join("managed-settings.json"));
    files
}
