//! What the guard decided, and how it says so.

use harnesskit_base::text;
use harnesskit_effects::Footprint;
use harnesskit_project::config::{Action, Exception, Source};
use harnesskit_shell::Script;

use crate::rules::RULES;
use crate::unsaved::Prediction;

const MAX_MESSAGE: usize = 600;
const MAX_ADVICE: usize = 200;
/// The client shows less of a question than of a message.
const MAX_QUESTION_CONSEQUENCE: usize = 300;

/// What a message is about.
#[derive(Debug)]
pub(crate) enum Subject {
    /// One part of a line, in backticks.
    Quoted(String),
    /// The whole call, which is an `edit`, a `command` or the like.
    Call(String),
}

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
    /// How a message names that command.
    pub(crate) subject: Subject,
    /// What it would do, as the rest of a sentence.
    pub(crate) consequence: String,
    /// The work that its message is about, if the guard was [predicting](crate::Guard::predicting).
    pub announced: Prediction,
    /// The safer route.
    pub instead: &'a str,
    /// The strictest action that it gets under any configuration.
    pub ceiling: Action,
    /// The destination that it is about, which the user's yes makes known.
    pub destination: Option<String>,
}

impl Finding<'_> {
    /// A sentence that says what the command would do.
    pub fn loss(&self) -> String {
        // Each part is masked by itself, or the sentence would be read as the rest of its command.
        let consequence = text::one_line(&self.consequence, MAX_MESSAGE);
        match &self.subject {
            Subject::Quoted(command) => format!("{command} {consequence}."),
            Subject::Call(kind) => format!("This {kind} {consequence}."),
        }
    }

    /// The same in the past. It is written before the command runs, so it cannot be sure.
    fn loss_in_hindsight(&self) -> String {
        let consequence = text::one_line(&self.consequence, MAX_MESSAGE);
        let Some(done) = in_past_tense(&consequence) else { return self.loss() };
        match &self.subject {
            Subject::Quoted(command) => format!("If it succeeded, {command} {done}."),
            Subject::Call(kind) => format!("If it succeeded, this {kind} {done}."),
        }
    }

    /// Whether its message says that a database loses rows.
    pub fn announces_rows(&self) -> bool {
        self.rule == "database_destroy"
    }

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
    pub prediction: Prediction,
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

    /// The finding that its message is about. `None` for a PASS.
    pub fn leading(&self) -> Option<&Finding<'a>> {
        self.findings.first().filter(|finding| finding.effect() != Action::Pass)
    }

    /// What the call's author or, for a question, the user is told. `None` for a PASS.
    pub fn message(&self) -> Option<String> {
        let first = self.leading()?;
        match first.effect() {
            Action::Ask => self.question(""),
            Action::Block => Some(self.compose("blocked this", &first.loss(), &self.advice()?)),
            _ => Some(self.compose("warning", &first.loss(), &self.advice()?)),
        }
    }

    /// The safer route, in words for the model.
    pub fn advice(&self) -> Option<String> {
        if let Some(name) = &self.leading()?.destination {
            return Some(format!(
                "Ask the user first. They can allow it for this project with `harnesskit destinations add {name}`."
            ));
        }
        match self.leading()?.instead {
            "" => Some("Ask the user how to go on.".into()),
            instead => Some(text::one_line(instead, MAX_ADVICE)),
        }
    }

    /// The question for the user. The client shows the call above it and cuts it short, so what is
    /// at stake comes first, and then `way_on`.
    pub fn question(&self, way_on: &str) -> Option<String> {
        let first = self.leading()?;
        let rules = text::few(&self.rules());
        let consequence = text::one_line(&first.consequence, MAX_QUESTION_CONSEQUENCE);
        let mut parts = vec![format!("HarnessKit asks ({rules}): this {consequence}.")];
        if !way_on.is_empty() {
            parts.push(way_on.to_owned());
        }
        if first.destination.is_some() {
            parts.push("A yes is remembered for this project.".into());
        }
        // Our own advice is for the model. A project has written its own for anyone.
        if !first.instead.is_empty() && RULES.iter().all(|rule| rule.id != first.rule) {
            parts.extend(self.advice());
        }
        if let Subject::Quoted(command) = &first.subject {
            parts.push(format!("It is about {command}."));
        }
        Some(parts.join(" "))
    }

    /// A warning for a reader who sees it after the call, when advice on avoiding it is too late.
    pub fn warning_in_hindsight(&self, remedy: &str) -> Option<String> {
        Some(self.compose("warning", &self.leading()?.loss_in_hindsight(), remedy))
    }

    fn compose(&self, opening: &str, loss: &str, advice: &str) -> String {
        let head = format!("HarnessKit {opening} ({}): ", text::few(&self.rules()));
        let room = MAX_MESSAGE.saturating_sub(head.chars().count() + advice.chars().count() + 1);
        format!("{head}{} {advice}", text::clip(loss, room))
    }
}

/// Turns "would delete …" into "deleted …".
fn in_past_tense(consequence: &str) -> Option<String> {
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
    let (before, rest) = consequence.split_once("would ")?;
    let (verb, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let irregular = IRREGULAR.iter().find(|(present, _)| *present == verb);
    let past =
        irregular.map_or(format!("{}ed", verb.trim_end_matches('e')), |(_, past)| (*past).into());
    Some(format!("{before}{past} {rest}"))
}
