//! What the last ten sessions show: repeated errors, features, verdicts, tools and the preset.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use harnesskit_project::config::{Action, Preset};
use harnesskit_project::progress::Feature;
use serde::Serialize;

use super::summary::{Summary, VerdictCount};
use crate::failures::ledger::Failure;
use crate::failures::pattern::is_client_error;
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

/// A count over several sessions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) sum: u64,
    /// How many sessions have a share in it.
    pub(crate) sessions: usize,
}

/// Adds up, for each key, the counts that `of` finds in the sessions.
pub(crate) fn totals<'a, K: Ord, I: IntoIterator<Item = (K, u64)>>(
    sessions: &'a [Summary],
    of: impl Fn(&'a Summary) -> I,
) -> BTreeMap<K, Tally> {
    let mut all: BTreeMap<K, Tally> = BTreeMap::new();
    for session in sessions {
        let mut own: BTreeMap<K, u64> = BTreeMap::new();
        for (key, count) in of(session) {
            *own.entry(key).or_default() += count;
        }
        for (key, count) in own {
            let tally = all.entry(key).or_default();
            tally.sum += count;
            tally.sessions += 1;
        }
    }
    all
}

fn sums<K: Ord + Clone>(
    sessions: &[Summary],
    of: fn(&Summary) -> &BTreeMap<K, u64>,
) -> BTreeMap<K, u64> {
    let all = totals(sessions, |session| of(session).clone());
    all.into_iter().map(|(key, tally)| (key, tally.sum)).collect()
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
        let preset_fit = fit(window, preset, &repeated_errors, &feature_progress);
        Self {
            sessions: window.len(),
            repeated_errors,
            feature_progress,
            guardrail_activity: verdict_counts(window),
            toolkit_use: toolkit_use(window),
            preset_fit,
            lessons: lessons(all, ledger),
        }
    }
}

fn verdict_counts(window: &[Summary]) -> Vec<VerdictCount> {
    let verdicts = totals(window, |session| {
        session.verdicts.iter().map(|verdict| ((&verdict.rule, verdict.action), verdict.count))
    });
    let mut counts = Vec::new();
    for ((rule, action), tally) in verdicts {
        counts.push(VerdictCount { rule: rule.clone(), action, count: tally.sum });
    }
    counts.sort_by_key(|verdict| Reverse(verdict.count));
    counts
}

fn toolkit_use(window: &[Summary]) -> ToolkitUse {
    let time = sums(window, |session| &session.time_ms);
    let whole = time.values().sum::<u64>();
    ToolkitUse {
        skills: sums(window, |session| &session.skills),
        agents: sums(window, |session| &session.agents),
        mcp_tools: sums(window, |session| &session.mcp_tools),
        time_share: time
            .into_iter()
            .filter_map(|(work, ms)| Some((work, (ms * 100 + whole / 2).checked_div(whole)?)))
            .collect(),
    }
}

/// The lessons of the sessions, and those of open failures that only the ledger still knows.
fn lessons(all: &[Summary], ledger: &[Failure]) -> Vec<Lesson> {
    let mut lessons = learn(all);
    for failure in ledger {
        if failure.is_open
            && !failure.fix.is_empty()
            && !has_occurred(all, &failure.fingerprint)
            && let Some(lesson) = Lesson::from_ledger(failure)
        {
            lessons.push(lesson);
        }
    }
    lessons
}

fn has_occurred(sessions: &[Summary], fingerprint: &str) -> bool {
    sessions.iter().rev().any(|session| session.occurrences(fingerprint) > 0)
}

fn repeated(window: &[Summary], ledger: &[Failure]) -> Vec<RepeatedError> {
    let counts = totals(window, |session| {
        session.errors.iter().map(|error| (error.fingerprint.as_str(), error.count))
    });
    let mut all: BTreeMap<&str, RepeatedError> = BTreeMap::new();
    let errors = window.iter().flat_map(|session| &session.errors);
    for error in errors.filter(|error| !error.is_client_error()) {
        let found = all.entry(&error.fingerprint).or_default();
        let tally = counts[error.fingerprint.as_str()];
        found.occurrences = tally.sum;
        found.sessions = tally.sessions;
        found.pattern.clone_from(&error.pattern);
        found.is_open = has_occurred(latest(window, RECENT), &error.fingerprint);
        if error.command.is_some() {
            found.command.clone_from(&error.command);
        }
        if !error.fix.is_empty() {
            found.fix.clone_from(&error.fix);
        }
    }
    for failure in ledger {
        let fingerprint = failure.fingerprint.as_str();
        let is_over = !failure.is_open && !counts.contains_key(fingerprint);
        if is_over || !all.contains_key(fingerprint) && is_client_error(&failure.pattern) {
            continue;
        }
        let found = all.entry(fingerprint).or_insert_with(|| RepeatedError {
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
    repeated.sort_by_key(|error| Reverse((error.sessions, error.occurrences)));
    repeated
}

/// [`Preset::ALL`] has the strictest first.
fn next_stricter(preset: Preset) -> Option<Preset> {
    Some(Preset::ALL[(preset as usize).checked_sub(1)?])
}

fn next_looser(preset: Preset) -> Option<Preset> {
    Preset::ALL.get(preset as usize + 1).copied()
}

/// How often work was put at risk with only a warning, where `stricter` would have stopped it.
fn risky_calls(window: &[Summary], stricter: Preset) -> Tally {
    let mut tally = Tally::default();
    // A verdict on an imported call rests on today's files, and says little about that day's.
    for session in window.iter().filter(|session| !session.imported) {
        let risky = session.verdicts.iter().filter(|verdict| {
            verdict.action == Action::Warn
                && RULES_AGAINST_LOSS.contains(&verdict.rule.as_str())
                && stricter.action(&verdict.rule) >= Some(Action::Ask)
        });
        let calls: u64 = risky.map(|verdict| verdict.count).sum();
        if calls > 0 {
            tally.sum += calls;
            tally.sessions += 1;
        }
    }
    tally
}

fn fit(
    window: &[Summary],
    preset: Preset,
    repeated: &[RepeatedError],
    progress: &FeatureProgress,
) -> PresetFit {
    if let Some(stricter) = next_stricter(preset) {
        let Tally { sum: calls, sessions } = risky_calls(window, stricter);
        if sessions >= RISKY_SESSIONS {
            let reason = format!(
                "{calls} calls in {sessions} sessions risked work, and {stricter} would have stopped them"
            );
            return PresetFit { preset, suggested: Some(stricter), reason };
        }
    }
    let sessions = window.len();
    let is_smooth = sessions == WINDOW
        && window.iter().all(|session| session.verdicts_of(Action::Block) == 0)
        && progress.completed > sessions
        && repeated.iter().all(|error| error.sessions < 2);
    if is_smooth {
        let reason = format!(
            "{sessions} sessions finished {} features, with no block and no repeated error",
            progress.completed
        );
        return PresetFit { preset, suggested: next_looser(preset), reason };
    }
    PresetFit { preset, suggested: None, reason: "nothing speaks for a change".into() }
}
