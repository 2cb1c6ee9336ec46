//! The plugin that starts the hooks in OpenCode.

use harnesskit_base::json::without_nulls;
use serde_json::{Value, json};

use crate::call::{ToolKind, Trigger};
use crate::clients::handler::{self, BIN_FOLDER, Choices, HandlerSpec, REQUIRED, UNGUARDED};
use crate::clients::payload::{self, Events};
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
    let handlers: String =
        handler::specs(choices).map(|spec| format!("  {},\n", row(&spec))).collect();
    let mut if_missing = json!({"session.start": {"user": UNGUARDED}});
    if choices.require {
        if_missing["tool.execute.before"] = json!({"refusal": REQUIRED});
    }
    include_str!("plugin.js")
        .replace("\r\n", "\n")
        .replace("$BIN_FOLDER", BIN_FOLDER)
        .replace("$HANDLERS", &format!("[\n{handlers}]"))
        .replace("$IF_MISSING", &if_missing.to_string())
}

/// One entry of the plugin's table of handlers.
fn row(spec: &HandlerSpec) -> Value {
    let tools = spec.tools.map(|kind| match kind {
        ToolKind::Shell => json!(["bash"]),
        _ => json!(["write", "edit", "apply_patch"]),
    });
    without_nulls(json!({
        "event": payload::event_name(EVENTS, spec.trigger),
        "tools": tools,
        "binary": spec.binary,
        "checks": spec.checks,
        "async": spec.is_async.then_some(true),
        "failsClosed": spec.is_guard().then_some(true),
        "seconds": spec.seconds,
    }))
}
