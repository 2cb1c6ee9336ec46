//! Which allow rules a prune may remove or narrow.

use std::collections::BTreeSet;

use crate::finding::{Finding, FindingKind};
use crate::run::Audit;

/// An allow rule that lets any program run, with the narrower ones that the log shows in use.
pub struct Narrowing<'a> {
    /// The rule's index among the settings' entries.
    pub at: usize,
    /// The rule, with any secret masked.
    pub shown: &'a str,
    /// The rules to put in its place.
    pub rules: &'a [String],
}

impl Audit {
    /// The indices of the entries that serve nothing. One may come more than once.
    pub fn prunable_rules(&self) -> impl Iterator<Item = usize> {
        self.changeable().filter(|(_, finding)| finding.prunable).map(|(at, _)| at)
    }

    /// The rules that could be narrower.
    pub fn narrowings(&self) -> Vec<Narrowing<'_>> {
        let mut narrowings = Vec::new();
        for (at, finding) in self.changeable() {
            if finding.kind == FindingKind::RunsAnything
                && let Some(rules) = &finding.replacement
            {
                narrowings.push(Narrowing { at, shown: &finding.entry, rules });
            }
        }
        narrowings
    }

    /// The open findings about a rule, with its index. A rule that somebody gave a reason for stays.
    fn changeable(&self) -> impl Iterator<Item = (usize, &Finding)> {
        let accepted = self.findings.iter().filter(|finding| finding.accepted.is_some());
        let accepted: BTreeSet<usize> = accepted.filter_map(|finding| finding.at).collect();
        self.open()
            .filter_map(|finding| Some((finding.at?, finding)))
            .filter(move |(at, _)| !accepted.contains(at) && !self.is_protected(*at))
    }
}
