//! What the guard decided, and how it says so.

use harnesskit_project::config::{Action, Exception, Source};
use harnesskit_project::text;
use harnesskit_shell::Script;

use crate::effects::Footprint;
use crate::unsaved::Prediction;

const MAX_MESSAGE: usize = 600;

/// One rule that matched one command.
#[derive(Debug)]
pub struct Finding<'a> {
    /// The rule's id.
    pub rule: &'a str,
    /// What the configuration does about the rule.
    pub action: Action,
    /// What set that action.
    pub source: Source<'a>,
    /// The exception that lifts it for this command, and its file.
    pub exception: Option<(&'a Exception, &'a std::path::Path)>,
    /// The simple command that matched, as it would run.
    pub command: Option<String>,
    /// A sentence that says what the command would do.
    pub loss: String,
    /// The safer route.
    pub instead: &'a str,
    /// The strictest action that it gets under any configuration.
    pub ceiling: Action,
}

impl Finding<'_> {
    /// Its action, unless an exception lifts it.
    pub fn effect(&self) -> Action {
        if self.exception.is_some() { Action::Pass } else { self.action }
    }
}

/// The guard's answer to one call.
#[derive(Debug, Default)]
pub struct Verdict<'a> {
    /// How the call was read.
    pub script: Script,
    /// The strictest first.
    pub findings: Vec<Finding<'a>>,
    /// What it would destroy for good, if the guard was [predicting](crate::Guard::predicting).
    pub rescue: Prediction,
    /// What it may change, on the same condition.
    pub footprint: Footprint,
}

impl<'a> Verdict<'a> {
    /// The strictest action among the findings.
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

    /// The rule, what would be lost, and what to do instead, then `more`. `None` for a PASS.
    pub fn message(&self, action: Action, more: &str) -> Option<String> {
        let first = self.findings.first().filter(|it| it.effect() != Action::Pass)?;
        Some(self.compose(
            action,
            &first.loss,
            &format!("{} {more}", text::one_line(first.instead, 200)),
        ))
    }

    /// A warning for a reader who sees it after the call, when advice on avoiding it is too late.
    pub fn warning_in_hindsight(&self, remedy: &str) -> Option<String> {
        let first = self.findings.first().filter(|it| it.effect() != Action::Pass)?;
        Some(self.compose(Action::Warn, &as_done(&first.loss), remedy))
    }

    fn compose(&self, action: Action, loss: &str, advice: &str) -> String {
        let opening = match action {
            Action::Block => "HarnessKit blocked this",
            Action::Ask => "HarnessKit asks before this runs",
            Action::Warn | Action::Pass => "HarnessKit warning",
        };
        let head = format!("{opening} ({}): ", text::few(&self.rules()));
        let advice = text::one_line(advice, 480);
        let room = MAX_MESSAGE.saturating_sub(head.chars().count() + advice.chars().count() + 1);
        format!("{head}{} {advice}", text::one_line(loss, room))
    }
}

/// Puts a sentence of the form "`command` would delete …" into the past. It is written before the
/// command runs, so it cannot be sure.
fn as_done(loss: &str) -> String {
    const IRREGULAR: &[(&str, &str)] = &[
        ("commit", "committed"),
        ("drop", "dropped"),
        ("empty", "emptied"),
        ("overwrite", "overwrote"),
        ("put", "put"),
        ("rewrite", "rewrote"),
        ("run", "ran"),
        ("send", "sent"),
        ("skip", "skipped"),
        ("take", "took"),
        ("write", "wrote"),
    ];
    let Some((command, rest)) = loss.split_once("` would ") else { return loss.to_owned() };
    let (verb, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let irregular = IRREGULAR.iter().find(|(present, _)| *present == verb);
    let past =
        irregular.map_or(format!("{}ed", verb.trim_end_matches('e')), |(_, past)| (*past).into());
    format!("If it succeeded, {command}` {past} {rest}")
}
