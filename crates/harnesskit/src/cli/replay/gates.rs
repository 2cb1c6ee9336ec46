//! How often past sessions would have met each gate. No gate is run, so whether it would have failed is not known.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_checks::test_line;
use harnesskit_hook::Call;
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Gate};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::{describe, output};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Count<'a> {
    #[serde(flatten)]
    gate: &'a Gate,
    /// The commits, pushes and pull requests that it is for.
    met: usize,
    /// Those before which the agent had edited its files, and had not run it since.
    not_run: usize,
    /// The agent has edited its files, and has not run it since.
    #[serde(skip)]
    is_due: bool,
}

pub(super) struct Gates<'a>(Vec<Count<'a>>);

impl<'a> Gates<'a> {
    pub(super) fn new(config: &'a Config) -> Self {
        Self(config.gates().map(|gate| Count { gate, met: 0, not_run: 0, is_due: false }).collect())
    }

    pub(super) fn begin_session(&mut self) {
        for count in &mut self.0 {
            count.is_due = false;
        }
    }

    pub(super) fn add_call(&mut self, project: &Project, call: &Call) {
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

    pub(super) fn json(&self) -> Value {
        json!(self.0)
    }

    pub(super) fn show(&self) {
        let lines = self.0.iter().map(|Count { gate, met, not_run, .. }| {
            format!(
                "{}  met by {met}, of which {not_run} came after edits with no run of it",
                describe::gate(gate)
            )
        });
        output::list("Gates, without the ends of turns", lines);
    }
}
