//! `harnesskit apply`

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_hook::clients::claude::settings;
use harnesskit_insights::proposals::Identity;
use harnesskit_insights::proposals::decisions::{self, Status};
use harnesskit_project::Project;
use serde_json::{Value, json};

use super::consent::Consent;
use super::insights;
use super::output::{self, say};
use super::project_history::ProjectHistory;
use crate::setup::pending::{self, Pending};
use crate::setup::plan::Plan;
use crate::setup::{json, revert};

#[derive(clap::Args)]
pub(super) struct Options {
    /// A proposal of the last `harnesskit insights`, such as ins-001 [default: each in turn]
    id: Option<String>,
    /// Turn it down; it then stays silent for ten sessions
    #[arg(long, conflicts_with = "revert")]
    reject: bool,
    /// Take an applied proposal back
    #[arg(long, requires = "id")]
    revert: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let config = output::config(project);
    // Without a history to write to, a decision would be lost.
    decisions::read(project).map_err(|error| error.relative_to(&project.root))?;
    let mut history = ProjectHistory::load(project, &config);
    if options.revert
        && let Some(id) = &options.id
    {
        return run_revert(project, &history, id, options.consent);
    }
    let mut waiting = pending::read(project).unwrap_or_else(|| history.propose(project, &config));
    let mut decided: Vec<Value> = Vec::new();
    let mut has_refused = false;
    for id in chosen_ids(&waiting, &history, options)? {
        let at = waiting
            .iter()
            .position(|pending| pending.id() == id)
            .context("a proposal is listed twice")?;
        let mut plan = waiting[at].plan(project);
        let mut entry = insights::proposal_json(project, &waiting[at]);
        let status = decide(project, &waiting[at], &mut plan, options)?;
        if status == Status::Accepted {
            revert::apply(project, &id, &plan)?;
        }
        if matches!(status, Status::Accepted | Status::Rejected) {
            let done = waiting.remove(at).proposal.identity;
            record(project, &done, status, history.sessions.len())?;
            if status == Status::Accepted {
                refresh(project, &mut waiting, &done.target);
            }
            pending::write(project, &waiting)?;
        }
        if !options.consent.json {
            announce(&id, status);
        }
        has_refused |= status == Status::Refused;
        entry["status"] = status.name().into();
        decided.push(entry);
    }
    if options.consent.json {
        output::json(&json!({"proposals": decided}));
    }
    Ok(output::failure_if(has_refused))
}

/// The id that the user has given, or else those of all waiting proposals.
fn chosen_ids(
    waiting: &[Pending],
    history: &ProjectHistory,
    options: &Options,
) -> Result<Vec<String>> {
    let mut ids: Vec<String> = waiting.iter().map(|pending| pending.id().to_owned()).collect();
    let Some(id) = &options.id else {
        if ids.is_empty() && !options.consent.json {
            say!("No proposal is waiting. `harnesskit insights` looks for new ones.");
        }
        return Ok(ids);
    };
    ids.retain(|known| known.eq_ignore_ascii_case(id));
    if !ids.is_empty() {
        return Ok(ids);
    }
    if history.decisions.iter().any(|decision| decision.id.eq_ignore_ascii_case(id)) {
        bail!(
            "{id} has been decided on already; `harnesskit apply {id} --revert` takes an applied one back"
        );
    }
    bail!("no proposal {id:?} is waiting; `harnesskit insights` lists those that are")
}

/// Our own change to `target` must not make the other proposals for that file stale.
fn refresh(project: &Project, waiting: &mut [Pending], target: &str) {
    for pending in waiting {
        if pending.proposal.identity.target == target {
            *pending = Pending::new(project, pending.proposal.clone());
        }
    }
}

fn announce(id: &str, status: Status) {
    match status {
        Status::Accepted => say!("Applied {id}. `harnesskit apply {id} --revert` takes it back."),
        Status::Rejected => say!("Rejected {id}. It stays silent for ten sessions."),
        Status::Reverted => say!("Reverted {id}."),
        Status::Pending | Status::Refused => {}
    }
}

