//! The user's shell, as a call finds it.

use harnesskit_base::files::spelling;
use harnesskit_hook::{Call, HookEvent, clients};
use harnesskit_shell::{Dialect, Script, Start};

use crate::{Project, aliases};

/// The shell's state before a command that runs in the project's `cwd`.
pub fn start(project: &Project) -> Start {
    let top = project.repo.as_ref().map(|repo| spelling::for_shell(&repo.top));
    Start::new(spelling::for_shell(&project.cwd), top, project.environment().lookup())
        .with_aliases(aliases::lookup)
}

/// The same for the shell that the event's client starts.
pub fn start_for(event: &HookEvent, project: &Project) -> Start {
    let start = start(project);
    let client = event.client.and_then(clients::named);
    if client.is_some_and(|client| client.always_runs_bash()) { start.in_bash() } else { start }
}

/// Reads the shell text of a call, in the dialect of its tool.
pub fn read_call(call: &Call, start: &Start) -> Script {
    let dialect = if call.is_powershell() { Dialect::PowerShell } else { Dialect::Bash };
    harnesskit_shell::read_as(dialect, call.command().unwrap_or_default(), start)
}
