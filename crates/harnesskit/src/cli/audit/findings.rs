//! Shows the findings, axis by axis.

use harnesskit_audit::{Audit, Axis, Finding, Severity};
use harnesskit_base::text;
use serde_json::{Value, json};

use crate::cli::output::{self, say};

const AXES: [(Axis, &str); 5] = [
    (Axis::Scale, "Scale: can the whole be explained at a glance?"),
    (Axis::Updatability, "Updatability: can it shrink?"),
    (Axis::Traceability, "Traceability: why is this here?"),
    (Axis::Optimisability, "Optimisability: do findings get acted on?"),
    (Axis::Collaboration, "Several people and agents: does it work for the next one?"),
];
/// Of each kind that is not serious.
const MAX_SHOWN: usize = 3;
/// Of the programs, hosts or paths that one tool is allowed.
const MAX_ALLOWED: usize = 8;

pub(super) fn as_json(audit: &Audit) -> Value {
    let axes = AXES.map(|(axis, _)| json!({"axis": axis, "grade": audit.grade(axis)}));
    let (accepted, open): (Vec<&Finding>, Vec<&Finding>) =
        audit.findings.iter().partition(|finding| finding.accepted.is_some());
    json!({"axes": axes, "allowed": audit.allowed(), "findings": open, "accepted": accepted})
}

pub(super) fn show(audit: &Audit, all: bool) {
    show_allowed(audit);
    let open: Vec<&Finding> = audit.open().collect();
    for (axis, title) in AXES {
        say!("\n{}  {title}", audit.grade(axis));
        for group in open.chunk_by(|a, b| a.kind == b.kind && a.severity == b.severity) {
            if group[0].axis == axis {
                let is_whole = all || group[0].severity == Severity::Serious;
                show_group(group, if is_whole { usize::MAX } else { MAX_SHOWN });
            }
        }
    }
    show_totals(audit, &open);
}

fn show_allowed(audit: &Audit) {
    let files: Vec<&str> = audit.settings.sources.iter().map(|file| file.name.as_str()).collect();
    say!(
        "{} in {}",
        text::count(audit.settings.entries.len(), "permission rule"),
        if files.is_empty() { "no readable settings file".into() } else { files.join(", ") }
    );
    for (tool, allowed) in audit.allowed() {
        let shown = allowed[..allowed.len().min(MAX_ALLOWED)].join(", ");
        match output::more(allowed.len(), MAX_ALLOWED) {
            Some(more) => say!("  {tool} allows {shown} {more}"),
            None => say!("  {tool} allows {shown}"),
        }
    }
}

/// Shows up to `most` findings of one kind and severity. Advice that they share is given once.
fn show_group(group: &[&Finding], most: usize) {
    let severity = match group[0].severity {
        Severity::Serious => "serious",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    say!("   {} ({}, {severity})", group[0].kind.name(), group.len());
    let shown = &group[..group.len().min(most)];
    for alike in shown.chunk_by(|a, b| a.message == b.message && a.fix == b.fix) {
        for Finding { id, entry, file, .. } in alike {
            let entry = text::clip(&entry.replace('\n', " "), 70);
            if entry.is_empty() {
                say!("     {id}  {file}");
            } else {
                say!("     {id}  {entry}  in {file}");
            }
        }
        say!("       {} {}", alike[0].message, alike[0].fix);
    }
    if let Some(more) = output::more(group.len(), most) {
        say!("     {more}; --all shows them");
    }
}

fn show_totals(audit: &Audit, open: &[&Finding]) {
    let counts = [
        (open.iter().filter(|finding| finding.severity == Severity::Serious).count(), "serious"),
        (open.iter().filter(|finding| finding.prunable).count(), "that --prune mends"),
        (audit.findings.len() - open.len(), "more accepted"),
    ];
    let shown = counts.iter().filter(|(count, _)| *count > 0);
    let details: String = shown.map(|(count, what)| format!("; {count} {what}")).collect();
    say!("\n{}{details}.", text::count(open.len(), "open finding"));
}
