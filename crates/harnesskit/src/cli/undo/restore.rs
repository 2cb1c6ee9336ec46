//! Shows an undo, asks, and carries it out.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use harnesskit_project::snapshot::{Entry, Snapshot, SnapshotWriter};
use harnesskit_project::{Project, log, text};
use serde_json::json;

use super::choose::Chosen;
use super::list::{heading, is_file, ref_name};
use super::plan::{Plan, command_for, preview};
use crate::checkpoint;
use crate::cli::consent::Consent;
use crate::cli::output;
use crate::cli::prompt;

const MAX_LISTED: usize = 20;

/// What came of it.
#[derive(Default)]
struct Outcome {
    /// The snapshot of what it overwrote.
    saved: Option<Snapshot>,
    notes: Vec<String>,
    errors: Vec<String>,
}

pub(super) fn run(
    project: &Project,
    chosen: &Chosen,
    staging: &SnapshotWriter,
    only: Option<&Path>,
    consent: Consent,
) -> Result<ExitCode> {
    let snapshot = &chosen.snapshot;
    let tell = |line: String| {
        if !consent.json {
            output::line(&line)
        }
    };
    let mut plan = Plan::new(project, snapshot, staging, only)?;
    tell(heading(&snapshot.id, snapshot.time, &snapshot.command));
    let mut paths = names(project, &plan);
    paths
        .iter()
        .take(MAX_LISTED)
        .for_each(|name| tell(format!("  restore {}", text::one_line(name, 200))));
    output::more(paths.len(), MAX_LISTED).iter().for_each(|more| tell(format!("  {more}")));
    let shown = plan.entries.iter().filter(is_file).filter(|_| consent.dry_run);
    let diffs: Vec<String> = shown.map(|entry| preview(project, entry)).collect();
    diffs.iter().for_each(|diff| tell(format!("\n{}", diff.trim_end())));

    let was_due = !plan.is_empty();
    let applied = was_due && !consent.dry_run && agrees(chosen, consent)?;
    let mut outcome = Outcome::default();
    if applied && !plan.repos.is_empty() {
        for repo in &plan.repos {
            let (mut notes, mut errors) = repo.rebuild();
            outcome.notes.append(&mut notes);
            outcome.errors.append(&mut errors);
        }
        // Only now can git say what the committed files were.
        plan = Plan { repos: plan.repos, ..Plan::new(project, snapshot, staging, only)? };
        paths = names(project, &plan);
    }
    if applied {
        apply(project, snapshot, &plan, &mut outcome)?;
    }
    let Outcome { saved, notes, mut errors } = outcome;
    if applied || plan.repos.is_empty() {
        errors.extend(plan.missing.iter().cloned());
    }
    let skipped: Vec<String> = plan.skipped.iter().map(|path| project.name(path)).collect();
    errors.extend(plan.skipped.iter().map(|path| {
        let (name, command) = (project.name(path), command_for(project, snapshot, path));
        format!("{name} has been worked on since; `{command}` restores it all the same")
    }));
    let uncovered = plan.uncovered;
    // What was never saved cannot come back, so it does not keep the loss open.
    let unsaved = errors.iter().filter(|error| snapshot.missing.contains(error)).count();
    if applied && only.is_none() && errors.len() == unsaved {
        note_undone(&snapshot.id);
    }
    notes.into_iter().for_each(tell);
    errors
        .iter()
        .take(MAX_LISTED)
        .for_each(|error| output::warn(&format!("harnesskit: not restored: {error}")));
    output::more(errors.len(), MAX_LISTED)
        .iter()
        .for_each(|more| output::warn(&format!("harnesskit: {more}")));
    tell(match (applied, errors.is_empty()) {
        (false, true) if !was_due && !uncovered.is_empty() => {
            format!(
                "What was saved is in place already. The checkpoint did not cover {}.",
                uncovered.join(", nor ")
            )
        }
        (false, true) if !was_due => {
            "All of it is in place already. `harnesskit undo --list` shows the older snapshots."
                .into()
        }
        (false, _) => "\nNothing was changed.".into(),
        (true, true) if !uncovered.is_empty() => {
            format!(
                "Restored what was saved. The checkpoint did not cover {}.",
                uncovered.join(", nor ")
            )
        }
        (true, true) if snapshot.command.contains("rm -") && snapshot.lacks_committed_files() => {
            "Restored what was unsaved. `git restore` brings committed files back.".into()
        }
        (true, true) => "Restored.".into(),
        (true, false) => "Not all of it is back: see above.".into(),
    });
    saved.iter().for_each(|saved| {
        tell(format!("What it overwrote is saved too: `harnesskit undo {}`.", saved.id))
    });
    if consent.json {
        output::json(&json!({
            "id": snapshot.id, "applied": applied, "paths": paths, "diff": diffs.concat(),
            "savedAs": saved.map(|saved| saved.id), "errors": errors, "skipped": skipped,
            "uncovered": uncovered,
        }));
    }
    Ok(ExitCode::from(u8::from(!errors.is_empty() && !consent.dry_run)))
}

