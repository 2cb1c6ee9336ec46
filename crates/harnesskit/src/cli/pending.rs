//! The proposals that wait for a decision, each with the state of its target when it was made.

use std::path::PathBuf;

use harnesskit_insights::analysis::Analysis;
use harnesskit_insights::audit::ledger::Ledger;
use harnesskit_insights::decisions::{self, Decision};
use harnesskit_insights::proposals::{self, MAX_PROPOSALS, Proposal};
use harnesskit_insights::summary::Summary;
use harnesskit_insights::{failures, history};
use harnesskit_project::config::Config;
use harnesskit_project::files::{self, FileError};
use harnesskit_project::{Project, records};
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
    pending: Vec<Pending>,
}

fn file(project: &Project) -> PathBuf {
    project.state().join("proposals.json")
}

pub(super) fn read(project: &Project) -> Option<Vec<Pending>> {
    Some(files::read_versioned::<Stored>(&file(project), VERSION).ok()??.pending)
}

pub(super) fn write(project: &Project, pending: &[Pending]) -> Result<(), FileError> {
    files::create_private(&project.state())?;
    files::write_json(&file(project), &Stored { v: VERSION, pending: pending.to_vec() })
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
                true => change::applied(&path, text, &self.proposal.change).map(Some),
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

/// All that `insights`, `apply` and `report` start from.
pub(super) struct Study {
    pub(super) sessions: Vec<Summary>,
    pub(super) analysis: Analysis,
    pub(super) decisions: Vec<Decision>,
    pub(super) skipped: Vec<FileError>,
}

impl Study {
    pub(super) fn new(project: &Project, config: &Config) -> Self {
        let (sessions, mut skipped) = history::sessions(project);
        let failures = failures::Ledger::read(project)
            .map(|it| it.all())
            .map_err(|it| skipped.push(it))
            .unwrap_or_default();
        let features =
            records::features(project).map_err(|it| skipped.push(it)).unwrap_or_default();
        let decisions = decisions::read(project).map_err(|it| skipped.push(it)).unwrap_or_default();
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup_by(|a, b| a.path == b.path);
        let analysis = Analysis::of(&sessions, &failures, &features, config.preset());
        Self { sessions, analysis, decisions, skipped }
    }

    /// One that was made before keeps its id, and no id is ever given to two.
    pub(super) fn propose(&mut self, project: &Project, config: &Config) -> Vec<Pending> {
        let audit = Ledger::read(project)
            .map(|ledger| super::audit::audit(project, config, ledger).proposals(project));
        let from_audit = audit.map_err(|it| self.skipped.push(it)).unwrap_or_default();
        let all = proposals::propose(
            project,
            config,
            (&self.analysis, &self.sessions),
            &self.decisions,
            from_audit,
        );
        let mut pending: Vec<Pending> = Vec::new();
        for new in all.into_iter().map(|it| Pending::new(project, it)) {
            let plan = new.plan(project);
            self.skipped.extend(plan.refused);
            pending.extend((!plan.changes.is_empty()).then_some(new));
            if pending.len() == MAX_PROPOSALS {
                break;
            }
        }
        let earlier: Vec<_> =
            read(project).unwrap_or_default().into_iter().map(|it| it.proposal.identity).collect();
        let ids = self.decisions.iter().map(|it| &it.id).chain(earlier.iter().map(|it| &it.id));
        let mut last = ids
            .filter_map(|id| id.strip_prefix("ins-")?.parse::<u32>().ok())
            .max()
            .map_or(0, u64::from);
        for new in pending.iter_mut().map(|it| &mut it.proposal.identity) {
            let same = earlier.iter().find(|it| {
                (&it.kind, &it.target, &it.subject) == (&new.kind, &new.target, &new.subject)
            });
            last += u64::from(same.is_none());
            new.id = same.map_or(format!("ins-{last:03}"), |it| it.id.clone());
        }
        pending
    }
}
