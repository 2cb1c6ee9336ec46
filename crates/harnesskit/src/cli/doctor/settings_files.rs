//! Reads the client's settings files, and reports those that keep hooks from running.

use harnesskit_base::files::{FileError, spelling};
use harnesskit_hook::clients::claude::settings::{self, Owner};
use harnesskit_project::client_settings::{ClientSettings, HookPolicy, SettingsFile};

use super::claude_code::ClaudeCode;
use super::diagnosis::Diagnosis;

/// Also fills in `diagnosis.settings`, which the other examinations read.
pub(super) fn examine(diagnosis: &mut Diagnosis, client: Option<&ClaudeCode>) {
    let project = diagnosis.project;
    let mut loaded = ClientSettings::load(project);
    let dropped = client.and_then(ClaudeCode::dropped_settings).unwrap_or_else(|| flawed(&loaded));
    for error in dropped {
        // The client may name a file by another path.
        let real = spelling::real(&error.path).ok();
        loaded.files.retain(|file| spelling::real(&file.path).ok() != real);
        loaded.unread.push(error);
    }
    for error in &loaded.unread {
        diagnosis.fail(
            error.relative_to(&project.root),
            "Mend the file: Claude Code drops it, with all its hooks, and may not say so.",
        );
    }
    if let Some(file) = loaded.disabled_by() {
        diagnosis.fail(
            format!("{} sets disableAllHooks, so no hook runs", project.name(file)),
            "Remove that key.",
        );
    }
    for variable in settings::NO_HOOKS_VARIABLES {
        let value = project.environment().text(variable).unwrap_or_default().to_lowercase();
        if ["1", "true", "yes", "on"].contains(&value.as_str()) {
            diagnosis.fail(format!("{variable} is set, so Claude Code runs no hook"), "Unset it.");
        }
    }
    apply_policy(diagnosis, &mut loaded);
    diagnosis.settings = loaded.files.into_iter().map(|file| (file.path, file.json)).collect();
}

/// The files that the client is known to drop, for when it cannot be asked.
fn flawed(loaded: &ClientSettings) -> Vec<FileError> {
    let files = loaded.files.iter();
    files.filter_map(|file| Some(FileError::new(&file.path, settings::flaw(&file.json)?))).collect()
}

/// Leaves out the hooks that an administrator's policy keeps the client from loading.
fn apply_policy(diagnosis: &mut Diagnosis, loaded: &mut ClientSettings) {
    let Some((policy, file)) = loaded.hook_policy().map(|(policy, file)| (policy, file.to_owned()))
    else {
        return;
    };
    let is_loaded = |file: &SettingsFile| file.owner == Owner::Managed;
    let managed = || loaded.files.iter().filter(|file| is_loaded(file));
    let has_managed_plugin =
        managed().find_map(|file| settings::plugin_switch(&file.json)) == Some(true);
    diagnosis.has_no_plugins = policy == HookPolicy::ManagedOnly && !has_managed_plugin;
    let has_plugin = !diagnosis.has_no_plugins && loaded.plugin_switch() == Some(true);
    if !has_plugin && !managed().any(|file| settings::registers(&file.json, "guardrails")) {
        let fix = match policy {
            HookPolicy::ManagedOnly => {
                "Ask your administrator to add HarnessKit's hooks or its plugin to the managed settings."
            }
            HookPolicy::PluginsOnly => {
                "Install HarnessKit as a plugin, or ask your administrator to add its hooks to the managed settings."
            }
        };
        diagnosis.fail(
            format!(
                "{} sets {}, so HarnessKit's hooks are not loaded",
                file.display(),
                policy.key()
            ),
            fix,
        );
        diagnosis.is_shut_out = true;
    }
    for file in loaded.files.iter_mut().filter(|file| !is_loaded(file)) {
        if let Some(keys) = file.json.as_object_mut() {
            keys.remove("hooks");
        }
    }
}