/// Lets the next bare undo go on to newer damage. If that cannot be noted, it offers this loss again.
fn note_undone(id: &str) {
    if let Some(mut stored) = harnesskit_project::snapshot::find(id) {
        stored.undone = true;
        let _ = stored.write();
    }
}

fn names(project: &Project, plan: &Plan) -> Vec<String> {
    let repos = plan.repos.iter().map(|repo| match repo.changed {
        None => format!("{} and the committed files", project.name(&repo.top.join(".git"))),
        Some(_) => text::few(
            &repo
                .refs
                .iter()
                .chain(&repo.stashes)
                .map(|(name, _)| name.replace("refs/heads/", "branch "))
                .collect::<Vec<_>>(),
        ),
    });
    let files = plan.entries.iter().filter(is_file).map(|entry| project.name(&entry.path));
    repos.chain(files).chain(plan.refs.iter().copied().map(ref_name)).collect()
}

fn agrees(chosen: &Chosen, consent: Consent) -> Result<bool> {
    match (chosen.needs_yes, consent.yes, consent.can_ask()) {
        (_, true, _) | (false, _, false) => Ok(true),
        (false, _, true) => prompt::confirm("Restore these?", true),
        (true, _, true) => prompt::confirm(
            "No loss is on record for the latest session. Take back this change instead?",
            false,
        ),
        (true, _, false) => bail!(
            "no loss is on record for the latest session; this is the latest call that changed unsaved files. Add --yes to take it back"
        ),
    }
}

fn apply(project: &Project, snapshot: &Snapshot, plan: &Plan, outcome: &mut Outcome) -> Result<()> {
    outcome.saved = save_first(project, snapshot, &plan.entries)?;
    checkpoint::release(
        &plan.entries.iter().map(|entry| entry.path.as_path()).collect::<BTreeSet<_>>(),
    )?;
    let failed = |entry: &Entry, error| format!("{}: {error}", project.name(&entry.path));
    let mut restored = Vec::new();
    for entry in &plan.entries {
        match log::keeping_records(project, &entry.path, || entry.restore()) {
            Ok(()) => restored.push(entry),
            Err(error) => outcome.errors.push(failed(entry, error)),
        }
    }
    outcome
        .errors
        .extend(restored.iter().rev().filter_map(|entry| Some(failed(entry, entry.seal().err()?))));
    for saved in &plan.refs {
        match saved.restore() {
            Ok(None) => {}
            Ok(Some(name)) => outcome.notes.push(format!(
                "The branch {} has moved on, so its old state is now the branch {name}. `git merge {name}` brings those commits back.",
                saved.name
            )),
            Err(error) => outcome.errors.push(error),
        }
    }
    if let Some(saved) = &mut outcome.saved {
        saved.entries.iter_mut().for_each(|entry| {
            entry.left = Some(harnesskit_project::snapshot::fingerprint(&entry.path))
        });
        saved.finish()?;
    }
    Ok(())
}

/// Saves what the entries are about to overwrite.
fn save_first(
    project: &Project,
    snapshot: &Snapshot,
    entries: &[Entry],
) -> Result<Option<Snapshot>> {
    let command = format!("harnesskit undo {}", snapshot.id);
    let mut writer = SnapshotWriter::new(project, &project.config(), command)?.for_undo();
    let overwrites = |entry: &&Entry| entry.obstacle().is_none() && !entry.is_folder();
    for entry in entries.iter().filter(overwrites) {
        let saved = writer.add(&entry.path);
        ensure!(
            saved.is_ok(),
            "{} could not be saved before it is overwritten, so nothing was changed",
            project.name(&entry.path)
        );
    }
    Ok(writer.finish()?)
}
