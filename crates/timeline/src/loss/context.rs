//! One call's step, and the facts about it that several questions need.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::diff_facts::{DiffFacts, RefsBeforeAndNow};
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
pub(crate) struct CallContext<'a> {
    pub(super) facts: DiffFacts<'a>,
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

impl<'a> CallContext<'a> {
    pub(crate) fn new(
        timeline: &'a Timeline,
        call: &'a Call,
        diff: &'a Diff,
        deadline: Instant,
    ) -> Self {
        let overlapping =
            call.step.overlaps.iter().filter_map(|time| timeline.store.record_at(*time));
        Self {
            facts: DiffFacts::new(&timeline.store, diff, &call.step.worktree, deadline),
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

    pub(super) fn refs(&self, common_dir: &Path) -> Rc<RefsBeforeAndNow> {
        self.facts.refs(common_dir)
    }

    /// Git notes `ORIG_HEAD` before a merge or the like writes its files, and the operation afterwards.
    pub(super) fn merge_time_in(&self, git_dir: &Path) -> Option<RangeInclusive<Time>> {
        let end =
            OPERATIONS.iter().filter_map(|name| self.last_written_in(&git_dir.join(name))).max()?;
        let earliest = end - LONGEST_OPERATION;
        let start = self
            .written_at(&git_dir.join("ORIG_HEAD"))
            .filter(|time| (earliest..=end).contains(time));
        Some(start.unwrap_or(earliest) - CLOCK_LAG..=end + CLOCK_LAG)
    }

    /// When the file at `path`, or any in the folder there, was last written before the step.
    fn last_written_in(&self, path: &Path) -> Option<Time> {
        let mut files = self.facts.before.files_below(path);
        files.push(path.to_owned());
        files.iter().filter_map(|file| self.written_at(file)).max()
    }

    fn written_at(&self, file: &Path) -> Option<Time> {
        Some(self.facts.before.entry(file)?.file()?.stat.modified)
    }
}
