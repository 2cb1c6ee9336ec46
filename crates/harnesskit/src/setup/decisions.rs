//! What is to be set up.

use std::path::{Path, PathBuf};

use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::Choices;
use harnesskit_project::Project;
use harnesskit_project::client_settings::{self, ClientSettings};
use harnesskit_project::config::{Config, Gate, Preset};
use harnesskit_project::detect::Package;

use super::binaries::Outdated;
use super::generated;
use super::hook_file::{Agent, HookFile};
use super::registration::{self, Rules};
use super::scope::Scope;

/// All that is settled before any file is planned.
pub(crate) struct Decisions<'a> {
    pub(crate) project: &'a Project,
    pub(crate) scope: Scope,
    /// The config as it is now, without the layers that this scope must not depend on.
    pub(crate) config: Config,
    pub(crate) config_file: PathBuf,
    pub(crate) agents: Vec<Agent>,
    pub(crate) hook_files: Vec<HookFile>,
    pub(crate) outdated: Vec<Outdated>,
    pub(crate) packages: Vec<Package>,
    pub(crate) profile: Profile,
    /// The user has named the preset or was asked for it, so it replaces the one in the config.
    pub(crate) is_preset_chosen: bool,
    pub(crate) choices: Choices,
    pub(crate) permissions: Permissions,
    pub(crate) gates: Vec<Gate>,
}

/// How strict the set-up is, and how much it includes.
#[derive(Clone, Copy)]
pub(crate) struct Profile {
    pub(crate) preset: Preset,
    /// Guard and undo alone.
    pub(crate) is_minimal: bool,
}

/// The permission rules that Claude Code's settings lack, each with its list.
#[derive(Default)]
pub(crate) struct Permissions {
    pub(crate) accepted: Vec<(String, String)>,
    /// Those that nobody could be asked about.
    pub(crate) suggested: Vec<(String, String)>,
}

impl Decisions<'_> {
    /// The permission rules that go into this file.
    pub(crate) fn rules_for(&self, file: &HookFile) -> &Rules {
        if rules_file(&self.hook_files) == Some(&file.path) {
            &self.permissions.accepted
        } else {
            &[]
        }
    }

    /// The commands that install Claude Code's plugins for this project.
    pub(crate) fn plugin_commands(&self) -> Vec<String> {
        if rules_file(&self.hook_files).is_none() || self.profile.is_minimal {
            return Vec::new();
        }
        generated::plugin_commands(&self.packages)
    }
}

/// Permission rules are Claude Code's, and go into the first of its files.
pub(crate) fn rules_file(hook_files: &[HookFile]) -> Option<&Path> {
    hook_files.iter().find(|file| file.agent.is_default()).map(|file| file.path.as_path())
}

/// The rules that fit the project, and that `file` does not have yet.
pub(crate) fn missing_rules(
    project: &Project,
    file: &Path,
    packages: &[Package],
) -> Vec<(String, String)> {
    let mut rules = generated::permission_rules(packages);
    if ClientSettings::load(project).each().find_map(settings::sandbox_switch) == Some(true) {
        // The store lies outside of what the sandbox may write.
        rules.push((registration::UNSANDBOXED.into(), "harnesskit undo *".into()));
    }
    if let Ok(Some(present)) = client_settings::read(file) {
        rules.retain(|(list, rule)| !registration::has_rule(&present, list, rule));
    }
    rules
}
