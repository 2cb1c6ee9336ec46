//! Writes the snapshot from which `harnesskit undo` takes a loss back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::Standing;
use harnesskit_project::config::Config;
use harnesskit_project::files::{FileError, spelling};
use harnesskit_project::snapshot::exact_path::ExactPath;
use harnesskit_project::snapshot::{
    self, ChangedFile, Content, Entry, Origin, SavedRepo, Snapshot, SnapshotWriter,
};
use harnesskit_project::{Project, text};

use super::commits::LostHistory;
use super::fate::Changed;
use crate::checkpoint::database::{database_of, journals_of};
use crate::checkpoint::store::{
    GitFile, Held, OpenCall, Packs, RepoState, Saved, State, Store, Stored,
};
use crate::checkpoint::take::Refs;

/// All that the calls destroyed, lost or not, so that an undo takes them back whole.
pub(crate) struct Loss<'a> {
    /// The most likely culprit first.
    pub(crate) calls: &'a [&'a OpenCall],
    pub(crate) changes: Vec<&'a Changed>,
    pub(crate) histories: &'a BTreeMap<PathBuf, LostHistory>,
    /// Another agent or the user may have been at work too, so a committed file that has only been edited may be its doing.
    pub(crate) is_shared: bool,
    pub(crate) before: &'a State,
    /// Why more may be gone than the checkpoint shows.
    pub(crate) gap: Option<String>,
    pub(crate) uncovered: Vec<String>,
}

/// Copies one content from the checkpoints to the snapshots, which outlive them.
fn copy(writer: &SnapshotWriter, packs: &Packs, stored: &Stored) -> io::Result<(String, u64)> {
    let is_there =
        snapshot::object(&stored.sha256).metadata().is_ok_and(|found| found.len() == stored.size);
    if !is_there
        && writer.store(&mut packs.open(stored)?).map_err(io::Error::other)? != stored.sha256
    {
        return Err(io::Error::other("its saved copy is damaged"));
    }
    Ok((stored.sha256.clone(), stored.size))
}

/// The snapshot's entry for what `path` was. `None` if nothing of it was saved.
pub(crate) fn entry_of(
    writer: &SnapshotWriter,
    packs: &Packs,
    path: &Path,
    saved: &Saved,
) -> io::Result<Option<Entry>> {
    let content =
        match &saved.held {
            Held::File(stored) => copy(writer, packs, stored)
                .map(|(sha256, size)| Content::File { sha256, size, mode: saved.mode })?,
            Held::Link(target) => Content::Link { target: target.0.clone() },
            Held::Folder => Content::Folder { mode: saved.mode },
            Held::Nothing => return Ok(None),
        };
    let mut entry = Entry::new(path.to_owned(), content);
    entry.shared_inode = saved.shared_inode;
    Ok(Some(entry))
}

/// The fingerprint of what is at `path` now, without reading what the store has just read.
fn left_at(path: &Path, now: &State) -> String {
    let stored =
        now.files.get(path).filter(|saved| saved.left_out.is_none()).and_then(Saved::stored);
    stored
        .filter(|stored| !stored.has_own_pack())
        .map_or_else(|| snapshot::fingerprint(path), |stored| stored.sha256.clone())
}

