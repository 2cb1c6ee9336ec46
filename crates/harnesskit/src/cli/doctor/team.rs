//! Checks that the team gets the set-up, and that this user has the team's rules.

use harnesskit_hook::clients::claude::settings;
use harnesskit_project::config::{Config, Loosened};

use super::diagnosis::Diagnosis;

pub(super) fn examine(diagnosis: &mut Diagnosis, config: &Config) {
    let project = diagnosis.project;
    for Loosened { rule, file, how } in config.loosened() {
        diagnosis.warn(
            format!("{rule} is milder for you than for the team: {} {how}", project.name(file)),
            "If the team needs the rule, add it to `locked` in the shared config.",
        );
    }
    if let Some(folder) = project.ignored_config() {
        diagnosis.warn(
            format!("the config in {} is not trusted, so it is ignored", folder.display()),
            "If you trust it, run `harnesskit init` there.",
        );
    }
    diagnosis.warn_if_ignored(&project.config_file());
    let shared_settings = project.root.join(settings::SHARED_FILE);
    let has_our_hooks = diagnosis
        .settings
        .iter()
        .any(|(file, json)| *file == shared_settings && settings::registers(json, "guardrails"));
    if has_our_hooks {
        diagnosis.warn_if_ignored(&shared_settings);
    }
}
