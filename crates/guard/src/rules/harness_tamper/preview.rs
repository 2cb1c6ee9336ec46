//! What a change would leave of a settings file.

use harnesskit_effects::line::Step;
use harnesskit_effects::{Access, FileEffect};
use harnesskit_hook::Edit;
use harnesskit_hook::clients::claude::settings;
use serde_json::Value;

/// One of our handlers, by all that decides when and how it runs.
#[derive(PartialEq)]
pub(super) struct Handler {
    event: String,
    matcher: String,
    json: Value,
}

pub(super) fn our_handlers(json: &Value) -> Vec<Handler> {
    settings::handlers(json)
        .filter(|handler| handler.our_binary().is_some())
        .map(|handler| Handler {
            event: handler.event.into(),
            matcher: handler.matcher.into(),
            json: handler.json.clone(),
        })
        .collect()
}

/// The file's text after the effect, if that can be told.
pub(super) fn text_after(effect: &FileEffect, before: &str) -> Option<String> {
    match effect.access {
        Access::Write => effect.edit.as_deref()?.applied_to(before),
        _ => Some(String::new()),
    }
}

/// The words that may end up in the file, where its text cannot be told.
pub(super) fn candidate_words<'a>(
    step: Step<'a>,
    effect: &'a FileEffect,
) -> impl Iterator<Item = &'a str> {
    let line = [step].into_iter().chain(step.earlier());
    let words = line.flat_map(|step| step.command.args.iter().chain(&step.command.stdin));
    words.map(|word| word.as_str()).chain(effect.edit.as_deref().map(Edit::new_text))
}
