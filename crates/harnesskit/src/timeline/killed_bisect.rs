//! Has a worktree's files put back if a bisect was killed while it showed earlier ones.

use std::time::Duration;

use harnesskit_base::{process, text};
use harnesskit_project::Project;
use harnesskit_timeline::{Bisecting, ProjectLocation};

/// The client kills most hooks after 10 s. What is not back by then is left to the next one.
const LIMIT: Duration = Duration::from_secs(7);

pub(crate) fn is_here(project: &Project) -> bool {
    Bisecting::is_anywhere()
        && Bisecting::at(&ProjectLocation::of(project).top) == Bisecting::Killed
}

/// What has to be said about it. The command line does the work, so that no hook has to link that.
pub(crate) fn put_back(project: &Project) -> Option<String> {
    if !is_here(project) {
        return None;
    }
    let ran = process::own_program("harnesskit").and_then(|mut command| {
        process::run(command.args(["bisect", "--reset"]).current_dir(&project.cwd), None, LIMIT)
    });
    let said = ran.map(|ran| String::from_utf8_lossy(&ran.stderr).into_owned()).unwrap_or_default();
    if is_here(project) {
        return Some(
            "HarnessKit: a bisect was killed, and has left earlier versions of some files. `harnesskit bisect --reset` puts them back.".into(),
        );
    }
    let said = text::one_line(&said.replace("harnesskit: ", ""), 1000);
    (!said.is_empty()).then(|| format!("HarnessKit: {said}"))
}
