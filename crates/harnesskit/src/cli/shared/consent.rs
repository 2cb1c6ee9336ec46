//! The flags and the question with which the user agrees to a change.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use harnesskit_project::Project;
use serde_json::{Value, json};

use super::diffs;
use super::output::{self, json, line, say, warn};
use crate::setup::plan::{FileChange, Plan};

#[derive(Args, Clone, Copy)]
pub(crate) struct Consent {
    /// Show what would change, and change nothing
    #[arg(long, global = true)]
    pub(crate) dry_run: bool,
    /// Ask nothing
    #[arg(long, short, global = true)]
    pub(crate) yes: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

impl Consent {
    /// For a change that loses nothing: where there is nobody to ask, it goes ahead.
    pub(crate) fn or_unattended(self) -> Self {
        Self { yes: !self.can_ask(), ..self }
    }

    pub(crate) fn can_ask(self) -> bool {
        !self.yes
            && !self.dry_run
            && !self.json
            && std::io::stdin().is_terminal()
            && std::io::stderr().is_terminal()
    }

    /// Shows the plan, and says whether to carry it out.
    pub(crate) fn review(self, project: &Project, plan: &Plan) -> Result<bool> {
        if !self.json {
            for change in &plan.changes {
                say!("  {} {}", change.verb(), project.name(&change.path));
            }
            if self.dry_run {
                line("");
                diffs::show(project, plan);
                line("Nothing was changed.");
            }
        }
        if self.dry_run || self.yes || plan.changes.is_empty() {
            return Ok(!self.dry_run);
        }
        if !self.can_ask() {
            bail!(
                "there is no terminal to ask on; add --yes to make these changes, or --dry-run to see them"
            );
        }
        loop {
            match super::prompt::select("Make these changes", &["Yes", "Show the diff", "No"], 0)? {
                Some(1) => diffs::show(project, plan),
                choice => return Ok(choice == Some(0)),
            }
        }
    }

    /// Reports the end of a command that changes files. `extra` goes into its JSON.
    pub(crate) fn conclude(
        self,
        project: &Project,
        plan: &Plan,
        applied: bool,
        mut extra: Value,
    ) -> ExitCode {
        let refused: Vec<String> =
            plan.refused.iter().map(|error| error.relative_to(&project.root).to_string()).collect();
        for error in &refused {
            warn(&format!(
                "harnesskit: left alone: {error}\n  Mend it, then run this command again."
            ));
        }
        if self.json {
            extra["changes"] =
                plan.changes.iter().map(|change| change_json(project, change)).collect();
            extra["applied"] = applied.into();
            extra["errors"] = json!(refused);
            json(&extra);
        }
        output::failure_if(!refused.is_empty())
    }
}

fn change_json(project: &Project, change: &FileChange) -> Value {
    let path = project.name(&change.path);
    json!({"path": path, "action": change.verb(), "diff": change.diff(&path)})
}
