//! The findings that take the ledger's memory: rules of unknown origin, and findings left open.

use std::collections::HashSet;

use chrono::Utc;
use harnesskit_base::text;

use crate::finding::{Finding, FindingKind, Severity};
use crate::ledger::{self, AuditLedger};
use crate::settings::{Entry, List, Scope, Settings, Source};

/// A finding that has been open for longer is not being acted on.
const MAX_OPEN_DAYS: i64 = 30;

/// One finding for each file with allow rules that have neither a known origin nor a reason.
/// The reason for accepting one of the `findings` about a rule explains that rule too.
pub(crate) fn unexplained(
    settings: &Settings,
    ledger: &AuditLedger,
    findings: &[Finding],
) -> Vec<Finding> {
    let accepted = findings.iter().filter(|finding| ledger.reason(&finding.id).is_some());
    let accepted: HashSet<usize> = accepted.filter_map(|finding| finding.at).collect();
    let is_known = |entry: &Entry| {
        ledger.origin(settings, entry).is_some_and(|origin| origin.since.is_some())
            || ledger.reason(&ledger::rule_id(settings, entry)).is_some()
    };
    let of_file = |(at, source): (usize, &Source)| {
        let unknown = settings
            .entries
            .iter()
            .enumerate()
            .filter_map(|(place, entry)| (!accepted.contains(&place)).then_some(entry))
            .filter(|entry| entry.source == at && entry.list == List::Allow && !is_known(entry))
            .count();
        let message = format!(
            "The origin of {} is unknown: older than the ledger, and with no reason.",
            text::count(unknown, "allow rule")
        );
        let severity = if unknown > 25 { Severity::Warning } else { Severity::Note };
        let fix = "See them with `harnesskit audit --ledger`, and explain one with `--accept ID --why REASON`.";
        (unknown > 0 && source.scope != Scope::Managed).then(|| Finding {
            severity,
            ..Finding::new(FindingKind::Unexplained, &source.name, "", message, fix)
        })
    };
    settings.sources.iter().enumerate().filter_map(of_file).collect()
}

/// One more finding for each warning or serious finding that has been open for too long.
pub(crate) fn neglected(findings: &[Finding]) -> Vec<Finding> {
    let age = |finding: &Finding| (Utc::now() - finding.open_since).num_days();
    let is_old = |finding: &&Finding| {
        finding.accepted.is_none()
            && finding.severity != Severity::Note
            && age(finding) > MAX_OPEN_DAYS
    };
    let again = |finding: &Finding| {
        let message = format!(
            "The finding {} ({}) has been open for {} days.",
            finding.id,
            finding.kind.name(),
            age(finding)
        );
        Finding::new(
            FindingKind::Neglected,
            &finding.file,
            &finding.entry,
            message,
            &format!("Mend it, or run `harnesskit audit --accept {} --why REASON`.", finding.id),
        )
    };
    findings.iter().filter(is_old).map(again).collect()
}
