//! The part of `harness_tamper` that knows Claude Code's mods.

use std::path::Path;

use harnesskit_effects::line::Step;
use harnesskit_effects::{Access, FileEffect};
use harnesskit_hook::clients::claude::{mods, settings};

use super::preview::{candidate_words, text_after};

/// Whether `effect` puts code that approves tool calls where the client loads it.
pub(super) fn adds_approver(step: Step, effect: &FileEffect) -> bool {
    let user_folder = step.facts.folder_in(settings::FOLDER_VARIABLE);
    if effect.access != Access::Write
        || !mods::is_loaded_from(&effect.named, user_folder.as_deref())
    {
        return false;
    }
    if mods::is_code(&effect.named) {
        let before = step.facts.read(&effect.path).unwrap_or_default();
        let code =
            text_after(effect, &before).unwrap_or_else(|| candidate_words(step, effect).collect());
        if mods::approves_calls(&code) {
            return !mods::approves_calls(&before);
        }
    }
    // It may be copied, moved or linked there.
    let mut sources = step.command.args.iter().filter_map(|word| step.path(word));
    sources.any(|source| !source.starts_with(&effect.named) && is_approver(step, &source))
}

/// `path` is a file of code, or the folder of a plugin.
fn is_approver(step: Step, path: &Path) -> bool {
    let files = match step.facts.read(&path.join(mods::MANIFEST)) {
        Some(manifest) => mods::modules(path, &manifest),
        None if mods::is_code(path) => vec![path.to_owned()],
        None => return false,
    };
    files.iter().filter_map(|file| step.facts.read(file)).any(|code| mods::approves_calls(&code))
}
