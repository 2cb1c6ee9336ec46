//! Folds a session's records into its summary, in memory that does not grow with their number.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use harnesskit_base::text;
use harnesskit_effects as effects;
use harnesskit_hook::ToolKind;
use harnesskit_project::config::Action;
use harnesskit_project::log::{Record, RecordKind};

use super::outcomes::{Finished, Outcomes};
use super::summary::{AskCount, RecentVerdict, Sequence, Summary, VERSION, VerdictCount};
use crate::attempt::Attempt;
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

/// Builds a session's [`Summary`] from its log, one record at a time.
#[derive(Default)]
pub struct SummaryBuilder {
    summary: Summary,
    /// The project's root in the main checkout, if it is known.
    root: Option<PathBuf>,
    outcomes: Outcomes,
    verdicts: BTreeMap<(String, Action), u64>,
    asks: BTreeMap<(String, String), (u64, u64)>,
    /// The calls that the guard spoke about, with the rule and command if it asked.
    judged: BTreeMap<String, Option<(String, String)>>,
    sequences: BTreeMap<Vec<String>, u64>,
    commands: VecDeque<String>,
    has_just_edited: bool,
}

/// The value for `key`, unless the key is new and the table is full.
fn bounded_entry<K: Ord, V: Default>(map: &mut BTreeMap<K, V>, key: K) -> Option<&mut V> {
    (map.len() < MAX_KEYS || map.contains_key(&key)).then(|| map.entry(key).or_default())
}

fn count<K: Ord>(map: &mut BTreeMap<K, u64>, key: K) {
    bounded_entry(map, key).into_iter().for_each(|count| *count += 1);
}

fn most_frequent<T>(
    all: impl Iterator<Item = T>,
    count: impl Fn(&T) -> u64,
) -> impl Iterator<Item = T> {
    let mut all: Vec<T> = all.collect();
    all.sort_by_key(|item| std::cmp::Reverse(count(item)));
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

    /// Takes in the log's next record.
    pub fn add(&mut self, record: Record) {
        let summary = &mut self.summary;
        if summary.v == 0 {
            (summary.v, summary.started_at, summary.ended_at) = (VERSION, record.time, record.time);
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
                runs.extend(record.duration_ms.filter(|_| runs.len() < MAX_KEPT));
            }
            _ => {}
        }
    }

    fn add_verdict(&mut self, record: Record) {
        let recent = &mut self.summary.recent_verdicts;
        recent.extend(RecentVerdict::of(&record));
        recent.drain(..recent.len().saturating_sub(MAX_VERDICTS));
        let Some((rule, action)) = record.rules.into_iter().next().zip(record.action) else {
            return;
        };
        let question =
            record.matched.filter(|_| action == Action::Ask).map(|command| (rule.clone(), command));
        if let Some((asked, _)) =
            question.clone().and_then(|key| bounded_entry(&mut self.asks, key))
        {
            *asked += 1;
        }
        if let Some(call) = record.verdict_for.and_then(|id| bounded_entry(&mut self.judged, id)) {
            *call = question;
        }
        count(&mut self.verdicts, (rule, action));
    }

    fn add_call(&mut self, record: Record, pause: u64) {
        let (summary, tool) = (&mut self.summary, record.tool.clone().unwrap_or_default());
        let effects = effects::of_record(&record);
        let (work, failed) = (Work::with_effects(&record, &effects), record.has_failed());
        summary.worktree.clone_from(&record.worktree);
        summary.tool_calls += 1;
        summary.failed_calls += u64::from(failed);
        let spent = summary.time_ms.entry(if failed { Work::Debugging } else { work }).or_default();
        *spent = spent.saturating_add(
            pause.min(MAX_PAUSE_MS).max(record.duration_ms.unwrap_or(0).min(MAX_CALL_MS)),
        );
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
        for (id, passes) in &record.features {
            let (done, failed) = (&mut summary.features_completed, &mut summary.features_failed);
            let (to, from): (_, &mut BTreeSet<_>) =
                if *passes { (done, failed) } else { (failed, done) };
            from.remove(id);
            to.insert(id.clone());
        }
        // A call that the guard asked about and that then ran was approved.
        let judged = record.tool_use_id.as_ref().and_then(|id| self.judged.remove(id));
        if let Some((_, approved)) =
            judged.clone().flatten().and_then(|key| self.asks.get_mut(&key))
        {
            *approved += 1;
        }
        let command = record.command.as_deref().map(without_trimming);
        let root = record.worktree.as_deref().map(Path::new).or(self.root.as_deref());
        let folder = record.folder.as_deref().unwrap_or_default();
        let attempt = Attempt::in_folder(command.unwrap_or_default(), folder, root);
        let number = self.summary.tool_calls;
        let call =
            Finished { record: &record, command, attempt: &attempt, effects: &effects, number };
        if failed {
            self.outcomes.add_failure(&call);
        }
        if let Some(file) = record.edited() {
            self.outcomes.add_edit(&call, file);
            self.has_just_edited = true;
        } else if let Some(command) = command.filter(|_| !record.background) {
            // What the guard spoke against is never recommended.
            if !failed {
                self.outcomes.add_success(&call, judged.is_none());
            }
            if work != Work::Research && judged.is_none() {
                self.add_command(command, &record);
            }
        }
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
            return self.commands.clear();
        }
        // A command that the log has cut is no recipe, but the file that it wrote is.
        let written = record.changed.first().filter(|_| !text::is_whole(command));
        let step = written.map_or_else(|| command.to_owned(), |file| format!("edit {file}"));
        self.outcomes.add_step(self.summary.tool_calls, step);
        // A commit's message differs each time, and the habit is the same.
        let plain =
            command.find("git commit ").map_or(command, |at| &command[..at + "git commit".len()]);
        while self.commands.iter().any(|earlier| earlier == plain) || self.commands.len() == 3 {
            self.commands.pop_front();
        }
        self.commands.push_back(text::clip(plain, 160));
        if self.commands.len() == 3 {
            count(&mut self.sequences, self.commands.clone().into());
        }
    }

    /// The summary, with only the most frequent of its errors, questions and sequences.
    pub fn finish(self) -> Summary {
        let mut summary = self.summary;
        self.outcomes.finish(&mut summary);
        let verdict = |((rule, action), count)| VerdictCount { rule, action, count };
        summary.verdicts = self.verdicts.into_iter().map(verdict).collect();
        let ask =
            |((rule, command), (asked, approved))| AskCount { rule, command, asked, approved };
        summary.asks = most_frequent(self.asks.into_iter().map(ask), |ask| ask.asked).collect();
        let sequence = |(steps, count)| Sequence { steps, count };
        summary.sequences =
            most_frequent(self.sequences.into_iter().map(sequence), |sequence| sequence.count)
                .collect();
        summary.after_edits =
            most_frequent(summary.after_edits.into_iter(), |(_, runs)| *runs).collect();
        summary
    }
}
