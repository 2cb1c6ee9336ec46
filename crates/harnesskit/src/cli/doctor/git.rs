//! Tries git as the hooks use it.

use std::time::Duration;

use harnesskit_base::process;

use super::diagnosis::Diagnosis;

const LIMIT: Duration = Duration::from_secs(20);
const COST: &str =
    "Until then the guard takes all work for unsaved, and no gate or test runs before a commit.";

pub(super) fn examine(diagnosis: &mut Diagnosis) {
    let Some(repo) = &diagnosis.project.repo else { return };
    if which::which("git").is_err() {
        diagnosis.fail("git is not on PATH", &format!("Install git. {COST}"));
        return;
    }
    let fault = match process::run(&mut repo.command(&["status", "--porcelain"]), None, LIMIT) {
        Ok(done) if done.status.success() => {
            diagnosis.ok("git answers");
            return;
        }
        Ok(done) if done.stderr.is_empty() => done.status.to_string(),
        Ok(done) => String::from_utf8_lossy(&done.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    diagnosis
        .fail(format!("`git status` fails here: {fault}"), &format!("Mend what git names. {COST}"));
}
