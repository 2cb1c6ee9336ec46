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
use repository::Write;

use crate::files::FileEffect;
use crate::line::Step;
use crate::mcp::Meaning;

/// What the step would change on another machine.
pub fn of(step: Step) -> Option<Destination> {
    if let (Some(call), Some(Meaning::Changes)) = (step.line.mcp, step.line.meaning) {
        return match call.repository() {
            Some(named) => {
                repository::if_foreign(step, &named, Write::issue_if(call.tool.contains("issue")))
            }
            None => Some(Destination::new("change or send something through", &call.name)),
        };
    }
    if step.command.place == Place::Local && is_basic(&step.command.program) {
        return None;
    }
    let kinds = [on_server, repository::of, http::of, database::of, vendor::of];
    kinds.iter().find_map(|kind| kind(step))
}

/// A change that the step makes behind `ssh`, `kubectl exec` or their kin.
fn on_server(step: Step) -> Option<Destination> {
    if let Some(server) = ssh::server(step) {
        return changes_server(step).then(|| Destination::new("change the server", server));
    }
    let platform = step.runners().find(|runner| runner.is("heroku fly flyctl kubectl oc"))?;
    if changes_server(step) { vendor::named(platform) } else { None }
}

fn changes_server(step: Step) -> bool {
    // A script on another machine cannot be read, so its name has to tell.
    const DEPLOY_WORDS: &[&str] = &["deploy", "release", "restart", "migrate"];
    DEPLOY_WORDS.iter().any(|word| step.command.program.contains(word))
        || step.does(|row| row.administers)
        || step.does(|row| row.migrates)
        || step.does(|row| row.writes)
        || database::writes(step)
        || step.effects().iter().any(is_lasting)
}

fn is_lasting(effect: &FileEffect) -> bool {
    effect.changes_content() && !effect.path.starts_with("/tmp") && !effect.path.starts_with("/dev")
}
