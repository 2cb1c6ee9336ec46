//! Checks the hooks of the clients other than Claude Code.

use anyhow::Result;

use super::diagnosis::Diagnosis;
use crate::setup::git_files::Excludes;
use crate::setup::health::{Health, State};

/// Returns the clients that have not yet shown that they trust the hooks.
pub(super) fn examine(diagnosis: &mut Diagnosis, all: &[Health]) -> Result<Vec<&'static str>> {
    let project = diagnosis.project;
    let mut unproven = Vec::new();
    for health in all {
        let client = health.file.agent.client;
        let title = client.title();
        let path = &health.file.path;
        let name = project.name(path);
        match (&health.state, health.try_guard(tempfile::tempdir()?.path())) {
            (State::Broken { fault, fix }, _) => diagnosis.fail(format!("{title}: {fault}"), fix),
            (_, Err(fault)) => diagnosis.fail(
                format!("{title}: {fault}"),
                &format!("Run `harnesskit init --agent {}`.", client.name()),
            ),
            (State::Unproven(step), _) => {
                diagnosis.warn(format!("{title} has not yet run the hooks in {name}, and skips them until you trust them"), step);
                unproven.push(title);
            }
            (State::Ready, _) => {
                diagnosis.ok(format!("{title}: the guard runs as {name} registers it"))
            }
        }
        if path.starts_with(&project.root) && !Excludes::has_in(project, path) {
            diagnosis.warn_if_ignored(path);
        }
    }
    unproven.dedup();
    Ok(unproven)
}
