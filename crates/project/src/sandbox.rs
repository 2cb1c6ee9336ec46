//! Whether the user has turned the client's sandbox on.

use harnesskit_base::files;
use harnesskit_hook::clients;
use harnesskit_hook::clients::claude::settings::{self, Owner};
use harnesskit_hook::clients::cli_option::CliOption;

use crate::client_settings::{self, ClientSettings};
use crate::project::Project;

/// Has this hook run nothing of the project's, should its `client` turn out to have a sandbox.
/// `None` is Claude Code.
pub fn respect(project: &Project, client: Option<&'static str>) {
    let project = project.clone();
    harnesskit_base::sandbox::decide_by(move || {
        is_on(&project, client) && !project.config().checks_outside_sandbox()
    });
}

fn is_on(project: &Project, client: Option<&str>) -> bool {
    let Some(client) = client else { return is_on_in_claude(project) };
    let Some(setup) = clients::named(client).and_then(|client| client.setup()) else {
        return false;
    };
    setup
        .sandbox
        .as_ref()
        .is_some_and(|switch| client_settings::set_in(project, setup, switch).is_some())
}

/// The highest settings that say so decide. Those on the command line yield only to managed ones.
fn is_on_in_claude(project: &Project) -> bool {
    let loaded = ClientSettings::of_session(project);
    let mut managed = loaded.files.iter().filter(|file| file.owner == Owner::Managed);
    let switch = managed
        .find_map(|file| settings::sandbox_switch(&file.json))
        .or_else(|| on_command_line(project))
        .or_else(|| loaded.each().find_map(settings::sandbox_switch));
    switch == Some(true)
}

/// `--settings` takes JSON, or the name of a file.
fn on_command_line(project: &Project) -> Option<bool> {
    let given = CliOption::Single("--settings").values(&client_settings::arguments()).pop()?;
    let start = project.start_folder().unwrap_or_else(|| project.cwd.clone());
    let text = if given.trim_start().starts_with('{') {
        given
    } else {
        files::read(&start.join(given)).ok()??
    };
    settings::sandbox_switch(&settings::parse(&text).ok()?)
}
