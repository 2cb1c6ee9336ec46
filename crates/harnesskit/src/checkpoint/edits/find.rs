//! Lists what was written while a call ran, and what it held before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use harnesskit_guard::Facts;
use harnesskit_guard::unsaved::{self, Standing, Value};
use harnesskit_hook::HookEvent;
use harnesskit_project::config::Config;
use harnesskit_project::git::Repo;
use harnesskit_project::log::{Record, RecordKind};
use harnesskit_project::{Project, files, sessions};

use super::in_git::{self, Moves};
use super::span::{self, Seen};
use crate::checkpoint::store::{self, Packs, Stamp, State, Store, Window, journal};
use crate::checkpoint::take::{self, Limits, blobs};
use crate::checks::checker::may_check;
use crate::record;
use crate::system_facts::SystemFacts;

/// The hook at the end of a turn has 10 s for this and all else.
const TIME: Duration = Duration::from_secs(4);
/// A file tool's record is written this soon after its file.
const LOG_LAG: i64 = 2_000_000_000;

/// One file that a call has changed, created or deleted.
pub(crate) struct Edited {
    pub(crate) path: PathBuf,
    /// Empty if the call created it. `None` if the file is gone, or its text is not known.
    pub(crate) before: Option<String>,
}

/// What one call has edited.
pub(crate) struct CallEdits {
    pub(crate) started: DateTime<Utc>,
    pub(crate) last_write: DateTime<Utc>,
    pub(crate) files: Vec<Edited>,
}

/// The edits of the session's calls that are over and not yet `seen`. The error is why they cannot be told.
pub(crate) fn find(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    seen: &mut Seen,
) -> Result<Vec<CallEdits>, &'static str> {
    let (session, facts) = (record::session_id(event), SystemFacts::of_files(project));
    let Some(folder) = take::top_of(&facts, project)
        .map(|top| store::folder_of(&top))
        .filter(|folder| folder.is_dir())
    else {
        return Ok(Vec::new());
    };
    // A list that is being written cannot be read without the lock.
    let calls = store::peek(&folder)
        .or_else(|| Some(Store::open(&folder, TIME).ok()?.calls))
        .unwrap_or_default();
    let label = record::label(event, project);
    let windows = span::all(event, &session, &label, &calls.finished, &calls.open);
    let new = seen.take_new(&windows, &session);
    let Some(first) = new.first() else { return Ok(Vec::new()) };

    let limits = Limits::new(project, config, Instant::now(), TIME);
    let unsaved =
        calls.git_stalled.is_none().then(|| unsaved_now(&facts, &calls.top, &limits)).flatten();
    let mut search = Search {
        project,
        limits: &limits,
        packs: Packs(folder.join("packs")),
        state: State::default(),
        later: records_since(&folder, &calls.top, first.start),
        unsaved: unsaved.ok_or("git gives no answer in time")?,
        windows: windows.iter().map(|(window, _)| window).collect(),
        log: sessions::recent(project, &session)
            .into_iter()
            .flat_map(|session| session.records)
            .collect(),
        label,
    };
    Ok(new.iter().filter_map(|window| search.edits_in(window)).collect())
}

/// The files that differ from git's, but for ignored ones and for other worktrees'.
fn unsaved_now(facts: &SystemFacts, top: &Path, limits: &Limits) -> Option<BTreeSet<PathBuf>> {
    facts.set_deadline(limits.deadline);
    let is_worktree =
        |path: &Path| Repo::at(path).is_some_and(|repo| repo.main_checkout() != repo.top);
    let is_wanted = |path: &Path| !limits.excludes(path) && (path == top || !is_worktree(path));
    let survey = unsaved::survey(facts, top, &|repo| facts.status(repo), &is_wanted).ok()?;
    Some(
        survey
            .items
            .into_iter()
            .filter(|item| is_work(item.standing, item.value))
            .map(|item| item.path)
            .collect(),
    )
}

