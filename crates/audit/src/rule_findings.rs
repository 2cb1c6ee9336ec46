//! The findings about permission rules, and which of them `--prune` acts on.

use std::collections::HashMap;

use harnesskit_base::text;

use crate::broad_rules::runs_anything;
use crate::finding::{Finding, FindingKind, Severity};
use crate::index::Index;
use crate::matcher::{Matcher, Part};
use crate::request::PermissionRequest;
use crate::rule::{Pattern, tool_and_specifier};
use crate::settings::{Entry, List, Scope, Settings};
use crate::usage::Usage;
use crate::{private_data, rule_lints};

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
        findings.extend(lint_entry(settings, at, usage, conflict));
    }
    // A rule is not given up for one that goes too, or for one that should.
    let mut is_sound = vec![true; settings.entries.len()];
    for finding in findings.iter().filter(|finding| {
        finding.prunable
            || matches!(finding.kind, FindingKind::RunsAnything | FindingKind::DeadRule)
    }) {
        finding.at.iter().for_each(|at| is_sound[*at] = false);
    }
    findings.extend(overlaps(settings, matcher, is_sound));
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

fn lint_entry(settings: &Settings, at: usize, usage: &Usage, conflict: Conflict) -> Vec<Finding> {
    let entry = &settings.entries[at];
    let (rule, is_allow, mut all) = (&entry.rule, entry.list == List::Allow, Vec::new());
    let finding =
        |kind, message: String, fix: &str| Finding::about(settings, at, kind, message, fix);
    if tool_and_specifier(&entry.text)
        .and_then(|(_, body)| body)
        .is_some_and(|body| private_data::holds_secret(&body))
    {
        all.push(
            finding(
                FindingKind::Secret,
                "It holds a secret.".into(),
                "Change the secret, and pass it through a variable.",
            )
            .mark_prunable(),
        );
    }
    if let Some(home) = private_data::personal_path(&entry.text)
        .filter(|_| settings.source(entry).scope == Scope::Project)
    {
        all.push(finding(
            FindingKind::PersonalPath,
            format!("It names {home}, which teammates do not have."),
            "Use `~/` or a path in the project, or move it to settings.local.json.",
        ));
    }
    if let Some((cause, meant)) = rule_lints::why_dead(entry) {
        let effect = if is_allow { "allows" } else { "protects" };
        let meant = meant.filter(|_| all.is_empty());
        let fix = meant.as_ref().map_or("Mend it or remove it.".into(), |meant| {
            format!("Write {}.", text::code(meant, 120))
        });
        let severity = if is_allow { Severity::Warning } else { Severity::Serious };
        let replacement = meant.filter(|_| !is_allow).map(|meant| vec![meant]);
        all.push(Finding {
            severity,
            replacement,
            ..finding(FindingKind::DeadRule, format!("It {effect} nothing: {cause}."), &fix)
        });
    } else if !is_allow {
        all.extend(rule_lints::why_weak(rule).map(|cause| {
            finding(
                FindingKind::WeakRule,
                format!("It stops less than it seems to: {cause}."),
                "Name the one program, as in `Bash(curl *)`, or leave it to the guard.",
            )
        }));
    } else if rule_lints::is_fragment(rule) {
        all.push(
            finding(
                FindingKind::Fragment,
                "It is a piece of a script, not a command.".into(),
                "Nothing needs it.",
            )
            .mark_prunable(),
        );
    } else if runs_anything(rule) {
        let narrow = usage.narrowed(settings, at);
        let fix = match &narrow {
            Some(rules) => format!(
                "The log shows {} in use; `harnesskit audit --prune --narrow` puts that in its place.",
                text::few(rules)
            ),
            None => "Replace it with rules for the commands that you need.".into(),
        };
        all.push(Finding {
            replacement: narrow,
            ..finding(
                FindingKind::RunsAnything,
                "It lets any program run without a prompt.".into(),
                &fix,
            )
        });
    } else if let Some(sign) = rule_lints::why_one_off(rule, &entry.text) {
        let message = format!("It holds {sign}, so it is unlikely to match again.");
        // The client saves approvals in the private file. A shared one was written on purpose.
        let prunable = settings.source(entry).scope != Scope::Project;
        let found = finding(FindingKind::OneOff, message, "Approve such a call when it comes.");
        all.push(Finding { prunable, ..found });
    }
    let is_command = is_allow
        && rule.tool == "Bash"
        && !all.iter().any(|found| found.prunable || found.kind == FindingKind::DeadRule);
    if let Some(id) = is_command.then(|| conflict(&rule_lints::literal(rule))).flatten() {
        all.push(finding(
            FindingKind::GuardConflict,
            format!("It approves what the guard's rule {id} is there to catch."),
            "Remove it, or record an exception with `harnesskit allow`.",
        ));
    }
    if let Some(days) =
        usage.unused_for(settings, at).filter(|_| !all.iter().any(|found| found.prunable))
    {
        all.push(
            finding(
                FindingKind::Unused,
                format!("No call in the last {days} days matched it."),
                "Approve such a call when it comes.",
            )
            .mark_prunable(),
        );
    }
    all
}

