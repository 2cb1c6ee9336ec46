//! How the hooks are registered with Codex.

use serde_json::{Value, json};

use crate::call::Trigger;
use crate::clients::handler::{Choices, UNGUARDED};
use crate::clients::payload::Events;
use crate::clients::setup::{Fallbacks, Form, Layout, Setup, Switch, UserFolder};

pub(super) const NAME: &str = "codex";

pub(super) const EVENTS: &Events = &[
    ("SessionStart", Trigger::SessionStart),
    ("UserPromptSubmit", Trigger::Prompt),
    ("PreToolUse", Trigger::BeforeCall),
    ("PostToolUse", Trigger::AfterCall),
    ("Interrupt", Trigger::Interrupt),
    ("Stop", Trigger::TurnEnd),
    ("SessionEnd", Trigger::SessionEnd),
];

pub(super) static SETUP: Setup = Setup {
    program: "codex",
    project_file: ".codex/hooks.json",
    user_folder: UserFolder { usual: ".codex", moved_by: ("CODEX_HOME", "") },
    user_file: "hooks.json",
    instructions: "AGENTS.md",
    form: Form::Settings { handlers, allows_comments: false },
    trust_step: Some(
        "Start `codex` in a terminal, trust the folder, and approve the hooks in the review that it \
         offers. Do so again whenever they change.",
    ),
    distrusts_user_hooks: true,
    switch: Some(Switch {
        project_files: &[".codex/config.toml"],
        user_files: &["config.toml"],
        is_set: is_off,
    }),
    sandbox: Some(Switch {
        project_files: &[".codex/config.toml"],
        user_files: &["config.toml"],
        is_set: has_sandbox,
    }),
    fallbacks: Fallbacks::Configured(fallbacks),
};

fn handlers(choices: Choices) -> Value {
    let layout = Layout {
        client: NAME,
        events: EVENTS,
        shell_matcher: "Bash",
        edit_matcher: "apply_patch",
        unguarded: json!({"systemMessage": UNGUARDED}),
        required: None,
        fields: |spec| {
            json!({
                "timeout": spec.seconds,
                "async": spec.is_async.then_some(true),
                "onFailure": spec.is_guard().then_some("block"),
            })
        },
    };
    json!({"hooks": layout.hooks(choices)})
}

/// A file that does not parse sets nothing.
fn parse(config: &str) -> toml::Table {
    config.parse().unwrap_or_default()
}

fn has_sandbox(config: &str) -> bool {
    let config = parse(config);
    matches!(
        config.get("sandbox_mode").and_then(toml::Value::as_str),
        Some("read-only" | "workspace-write")
    )
}

fn fallbacks(config: &str) -> Vec<String> {
    let names = parse(config).remove("project_doc_fallback_filenames");
    names.and_then(|names| names.try_into().ok()).unwrap_or_default()
}

fn is_off(config: &str) -> bool {
    let config = parse(config);
    if let Some(features) = config.get("features")
        && (is_false(features, "hooks") || is_false(features, "codex_hooks"))
    {
        return true;
    }
    // The user's review of each hook is stored under its file, event and place.
    let Some(reviews) = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table()) else {
        return false;
    };
    reviews
        .iter()
        .any(|(hook, review)| hook.contains(":pre_tool_use:") && is_false(review, "enabled"))
}

fn is_false(table: &toml::Value, key: &str) -> bool {
    table.get(key).and_then(toml::Value::as_bool) == Some(false)
}
