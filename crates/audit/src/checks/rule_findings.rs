//! The findings about permission rules, and which of them `--prune` acts on.

use harnesskit_base::text;

use super::overlaps;
use crate::finding::{Finding, FindingKind, Severity};
use crate::permissions::broad_rules::runs_anything;
use crate::permissions::matcher::Matcher;
use crate::permissions::rule::specifier;
use crate::permissions::rule_lints::{self, DeadRule};
use crate::permissions::usage::Usage;
use crate::private_data;
use crate::settings::{Entry, List, Scope, Settings};

/// Given a command, returns the id of the guard's rule that speaks against it, if one does.
pub type Conflict<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) fn examine(
    settings: &Settings,
    matcher: &Matcher,
    usage: &Usage,
    conflict: Conflict,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for at in 0..settings.entries.len() {
        let checker =
            RuleChecker { settings, at, entry: &settings.entries[at], findings: Vec::new() };
        findings.extend(checker.run(usage, conflict));
    }
    // A rule is not given up for one that goes too, or for one that should.
    let mut is_sound = vec![true; settings.entries.len()];
    for finding in &findings {
        if let Some(at) = finding.at
            && (finding.prunable
                || matches!(finding.kind, FindingKind::RunsAnything | FindingKind::DeadRule))
        {
            is_sound[at] = false;
        }
    }
    findings.extend(overlaps::examine(settings, matcher, is_sound));
    for finding in &mut findings {
        let entry = finding.at.map(|at| &settings.entries[at]);
        finding.prunable &= entry.is_some_and(|entry| {
            entry.list == List::Allow && settings.source(entry).scope != Scope::Managed
        });
        if finding.prunable {
            finding.fix += " `harnesskit audit --prune` removes it.";
        }
    }
    findings
}

/// Gathers the findings about one rule, seen by itself.
struct RuleChecker<'a> {
    settings: &'a Settings,
    at: usize,
    entry: &'a Entry,
    findings: Vec<Finding>,
}

impl RuleChecker<'_> {
    fn run(mut self, usage: &Usage, conflict: Conflict) -> Vec<Finding> {
        self.check_private_data();
        if let Some(fault) = self.main_fault(usage) {
            self.findings.push(fault);
        }
        // More about a rule that `--prune` removes would only be noise.
        if !self.findings.iter().any(|finding| finding.prunable) {
            self.check_guard(conflict);
            self.check_use(usage);
        }
        self.findings
    }

    fn finding(&self, kind: FindingKind, message: &str, fix: &str) -> Finding {
        Finding::about(self.settings, self.at, kind, message.into(), fix)
    }

    fn is_allow(&self) -> bool {
        self.entry.list == List::Allow
    }

    fn is_shared(&self) -> bool {
        self.settings.source(self.entry).scope == Scope::Project
    }

    fn check_private_data(&mut self) {
        if specifier(&self.entry.text).is_some_and(|body| private_data::holds_secret(&body)) {
            let fix = "Change the secret, and pass it through a variable.";
            self.findings
                .push(self.finding(FindingKind::Secret, "It holds a secret.", fix).mark_prunable());
        }
        if self.is_shared()
            && let Some(home) = private_data::personal_path(&self.entry.text)
        {
            let message = format!("It names {home}, which teammates do not have.");
            let fix = "Use `~/` or a path in the project, or move it to settings.local.json.";
            self.findings.push(self.finding(FindingKind::PersonalPath, &message, fix));
        }
    }

    /// The first of the faults that exclude each other.
    fn main_fault(&self, usage: &Usage) -> Option<Finding> {
        let rule = &self.entry.rule;
        if let Some(dead) = rule_lints::why_dead(self.entry) {
            return Some(self.dead(dead));
        }
        if !self.is_allow() {
            let message =
                format!("It stops less than it seems to: {}.", rule_lints::why_weak(rule)?);
            let fix = "Name the one program, as in `Bash(curl *)`, or leave it to the guard.";
            return Some(self.finding(FindingKind::WeakRule, &message, fix));
        }
        if rule_lints::is_fragment(rule) {
            let message = "It is a piece of a script, not a command.";
            return Some(
                self.finding(FindingKind::Fragment, message, "Nothing needs it.").mark_prunable(),
            );
        }
        if runs_anything(rule) {
            return Some(self.too_broad(usage));
        }
        let sign = rule_lints::why_one_off(rule, &self.entry.text)?;
        let message = format!("It holds {sign}, so it is unlikely to match again.");
        let finding =
            self.finding(FindingKind::OneOff, &message, "Approve such a call when it comes.");
        // The client saves approvals in the private file. A shared one was written on purpose.
        Some(Finding { prunable: !self.is_shared(), ..finding })
    }

    fn dead(&self, DeadRule { cause, meant }: DeadRule) -> Finding {
        // The mended rule would repeat the secret or the personal path that has been found in it.
        let meant = if self.findings.is_empty() { meant } else { None };
        let fix = match &meant {
            Some(meant) => format!("Write {}.", text::code(meant, 120)),
            None => "Mend it or remove it.".into(),
        };
        let effect = if self.is_allow() { "allows" } else { "protects" };
        let finding =
            self.finding(FindingKind::DeadRule, &format!("It {effect} nothing: {cause}."), &fix);
        if self.is_allow() {
            // Mending it would allow more than today, so it gets no replacement.
            Finding { severity: Severity::Warning, ..finding }
        } else {
            Finding {
                severity: Severity::Serious,
                replacement: meant.map(|meant| vec![meant]),
                ..finding
            }
        }
    }

    fn too_broad(&self, usage: &Usage) -> Finding {
        let narrow = usage.narrowed(self.settings, self.at);
        let fix = match &narrow {
            Some(rules) => format!(
                "The log shows {} in use; `harnesskit audit --prune --narrow` puts that in its place.",
                text::few(rules)
            ),
            None => "Replace it with rules for the commands that you need.".into(),
        };
        let message = "It lets any program run without a prompt.";
        Finding { replacement: narrow, ..self.finding(FindingKind::RunsAnything, message, &fix) }
    }

    fn check_guard(&mut self, conflict: Conflict) {
        let rule = &self.entry.rule;
        let is_dead = self.findings.iter().any(|finding| finding.kind == FindingKind::DeadRule);
        if self.is_allow()
            && rule.tool == "Bash"
            && !is_dead
            && let Some(id) = conflict(&rule_lints::literal(rule))
        {
            let message = format!("It approves what the guard's rule {id} is there to catch.");
            let fix = "Remove it, or record an exception with `harnesskit allow`.";
            self.findings.push(self.finding(FindingKind::GuardConflict, &message, fix));
        }
    }

    fn check_use(&mut self, usage: &Usage) {
        if let Some(days) = usage.unused_for(self.settings, self.at) {
            let message = format!("No call in the last {days} days matched it.");
            let fix = "Approve such a call when it comes.";
            self.findings.push(self.finding(FindingKind::Unused, &message, fix).mark_prunable());
        }
    }
}
