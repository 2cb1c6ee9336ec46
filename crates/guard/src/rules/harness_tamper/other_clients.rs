//! The part of `harness_tamper` that knows the files of the clients other than Claude Code.

use std::path::{Path, PathBuf};

use harnesskit_effects::FileEffect;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_hook::clients::setup::{Form, Setup};
use harnesskit_hook::{Edit, clients};

use super::outcome::{after, our_handlers, words};

/// The file through which `effect` would keep such a client from running our hooks.
pub(super) fn disarmed(step: Step, effect: &FileEffect) -> Option<PathBuf> {
    let others = clients::with_setup().filter(|(_, setup)| !matches!(setup.form, Form::Claude));
    others.into_iter().find_map(|(_, setup)| {
        let switch = setup.switch.as_ref();
        let hooks = reached(step, effect, setup, &[setup.project_file], &[setup.user_file]);
        let switches = switch
            .map(|switch| reached(step, effect, setup, switch.project_files, switch.user_files));
        let is_switched_off = |file: &PathBuf| {
            switch.is_some_and(|switch| switches_off(step, effect, file, switch.is_set))
        };
        let lost = hooks.into_iter().find(|file| loses_hooks(step, effect, setup, file));
        lost.or_else(|| switches?.into_iter().find(is_switched_off))
    })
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
        [&effect.named, &effect.path]
            .iter()
            .any(|path| path.file_name() == Path::new(name).file_name())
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
    files.extend(
        in_project.iter().any(|name| effect.named.ends_with(name)).then(|| effect.named.clone()),
    );
    files.retain(|file| location::of(facts, file) != Location::Scratch);
    files
}

fn loses_hooks(step: Step, effect: &FileEffect, setup: &Setup, file: &Path) -> bool {
    let Some(before) = step.facts.read(file).filter(|text| text.contains(BIN_FOLDER)) else {
        return false;
    };
    let ours = |text: &str| {
        let json = match setup.form {
            Form::Settings { allows_comments: true, .. } => {
                harnesskit_base::json::parse_or_null(text)
            }
            _ => settings::parse(text).unwrap_or_default(),
        };
        our_handlers(&json)
    };
    match (after(effect, &before), &setup.form) {
        (Some(after), Form::Plugin(_)) => after != before,
        (Some(after), _) => {
            let kept = ours(&after);
            ours(&before).iter().any(|handler| !kept.contains(handler))
        }
        // These clients also apply an edit whose old text is only nearly there.
        (None, _) => true,
    }
}

fn switches_off(step: Step, effect: &FileEffect, file: &Path, is_off: fn(&str) -> bool) -> bool {
    let before = step.facts.read(file).unwrap_or_default();
    // An addition with no old text goes to the end of the file, in whatever section that is.
    let is_placed =
        !matches!(effect.edit.as_deref(), Some(Edit::Replace { old, .. }) if old.is_empty());
    match after(effect, &before).filter(|_| is_placed) {
        Some(after) => is_off(&after) && !is_off(&before),
        None => words(step, effect).any(|word| word.to_lowercase().contains("hooks")),
    }
}
