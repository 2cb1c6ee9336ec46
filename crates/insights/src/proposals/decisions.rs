//! What the user decided about earlier proposals, in `.harnesskit/insights-history.json`.

use std::path::PathBuf;

use chrono::{DateTime, NaiveDate, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::Project;
use harnesskit_project::progress::{self, text as field};
use serde::Serialize;
use serde_json::{Value, json};

use super::measure::measure;
use super::proposal::{Identity, Proposal};
use crate::sessions::analysis::{WINDOW, latest};
use crate::sessions::summary::Summary;

const VERSION: u64 = 1;
/// For this many sessions after a decision, the same proposal is not made again.
const SILENT_SESSIONS: usize = 10;
/// Fewer sessions than this say nothing about a change.
const TRIAL_SESSIONS: usize = 3;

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
    /// `accepted`, `rejected` or `reverted`.
    pub status: String,
    /// When it was decided.
    pub time: DateTime<Utc>,
    #[serde(skip)]
    until_session: Option<usize>,
}

/// Whether an applied proposal helped.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome<'a> {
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
    let rounds = progress::list(&path, json, "history")?;
    let decision = |round: &Value, entry: &Value| {
        let line = |key: &str| text::one_line(&field(&entry[key]), 200);
        let day = || {
            Some(
                field(&round["date"])
                    .get(..10)?
                    .parse::<NaiveDate>()
                    .ok()?
                    .and_hms_opt(0, 0, 0)?
                    .and_utc(),
            )
        };
        Decision {
            id: line("id"),
            kind: line("type").to_lowercase(),
            target: line("target"),
            subject: entry["subject"].as_str().map(str::to_owned),
            summary: line("summary"),
            status: line("status").to_lowercase(),
            time: field(&entry["time"]).parse().ok().or_else(day).unwrap_or_default(),
            until_session: field(&entry["rejectedUntilSession"]).parse().ok(),
        }
    };
    let all = rounds.iter().flat_map(|round| {
        round["proposals"].as_array().into_iter().flatten().map(move |entry| (round, entry))
    });
    Ok(all.map(|(round, entry)| decision(round, entry)).collect())
}

/// The entry to append to the file's `history`, and the version to give the file.
pub fn entry(proposal: &Identity, status: &str, sessions: usize) -> (Value, u64) {
    let (mut decided, now) = (json!(proposal), Utc::now());
    (decided["status"], decided["time"]) = (status.into(), json!(now));
    decided["rejectedUntilSession"] =
        json!((status != "accepted").then_some(sessions + SILENT_SESSIONS));
    (json!({"date": now.date_naive(), "sessionCount": sessions, "proposals": [decided]}), VERSION)
}

impl Decision {
    /// The proposal that was decided on.
    pub fn identity(&self) -> Identity {
        let [id, kind, target, summary] =
            [&self.id, &self.kind, &self.target, &self.summary].map(String::clone);
        Identity { id, kind, target, summary, subject: self.subject.clone().unwrap_or_default() }
    }

    fn since<'a>(&self, sessions: &'a [Summary]) -> &'a [Summary] {
        &sessions[sessions.partition_point(|session| session.started_at <= self.time)..]
    }

    /// An accepted proposal is silent too: until then, its evidence is from before the change.
    pub(crate) fn silences(&self, proposal: &Proposal, sessions: &[Summary]) -> bool {
        let identity = &proposal.identity;
        let is_recent = self.since(sessions).len() < SILENT_SESSIONS;
        self.kind == identity.kind
            && self.target == identity.target
            && match &self.subject {
                Some(subject) => *subject == identity.subject && is_recent,
                None => {
                    self.status == "rejected"
                        && self.until_session.map_or(is_recent, |until| sessions.len() < until)
                }
            }
    }
}

/// The outcomes of the latest applied proposals that have not been reverted.
pub fn outcomes<'a>(decisions: &'a [Decision], sessions: &[Summary]) -> Vec<Outcome<'a>> {
    let stands = |decision: &&Decision| {
        decision.status == "accepted"
            && !decisions.iter().any(|later| {
                later.id == decision.id && later.status == "reverted" && later.time >= decision.time
            })
    };
    let outcome = |decision: &'a Decision| {
        let (measure, of) = measure(&decision.kind)?;
        let (subject, since) = (decision.subject.as_ref()?, decision.since(sessions));
        let mean = |all: &[Summary]| {
            let all = latest(all, WINDOW);
            (all.iter().map(|session| of(session, subject)).sum::<u64>() as f64
                / all.len().max(1) as f64
                * 10.0)
                .round()
                / 10.0
        };
        let (before, after) = (mean(&sessions[..sessions.len() - since.len()]), mean(since));
        let helped = (since.len() >= TRIAL_SESSIONS).then_some(after < before);
        Some(Outcome {
            id: &decision.id,
            summary: &decision.summary,
            measure,
            before,
            after,
            sessions_since: since.len(),
            helped,
        })
    };
    decisions.iter().rev().filter(stands).filter_map(outcome).take(WINDOW).collect()
}
