//! The set-up with guard and undo alone, as the config records it.

use std::path::Path;

use harnesskit_base::files;
use harnesskit_project::{Project, config};
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::json;

/// Makes a later `init` keep the choice, a teammate's too.
const KEY: &str = "minimal";

/// What the config says, so that the checks are off under the plugin's handlers too.
fn settings() -> Value {
    json!({
        KEY: true,
        "overrides": {
            "devHooks": {"postEditLint": false, "postEditTypecheck": false, "preCommitTest": false},
            "briefing": "minimal",
            "sessionEndReminder": "silent",
        },
    })
}

pub(crate) fn is_set_in(config_file: &Path) -> bool {
    files::read_jsonc(config_file).ok().flatten().is_some_and(|config| config[KEY] == true)
}

/// Whether any config that applies here has it.
pub(crate) fn is_set(project: &Project) -> bool {
    let files = [project.config_file(), project.local_config_file()];
    files.into_iter().chain(config::user_file()).any(|file| is_set_in(&file))
}

/// Puts the choice into a config, or takes it out. What the user has changed since stays.
pub(crate) fn set(config: &CstObject, present: &Value, is_minimal: bool) {
    let was_minimal = present[KEY] == true;
    if is_minimal && !was_minimal {
        add(config, &settings());
    } else if was_minimal && !is_minimal {
        remove(config, &settings());
    }
}

fn add(object: &CstObject, values: &Value) {
    for (key, value) in values.as_object().into_iter().flatten() {
        if value.is_object() {
            add(&object.object_value_or_set(key), value);
        } else {
            json::set(object, key, value);
        }
    }
}

fn remove(object: &CstObject, values: &Value) {
    for (key, value) in values.as_object().into_iter().flatten() {
        match (object.object_value(key), object.get(key)) {
            (Some(inner), _) => {
                remove(&inner, value);
                json::remove_if_empty(object, key);
            }
            (_, Some(field)) if field.to_serde_value().as_ref() == Some(value) => field.remove(),
            _ => {}
        }
    }
}
