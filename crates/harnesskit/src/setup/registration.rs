//! Puts our handlers into a settings file, and takes them out.

use std::path::Path;

use harnesskit_base::files::{FileError, spelling};
use harnesskit_hook::clients::claude::settings::{self, Handler};
use harnesskit_hook::clients::handler::Choices;
use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::Value;

use super::{binaries, json};

/// Permission rules, each with its list: `allow`, `deny` or [`UNSANDBOXED`].
pub(crate) type Rules = [(String, String)];

/// The list of the commands that run outside the sandbox.
pub(crate) const UNSANDBOXED: &str = "excludedCommands";

/// The key of the object that holds the list.
fn section_of(list: &str) -> &'static str {
    if list == UNSANDBOXED { "sandbox" } else { "permissions" }
}

/// What a client accepts in its settings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    /// Strict JSON, with the types that Claude Code wants for its keys.
    Claude,
    Strict,
    WithComments,
}

impl Syntax {
    fn edit(
        self,
        path: &Path,
        text: Option<&str>,
        change: impl FnOnce(&CstObject, &Value),
    ) -> Result<String, FileError> {
        match self {
            Self::WithComments => json::edit_with_comments(path, text, change),
            _ => json::edit(path, text, change),
        }
    }

    /// What keeps the client from reading the hooks in these settings.
    fn flaw(self, json: &Value) -> Option<String> {
        match self {
            // `init` names such a word afterwards, and does not refuse a file that may be sound.
            Self::Claude => settings::flaw(json)
                .filter(|flaw| !flaw.may_be_newer())
                .map(|flaw| flaw.to_string()),
            _ => json
                .get("hooks")
                .filter(|hooks| !hooks.is_object())
                .map(|_| "`hooks` must be an object".into()),
        }
    }
}

/// The handlers to register with Claude Code.
pub(crate) fn wanted(choices: Choices) -> Value {
    let mut all: Value =
        serde_json::from_str(include_str!(env!("HOOKS_JSON"))).expect("the tests load hooks.json");
    let folder = binaries::folder().unwrap_or_default();
    settings::apply_choices(&mut all, choices, &spelling::for_shell(&folder));
    all
}

/// The shell-script HarnessKit registered its hooks under a variable that settings files lack.
fn is_dead(command: &str) -> bool {
    let script = command
        .split_once("${CLAUDE_PLUGIN_ROOT}/hooks/")
        .and_then(|(_, name)| name.trim_end_matches('"').strip_suffix(".sh"));
    script.is_some_and(|name| binaries::NAMES.contains(&name))
}

fn is_ours(node: &CstNode) -> bool {
    let handler = node.to_serde_value().unwrap_or_default();
    settings::our_binary_in(&handler).is_some() || handler["command"].as_str().is_some_and(is_dead)
}

pub(crate) fn install(
    path: &Path,
    text: Option<&str>,
    syntax: Syntax,
    wanted: &Value,
    rules: &Rules,
) -> Result<String, FileError> {
    let mut flaw = None;
    let edited = syntax.edit(path, text, |root, present| {
        let is_current = has_exactly(present, wanted);
        if !is_current {
            remove_handlers(root);
        }
        flaw = syntax.flaw(&root.to_serde_value().unwrap_or_default());
        for (key, value) in wanted.as_object().into_iter().flatten() {
            if key != "hooks" && present.get(key).is_none() {
                json::set(root, key, value);
            }
        }
        if !is_current && let Err(NotAList { event }) = add_handlers(root, wanted) {
            flaw = Some(format!("`hooks.{event}` must be a list"));
            return;
        }
        for (list, rule) in rules.iter().filter(|(list, rule)| !has_rule(present, list, rule)) {
            root.object_value_or_set(section_of(list))
                .array_value_or_set(list)
                .append(rule.as_str().into());
        }
    })?;
    match flaw {
        Some(flaw) => {
            Err(FileError::new(path, format!("{flaw}, or the client ignores the file's hooks")))
        }
        None => Ok(edited),
    }
}

/// Whether our handlers in the settings are those that are `wanted`, and no others.
fn has_exactly(present: &Value, wanted: &Value) -> bool {
    let ours: Vec<Handler> = settings::handlers(present)
        .filter(|handler| handler.our_binary().is_some() || is_dead(handler.command()))
        .collect();
    ours.len() == settings::handlers(wanted).count()
        && settings::handlers(wanted).all(|handler| ours.contains(&handler))
}

/// The settings have something else where an event's list of handlers belongs.
struct NotAList<'a> {
    event: &'a str,
}

fn add_handlers<'a>(root: &CstObject, wanted: &'a Value) -> Result<(), NotAList<'a>> {
    for (event, groups) in wanted["hooks"].as_object().into_iter().flatten() {
        let hooks = root.object_value_or_set("hooks");
        let list = hooks.array_value_or_create(event).ok_or(NotAList { event })?;
        for group in groups.as_array().into_iter().flatten() {
            list.append(json::input(group));
        }
    }
    Ok(())
}

pub(crate) fn has_rule(settings: &Value, list: &str, rule: &str) -> bool {
    settings[section_of(list)][list]
        .as_array()
        .is_some_and(|rules| rules.iter().any(|listed| listed == rule))
}

/// The text without our handlers and without `rules`.
pub(crate) fn remove(
    path: &Path,
    text: &str,
    syntax: Syntax,
    rules: &Rules,
) -> Result<String, FileError> {
    syntax.edit(path, Some(text), |root, _| {
        remove_handlers(root);
        for (list, rule) in rules {
            let Some(section) = root.object_value(section_of(list)) else { continue };
            let entries = section.array_value(list).map(|list| list.elements()).unwrap_or_default();
            for entry in entries {
                if entry.to_serde_value().is_some_and(|value| value == **rule) {
                    entry.remove();
                }
            }
            json::remove_if_empty(&section, list);
            json::remove_if_empty(root, section_of(list));
        }
    })
}

/// Groups and events go too where ours were all that they held.
fn remove_handlers(root: &CstObject) {
    let Some(hooks) = root.object_value("hooks") else { return };
    let mut removed_any = false;
    for event in hooks.properties() {
        let Some(groups) = event.array_value() else { continue };
        for group in groups.elements() {
            let handlers = group
                .as_object()
                .and_then(|group| group.array_value("hooks"))
                .map(|list| list.elements())
                .unwrap_or_default();
            let (ours, others): (Vec<CstNode>, Vec<CstNode>) =
                handlers.into_iter().partition(is_ours);
            if is_ours(&group) || (!ours.is_empty() && others.is_empty()) {
                group.remove();
                removed_any = true;
                json::remove_if_empty(&hooks, &event.decoded_name().unwrap_or_default());
            } else {
                for handler in ours {
                    handler.remove();
                }
            }
        }
    }
    if removed_any {
        json::remove_if_empty(root, "hooks");
    }
}
