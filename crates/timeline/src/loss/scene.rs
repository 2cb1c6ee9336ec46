//! One call's step, and the facts about it that several questions need.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::surroundings::Surroundings;
use crate::change::Diff;
use crate::git::{Checkout, Refs};
use crate::steps::authors::Authors;
use crate::steps::call::Call;
use crate::steps::step::Step;
use crate::time::{CLOCK_LAG, Time};
use crate::timeline::Timeline;

/// One of these is in the git folder while a merge or the like waits for its end.
pub(super) const OPERATIONS: &[&str] =
    &["MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
/// How long before its end such an operation is taken to have begun, at most.
const LONGEST_OPERATION: Duration = Duration::from_secs(60);

/// A repository's refs before a step and after it.
pub(super) struct RefsAround {
    pub(super) before: Refs,
    pub(super) now: Refs,
}

/// One call's step, with all that can be found out about it. Each fact is fetched on first use.
pub(crate) struct Scene<'a> {
    pub(super) around: Surroundings<'a>,
    pub(super) timeline: &'a Timeline,
    pub(super) call: &'a Call,
    /// The steps of the other calls that may have made some of its changes.
    pub(crate) overlapping: Vec<Step>,
    authors: OnceCell<Authors>,
    refs: RefCell<BTreeMap<PathBuf, Rc<RefsAround>>>,
    /// By worktree, the ids of the blobs in the commit that was checked out. `None` if git does not say.
    committed: RefCell<BTreeMap<PathBuf, Option<BTreeSet<String>>>>,
    /// By git folder.
    pub(super) merge_times: RefCell<BTreeMap<PathBuf, Option<RangeInclusive<Time>>>>,
    /// The folder that was listed last.
    pub(super) neighbours: RefCell<(PathBuf, Vec<PathBuf>)>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(
        timeline: &'a Timeline,
        call: &'a Call,
        diff: &'a Diff,
        deadline: Instant,
    ) -> Self {
        let overlapping =
            call.step.overlaps.iter().filter_map(|time| timeline.store.record_at(*time));
        Self {
            around: Surroundings::new(&timeline.store, diff, &call.step.worktree, deadline),
            timeline,
            call,
            overlapping: overlapping.collect(),
            authors: OnceCell::new(),
            refs: RefCell::default(),
            committed: RefCell::default(),
            merge_times: RefCell::default(),
            neighbours: RefCell::default(),
        }
    }

    pub(super) fn authors(&self) -> &Authors {
        let steps = self.overlapping.iter().chain([&self.call.step]);
        let sessions = steps.filter_map(|step| step.session.as_deref());
        let until = self.call.step.deltas.first().copied().unwrap_or(self.call.step.time);
        self.authors.get_or_init(|| self.timeline.authors(sessions, until))
    }

    pub(super) fn refs(&self, common_dir: &Path) -> Rc<RefsAround> {
        let Surroundings { before, now, deadline, .. } = &self.around;
        let read = || {
            Rc::new(RefsAround {
                before: Refs::read(before, common_dir, *deadline),
                now: Refs::read(now, common_dir, *deadline),
            })
        };
        self.refs.borrow_mut().entry(common_dir.to_owned()).or_insert_with(read).clone()
    }

    /// Whether the commit that was checked out has this blob. In doubt it has, since what is staged mostly is.
    pub(super) fn is_in_old_commit(&self, checkout: &Checkout, id: &str) -> bool {
        let list = || {
            let head = self
                .refs(&checkout.common_dir)
                .before
                .checked_out(&self.around.before, &checkout.git_dir);
            let Some(head) = head else { return Some(BTreeSet::new()) };
            let files = self.around.git(checkout).tree(&head).ok()?;
            Some(files.into_iter().map(|file| file.id).collect())
        };
        let mut committed = self.committed.borrow_mut();
        committed
            .entry(checkout.top.clone())
            .or_insert_with(list)
            .as_ref()
            .is_none_or(|ids| ids.contains(id))
    }

    /// Git notes `ORIG_HEAD` before a merge or the like writes its files, and the operation afterwards.
    pub(super) fn merge_time_in(&self, git_dir: &Path) -> Option<RangeInclusive<Time>> {
        let before = &self.around.before;
        let written = |path: &Path| Some(before.entry(path)?.file()?.stat.modified);
        let noted = |name: &&str| {
            let files =
                before.files_below(&git_dir.join(name)).into_iter().chain([git_dir.join(name)]);
            files.filter_map(|file| written(&file)).max()
        };
        let end = OPERATIONS.iter().filter_map(noted).max()?;
        let earliest = end - LONGEST_OPERATION;
        let start = written(&git_dir.join("ORIG_HEAD")).filter(|it| (earliest..=end).contains(it));
        Some(start.unwrap_or(earliest) - CLOCK_LAG..=end + CLOCK_LAG)
    }
}
