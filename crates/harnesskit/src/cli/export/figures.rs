//! One person's history, in the form that `export` writes and that the report is made from.

use std::path::Path;

use chrono::{DateTime, NaiveDate, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, may_hold_secret};
use harnesskit_insights::cost::Cost;
use harnesskit_insights::sessions::{RecentVerdict, Summary, VerdictCount};
use harnesskit_project::config::Action;
use harnesskit_project::{Project, log};
use harnesskit_timeline::{Access, PATIENCE, Step, Timeline, Whereabouts};
use serde::{Deserialize, Serialize};

use crate::cli::output;
use crate::cli::project_history::ProjectHistory;

const VERSION: u32 = 1;
const FORMAT: &str = "harnesskit-export";
/// How many verdicts are given with their calls: the latest.
pub(in crate::cli) const MAX_VERDICTS: usize = 10;
/// Stands for a name that may hold a secret.
const WITHHELD: &str = "(withheld)";

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::cli) struct Export {
    v: u32,
    format: String,
    /// The name of the project's folder.
    pub(in crate::cli) project: String,
    pub(in crate::cli) exported_at: DateTime<Utc>,
    /// The latest last.
    pub(in crate::cli) sessions: Vec<Session>,
    pub(in crate::cli) losses: Vec<Loss>,
    pub(in crate::cli) lessons: Vec<Lesson>,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(in crate::cli) recent_verdicts: Vec<RecentVerdict>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::cli) struct Session {
    /// A digest, which tells that two exports have the same session and nothing else.
    pub(in crate::cli) id: String,
    /// Absent for Claude Code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::cli) client: Option<String>,
    pub(in crate::cli) started_at: DateTime<Utc>,
    pub(in crate::cli) ended_at: DateTime<Utc>,
    /// Its verdicts come from a replay, so nothing was stopped at the time.
    pub(in crate::cli) imported: bool,
    pub(in crate::cli) tool_calls: u32,
    pub(in crate::cli) failed_calls: u32,
    pub(in crate::cli) features_completed: u32,
    pub(in crate::cli) verdicts: Vec<VerdictCount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::cli) cost: Option<Cost>,
}

/// Work that a call destroyed, and that a snapshot holds.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(in crate::cli) struct Loss {
    pub(in crate::cli) id: String,
    pub(in crate::cli) time: DateTime<Utc>,
    pub(in crate::cli) files: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::cli) command: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(in crate::cli) struct Lesson {
    pub(in crate::cli) kind: String,
    pub(in crate::cli) sessions: u32,
    pub(in crate::cli) occurrences: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::cli) failure: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::cli) repair: Option<String>,
}

/// Counts are narrow, so that no sum over other people's files can overflow.
fn narrow(count: impl TryInto<u32>) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

impl Session {
    fn of(summary: &Summary) -> Self {
        let identity = format!("{} {}", summary.session_id, summary.started_at);
        Self {
            id: format!("{:016x}", files::digest(identity.as_bytes())),
            client: summary.client.clone(),
            started_at: summary.started_at,
            ended_at: summary.ended_at,
            imported: summary.imported,
            tool_calls: narrow(summary.tool_calls),
            failed_calls: narrow(summary.failed_calls),
            features_completed: narrow(summary.features_completed.len()),
            verdicts: summary.verdicts.clone(),
            cost: summary.cost.clone(),
        }
    }

    pub(in crate::cli) fn verdicts_of(&self, action: Action) -> u64 {
        let with_action = self.verdicts.iter().filter(|verdict| verdict.action == action);
        with_action.map(|verdict| u64::from(narrow(verdict.count))).sum()
    }
}

/// The losses in all of the project's worktrees, the latest first.
fn losses(project: &Project) -> Result<Vec<Loss>, FileError> {
    output::migrate(project);
    let home = Whereabouts::of(project).home();
    let timeline = Timeline::of(&home, Access::Read, PATIENCE);
    let Some(timeline) = timeline.map_err(|error| FileError::new(&home, error))? else {
        return Ok(Vec::new());
    };
    // A repository may hold several projects.
    let folder = project.main_root().strip_prefix(&home).ok();
    let is_own = |step: &Step| step.project.strip_prefix(&step.worktree).ok() == folder;
    let loss = |step: Step| Loss {
        id: step.id.to_string(),
        time: step.time.to_utc(),
        files: narrow(timeline.holdings(&step).files.len()),
        command: Some(step.command),
    };
    Ok(timeline.steps().into_iter().filter(|step| step.is_loss && is_own(step)).map(loss).collect())
}

