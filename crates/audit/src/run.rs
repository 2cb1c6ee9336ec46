//! Runs every examination, and answers questions about the result.

use std::collections::{BTreeMap, HashSet};

use harnesskit_project::Project;
use harnesskit_project::config::{Config, Limit};

use crate::checks::ledger_findings::{neglected, unexplained};
use crate::checks::rule_findings::{self, Conflict};
use crate::checks::{config_findings, instruction_files, key_findings};
use crate::finding::{Axis, Finding, FindingKind, Severity};
use crate::hooks;
use crate::ledger::{self, AuditLedger};
use crate::permissions::allowed;
use crate::permissions::broad_rules::runs_anything;
use crate::permissions::matcher::Matcher;
use crate::permissions::usage::Usage;
use crate::settings::{Entry, List, Scope, Settings};

/// An allow rule with such a finding allows nothing that will be called.
const VOIDING_KINDS: &[FindingKind] = &[
    FindingKind::DeadRule,
    FindingKind::Shadowed,
    FindingKind::Fragment,
    FindingKind::OneOff,
    FindingKind::Secret,
];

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
        let usage = if settings.entries.iter().any(needs_usage) {
            Usage::read(project, &settings, &matcher, &ledger, config.limit(Limit::UnusedDays))
        } else {
            Usage::default()
        };
        let mut findings = rule_findings::examine(&settings, &matcher, &usage, conflict);
        let mut others = instruction_files::examine(project);
        for source in &settings.sources {
            others.extend(key_findings::examine(&settings, source));
            others.extend(hooks::examine(project, source));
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
        others.extend(config_findings::examine(project, config));
        others.extend(unexplained(&settings, &ledger, &findings));
        // The same key or hook may stand in a file twice, and is reported once.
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

    /// Whether the entry at this index is managed, or has a reason in the ledger.
    pub fn is_protected(&self, at: usize) -> bool {
        let entry = &self.settings.entries[at];
        self.settings.source(entry).scope == Scope::Managed
            || self.ledger.reason(&ledger::rule_id(&self.settings, entry)).is_some()
    }

    /// `A`, `B`, `C`, `D` or `F`, by the number and severity of the axis's open findings.
    pub fn grade(&self, axis: Axis) -> char {
        let count = |severity| self.count_open(axis, severity);
        match (count(Severity::Serious), count(Severity::Warning), count(Severity::Note)) {
            (3.., _, _) => 'F',
            (1.., _, _) => 'D',
            (_, 3.., _) | (_, _, 20..) => 'C',
            (0, 0, 0) => 'A',
            _ => 'B',
        }
    }

    fn count_open(&self, axis: Axis, severity: Severity) -> usize {
        self.open().filter(|finding| finding.axis == axis && finding.severity == severity).count()
    }

    /// What is in effect allowed: by tool, its programs, hosts or paths, those with most rules first.
    pub fn allowed(&self) -> BTreeMap<String, Vec<String>> {
        let is_void = |finding: &&Finding| VOIDING_KINDS.contains(&finding.kind);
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
