//! Folds a session's records into its summary, in memory that does not grow with their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use harnesskit_base::text;
use harnesskit_effects as effects;
use harnesskit_hook::ToolKind;
use harnesskit_project::config::Action;
use harnesskit_project::log::{Record, RecordKind};

use super::command_results::{CommandResults, LoggedCall};
use super::summary::{AskCount, RecentVerdict, Sequence, Summary, VERSION, VerdictCount};
use crate::attempt::Attempt;
use crate::lessons::tracker::GuardResponse;
use crate::work::Work;

/// The most keys that one table of a summary takes.
const MAX_KEYS: usize = 1000;
/// How many questions, sequences and commands a summary keeps: the most frequent.
const MAX_KEPT: usize = 40;
/// How many verdicts a summary keeps with their calls: the latest.
const MAX_VERDICTS: usize = 10;
/// A slower command would be felt if a hook ran it after every edit.
const MAX_HOOK_MS: u64 = 3000;
/// A longer pause before a call is the user's break, and no work.
const MAX_PAUSE_MS: u64 = 120_000;
/// A day. It bounds what a damaged duration can add.
const MAX_CALL_MS: u64 = 86_400_000;
/// How many commands in a row make a [`Sequence`].
const SEQUENCE_LENGTH: usize = 3;

/// What the guard asked the user about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Question {
    rule: String,
    command: String,
}

#[derive(Default)]
struct QuestionCounts {
    asked: u64,
    approved: u64,
}

/// Builds a session's [`Summary`] from its log, one record at a time.
#[derive(Default)]
pub struct SummaryBuilder {
    summary: Summary,
    /// The project's root in the main checkout, if it is known.
    root: Option<PathBuf>,
    results: CommandResults,
    verdicts: BTreeMap<(String, Action), u64>,
    asks: BTreeMap<Question, QuestionCounts>,
    /// By id, the calls that the guard has given a verdict on, with its question if it asked.
    judged: BTreeMap<String, Option<Question>>,
    sequences: BTreeMap<Vec<String>, u64>,
    /// The latest commands that succeeded in a row.
    commands: VecDeque<String>,
    has_just_edited: bool,
}

/// The value for `key`, unless the key is new and the table is full.
fn bounded_entry<K: Ord, V: Default>(map: &mut BTreeMap<K, V>, key: K) -> Option<&mut V> {
    (map.len() < MAX_KEYS || map.contains_key(&key)).then(|| map.entry(key).or_default())
}

fn count<K: Ord>(map: &mut BTreeMap<K, u64>, key: K) {
    if let Some(count) = bounded_entry(map, key) {
        *count += 1;
    }
}

fn most_frequent<T>(
    all: impl Iterator<Item = T>,
    count: impl Fn(&T) -> u64,
) -> impl Iterator<Item = T> {
    let mut all: Vec<T> = all.collect();
    all.sort_by_key(|item| Reverse(count(item)));
    all.into_iter().take(MAX_KEPT)
}

/// The command without what only trims its output, which differs from run to run.
fn without_trimming(command: &str) -> &str {
    let end = [" | tail", " | head"]
        .iter()
        .find_map(|pipe| command.rfind(pipe))
        .filter(|at| !command[*at + 2..].contains(['&', ';', '|', '>']));
    command[..end.unwrap_or(command.len())].trim().trim_end_matches(" 2>&1")
}

impl SummaryBuilder {
    /// A builder that names paths from the project's root, so that worktrees teach one lesson.
    pub fn in_project(main_root: &Path) -> Self {
        Self { root: Some(main_root.to_owned()), ..Self::default() }
    }

    /// Adds the log's next record.
    pub fn add(&mut self, record: Record) {
        let summary = &mut self.summary;
        if summary.v == 0 {
            summary.v = VERSION;
            summary.started_at = record.time;
            summary.ended_at = record.time;
            summary.session_id.clone_from(&record.session_id);
            summary.client.clone_from(&record.client);
        }
        let pause = u64::try_from((record.time - summary.ended_at).num_milliseconds()).unwrap_or(0);
        summary.started_at = summary.started_at.min(record.time);
        if record.kind != RecordKind::End {
            summary.ended_at = summary.ended_at.max(record.time);
        }
        match (record.kind, record.name.clone()) {
            (RecordKind::Tool, _) => self.add_call(record, pause),
            (RecordKind::Edit, _) if summary.files_changed.len() < MAX_KEYS => {
                summary.files_changed.extend(record.changed);
            }
            (RecordKind::Verdict, _) => self.add_verdict(record),
            (RecordKind::Skill, Some(name)) => count(&mut summary.skills, name),
            (RecordKind::Check, Some(name)) => {
                let runs = summary.slow_checks_ms.entry(name).or_default();
                if runs.len() < MAX_KEPT
                    && let Some(duration) = record.duration_ms
                {
                    runs.push(duration);
                }
            }
            _ => {}
        }
    }

    fn add_verdict(&mut self, record: Record) {
        let recent = &mut self.summary.recent_verdicts;
        if let Some(verdict) = RecentVerdict::of(&record) {
            recent.push(verdict);
        }
        recent.drain(..recent.len().saturating_sub(MAX_VERDICTS));
        let Some((rule, action)) = record.rules.into_iter().next().zip(record.action) else {
            return;
        };
        let question = match record.matched {
            Some(command) if action == Action::Ask => {
                Some(Question { rule: rule.clone(), command })
            }
            _ => None,
        };
        if let Some(question) = &question
            && let Some(counts) = bounded_entry(&mut self.asks, question.clone())
        {
            counts.asked += 1;
        }
        if let Some(call) = record.verdict_for.and_then(|id| bounded_entry(&mut self.judged, id)) {
            *call = question;
        }
        count(&mut self.verdicts, (rule, action));
    }

