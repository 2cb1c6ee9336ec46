//! Works out what an undo would write, and what it has to leave.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use harnesskit_project::snapshot::{
    self, Content, Entry, Ref, SavedRepo, Snapshot, SnapshotWriter,
};
use harnesskit_project::{Project, files, text};

use crate::checkpoint::database::{self, database_of, journals_of};
use crate::setup::plan::diff;

const MAX_DIFF_BYTES: u64 = 1 << 20;

pub(super) struct Plan<'a> {
    /// Sorted, so that a folder comes before what it holds.
    pub(super) entries: Vec<Entry>,
    pub(super) refs: Vec<&'a Ref>,
    /// The repositories that lack their `.git`, or refs.
    pub(super) repos: Vec<&'a SavedRepo>,
    /// The files that are left as they are, because they have been worked on since.
    pub(super) skipped: Vec<PathBuf>,
    /// What cannot be brought back, each with the reason.
    pub(super) missing: Vec<String>,
    /// What the checkpoint did not cover, and may be gone too.
    pub(super) uncovered: &'a [String],
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        project: &Project,
        snapshot: &'a Snapshot,
        staging: &SnapshotWriter,
        only: Option<&Path>,
    ) -> Result<Self> {
        let is_wanted = |path: &Path| {
            only.is_none_or(|only| {
                path.starts_with(only)
                    || only.starts_with(path)
                    || journals_of(only).iter().any(|journal| journal == path)
            })
        };
        // One saved file needs nothing from git, and no gap concerns it.
        let is_saved_file = snapshot.entries.iter().any(|entry| {
            Some(&*entry.path) == only && matches!(entry.content, Content::File { .. })
        });
        let concerns = |line: &&String| match snapshot.missing_paths.get(*line) {
            Some(path) => is_wanted(&path.0),
            None => !is_saved_file,
        };
        let mut plan = Self {
            entries: Vec::new(),
            refs: snapshot
                .refs
                .iter()
                .filter(|saved| only.is_none() && !saved.is_in_place())
                .collect(),
            repos: snapshot
                .repos
                .iter()
                .filter(|repo| {
                    (only.is_none() || !repo.top.join(".git").exists() && is_wanted(&repo.top))
                        && repo.needs_rebuild()
                })
                .collect(),
            skipped: Vec::new(),
            missing: snapshot.missing.iter().filter(concerns).cloned().collect(),
            uncovered: if is_saved_file { &[] } else { &snapshot.uncovered },
        };
        let mut entries: BTreeMap<PathBuf, Entry> = BTreeMap::new();
        for repo in snapshot.repos.iter().filter(|repo| is_wanted(&repo.top) && !is_saved_file) {
            let (committed, lacking) = committed_files(repo, snapshot.time, staging, &is_wanted)?;
            entries.extend(committed.into_iter().map(|entry| (entry.path.clone(), entry)));
            let names: Vec<String> = lacking
                .iter()
                .map(|path| project.name(path))
                .map(|name| if name.is_empty() { ".".into() } else { name })
                .collect();
            plan.missing.extend((!names.is_empty()).then(|| {
                format!("committed files in {} (only a remote has them)", text::few(&names))
            }));
        }
        let saved = snapshot.entries.iter().filter(|entry| is_wanted(&entry.path));
        entries.extend(saved.map(|entry| (entry.path.clone(), entry.clone())));
        let is_worked_on = |entry: &Entry| {
            let now = || Some(snapshot::fingerprint(&entry.path)).filter(|now| !now.is_empty());
            // What the hooks write goes on changing, and is nobody's work.
            let is_ours =
                entry.path.starts_with(project.data("")) && !entry.path.ends_with("config.json");
            let differs =
                |left: &String| now().is_some_and(|now| now != *left && !holds(entry, &now));
            only.is_none()
                && !entry.is_folder()
                && !is_ours
                && entry.left.as_ref().is_some_and(differs)
        };
        // A database and its journals come back together or not at all.
        let mut sets: BTreeMap<&Path, Vec<&Entry>> = BTreeMap::new();
        for entry in entries.values() {
            sets.entry(database_of(&entry.path).unwrap_or(&entry.path)).or_default().push(entry);
        }
        for (path, set) in sets {
            let due: Vec<&Entry> = set.into_iter().filter(|entry| !entry.is_in_place()).collect();
            let is_stray = |journal: &PathBuf| {
                !entries.contains_key(journal)
                    && journal.metadata().is_ok_and(|found| found.len() > 0)
            };
            let strays: Vec<PathBuf> = journals_of(path).into_iter().filter(is_stray).collect();
            if due.is_empty() && strays.is_empty() {
                continue;
            }
            let name = || project.name(path);
            if !entries.contains_key(path) {
                plan.missing
                    .push(format!("the journal of {} (that database was not saved)", name()));
            } else if let Some(process) = database::user_of(path) {
                plan.missing.push(format!(
                    "{} is open in process {process}, and replacing it now would damage it. Stop that program, then run `{}`",
                    name(),
                    command_for(project, snapshot, path)
                ));
            } else if due.iter().any(|entry| is_worked_on(entry))
                || (due.is_empty() && only.is_none())
            {
                plan.skipped.push(path.to_owned());
            } else {
                plan.entries.extend(due.into_iter().cloned());
                // A newer journal would be played into the older database, so it is emptied.
                for journal in strays {
                    let mode = journal.metadata().map_or(0o644, |found| snapshot::mode_of(&found));
                    let sha256 = staging.store(&mut std::io::empty())?;
                    plan.entries.push(Entry::new(journal, Content::File { sha256, size: 0, mode }));
                }
            }
        }
        Ok(plan)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.refs.is_empty() && self.repos.is_empty()
    }
}

