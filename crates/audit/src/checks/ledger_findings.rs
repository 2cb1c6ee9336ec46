//! The findings that take the ledger's memory: rules of unknown origin, and findings left open.

use std::collections::HashSet;

use chrono::Utc;
use harnesskit_base::text;

use crate::finding::{Finding, FindingKind, Severity};
use crate::ledger::{self, AuditLedger};
use crate::settings::{Entry, List, Scope, Settings};

/// A finding that has been open for longer is not being acted on.
const MAX_OPEN_DAYS: i64 = 30;
/// A file with more unexplained rules than this gets a warning, and not only a note.
const MAX_UNEXPLAINED: usize = 25;

/// One finding for each file with allow rules that have neither a known origin nor a reason.
/// The reason for accepting one of the `findings` about a rule explains that rule too.
pub(crate) fn unexplained(
    settings: &Settings,
    ledger: &AuditLedger,
    findings: &[Finding],
) -> Vec<Finding> {
    let accepted = findings.iter().filter(|finding| ledger.reason(&finding.id).is_some());
    let accepted: HashSet<usize> = accepted.filter_map(|finding| finding.at).collect();
    let mut counts = vec![0; settings.sources.len()];
    for (at, entry) in settings.entries.iter().enumerate() {
        if entry.list == List::Allow
            && !accepted.contains(&at)
            && !is_explained(settings, ledger, entry)
        {
            counts[entry.source] += 1;
        }
    }
    let mut all = Vec::new();
    for (source, unknown) in settings.sources.iter().zip(counts) {
        if unknown == 0 || source.scope == Scope::Managed {
            continue;
        }
        let message = format!(
            "The origin of {} is unknown: older than the ledger, and with no reason.",
            text::count(unknown, "allow rule")
        );
        let severity = if unknown > MAX_UNEXPLAINED { Severity::Warning } else { Severity::Note };
        let fix = "See them with `harnesskit audit --ledger`, and explain one with `--accept ID --why REASON`.";
        all.push(Finding {
            severity,
            ..Finding::new(FindingKind::Unexplained, &source.name, "", message, fix)
        });
    }
    all
}

fn is_explained(settings: &Settings, ledger: &AuditLedger, entry: &Entry) -> bool {
    ledger.origin(settings, entry).is_some_and(|origin| origin.since.is_some())
        || ledger.reason(&ledger::rule_id(settings, entry)).is_some()
}

/// One more finding for each warning or serious finding that has been open for too long.
pub(crate) fn neglected(findings: &[Finding]) -> Vec<Finding> {
    findings.iter().filter_map(reminder).collect()
}

fn reminder(finding: &Finding) -> Option<Finding> {
    let days = (Utc::now() - finding.open_since).num_days();
    if finding.accepted.is_some() || finding.severity == Severity::Note || days <= MAX_OPEN_DAYS {
        return None;
    }
    let id = &finding.id;
    let message =
        format!("The finding {id} ({}) has been open for {days} days.", finding.kind.name());
    let fix = format!("Mend it, or run `harnesskit audit --accept {id} --why REASON`.");
    Some(Finding::new(FindingKind::Neglected, &finding.file, &finding.entry, message, &fix))
}
