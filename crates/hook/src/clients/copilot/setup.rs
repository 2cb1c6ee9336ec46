//! How the hooks are registered with Copilot CLI.

use serde_json::{Value, json};

use crate::call::Trigger;
use crate::clients::handler::{Choices, REQUIRED, UNGUARDED};
use crate::clients::payload::Events;
use crate::clients::setup::{Fallbacks, Form, Layout, Setup, Switch, UserFolder};

pub(super) const NAME: &str = "copilot";

pub(super) const EVENTS: &Events = &[
    ("SessionStart", Trigger::SessionStart),
    ("UserPromptSubmit", Trigger::Prompt),
    ("PreToolUse", Trigger::BeforeCall),
    ("PostToolUse", Trigger::AfterCall),
    ("PostToolUseFailure", Trigger::AfterCall),
    ("Stop", Trigger::TurnEnd),
    ("SessionEnd", Trigger::SessionEnd),
];

const PROJECT_FILE: &str = ".github/hooks/harnesskit.json";
const USER_FILE: &str = "hooks/harnesskit.json";

pub(super) static SETUP: Setup = Setup {
    program: "copilot",
    project_file: PROJECT_FILE,
    user_folder: UserFolder { usual: ".copilot", moved_by: ("COPILOT_HOME", "") },
    user_file: USER_FILE,
    instructions: "AGENTS.md",
    form: Form::Settings { handlers, allows_comments: false },
    trust_step: Some("Start `copilot` at the project's root, and trust the folder for good."),
    distrusts_user_hooks: false,
    switch: Some(Switch {
        project_files: &[
            PROJECT_FILE,
            ".github/copilot/settings.json",
            ".github/copilot/settings.local.json",
        ],
        user_files: &[USER_FILE, "settings.json", "config.json"],
        is_set: |settings| {
            harnesskit_base::json::parse_or_null(settings)["disableAllHooks"] == true
        },
    }),
    sandbox: None,
    fallbacks: Fallbacks::Beside(&["CLAUDE.md"]),
};

fn handlers(choices: Choices) -> Value {
    let layout = Layout {
        client: NAME,
        events: EVENTS,
        shell_matcher: "Bash",
        edit_matcher: "Write|Edit",
        unguarded: json!({"additionalContext": format!("Tell the user: {UNGUARDED}")}),
        required: Some(json!({"permissionDecision": "deny", "permissionDecisionReason": REQUIRED})),
        fields: |spec| json!({"timeout": spec.seconds}),
    };
    json!({"version": 1, "hooks": layout.hooks(choices)})
}