impl Export {
    /// Everything, for this user's own eyes. A store that cannot be read is added to `history.skipped`.
    pub(in crate::cli) fn of(project: &Project, history: &mut ProjectHistory) -> Self {
        let losses = losses(project).unwrap_or_else(|error| {
            history.skipped.push(error);
            Vec::new()
        });
        let lessons = history.analysis.lessons.iter().map(|lesson| Lesson {
            kind: lesson.kind().to_owned(),
            sessions: narrow(lesson.sessions),
            occurrences: narrow(lesson.occurrences),
            failure: Some(lesson.failure.clone()),
            repair: Some(lesson.repair.clone()),
        });
        Self {
            v: VERSION,
            format: FORMAT.to_owned(),
            project: project.main_root().file_name().unwrap_or_default().display().to_string(),
            exported_at: Utc::now(),
            sessions: history.sessions.iter().map(Session::of).collect(),
            losses,
            lessons: lessons.collect(),
            recent_verdicts: recent_verdicts(project, &history.sessions),
        }
    }

    /// What may leave the machine: figures, and with `details` the text that can hold no secret.
    pub(super) fn for_sharing(mut self, details: bool) -> Self {
        let is_shared = |text: &String| details && !may_hold_secret(text);
        let keep_name = |name: &mut String| {
            if may_hold_secret(name) {
                WITHHELD.clone_into(name);
            }
        };
        keep_name(&mut self.project);
        for session in &mut self.sessions {
            session.cost = session.cost.as_ref().map(Cost::figures);
            session.verdicts.iter_mut().for_each(|verdict| keep_name(&mut verdict.rule));
        }
        for loss in &mut self.losses {
            loss.command.take_if(|command| !is_shared(command));
        }
        for lesson in &mut self.lessons {
            lesson.failure.take_if(|failure| !is_shared(failure));
            lesson.repair.take_if(|repair| !is_shared(repair));
        }
        self.recent_verdicts.retain(|verdict| is_shared(&verdict.call) && is_shared(&verdict.rule));
        self
    }

    pub(super) fn keep_since(&mut self, day: NaiveDate) {
        self.sessions.retain(|session| session.ended_at.date_naive() >= day);
        self.losses.retain(|loss| loss.time.date_naive() >= day);
        self.recent_verdicts.retain(|verdict| verdict.time.date_naive() >= day);
    }

    /// Reads a file that `export` wrote.
    pub(in crate::cli) fn read(path: &Path) -> Result<Self, FileError> {
        const REMEDY: &str = "make one with `harnesskit export --format json`";
        path.metadata().map_err(|error| FileError::new(path, error))?;
        let export = files::read_versioned::<Self>(path, VERSION).map_err(|mut error| {
            if error.is_damaged() {
                error.cause =
                    format!("it is no export, or a damaged one ({}); {REMEDY}", error.cause);
            }
            error
        })?;
        let export = export.filter(|export| export.format == FORMAT);
        export.ok_or_else(|| FileError::new(path, format!("it is no export; {REMEDY}")))
    }
}

fn recent_verdicts(project: &Project, sessions: &[Summary]) -> Vec<RecentVerdict> {
    let of_session = |session: &Summary| match &session.recent_verdicts[..] {
        // A summary of release 0.5 has only the counts, and its log has the calls.
        [] => {
            let records = log::records(&log::file(project, &session.session_id));
            records.iter().filter_map(RecentVerdict::of).collect()
        }
        known => known.to_vec(),
    };
    let judged = sessions.iter().rev().filter(|session| !session.verdicts.is_empty());
    let mut all: Vec<RecentVerdict> = judged.take(MAX_VERDICTS).flat_map(of_session).collect();
    all.sort_by_key(|verdict| std::cmp::Reverse(verdict.time));
    all.truncate(MAX_VERDICTS);
    all
}