impl Loss<'_> {
    /// The folder from which the files are named. A visitor has to hear the worktree's name too.
    pub(crate) fn named_from<'a>(&'a self, store: &'a Store) -> &'a Path {
        let top = &store.calls.top;
        top.parent().filter(|_| self.calls[0].visits_from.is_some()).unwrap_or(top)
    }

    /// Returns the snapshot, as it has been written.
    pub(crate) fn write(
        &self,
        project: &Project,
        config: &Config,
        store: &Store,
    ) -> Result<Snapshot, FileError> {
        let call = self.calls[0];
        let mut writer = SnapshotWriter::new(project, config, call.command.clone())?.unlimited();
        let [root, main_root] = &store.calls.roots;
        writer.set_root(&call.visits_from.as_ref().map_or(root, |own| &own.root).0, &main_root.0);
        // It takes the place of the predicted snapshot. A later loss of the same call gets its own.
        match snapshot::find(&call.id) {
            Some(earlier) if earlier.origin == Origin::Loss => {}
            Some(predicted) => writer.resume(predicted),
            None => writer.list().id.clone_from(&call.id),
        }
        let name =
            |path: &Path| text::one_line(&spelling::name_in(self.named_from(store), path), 200);
        let mut entries: BTreeMap<PathBuf, Entry> =
            writer.list().entries.drain(..).map(|entry| (entry.path.clone(), entry)).collect();
        let (mut missing, mut missing_paths) = (Vec::new(), BTreeMap::new());
        // A database comes back with the journal that it had then.
        let paths = self.changes.iter().flat_map(|change| {
            let database = database_of(&change.path).unwrap_or(&change.path);
            journals_of(database).into_iter().chain([database.to_owned()])
        });
        for (path, saved) in paths
            .collect::<BTreeSet<PathBuf>>()
            .iter()
            .filter_map(|path| self.before.files.get_key_value(path))
        {
            let is_predicted = entries
                .get(path)
                .is_some_and(|entry| matches!(entry.content, Content::File { .. }));
            if is_predicted && saved.left_out.is_some() {
                continue;
            }
            let known = missing.len();
            match entry_of(&writer, &store.packs, path, saved) {
                Ok(entry) => entries.extend(entry.map(|entry| (path.clone(), entry))),
                Err(error) => missing.push(format!("{} ({error})", name(path))),
            }
            let older = if saved.stored().is_some() { "the latest changes to " } else { "" };
            missing.extend(
                saved.left_out.map(|left_out| {
                    format!("{older}{} ({})", name(path), left_out.reason.describe())
                }),
            );
            missing_paths.extend(
                missing[known..].iter().map(|line| (line.clone(), ExactPath(path.clone()))),
            );
        }
        entries
            .values_mut()
            .for_each(|entry| entry.left = Some(left_at(&entry.path, &store.state)));

        let mut repos = Vec::new();
        for (top, old) in &self.before.repos {
            let lost = self.histories.get(top).filter(|lost| lost.is_gone || lost.is_news);
            match self.repo(&writer, store, top, old, lost) {
                Ok(repo) => repos.extend(repo),
                Err(error) => missing.push(format!("the repository {} ({error})", top.display())),
            }
            let unsaved =
                old.left_out.filter(|_| lost.is_some_and(|lost| lost.is_gone && lost.is_news));
            missing.extend(unsaved.map(|left_out| {
                format!("unpushed commits of {} ({})", top.display(), left_out.reason.describe())
            }));
        }
        missing.extend(self.gap.iter().map(|gap| {
            format!("other files that may be gone too (the checkpoint was partial: {gap})")
        }));
        let list = writer.list();
        list.missing_paths = missing_paths;
        list.uncovered.clone_from(&self.uncovered);
        // A predicted branch or stash has its own pack, and must not come back twice.
        let is_predicted = |commit: &String| list.refs.iter().any(|saved| saved.commit == *commit);
        for repo in repos.iter_mut().filter(|repo: &&mut SavedRepo| repo.changed.is_some()) {
            repo.refs.retain(|(_, commit)| !is_predicted(commit));
            repo.stashes.retain(|(_, commit)| !is_predicted(commit));
        }
        (list.entries, list.repos, list.missing) =
            (entries.into_values().collect(), repos, missing);
        (list.origin, list.told) = (Origin::Loss, true);
        list.sessions = self.calls.iter().map(|call| call.session.clone()).collect();
        let written = list.clone();
        writer.finish()?;
        Ok(written)
    }

    /// What has to be known of one repository; `None` if the calls have left it alone.
    fn repo(
        &self,
        writer: &SnapshotWriter,
        store: &Store,
        top: &Path,
        old: &RepoState,
        lost: Option<&LostHistory>,
    ) -> io::Result<Option<SavedRepo>> {
        let mut repo =
            SavedRepo { top: top.to_owned(), head: old.head.clone(), ..SavedRepo::default() };
        let inside = |path: &Path| path.strip_prefix(top).ok().map(Path::to_owned);
        let was_unsaved = self.before.files.keys().filter_map(|path| inside(path));
        let not_clean: BTreeSet<PathBuf> =
            was_unsaved.chain(old.deleted.iter().map(|path| path.0.clone())).collect();
        if lost.is_some_and(|lost| lost.is_gone) {
            repo.not_clean = not_clean.into_iter().map(ExactPath).collect();
        } else {
            let deleted = store
                .state
                .repos
                .get(top)
                .into_iter()
                .flat_map(|now| &now.deleted)
                .map(|path| path.0.clone());
            let edited = store
                .state
                .files
                .iter()
                .filter(|(_, saved)| saved.standing == Standing::Edited && !self.is_shared);
            let own = edited.filter(|(path, _)| {
                store.state.repo_of(path).is_some_and(|(owner, _)| owner == top)
            });
            let paths = deleted
                .chain(own.filter_map(|(path, _)| inside(path)))
                .filter(|path| !not_clean.contains(path));
            let by_culprit =
                paths.filter(|path| self.calls.iter().any(|call| call.may_change(&top.join(path))));
            let changed: Vec<ChangedFile> = by_culprit
                .map(|path| ChangedFile { left: left_at(&top.join(&path), &store.state), path })
                .collect();
            if changed.is_empty() && lost.is_none() {
                return Ok(None);
            }
            repo.changed = Some(changed);
        }
        let Some(lost) = lost else { return Ok(Some(repo)) };
        let git_file = |GitFile { path, mode, stored }: &GitFile| {
            let (sha256, size) = copy(writer, &store.packs, stored)?;
            Ok(Entry::new(path.clone(), Content::File { sha256, size, mode: *mode }))
        };
        repo.common_dir.clone_from(&old.common_dir);
        // A worktree that is removed later must not come back with a mere branch.
        let is_needed = |file: &&GitFile| {
            lost.is_gone || !file.path.starts_with(old.common_dir.join("worktrees"))
        };
        repo.git_files =
            old.git_files.iter().filter(is_needed).map(git_file).collect::<io::Result<_>>()?;
        repo.packs = old
            .packs
            .iter()
            .map(|pack| copy(writer, &store.packs, pack))
            .collect::<io::Result<_>>()?;
        (repo.refs, repo.stashes) = (lost.branches.clone(), lost.stashes.clone());
        if lost.is_gone {
            let refs = Refs::read(&store.packs, old.refs.as_ref());
            let owned = |(name, commit): (&str, &str)| (name.to_owned(), commit.to_owned());
            let head = old
                .git_files
                .iter()
                .filter(|file| file.path.ends_with("HEAD"))
                .filter_map(|file| store.packs.read(&file.stored))
                .collect::<Vec<_>>()
                .concat();
            let is_checked_out = |name: &str| {
                String::from_utf8_lossy(&head)
                    .lines()
                    .any(|line| line.strip_prefix("ref: ") == Some(name))
            };
            // Of a removed worktree, only the branch can have gone with it.
            let is_whole = harnesskit_project::files::identity(&old.common_dir) != old.identity;
            let is_own = |name: &str| {
                is_checked_out(name)
                    || (is_whole
                        && name.starts_with("refs/")
                        && !name.starts_with("refs/remotes/")
                        && name != "refs/stash")
            };
            repo.refs = refs.all().filter(|(name, _)| is_own(name)).map(owned).collect();
            repo.stashes = refs.stashes().filter(|_| is_whole).map(owned).collect();
        }
        Ok(Some(repo))
    }
}
