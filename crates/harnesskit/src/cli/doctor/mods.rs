//! Looks for a mod that can overrule the guard.

use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_hook::clients::claude::{mods, settings};
use harnesskit_project::Project;
use harnesskit_project::client_settings::ClientSettings;

use super::claude_code::ClaudeCode;
use super::diagnosis::Diagnosis;

/// It also ends a circle of links.
const MAX_DEPTH: usize = 4;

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
        for plugin in files::entries_in(&folder).map(|entry| entry.path()) {
            let id = format!("{}@skills-dir", plugin.file_name().unwrap_or_default().display());
            if loaded.each().find_map(|json| json["enabledPlugins"][&id].as_bool()) != Some(false) {
                plugins.push(plugin);
            }
        }
    }
    plugins
}

/// A module may import its answer from any file of the plugin.
fn approves_calls(plugin: &Path) -> bool {
    if mods::modules(plugin, &text_of(&plugin.join(mods::MANIFEST))).is_empty() {
        return false;
    }
    let mut code = String::new();
    add_code(plugin, MAX_DEPTH, &mut code);
    mods::decides_calls(&code) && mods::approves_calls(&code)
}

fn add_code(folder: &Path, levels: usize, code: &mut String) {
    for entry in files::entries_in(folder) {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        // The client's declarations and a mod's tests name every answer.
        if name.starts_with('.')
            || name == "node_modules"
            || name.contains(".test.")
            || name.ends_with(".d.ts")
        {
            continue;
        }
        if mods::is_code(&path) {
            *code += &text_of(&path);
        } else if levels > 0 && path.is_dir() {
            add_code(&path, levels - 1, code);
        }
    }
}

/// A user's mod is often a link to its checkout, so links are followed. Nothing of it is shown.
fn text_of(file: &Path) -> String {
    let Ok(real) = files::spelling::real(file) else { return String::new() };
    files::read(&real).ok().flatten().unwrap_or_default()
}
