//! The findings about rules that another rule repeats, overrides or covers.
//!
//! A rule is named by its index in [`Settings::entries`].

use std::collections::HashMap;

use harnesskit_base::text;

use crate::finding::{Finding, FindingKind};
use crate::permissions::index::Index;
use crate::permissions::matcher::Matcher;
use crate::permissions::request::PermissionRequest;
use crate::permissions::rule::Pattern;
use crate::permissions::rule_lints;
use crate::settings::{Entry, List, Scope, Settings};

/// `is_sound` says for each rule whether it is fit to stay, as far as the other checks know.
pub(super) fn examine(
    settings: &Settings,
    matcher: &Matcher,
    mut is_sound: Vec<bool>,
) -> Vec<Finding> {
    let entries = &settings.entries;
    let (distinct, mut findings) = without_duplicates(settings);
    let rules = DistinctRules {
        settings,
        index: Index::new(distinct.iter().map(|&at| (at, &entries[at].rule))),
        samples: entries.iter().map(|entry| entry.rule.sample()).collect(),
    };
    let mut in_effect = Vec::new();
    for at in distinct {
        if entries[at].list != List::Allow || rule_lints::is_fragment(&entries[at].rule) {
            continue;
        }
        if let Some(finding) = rules.shadowed(at) {
            findings.push(finding);
            is_sound[at] = false;
        } else {
            in_effect.push(at);
        }
    }
    findings.extend(in_effect.into_iter().filter_map(|at| rules.subsumed(at, matcher, &is_sound)));
    findings
}

/// The working rules that repeat no other, and a finding for each that does.
fn without_duplicates(settings: &Settings) -> (Vec<usize>, Vec<Finding>) {
    let entries = &settings.entries;
    let mut order: Vec<usize> =
        (0..entries.len()).filter(|at| rule_lints::why_dead(&entries[*at]).is_none()).collect();
    // Of two equal rules, the one that holds more widely is the first.
    order.sort_by_key(|&at| (settings.source(&entries[at]).scope == Scope::Local, at));
    let mut distinct = Vec::new();
    let mut findings = Vec::new();
    let mut seen = HashMap::new();
    for at in order {
        let earlier: &mut Vec<usize> =
            seen.entry((entries[at].list, &entries[at].rule)).or_default();
        if let Some(&first) = earlier.iter().find(|&&first| holds_as_widely(settings, first, at)) {
            let message = format!("It repeats {}.", describe(settings, first));
            let finding =
                Finding::about(settings, at, FindingKind::Duplicate, message, "One is enough.");
            findings.push(finding.mark_prunable());
        } else {
            earlier.push(at);
            distinct.push(at);
        }
    }
    (distinct, findings)
}

/// Whether the rule `one` holds for everyone and everywhere that `other` does.
fn holds_as_widely(settings: &Settings, one: usize, other: usize) -> bool {
    let scope = |at: usize| settings.source(&settings.entries[at]).scope;
    scope(one).includes(scope(other))
}

fn describe(settings: &Settings, at: usize) -> String {
    let entry = &settings.entries[at];
    format!("{} in {}", text::code(&entry.shown(), 80), settings.source(entry).name)
}

/// The rules without their duplicates, ready to be searched for those that cover a given one.
struct DistinctRules<'a> {
    settings: &'a Settings,
    index: Index<'a>,
    /// For each entry, a subject to look it up by.
    samples: Vec<String>,
}

impl DistinctRules<'_> {
    /// The other rules, of any list, that match all that this one matches.
    fn covering(&self, at: usize) -> impl Iterator<Item = usize> {
        let entries = &self.settings.entries;
        let rule = &entries[at].rule;
        self.index
            .candidates(&rule.tool, &self.samples[at])
            .filter(move |other| *other != at && entries[*other].rule.covers(rule))
    }

    /// The finding for an allow rule that a deny or ask rule covers.
    fn shadowed(&self, at: usize) -> Option<Finding> {
        let settings = self.settings;
        let stop = self
            .covering(at)
            .filter(|&other| settings.entries[other].list != List::Allow)
            .max_by_key(|&other| holds_as_widely(settings, other, at))?;
        let message = format!(
            "It never applies: the {} rule {} comes first.",
            settings.entries[stop].list.name(),
            describe(settings, stop)
        );
        let finding =
            Finding::about(settings, at, FindingKind::Shadowed, message, "Remove one of the two.");
        Some(Finding { prunable: holds_as_widely(settings, stop, at), ..finding })
    }

    /// The allow rules that allow more than this one, wherever it holds.
    fn wider(&self, at: usize) -> impl Iterator<Item = usize> {
        let entries = &self.settings.entries;
        self.covering(at).filter(move |&other| {
            entries[other].list == List::Allow
                && holds_as_widely(self.settings, other, at)
                && !entries[at].rule.covers(&entries[other].rule)
        })
    }

    /// The finding for an allow rule that a wider one makes needless.
    fn subsumed(&self, at: usize, matcher: &Matcher, is_sound: &[bool]) -> Option<Finding> {
        let settings = self.settings;
        let wide =
            self.wider(at).find(|&other| is_sound[other]).or_else(|| self.wider(at).next())?;
        if needs_exact_rule(settings, matcher, &settings.entries[at]) {
            return None;
        }
        let fix = if is_sound[wide] {
            "The wider rule is enough."
        } else if is_sound[at] {
            "Keep this one, and remove the wider rule."
        } else {
            "Both should go."
        };
        let message = format!("{} already allows it.", describe(settings, wide));
        let finding = Finding::about(settings, at, FindingKind::Subsumed, message, fix);
        Some(Finding { prunable: is_sound[wide], ..finding })
    }
}

/// A wildcard does not approve every line that it matches, such as a chain or `find -exec`.
fn needs_exact_rule(settings: &Settings, matcher: &Matcher, entry: &Entry) -> bool {
    let Pattern::Exact(line) = &entry.rule.pattern else { return false };
    if entry.rule.tool != "Bash" || !line.contains(' ') {
        return false;
    }
    // The second space keeps the exact rule itself from matching.
    let probe = PermissionRequest { tool: "Bash".into(), subject: line.replacen(' ', "  ", 1) };
    let scope = settings.source(entry).scope;
    !matcher.evaluate(&probe).parts.iter().all(|part| {
        // A private rule approves nothing for a teammate.
        part.is_allowed
            && part.entry.is_none_or(|other| settings.source(other).scope.includes(scope))
    })
}
