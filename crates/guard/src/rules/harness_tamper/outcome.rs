//! What a change would leave of a settings file.

use harnesskit_effects::line::Step;
use harnesskit_effects::{Access, FileEffect};
use harnesskit_hook::Edit;
use harnesskit_hook::clients::claude::settings;
use serde_json::Value;

/// A handler's event, its matcher and its JSON.
pub(super) type Handler = (String, String, Value);

pub(super) fn our_handlers(json: &Value) -> Vec<Handler> {
    let ours = settings::handlers(json).filter(|handler| handler.our_binary().is_some());
    ours.map(|handler| (handler.event.into(), handler.matcher.into(), handler.json.clone()))
        .collect()
}

/// The file's text after the effect, if that can be told.
pub(super) fn after(effect: &FileEffect, before: &str) -> Option<String> {
    match effect.access {
        Access::Write => effect.edit.as_deref()?.applied_to(before),
        _ => Some(String::new()),
    }
}

/// The words that may end up in the file, where its text cannot be told.
pub(super) fn words<'a>(step: Step<'a>, effect: &'a FileEffect) -> impl Iterator<Item = &'a str> {
    let line = [step].into_iter().chain(step.earlier());
    let words = line.flat_map(|step| step.command.args.iter().chain(&step.command.stdin));
    words.map(|word| word.as_str()).chain(effect.edit.as_deref().map(Edit::new_text))
}
