//! `harnesskit init`
//!
//! `questions` settles what to set up, and a [`Layout`] plans the files for that. Once the user has
//! agreed and they are written, `advice` says what is left to do.

mod advice;
mod gates;
mod options;
mod questions;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use harnesskit_audit::ledger;
use harnesskit_project::{Project, trust};
pub(super) use options::Options;
use serde_json::json;

use super::output::{self, say};
use crate::setup::decisions::{Decisions, Profile};
use crate::setup::layout::Layout;
use crate::setup::plan::Plan;
use crate::setup::receipt::Receipt;
use crate::setup::scope::Scope;
use crate::setup::{binaries, git_files};

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let consent = options.consent.or_unattended();
    let decisions = questions::decide(project, options)?;
    let mut remarks = Vec::new();
    if options.preset.is_none()
        && let Some(remark) = advice::overruled(project, options.scope, decisions.profile.preset)
    {
        remarks.push(remark);
    }
    let layout = Layout::of(&decisions);
    remarks.extend(layout.remarks);
    let plan = layout.plan;

    if !consent.json {
        announce(&decisions)?;
    }
    let applied = consent.review(project, &plan)?;
    let mut ignored = Vec::new();
    if applied {
        let backup = apply(&decisions, &plan)?;
        ignored = layout.for_team;
        ignored.retain(|file| git_files::is_ignored(project, file));
        if !consent.json {
            name_backup(project, &plan, backup.as_deref());
            for remark in &remarks {
                say!("{remark}");
            }
            advise(&decisions, options, &plan, &ignored);
        }
    }
    let details = json!({
        "preset": decisions.profile.preset,
        "packages": decisions.packages,
        "plugins": decisions.plugin_commands(),
        "minimal": decisions.profile.is_minimal,
        "agents": advice::agents_as_json(&decisions.agents, options.scope),
        "ignoredByGit": ignored.iter().map(|file| project.name(file)).collect::<Vec<_>>(),
    });
    Ok(consent.conclude(project, &plan, applied, details))
}

/// What comes above the list of changed files.
fn announce(decisions: &Decisions) -> Result<()> {
    let Profile { preset, is_minimal } = decisions.profile;
    say!("\nPreset: {preset}{}", if is_minimal { ", with guard and undo alone" } else { "" });
    if !decisions.outdated.is_empty() {
        say!("  install the hooks' binaries in {}", decisions.project.name(&binaries::folder()?));
    }
    Ok(())
}

/// Installs the binaries and writes the files. Returns the folder with the backups, if there are any.
fn apply(decisions: &Decisions, plan: &Plan) -> Result<Option<PathBuf>> {
    let Decisions { project, scope, .. } = *decisions;
    for binary in &decisions.outdated {
        binary.install()?;
    }
    if scope != Scope::User {
        // The project may exist only on a worktree's branch.
        let main = project.main_root();
        trust::grant(if main.is_dir() { main } else { &project.root })?;
    }
    // An update of its ledger before and one after tell the audit when our rules came, and from whom.
    let adds_rules = !decisions.permissions.accepted.is_empty() && scope != Scope::User;
    if adds_rules {
        // The second update meets the same fault, and tells.
        let _ = ledger::update(&Project::find(&project.cwd), None);
    }
    let backup = plan.back_up(project)?;
    // The receipts come first, so that `uninstall` can take back whatever a kill leaves.
    for file in &decisions.hook_files {
        if let Some(change) = plan.changes.iter().find(|change| change.path == file.path) {
            Receipt::record(change, decisions.rules_for(file))?;
        }
    }
    plan.write()?;
    if adds_rules && let Err(error) = ledger::update(&Project::find(&project.cwd), None) {
        output::skipped(project, &[error]);
    }
    Ok(backup)
}

fn name_backup(project: &Project, plan: &Plan, backup: Option<&Path>) {
    // A block added to git's own config is not worth the line.
    let changes_users_file = plan.changes.iter().any(|change| {
        change.before.is_some() && !git_files::is_in_git_folder(project, &change.path)
    });
    if changes_users_file && let Some(folder) = backup {
        say!("The files as they were are in {}.", project.name(folder));
    }
}

/// Git ignores the team's files in `ignored`.
fn advise(decisions: &Decisions, options: &Options, plan: &Plan, ignored: &[PathBuf]) {
    let Decisions { project, scope, ref agents, profile, .. } = *decisions;
    advice::warn(project, agents, profile, ignored);
    if plan.changes.is_empty() && plan.refused.is_empty() {
        say!("Everything is up to date.");
    } else {
        advice::suggest(
            project,
            scope,
            &decisions.permissions.suggested,
            &decisions.plugin_commands(),
        );
        if options.agent.is_empty() {
            advice::other_clients(project, scope, agents);
        }
    }
    advice::conclude(project, plan, agents, scope);
}
