//! What the last ten sessions show: repeated errors, features, verdicts, tools and the preset.

use std::collections::BTreeMap;

use harnesskit_project::config::{Action, Preset};
use harnesskit_project::progress::Feature;
use serde::Serialize;

use super::summary::{Summary, VerdictCount};
use crate::failures::ledger::Failure;
use crate::failures::pattern::is_the_clients;
use crate::lessons::lesson::{Lesson, learn};
use crate::work::Work;

/// How many of the latest sessions are analysed.
pub(crate) const WINDOW: usize = 10;
/// A failure that the latest few sessions did not have is over.
const RECENT: usize = 3;
/// Work has to be at risk in this many sessions to call for a stricter preset.
const RISKY_SESSIONS: usize = 3;
const RULES_AGAINST_LOSS: &[&str] = &[
    "unsaved_delete",
    "git_reset_hard",
    "git_push_force",
    "rm_rf_dangerous",
    "database_destroy",
    "disk_destroy",
    "infra_destroy",
    "remote_delete",
    "other_session",
];

/// What the last ten sessions show.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    /// How many sessions it covers.
    pub sessions: usize,
    /// The errors that happened more than once, those in most sessions first.
    pub repeated_errors: Vec<RepeatedError>,
    /// How far the features have come.
    pub feature_progress: FeatureProgress,
    /// The guard's verdicts, the most frequent first.
    pub guardrail_activity: Vec<VerdictCount>,
    /// What was used, and where the time went.
    pub toolkit_use: ToolkitUse,
    /// Whether another preset would suit better.
    pub preset_fit: PresetFit,
    /// The failures that have a repair, from all sessions and not only the last ten.
    pub lessons: Vec<Lesson>,
}

/// An error that happened more than once.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepeatedError {
    /// Its latest error line, or the command and its exit code.
    pub pattern: String,
    /// What recognises it when it happens again.
    pub fingerprint: String,
    /// How often it happened.
    pub occurrences: u64,
    /// In how many sessions.
    pub sessions: usize,
    /// One of the last three sessions had it, or only the ledger knows it and has it as open.
    pub is_open: bool,
    /// The command that last failed with it.
    pub command: Option<String>,
    /// The commands and edits after which that command passed.
    pub fix: Vec<String>,
    /// The ledger's note on how to avoid it, or empty.
    pub prevention: String,
}

/// Counts of the project's features.
#[derive(Debug, Serialize)]
pub struct FeatureProgress {
    /// All that are listed.
    pub total: usize,
    /// Those that pass now.
    pub done: usize,
    /// Those finished in these sessions.
    pub completed: usize,
    /// Those set back from passing in these sessions.
    pub failed: usize,
}

/// What the sessions used, and what they spent their time on.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolkitUse {
    /// The uses of each skill.
    pub skills: BTreeMap<String, u64>,
    /// The runs of each agent.
    pub agents: BTreeMap<String, u64>,
    /// The calls of each MCP tool.
    pub mcp_tools: BTreeMap<String, u64>,
    /// Each kind of work's share of the time, in percent.
    pub time_share: BTreeMap<Work, u64>,
}

/// Whether the sessions speak for a stricter or a looser preset.
#[derive(Debug, Serialize)]
pub struct PresetFit {
    /// The one in use.
    pub preset: Preset,
    /// The neighbouring one that would fit better, if any.
    pub suggested: Option<Preset>,
    /// The evidence, as a clause for the user.
    pub reason: String,
}

pub(crate) fn latest(sessions: &[Summary], count: usize) -> &[Summary] {
    &sessions[sessions.len().saturating_sub(count)..]
}

/// For each key: its sum, and the number of sessions that have it.
pub(crate) fn totals<'a, K: Ord, I: IntoIterator<Item = (K, u64)>>(
    sessions: &'a [Summary],
    of: impl Fn(&'a Summary) -> I,
) -> BTreeMap<K, (u64, usize)> {
    let mut all: BTreeMap<K, (u64, usize)> = BTreeMap::new();
    for session in sessions {
        let mut own: BTreeMap<K, u64> = BTreeMap::new();
        of(session).into_iter().for_each(|(key, count)| *own.entry(key).or_default() += count);
        for (key, count) in own {
            let total = all.entry(key).or_default();
            *total = (total.0 + count, total.1 + 1);
        }
    }
    all
}

fn sums<K: Ord + Clone>(
    sessions: &[Summary],
    of: fn(&Summary) -> &BTreeMap<K, u64>,
) -> BTreeMap<K, u64> {
    totals(sessions, |session| of(session).clone())
        .into_iter()
        .map(|(key, (sum, _))| (key, sum))
        .collect()
}

