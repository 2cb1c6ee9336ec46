//! The part of `harness_tamper` that knows Claude Code's settings files.

use std::iter;
use std::path::Path;

use harnesskit_effects::FileEffect;
use harnesskit_effects::line::Step;
use harnesskit_hook::clients::claude::settings;
use serde_json::Value;

use super::preview::{Handler, candidate_words, our_handlers, text_after};

/// What a settings file contributes to running our hooks.
struct HookSetup {
    handlers: Vec<Handler>,
    disables_hooks: bool,
    /// `None` if the file does not mention our plugin.
    plugin_switch: Option<bool>,
}

impl HookSetup {
    fn of(text: &str) -> Self {
        let json = match settings::parse(text) {
            Ok(json) if settings::flaw(&json).is_none() => json,
            // The client drops the whole file.
            _ => Value::Null,
        };
        Self {
            handlers: our_handlers(&json),
            disables_hooks: settings::disables_hooks(&json),
            plugin_switch: settings::plugin_switch(&json),
        }
    }

    fn runs_hooks(&self) -> bool {
        !self.handlers.is_empty() || self.plugin_switch == Some(true)
    }

    fn is_weaker_than(&self, before: &Self) -> bool {
        let loses_plugin = self.plugin_switch != before.plugin_switch
            && (before.plugin_switch == Some(true) || self.plugin_switch == Some(false));
        before.handlers.iter().any(|handler| !self.handlers.contains(handler))
            || (self.disables_hooks && !before.disables_hooks)
            || loses_plugin
    }
}

/// Whether the effect on this settings file would keep any of our hooks from running.
pub(super) fn disarms(step: Step, effect: &FileEffect, file: &Path) -> bool {
    // A file that is not there yet sets nothing.
    let text = step.facts.read(file).unwrap_or_default();
    let before = HookSetup::of(&text);
    if let Some(after) = text_after(effect, &text) {
        return HookSetup::of(&after).is_weaker_than(&before);
    }
    // The result is unknown, so the words of the line have to tell.
    let is_narrow =
        step.file_tool().is_some() || iter::once(step).chain(step.earlier()).any(filters_other_key);
    candidate_words(step, effect).any(|word| word.contains("disableAllHooks"))
        || (!is_narrow && before.runs_hooks())
}

/// Whether the step is a `jq` or `yq` that changes some setting and leaves the hooks alone.
fn filters_other_key(step: Step) -> bool {
    step.is("jq yq") && step.command.args.iter().any(|word| sets_other_key(word.as_str()))
}

fn sets_other_key(filter: &str) -> bool {
    let is_change =
        filter.starts_with("del(.") || (filter.starts_with('.') && filter.contains('='));
    is_change
        && !["hooks", "enabledPlugins"].iter().any(|key| filter.contains(key))
        && !filter.split('|').any(sets_flaw)
}

/// Whether an assignment such as `.a.b = 1` gives a setting a value that the client refuses.
fn sets_flaw(assignment: &str) -> bool {
    let Some((keys, value)) = assignment.split_once('=') else { return false };
    let Ok(mut json) = serde_json::from_str(value) else { return false };
    for key in keys.trim().trim_start_matches('.').rsplit('.') {
        json = Value::Object([(key.to_owned(), json)].into_iter().collect());
    }
    settings::flaw(&json).is_some()
}
