//! Claude Code's settings files, and HarnessKit's handlers in them.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Every handler that HarnessKit registers names this folder.
pub const BIN_FOLDER: &str = ".local/share/harnesskit/bin";

/// One entry under `hooks.<event>[].hooks`.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Handler<'a> {
    pub event: &'a str,
    pub matcher: &'a str,
    pub json: &'a Value,
}

impl Handler<'_> {
    pub fn command(&self) -> &str {
        self.json["command"].as_str().unwrap_or_default()
    }

    /// The HarnessKit binary that it runs.
    pub fn our_binary(&self) -> Option<&str> {
        our_binary(self.command())
    }
}

/// The HarnessKit binary that a handler's command runs.
pub fn our_binary(command: &str) -> Option<&str> {
    let (_, name) = command.rsplit_once("exec \"$d/").filter(|_| command.contains(BIN_FOLDER))?;
    name.strip_suffix('"')
}

/// Reads a settings file as the client does: strict JSON, with a BOM allowed.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Value::Object)
}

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

pub fn disables_hooks(settings: &Value) -> bool {
    settings["disableAllHooks"] == true
}

/// Whether the HarnessKit plugin is switched on or off here.
pub fn plugin_switch(settings: &Value) -> Option<bool> {
    let mut plugins = settings["enabledPlugins"].as_object()?.iter();
    plugins.find(|(name, _)| name.starts_with("harnesskit@"))?.1.as_bool()
}

/// What would make the client ignore every hook in a file that parses, without saying so.
pub fn flaw(settings: &Value) -> Option<String> {
    type Test = fn(&Value) -> bool;
    let types: [(&str, &str, Test); 4] = [
        ("/hooks /permissions /env /enabledPlugins /sandbox", "an object", Value::is_object),
        ("/permissions/allow /permissions/deny /permissions/ask", "a list", Value::is_array),
        ("/model /apiKeyHelper /outputStyle", "a string", Value::is_string),
        ("/disableAllHooks /includeCoAuthoredBy", "true or false", Value::is_boolean),
    ];
    for (pointers, wanted, fits) in types {
        let is_wrong = |pointer: &&str| settings.pointer(pointer).is_some_and(|value| !fits(value));
        if let Some(pointer) = pointers.split(' ').find(is_wrong) {
            return Some(format!("`{}` must be {wanted}", pointer[1..].replace('/', ".")));
        }
    }
    let is_handler = |json: &Value| match json["type"].as_str() {
        Some("command") => {
            json["command"].is_string() && json.get("timeout").is_none_or(Value::is_number)
        }
        kind => kind.is_some(),
    };
    let is_group = |group: &Value| {
        group.get("matcher").is_none_or(Value::is_string)
            && group["hooks"].as_array().is_some_and(|list| list.iter().all(is_handler))
    };
    let groups = settings["hooks"].get("PreToolUse")?;
    let shape = r#"[{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]"#;
    (!groups.as_array().is_some_and(|groups| groups.iter().all(is_group)))
        .then(|| format!("`hooks.PreToolUse` must have the shape {shape}"))
}

/// The user's own settings file.
pub fn user_file() -> Option<PathBuf> {
    let folder = std::env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    Some(folder.or_else(|| Some(std::env::home_dir()?.join(".claude")))?.join("settings.json"))
}

/// The files that a session started in `start` loads, highest first. `checkout` is the main one.
pub fn loaded_files(start: &Path, checkout: &Path) -> Vec<PathBuf> {
    let managed = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    let mut files = vec![Path::new(managed).join("managed-settings.json")];
    let parts = std::fs::read_dir(Path::new(managed).join("managed-settings.d"));
    files.extend(parts.into_iter().flatten().flatten().map(|entry| entry.path()));
    files.extend([checkout, start].map(|folder| folder.join(".claude/settings.local.json")));
    files.push(start.join(".claude/settings.json"));
    files.extend(user_file());
    files.dedup();
    files
}
