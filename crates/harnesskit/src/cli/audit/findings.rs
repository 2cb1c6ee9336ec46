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

pub(super) fn as_json(audit: &Audit) -> Value {
    let axes = AXES.map(|(axis, _)| json!({"axis": axis, "grade": audit.grade(axis)}));
    let (accepted, open): (Vec<&Finding>, Vec<&Finding>) =
        audit.findings.iter().partition(|it| it.accepted.is_some());
    json!({"axes": axes, "allowed": audit.allowed(), "findings": open, "accepted": accepted})
}

pub(super) fn show(audit: &Audit, all: bool) {
    let files: Vec<&str> = audit.settings.sources.iter().map(|it| it.name.as_str()).collect();
    say!(
        "{} in {}",
        text::count(audit.settings.entries.len(), "permission rule"),
        if files.is_empty() { "no readable settings file".into() } else { files.join(", ") }
    );
    for (tool, what) in audit.allowed() {
        let more = output::more(what.len(), 8).map(|more| format!(" {more}"));
        say!(
            "  {tool} allows {}{}",
            what[..what.len().min(8)].join(", "),
            more.unwrap_or_default()
        );
    }
    let open: Vec<&Finding> = audit.open().collect();
    for (axis, title) in AXES {
        say!("\n{}  {title}", audit.grade(axis));
        for group in open
            .chunk_by(|a, b| (a.kind, a.severity) == (b.kind, b.severity))
            .filter(|it| it[0].axis == axis)
        {
            let most =
                if all || group[0].severity == Severity::Serious { usize::MAX } else { MAX_SHOWN };
            say!(
                "   {} ({}, {})",
                group[0].kind.name(),
                group.len(),
                json!(group[0].severity).as_str().unwrap_or_default()
            );
            for alike in group[..group.len().min(most)]
                .chunk_by(|a, b| (&a.message, &a.fix) == (&b.message, &b.fix))
            {
                for it in alike {
                    let entry = Some(text::clip(&it.entry.replace('\n', " "), 70))
                        .filter(|it| !it.is_empty())
                        .map(|it| format!("{it}  in "));
                    say!("     {}  {}{}", it.id, entry.unwrap_or_default(), it.file);
                }
                say!("       {} {}", alike[0].message, alike[0].fix);
            }
            output::more(group.len(), most)
                .iter()
                .for_each(|more| say!("     {more}; --all shows them"));
        }
    }
    let count = |test: fn(&&Finding) -> bool| audit.open().filter(test).count();
    let counts = [
        (count(|it| it.severity == Severity::Serious), "serious"),
        (count(|it| it.prunable), "that --prune mends"),
        (audit.findings.len() - open.len(), "more accepted"),
    ];
    let shown = counts.iter().filter(|(count, _)| *count > 0);
    let details: String = shown.map(|(count, what)| format!("; {count} {what}")).collect();
    say!("\n{}{details}.", text::count(open.len(), "open finding"));
}
