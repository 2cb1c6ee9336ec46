//! The one loader for the settings files that a Claude Code session would read.

use std::path::{Path, PathBuf};

use harnesskit_base::files::{self, FileError};
use harnesskit_base::{process, text};
use harnesskit_hook::clients::claude::settings::{self, Owner};
use harnesskit_hook::clients::setup::{Setup, Switch};
use serde_json::Value;

use crate::project::Project;

/// One settings file that exists and parses.
pub struct SettingsFile {
    /// Whose it is, which gives its rank.
    pub owner: Owner,
    /// Where it lies.
    pub path: PathBuf,
    /// Its content.
    pub json: Value,
}

/// All of them, the highest first.
#[derive(Default)]
pub struct ClientSettings {
    /// The files that the client loads.
    pub files: Vec<SettingsFile>,
    /// The files that the client would drop because they do not parse.
    pub unread: Vec<FileError>,
}

/// An administrator's limit on where hooks may come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookPolicy {
    /// The managed settings, and the plugins that they switch on.
    ManagedOnly,
    /// The managed settings, and any plugin.
    PluginsOnly,
}

impl HookPolicy {
    /// The key in the settings that sets this policy.
    pub fn key(self) -> &'static str {
        match self {
            Self::ManagedOnly => "allowManagedHooksOnly",
            Self::PluginsOnly => "strictPluginOnlyCustomization",
        }
    }
}

/// Reads one file as the client does. `None` if it is missing or blank.
pub fn read(path: &Path) -> Result<Option<Value>, FileError> {
    // Not `files::read`, which also knows UTF-16. The client does not.
    let Some(bytes) = files::read_bytes(path)? else { return Ok(None) };
    let content = String::from_utf8_lossy(&bytes);
    if text::without_bom(&content).trim().is_empty() {
        return Ok(None);
    }
    settings::parse(&content).map(Some).map_err(|error| FileError::json(path, &error))
}

/// Where a session that starts at the project's root looks for settings.
pub fn paths(project: &Project) -> Vec<(Owner, PathBuf)> {
    settings::files(project.environment(), &project.root, project.checkout())
}

/// The first file that sets a switch of a client other than Claude Code.
pub fn set_in(project: &Project, setup: &Setup, switch: &Switch) -> Option<PathBuf> {
    let mut all = setup.files_of(switch, &project.root, project.environment()).into_iter();
    all.find(|file| matches!(files::read(file), Ok(Some(text)) if (switch.is_set)(&text)))
}

/// The arguments of the client that started this hook. Only Linux shows them.
///
/// Each of our handlers replaces its shell, so the parent is the client.
pub(crate) fn arguments() -> Vec<String> {
    process::parent().map_or_else(Vec::new, process::arguments_of)
}

impl ClientSettings {
    /// The settings of a session that starts at the project's root.
    pub fn load(project: &Project) -> Self {
        Self::read_all(paths(project))
    }

    /// The settings of the session that started this hook.
    pub fn of_session(project: &Project) -> Self {
        let start = project.start_folder().unwrap_or_else(|| project.cwd.clone());
        let checkout = project.repo.as_ref().map_or(start.as_path(), |repo| repo.main_checkout());
        Self::read_all(settings::files(project.environment(), &start, checkout))
    }

    fn read_all(paths: Vec<(Owner, PathBuf)>) -> Self {
        let mut all = Self::default();
        for (owner, path) in paths {
            match read(&path) {
                Ok(Some(json)) => all.files.push(SettingsFile { owner, path, json }),
                Ok(None) => {}
                Err(error) => all.unread.push(error),
            }
        }
        all
    }

    /// The content of each file, the highest first.
    pub fn each(&self) -> impl Iterator<Item = &Value> {
        self.files.iter().map(|file| &file.json)
    }

    /// Whether some file makes the client run the HarnessKit binary `name`.
    pub fn registers(&self, name: &str) -> bool {
        self.each().any(|json| settings::registers(json, name))
    }

    /// Whether the HarnessKit plugin is switched on or off. The highest file that says so decides.
    pub fn plugin_switch(&self) -> Option<bool> {
        self.each().find_map(settings::plugin_switch)
    }

    /// The strictest policy in force, with the managed file that sets it.
    pub fn hook_policy(&self) -> Option<(HookPolicy, &Path)> {
        [HookPolicy::ManagedOnly, HookPolicy::PluginsOnly].into_iter().find_map(|policy| {
            let mut managed = self.files.iter().filter(|file| file.owner == Owner::Managed);
            let deciding = managed.find(|file| !file.json[policy.key()].is_null())?;
            let value = &deciding.json[policy.key()];
            let names_hooks =
                value.as_array().is_some_and(|all| all.iter().any(|item| item == "hooks"));
            (value == true || names_hooks).then_some((policy, deciding.path.as_path()))
        })
    }

    /// The file that switches all hooks off. The highest one that has the key decides.
    pub fn disabled_by(&self) -> Option<&Path> {
        let deciding = self.files.iter().find(|file| settings::has_hook_switch(&file.json))?;
        settings::disables_hooks(&deciding.json).then_some(&deciding.path)
    }
}
