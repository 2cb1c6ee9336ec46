//! Where a step's change would land, if that is not on this machine.
//!
//! It is worked out from the step's words, the project's remotes and the env files that its tool reads.
//! A step that only reads has no destination. Nor has ordinary work on the project's own remotes.

mod database;
pub mod http;
mod name;
mod repository;
mod ssh;
mod variables;
mod vendor;

use harnesskit_shell::{Place, is_basic};
pub use name::Destination;

use crate::line::Step;
use crate::mcp::Meaning;

/// What the step would change elsewhere.
pub fn of(step: Step) -> Option<Destination> {
    if let (Some(call), Some(Meaning::Changes)) = (step.line.mcp, step.line.meaning) {
        return match call.repository() {
            Some(named) => repository::if_foreign(step, &named, call.tool.contains("issue")),
            None => Some(Destination::new("change or send something through", &call.name)),
        };
    }
    if step.command.place == Place::Local && is_basic(&step.command.program) {
        return None;
    }
    let kinds = [on_server, repository::of, http::of, database::of, vendor::of];
    kinds.iter().find_map(|kind| kind(step))
}

fn on_server(step: Step) -> Option<Destination> {
    let platform = step.runners().find(|runner| runner.is("heroku fly flyctl kubectl oc"));
    let server = ssh::server(step);
    (platform.is_some() || server.is_some()).then_some(())?;
    // A script on another machine cannot be read, so its name has to tell.
    let is_deploy = ["deploy", "release", "restart", "migrate"]
        .iter()
        .any(|it| step.command.program.contains(it));
    let is_lasting = |effect: &crate::FileEffect| {
        effect.changes_content()
            && !effect.path.starts_with("/tmp")
            && !effect.path.starts_with("/dev")
    };
    let changes = is_deploy
        || step.does(|it| it.administers)
        || step.does(|it| it.migrates)
        || step.does(|it| it.writes)
        || database::writes(step)
        || step.effects().iter().any(is_lasting);
    changes.then_some(())?;
    match server {
        Some(server) => Some(Destination::new("change the server", server)),
        None => vendor::named(platform?),
    }
}