/// Decides by the flags, or else asks. What the user edits goes into `plan`.
fn decide(
    project: &Project,
    pending: &Pending,
    plan: &mut Plan,
    options: &Options,
) -> Result<Status> {
    let consent = options.consent;
    if options.reject {
        return Ok(if consent.dry_run { Status::Pending } else { Status::Rejected });
    }
    if let Some(error) = plan.refused.first() {
        let error = error.relative_to(&project.root);
        output::warn(&format!("harnesskit: {} is not applied: {error}", pending.id()));
        return Ok(Status::Refused);
    }
    if !consent.json {
        insights::show_proposal(project, pending);
    }
    if consent.dry_run {
        return Ok(Status::Pending);
    }
    if consent.yes {
        return Ok(Status::Accepted);
    }
    ensure!(
        consent.can_ask(),
        "there is no terminal to ask on; add --yes to apply this, or --reject"
    );
    loop {
        // A stray Enter must not change the user's files.
        let choices = ["Yes", "No, and stay silent about it", "Edit it first", "Decide later"];
        match super::prompt::select("Apply this", &choices, choices.len() - 1)? {
            Some(0) => return Ok(Status::Accepted),
            Some(1) => return Ok(Status::Rejected),
            Some(2) => edit(project, plan)?,
            _ => return Ok(Status::Pending),
        }
    }
}

fn edit(project: &Project, plan: &mut Plan) -> Result<()> {
    for change in &mut plan.changes {
        let extension = format!(".{}", change.path.extension().unwrap_or_default().display());
        let edited = dialoguer::Editor::default()
            .extension(&extension)
            .trim_newlines(false)
            .edit(change.after.as_deref().unwrap_or_default());
        let Some(text) = edited.context("cannot start your editor; set EDITOR")? else { continue };
        if extension == ".json"
            && let Err(error) = settings::parse(&text)
        {
            output::warn(&format!("That edit is not valid JSON, so it was dropped: {error}"));
        } else {
            change.after = Some(text);
        }
        say!("{}", change.diff(&project.name(&change.path)));
    }
    Ok(())
}

/// Appends a decision to the project's file of them.
fn record(project: &Project, proposal: &Identity, status: Status, sessions: usize) -> Result<()> {
    let path = decisions::file(project);
    let (entry, version) = decisions::entry(proposal, status, sessions);
    let mut plan = Plan::default();
    plan.edit(&path, |text| {
        // A bare list has no place for a version.
        let versioned = json::edit(&path, text, |root, _| json::set(root, "v", &version.into()));
        let text = versioned.or_else(|error| text.map(str::to_owned).ok_or(error))?;
        let appended = json::edit_list(&path, &text, "history", |list| {
            list.append(json::input(&entry));
        })?;
        Ok(Some(appended))
    });
    plan.write()?;
    match plan.refused.pop() {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

/// The proposal with this id, if its change is in place.
fn find_applied(project: &Project, history: &ProjectHistory, id: &str) -> Option<Identity> {
    let last = history.decisions.iter().rfind(|decision| decision.id.eq_ignore_ascii_case(id));
    if let Some(decision) = last
        && decision.is(Status::Accepted)
    {
        return Some(decision.identity());
    }
    // A kill between the change and the note of it leaves the proposal waiting.
    let mut waiting = pending::read(project)?.into_iter().map(|pending| pending.proposal.identity);
    waiting.find(|proposal| {
        proposal.id.eq_ignore_ascii_case(id) && revert::is_recorded(project, &proposal.id)
    })
}

fn run_revert(
    project: &Project,
    history: &ProjectHistory,
    id: &str,
    consent: Consent,
) -> Result<ExitCode> {
    let decision = find_applied(project, history, id).with_context(|| {
        format!("{id:?} is not an applied proposal; .harnesskit/insights-history.json lists them")
    })?;
    let plan = revert::plan(project, &decision.id)?.with_context(|| {
        format!(
            "{id} was not applied in this checkout; take it back by hand in {}",
            decision.target
        )
    })?;
    let applied = consent.review(project, &plan)? && plan.refused.is_empty();
    if applied {
        plan.apply(project)?;
        record(project, &decision, Status::Reverted, history.sessions.len())?;
        revert::forget(project, &decision.id);
        if !consent.json {
            announce(&decision.id, Status::Reverted);
        }
    }
    Ok(consent.conclude(project, &plan, applied, json!({"id": decision.id})))
}