impl Analysis {
    /// Analyses the last ten of `all`, which has the latest session last.
    pub fn of(all: &[Summary], ledger: &[Failure], features: &[Feature], preset: Preset) -> Self {
        let window = latest(all, WINDOW);
        let repeated_errors = repeated(window, ledger);
        let feature_progress = FeatureProgress {
            total: features.len(),
            done: features.iter().filter(|feature| feature.passes).count(),
            completed: window.iter().map(|session| session.features_completed.len()).sum(),
            failed: window.iter().map(|session| session.features_failed.len()).sum(),
        };
        let verdicts = totals(window, |session| {
            session
                .verdicts
                .iter()
                .map(|verdict| ((verdict.rule.clone(), verdict.action), verdict.count))
        });
        let mut guardrail_activity: Vec<VerdictCount> = verdicts
            .into_iter()
            .map(|((rule, action), (count, _))| VerdictCount { rule, action, count })
            .collect();
        guardrail_activity.sort_by_key(|verdict| std::cmp::Reverse(verdict.count));
        let time = sums(window, |session| &session.time_ms);
        let whole = time.values().sum::<u64>();
        let toolkit_use = ToolkitUse {
            skills: sums(window, |session| &session.skills),
            agents: sums(window, |session| &session.agents),
            mcp_tools: sums(window, |session| &session.mcp_tools),
            time_share: time
                .into_iter()
                .filter_map(|(work, ms)| Some((work, (ms * 100 + whole / 2).checked_div(whole)?)))
                .collect(),
        };
        let preset_fit = fit(window, preset, &repeated_errors, &feature_progress);
        Self {
            sessions: window.len(),
            repeated_errors,
            feature_progress,
            guardrail_activity,
            toolkit_use,
            preset_fit,
            lessons: lessons(all, ledger),
        }
    }
}

fn lessons(all: &[Summary], ledger: &[Failure]) -> Vec<Lesson> {
    let is_forgotten = |failure: &&Failure| {
        failure.is_open
            && !failure.fix.is_empty()
            && all.iter().rev().all(|session| session.occurrences(&failure.fingerprint) == 0)
    };
    let mut lessons = learn(all);
    lessons.extend(ledger.iter().filter(is_forgotten).filter_map(Lesson::from_ledger));
    lessons
}

fn repeated(window: &[Summary], ledger: &[Failure]) -> Vec<RepeatedError> {
    let counts = totals(window, |session| {
        session.errors.iter().map(|error| (error.fingerprint.as_str(), error.count))
    });
    let mut all: BTreeMap<&str, RepeatedError> = BTreeMap::new();
    let errors = window.iter().flat_map(|session| &session.errors);
    for error in errors.filter(|error| !error.is_the_clients()) {
        let found = all.entry(&error.fingerprint).or_default();
        (found.occurrences, found.sessions) = counts[error.fingerprint.as_str()];
        (found.pattern, found.command) =
            (error.pattern.clone(), error.command.clone().or(found.command.take()));
        found.is_open = latest(window, RECENT)
            .iter()
            .any(|session| session.occurrences(&error.fingerprint) > 0);
        if !error.fix.is_empty() {
            found.fix.clone_from(&error.fix);
        }
    }
    for failure in ledger
        .iter()
        .filter(|failure| failure.is_open || counts.contains_key(failure.fingerprint.as_str()))
    {
        if !all.contains_key(failure.fingerprint.as_str()) && is_the_clients(&failure.pattern) {
            continue;
        }
        let found = all.entry(&failure.fingerprint).or_insert_with(|| RepeatedError {
            pattern: failure.pattern.clone(),
            occurrences: failure.occurrences,
            sessions: failure.least_sessions(),
            is_open: true,
            ..RepeatedError::default()
        });
        found.prevention.clone_from(&failure.prevention);
        if found.fix.is_empty() {
            found.fix.clone_from(&failure.fix);
        }
    }
    let named = all
        .into_iter()
        .map(|(fingerprint, error)| RepeatedError { fingerprint: fingerprint.into(), ..error });
    let mut repeated: Vec<RepeatedError> = named.filter(|error| error.occurrences > 1).collect();
    repeated.sort_by_key(|error| std::cmp::Reverse((error.sessions, error.occurrences)));
    repeated
}

/// How often work was put at risk in a way that the next stricter preset would have stopped.
fn risk(window: &[Summary], preset: Preset) -> Option<String> {
    let stricter = Preset::ALL[(preset as usize).checked_sub(1)?];
    let is_risk = |verdict: &&VerdictCount| {
        verdict.action == Action::Warn
            && RULES_AGAINST_LOSS.contains(&verdict.rule.as_str())
            && stricter.action(&verdict.rule) >= Some(Action::Ask)
    };
    // A verdict on an imported call rests on today's files, and says little about that day's.
    let watched = window.iter().filter(|session| !session.imported);
    let counts: Vec<u64> = watched
        .map(|session| session.verdicts.iter().filter(is_risk).map(|verdict| verdict.count).sum())
        .filter(|calls| *calls > 0)
        .collect();
    let (calls, sessions) = (counts.iter().sum::<u64>(), counts.len());
    (sessions >= RISKY_SESSIONS).then(|| {
        format!("{calls} calls in {sessions} sessions risked work, and {stricter} would have stopped them")
    })
}

fn fit(
    window: &[Summary],
    preset: Preset,
    repeated: &[RepeatedError],
    progress: &FeatureProgress,
) -> PresetFit {
    let verdicts = |action| window.iter().map(|session| session.verdicts_of(action)).sum::<u64>();
    let (sessions, risk) = (window.len(), risk(window, preset));
    let is_smooth = sessions == WINDOW
        && verdicts(Action::Block) == 0
        && progress.completed > sessions
        && repeated.iter().all(|error| error.sessions < 2);
    let (suggested, reason) = match risk {
        Some(reason) => ((preset as usize).checked_sub(1), reason),
        None if is_smooth => (
            Some(preset as usize + 1),
            format!(
                "{sessions} sessions finished {} features, with no block and no repeated error",
                progress.completed
            ),
        ),
        None => (None, "nothing speaks for a change".into()),
    };
    PresetFit { preset, suggested: suggested.and_then(|at| Preset::ALL.get(at).copied()), reason }
}
