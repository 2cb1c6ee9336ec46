//! What the page of `harnesskit report` shows, from one export or from several.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use harnesskit_hook::clients;
use harnesskit_project::config::Action;
use serde_json::{Value, json};

use super::charts;
use super::figures::{Export, Lesson, Loss, MAX_VERDICTS, Session};
use crate::cost::{self, Waste};

const MAX_ROWS: usize = 10;

/// The page's data. Each export has the name of its file. What several of them hold counts once,
/// as the latest has it.
pub fn data(exports: &[(String, Export)]) -> Value {
    let mut latest_first = Vec::from_iter(exports);
    latest_first.sort_by_key(|(_, export)| Reverse(export.exported_at));
    let mut seen = BTreeSet::new();
    let mut people = Vec::new();
    let mut sessions = Vec::new();
    let mut losses = Vec::new();
    let mut lessons = Vec::new();
    for (name, export) in latest_first {
        let own: Vec<&Session> =
            export.sessions.iter().filter(|session| seen.insert(&session.id)).collect();
        let own_losses: Vec<&Loss> =
            export.losses.iter().filter(|loss| seen.insert(&loss.id)).collect();
        // Lessons come from a whole history, so an earlier export of the same one adds none.
        if own.len() == export.sessions.len() {
            lessons.extend(&export.lessons);
        }
        if !own.is_empty() || !own_losses.is_empty() {
            let mut person = totals(&own, &own_losses);
            person["name"] = json!(name);
            person["project"] = json!(export.project);
            people.push(person);
        }
        sessions.extend(own);
        losses.extend(own_losses);
    }
    people.sort_by_key(|person| person["name"].to_string());
    sessions.sort_by_key(|session| session.started_at);
    losses.sort_by_key(|loss| Reverse(loss.time));
    let (_, waste) = cost::rank(sessions.iter().flat_map(|session| &session.cost));
    json!({
        "totals": totals(&sessions, &losses),
        "firstDay": sessions.first().map(|session| session.started_at.date_naive()),
        "lastDay": sessions.last().map(|session| session.started_at.date_naive()),
        "people": people,
        "clients": by_client(&sessions),
        "losses": losses.iter().copied().take(MAX_ROWS).map(loss_row).collect::<Value>(),
        "rules": rules(&sessions),
        "verdicts": verdicts(exports),
        "lessonCount": lessons.len(),
        "lessons": merged(&lessons),
        "waste": waste.iter().map(waste_row).collect::<Value>(),
        "charts": charts::all(&sessions),
    })
}

fn loss_row(loss: &Loss) -> Value {
    json!({"day": loss.time.date_naive(), "id": loss.id, "files": loss.files, "command": loss.command})
}

fn waste_row(waste: &Waste) -> Value {
    let mut json = json!(waste);
    json["amount"] = waste.amount().into();
    json
}

/// How many calls were blocked or asked about.
fn stopped(sessions: &[&Session]) -> u64 {
    sessions
        .iter()
        .map(|session| session.verdicts_of(Action::Block) + session.verdicts_of(Action::Ask))
        .sum()
}

fn totals(sessions: &[&Session], losses: &[&Loss]) -> Value {
    let (imported, live): (Vec<&Session>, Vec<&Session>) =
        sessions.iter().partition(|session| session.imported);
    let (cost, _) = cost::rank(sessions.iter().flat_map(|session| &session.cost));
    json!({
        "sessions": sessions.len(),
        "losses": losses.len(),
        "filesSaved": losses.iter().map(|loss| u64::from(loss.files)).sum::<u64>(),
        "stopped": stopped(&live),
        "stoppedInReplay": stopped(&imported),
        "tokens": cost.tokens,
        "tokensShown": abbreviated(cost.tokens),
    })
}

/// One row for each client that has run a session.
fn by_client(sessions: &[&Session]) -> Value {
    let mut grouped: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    for session in sessions {
        grouped
            .entry(session.client.as_deref().unwrap_or(clients::DEFAULT.name()))
            .or_default()
            .push(session);
    }
    grouped.into_iter().map(|(name, own)| client_row(name, &own)).collect()
}

fn client_row(name: &str, sessions: &[&Session]) -> Value {
    json!({
        "client": name,
        "title": clients::named(name).map_or(name, |client| client.title()),
        "sessions": sessions.len(),
        "toolCalls": sessions.iter().map(|session| u64::from(session.tool_calls)).sum::<u64>(),
        "failedCalls": sessions.iter().map(|session| u64::from(session.failed_calls)).sum::<u64>(),
        "stopped": stopped(sessions),
    })
}

/// Such as `12.5 M`.
fn abbreviated(number: u64) -> String {
    let units = [(1e9, "B"), (1e6, "M"), (1e3, "k")];
    let unit = units.iter().find(|(size, _)| number as f64 >= *size);
    unit.map_or(number.to_string(), |(size, name)| format!("{:.1} {name}", number as f64 / size))
}

/// The rules that spoke most often.
fn rules(sessions: &[&Session]) -> Value {
    let mut counts: BTreeMap<(&str, Action), u64> = BTreeMap::new();
    for verdict in sessions.iter().flat_map(|session| &session.verdicts) {
        let count = counts.entry((&verdict.rule, verdict.action)).or_default();
        *count = count.saturating_add(verdict.count);
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|((_, action), count)| Reverse((*action, *count)));
    counts
        .into_iter()
        .take(MAX_ROWS)
        .map(|((rule, action), count)| json!({"rule": rule, "action": action, "count": count}))
        .collect()
}

fn verdicts(exports: &[(String, Export)]) -> Value {
    let mut all: Vec<_> = exports.iter().flat_map(|(_, export)| &export.recent_verdicts).collect();
    all.sort_by_key(|verdict| Reverse((verdict.time, &verdict.call)));
    all.dedup();
    let rows = all.into_iter().take(MAX_VERDICTS).map(|verdict| {
        json!({
            "day": verdict.time.date_naive(),
            "action": verdict.action,
            "rule": verdict.rule,
            "call": verdict.call,
        })
    });
    rows.collect()
}

/// Lessons with the same repair become one. Those without their text are summed up by kind.
fn merged(lessons: &[&Lesson]) -> Vec<Lesson> {
    let mut all: BTreeMap<(&str, Option<&str>), Lesson> = BTreeMap::new();
    for &lesson in lessons {
        let key = (lesson.kind.as_str(), lesson.repair.as_deref());
        if let Some(known) = all.get_mut(&key) {
            known.sessions = known.sessions.saturating_add(lesson.sessions);
            known.occurrences = known.occurrences.saturating_add(lesson.occurrences);
        } else {
            all.insert(key, lesson.clone());
        }
    }
    let mut all = Vec::from_iter(all.into_values());
    all.sort_by_key(|lesson| Reverse((lesson.sessions, lesson.occurrences)));
    all
}