fn is_work(standing: Standing, value: Value) -> bool {
    standing == Standing::Edited
        || (matches!(standing, Standing::Untracked | Standing::NoRepository)
            && value == Value::Work)
}

/// The journal from the last whole state before `time` on.
fn records_since(folder: &Path, top: &Path, time: i64) -> Vec<journal::Record> {
    let mut all = Vec::new();
    for file in journal::files(folder).iter().rev() {
        let mut records = Vec::new();
        journal::read(file, top, |record| records.push(record));
        all.splice(..0, records);
        if all.first().is_some_and(|first: &journal::Record| first.time <= time) {
            break;
        }
    }
    all
}

struct Search<'a> {
    project: &'a Project,
    limits: &'a Limits,
    packs: Packs,
    /// As of the start of the call at hand, and the journal's records after that.
    state: State,
    later: Vec<journal::Record>,
    unsaved: BTreeSet<PathBuf>,
    /// Those of all sessions.
    windows: Vec<&'a Window>,
    log: Vec<Record>,
    /// That of the event's own call, which may not be in the log yet.
    label: String,
}

impl Search<'_> {
    fn edits_in(&mut self, window: &Window) -> Option<CallEdits> {
        let earlier = self.later.iter().take_while(|record| record.time <= window.start).count();
        self.later.drain(..earlier).for_each(|record| self.state.apply(record.delta));
        let moves_in = |(top, before): (&PathBuf, _)| {
            Some((top.clone(), Moves::since(Repo::at(top)?, before, window, self.limits)))
        };
        let is_own = |(top, _): &(&PathBuf, _)| {
            self.project.root.starts_with(top)
                || self.unsaved.iter().any(|path| path.starts_with(top))
        };
        let moves: BTreeMap<PathBuf, Moves> =
            self.state.repos.iter().filter(is_own).filter_map(moves_in).collect();
        let written = self.written_in(window, moves.values().flat_map(|moves| &moves.committed));
        let mut by_repo: BTreeMap<Option<&PathBuf>, Vec<&Path>> = BTreeMap::new();
        for path in written.keys() {
            by_repo.entry(self.state.repo_of(path).map(|(top, _)| top)).or_default().push(path);
        }
        let mut files = Vec::new();
        for (top, mut paths) in by_repo {
            let moves = top.and_then(|top| moves.get(top));
            if let Some(moves) =
                moves.filter(|moves| moves.has_jumped || self.may_bring_files(window))
            {
                // What has been written again since, or is gone, no longer shows where it came from.
                paths.retain(|path| {
                    changed_at(path).is_some_and(|time| span::covers(window, time))
                        && path.is_file()
                });
                let known = moves.known(&paths);
                paths.retain(|path| !known.contains(*path) || moves.committed.contains(*path));
            }
            let committed = moves.map(|moves| moves.contents(&paths)).unwrap_or_default();
            // An untracked file that is not source is most often a program's output, such as a test report.
            paths.retain(|path| committed.contains_key(*path) || may_check(path));
            files.extend(
                paths.into_iter().filter_map(|path| self.edited(path, committed.get(path), window)),
            );
        }
        let last_write = files.iter().map(|file| written[&file.path]).max()?;
        let [started, last_write] =
            [window.start, last_write.max(window.start)].map(DateTime::from_timestamp_nanos);
        Some(CallEdits { started, last_write, files })
    }

    /// The files that may be the call's doing, each with the time at which it was written.
    fn written_in<'p>(
        &'p self,
        window: &Window,
        committed: impl Iterator<Item = &'p PathBuf>,
    ) -> BTreeMap<PathBuf, i64> {
        let known =
            self.state.files.iter().filter(|(_, saved)| is_work(saved.standing, saved.value));
        let listed = self.unsaved.iter().chain(committed).chain(known.map(|(path, _)| path));
        let on_disk = listed.filter_map(|path| Some((path.clone(), changed_at(path)?)));
        // A later call may have written the file again. Its checkpoint has the version in between.
        let saved_since =
            self.later.iter().flat_map(|record| &record.delta.files).filter_map(|(path, saved)| {
                let saved = saved.as_ref().filter(|saved| {
                    is_work(saved.standing, saved.value) && self.unsaved.contains(&path.0)
                })?;
                Some((path.0.clone(), saved.stamp.map_or(saved.time, |stamp| stamp.modified)))
            });
        let is_its = |(path, time): &(PathBuf, i64)| {
            span::covers(window, *time)
                && path.starts_with(&self.project.root)
                && !self.is_anothers(path, *time, window)
        };
        on_disk.chain(saved_since).filter(is_its).collect()
    }

    /// Whether a call that ran at the same time is more likely to have written the file.
    fn is_anothers(&self, path: &Path, written: i64, window: &Window) -> bool {
        let digest = |text: &str| files::digest(text.as_bytes());
        let names_it = |record: &Record| {
            let is_same_agent = digest(&record.session_id) == window.author.session
                && digest(record.agent_id.as_deref().unwrap_or_default()) == window.author.agent;
            let is_then = record
                .time
                .timestamp_nanos_opt()
                .is_some_and(|time| (written - 1_000_000..written + LOG_LAG).contains(&time));
            is_then
                && !is_same_agent
                && record.kind == RecordKind::Tool
                && record.files().any(|file| record.root(self.project).join(file) == path)
        };
        let is_shorter = |other: &&Window| {
            other.author.session != window.author.session
                && span::covers(other, written)
                && other.end - other.start < window.end - window.start
        };
        self.windows.iter().any(is_shorter) || self.log.iter().any(names_it)
    }

    fn may_bring_files(&self, window: &Window) -> bool {
        let mut lines =
            self.log.iter().filter_map(|record| record.command.as_deref()).chain([&*self.label]);
        lines
            .find(|line| files::digest(line.as_bytes()) == window.author.command)
            .is_none_or(in_git::may_bring_files)
    }

    /// `None` if the file is as it was. `committed` is its content in git, if it has one.
    fn edited(
        &self,
        path: &Path,
        committed: Option<&Option<Vec<u8>>>,
        window: &Window,
    ) -> Option<Edited> {
        let unknown = || Some(Edited { path: path.to_owned(), before: None });
        let saved = self.state.files.get(path);
        let Ok(found) = path.symlink_metadata() else {
            let was_missing = self.state.repo_of(path).is_some_and(|(top, repo)| {
                repo.deleted.iter().any(|gone| top.join(&gone.0) == path)
            });
            return unknown().filter(|_| !was_missing && (saved.is_some() || committed.is_some()));
        };
        if !found.is_file() {
            return None;
        }
        let before = match (saved, committed) {
            (Some(saved), _) => saved
                .stored()
                .filter(|stored| saved.left_out.is_none() && stored.size <= blobs::MAX_READ)
                .and_then(|stored| self.packs.read(stored)),
            (None, Some(content)) => content.clone(),
            // It is older than the call, which has only moved it here.
            (None, None)
                if Stamp::of(&found).modified < window.start
                    && !span::covers(window, Stamp::of(&found).modified) =>
            {
                None
            }
            (None, None) => {
                return Some(Edited { path: path.to_owned(), before: Some(String::new()) });
            }
        };
        let Some(before) = before else { return unknown() };
        // Git may hold other line endings than the file.
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        let is_same = files::read_bytes(path)
            .is_ok_and(|now| now.is_some_and(|now| text(&now) == text(&before)));
        (!is_same).then(|| Edited {
            path: path.to_owned(),
            before: Some(String::from_utf8_lossy(&before).into_owned()),
        })
    }
}

/// When the file was last written or moved, or else when it went from its folder.
fn changed_at(path: &Path) -> Option<i64> {
    let found = path.ancestors().find_map(|path| path.symlink_metadata().ok())?;
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        Some(found.ctime().saturating_mul(1_000_000_000) + found.ctime_nsec())
    };
    #[cfg(not(unix))]
    Some(Stamp::of(&found).modified)
}
