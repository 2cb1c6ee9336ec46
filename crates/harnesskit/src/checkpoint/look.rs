//! Compares the disk with the last look, and puts what has changed down to the open calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::{Standing, Value};
use harnesskit_hook::debug;
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::files::{FileError, identity};
use harnesskit_project::git::Repo;
use harnesskit_project::snapshot::exact_path::ExactPath;

use super::gaps;
use super::loss::{self, Changed, Fate, Loss, LostHistory};
use super::store::{Author, Cause, Delta, Notice, OpenCall, RepoState, Saved, Stamp, State, Store};
use super::take::{self, FileRecorder, Limits, RepoRecorder, Wanted};
use crate::system_facts::SystemFacts;

/// A locked store, with all that a look at its worktree needs.
pub(super) struct Look<'a> {
    pub(super) store: Store,
    pub(super) project: &'a Project,
    pub(super) config: &'a Config,
    pub(super) limits: Limits,
}

/// What a comparison has found.
struct Findings<'a> {
    changes: &'a [Changed],
    gone: &'a [(&'a Changed, Fate)],
    histories: &'a BTreeMap<PathBuf, LostHistory>,
    before: &'a State,
    has_ended: bool,
    /// What kept the look before the calls, or the one after them, from being complete.
    gap: Option<String>,
    uncovered: Vec<String>,
}

