//! `harnesskit undo --list`

use std::cmp::Reverse;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, Utc};
use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_timeline::{Access, Id, Origin, Step, StepKind, Timeline, Version};
use serde::Serialize;
use serde_json::json;

use super::search::Search;
use crate::cli::history::title_of;
use crate::cli::output::{self, say};
use crate::cli::when;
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

pub(super) fn is_listed(step: &Step) -> bool {
    step.is_loss || step.has_destroyed
}

pub(super) fn show(search: &Search, as_json: bool) -> Result<ExitCode> {
    let (mut snapshots, mut versions) = (Vec::new(), Vec::new());
    let (near, far) = search.stores();
    for stores in [near, far] {
        for folder in &stores {
            let Some(mut timeline) = search.open(folder, Access::Read)? else { continue };
            snapshots.append(&mut snapshots_in(search, &timeline));
            versions.extend(search.only.map(|only| timeline.versions(only)).unwrap_or_default());
        }
        let is_named = search.id.is_some() || search.only.is_some();
        if !is_named || !snapshots.is_empty() || !versions.is_empty() {
            break;
        }
    }
    snapshots.sort_by_key(|snapshot| Reverse(snapshot.time));
    versions.retain(|version| search.has_id(&version.id));
    let versions: Vec<VersionRow> = versions.into_iter().map(|it| row(search, it)).collect();
    match (as_json, search.only) {
        (true, None) => output::json(&json!({"snapshots": snapshots})),
        (true, Some(_)) => output::json(&json!({"snapshots": snapshots, "versions": versions})),
        (false, None) => show_snapshots(&snapshots),
        (false, Some(_)) => show_versions(&versions),
    }
    Ok(ExitCode::SUCCESS)
}

fn snapshots_in(search: &Search, timeline: &Timeline) -> Vec<Snapshot> {
    let fits = |step: &&Step| {
        (is_listed(step) || search.id.is_some())
            && search.has_id(&step.id)
            && search.only.is_none_or(|only| timeline.has_replaced(step, only))
    };
    timeline.steps().iter().filter(fits).map(|step| snapshot(search, timeline, step)).collect()
}

fn snapshot(search: &Search, timeline: &Timeline, step: &Step) -> Snapshot {
    let name = |path: &Path| search.project.name(path);
    let holdings = timeline.holdings(step);
    let mut files: Vec<String> = holdings.files.iter().map(|path| name(path)).collect();
    files.sort_by_key(|name| (name.starts_with(".harnesskit"), name.clone()));
    let dropped = step.histories.iter().filter(|history| !history.is_harmed());
    let refs = dropped.flat_map(|it| it.refs.iter().map(|lost| (&it.common_dir, lost))).map(
        |(git, lost)| Ref {
            repo: git.parent().unwrap_or(git).to_string_lossy().into_owned(),
            name: lost.short_name().to_owned(),
            is_stash: lost.is_stash,
            commit: lost.commit.clone(),
            title: words::ref_name(lost),
        },
    );
    let has_vanished = step.kind == StepKind::Outside && !step.worktree.exists();
    let hint = has_vanished.then(|| {
        format!(
            "{} is no longer there. `harnesskit undo --path {}` brings back its last checkpoint.",
            name(&step.worktree),
            shlex::try_quote(&spelling::for_shell(&step.worktree)).unwrap_or_default()
        )
    });
    Snapshot {
        id: step.id.clone(),
        time: step.time.to_utc(),
        command: title_of(step).to_owned(),
        root: step.project.to_string_lossy().into_owned(),
        files,
        refs: refs.collect(),
        is_loss: step.is_loss,
        missing: holdings.missing.iter().map(|it| words::problem(it, &name, &name)).collect(),
        hint,
    }
}

fn row(search: &Search, version: Version) -> VersionRow {
    VersionRow {
        id: version.id,
        time: version.time.to_utc(),
        path: search.project.name(&version.path),
        size: version.entry.file().map(|file| file.stat.size),
        note: match version.origin {
            Origin::Unknown => String::new(),
            Origin::After(command) => format!("after {command}"),
            Origin::Staged => "(staged)".into(),
            Origin::Noted(note) => note,
        },
        is_current: version.is_current,
    }
}

fn show_snapshots(snapshots: &[Snapshot]) {
    for Snapshot { id, time, command, files, refs, .. } in snapshots {
        let names: Vec<&String> = files.iter().chain(refs.iter().map(|it| &it.title)).collect();
        let held =
            if names.is_empty() { "nothing could be saved".into() } else { text::few(&names) };
        say!("{}\n            {held}", heading(id, *time, command));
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
