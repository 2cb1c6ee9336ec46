//! Runs every rule over a call.

use harnesskit_base::text;
use harnesskit_effects::facts::Facts;
use harnesskit_effects::follow::{self, Position};
use harnesskit_effects::line::{Line, Step};
use harnesskit_effects::mcp::{self, McpCall, Meaning};
use harnesskit_effects::{self as effects, Reach};
use harnesskit_hook::{Call, Operation};
use harnesskit_project::config::{Action, Config};
use harnesskit_shell::{RunAs, Script, Start, listed};

use crate::custom;
use crate::operation::Parsed;
use crate::rules::{Hit, RULES, Rule, UNANALYSED};
use crate::unsaved::Prediction;
use crate::verdict::{Finding, Subject, Verdict};

/// Past this, what a script holds adds nothing to the verdict.
const MAX_FINDINGS: usize = 40;
/// How much of a command a message quotes.
const MAX_QUOTE: usize = 100;
/// The rules whose message says what a command destroys, so that no notice has to say it again.
const ABOUT_LOSSES: &str =
    "unsaved_delete git_reset_hard env_write rm_rf_dangerous git_dir_write other_session";

/// The rules, with the configuration and the facts that they are applied under.
pub struct Guard<'a> {
    pub(crate) facts: &'a dyn Facts,
    pub(crate) config: &'a Config,
    pub(crate) start: &'a Start,
    explains: bool,
    predicts: bool,
}

impl<'a> Guard<'a> {
    /// `start` is the state of the shell before the call.
    pub fn new(facts: &'a dyn Facts, config: &'a Config, start: &'a Start) -> Self {
        Self { facts, config, start, explains: false, predicts: false }
    }

    /// Also runs the rules that are set to PASS, which a hook need not spend time on.
    #[must_use]
    pub fn explaining(self) -> Self {
        Self { explains: true, ..self }
    }

    /// Also lists what a shell command that is not blocked would destroy for good.
    #[must_use]
    pub fn predicting(self) -> Self {
        Self { predicts: true, ..self }
    }

