//! `harnesskit uninstall`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::{Project, runs, trust};
use serde_json::json;

use super::consent::Consent;
use super::output::say;
use super::{agent_option, prompt};
use crate::setup::hook_file::Agent;
use crate::setup::plan::Plan;
use crate::setup::purge::{self, Data};
use crate::setup::removal::{self, remove_empty_folders, removed_files};
use crate::setup::scope::Scope;
use crate::setup::{binaries, receipt};

#[derive(clap::Args)]
pub(super) struct Options {
    /// Whose settings to take the hooks out of
    #[arg(long, value_enum, ignore_case = true, default_value = "project")]
    scope: Scope,
    /// The client to take them out of; repeat it for several [default: all]
    #[arg(long, value_parser = agent_option::parser(), ignore_case = true, value_delimiter = ',')]
    agent: Vec<Agent>,
    /// Also remove the config, features, notes, logs and checkpoints, after showing them
    #[arg(long, conflicts_with = "agent")]
    purge: bool,
    /// Also erase the saved copies of your files, secret ones too, and keep the other data
    #[arg(long, conflicts_with_all = ["agent", "purge"])]
    erase_copies: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let consent = options.consent;
    let plan = removal::plan(project, options.scope, &options.agent, options.purge);
    let data = data_to_erase(project, options);
    let applied = if data.is_empty() {
        consent.review(project, &plan)?
    } else {
        review_purge(project, &plan, &data, consent)?
    };
    if applied {
        apply(project, options, &plan, &data)?;
        if !consent.json {
            sum_up(project, options, &plan, &data)?;
        }
    }
    let mut extra = json!({"copies": copies(project, options.scope)});
    if options.purge || options.erase_copies {
        extra["data"] = json!(data);
    }
    Ok(consent.conclude(project, &plan, applied, extra))
}

fn data_to_erase(project: &Project, options: &Options) -> Vec<Data> {
    if options.purge && options.scope == Scope::User {
        purge::of_user(project)
    } else if options.purge {
        let with_shared = options.scope == Scope::Project;
        purge::of_project(project, with_shared)
    } else if options.erase_copies {
        copies(project, options.scope)
    } else {
        Vec::new()
    }
}

fn apply(project: &Project, options: &Options, plan: &Plan, data: &[Data]) -> Result<()> {
    plan.apply(project)?;
    for change in &plan.changes {
        receipt::discard(&change.path);
    }
    if options.purge {
        remove_data(project, options.scope, data)?;
    } else if options.erase_copies {
        // Taking the hooks out has just made a backup.
        erase(&copies(project, options.scope))?;
    }
    for path in removed_files(plan).iter().chain(data.iter().map(|data| &data.path)) {
        remove_empty_folders(project, path);
    }
    Ok(())
}

fn sum_up(project: &Project, options: &Options, plan: &Plan, data: &[Data]) -> Result<()> {
    if plan.changes.is_empty() && data.is_empty() {
        say!("This scope has nothing of HarnessKit's to remove.");
    } else if options.purge {
        say!("Removed, with the data.");
    } else {
        say!("Removed. Your config, features, notes and logs are kept.");
    }
    if options.agent.is_empty() {
        name_what_stays(project, options.scope);
        offer_to_erase(project, options)?;
        say!(
            "Other projects may use the binaries in {}; delete that folder once none does.",
            project.name(&binaries::folder()?)
        );
    }
    Ok(())
}

fn copies(project: &Project, scope: Scope) -> Vec<Data> {
    if scope == Scope::User {
        purge::copies_of_user(project)
    } else {
        purge::copies_of_project(project)
    }
}

fn erase(data: &[Data]) -> Result<()> {
    for item in data {
        item.remove()?;
    }
    Ok(())
}

/// Only the hooks clear old copies away, so without them a copy of `.env` would stay for good.
fn offer_to_erase(project: &Project, options: &Options) -> Result<()> {
    let copies = copies(project, options.scope);
    if !copies.iter().any(|data| data.holds == purge::CHECKPOINTS) {
        let store = harnesskit_timeline::folder_of(project.checkout());
        if options.scope != Scope::User && store.exists() {
            say!(
                "Copies of your files, secret ones such as `.env` too, stay in the repository's store. `harnesskit uninstall --erase-copies` in {} erases them.",
                project.checkout().display()
            );
        }
        return Ok(());
    }
    say!("Copies of your files, secret ones such as `.env` too, stay on this machine:");
    for data in &copies {
        say!("  {}", data.describe(project));
    }
    let question = "Erase them? `harnesskit undo` can then bring nothing back.";
    if options.consent.can_ask() && prompt::confirm(question, false)? {
        return erase(&copies);
    }
    say!("`harnesskit uninstall{} --erase-copies` erases them.", options.scope.flag());
    Ok(())
}

/// Whoever wants the hooks gone has to hear that they still run.
fn name_what_stays(project: &Project, scope: Scope) {
    // What a project's uninstall leaves in the local file, another project of the checkout needs.
    let is_other =
        |other: &Scope| *other != scope && (scope, *other) != (Scope::Project, Scope::Local);
    for other in Scope::set_up(project).into_iter().filter(is_other) {
        say!(
            "The hooks still run here. `harnesskit uninstall{}` takes out that set-up.",
            other.flag()
        );
    }
    if ClientSettings::load(project).plugin_switch() == Some(true) {
        say!(
            "The plugin still runs the hooks. `claude plugin uninstall harnesskit@harnesskit` takes it out."
        );
    }
}

/// Shows the changes and the data, and says whether to go on. The usual answer is no.
fn review_purge(project: &Project, plan: &Plan, data: &[Data], consent: Consent) -> Result<bool> {
    if !consent.json {
        for item in data {
            say!("  erase  {}", item.describe(project));
        }
    }
    let goes_on = Consent { yes: true, ..consent }.review(project, plan)?;
    if !goes_on || consent.yes {
        return Ok(goes_on);
    }
    ensure!(
        consent.can_ask(),
        "there is no terminal to ask on; add --yes to erase the data, or --dry-run to see it"
    );
    prompt::confirm("Erase all that? `harnesskit undo` cannot bring it back.", false)
}

fn remove_data(project: &Project, scope: Scope, data: &[Data]) -> Result<()> {
    erase(data)?;
    if scope != Scope::User {
        trust::revoke(&project.root);
        runs::forget(project, binaries::NAMES);
    }
    // Taking the hooks out has just made a backup.
    let _ = std::fs::remove_dir_all(if scope == Scope::User {
        project.environment().state_folder()
    } else {
        project.state()
    });
    Ok(())
}
