//! One call's step, and the facts about it that several questions need.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::surroundings::{RefsAround, Surroundings};
use crate::change::Diff;
use crate::owner::{Owners, Provenance};
use crate::steps::call::Call;
use crate::steps::step::Step;
use crate::time::{CLOCK_LAG, Time};
use crate::timeline::Timeline;

/// One of these is in the git folder while a merge or the like waits for its end.
pub(super) const OPERATIONS: &[&str] =
    &["MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
/// How long before its end such an operation is taken to have begun, at most.
const LONGEST_OPERATION: Duration = Duration::from_secs(60);

/// One call's step, with all that can be found out about it. Each fact is fetched on first use.
pub(crate) struct Scene<'a> {
    pub(super) around: Surroundings<'a>,
    pub(super) timeline: &'a Timeline,
    pub(super) call: &'a Call,
    /// The steps of the other calls that may have made some of its changes.
    pub(crate) overlapping: Vec<Step>,
    pub(super) owners: Owners<'a>,
    pub(super) provenances: RefCell<BTreeMap<PathBuf, Rc<Provenance>>>,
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
            owners: Owners::new(timeline, call.step.session.as_deref(), call.step.turn.as_ref()),
            provenances: RefCell::default(),
            merge_times: RefCell::default(),
            neighbours: RefCell::default(),
        }
    }

    /// The place in the timeline before the step's first change.
    pub(super) fn start(&self) -> Time {
        self.call.step.deltas.first().copied().unwrap_or(self.call.step.time)
    }

    pub(super) fn refs(&self, common_dir: &Path) -> Rc<RefsAround> {
        self.around.refs(common_dir)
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
