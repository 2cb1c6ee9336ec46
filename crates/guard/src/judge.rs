//! Runs every rule over a call.

use harnesskit_hook::Tool;
use harnesskit_project::config::{Action, Config};
use harnesskit_project::text;
use harnesskit_shell::{Command, Script, Start, Word};

use crate::rules::{self, Hit, RULES};
use crate::step::{Line, Step};
use crate::touch::{Op, Plan};
use crate::{Facts, Finding, Rule, Verdict, custom};

/// The rules, with the configuration and the facts that they are applied under.
pub struct Guard<'a> {
    facts: &'a dyn Facts,
    config: &'a Config,
    start: &'a Start,
    explains: bool,
    rescues: bool,
}

impl<'a> Guard<'a> {
    pub fn new(facts: &'a dyn Facts, config: &'a Config, start: &'a Start) -> Self {
        Self { facts, config, start, explains: false, rescues: false }
    }

    /// Also runs the rules that are set to PASS, which a hook need not spend time on.
    #[must_use]
    pub fn explaining(self) -> Self {
        Self { explains: true, ..self }
    }

    /// Also lists what a shell command that is not blocked would destroy for good.
    #[must_use]
    pub fn rescuing(self, rescues: bool) -> Self {
        Self { rescues, ..self }
    }

    pub fn judge(&self, tool: &Tool) -> Verdict<'a> {
        // A file tool is judged as a command of its own name, with one touch.
        let (name, path, plan) = match tool {
            Tool::Shell { command, .. } => {
                return self.judge_script(
                    command,
                    harnesskit_shell::read(command, self.start),
                    None,
                );
            }
            Tool::Change { path, edit } => {
                ("Edit", Word::new(path), Plan::new(Op::Write).writing(Some(edit.clone())))
            }
            Tool::Read { path } => ("Read", Word::new(path), Plan::new(Op::Read)),
            Tool::Grep { path, glob, shows_lines: true } => {
                let files =
                    glob.as_ref().map(|glob| Word::new(glob.trim_start_matches("**/")).as_glob());
                (
                    "Grep",
                    files.map_or(Word::new(path), |files| Word::new(path).join(&files)),
                    Plan::new(Op::Read),
                )
            }
            _ => return Verdict::default(),
        };
        let mut command = Command::default();
        command.program = name.to_owned();
        command.cwd = Word::new(self.facts.project().cwd.to_string_lossy());
        command.args = vec![match (path.as_str().strip_prefix("~/"), self.facts.home()) {
            (Some(inside), Some(home)) => path.with_text(home.join(inside).to_string_lossy()),
            _ => path,
        }];
        let mut script = Script::default();
        script.commands.push(command);
        self.judge_script("", script, Some(plan))
    }

    fn judge_script(&self, typed: &str, script: Script, file_tool: Option<Plan>) -> Verdict<'a> {
        let line = Line::new(self.facts, self.config, self.start, typed, &script.commands);
        if let Some(plan) = &file_tool {
            line.touches[0].get_or_init(|| plan.on_all(line.step(0), &script.commands[0].args));
        }
        let is_active =
            |rule: &&Rule| self.explains || self.config.action(rule.id).0 != Action::Pass;
        let active: Vec<&Rule> = RULES.iter().filter(is_active).collect();
        let mut findings = Vec::new();
        let mut gap = script.gap.as_ref().map(ToString::to_string);
        for step in (0..script.commands.len()).map(|index| line.step(index)) {
            for rule in &active {
                let Some(mut hit) = (rule.check)(step) else { continue };
                if hit.instead.is_empty() {
                    hit.instead = rule.instead;
                }
                findings.push(self.finding(step, rule.id, hit));
            }
            for rule in self.config.custom_rules() {
                findings
                    .extend(custom::check(rule, step).map(|hit| self.finding(step, &rule.id, hit)));
            }
            if self.facts.is_late() {
                gap = gap.or(Some("checking it took too long".into()));
                break;
            }
        }
        if let Some(gap) = gap {
            let rule = &rules::unanalysed::RULE;
            let (action, source) = self.config.action(rule.id);
            let loss = format!("The command could not be checked, because {gap}.");
            findings.push(Finding {
                rule: rule.id,
                action,
                source,
                exception: None,
                command: None,
                loss,
                instead: rule.instead,
            });
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.effect()));
        let mut verdict = Verdict { findings, ..Verdict::default() };
        // The client's own rewind covers its file tools.
        if self.rescues && file_tool.is_none() && verdict.action() != Action::Block {
            (0..script.commands.len()).for_each(|index| verdict.rescue.add(line.step(index)));
        }
        drop(line);
        Verdict { script, ..verdict }
    }

    fn finding(&self, step: Step, rule: &'a str, hit: Hit<'a>) -> Finding<'a> {
        let command = step.line.masked(&step.command.to_string());
        let subject = match step.command.program.as_str() {
            "Read" | "Grep" | "Edit" => format!("This {}", step.command.program.to_lowercase()),
            _ => format!("`{}`", text::one_line(&command, 100)),
        };
        let (action, source) = self.config.action(rule);
        let exception = self.config.exceptions().find(|(it, _)| custom::lifts(it, rule, step));
        let loss = format!("{subject} {}.", step.line.masked(hit.loss.trim_end_matches('.')));
        Finding {
            rule,
            action,
            source,
            exception,
            command: Some(command),
            loss,
            instead: hit.instead,
        }
    }
}
