//! Finds the files whose values are masked, cheaply enough for each call.
//!
//! A call looks in the project's root, in its own folder and at the files that it names. Those further
//! down are listed when the session starts, and at each prompt.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use harnesskit_base::{KnownSecrets, files};
use harnesskit_effects::paths::names;
use harnesskit_hook::{HookEvent, Operation};
use harnesskit_project::{Project, state};
use harnesskit_shell::listed;

/// A larger file is data.
const MAX_BYTES: u64 = 256 << 10;
/// The scan ends at this depth, or after this many folders.
const MAX_DEPTH: usize = 3;
const MAX_FOLDERS: usize = 400;
/// The hidden folders that are searched.
const HIDDEN_FOLDERS: &str = ".streamlit .secrets .envs .devcontainer .vercel";
/// How many of a command's words are tried as files.
const MAX_WORDS: usize = 200;

/// The secrets that the event's call may come across. From then on, no log or message of this process has them.
pub(crate) fn load(event: &HookEvent, project: &Project) -> &'static KnownSecrets {
    KnownSecrets::in_use(|| {
        let mut found: BTreeSet<PathBuf> = state::read(&list_file(project));
        scan_folder(&project.root, &mut found);
        if project.cwd != project.root {
            scan_folder(&project.cwd, &mut found);
        }
        let mut named = named_by(event, project);
        named.retain(|file| {
            found.insert(file.clone()) && file.starts_with(&project.root) && file.is_file()
        });
        if !named.is_empty() {
            // It may be new. Without the list, only a call that names it would find it.
            let _ = state::update(&list_file(project), |list: &mut BTreeSet<PathBuf>| {
                list.extend(named)
            });
        }
        read(project, &found)
    })
}

/// The same without a call.
pub(crate) fn load_all(project: &Project) -> &'static KnownSecrets {
    load(&HookEvent::default(), project)
}

/// The file with the names of the masks that a session has read.
pub(crate) fn masks_file(project: &Project, session: &str) -> PathBuf {
    state::folder(project, session).join("masks.json")
}

fn list_file(project: &Project) -> PathBuf {
    state::shared(project, "secret-files")
}

/// Lists the secret files below the project's root, for the calls to come.
pub(crate) fn scan(project: &Project) {
    let mut found = BTreeSet::new();
    let mut folders = vec![project.root.clone()];
    for _ in 0..=MAX_DEPTH {
        folders = folders
            .iter()
            .take(MAX_FOLDERS)
            .flat_map(|folder| scan_folder(folder, &mut found))
            .collect();
    }
    found.retain(|file| file.parent() != Some(&project.root));
    if found != state::read(&list_file(project)) {
        // Without the list, a call still finds the files that it names.
        let _ = state::update(&list_file(project), |list: &mut BTreeSet<PathBuf>| *list = found);
    }
}

/// Adds a folder's secret files and their samples, and returns the folders in it that may hold more.
fn scan_folder(folder: &Path, found: &mut BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in files::entries_in(folder) {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_searched = !name.starts_with('.') || listed(HIDDEN_FOLDERS, &name);
            if is_searched && !names::is_build_output(&name) {
                folders.push(entry.path());
            }
        } else if may_be_secret(&name) && (has_secrets(&entry.path()) || names::is_env(&name)) {
            found.insert(entry.path());
        }
    }
    folders
}

/// Besides the files that exist for secrets, these usually have some among their settings.
fn has_secrets(file: &Path) -> bool {
    let name = names::file_name(file);
    names::may_hold_secrets(file)
        || listed("database.yml .mcp.json", &name)
        || name.ends_with(".tfvars.json")
}

/// A glance at a name in lower case, which spares most files the whole test.
fn may_be_secret(name: &str) -> bool {
    const SIGNS: &[&str] = &[
        "env",
        "secret",
        "credential",
        "account",
        "vars",
        ".pem",
        ".key",
        "rc",
        "id_",
        "database.",
        "mcp.",
    ];
    SIGNS.iter().any(|sign| name.contains(sign))
}

fn named_by(event: &HookEvent, project: &Project) -> Vec<PathBuf> {
    let paths = event.call.operations.iter().filter_map(|operation| match operation {
        Operation::Read { path }
        | Operation::Search { path, .. }
        | Operation::Change { path, .. } => Some(path.as_str()),
        _ => None,
    });
    let words = event
        .call
        .command()
        .unwrap_or_default()
        .split(|c: char| c.is_whitespace() || "\"'=<>;|&()".contains(c));

    let named =
        paths.chain(words.take(MAX_WORDS)).filter(|word| may_be_secret(&word.to_lowercase()));
    named.filter_map(|word| path_of(project, word)).filter(|path| has_secrets(path)).collect()
}

fn path_of(project: &Project, word: &str) -> Option<PathBuf> {
    match word.strip_prefix("~/") {
        Some(inside) => Some(project.environment().home()?.join(inside)),
        None => Some(project.cwd.join(word)),
    }
}

/// Empty for all but a small file that can be read.
fn text_of(file: &Path) -> String {
    if fs::metadata(file).is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES)
        && let Ok(bytes) = fs::read(file)
    {
        return files::decode(&bytes);
    }
    String::new()
}

fn read(project: &Project, found: &BTreeSet<PathBuf>) -> KnownSecrets {
    let mut known = KnownSecrets::default();
    let (samples, secret): (Vec<&PathBuf>, Vec<&PathBuf>) =
        found.iter().partition(|file| names::is_sample(&names::file_name(file)));
    for file in secret {
        known.add_file(&names::file_name(file), &text_of(file));
    }
    for (name, value) in project.environment().all() {
        known.add_setting(&name, &value);
    }
    for sample in samples {
        known.forget_those_in(&text_of(sample));
    }
    known
}
