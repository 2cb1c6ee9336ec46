//! The losses of which a warning or a question has told before the call, so that no notice repeats them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_guard::Finding;
use serde::{Deserialize, Serialize};

use super::step::Step;
use crate::loss::{Audience, LossKind};
use crate::{exact_path, path_set};

/// Each hook reads the open calls, so only this many paths are kept in one.
const MAX_PATHS: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Announced {
    /// Files, and folders with all that they hold.
    #[serde(with = "exact_path::list")]
    paths: BTreeSet<PathBuf>,
    /// Where the branches and the stashes pointed.
    commits: Vec<String>,
    /// A database was said to lose its rows.
    has_rows: bool,
}

impl Announced {
    pub(super) fn by(finding: &Finding) -> Self {
        let commits = finding.announced.refs.iter().map(|doomed| doomed.commit.clone()).collect();
        let mut announced = Self { commits, has_rows: finding.announces_rows(), ..Self::default() };
        announced.add_paths(finding.announced.paths.keys());
        announced
    }

    pub(super) fn add_paths<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>) {
        for path in paths {
            if self.paths.len() < MAX_PATHS && !self.covers(path) {
                self.paths.insert(path.clone());
            }
        }
    }

    fn covers(&self, path: &Path) -> bool {
        path_set::enclosing(&self.paths, path).is_some()
    }

    /// Notes in the step which of its losses have been told already.
    pub(super) fn mark(&self, step: &mut Step) {
        for lost in &mut step.lost {
            if self.covers(&lost.path) || (self.has_rows && lost.kind == LossKind::Wiped) {
                lost.audience = Audience::Nobody;
            }
        }
        for history in &mut step.histories {
            history.is_announced = self.covers(&history.common_dir);
            for lost in history.refs.iter_mut().filter(|lost| self.commits.contains(&lost.commit)) {
                lost.audience = Audience::Nobody;
            }
        }
    }
}

impl Step {
    /// The step with only those of its losses that a notice has to tell.
    pub(super) fn with_untold_losses(&self) -> Self {
        let mut step = self.clone();
        step.lost.retain(|lost| lost.audience != Audience::Nobody);
        for history in &mut step.histories {
            for lost in &mut history.refs {
                lost.is_news &= lost.audience != Audience::Nobody;
            }
        }
        step.histories.retain(|history| !history.is_announced);
        step
    }
}