    /// Runs every rule over each operation of the call.
    pub fn judge_call(&self, call: &Call) -> Verdict<'a> {
        let mut verdict = Verdict::default();
        for operation in &call.operations {
            if matches!(operation, Operation::Opaque | Operation::RemoveWorktree { .. }) {
                verdict.footprint.reach = Reach::AnyFile;
                verdict.footprint.bounds = None;
            }
            if let Operation::Mcp { server, tool, arguments } = operation {
                self.judge_mcp(&McpCall::new(server, tool, arguments), &mut verdict);
            }
            let Some(parsed) = Parsed::operation(self.facts, self.start, operation) else {
                continue;
            };
            self.judge_script(
                &parsed.line(self.facts, self.config, self.start),
                &parsed.script,
                &mut verdict,
            );
            verdict.script = parsed.script;
        }
        verdict
    }

    /// `line` holds the commands of `script`.
    fn judge_script(&self, line: &Line, script: &Script, verdict: &mut Verdict<'a>) {
        self.judge_line(line, script.gap.as_ref().map(ToString::to_string), verdict);
        if self.predicts && verdict.action() != Action::Block {
            verdict.footprint.add(line, script);
            for step in line.steps().filter(|step| step.file_tool().is_none()) {
                verdict.prediction.add(step);
            }
            // A file tool's file is saved in any case, but a warning about it has to offer the copy.
            if line.file_tool.is_some() && verdict.leading().is_some() {
                verdict.prediction.add(line.step(0));
            }
        }
        // It comes last, so that the time that it takes is not taken from the line itself.
        if line.file_tool.is_none() && !effects::only_reads(script) {
            follow::all(line, &mut |step, at| self.judge_followed(line, step, at, verdict));
            verdict.findings.sort_by_key(rank);
        }
    }

    fn judge_mcp(&self, call: &McpCall, verdict: &mut Verdict<'a>) {
        verdict.footprint.reach = Reach::AnyFile;
        verdict.footprint.bounds = None;
        let meanings = mcp::meanings(call);
        // The first line is the call as a whole, which custom rules can name.
        for meaning in [&Meaning::Call].into_iter().chain(&meanings) {
            let Some(parsed) = Parsed::meaning(self.facts, self.start, meaning) else { continue };
            let mut line = parsed.line(self.facts, self.config, self.start);
            line.mcp = Some(call);
            line.meaning = Some(meaning);
            self.judge_script(&line, &parsed.script, verdict);
        }
    }

    /// `gap` says why a part of the line could not be read.
    fn judge_line(&self, line: &Line, mut gap: Option<String>, verdict: &mut Verdict<'a>) {
        let active: Vec<&Rule> = RULES.iter().filter(|rule| self.is_active(rule)).collect();
        for step in line.steps() {
            for rule in &active {
                let Some(mut hit) = (rule.check)(step) else { continue };
                if hit.instead.is_empty() {
                    hit.instead = rule.instead;
                }
                verdict.findings.push(self.finding(step, rule.id, hit));
            }
            for rule in self.config.custom_rules() {
                if let Some(hit) = custom::check(rule, step) {
                    verdict.findings.push(self.finding(step, &rule.id, hit));
                }
            }
            if self.facts.is_late() {
                gap = gap.or(Some("checking it took too long".into()));
                break;
            }
        }
        if let Some(gap) = gap {
            verdict.findings.push(self.unanalysed(&gap));
        }
        verdict.findings.sort_by_key(rank);
    }

    fn is_active(&self, rule: &Rule) -> bool {
        self.explains || self.config.action(rule.id).0 != Action::Pass
    }

    /// Judges a step of a file that the `typed` line runs. The finding is about the typed step.
    fn judge_followed(&self, typed: &Line, step: Step, at: &Position, verdict: &mut Verdict<'a>) {
        const INSTEAD: &str = "Read that line first. If it is meant, the user can lift the rule for \
            this command with `harnesskit allow`.";
        for rule in RULES.iter().filter(|rule| rule.is_beyond_undo) {
            let Some(hit) = (rule.check)(step) else { continue };
            if !self.is_active(rule) {
                continue;
            }
            // The finding stands even if its line can no longer be quoted.
            let source = self.facts.read(at.file).unwrap_or_default();
            let written = source.lines().nth(at.line - 1).unwrap_or("");
            let written = text::one_line(&step.line.masked(written), MAX_QUOTE);
            let file = step.show(at.file);
            let loss = format!("{} ({file}:{}: `{written}`)", step.line.masked(&hit.loss), at.line);
            let hit = Hit { loss, instead: INSTEAD, ceiling: Action::Ask, ..hit };
            let finding = self.finding(typed.step(at.typed), rule.id, hit);
            // A loop shows the same line once for each round.
            if verdict.findings.last().is_none_or(|last| last.loss() != finding.loss())
                && verdict.findings.len() < MAX_FINDINGS
            {
                verdict.findings.push(finding);
            }
        }
    }

    fn unanalysed(&self, gap: &str) -> Finding<'a> {
        let Rule { id: rule, instead, .. } = UNANALYSED;
        let (action, source) = self.config.action(rule);
        Finding {
            rule,
            action,
            source,
            exception: None,
            command: None,
            subject: Subject::Call("command".into()),
            consequence: format!("could not be checked, because {gap}"),
            announced: Prediction::default(),
            instead,
            ceiling: Action::Block,
            destination: None,
        }
    }

    fn finding(&self, step: Step, rule: &'a str, hit: Hit<'a>) -> Finding<'a> {
        let command = command_of(step);
        let subject = match (step.file_tool(), &step.command.in_code) {
            (Some(tool), _) => Subject::Call(tool.label().to_lowercase()),
            (None, Some(code)) => Subject::Quoted(text::code(&step.line.masked(code), MAX_QUOTE)),
            (None, None) => Subject::Quoted(format!("`{}`", text::one_line(&command, MAX_QUOTE))),
        };
        let (action, source) = self.config.action(rule);
        let mut exceptions = self.config.exceptions();
        let exception = exceptions.find(|(exception, _)| custom::lifts(exception, rule, step));
        let Hit { loss, instead, ceiling, destination } = hit;
        let mut announced = Prediction::default();
        let is_told_and_runs = matches!(action.min(ceiling), Action::Warn | Action::Ask);
        if self.predicts && is_told_and_runs && listed(ABOUT_LOSSES, rule) {
            announced.add(step);
        }
        Finding {
            rule,
            action: action.min(ceiling),
            source,
            exception,
            command: Some(command),
            subject,
            consequence: step.line.masked(loss.trim_end_matches('.')),
            announced,
            instead,
            ceiling,
            destination,
        }
    }
}

/// The strictest finding speaks. That a destination is new matters less than what is done there.
fn rank(finding: &Finding) -> (std::cmp::Reverse<Action>, bool) {
    (std::cmp::Reverse(finding.effect()), finding.destination.is_some())
}

/// The step as an exception would name it, without its secrets.
fn command_of(step: Step) -> String {
    if let Some(tool) = step.file_tool() {
        return step.line.masked(&format!("{} {}", tool.label(), step.command.args[0]));
    }
    match step.line.mcp {
        Some(call) if !matches!(step.line.meaning, Some(Meaning::Shell { .. })) => {
            call.name.clone()
        }
        _ => step.line.masked(&as_typed(step)),
    }
}

/// The command as it would run. A script keeps its path, which tells it from others of its name.
fn as_typed(step: Step) -> String {
    // Nobody has typed the command that stands for a call in inline code.
    let typed = step.with_runners().find(|step| step.command.in_code.is_none());
    let mut command = typed.unwrap_or(step).command.clone();
    if let Some(script) = command.script.take()
        && script.run_as != RunAs::Sourced
        && script.path.as_str().to_lowercase().ends_with(&command.program)
    {
        command.program = script.path.as_str().to_owned();
    }
    command.to_string()
}
