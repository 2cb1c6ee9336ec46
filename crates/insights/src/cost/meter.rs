//! Adds up the requests and calls of one session, in memory that does not grow with their number.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use harnesskit_effects as effects;
use harnesskit_hook::ToolKind;
use harnesskit_hook::clients::claude::transcript::{Permission, Usage};
use harnesskit_project::log::Record;

use super::amounts::Cost;
use super::approval;
use crate::attempt::{Attempt, file_name};

// Prices relative to an uncached input token. They are the same for all of Claude's models.
const CACHE_READ: f64 = 0.1;
const SHORT_CACHE_WRITE: f64 = 1.25;
const LONG_CACHE_WRITE: f64 = 2.0;
const OUTPUT: f64 = 5.0;

const SHORT_CACHE_LIFE: TimeDelta = TimeDelta::minutes(5);
const LONG_CONTEXT: u64 = 150_000;
const LARGE_OUTPUT: usize = 10_000;
const CHARACTERS_PER_TOKEN: f64 = 4.0;
/// A call that does next to nothing and still takes this long has waited for the user.
const MIN_WAIT: TimeDelta = TimeDelta::seconds(8);
/// A longer wait is the user's break.
const MAX_WAIT: TimeDelta = TimeDelta::minutes(10);
/// The most sources and commands that one session's cost names.
const MAX_NAMES: usize = 20;
/// Looking with these is quick, unlike a search of the whole disk.
const QUICK_PROGRAMS: &[&str] = &["ls", "cat", "head", "tail", "wc", "test", "which", "git"];

/// A call and its result.
pub struct FinishedCall<'a> {
    /// Its time is when the model made the call.
    pub record: &'a Record,
    /// When it began to run, if the transcript says.
    pub started_at: Option<DateTime<Utc>>,
    /// When its result came.
    pub ended_at: DateTime<Utc>,
    /// The length of its output.
    pub output_characters: usize,
    /// Who let it run.
    pub permission: Permission,
}

/// The main agent or one subagent. Each has a context of its own.
#[derive(Default)]
struct Conversation {
    /// The latest request, which may have more rows to come.
    request: Option<(Usage, DateTime<Utc>)>,
    first_context: u64,
    /// The tokens of large outputs that are in the context, and those that are about to be.
    carried_output: f64,
    new_output: f64,
    last_result: Option<DateTime<Utc>>,
}

/// Builds a session's [`Cost`] from its transcript.
#[derive(Default)]
pub struct CostMeter {
    cost: Cost,
    conversations: BTreeMap<Option<String>, Conversation>,
}

fn add(sum: &mut u64, amount: f64) {
    *sum = sum.saturating_add(amount.round() as u64);
}

impl CostMeter {
    /// Takes in one row about a request to the model.
    pub fn add_request(&mut self, agent: Option<String>, time: DateTime<Utc>, usage: Usage) {
        let (cost, is_main) = (&mut self.cost, agent.is_none());
        let conversation = self.conversations.entry(agent).or_default();
        let previous = conversation.request.as_mut();
        // An answer spans several rows, and the count of its output grows from one to the next.
        if let Some((known, _)) = previous.filter(|(known, _)| known.is_same_request(&usage)) {
            add(&mut cost.tokens, usage.output.saturating_sub(known.output) as f64 * OUTPUT);
            known.output = known.output.max(usage.output);
            return;
        }
        let (context, written) = (usage.context(), usage.cache_written());
        let writing = usage.short_cache_write as f64 * SHORT_CACHE_WRITE
            + usage.long_cache_write as f64 * LONG_CACHE_WRITE;
        let write_price = if written > 0 { writing / written as f64 } else { 1.0 };
        let input = usage.input as f64 + writing + usage.cache_read as f64 * CACHE_READ;
        add(&mut cost.tokens, input + usage.output as f64 * OUTPUT);
        add(&mut cost.long_context, context.saturating_sub(LONG_CONTEXT) as f64 * CACHE_READ);
        match &conversation.request {
            None => {
                conversation.first_context = context;
                add(&mut cost.start_up, input);
                if is_main {
                    cost.first_context = context;
                }
            }
            Some((previous, previous_time)) => {
                add(
                    &mut cost.start_up,
                    conversation.first_context.min(context) as f64 * CACHE_READ,
                );
                let lost = previous.context().saturating_sub(usage.cache_read).min(written);
                if time - *previous_time > SHORT_CACHE_LIFE && lost > previous.context() / 2 {
                    add(&mut cost.expired_cache, lost as f64 * (write_price - CACHE_READ));
                }
                // The context has been compacted, and the old outputs are gone.
                if context < previous.context() / 2 {
                    conversation.carried_output = 0.0;
                }
            }
        }
        let new_output = std::mem::take(&mut conversation.new_output);
        add(
            &mut cost.large_outputs,
            conversation.carried_output * CACHE_READ + new_output * write_price,
        );
        conversation.carried_output += new_output;
        conversation.request = Some((usage, time));
    }

