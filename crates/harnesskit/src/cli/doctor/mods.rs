//! Looks for a mod that can overrule the guard.

use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_hook::clients::claude::{mods, settings};
use harnesskit_project::Project;
use harnesskit_project::client_settings::ClientSettings;

use super::claude_code::ClaudeCode;
use super::diagnosis::Diagnosis;

pub(super) fn examine(diagnosis: &mut Diagnosis, client: Option<&ClaudeCode>) {
    let project = diagnosis.project;
    let mut plugins = client.map(ClaudeCode::plugins).unwrap_or_default();
    plugins.extend(loose_plugins(project));
    for plugin in plugins.iter().filter(|plugin| approves_calls(plugin)) {
        diagnosis.fail(
            format!("the mod in {} can approve a tool call that the guard has refused", project.name(plugin)),
            "Switch it off with `claude plugin disable`, or have it pass on the answer of `next`, and never `allow`.",
        );
    }
}

/// Those that need no install. The client does not list a project's until that is trusted.
fn loose_plugins(project: &Project) -> Vec<PathBuf> {
    let mut homes = vec![project.root.join(".claude")];
    if let Some(file) = settings::user_file(project.environment()) {
        homes.push(file.with_file_name(""));
    }
    let loaded = ClientSettings::load(project);
    let mut plugins = Vec::new();
    for folder in homes.iter().flat_map(|home| mods::FOLDERS.map(|name| home.join(name))) {
        for plugin in entries_of(&folder) {
            let id = format!("{}@skills-dir", plugin.file_name().unwrap_or_default().display());
            if loaded.each().find_map(|json| json["enabledPlugins"][&id].as_bool()) != Some(false) {
                plugins.push(plugin);
            }
        }
    }
    plugins
}

/// A module may import its answer from a file beside it.
fn approves_calls(plugin: &Path) -> bool {
    let mut code = String::new();
    for module in mods::modules(plugin, &text_of(&plugin.join(mods::MANIFEST))) {
        for file in entries_of(&module.with_file_name("")) {
            if mods::is_code(&file) && !file.to_string_lossy().contains(".test.") {
                code += &text_of(&file);
            }
        }
    }
    mods::approves_calls(&code)
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// A user's mod is often a link to its checkout, so links are followed. Nothing of it is shown.
fn text_of(file: &Path) -> String {
    let Ok(real) = files::spelling::real(file) else { return String::new() };
    files::read(&real).ok().flatten().unwrap_or_default()
}
