//! What an export holds, and what of that may be shared.

use std::cmp::Reverse;
use std::path::Path;

use chrono::{DateTime, NaiveDate, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, may_hold_secret};
use harnesskit_project::config::Action;
use harnesskit_project::{Project, log};
use serde::{Deserialize, Serialize};

use crate::cost::Cost;
use crate::lessons;
use crate::sessions::{RecentVerdict, Summary, VerdictCount};

const VERSION: u32 = 1;
const FORMAT: &str = "harnesskit-export";
/// How many verdicts are given with their calls: the latest.
pub(super) const MAX_VERDICTS: usize = 10;
/// Stands for a name that may hold a secret.
const WITHHELD: &str = "(withheld)";

/// One person's history of one project.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Export {
    v: u32,
    format: String,
    /// The name of the project's folder.
    pub project: String,
    /// When it was made.
    pub exported_at: DateTime<Utc>,
    /// The latest last.
    pub sessions: Vec<Session>,
    /// The latest first.
    pub losses: Vec<Loss>,
    /// What the whole history has taught.
    pub lessons: Vec<Lesson>,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent_verdicts: Vec<RecentVerdict>,
}

/// The figures of one session.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Session {
    /// A digest, which tells that two exports have the same session and nothing else.
    pub id: String,
    /// Absent for Claude Code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// When it began.
    pub started_at: DateTime<Utc>,
    /// When it was last active.
    pub ended_at: DateTime<Utc>,
    /// Its verdicts come from a replay, so nothing was stopped at the time.
    pub imported: bool,
    /// How many calls it made.
    pub tool_calls: u32,
    /// How many of those failed.
    pub failed_calls: u32,
    /// How many features it finished.
    pub features_completed: u32,
    /// How often each of the guard's rules spoke.
    pub verdicts: Vec<VerdictCount>,
    /// Absent if its transcript has not been read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

/// Work that a call destroyed, and that a snapshot holds.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Loss {
    /// That of its step in the timeline.
    pub id: String,
    /// When the step began.
    pub time: DateTime<Utc>,
    /// How many files were saved.
    pub files: u32,
    /// The call, unless it is withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// The figures of a [`lessons::Lesson`].
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Lesson {
    /// The kind of its repair.
    pub kind: String,
    /// In how many sessions the failure came up.
    pub sessions: u32,
    /// How often it came up in all.
    pub occurrences: u32,
    /// What went wrong, unless that is withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// What helped, unless that is withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<String>,
}

/// How much of an export is shared.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// No command and no error line.
    Figures,
    /// Also the commands and error lines that can hold no secret.
    Texts,
}

impl Sharing {
    fn shares(self, text: &str) -> bool {
        self == Self::Texts && !may_hold_secret(text)
    }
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

    /// How many of its verdicts had this action.
    pub fn verdicts_of(&self, action: Action) -> u64 {
        let with_action = self.verdicts.iter().filter(|verdict| verdict.action == action);
        with_action.map(|verdict| u64::from(narrow(verdict.count))).sum()
    }
}

impl Lesson {
    fn of(lesson: &lessons::Lesson) -> Self {
        Self {
            kind: lesson.kind().to_owned(),
            sessions: narrow(lesson.sessions),
            occurrences: narrow(lesson.occurrences),
            failure: Some(lesson.failure.clone()),
            repair: Some(lesson.repair.clone()),
        }
    }
}

impl Export {
    /// Everything, for this user's own eyes.
    pub fn new(
        project: &Project,
        sessions: &[Summary],
        lessons: &[lessons::Lesson],
        losses: Vec<Loss>,
    ) -> Self {
        Self {
            v: VERSION,
            format: FORMAT.to_owned(),
            project: project.main_root().file_name().unwrap_or_default().display().to_string(),
            exported_at: Utc::now(),
            sessions: sessions.iter().map(Session::of).collect(),
            losses,
            lessons: lessons.iter().map(Lesson::of).collect(),
            recent_verdicts: recent_verdicts(project, sessions),
        }
    }

    /// What may leave the machine.
    pub fn for_sharing(mut self, sharing: Sharing) -> Self {
        withhold_if_secret(&mut self.project);
        for session in &mut self.sessions {
            session.cost = session.cost.as_ref().map(Cost::figures);
            for verdict in &mut session.verdicts {
                withhold_if_secret(&mut verdict.rule);
            }
        }
        for loss in &mut self.losses {
            loss.command.take_if(|command| !sharing.shares(command));
        }
        for lesson in &mut self.lessons {
            lesson.failure.take_if(|failure| !sharing.shares(failure));
            lesson.repair.take_if(|repair| !sharing.shares(repair));
        }
        self.recent_verdicts
            .retain(|verdict| sharing.shares(&verdict.call) && sharing.shares(&verdict.rule));
        self
    }

    /// Leaves out what was over before this day. The lessons stay.
    pub fn keep_since(&mut self, day: NaiveDate) {
        self.sessions.retain(|session| session.ended_at.date_naive() >= day);
        self.losses.retain(|loss| loss.time.date_naive() >= day);
        self.recent_verdicts.retain(|verdict| verdict.time.date_naive() >= day);
    }

    /// Reads a file that `harnesskit export` wrote.
    pub fn read(path: &Path) -> Result<Self, FileError> {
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

fn withhold_if_secret(name: &mut String) {
    if may_hold_secret(name) {
        WITHHELD.clone_into(name);
    }
}

fn recent_verdicts(project: &Project, sessions: &[Summary]) -> Vec<RecentVerdict> {
    let mut all = Vec::new();
    let judged = sessions.iter().rev().filter(|session| !session.verdicts.is_empty());
    for session in judged.take(MAX_VERDICTS) {
        if session.recent_verdicts.is_empty() {
            // A summary of release 0.5 has only the counts, and its log has the calls.
            let records = log::records(&log::file(project, &session.session_id));
            all.extend(records.iter().filter_map(RecentVerdict::of));
        } else {
            all.extend_from_slice(&session.recent_verdicts);
        }
    }
    all.sort_by_key(|verdict| Reverse(verdict.time));
    all.truncate(MAX_VERDICTS);
    all
}
