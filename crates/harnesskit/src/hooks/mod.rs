//! The hooks' own logic. `harnesskit_hook` does their input, output and failures.

mod config_change;
pub(crate) mod guardrails;
pub(crate) mod post_edit;
pub(crate) mod pre_commit;
mod reminder;
mod rescue;
pub(crate) mod session_end;
pub(crate) mod session_log;
pub(crate) mod session_start;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use harnesskit_hook::{Event, Hook, Reply, settings};
use harnesskit_project::{Project, files};
use serde_json::Value;

type Answer = Result<Reply, Box<dyn Error>>;

/// Runs `answer` with the project that the event happened in.
fn run(hook: Hook, answer: impl FnOnce(&Event, &Project) -> Answer) -> ExitCode {
    hook.run(|event| {
        let cwd = event.cwd().map(PathBuf::from).filter(|cwd| cwd.is_absolute());
        let project = Project::find(&cwd.map_or_else(std::env::current_dir, Ok)?);
        // The client runs a handler once however many settings files hold it, but again for a plugin.
        let is_spare = is_plugin()
            && loaded_settings(&project).any(|it| settings::registers(&it, hook.name()));
        if is_spare { Ok(Reply::default()) } else { answer(event, &project) }
    })
}

/// Whether the client started this process for a plugin. It sets this for no other hook.
fn is_plugin() -> bool {
    std::env::var_os("CLAUDE_PLUGIN_DATA").is_some()
}

pub(crate) fn read_settings(file: &Path) -> Option<Value> {
    settings::parse(&files::read(file).ok()??).ok()
}

fn loaded_settings(project: &Project) -> impl Iterator<Item = Value> {
    let start = std::env::var_os("CLAUDE_PROJECT_DIR").map_or(project.cwd.clone(), PathBuf::from);
    let checkout = project.repo.as_ref().map_or(start.as_path(), |repo| repo.main_checkout());
    settings::loaded_files(&start, checkout).into_iter().filter_map(|file| read_settings(&file))
}

/// What the user has to be told about config files that are not in use.
pub(crate) fn broken_config(
    project: &Project,
    config: &harnesskit_project::config::Config,
) -> Option<String> {
    let errors: Vec<String> =
        config.broken().iter().map(|error| error.relative_to(&project.root).to_string()).collect();
    (!errors.is_empty()).then(|| {
        format!(
            "HarnessKit: {}\nUntil that is mended, the file's own rules and all exceptions are off, and the beginner preset applies.",
            errors.join("\n")
        )
    })
}

fn unusable(project: &Project, fault: &files::FileError) -> String {
    format!("HarnessKit could not use {}", fault.relative_to(&project.root))
}