/// The command that restores `path` alone, when it is typed in the present folder.
pub(super) fn command_for(project: &Project, snapshot: &Snapshot, path: &Path) -> String {
    let path = files::spelling::for_shell(path.strip_prefix(&project.cwd).unwrap_or(path));
    format!(
        "harnesskit undo {} --path {}",
        snapshot.id,
        shlex::try_quote(&path).unwrap_or_default()
    )
}

/// Whether only the mode differs.
fn holds(entry: &Entry, fingerprint: &str) -> bool {
    matches!(&entry.content, Content::File { sha256, .. } if sha256 == fingerprint)
}

/// The committed files that the call destroyed, fresh from git, and the paths of those that git lacks.
fn committed_files(
    repo: &SavedRepo,
    lost_at: DateTime<Utc>,
    staging: &SnapshotWriter,
    is_wanted: &dyn Fn(&Path) -> bool,
) -> Result<(Vec<Entry>, Vec<PathBuf>)> {
    if repo.changed.as_ref().is_some_and(Vec::is_empty) {
        return Ok(Default::default());
    }
    let scratch = tempfile::tempdir_in(snapshot::folder(""))?;
    let (found, lacking) = repo.check_out(scratch.path());
    let left: BTreeMap<&PathBuf, &String> =
        repo.changed.iter().flatten().map(|file| (&file.path, &file.left)).collect();
    let mut entries = Vec::new();
    for inside in found.iter().filter(|inside| is_wanted(&repo.top.join(inside))) {
        let (path, fresh) = (repo.top.join(inside), scratch.path().join("files").join(inside));
        let now = snapshot::fingerprint(&path);
        // Git keeps only one bit of a mode, so a file that has its content keeps its own.
        let is_executable = |path: &Path| {
            path.symlink_metadata().ok().map(|found| snapshot::mode_of(&found) & 0o100)
        };
        if now == snapshot::fingerprint(&fresh) && is_executable(&path) == is_executable(&fresh) {
            continue;
        }
        let Some(content) = staging.content_of(&fresh)? else { continue };
        // Where all of `.git` went, only a file's time tells whether it has changed since.
        let by_time = || {
            if files::modified(&path).is_some_and(|time| time > lost_at) {
                String::new()
            } else {
                now
            }
        };
        let mut entry = Entry::new(path.clone(), content);
        entry.left = Some(left.get(inside).map_or_else(by_time, |left| (*left).clone()));
        entries.push(entry);
    }
    let lacking = lacking.iter().map(|inside| repo.top.join(inside));
    Ok((
        entries,
        lacking.filter(|path| is_wanted(path) && (path.is_dir() || !path.exists())).collect(),
    ))
}

/// What restoring the entry would change, for the user to read.
pub(super) fn preview(project: &Project, entry: &Entry) -> String {
    let name = project.name(&entry.path);
    let read = |path: &Path| match path.symlink_metadata() {
        Ok(found) if found.is_file() && found.len() <= MAX_DIFF_BYTES => {
            String::from_utf8(files::read_bytes(path).ok()??).ok().filter(|it| !it.contains('\0'))
        }
        Ok(_) => None,
        Err(_) => Some(String::new()),
    };
    let note = match (&entry.content, entry.obstacle()) {
        (_, Some((path, kind))) => {
            format!("cannot be restored while {} is {kind}", project.name(path))
        }
        (Content::Link { target }, _) => format!("a symlink to {}", target.display()),
        _ if harnesskit_guard::may_hold_secrets(&entry.path) => {
            "a file of secrets, so its contents are not shown".into()
        }
        (Content::File { sha256, size, mode }, _) => {
            match read(&entry.path).zip(read(&snapshot::object(sha256))) {
                Some((now, saved)) if now != saved => return diff(&name, &now, &saved),
                _ => format!("{size} bytes, mode {mode:o}"),
            }
        }
        (Content::Folder { .. }, _) => "a folder".into(),
    };
    format!("{name}: {note}\n")
}
