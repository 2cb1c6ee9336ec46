//! `harnesskit undo --list`

use std::cmp::Reverse;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, Utc};
use harnesskit_base::text;
use harnesskit_timeline::{Access, Id, Step, StepKind, Timeline, Version, VersionSource};
use serde::Serialize;
use serde_json::json;

use super::search::Search;
use crate::cli::history::title_of;
use crate::cli::output::{self, say};
use crate::cli::{paths, when};
use crate::timeline::words;

/// A step that has destroyed something.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    id: Id,
    time: DateTime<Utc>,
    command: String,
    root: String,
    files: Vec<String>,
    refs: Vec<Ref>,
    is_loss: bool,
    missing: Vec<String>,
    /// What to type, if a whole project has gone while no hook was watching.
    #[serde(skip)]
    hint: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Ref {
    /// The main checkout.
    repo: String,
    name: String,
    is_stash: bool,
    commit: String,
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct VersionRow {
    id: Id,
    time: DateTime<Utc>,
    path: String,
    size: Option<u64>,
    note: String,
    is_current: bool,
}

pub(super) fn heading(id: &Id, time: DateTime<Utc>, what: &str) -> String {
    format!("{id}  {}  {}", when::local_of(time, "%F %T"), text::one_line(what, 120))
}

pub(super) fn show(search: &Search, as_json: bool) -> Result<ExitCode> {
    let mut snapshots = Vec::new();
    let mut versions = Vec::new();
    let stores = search.stores();
    for folders in [stores.near, stores.far] {
        for folder in &folders {
            let Some(mut timeline) = search.open(folder, Access::Read)? else { continue };
            snapshots.append(&mut snapshots_in(search, &timeline));
            if let Some(only) = search.only {
                versions.append(&mut timeline.versions(only));
            }
        }
        if !search.names_something() || !snapshots.is_empty() || !versions.is_empty() {
            break;
        }
    }
    snapshots.sort_by_key(|snapshot| Reverse(snapshot.time));
    versions.retain(|version| search.has_id(&version.id));
    let versions: Vec<VersionRow> =
        versions.into_iter().map(|version| version_row(search, version)).collect();
    match search.only {
        None if as_json => output::json(&json!({"snapshots": snapshots})),
        Some(_) if as_json => output::json(&json!({"snapshots": snapshots, "versions": versions})),
        None => show_snapshots(&snapshots),
        Some(_) => show_versions(&versions),
    }
    Ok(ExitCode::SUCCESS)
}

fn snapshots_in(search: &Search, timeline: &Timeline) -> Vec<Snapshot> {
    let mut steps = timeline.steps();
    steps.retain(|step| {
        (step.is_destructive() || search.id.is_some())
            && search.has_id(&step.id)
            && search.only.is_none_or(|only| timeline.has_replaced(step, only))
    });
    steps.iter().map(|step| snapshot(search, timeline, step)).collect()
}

fn snapshot(search: &Search, timeline: &Timeline, step: &Step) -> Snapshot {
    let name = |path: &Path| search.project.name(path);
    let recoverable = timeline.recoverable(step);
    let mut files: Vec<String> = recoverable.files.iter().map(|path| name(path)).collect();
    files.sort_by_key(|name| (name.starts_with(".harnesskit"), name.clone()));
    let has_vanished = step.kind == StepKind::Outside && !step.worktree.exists();
    let hint = has_vanished.then(|| {
        format!(
            "{} is no longer there. `harnesskit undo --path {}` brings back its last checkpoint.",
            name(&step.worktree),
            paths::quoted(&step.worktree)
        )
    });
    Snapshot {
        id: step.id.clone(),
        time: step.time.to_utc(),
        command: title_of(step).to_owned(),
        root: step.project.to_string_lossy().into_owned(),
        files,
        refs: dropped_refs(step),
        is_loss: step.is_loss,
        missing: recoverable
            .missing
            .iter()
            .map(|problem| words::problem(problem, &name, &name))
            .collect(),
        hint,
    }
}

/// The refs that the step has dropped from repositories that are otherwise whole.
fn dropped_refs(step: &Step) -> Vec<Ref> {
    let mut refs = Vec::new();
    for history in step.histories.iter().filter(|history| !history.is_harmed()) {
        let repo = history.common_dir.parent().unwrap_or(&history.common_dir);
        for lost in &history.refs {
            refs.push(Ref {
                repo: repo.to_string_lossy().into_owned(),
                name: lost.short_name().to_owned(),
                is_stash: lost.is_stash,
                commit: lost.commit.clone(),
                title: words::ref_name(lost),
            });
        }
    }
    refs
}

fn version_row(search: &Search, version: Version) -> VersionRow {
    VersionRow {
        id: version.id,
        time: version.time.to_utc(),
        path: search.project.name(&version.path),
        size: version.entry.file().map(|file| file.stat.size),
        note: match version.origin {
            VersionSource::Unknown => String::new(),
            VersionSource::After(command) => format!("after {command}"),
            VersionSource::Staged => "(staged)".into(),
            VersionSource::Noted(note) => note,
        },
        is_current: version.is_current,
    }
}

fn show_snapshots(snapshots: &[Snapshot]) {
    for Snapshot { id, time, command, files, refs, .. } in snapshots {
        let names: Vec<&String> = files.iter().chain(refs.iter().map(|lost| &lost.title)).collect();
        let saved =
            if names.is_empty() { "nothing could be saved".into() } else { text::few(&names) };
        say!("{}\n            {saved}", heading(id, *time, command));
    }
    for hint in snapshots.iter().filter_map(|snapshot| snapshot.hint.as_ref()) {
        say!("{hint}");
    }
    if snapshots.is_empty() {
        say!("There is no snapshot here. One is made when a call deletes a file or destroys work.");
    }
}

fn show_versions(versions: &[VersionRow]) {
    for VersionRow { id, time, path, size, note, is_current } in versions {
        let size = size.map_or("a symlink".into(), |size| text::count(size as usize, "byte"));
        let mut parts =
            vec![path.as_str(), &size, note, if *is_current { "as it is now" } else { "" }];
        parts.retain(|part| !part.is_empty());
        say!("{}", heading(id, *time, &parts.join(", ")));
    }
    if versions.is_empty() {
        say!("HarnessKit has no copy of that. If it was committed, `git log` has it.");
    } else {
        say!("\nRestore one with `harnesskit undo ID --path FILE`.");
    }
}
