//! Gathers the project's history, and has proposals made from it.

use harnesskit_audit::Audit;
use harnesskit_audit::ledger::AuditLedger;
use harnesskit_base::files::FileError;
use harnesskit_insights::failures::FailureLedger;
use harnesskit_insights::lessons::store;
use harnesskit_insights::proposals::decisions::{self, Decision};
use harnesskit_insights::proposals::{self, MAX_PROPOSALS};
use harnesskit_insights::sessions::{Analysis, Summary, history};
use harnesskit_project::config::Config;
use harnesskit_project::{Project, progress};

use super::pending::{self, Pending};
use super::replay::costs;
use crate::recommend::Recommender;

/// All that `insights`, `apply`, `report` and `export` start from.
pub(super) struct ProjectHistory {
    pub(super) sessions: Vec<Summary>,
    pub(super) analysis: Analysis,
    pub(super) decisions: Vec<Decision>,
    /// The files that could not be used.
    pub(super) skipped: Vec<FileError>,
}

impl ProjectHistory {
    pub(super) fn load(project: &Project, config: &Config) -> Self {
        let (mut sessions, mut skipped) = history::sessions(project);
        if !sessions.is_empty() {
            skipped.extend(costs::catch_up(project, &mut sessions).err());
            skipped.extend(store::rebuild(project, &sessions).err());
        }
        let failures = FailureLedger::read(project)
            .map(|it| it.all())
            .map_err(|it| skipped.push(it))
            .unwrap_or_default();
        let features =
            progress::features(project).map_err(|it| skipped.push(it)).unwrap_or_default();
        let decisions = decisions::read(project).map_err(|it| skipped.push(it)).unwrap_or_default();
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup_by(|a, b| a.path == b.path);
        let mut analysis = Analysis::of(&sessions, &failures, &features, config.preset());
        let recommender = Recommender::new(project, config);
        analysis.lessons.retain(|lesson| recommender.allows(&lesson.repaired_command()));
        Self { sessions, analysis, decisions, skipped }
    }

    /// The most useful proposals, with ids. One that was made before keeps its id, and no id is
    /// ever given to two.
    pub(super) fn propose(&mut self, project: &Project, config: &Config) -> Vec<Pending> {
        let audit = AuditLedger::read(project)
            .map(|ledger| proposals::from_audit(project, &Audit::quick(project, config, ledger)));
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
        let earlier: Vec<_> = pending::read(project)
            .unwrap_or_default()
            .into_iter()
            .map(|it| it.proposal.identity)
            .collect();
        let ids = self.decisions.iter().map(|it| &it.id).chain(earlier.iter().map(|it| &it.id));
        let mut last =
            ids.map(|id| pending::number(id)).fold(pending::last_number(project), u64::max);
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