    /// Takes in a call whose result has come.
    pub fn add_call(&mut self, call: &FinishedCall) {
        let (record, cost) = (call.record, &mut self.cost);
        let conversation = self.conversations.entry(record.agent_id.clone()).or_default();
        if let excess @ 1.. = call.output_characters.saturating_sub(LARGE_OUTPUT) {
            conversation.new_output += excess as f64 / CHARACTERS_PER_TOKEN;
            let source = source(record);
            if cost.large_sources.len() < MAX_NAMES || cost.large_sources.contains_key(&source) {
                *cost.large_sources.entry(source).or_default() += excess as u64;
            }
        }
        // Calls of one answer take turns, and waiting for the one before is not this one's doing.
        let turn = conversation.last_result.replace(call.ended_at).unwrap_or(record.time);
        let since_turn =
            |time: DateTime<Utc>| (time - turn.max(record.time)).clamp(TimeDelta::zero(), MAX_WAIT);
        let took = since_turn(call.ended_at);
        let is_late = || took >= MIN_WAIT && is_quick(record);
        let was_asked = match call.permission {
            Permission::Approved | Permission::Refused => true,
            Permission::Unknown => is_late(),
            _ => false,
        };
        if !was_asked {
            if !record.background && record.command.as_deref().is_some_and(polls) {
                add(&mut cost.polling_ms, took.num_milliseconds() as f64);
            }
            return;
        }
        let waited = call.started_at.map(since_turn).or(is_quick(record).then_some(took));
        add(&mut cost.permission_ms, waited.unwrap_or_default().num_milliseconds() as f64);
        for start in record.command.iter().flat_map(|line| approval::harmless_starts(line)) {
            if cost.prompts.len() < MAX_NAMES || cost.prompts.contains_key(&start) {
                let answers = cost.prompts.entry(start).or_default();
                match call.permission {
                    Permission::Refused => answers.refused += 1,
                    _ => answers.approved += 1,
                }
            }
        }
    }

    /// The session's cost.
    pub fn finish(self) -> Cost {
        self.cost
    }
}

/// The tool, or for a shell command its program.
fn source(record: &Record) -> String {
    let program = record.command.as_deref().and_then(|line| {
        let attempt = Attempt::of(line);
        let words = attempt.work().next_back().or(attempt.commands.first())?;
        let length = if ["git", "gh"].contains(&words[0].as_str()) { 2 } else { 1 };
        let name: Vec<&str> = words.iter().take(length).map(|word| file_name(word)).collect();
        Some(name.join(" ")).filter(|name| !name.contains('='))
    });
    program.or(record.tool.clone()).unwrap_or_default()
}

/// Whether the call itself takes no time to speak of.
fn is_quick(record: &Record) -> bool {
    let Some(line) = &record.command else { return record.tool_kind() == ToolKind::Edit };
    let is_lookup = |words: &Vec<String>| match &words[..] {
        [gh, _, verb, ..] if gh == "gh" => ["view", "list"].contains(&verb.as_str()),
        _ => {
            QUICK_PROGRAMS.contains(&words[0].as_str()) && effects::of_text(&words.join(" ")).looks
        }
    };
    !polls(line) && !line.contains(" --log") && Attempt::of(line).commands.iter().all(is_lookup)
}

fn polls(line: &str) -> bool {
    let waits = |(part, _): &(&str, &str)| {
        let part = part.trim_start_matches("do ");
        part.starts_with("sleep ") || part.starts_with("gh ") && part.contains("watch")
    };
    (line.contains("sleep ") || line.contains("watch"))
        && harnesskit_shell::split(line).iter().any(waits)
}
