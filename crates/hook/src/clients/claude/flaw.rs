//! What makes Claude Code drop a settings file that parses, with all its hooks and without a word.

use serde_json::Value;

use super::shapes::{SHAPES, Shape};

/// A faulty handler of these events might have been a guard, so the client trusts nothing beside it.
const GUARDING_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// One such fault.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    /// A setting has a value of the wrong shape.
    #[error("`{key}` must be {shape}")]
    Setting {
        /// Its name, with a dot after each object above it.
        key: &'static str,
        /// What it has to be.
        shape: Shape,
    },
    /// A handler of this event cannot be loaded.
    #[error(
        r#"`hooks.{0}` must have the shape [{{"matcher": "…", "hooks": [{{"type": "command", "command": "…"}}]}}], and any timeout has to be above 0"#
    )]
    Handler(&'static str),
}

impl Flaw {
    /// Whether it is only a word that this release does not know, and a newer client might.
    pub fn may_be_newer(&self) -> bool {
        matches!(self, Self::Setting { shape: Shape::OneOf(_), .. })
    }
}

/// The first flaw in these settings.
pub fn flaw(settings: &Value) -> Option<Flaw> {
    for event in GUARDING_EVENTS {
        if settings["hooks"].get(event).is_some_and(|groups| !is_list_of(groups, is_group)) {
            return Some(Flaw::Handler(event));
        }
    }
    for (shape, keys) in SHAPES {
        for key in *keys {
            let value = key.split('.').try_fold(settings, |above, name| above.get(name));
            if value.is_some_and(|value| !shape.fits(value)) {
                return Some(Flaw::Setting { key, shape: *shape });
            }
        }
    }
    None
}

fn is_list_of(list: &Value, fits: fn(&Value) -> bool) -> bool {
    list.as_array().is_some_and(|items| items.iter().all(fits))
}

fn is_group(group: &Value) -> bool {
    group.get("matcher").is_none_or(Value::is_string) && is_list_of(&group["hooks"], is_handler)
}

fn is_handler(handler: &Value) -> bool {
    let needed = match handler["type"].as_str() {
        Some("command") => "command",
        Some("prompt" | "agent") => "prompt",
        Some("http") => "url",
        Some("mcp_tool") => "tool",
        _ => return false,
    };
    handler[needed].is_string()
        && handler.get("timeout").is_none_or(|seconds| seconds.as_f64() > Some(0.0))
        && handler.get("async").is_none_or(Value::is_boolean)
        && handler.get("if").is_none_or(Value::is_string)
        && handler.get("args").is_none_or(|args| Shape::Texts.fits(args))
}
