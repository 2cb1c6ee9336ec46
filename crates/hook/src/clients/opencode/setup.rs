//! The plugin that starts the hooks in OpenCode.

use serde_json::{Value, json};

use crate::call::{ToolKind, Trigger};
use crate::clients::handler::{self, BIN_FOLDER, Choices, REQUIRED, Start, UNGUARDED};
use crate::clients::payload::Events;
use crate::clients::setup::{Fallbacks, Form, Setup, UserFolder};

pub(super) const NAME: &str = "opencode";

pub(super) const EVENTS: &Events = &[
    ("session.start", Trigger::SessionStart),
    ("chat.message", Trigger::Prompt),
    ("tool.execute.before", Trigger::BeforeCall),
    ("tool.execute.after", Trigger::AfterCall),
    ("session.interrupt", Trigger::Interrupt),
    ("session.idle", Trigger::TurnEnd),
    ("dispose", Trigger::SessionEnd),
];

pub(super) static SETUP: Setup = Setup {
    program: "opencode",
    project_file: ".opencode/plugins/harnesskit.js",
    user_folder: UserFolder {
        usual: ".config/opencode",
        moved_by: ("XDG_CONFIG_HOME", "opencode"),
    },
    user_file: "plugins/harnesskit.js",
    instructions: "AGENTS.md",
    form: Form::Plugin(plugin),
    trust_step: None,
    distrusts_user_hooks: false,
    switch: None,
    sandbox: None,
    fallbacks: Fallbacks::Fixed(&["CLAUDE.md", "CONTEXT.md"]),
};

fn plugin(choices: Choices) -> String {
    let row = |start: Start| {
        let event =
            EVENTS.iter().find(|(_, trigger)| *trigger == start.trigger).map(|(name, _)| name);
        let tools = start.tools.map(|kind| match kind {
            ToolKind::Shell => json!(["bash"]),
            _ => json!(["write", "edit", "apply_patch"]),
        });
        let mut row = json!({
            "event": event,
            "tools": tools,
            "binary": start.binary,
            "checks": start.checks,
            "async": start.is_async.then_some(true),
            "failsClosed": start.is_guard().then_some(true),
            "seconds": start.seconds,
        });
        row.as_object_mut().into_iter().for_each(|row| row.retain(|_, value| !value.is_null()));
        format!("  {row},\n")
    };
    let handlers: String = handler::starts(choices).map(row).collect();
    let if_missing: Value = match choices.require {
        true => {
            json!({"session.start": {"user": UNGUARDED}, "tool.execute.before": {"refusal": REQUIRED}})
        }
        false => json!({"session.start": {"user": UNGUARDED}}),
    };
    include_str!("plugin.js")
        .replace("\r\n", "\n")
        .replace("$BIN_FOLDER", BIN_FOLDER)
        .replace("$HANDLERS", &format!("[\n{handlers}]"))
        .replace("$IF_MISSING", &if_missing.to_string())
}
