//! Counts and shows what each preset makes of past calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use harnesskit_base::text;
use harnesskit_guard::{Basis, Finding, RULES};
use harnesskit_project::config::{Action, Preset};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::output::{self, say};

const MAX_HITS: usize = 1000;
const MAX_SHOWN: usize = 15;
/// The actions that are counted, in the order of the table's columns.
const ACTIONS: [Action; 3] = [Action::Block, Action::Ask, Action::Warn];

/// One call, and what the guard has found in it.
pub(super) struct JudgedCall<'a> {
    pub(super) findings: &'a [&'a Finding<'a>],
    /// The guard has looked at the repository as it is today.
    pub(super) has_asked_git: bool,
    /// The shell command as it was typed, if it is one.
    pub(super) typed: Option<&'a str>,
    pub(super) session_id: Option<&'a str>,
    pub(super) time: Option<&'a str>,
}

/// One command that one rule has matched. The session and the time are those of the first match.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hit {
    command: String,
    rule: String,
    verdicts: BTreeMap<Preset, Action>,
    rests_on_todays_state: bool,
    count: u64,
    session_id: Option<String>,
    time: Option<String>,
}

#[derive(Default)]
pub(super) struct Tally {
    calls: usize,
    /// How many verdicts rest on the repository as it is today.
    by_todays_state: usize,
    counts: BTreeMap<(Preset, Action), u64>,
    /// By rule and command.
    hits: BTreeMap<(String, String), Hit>,
}

/// What a rule goes by. A custom rule goes by the call alone.
pub(super) fn basis(rule: &str) -> Basis {
    RULES.iter().find(|known| known.id == rule).map_or(Basis::Call, |known| known.basis)
}

fn action_under(preset: Preset, finding: &Finding) -> Action {
    preset.action(finding.rule).unwrap_or(finding.action).min(finding.ceiling)
}

impl Tally {
    pub(super) fn add(&mut self, call: &JudgedCall) {
        let findings = call.findings;
        self.calls += 1;
        if call.has_asked_git
            || findings.iter().any(|finding| basis(finding.rule) == Basis::Repository)
        {
            self.by_todays_state += 1;
        }
        let strictest =
            findings.iter().max_by_key(|finding| action_under(Preset::Beginner, finding));
        let Some(strictest) = strictest else { return };
        let mut verdicts = BTreeMap::new();
        for &preset in Preset::ALL {
            let actions = findings.iter().map(|finding| action_under(preset, finding));
            let action = actions.max().unwrap_or(Action::Pass);
            *self.counts.entry((preset, action)).or_default() += 1;
            verdicts.insert(preset, action);
        }
        self.add_hit(call, strictest, verdicts);
    }

    fn add_hit(
        &mut self,
        call: &JudgedCall,
        finding: &Finding,
        verdicts: BTreeMap<Preset, Action>,
    ) {
        let command = match call.typed {
            Some(typed) => text::one_line(&harnesskit_shell::outline(typed), 200),
            None => text::one_line(finding.command.as_deref().unwrap_or(""), 200),
        };
        let key = (finding.rule.to_owned(), command.clone());
        if let Some(hit) = self.hits.get_mut(&key) {
            hit.count += 1;
        } else if self.hits.len() < MAX_HITS {
            let hit = Hit {
                command,
                rule: finding.rule.to_owned(),
                verdicts,
                rests_on_todays_state: basis(finding.rule) == Basis::Repository,
                count: 1,
                session_id: call.session_id.map(str::to_owned),
                time: call.time.map(str::to_owned),
            };
            self.hits.insert(key, hit);
        }
    }

    fn count(&self, preset: Preset, action: Action) -> u64 {
        self.counts.get(&(preset, action)).copied().unwrap_or(0)
    }

    /// The strictest first, by the mildest preset's verdict and then by the others'.
    fn hits(&self) -> Vec<&Hit> {
        let mut hits: Vec<&Hit> = self.hits.values().collect();
        hits.sort_by_key(|hit| {
            let actions: Vec<Action> = hit.verdicts.values().rev().copied().collect();
            Reverse((actions, hit.count))
        });
        hits
    }

    pub(super) fn json(&self) -> Value {
        let mut presets = BTreeMap::new();
        for &preset in Preset::ALL {
            let counts = ACTIONS.map(|action| (action, self.count(preset, action)));
            presets.insert(preset, BTreeMap::from(counts));
        }
        json!({
            "calls": self.calls,
            "presets": presets,
            "restOnTodaysState": self.by_todays_state,
            "hits": self.hits(),
        })
    }

    pub(super) fn show(&self, transcripts: usize) {
        say!("{} in {}\n", text::count(self.calls, "call"), text::count(transcripts, "transcript"));
        self.show_counts();
        if !self.hits.is_empty() {
            say!("");
            self.show_hits();
        }
        if self.by_todays_state > 0 {
            say!(
                "\n* The verdict on {}, passes among them, rests on today's state of the repository, not on how it was then.",
                text::count(self.by_todays_state, "call")
            );
        }
    }

    fn show_counts(&self) {
        let mut rows = vec![["", "BLOCK", "ASK", "WARN"].map(String::from)];
        for &preset in Preset::ALL {
            let [blocked, asked, warned] =
                ACTIONS.map(|action| self.count(preset, action).to_string());
            rows.push([preset.to_string(), blocked, asked, warned]);
        }
        output::table(&rows);
    }

    fn show_hits(&self) {
        let mut rows =
            vec![["beginner", "intermediate", "advanced", "rule", "call"].map(String::from)];
        for hit in self.hits().into_iter().take(MAX_SHOWN) {
            rows.push([
                hit.verdicts[&Preset::Beginner].to_string(),
                hit.verdicts[&Preset::Intermediate].to_string(),
                hit.verdicts[&Preset::Advanced].to_string(),
                format!("{}{}", hit.rule, if hit.rests_on_todays_state { "*" } else { "" }),
                format!("{}x {}", hit.count, text::clip(&hit.command, 70)),
            ]);
        }
        output::table(&rows);
        if let Some(more) = output::more(self.hits.len(), MAX_SHOWN) {
            say!("{more}; --json lists them");
        }
    }
}