fn overlaps(settings: &Settings, matcher: &Matcher, mut is_sound: Vec<bool>) -> Vec<Finding> {
    let entries = &settings.entries;
    let scope = |at: usize| settings.source(&entries[at]).scope;
    let named = |at: usize| {
        format!(
            "{} in {}",
            text::code(&entries[at].shown(), 80),
            settings.source(&entries[at]).name
        )
    };
    let mut order: Vec<usize> =
        (0..entries.len()).filter(|at| rule_lints::why_dead(&entries[*at]).is_none()).collect();
    // Of two equal rules, the one that holds more widely is the first.
    order.sort_by_key(|at| (scope(*at) == Scope::Local, *at));
    let (mut findings, mut seen, mut distinct) = (Vec::new(), HashMap::new(), Vec::new());
    for at in order {
        let earlier: &mut Vec<usize> =
            seen.entry((entries[at].list, &entries[at].rule)).or_default();
        match earlier.iter().find(|first| scope(**first).includes(scope(at))) {
            Some(first) => findings.push(
                Finding::about(
                    settings,
                    at,
                    FindingKind::Duplicate,
                    format!("It repeats {}.", named(*first)),
                    "One is enough.",
                )
                .mark_prunable(),
            ),
            None => {
                earlier.push(at);
                distinct.push(at);
            }
        }
    }
    let index = Index::new(distinct.iter().map(|at| (*at, &entries[*at].rule)));
    let samples: Vec<String> = entries.iter().map(|entry| entry.rule.sample()).collect();
    let wider = |at: usize| {
        let rule = &entries[at].rule;
        index
            .candidates(&rule.tool, &samples[at])
            .filter(move |other| *other != at && entries[*other].rule.covers(rule))
    };
    distinct.retain(|at| {
        entries[*at].list == List::Allow && !rule_lints::is_fragment(&entries[*at].rule)
    });
    distinct.retain(|&at| {
        let Some(stop) = wider(at)
            .filter(|other| entries[*other].list != List::Allow)
            .max_by_key(|other| scope(*other).includes(scope(at)))
        else {
            return true;
        };
        let message = format!(
            "It never applies: the {} rule {} comes first.",
            entries[stop].list.name(),
            named(stop)
        );
        let finding =
            Finding::about(settings, at, FindingKind::Shadowed, message, "Remove one of the two.");
        findings.push(Finding { prunable: scope(stop).includes(scope(at)), ..finding });
        is_sound[at] = false;
        false
    });
    for &at in &distinct {
        let is_wider = |other: &usize| {
            entries[*other].list == List::Allow
                && scope(*other).includes(scope(at))
                && !entries[at].rule.covers(&entries[*other].rule)
        };
        let all = || wider(at).filter(is_wider);
        let Some(wide) = all()
            .find(|other| is_sound[*other])
            .or_else(|| all().next())
            .filter(|_| !needs_exact_rule(settings, matcher, &entries[at]))
        else {
            continue;
        };
        let fix = if !is_sound[wide] && !is_sound[at] {
            "Both should go."
        } else if is_sound[wide] {
            "The wider rule is enough."
        } else {
            "Keep this one, and remove the wider rule."
        };
        let finding = Finding::about(
            settings,
            at,
            FindingKind::Subsumed,
            format!("{} already allows it.", named(wide)),
            fix,
        );
        findings.push(Finding { prunable: is_sound[wide], ..finding });
    }
    findings
}

/// A wildcard does not approve every line that it matches, such as a chain or `find -exec`.
fn needs_exact_rule(settings: &Settings, matcher: &Matcher, entry: &Entry) -> bool {
    let Pattern::Exact(line) = &entry.rule.pattern else { return false };
    // The second space keeps the exact rule itself from matching.
    let probe = || PermissionRequest { tool: "Bash".into(), subject: line.replacen(' ', "  ", 1) };
    // A private rule approves nothing for a teammate.
    let holds_as_widely =
        |other: &Entry| settings.source(other).scope.includes(settings.source(entry).scope);
    let is_approved = |part: &Part| part.is_allowed && part.entry.is_none_or(holds_as_widely);
    entry.rule.tool == "Bash"
        && line.contains(' ')
        && !matcher.decide(&probe()).1.iter().all(is_approved)
}
