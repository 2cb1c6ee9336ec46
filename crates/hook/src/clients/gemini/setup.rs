//! How the hooks are registered with Gemini CLI.

use serde_json::{Value, json};

use crate::call::Trigger;
use crate::clients::handler::{BIN_FOLDER, Choices, UNGUARDED};
use crate::clients::payload::Events;
use crate::clients::setup::{Fallbacks, Form, Layout, Setup, Switch, UserFolder};

pub(super) const NAME: &str = "gemini";

pub(super) const EVENTS: &Events = &[
    ("SessionStart", Trigger::SessionStart),
    ("BeforeAgent", Trigger::Prompt),
    ("BeforeTool", Trigger::BeforeCall),
    ("AfterTool", Trigger::AfterCall),
    ("AfterAgent", Trigger::TurnEnd),
    ("SessionEnd", Trigger::SessionEnd),
];

const PROJECT_FILE: &str = ".gemini/settings.json";

pub(super) static SETUP: Setup = Setup {
    program: "gemini",
    project_file: PROJECT_FILE,
    user_folder: UserFolder { usual: ".gemini", moved_by: ("GEMINI_CLI_HOME", ".gemini") },
    user_file: "settings.json",
    instructions: "GEMINI.md",
    form: Form::Settings { handlers, allows_comments: true },
    trust_step: Some(
        "Start `gemini` at the project's root, and trust the folder. In a subfolder, or with \
         `--skip-trust`, it leaves the project's hooks out.",
    ),
    distrusts_user_hooks: false,
    switch: Some(Switch {
        project_files: &[PROJECT_FILE],
        user_files: &["settings.json"],
        is_set: is_off,
    }),
    sandbox: Some(Switch {
        project_files: &[PROJECT_FILE],
        user_files: &["settings.json"],
        is_set: |settings| {
            harnesskit_base::json::parse_or_null(settings)["security"]["toolSandboxing"] == true
        },
    }),
    fallbacks: Fallbacks::None,
};

fn handlers(choices: Choices) -> Value {
    let layout = Layout {
        client: NAME,
        events: EVENTS,
        shell_matcher: "^run_shell_command$",
        edit_matcher: "^(write_file|replace)$",
        unguarded: json!({"systemMessage": UNGUARDED}),
        required: None,
        // Without a name, it shows the user the whole command.
        fields: |spec| json!({"name": format!("harnesskit-{}", spec.binary), "timeout": spec.seconds * 1000}),
    };
    json!({"hooks": layout.hooks(choices)})
}

fn is_off(settings: &str) -> bool {
    let config = &harnesskit_base::json::parse_or_null(settings)["hooksConfig"];
    let mut disabled =
        config["disabled"].as_array().into_iter().flatten().filter_map(Value::as_str);
    config["enabled"] == false
        || disabled.any(|name| name.starts_with("harnesskit-") || name.contains(BIN_FOLDER))
}
