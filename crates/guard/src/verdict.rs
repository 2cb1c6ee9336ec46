//! What the guard decided, and how it says so.

use harnesskit_project::config::{Action, Exception, Source};
use harnesskit_project::text;
use harnesskit_shell::Script;

const MAX_MESSAGE: usize = 600;

/// One rule that matched one command.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    pub rule: &'a str,
    /// What the configuration does about the rule, and what set that.
    pub action: Action,
    pub source: Source<'a>,
    /// The exception that lifts it for this command, and its file.
    pub exception: Option<(&'a Exception, &'a std::path::Path)>,
    /// A sentence that says what the command would do.
    pub loss: String,
    pub instead: &'a str,
}

impl Finding<'_> {
    fn effect(&self) -> Action {
        if self.exception.is_some() { Action::Pass } else { self.action }
    }
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Verdict<'a> {
    /// How the call was read.
    pub script: Script,
    /// The strictest first.
    pub findings: Vec<Finding<'a>>,
}

impl<'a> Verdict<'a> {
    pub(crate) fn new(script: Script, mut findings: Vec<Finding<'a>>) -> Self {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.effect()));
        Self { script, findings }
    }

    pub fn action(&self) -> Action {
        self.findings.first().map_or(Action::Pass, Finding::effect)
    }

    /// The rules that have a say, the strictest first.
    pub fn rules(&self) -> Vec<&'a str> {
        let mut rules = Vec::new();
        for finding in self.findings.iter().filter(|finding| finding.effect() != Action::Pass) {
            if !rules.contains(&finding.rule) {
                rules.push(finding.rule);
            }
        }
        rules
    }

    /// The rule, what would be lost, and what to do instead. `None` for a PASS.
    pub fn message(&self) -> Option<String> {
        let first = self.findings.first()?;
        let opening = match first.effect() {
            Action::Block => "HarnessKit blocked this",
            Action::Ask => "HarnessKit asks before this runs",
            Action::Warn => "HarnessKit warning",
            Action::Pass => return None,
        };
        let head = format!("{opening} ({}): ", text::few(&self.rules()));
        let instead = text::one_line(first.instead, 200);
        let room = MAX_MESSAGE.saturating_sub(head.chars().count() + instead.chars().count() + 1);
        Some(format!("{head}{} {instead}", text::one_line(&first.loss, room)))
    }
}
