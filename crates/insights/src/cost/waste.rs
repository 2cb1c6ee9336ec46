//! Ranks the kinds of waste, and says what to do about each.

use std::cmp::Reverse;

use harnesskit_base::text;
use serde::Serialize;

use super::amounts::Cost;

/// Less than this is not worth anyone's attention.
const MIN_PERCENT: u64 = 2;
const MIN_MINUTES: u64 = 5;
/// The client's own prompt and tools take about this much, and no user can trim them.
const LEAN_FIRST_CONTEXT: u64 = 20_000;

/// One kind of waste.
#[derive(Debug, Serialize)]
pub struct Waste {
    /// The field of [`Cost`] that it comes from.
    pub id: &'static str,
    /// What it is.
    pub what: String,
    /// Its share of all tokens, if it is about tokens.
    pub percent: Option<u64>,
    /// Its length, if it is about time.
    pub minutes: Option<u64>,
    /// The one thing to do about it.
    pub advice: String,
}

impl Waste {
    /// `None` if it is too small a share of `all` tokens to mention.
    fn of_tokens(
        id: &'static str,
        tokens: u64,
        all: u64,
        what: &str,
        advice: &str,
    ) -> Option<Self> {
        let percent = (100.0 * tokens as f64 / all.max(1) as f64).round().min(100.0) as u64;
        (percent >= MIN_PERCENT).then(|| Self {
            id,
            what: what.to_owned(),
            percent: Some(percent),
            minutes: None,
            advice: advice.to_owned(),
        })
    }

    /// `None` if it is too short to mention.
    fn of_time(id: &'static str, milliseconds: u64, what: &str, advice: &str) -> Option<Self> {
        let minutes = milliseconds / 60_000;
        (minutes >= MIN_MINUTES).then(|| Self {
            id,
            what: what.to_owned(),
            percent: None,
            minutes: Some(minutes),
            advice: advice.to_owned(),
        })
    }

    /// Such as `8%` or `25 min`.
    pub fn amount(&self) -> String {
        match (self.percent, self.minutes.unwrap_or(0)) {
            (Some(percent), _) => format!("{percent}%"),
            (None, minutes @ ..180) => format!("{minutes} min"),
            (None, minutes) => format!("{} h", (minutes + 30) / 60),
        }
    }
}

/// The sum of `costs`, which has the latest last, and its waste: first of tokens and then of time,
/// each with the largest first.
pub fn rank<'a>(costs: impl IntoIterator<Item = &'a Cost>) -> (Cost, Vec<Waste>) {
    let mut sum = Cost::default();
    for cost in costs {
        sum.add(cost);
    }
    let source = sum.large_sources.iter().max_by_key(|(_, characters)| **characters);
    let large_outputs = source.map_or("Outputs over 10,000 characters".into(), |(source, _)| {
        format!("Outputs over 10,000 characters, most from {}", text::code(source, 40))
    });
    let all = [
        Waste::of_tokens(
            "startUp",
            if sum.first_context > LEAN_FIRST_CONTEXT { sum.start_up } else { 0 },
            sum.tokens,
            &format!("The start-up context, lately {},000 tokens", sum.first_context / 1000),
            "Run `/context` in a new session, and remove the largest thing that you do not need.",
        ),
        Waste::of_tokens(
            "longContext",
            sum.long_context,
            sum.tokens,
            "Context past 150,000 tokens",
            "Run `/clear` when you turn to another task.",
        ),
        Waste::of_tokens(
            "expiredCache",
            sum.expired_cache,
            sum.tokens,
            "Caches that expired in a pause",
            "Run `/compact` before a break in a long session.",
        ),
        Waste::of_tokens(
            "largeOutputs",
            sum.large_outputs,
            sum.tokens,
            &large_outputs,
            "Tell Claude in CLAUDE.md to search first, and to read only the part that it needs.",
        ),
        Waste::of_time(
            "permissionMs",
            sum.permission_ms,
            "Waiting for your permission",
            "Add a Notification hook with `/hooks`, so that you notice when Claude waits.",
        ),
        Waste::of_time(
            "pollingMs",
            sum.polling_ms,
            "Sleeping and polling",
            "Tell Claude in CLAUDE.md to wait for CI and servers in the background.",
        ),
    ];
    let mut ranked: Vec<Waste> = all.into_iter().flatten().collect();
    ranked.sort_by_key(|waste| Reverse((waste.percent, waste.minutes)));
    (sum, ranked)
}
