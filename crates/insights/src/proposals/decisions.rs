//! What the user decided about earlier proposals, in `.harnesskit/insights-history.json`.

use std::path::PathBuf;

use chrono::{DateTime, NaiveDate, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::Project;
use harnesskit_project::progress::{self, text as field};
use serde::Serialize;
use serde_json::{Value, json};

use super::measure::Measure;
use super::proposal::{Identity, Proposal, ProposalKind};
use crate::sessions::analysis::{WINDOW, latest};
use crate::sessions::summary::Summary;

const VERSION: u64 = 1;
/// For this many sessions after a decision, the same proposal is not made again.
const SILENT_SESSIONS: usize = 10;
/// Fewer sessions than this say nothing about a change.
const TRIAL_SESSIONS: usize = 3;

/// What has become of a proposal.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    /// Its change is made.
    Accepted,
    /// The user does not want it.
    Rejected,
    /// Its change was made, and taken back.
    Reverted,
    /// It is left for later.
    Pending,
    /// Its file cannot be changed as proposed.
    Refused,
}

impl Status {
    /// The name in JSON and in the file of decisions.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Rejected => "rejected",
            Self::Reverted => "reverted",
            Self::Pending => "pending",
            Self::Refused => "refused",
        }
    }
}

/// The user's answer to one proposal.
#[derive(Debug, Serialize)]
pub struct Decision {
    /// The proposal's [`Identity::id`].
    pub id: String,
    /// The proposal's [`Identity::kind`].
    #[serde(rename = "type")]
    pub kind: String,
    /// The proposal's [`Identity::target`].
    pub target: String,
    /// The proposal's [`Identity::subject`]. The shell-script HarnessKit kept none, so its
    /// decisions hold for the whole target.
    pub subject: Option<String>,
    /// The proposal's [`Identity::summary`].
    pub summary: String,
    /// The name of a [`Status`]. It stays text, since the file may hold any word.
    status: String,
    /// When it was decided.
    pub time: DateTime<Utc>,
    #[serde(skip)]
    until_session: Option<usize>,
}

/// Whether an applied proposal helped.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Impact<'a> {
    /// The proposal's [`Identity::id`].
    pub id: &'a str,
    /// The proposal's [`Identity::summary`].
    pub summary: &'a str,
    /// What `before` and `after` count, per session.
    pub measure: &'static str,
    /// The mean over the last ten sessions before the change.
    pub before: f64,
    /// The mean over the sessions since, or the last ten of them.
    pub after: f64,
    /// How many sessions have started since the change.
    pub sessions_since: usize,
    /// `None` while it is too early to tell.
    pub helped: Option<bool>,
}

/// The file of decisions. It is meant for git, so each worktree has its own.
pub fn file(project: &Project) -> PathBuf {
    project.root.join(".harnesskit/insights-history.json")
}

/// Every decision, the oldest first.
pub fn read(project: &Project) -> Result<Vec<Decision>, FileError> {
    let path = file(project);
    let json: Option<Value> = files::read_json(&path)?;
    if json.as_ref().is_some_and(|json| json["v"].as_u64() > Some(VERSION)) {
        return Err(FileError::too_new(&path));
    }
    let mut decisions = Vec::new();
    for round in progress::list(&path, json, "history")? {
        for entry in round["proposals"].as_array().into_iter().flatten() {
            decisions.push(Decision::parse(&round, entry));
        }
    }
    Ok(decisions)
}

/// The start of the day on which a round of proposals was decided.
fn day_of(round: &Value) -> Option<DateTime<Utc>> {
    let day: NaiveDate = field(&round["date"]).get(..10)?.parse().ok()?;
    Some(day.and_hms_opt(0, 0, 0)?.and_utc())
}

/// The entry to append to the file's `history`, and the version to give the file.
pub fn entry(proposal: &Identity, status: Status, sessions: usize) -> (Value, u64) {
    let now = Utc::now();
    let mut decided = json!(proposal);
    decided["status"] = status.name().into();
    decided["time"] = json!(now);
    decided["rejectedUntilSession"] =
        json!((status != Status::Accepted).then_some(sessions + SILENT_SESSIONS));
    (json!({"date": now.date_naive(), "sessionCount": sessions, "proposals": [decided]}), VERSION)
}

impl Decision {
    /// A model may have written the entry, so a field of the wrong form counts as absent.
    fn parse(round: &Value, entry: &Value) -> Self {
        let line = |key: &str| text::one_line(&field(&entry[key]), 200);
        let time = field(&entry["time"]).parse().ok().or_else(|| day_of(round));
        Self {
            id: line("id"),
            kind: line("type").to_lowercase(),
            target: line("target"),
            subject: entry["subject"].as_str().map(str::to_owned),
            summary: line("summary"),
            status: line("status").to_lowercase(),
            time: time.unwrap_or(DateTime::UNIX_EPOCH),
            until_session: field(&entry["rejectedUntilSession"]).parse().ok(),
        }
    }

    /// Whether this is what was decided.
    pub fn is(&self, status: Status) -> bool {
        self.status == status.name()
    }

    /// The proposal that was decided on.
    pub fn identity(&self) -> Identity {
        Identity {
            id: self.id.clone(),
            kind: self.kind.clone(),
            target: self.target.clone(),
            subject: self.subject.clone().unwrap_or_default(),
            summary: self.summary.clone(),
        }
    }

    /// The sessions that have started since the decision.
    fn since<'a>(&self, sessions: &'a [Summary]) -> &'a [Summary] {
        &sessions[sessions.partition_point(|session| session.started_at <= self.time)..]
    }

    /// An accepted proposal is silent too: until then, its evidence is from before the change.
    pub(crate) fn silences(&self, proposal: &Proposal, sessions: &[Summary]) -> bool {
        let identity = &proposal.identity;
        if self.kind != identity.kind || self.target != identity.target {
            return false;
        }
        let is_recent = self.since(sessions).len() < SILENT_SESSIONS;
        match &self.subject {
            Some(subject) => *subject == identity.subject && is_recent,
            None => {
                self.is(Status::Rejected)
                    && self.until_session.map_or(is_recent, |until| sessions.len() < until)
            }
        }
    }

    /// Whether the proposal was accepted, and none of `all` decisions has reverted it since.
    fn is_in_force(&self, all: &[Self]) -> bool {
        self.is(Status::Accepted)
            && !all.iter().any(|later| {
                later.id == self.id && later.is(Status::Reverted) && later.time >= self.time
            })
    }

    /// `None` if there is nothing to measure it by.
    fn impact(&self, sessions: &[Summary]) -> Option<Impact<'_>> {
        let measure = Measure::of(ProposalKind::named(&self.kind)?)?;
        let subject = self.subject.as_ref()?;
        let since = self.since(sessions);
        let earlier = &sessions[..sessions.len() - since.len()];
        let before = measure.mean(latest(earlier, WINDOW), subject);
        let after = measure.mean(latest(since, WINDOW), subject);
        Some(Impact {
            id: &self.id,
            summary: &self.summary,
            measure: measure.name(),
            before,
            after,
            sessions_since: since.len(),
            helped: (since.len() >= TRIAL_SESSIONS).then_some(after < before),
        })
    }
}

/// The impacts of the latest applied proposals that have not been reverted.
pub fn impacts<'a>(decisions: &'a [Decision], sessions: &[Summary]) -> Vec<Impact<'a>> {
    let in_force = decisions.iter().rev().filter(|decision| decision.is_in_force(decisions));
    in_force.filter_map(|decision| decision.impact(sessions)).take(WINDOW).collect()
}
