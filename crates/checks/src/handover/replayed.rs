//! How often past sessions would have met each gate. No gate is run, so whether it would have failed is not known.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_hook::Call;
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Gate};
use serde::Serialize;

use crate::test_line;

/// How often one gate was met.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Count<'a> {
    /// As the config has it.
    #[serde(flatten)]
    pub gate: &'a Gate,
    /// The commits, pushes and pull requests that it is for.
    pub met: usize,
    /// Those before which the agent had edited its files, and had not run it since.
    pub not_run: usize,
    /// The agent has edited its files, and has not run it since.
    #[serde(skip)]
    is_due: bool,
}

/// A count for each gate.
pub struct GateCounts<'a>(pub Vec<Count<'a>>);

impl<'a> GateCounts<'a> {
    /// All at zero.
    pub fn new(config: &'a Config) -> Self {
        Self(config.gates().map(|gate| Count { gate, met: 0, not_run: 0, is_due: false }).collect())
    }

    /// The edits of earlier sessions make no gate due.
    pub fn begin_session(&mut self) {
        for count in &mut self.0 {
            count.is_due = false;
        }
    }

    /// Takes in the session's next call.
    pub fn add_call(&mut self, project: &Project, call: &Call) {
        if self.0.is_empty() {
            return;
        }
        let line = call.command().unwrap_or("");
        let script = test_line::read_in(line, &project.cwd);
        for count in &mut self.0 {
            let gate = count.gate;
            let mut edited =
                call.edits().map(|(path, _)| spelling::for_shell(project.short(Path::new(path))));
            if edited.any(|name| gate.covers(&name)) {
                count.is_due = true;
            }
            if line.contains(gate.run.trim()) {
                count.is_due = false;
            }
            let mut handovers =
                script.commands.iter().filter_map(harnesskit_effects::git::handover);
            if handovers.any(|(handover, _)| gate.before.contains(&handover)) {
                count.met += 1;
                count.not_run += usize::from(count.is_due);
                count.is_due = false;
            }
        }
    }
}
