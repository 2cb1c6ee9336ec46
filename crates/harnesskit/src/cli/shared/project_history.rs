//! Gathers the project's history, and has proposals made from it.

use harnesskit_audit::Audit;
use harnesskit_audit::ledger::AuditLedger;
use harnesskit_base::files::FileError;
use harnesskit_insights::export::{Export, Loss};
use harnesskit_insights::failures::FailureLedger;
use harnesskit_insights::lessons::store;
use harnesskit_insights::proposals::decisions::{self, Decision};
use harnesskit_insights::proposals::{self, Identity, MAX_PROPOSALS};
use harnesskit_insights::sessions::{Analysis, Summary, history};
use harnesskit_insights::transcripts::costs;
use harnesskit_project::config::Config;
use harnesskit_project::{Project, progress};
use harnesskit_timeline::{Access, PATIENCE, ProjectLocation, Timeline};

use super::output;
use crate::setup::pending::{self, Pending};
use crate::system::recommend::Recommender;

/// All that `insights`, `apply`, `report` and `export` start from.
pub(crate) struct ProjectHistory {
    pub(crate) sessions: Vec<Summary>,
    pub(crate) analysis: Analysis,
    pub(crate) decisions: Vec<Decision>,
    /// The files that could not be used.
    pub(crate) skipped: Vec<FileError>,
}

impl ProjectHistory {
    pub(crate) fn load(project: &Project, config: &Config) -> Self {
        let (mut sessions, mut skipped) = history::sessions(project);
        if !sessions.is_empty() {
            or_skip(costs::catch_up(project, &mut sessions), &mut skipped);
            or_skip(store::rebuild(project, &sessions), &mut skipped);
        }
        let failures =
            or_skip(FailureLedger::read(project).map(|ledger| ledger.all()), &mut skipped);
        let features = or_skip(progress::features(project), &mut skipped);
        let decisions = or_skip(decisions::read(project), &mut skipped);
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup_by(|a, b| a.path == b.path);
        let mut analysis = Analysis::of(&sessions, &failures, &features, config.preset());
        let recommender = Recommender::new(project, config);
        analysis.lessons.retain(|lesson| recommender.allows(&lesson.repaired_command()));
        Self { sessions, analysis, decisions, skipped }
    }

    /// All figures, with the texts that are for this user's own eyes.
    pub(crate) fn export(&mut self, project: &Project) -> Export {
        let losses = or_skip(losses(project), &mut self.skipped);
        Export::new(project, &self.sessions, &self.analysis.lessons, losses)
    }

    /// The most useful proposals, with ids.
    pub(crate) fn propose(&mut self, project: &Project, config: &Config) -> Vec<Pending> {
        let audit = AuditLedger::read(project)
            .map(|ledger| proposals::from_audit(project, &Audit::quick(project, config, ledger)));
        let from_audit = or_skip(audit, &mut self.skipped);
        let all = proposals::propose(
            project,
            config,
            &self.analysis,
            &self.sessions,
            &self.decisions,
            from_audit,
        );
        let mut pending: Vec<Pending> = Vec::new();
        for proposal in all {
            let new = Pending::new(project, proposal);
            let plan = new.plan(project);
            self.skipped.extend(plan.refused);
            if !plan.changes.is_empty() {
                pending.push(new);
            }
            if pending.len() == MAX_PROPOSALS {
                break;
            }
        }
        self.assign_ids(project, &mut pending);
        pending
    }

    /// A proposal that was made before keeps its id, and no id is ever given to two.
    fn assign_ids(&self, project: &Project, proposals: &mut [Pending]) {
        let earlier = pending::read(project).unwrap_or_default();
        let decided = self.decisions.iter().map(|decision| decision.id.as_str());
        let numbers = decided.chain(earlier.iter().map(Pending::id)).map(pending::number);
        let mut last = numbers.fold(pending::last_number(project), u64::max);
        for new in proposals {
            let new = &mut new.proposal.identity;
            if let Some(same) = earlier.iter().find(|old| is_same(&old.proposal.identity, new)) {
                new.id = same.id().to_owned();
            } else {
                last += 1;
                new.id = format!("ins-{last:03}");
            }
        }
    }
}

fn is_same(one: &Identity, other: &Identity) -> bool {
    one.kind == other.kind && one.target == other.target && one.subject == other.subject
}

/// Does without a file that cannot be used, and notes it in `skipped`.
fn or_skip<T: Default>(result: Result<T, FileError>, skipped: &mut Vec<FileError>) -> T {
    result.unwrap_or_else(|error| {
        skipped.push(error);
        T::default()
    })
}

/// The losses in all of the project's worktrees, the latest first.
fn losses(project: &Project) -> Result<Vec<Loss>, FileError> {
    output::migrate(project);
    let home = ProjectLocation::of(project).home();
    let timeline = Timeline::of(&home, Access::Read, PATIENCE);
    let Some(timeline) = timeline.map_err(|error| FileError::new(&home, error))? else {
        return Ok(Vec::new());
    };
    // A repository may hold several projects.
    let folder = project.main_root().strip_prefix(&home).ok();
    let mut losses = Vec::new();
    for step in timeline.steps() {
        if step.is_loss && step.project.strip_prefix(&step.worktree).ok() == folder {
            losses.push(Loss {
                id: step.id.to_string(),
                time: step.time.to_utc(),
                files: timeline.recoverable(&step).files.len().try_into().unwrap_or(u32::MAX),
                command: Some(step.command),
            });
        }
    }
    Ok(losses)
}
