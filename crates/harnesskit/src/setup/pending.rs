//! The proposals that wait for a decision, each with the state of its target when it was made.

use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_insights::proposals::Proposal;
use harnesskit_project::Project;
use serde::{Deserialize, Serialize};

use super::change;
use super::plan::{Plan, read_exact};

const VERSION: u32 = 1;

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Pending {
    pub(crate) proposal: Proposal,
    /// A digest of the target; `None` if there was no such file.
    base: Option<u64>,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    v: u32,
    /// The highest number that an id has had, so that none is ever given to another proposal.
    #[serde(default)]
    last: u64,
    pending: Vec<Pending>,
}

fn file(project: &Project) -> PathBuf {
    project.state().join("proposals.json")
}

/// A file that cannot be read counts as none, since the proposals can be made again.
fn stored(project: &Project) -> Option<Stored> {
    files::read_versioned(&file(project), VERSION).ok()?
}

pub(crate) fn read(project: &Project) -> Option<Vec<Pending>> {
    Some(stored(project)?.pending)
}

/// The number in an id such as `ins-007`, or 0.
pub(crate) fn number(id: &str) -> u64 {
    id.strip_prefix("ins-").and_then(|digits| digits.parse::<u32>().ok()).map_or(0, u64::from)
}

pub(crate) fn last_number(project: &Project) -> u64 {
    stored(project).map_or(0, |stored| stored.last)
}

pub(crate) fn write(project: &Project, pending: &[Pending]) -> Result<(), FileError> {
    let numbers = pending.iter().map(|pending| number(pending.id()));
    let last = numbers.fold(last_number(project), u64::max);
    files::ensure_not_newer(&file(project), VERSION)?;
    files::create_private(&project.state())?;
    files::write_json(&file(project), &Stored { v: VERSION, last, pending: pending.to_vec() })
}

impl Pending {
    pub(crate) fn new(project: &Project, proposal: Proposal) -> Self {
        // `plan` reports a target that cannot be read.
        let text = read_exact(&proposal.file(project)).ok().flatten();
        Self { proposal, base: digest(text.as_deref()) }
    }

    pub(crate) fn id(&self) -> &str {
        &self.proposal.identity.id
    }

    pub(crate) fn plan(&self, project: &Project) -> Plan {
        let path = self.proposal.file(project);
        let mut plan = Plan::default();
        plan.edit(&path, |text| self.applied(&path, text).map(Some));
        plan
    }

    /// The target's text with the proposal in it.
    fn applied(&self, path: &Path, text: Option<&str>) -> Result<String, FileError> {
        if digest(text) != self.base {
            return Err(FileError::new(
                path,
                "it has changed since the proposal was made; run `harnesskit insights` again",
            ));
        }
        match self.proposal.corrected(text.unwrap_or("")) {
            Some(corrected) => Ok(corrected),
            None => change::applied(path, text, &self.proposal.change),
        }
    }

    pub(crate) fn diff(&self, project: &Project) -> String {
        let plan = self.plan(project);
        plan.changes.iter().map(|change| change.diff(&self.proposal.identity.target)).collect()
    }
}

fn digest(text: Option<&str>) -> Option<u64> {
    text.map(|text| files::digest(text.as_bytes()))
}
