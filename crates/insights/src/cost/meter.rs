//! Adds up the requests and calls of one session, in memory that does not grow with their number.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use harnesskit_effects as effects;
use harnesskit_hook::ToolKind;
use harnesskit_hook::clients::claude::transcript::{Permission, Usage};
use harnesskit_project::log::Record;

use super::amounts::Cost;
use super::approval;
use crate::attempt::Attempt;
use crate::words::file_name;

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
/// These inspect quickly, unlike a search of the whole disk.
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
    /// Adds one row of the transcript about a request to the model.
    pub fn add_request(&mut self, agent: Option<String>, time: DateTime<Utc>, usage: Usage) {
        let cost = &mut self.cost;
        let is_main = agent.is_none();
        let conversation = self.conversations.entry(agent).or_default();
        // An answer spans several rows, and the count of its output grows from one to the next.
        if let Some((known, _)) = &mut conversation.request
            && known.is_same_request(&usage)
        {
            add(&mut cost.tokens, usage.output.saturating_sub(known.output) as f64 * OUTPUT);
            known.output = known.output.max(usage.output);
            return;
        }
        let context = usage.context();
        let written = usage.cache_written();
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
                let start_up = conversation.first_context.min(context);
                add(&mut cost.start_up, start_up as f64 * CACHE_READ);
                // What was in the cache before, and had to be written to it again.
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

    /// Adds a call whose result has come.
    pub fn add_call(&mut self, call: &FinishedCall) {
        let record = call.record;
        let cost = &mut self.cost;
        let conversation = self.conversations.entry(record.agent_id.clone()).or_default();
        let excess = call.output_characters.saturating_sub(LARGE_OUTPUT);
        if excess > 0 {
            conversation.new_output += excess as f64 / CHARACTERS_PER_TOKEN;
            if let Some(sum) = bounded_entry(&mut cost.large_sources, source(record)) {
                *sum += excess as u64;
            }
        }
        // Calls of one answer take turns, and waiting for the one before is not this one's doing.
        let previous_result = conversation.last_result.replace(call.ended_at);
        let turn = previous_result.unwrap_or(record.time).max(record.time);
        let took = wait_between(turn, call.ended_at);
        let was_asked = match call.permission {
            Permission::Approved | Permission::Refused => true,
            Permission::Unknown => took >= MIN_WAIT && is_quick(record),
            _ => false,
        };
        if !was_asked {
            if !record.background && record.command.as_deref().is_some_and(polls) {
                add(&mut cost.polling_ms, took.num_milliseconds() as f64);
            }
            return;
        }
        let waited = match call.started_at {
            Some(started_at) => wait_between(turn, started_at),
            None if is_quick(record) => took,
            // The wait cannot be told from the call's own time.
            None => TimeDelta::zero(),
        };
        add(&mut cost.permission_ms, waited.num_milliseconds() as f64);
        let Some(line) = &record.command else { return };
        for start in approval::harmless_starts(line) {
            if let Some(answers) = bounded_entry(&mut cost.prompts, start) {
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

/// The value for `name`, unless the name is new and the table is full.
fn bounded_entry<V: Default>(table: &mut BTreeMap<String, V>, name: String) -> Option<&mut V> {
    (table.len() < MAX_NAMES || table.contains_key(&name)).then(|| table.entry(name).or_default())
}

fn wait_between(from: DateTime<Utc>, to: DateTime<Utc>) -> TimeDelta {
    (to - from).clamp(TimeDelta::zero(), MAX_WAIT)
}

/// The tool, or for a shell command its program.
fn source(record: &Record) -> String {
    let program = record.command.as_deref().and_then(main_program);
    program.or(record.tool.clone()).unwrap_or_default()
}

fn main_program(line: &str) -> Option<String> {
    let attempt = Attempt::of(line);
    let words = attempt.main_command()?;
    let length = if ["git", "gh"].contains(&words[0].as_str()) { 2 } else { 1 };
    let name: Vec<&str> = words.iter().take(length).map(|word| file_name(word)).collect();
    Some(name.join(" ")).filter(|name| !name.contains('='))
}

/// Whether the call itself takes no time to speak of.
fn is_quick(record: &Record) -> bool {
    let Some(line) = &record.command else { return record.tool_kind() == ToolKind::Edit };
    !polls(line)
        && !line.contains(" --log")
        && Attempt::of(line).commands.iter().all(|words| is_lookup(words))
}

fn is_lookup(words: &[String]) -> bool {
    match words {
        [gh, _, verb, ..] if gh == "gh" => ["view", "list"].contains(&verb.as_str()),
        _ => {
            QUICK_PROGRAMS.contains(&words[0].as_str()) && effects::of_text(&words.join(" ")).looks
        }
    }
}

fn polls(line: &str) -> bool {
    // Most lines have neither word, and need not be split.
    (line.contains("sleep ") || line.contains("watch"))
        && harnesskit_shell::split(line).iter().any(|(part, _)| waits(part))
}

fn waits(command: &str) -> bool {
    let command = command.trim_start_matches("do ");
    command.starts_with("sleep ") || command.starts_with("gh ") && command.contains("watch")
}