impl Look<'_> {
    /// Takes in all that is unsaved. Returns what has kept that from being complete.
    pub(super) fn scan(&mut self, facts: &SystemFacts) -> Option<&'static str> {
        take::scan(&mut self.store, facts, &self.limits)
    }

    /// Takes in these files alone, whatever git would say about them.
    pub(super) fn save_files(&mut self, paths: &[PathBuf]) {
        let wanted: Vec<Wanted> = paths
            .iter()
            .filter(|path| !self.limits.excludes(path))
            .map(|path| self.wanted(path))
            .collect();
        let changes = FileRecorder::record(&mut self.store, &self.limits, &|_, _, _| None, wanted);
        self.store.apply(Delta { files: exact(changes), repos: Vec::new() }, None);
    }

    fn wanted(&self, path: &Path) -> Wanted {
        let known = self.store.state.files.get(path).map(|saved| (saved.standing, saved.value));
        let (standing, value) = known.unwrap_or((Standing::Untracked, Value::Work));
        Wanted { path: path.to_owned(), standing, value }
    }

    /// Finds what the calls at these places in the list of open ones have changed since the last
    /// look. A loss is written as a snapshot, and each call that may have caused it gets a notice.
    /// `has_ended` says that the last look was the one before a call that has just returned.
    pub(super) fn compare(&mut self, suspects: &[usize], has_ended: bool) -> Result<(), FileError> {
        let calls: Vec<OpenCall> =
            suspects.iter().map(|at| self.store.calls.open[*at].clone()).collect();
        let calls: Vec<&OpenCall> = calls.iter().collect();
        let Some(first) = calls.first() else { return Ok(()) };
        let files = self.refresh_files(&calls);
        let repos = if calls.iter().all(|call| call.is_file_tool) {
            Vec::new()
        } else {
            self.refresh_repos()
        };
        if files.is_empty() && repos.is_empty() {
            return Ok(());
        }
        self.limits.is_git_mute = take::is_git_mute(&mut self.store);
        let (gap, never_saved) =
            (self.store.calls.gap.clone(), self.store.calls.never_saved.clone());
        let before = self.store.state.clone();
        let changed = |(path, after): (&PathBuf, &Option<Saved>)| {
            let before = before
                .files
                .get(path)
                .filter(|before| !after.as_ref().is_some_and(|after| before.is_like(after)))?;
            Some(Changed { path: path.clone(), before: before.clone(), after: after.clone() })
        };
        let changes: Vec<Changed> = files.iter().filter_map(changed).collect();
        let cause = (!changes.is_empty()).then(|| Cause {
            id: first.id.clone(),
            command: first.command.clone(),
            uncovered: match calls.iter().all(|call| call.is_file_tool) {
                true => Vec::new(),
                false => gaps::uncovered(&self.store, &never_saved),
            },
        });
        let changed_repos: Vec<PathBuf> = repos.iter().map(|(top, _)| top.0.clone()).collect();
        self.store.apply(Delta { files: exact(files), repos }, cause);

        let unusual = changes.iter().filter(|change| !loss::is_ordinary(change, &calls, &before));
        let (mut gone, were_clean) = loss::fates(unusual, &before, &self.store.packs, &self.limits);
        self.note_first_edits(&were_clean, &calls);
        loss::drop_those_in_git(&mut gone, &before, &self.store, &self.limits);
        self.store.calls.was_late = self.limits.time_left().is_zero();
        // Only a full look shows where a file or a repository has been moved to.
        let lacks_repo = changed_repos.iter().any(|top| {
            self.store
                .state
                .repos
                .get(top)
                .is_none_or(|now| now.identity != before.repos[top].identity)
        });
        let has_scanned = !gone.is_empty() || lacks_repo;
        if has_scanned {
            self.scan(&SystemFacts::of_files(self.project));
            loss::drop_moved(&mut gone, &calls, &before, &self.store);
        }
        let mut histories = self.lost_histories(&changed_repos, &before, &calls);
        if !has_scanned && has_news(&histories) {
            // A popped stash may be in a file that is new.
            self.scan(&SystemFacts::of_files(self.project));
            histories = self.lost_histories(&changed_repos, &before, &calls);
        }
        debug!(
            "checkpoint: {} changed during {} open calls, {} lost",
            changes.len(),
            calls.len(),
            gone.len()
        );
        if gone.is_empty() && !has_news(&histories) {
            return Ok(());
        }
        let gap = gap.or_else(|| self.store.calls.gap.clone());
        let uncovered = gaps::uncovered(&self.store, &never_saved);
        self.report(
            &calls,
            Findings {
                changes: &changes,
                gone: &gone,
                histories: &histories,
                before: &before,
                has_ended,
                gap,
                uncovered,
            },
        )
    }

    fn lost_histories(
        &self,
        tops: &[PathBuf],
        before: &State,
        calls: &[&OpenCall],
    ) -> BTreeMap<PathBuf, LostHistory> {
        let lost =
            |top: &PathBuf| loss::lost_history(top, before, calls, &self.store, &self.limits);
        tops.iter().map(|top| (top.clone(), lost(top))).collect()
    }

    /// All that is unsaved in a file that had its committed content is the work of the call that names it.
    fn note_first_edits(&mut self, were_clean: &[&Changed], calls: &[&OpenCall]) {
        let with_author = |change: &&Changed| {
            let call = calls.iter().find(|call| call.names(&change.path))?;
            let author = Some(Author { is_edit: true, ..call.author(false) });
            Some((ExactPath(change.path.clone()), Some(Saved { author, ..change.after.clone()? })))
        };
        let files = were_clean.iter().filter_map(with_author).collect();
        self.store.apply(Delta { files, repos: Vec::new() }, None);
    }

    /// Looks at the known files that the calls may have changed, and at those that they were to create.
    fn refresh_files(&mut self, calls: &[&OpenCall]) -> BTreeMap<PathBuf, Option<Saved>> {
        let created = calls
            .iter()
            .flat_map(|call| &call.creates)
            .map(|path| &path.0)
            .filter(|path| !self.limits.excludes(path));
        let known = self
            .store
            .state
            .files
            .keys()
            .filter(|path| calls.iter().any(|call| call.may_change(path)));
        let paths: BTreeSet<&PathBuf> = known.chain(created).collect();
        let wanted: Vec<Wanted> = paths.into_iter().map(|path| self.wanted(path)).collect();
        let moved = self.moved_files(calls);
        let author = |wanted: &Wanted, old: Option<&Saved>, _: Stamp| {
            if let Some((_, author)) = moved.iter().find(|(to, _)| *to == wanted.path) {
                return author.clone();
            }
            let mut writers = calls.iter().filter(|call| call.may_change(&wanted.path));
            let writer =
                calls.iter().find(|call| call.names(&wanted.path)).or_else(|| writers.next())?;
            let Some(old) = old else { return Some(writer.author(false)) };
            let author = old
                .author
                .as_ref()
                .filter(|author| author.session == writer.author(false).session)?;
            let is_output = author.is_output && !writer.names(&wanted.path);
            Some(Author { is_edit: author.is_edit, ..writer.author(is_output) })
        };
        FileRecorder::record(&mut self.store, &self.limits, &author, wanted)
    }

    /// Where the calls have moved known files to, each with its author: to move a file is not to write it.
    fn moved_files(&self, calls: &[&OpenCall]) -> Vec<(PathBuf, Option<Author>)> {
        let moves = calls.iter().flat_map(|call| &call.copies).filter(|(from, _)| !from.0.exists());
        let with_author = |(from, to): &(ExactPath, ExactPath)| {
            Some((to.0.clone(), self.store.state.files.get(&from.0)?.author.clone()))
        };
        moves.filter_map(with_author).collect()
    }

    fn refresh_repos(&mut self) -> Vec<(ExactPath, Option<RepoState>)> {
        let known: Vec<PathBuf> = self.store.state.repos.keys().cloned().collect();
        let is_stalled = self.store.calls.git_stalled.is_some();
        let mut changed = Vec::new();
        for top in known {
            let old = self.store.state.repos[&top].clone();
            let is_whole = |repo: &Repo| {
                repo.git_dir().join("HEAD").exists() && repo.common_dir.join("objects").is_dir()
            };
            let now = Repo::at(&top).filter(is_whole).map(|repo| {
                match is_stalled && identity(&repo.common_dir) == old.identity {
                    true => old.clone(),
                    false => {
                        RepoRecorder { store: &mut self.store, limits: &self.limits }.record(&repo)
                    }
                }
            });
            changed.extend((now.as_ref() != Some(&old)).then_some((ExactPath(top), now)));
        }
        changed
    }

    fn report(&mut self, calls: &[&OpenCall], findings: Findings) -> Result<(), FileError> {
        let Findings { changes, gone, histories, before, has_ended, gap, uncovered } = findings;
        // A call that names what went is its cause. Failing that, any may be that could change it.
        let paths = || gone.iter().map(|(change, _)| &change.path);
        let names_all = |call: &&OpenCall| {
            !gone.is_empty()
                && paths().all(|path| call.names(path) || call.sweep_of(path).is_some())
        };
        let may_be = |call: &&OpenCall| !call.is_file_tool || paths().any(|path| call.names(path));
        let culprits: Vec<&OpenCall> = match calls.iter().copied().find(names_all) {
            Some(call) => vec![call],
            None => calls.iter().copied().filter(may_be).collect(),
        };
        let Some(first) = culprits.first() else { return Ok(()) };
        // Between calls, the user may have been at work.
        let is_shared = !has_ended
            || calls.iter().any(|call| !call.is_by(&first.session, first.agent.as_deref()));
        let lost: BTreeSet<&PathBuf> = paths().collect();
        // An undo must not take back what someone else has edited meanwhile.
        let is_part = |change: &&Changed| {
            culprits.iter().any(|call| call.may_change(&change.path))
                && (!is_shared || change.after.is_none() || lost.contains(&change.path))
        };
        let is_opaque = culprits.iter().any(|call| !call.is_file_tool);
        let loss = Loss {
            gap: gap.filter(|_| is_opaque),
            uncovered: if is_opaque { uncovered } else { Vec::new() },
            calls: &culprits,
            changes: changes.iter().filter(is_part).collect(),
            histories,
            is_shared,
            before,
        };
        let snapshot = loss.write(self.project, self.config, &self.store)?;
        let notice = Notice {
            is_uncertain: culprits.len() > 1,
            ..loss::notice_of(snapshot, loss.named_from(&self.store), gone, histories)
        };
        for call in &mut self.store.calls.open {
            call.notices.extend(
                culprits.iter().any(|culprit| culprit.id == call.id).then(|| notice.clone()),
            );
        }
        Ok(())
    }
}

fn exact(files: BTreeMap<PathBuf, Option<Saved>>) -> Vec<(ExactPath, Option<Saved>)> {
    files.into_iter().map(|(path, saved)| (ExactPath(path), saved)).collect()
}

fn has_news(histories: &BTreeMap<PathBuf, LostHistory>) -> bool {
    histories.values().any(|lost| lost.is_news)
}
