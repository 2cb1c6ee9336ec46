//! The proposals that wait for a decision, each with the state of its target when it was made.

use std::path::PathBuf;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_insights::proposals::Proposal;
use harnesskit_project::Project;
use serde::{Deserialize, Serialize};

use crate::setup::change;
use crate::setup::plan::{Plan, read_exact};

const VERSION: u32 = 1;

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Pending {
    pub(super) proposal: Proposal,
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

fn stored(project: &Project) -> Option<Stored> {
    files::read_versioned(&file(project), VERSION).ok()?
}

pub(super) fn read(project: &Project) -> Option<Vec<Pending>> {
    Some(stored(project)?.pending)
}

pub(super) fn number(id: &str) -> u64 {
    id.strip_prefix("ins-").and_then(|it| it.parse::<u32>().ok()).map_or(0, u64::from)
}

pub(super) fn last_number(project: &Project) -> u64 {
    stored(project).map_or(0, |it| it.last)
}

pub(super) fn write(project: &Project, pending: &[Pending]) -> Result<(), FileError> {
    let last = pending
        .iter()
        .map(|it| number(&it.proposal.identity.id))
        .fold(last_number(project), u64::max);
    files::ensure_not_newer(&file(project), VERSION)?;
    files::create_private(&project.state())?;
    files::write_json(&file(project), &Stored { v: VERSION, last, pending: pending.to_vec() })
}

impl Pending {
    pub(super) fn new(project: &Project, proposal: Proposal) -> Self {
        let text = read_exact(&proposal.file(project)).ok().flatten();
        Self { proposal, base: text.map(|text| files::digest(text.as_bytes())) }
    }

    pub(super) fn plan(&self, project: &Project) -> Plan {
        let (mut plan, path) = (Plan::default(), self.proposal.file(project));
        plan.edit(&path, |text| {
            match text.map(|text| files::digest(text.as_bytes())) == self.base {
                true => match self.proposal.corrected(text.unwrap_or_default()) {
                    Some(corrected) => Ok(Some(corrected)),
                    None => change::applied(&path, text, &self.proposal.change).map(Some),
                },
                false => Err(FileError::new(
                    &path,
                    "it has changed since the proposal was made; run `harnesskit insights` again",
                )),
            }
        });
        plan
    }

    pub(super) fn diff(&self, project: &Project) -> String {
        self.plan(project)
            .changes
            .iter()
            .map(|it| it.diff(&self.proposal.identity.target))
            .collect()
    }
}
