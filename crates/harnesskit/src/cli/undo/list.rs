//! `harnesskit undo --list`

use std::collections::BTreeSet;
use std::path::Path;

use chrono::{DateTime, Utc};
use harnesskit_project::files::spelling;
use harnesskit_project::snapshot::{Content, Entry, Origin, Ref, Snapshot};
use harnesskit_project::{Project, text};
use serde_json::{Value, json};

use super::choose::Search;
use crate::checkpoint;
use crate::cli::output::{self, say};

pub(super) fn heading(id: &str, time: DateTime<Utc>, what: &str) -> String {
    format!("{id}  {}  {}", time.format("%Y-%m-%d %H:%M:%S UTC"), text::one_line(what, 100))
}

pub(super) fn is_file(entry: &&Entry) -> bool {
    !entry.is_folder()
}

pub(super) fn ref_name(saved: &Ref) -> String {
    format!("{} {}", if saved.is_stash { "stash" } else { "branch" }, saved.name)
}

fn files(project: &Project, snapshot: &Snapshot) -> Vec<String> {
    let committed = snapshot.repos.iter().flat_map(|repo| match &repo.changed {
        Some(files) => files.iter().map(|file| repo.top.join(&file.path)).collect(),
        None => vec![repo.top.join(".git")],
    });
    let paths =
        snapshot.entries.iter().filter(is_file).map(|entry| entry.path.clone()).chain(committed);
    let mut names: Vec<String> = paths.map(|path| project.name(&path)).collect();
    names.sort_by_key(|name| (name.starts_with(".harnesskit"), name.clone()));
    names
}

pub(super) fn show(search: &Search, mut snapshots: Vec<Snapshot>, as_json: bool) {
    let project = search.project;
    let is_named = search.id.is_some() || search.only.is_some() || search.all;
    snapshots.retain(|it| {
        search.fits(it) && (is_named || it.belongs_to(project) || it.is_in_any_worktree(project))
    });
    let versions = search.only.map(|only| versions(search, only, &snapshots));
    if as_json {
        let described = |it: &Snapshot| {
            json!({
                "id": it.id, "time": it.time, "command": it.command, "root": it.root.to_string_lossy(),
                "files": files(project, it), "refs": it.refs, "isLoss": it.origin == Origin::Loss, "missing": it.missing,
            })
        };
        let mut all = json!({"snapshots": snapshots.iter().map(described).collect::<Value>()});
        versions.iter().for_each(|versions| all["versions"] = json!(versions));
        return output::json(&all);
    }
    if let Some(versions) = versions {
        for version in &versions {
            let size =
                version.size.map_or("a symlink".into(), |size| text::count(size as usize, "byte"));
            let note =
                [version.note.as_str(), if version.is_current { "as it is now" } else { "" }];
            let note: String = note
                .iter()
                .filter(|part| !part.is_empty())
                .map(|part| format!(", {part}"))
                .collect();
            say!(
                "{}",
                heading(&version.id, version.time, &format!("{}, {size}{note}", version.path))
            );
        }
        return match versions.first() {
            Some(_) => say!("\nRestore one with `harnesskit undo ID --path FILE`."),
            None => say!("HarnessKit has no copy of that. If it was committed, `git log` has it."),
        };
    }
    for snapshot in &snapshots {
        let dropped = snapshot
            .repos
            .iter()
            .filter(|repo| repo.changed.is_some())
            .flat_map(|repo| repo.refs.iter().chain(&repo.stashes));
        let refs = snapshot
            .refs
            .iter()
            .map(ref_name)
            .chain(dropped.map(|(name, _)| name.replace("refs/heads/", "branch ")));
        let names: Vec<String> = files(project, snapshot).into_iter().chain(refs).collect();
        let held =
            if names.is_empty() { "nothing could be saved".into() } else { text::few(&names) };
        say!("{}\n            {held}", heading(&snapshot.id, snapshot.time, &snapshot.command));
    }
    let vanished = checkpoint::vanished(|_| search.all);
    for top in &vanished {
        let path = spelling::for_shell(top);
        say!(
            "{} is no longer there. `harnesskit undo --path {}` brings back its last checkpoint.",
            project.name(top),
            shlex::try_quote(&path).unwrap_or_default()
        );
    }
    if snapshots.is_empty() && vanished.is_empty() {
        say!(
            "There is no snapshot here. One is made when a call destroys what git could not restore."
        );
    }
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    id: String,
    time: DateTime<Utc>,
    path: String,
    size: Option<u64>,
    note: String,
    is_current: bool,
}

/// The versions in checkpoints, the latest first, and then those that only a snapshot has.
fn versions(search: &Search, only: &Path, snapshots: &[Snapshot]) -> Vec<Row> {
    let (mut rows, mut seen) = (Vec::new(), BTreeSet::new());
    let mut present = std::collections::BTreeMap::new();
    let mut row = |id: &str, time, path: &Path, content: Option<(&str, u64)>, note: String| {
        let now: &String = present
            .entry(path.to_owned())
            .or_insert_with(|| harnesskit_project::snapshot::fingerprint(path));
        let is_current = content.is_some_and(|(hash, _)| hash == now);
        Row {
            id: id.to_owned(),
            time,
            path: search.project.name(path),
            size: content.map(|(_, size)| size),
            note,
            is_current,
        }
    };
    for version in search.history.versions(only).iter().filter(|version| search.has_id(&version.id))
    {
        seen.extend(version.content().map(|(hash, _)| (version.path.clone(), hash.to_owned())));
        let note = version.command.as_ref().map(|command| {
            if command.starts_with('(') { command.clone() } else { format!("after {command}") }
        });
        let row = row(
            &version.id,
            version.time,
            &version.path,
            version.content(),
            note.unwrap_or_default(),
        );
        // Two versions of a database may differ only in their journals.
        rows.push(Row { is_current: row.is_current && version.is_current(), ..row });
    }
    for snapshot in snapshots {
        for entry in snapshot.entries.iter().filter(|entry| entry.path.starts_with(only)) {
            if let Content::File { sha256, size, .. } = &entry.content
                && seen.insert((entry.path.clone(), sha256.clone()))
            {
                rows.push(row(
                    &snapshot.id,
                    snapshot.time,
                    &entry.path,
                    Some((sha256, *size)),
                    format!("before {}", snapshot.command),
                ));
            }
        }
    }
    rows
}
