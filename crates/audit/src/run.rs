//! Runs every examination, and answers questions about the result.

use std::collections::{BTreeMap, HashSet};

use harnesskit_project::Project;
use harnesskit_project::config::{Config, Limit, Loosened};

use crate::broad_rules::runs_anything;
use crate::finding::{Axis, Finding, FindingKind, Severity};
use crate::ledger::{self, AuditLedger};
use crate::ledger_findings::{neglected, unexplained};
use crate::matcher::Matcher;
use crate::rule_findings::{self, Conflict};
use crate::settings::{Entry, List, Scope, Settings};
use crate::usage::Usage;
use crate::{allowed, hooks, instruction_files, key_findings};

/// The result of auditing one project.
pub struct Audit {
    /// The settings that were examined.
    pub settings: Settings,
    /// The ledger, brought up to date but not written.
    pub ledger: AuditLedger,
    /// By axis, the worst first. Accepted ones are among them.
    pub findings: Vec<Finding>,
}

impl Audit {
    /// Audits the project. It brings `ledger` up to date on the way, but does not write it.
    pub fn run(
        project: &Project,
        config: &Config,
        ledger: AuditLedger,
        conflict: Conflict,
    ) -> Self {
        Self::examine(project, config, ledger, conflict, |_| true)
    }

    /// An audit that gives the same [`Audit::urgent_fixes`] as a whole one. Only the narrowing of a
    /// rule that runs anything needs the session logs, so without one they are not read.
    pub fn quick(project: &Project, config: &Config, ledger: AuditLedger) -> Self {
        let is_broad = |entry: &Entry| entry.list == List::Allow && runs_anything(&entry.rule);
        Self::examine(project, config, ledger, &|_| None, is_broad)
    }

    fn examine(
        project: &Project,
        config: &Config,
        mut ledger: AuditLedger,
        conflict: Conflict,
        needs_usage: fn(&Entry) -> bool,
    ) -> Self {
        let settings = Settings::load(project);
        ledger.observe(project, &settings, None);
        let matcher = Matcher::new(&settings, &project.root);
        let usage = match settings.entries.iter().any(needs_usage) {
            true => {
                Usage::read(project, &settings, &matcher, &ledger, config.limit(Limit::UnusedDays))
            }
            false => Usage::default(),
        };
        let mut findings = rule_findings::examine(&settings, &matcher, &usage, conflict);
        let mut others = instruction_files::examine(project);
        for source in &settings.sources {
            others.extend(
                key_findings::examine(&settings, source)
                    .into_iter()
                    .chain(hooks::examine(project, source)),
            );
        }
        for error in settings.unread.iter().chain(config.faults().iter().map(|fault| &fault.error))
        {
            let message = format!("None of it applies: {}.", error.relative_to(&project.root));
            others.push(Finding::new(
                FindingKind::BrokenFile,
                &project.name(&error.path),
                "",
                message,
                "Mend it.",
            ));
        }
        for Loosened { rule, file, how } in config.loosened() {
            others.push(Finding::new(
                FindingKind::LoosenedRule,
                &project.name(file),
                rule,
                format!("This private file {how}."),
                "If the team needs the rule, add it to `locked` in the shared config.",
            ));
        }
        for (exception, file) in
            config.exceptions().filter(|(exception, _)| exception.has_expired())
        {
            let message = format!(
                "This exception to {} ended on {}.",
                exception.rule,
                exception.until.unwrap_or_default()
            );
            let fix = "Renew it with `harnesskit allow`; otherwise `harnesskit audit --prune` removes it.";
            others.push(
                Finding::new(
                    FindingKind::ExpiredException,
                    &project.name(file),
                    &exception.command,
                    message,
                    fix,
                )
                .mark_prunable(),
            );
        }
        others.extend(unexplained(&settings, &ledger, &findings));
        let mut seen = HashSet::new();
        findings.extend(others.into_iter().filter(|finding| seen.insert(finding.id.clone())));
        ledger.track(&mut findings);
        findings.extend(neglected(&findings));
        findings.sort_by_key(|finding| (finding.axis, finding.severity, finding.kind));
        Self { settings, ledger, findings }
    }

    /// The findings that nobody has accepted.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.accepted.is_none())
    }

    /// Whether the entry at this place is managed, or has a reason in the ledger.
    pub fn is_protected(&self, at: usize) -> bool {
        let entry = &self.settings.entries[at];
        self.settings.source(entry).scope == Scope::Managed
            || self.ledger.reason(&ledger::rule_id(&self.settings, entry)).is_some()
    }

    /// `A`, `B`, `C`, `D` or `F`, by the number and severity of the axis's open findings.
    pub fn grade(&self, axis: Axis) -> char {
        let count = |severity| {
            self.open()
                .filter(|finding| finding.axis == axis && finding.severity == severity)
                .count()
        };
        match (count(Severity::Serious), count(Severity::Warning), count(Severity::Note)) {
            (3.., _, _) => 'F',
            (1.., _, _) => 'D',
            (_, 3.., _) | (_, _, 20..) => 'C',
            (0, 0, 0) => 'A',
            _ => 'B',
        }
    }

    /// What is in effect allowed: by tool, its programs, hosts or paths, those with most rules first.
    pub fn allowed(&self) -> BTreeMap<String, Vec<String>> {
        let is_void = |finding: &&Finding| {
            matches!(
                finding.kind,
                FindingKind::DeadRule
                    | FindingKind::Shadowed
                    | FindingKind::Fragment
                    | FindingKind::OneOff
                    | FindingKind::Secret
            )
        };
        let void: HashSet<usize> =
            self.findings.iter().filter(is_void).filter_map(|finding| finding.at).collect();
        let entries = self.settings.entries.iter().enumerate();
        let working = entries.filter(|(at, entry)| entry.list == List::Allow && !void.contains(at));
        allowed::summarise(working.map(|(_, entry)| entry))
    }

    /// The serious findings that a change to one rule would mend: secrets first, then the oldest.
    pub fn urgent_fixes(&self) -> Vec<RuleFix<'_>> {
        let mut worst: Vec<&Finding> =
            self.open().filter(|finding| finding.severity == Severity::Serious).collect();
        worst.sort_by_key(|finding| (finding.kind != FindingKind::Secret, finding.open_since));
        worst.into_iter().filter_map(|finding| self.fix_for(finding)).collect()
    }

    fn fix_for<'a>(&'a self, finding: &'a Finding) -> Option<RuleFix<'a>> {
        let at = finding.at.filter(|at| !self.is_protected(*at))?;
        let entry = &self.settings.entries[at];
        let replacement = match &finding.replacement {
            Some(rules) => rules.clone(),
            None if entry.list == List::Allow => Vec::new(),
            // A deny or ask rule is mended, never removed.
            None => return None,
        };
        Some(RuleFix { finding, entry, file: &self.settings.source(entry).path, replacement })
    }
}

/// A change to one permission rule that would mend a finding.
pub struct RuleFix<'a> {
    /// What is wrong.
    pub finding: &'a Finding,
    /// The rule.
    pub entry: &'a Entry,
    /// The settings file that holds it.
    pub file: &'a std::path::Path,
    /// The rules to put in its place. With none, it is just removed.
    pub replacement: Vec<String>,
}
