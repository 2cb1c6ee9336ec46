//! Which rules the logged calls have used.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use harnesskit_base::text;
use harnesskit_project::{Project, log};
use harnesskit_shell::words;

use super::broad_rules::{can_run_any_program, runs_anything};
use super::matcher::Matcher;
use super::request::PermissionRequest;
use super::rule::{Pattern, Rule};
use crate::ledger::AuditLedger;
use crate::settings::{Entry, List, Scope, Settings};

/// More than this is no narrowing that a person can check.
const MAX_NARROW: usize = 20;
/// A hundred years. It keeps a huge setting from overflowing a date.
const MAX_DAYS: u64 = 36_500;
/// What follows these decides whether they are harmless, so only the whole command will do.
const SOMETIMES_DESTRUCTIVE: &[(&[&str], &[&str])] = &[
    (
        &["git"],
        &[
            "clean", "reset", "checkout", "restore", "config", "push", "branch", "stash", "rm",
            "worktree",
        ],
    ),
    (&["docker", "podman"], &["rm", "rmi", "system", "volume"]),
    (&["sudo", "doas", "rm"], &[]),
];

/// How the rules were used in the last `days` days.
#[derive(Default)]
pub(crate) struct Usage {
    days: u64,
    /// By entry: whether it has been there for all those days. Empty if the log is shorter.
    is_old: Vec<bool>,
    /// By entry that was used in them: the narrow rules that would have been enough.
    used: BTreeMap<usize, BTreeSet<Pattern>>,
}

impl Usage {
    pub(crate) fn read(
        project: &Project,
        settings: &Settings,
        matcher: &Matcher,
        ledger: &AuditLedger,
        days: u64,
    ) -> Self {
        let since = Utc::now() - TimeDelta::days(days.min(MAX_DAYS).cast_signed());
        let mut usage = Self { days, ..Self::default() };
        let mut seen = HashSet::new();
        let mut log_covers_period = false;
        for (changed, file) in log::all(project) {
            if changed < since && log_covers_period {
                continue;
            }
            for record in log::records(&file) {
                if record.time <= since {
                    log_covers_period = true;
                } else if let Some(request) = PermissionRequest::from_record(project, &record)
                    && seen.insert(request.clone())
                {
                    usage.add(settings, matcher, &request);
                    // A rule may also name the tool itself, and not the one whose rules it shares.
                    let tool = record.tool.unwrap_or_default();
                    usage.add(
                        settings,
                        matcher,
                        &PermissionRequest { tool, subject: String::new() },
                    );
                }
            }
        }
        // A project that has lain idle says nothing about its rules.
        if log_covers_period && !seen.is_empty() {
            usage.is_old = settings
                .entries
                .iter()
                .map(|entry| predates(settings, ledger, entry, since))
                .collect();
        }
        usage
    }

    fn add(&mut self, settings: &Settings, matcher: &Matcher, request: &PermissionRequest) {
        for (at, command) in matcher.matching_entries(request) {
            let rule = &settings.entries[at].rule;
            let patterns = self.used.entry(at).or_default();
            if patterns.len() <= MAX_NARROW
                && runs_anything(rule)
                && let Some(pattern) = narrow(&command, rule.start())
            {
                patterns.insert(pattern);
            }
        }
    }

    /// The number of days, if this allow rule has been there and unused for all of them.
    pub(crate) fn unused_for(&self, settings: &Settings, at: usize) -> Option<u64> {
        let entry = &settings.entries[at];
        // The user's own rules serve other projects too, and the log holds no PowerShell commands.
        let is_seen = matches!(settings.source(entry).scope, Scope::Local | Scope::Project)
            && entry.rule.tool != "PowerShell";
        (entry.list == List::Allow
            && is_seen
            && self.is_old.get(at) == Some(&true)
            && !self.used.contains_key(&at))
        .then_some(self.days)
    }

    /// The narrow rules that would have done for a wildcard. Each allows only what that allows.
    pub(crate) fn narrowed(&self, settings: &Settings, at: usize) -> Option<Vec<String>> {
        let wide = &settings.entries[at].rule;
        let mut rules = Vec::new();
        for pattern in self.used.get(&at)? {
            let rule = Rule { tool: "Bash".into(), pattern: pattern.clone() };
            if wide.covers(&rule) {
                let end = if matches!(pattern, Pattern::Prefix(_)) { " *" } else { "" };
                rules.push(format!("Bash({}{end})", rule.start()));
            }
        }
        (1..=MAX_NARROW).contains(&rules.len()).then_some(rules)
    }
}

/// A rule with no date is older than the ledger.
fn predates(settings: &Settings, ledger: &AuditLedger, entry: &Entry, time: DateTime<Utc>) -> bool {
    let since = ledger.origin(settings, entry).and_then(|origin| origin.since);
    since.is_none_or(|since| since <= time)
}

/// The shortest start of `command`, longer than `wide`, that does not leave any program open.
fn narrow(command: &str, wide: &str) -> Option<Pattern> {
    let all = words(command);
    let plain_words = all.iter().take_while(|word| is_plain(word)).count();
    let lengths = words(wide).len() + 1..=plain_words;
    let start = lengths.map(|length| &all[..length]).find(|start| is_narrow_enough(start))?;
    let needs_whole_command = SOMETIMES_DESTRUCTIVE.iter().any(|(programs, verbs)| {
        programs.contains(&all[0])
            && (verbs.is_empty() || all.get(1).is_some_and(|verb| verbs.contains(verb)))
    });
    if needs_whole_command && plain_words < all.len() {
        return None;
    }
    let text = if needs_whole_command { all.join(" ") } else { start.join(" ") };
    if !text::is_whole(&text) {
        return None;
    }
    Some(if needs_whole_command { Pattern::Exact(text) } else { Pattern::Prefix(text) })
}

fn is_plain(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "-_./:@".contains(c))
}

fn is_narrow_enough(start: &[&str]) -> bool {
    !can_run_any_program(start)
        && start.last().is_some_and(|last| !last.starts_with('-'))
        && !start.iter().any(|word| ["-C", "-c"].contains(word))
}
