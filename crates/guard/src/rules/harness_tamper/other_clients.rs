//! The part of `harness_tamper` that knows the files of the clients other than Claude Code.

use std::path::{Path, PathBuf};

use harnesskit_effects::FileEffect;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_hook::clients::setup::{Form, Setup};
use harnesskit_hook::{Edit, clients};

use super::preview::{Handler, candidate_words, our_handlers, text_after};

/// The file through which `effect` would keep such a client from running our hooks.
pub(super) fn disarmed(step: Step, effect: &FileEffect) -> Option<PathBuf> {
    clients::with_setup()
        .filter(|(_, setup)| !matches!(setup.form, Form::Claude))
        .find_map(|(_, setup)| disarmed_in(step, effect, setup))
}

fn disarmed_in(step: Step, effect: &FileEffect, setup: &Setup) -> Option<PathBuf> {
    let hook_files = reached(step, effect, setup, &[setup.project_file], &[setup.user_file]);
    if let Some(file) = hook_files.into_iter().find(|file| loses_hooks(step, effect, setup, file)) {
        return Some(file);
    }
    let switch = setup.switch.as_ref()?;
    let switch_files = reached(step, effect, setup, switch.project_files, switch.user_files);
    switch_files.into_iter().find(|file| switches_off(step, effect, file, switch.is_set))
}

/// Those of a client's files that the effect names, or would take along with a folder.
fn reached(
    step: Step,
    effect: &FileEffect,
    setup: &Setup,
    in_project: &[&str],
    of_user: &[&str],
) -> Vec<PathBuf> {
    let facts = step.facts;
    let is_wide = effect.recursive || effect.search.is_some();
    // Most files are settled by their name, with no look at the disk.
    let has_name = |name: &&str| {
        let name = Path::new(name).file_name();
        effect.named.file_name() == name || effect.path.file_name() == name
    };
    if !is_wide && !in_project.iter().chain(of_user).any(has_name) {
        return Vec::new();
    }
    let user_folder = setup.user_folder(facts.project().environment());
    let users = of_user.iter().filter_map(|name| Some(user_folder.as_ref()?.join(name)));
    let mut files: Vec<PathBuf> =
        in_project.iter().map(|name| facts.project().root.join(name)).chain(users).collect();
    files.retain(|file| {
        *file == effect.named || effect.reaches(file) || effect.reaches(&facts.real(file))
    });
    // Another worktree has its own.
    if in_project.iter().any(|name| effect.named.ends_with(name)) {
        files.push(effect.named.clone());
    }
    files.retain(|file| location::of(facts, file) != Location::Scratch);
    files
}

fn loses_hooks(step: Step, effect: &FileEffect, setup: &Setup, file: &Path) -> bool {
    let Some(before) = step.facts.read(file).filter(|text| text.contains(BIN_FOLDER)) else {
        return false;
    };

    match (text_after(effect, &before), &setup.form) {
        (Some(after), Form::Plugin(_)) => after != before,
        (Some(after), _) => {
            let kept = handlers_in(setup, &after);
            handlers_in(setup, &before).iter().any(|handler| !kept.contains(handler))
        }
        // These clients also apply an edit whose old text is only nearly there.
        (None, _) => true,
    }
}

/// A file that the client cannot parse has none.
fn handlers_in(setup: &Setup, text: &str) -> Vec<Handler> {
    let json = match setup.form {
        Form::Settings { allows_comments: true, .. } => harnesskit_base::json::parse_or_null(text),
        _ => settings::parse(text).unwrap_or_default(),
    };
    our_handlers(&json)
}

fn switches_off(step: Step, effect: &FileEffect, file: &Path, is_off: fn(&str) -> bool) -> bool {
    let before = step.facts.read(file).unwrap_or_default();
    // An addition with no old text goes to the end of the file, in whatever section that is.
    let is_placed =
        !matches!(effect.edit.as_deref(), Some(Edit::Replace { old, .. }) if old.is_empty());
    match text_after(effect, &before) {
        Some(after) if is_placed => is_off(&after) && !is_off(&before),
        _ => candidate_words(step, effect).any(|word| word.to_lowercase().contains("hooks")),
    }
}