    fn add_call(&mut self, record: Record, pause: u64) {
        let effects = effects::of_record(&record);
        let work = Work::with_effects(&record, &effects);
        let failed = record.has_failed();
        self.count_call(&record);
        self.add_time(if failed { Work::Debugging } else { work }, &record, pause);
        self.add_features(&record);
        let guard = self.settle_verdict(&record);

        let command = record.command.as_deref().map(without_trimming);
        let root = record.worktree.as_deref().map(Path::new).or(self.root.as_deref());
        let folder = record.folder.as_deref().unwrap_or("");
        let attempt = Attempt::in_folder(command.unwrap_or(""), folder, root);
        let number = self.summary.tool_calls;
        let call =
            LoggedCall { record: &record, command, attempt: &attempt, effects: &effects, number };
        if failed {
            self.results.add_failure(&call);
        }
        if let Some(file) = record.edited() {
            self.results.add_edit(&call, file);
            self.has_just_edited = true;
        } else if !record.background
            && let Some(command) = command
        {
            if !failed {
                self.results.add_success(&call, guard);
            }
            // What the guard spoke against is never recommended.
            if work != Work::Research && guard == GuardResponse::Silent {
                self.add_command(command, &record);
            }
        }
    }

    fn count_call(&mut self, record: &Record) {
        let summary = &mut self.summary;
        let tool = record.tool.clone().unwrap_or_default();
        summary.worktree.clone_from(&record.worktree);
        summary.tool_calls += 1;
        summary.failed_calls += u64::from(record.has_failed());
        match (record.tool_kind(), record.name.clone()) {
            (ToolKind::Skill, Some(name)) => count(&mut summary.skills, name),
            (ToolKind::Subagent, Some(name)) => count(&mut summary.agents, name),
            (ToolKind::Mcp, _) => count(&mut summary.mcp_tools, tool.clone()),
            _ => {}
        }
        count(&mut summary.tools, tool);
        if summary.files_changed.len() < MAX_KEYS {
            summary.files_changed.extend(record.files().map(str::to_owned));
        }
    }

    /// A call takes its own duration or the time since the record before, whichever is longer.
    fn add_time(&mut self, work: Work, record: &Record, pause: u64) {
        let duration = record.duration_ms.unwrap_or(0).min(MAX_CALL_MS);
        let spent = self.summary.time_ms.entry(work).or_default();
        *spent = spent.saturating_add(duration.max(pause.min(MAX_PAUSE_MS)));
    }

    fn add_features(&mut self, record: &Record) {
        let summary = &mut self.summary;
        for (id, passes) in &record.features {
            if *passes {
                summary.features_failed.remove(id);
                summary.features_completed.insert(id.clone());
            } else {
                summary.features_completed.remove(id);
                summary.features_failed.insert(id.clone());
            }
        }
    }

    /// Looks up the verdict on a call that has run. If that was a question, the user approved.
    fn settle_verdict(&mut self, record: &Record) -> GuardResponse {
        let Some(question) = record.tool_use_id.as_ref().and_then(|id| self.judged.remove(id))
        else {
            return GuardResponse::Silent;
        };
        if let Some(counts) = question.and_then(|question| self.asks.get_mut(&question)) {
            counts.approved += 1;
        }
        GuardResponse::Objected
    }

    fn add_command(&mut self, command: &str, record: &Record) {
        if std::mem::take(&mut self.has_just_edited) {
            self.summary.edit_runs += 1;
            if record.folder.is_none() && record.duration_ms.is_none_or(|ms| ms <= MAX_HOOK_MS) {
                count(&mut self.summary.after_edits, command.to_owned());
            }
        }
        if record.has_failed() {
            // What comes next is a repair, and no part of the routine before it.
            self.commands.clear();
            return;
        }
        // A command that the log has cut is no recipe, but the file that it wrote is.
        let step = match record.changed.first() {
            Some(file) if !text::is_whole(command) => format!("edit {file}"),
            _ => command.to_owned(),
        };
        self.results.add_step(self.summary.tool_calls, step);
        self.extend_sequence(command);
    }

    fn extend_sequence(&mut self, command: &str) {
        // A commit's message differs each time, and the habit is the same.
        let plain =
            command.find("git commit ").map_or(command, |at| &command[..at + "git commit".len()]);
        while self.commands.iter().any(|earlier| earlier == plain)
            || self.commands.len() == SEQUENCE_LENGTH
        {
            self.commands.pop_front();
        }
        self.commands.push_back(text::clip(plain, 160));
        if self.commands.len() == SEQUENCE_LENGTH {
            count(&mut self.sequences, self.commands.clone().into());
        }
    }

    /// The summary, with only the most frequent of its errors, questions and sequences.
    pub fn finish(self) -> Summary {
        let mut summary = self.summary;
        self.results.finish(&mut summary);
        summary.verdicts = self
            .verdicts
            .into_iter()
            .map(|((rule, action), count)| VerdictCount { rule, action, count })
            .collect();
        let asks = self.asks.into_iter().map(|(question, counts)| AskCount {
            rule: question.rule,
            command: question.command,
            asked: counts.asked,
            approved: counts.approved,
        });
        summary.asks = most_frequent(asks, |ask| ask.asked).collect();
        let sequences = self.sequences.into_iter().map(|(steps, count)| Sequence { steps, count });
        summary.sequences = most_frequent(sequences, |sequence| sequence.count).collect();
        summary.after_edits =
            most_frequent(summary.after_edits.into_iter(), |(_, runs)| *runs).collect();
        summary
    }
}
