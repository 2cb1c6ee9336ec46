//! Which rules the logged calls have used.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::{TimeDelta, Utc};
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::log::{self};
use harnesskit_shell::words;

use crate::broad_rules::{can_run_any_program, runs_anything};
use crate::ledger::AuditLedger;
use crate::matcher::Matcher;
use crate::request::PermissionRequest;
use crate::rule::{Pattern, Rule};
use crate::settings::{List, Scope, Settings};

/// More than this is no narrowing that a person can check.
const MAX_NARROW: usize = 20;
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
        let since = Utc::now() - TimeDelta::days(days.min(36_500).cast_signed());
        let (mut seen, mut used, mut is_long) =
            (HashSet::new(), BTreeMap::<usize, BTreeSet<Pattern>>::new(), false);
        for (changed, file) in log::all(project) {
            if changed < since && is_long {
                continue;
            }
            for record in log::records(&file) {
                is_long |= record.time <= since;
                let Some(request) = PermissionRequest::from_record(project, &record)
                    .filter(|request| record.time > since && seen.insert(request.clone()))
                else {
                    continue;
                };
                let by_own_name = PermissionRequest {
                    tool: record.tool.unwrap_or_default(),
                    subject: String::new(),
                };
                for (at, part) in matcher
                    .matching_entries(&request)
                    .into_iter()
                    .chain(matcher.matching_entries(&by_own_name))
                {
                    let patterns = used.entry(at).or_default();
                    if patterns.len() <= MAX_NARROW && runs_anything(&settings.entries[at].rule) {
                        patterns.extend(narrow(&part, settings.entries[at].rule.start()));
                    }
                }
            }
        }
        // A project that has lain idle says nothing about its rules.
        let judged = settings.entries.iter().filter(|_| is_long && !seen.is_empty());
        let is_old = judged
            .map(|entry| {
                ledger
                    .origin(settings, entry)
                    .and_then(|origin| origin.since)
                    .is_none_or(|time| time <= since)
            })
            .collect();
        Self { days, is_old, used }
    }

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
        let spelt = |pattern: &Pattern| {
            let rule = Rule { tool: "Bash".into(), pattern: pattern.clone() };
            let end = if matches!(pattern, Pattern::Prefix(_)) { " *" } else { "" };
            wide.covers(&rule).then(|| format!("Bash({}{end})", rule.start()))
        };
        let rules: Vec<String> = self.used.get(&at)?.iter().filter_map(spelt).collect();
        Some(rules).filter(|rules| (1..=MAX_NARROW).contains(&rules.len()))
    }
}

/// The shortest start of `command`, longer than `wide`, that does not leave any program open.
fn narrow(command: &str, wide: &str) -> Option<Pattern> {
    let all = words(command);
    let is_plain = |word: &&&str| word.chars().all(|c| c.is_alphanumeric() || "-_./:@".contains(c));
    let lengths = words(wide).len() + 1..=all.iter().take_while(is_plain).count();
    let is_enough = |start: &&[&str]| {
        !can_run_any_program(start)
            && start.last().is_some_and(|last| !last.starts_with('-'))
            && !start.iter().any(|word| ["-C", "-c"].contains(word))
    };
    let start = lengths.map(|length| &all[..length]).find(is_enough)?;
    let needs_whole_command = SOMETIMES_DESTRUCTIVE.iter().any(|(programs, verbs)| {
        programs.contains(&all[0])
            && (verbs.is_empty() || all.get(1).is_some_and(|verb| verbs.contains(verb)))
    });
    let text = Some(if needs_whole_command { &all } else { start })
        .filter(|words| words.iter().all(|word| is_plain(&word)))
        .map(|words| words.join(" "))
        .filter(|text| text::is_whole(text))?;
    Some(if needs_whole_command { Pattern::Exact(text) } else { Pattern::Prefix(text) })
}
