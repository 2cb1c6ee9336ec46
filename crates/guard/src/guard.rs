//! Runs every rule over a call.

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_effects::facts::Facts;
use harnesskit_effects::follow::{self, Whereabouts};
use harnesskit_effects::line::{FileTool, Line, Step};
use harnesskit_effects::mcp::{self, McpCall, Meaning};
use harnesskit_effects::{self as effects, Reach};
use harnesskit_hook::{Call, Operation};
use harnesskit_project::config::{Action, Config};
use harnesskit_shell::{Command, Dialect, RunAs, Script, Start, Word, listed};

use crate::custom;
use crate::rules::{Hit, RULES, Rule, UNANALYSED};
use crate::secrets::search;
use crate::unsaved::Prediction;
use crate::verdict::{Finding, Subject, Verdict};

/// Past this, what a script holds adds nothing to the verdict.
const MAX_FINDINGS: usize = 40;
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
    pub fn predicting(self, predicts: bool) -> Self {
        Self { predicts, ..self }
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
            let Some((script, typed, file_tool)) = self.read(operation) else { continue };
            let mut line = Line::new(self.facts, self.config, self.start, typed, &script.commands);
            line.file_tool = file_tool;
            self.judge_script(&line, &script, &mut verdict);
            drop(line);
            verdict.script = script;
        }
        verdict
    }

    /// `line` holds the commands of `script`.
    fn judge_script(&self, line: &Line, script: &Script, verdict: &mut Verdict<'a>) {
        self.judge_line(line, script.gap.as_ref().map(ToString::to_string), verdict);
        if self.predicts && verdict.action() != Action::Block {
            verdict.footprint.add(line, script);
            let steps = line.steps().filter(|step| step.file_tool().is_none());
            steps.for_each(|step| verdict.rescue.add(step));
            // A file tool's file is saved in any case, but a warning about it has to offer the copy.
            if line.file_tool.is_some() && verdict.leading().is_some() {
                verdict.rescue.add(line.step(0));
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
            let read = match meaning {
                Meaning::File(operation) => self.read(operation),
                _ => Some((
                    meaning.script(self.start, &self.facts.project().cwd),
                    meaning.text(),
                    None,
                )),
            };
            let Some((mut script, text, file_tool)) = read else { continue };
            if matches!(meaning, Meaning::Command("rm" | "mv", _)) {
                let paths = script.commands.iter_mut().flat_map(|command| &mut command.args);
                paths.for_each(|path| *path = self.in_home(path.as_str()));
            }
            let mut line = Line::new(self.facts, self.config, self.start, text, &script.commands);
            (line.file_tool, line.mcp, line.meaning) = (file_tool, Some(call), Some(meaning));
            self.judge_script(&line, &script, verdict);
        }
    }

    /// The operation's commands, the text that they come from, and its file tool if it is one.
    pub(crate) fn read<'o>(
        &self,
        operation: &'o Operation,
    ) -> Option<(Script, &'o str, Option<FileTool<'o>>)> {
        let (tool, paths) = match operation {
            Operation::Run { command, .. } => {
                return Some((harnesskit_shell::read(command, self.start), command, None));
            }
            Operation::RunPowerShell { command, .. } => {
                let script = harnesskit_shell::read_as(Dialect::PowerShell, command, self.start);
                return Some((script, command, None));
            }
            Operation::RemoveWorktree { discards: true } => {
                return Some((self.worktree_removal()?, "", None));
            }
            Operation::Change { path, edit } => (FileTool::Edit(edit), vec![self.in_home(path)]),
            Operation::Read { path } => (FileTool::Read, vec![self.in_home(path)]),
            Operation::Search { path, glob, pattern, shows_lines: true } => {
                let (path, glob) =
                    (self.in_home(path), glob.as_deref().filter(|glob| !glob.is_empty()));
                let at_top =
                    |glob: &str| path.join(&Word::new(glob.trim_start_matches("**/")).as_glob());
                let mut paths = vec![glob.map_or(path.clone(), at_top)];
                paths.extend(glob.into_iter().flat_map(|glob| search::secret_files(&path, glob)));
                (FileTool::Search(pattern.as_deref()), paths)
            }
            _ => return None,
        };
        let mut command = Command::default();
        command.cwd = Word::new(spelling::for_shell(&self.facts.project().cwd));
        command.args = paths;
        let mut script = Script::default();
        script.commands.push(command);
        Some((script, "", Some(tool)))
    }

    /// File tools and MCP servers expand a leading `~` themselves.
    fn in_home(&self, path: &str) -> Word {
        match (path.strip_prefix("~/").or((path == "~").then_some("")), self.facts.home()) {
            (Some(inside), Some(home)) => Word::new(spelling::for_shell(&home.join(inside))),
            _ => Word::new(path),
        }
    }

    /// The git commands that would discard the session's worktree and its branch.
    fn worktree_removal(&self) -> Option<Script> {
        let repo = self.facts.project().repo.as_ref()?;
        let git = |words: &[&str]| {
            let mut command = Command::default();
            command.program = "git".into();
            command.args = words.iter().copied().map(Word::new).collect();
            command.cwd = Word::new(spelling::for_shell(repo.main_checkout()));
            command
        };
        let mut script = Script::default();
        script.commands.push(git(&["worktree", "remove", "--force", &repo.top.to_string_lossy()]));
        script
            .commands
            .extend(self.facts.branch(repo).map(|branch| git(&["branch", "-D", &branch])));
        Some(script)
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
                let hit = custom::check(rule, step);
                verdict.findings.extend(hit.map(|hit| self.finding(step, &rule.id, hit)));
            }
            if self.facts.is_late() {
                gap = gap.or(Some("checking it took too long".into()));
                break;
            }
        }
        verdict.findings.extend(gap.map(|gap| self.unanalysed(&gap)));
        verdict.findings.sort_by_key(rank);
    }

    fn is_active(&self, rule: &Rule) -> bool {
        self.explains || self.config.action(rule.id).0 != Action::Pass
    }

    /// Judges a step of a file that the `typed` line runs. The finding is about the typed step.
    fn judge_followed(
        &self,
        typed: &Line,
        step: Step,
        at: &Whereabouts,
        verdict: &mut Verdict<'a>,
    ) {
        const INSTEAD: &str = "Read that line first. If it is meant, the user can lift the rule for \
            this command with `harnesskit allow`.";
        for rule in RULES.iter().filter(|rule| rule.is_beyond_undo) {
            let Some(hit) = (rule.check)(step).filter(|_| self.is_active(rule)) else { continue };
            let written = self.facts.read(at.file).unwrap_or_default();
            let written = written.lines().nth(at.line - 1).unwrap_or_default();
            let (file, written) =
                (step.show(at.file), text::one_line(&step.line.masked(written), 100));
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
            deed: format!("could not be checked, because {gap}"),
            announced: Prediction::default(),
            instead,
            ceiling: Action::Block,
            destination: None,
        }
    }

    fn finding(&self, step: Step, rule: &'a str, hit: Hit<'a>) -> Finding<'a> {
        let label = step.file_tool().map(FileTool::label).unwrap_or_default();
        let command = match (step.line.mcp, step.file_tool()) {
            (Some(call), None) if !matches!(step.line.meaning, Some(Meaning::Shell { .. })) => {
                call.name.clone()
            }
            (_, Some(_)) => step.line.masked(&format!("{label} {}", step.command.args[0])),
            _ => step.line.masked(&as_typed(step)),
        };
        let subject = match (step.file_tool(), &step.command.in_code) {
            (Some(_), _) => Subject::Call(label.to_lowercase()),
            (_, Some(code)) => Subject::Quoted(text::code(&step.line.masked(code), 100)),
            _ => Subject::Quoted(format!("`{}`", text::one_line(&command, 100))),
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
            deed: step.line.masked(loss.trim_end_matches('.')),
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

/// The command as it would run. A script keeps its path, which tells it from others of its name.
fn as_typed(step: Step) -> String {
    // Nobody has typed the command that stands for a call in inline code.
    let mut chain = [step].into_iter().chain(step.runners());
    let mut command = chain.find(|it| it.command.in_code.is_none()).unwrap_or(step).command.clone();
    if let Some(script) = command.script.take().filter(|script| {
        script.run_as != RunAs::Sourced
            && script.path.as_str().to_lowercase().ends_with(&command.program)
    }) {
        command.program = script.path.as_str().to_owned();
    }
    command.to_string()
}
