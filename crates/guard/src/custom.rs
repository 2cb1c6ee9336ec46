//! Applies the user's own rules and exceptions.

use std::path::Path;

use harnesskit_hook::Edit;
use harnesskit_project::config::{CustomRule, Exception};
use harnesskit_project::files::spelling;
use harnesskit_project::patterns;
use harnesskit_shell::{Command, Dialect, Word};

use crate::command_pattern;
use crate::effects::FileEffect;
use crate::git::Git;
use crate::line::Step;
use crate::mcp::Meaning;
use crate::rules::Hit;

pub(crate) fn check<'a>(rule: &'a CustomRule, step: Step) -> Option<Hit<'a>> {
    let matches = match (rule.command.as_deref().filter(|text| !text.trim().is_empty()), &rule.tool)
    {
        (_, Some(glob)) => calls(rule, glob, step),
        (Some(text), _) => step.file_tool().is_none() && runs(text, step.command, step.line.start),
        (None, _) => step
            .effects()
            .iter()
            .any(|effect| effect.changes_content() && changes(rule, step, effect)),
    };
    (matches && is_on_branch(rule, step)).then(|| {
        Hit::new(
            format!("breaks a rule of this project. {}", rule.why.as_deref().unwrap_or_default())
                .trim()
                .into(),
            rule.instead.as_deref().unwrap_or_default(),
        )
    })
}

/// The glob may name the tool alone, or with its server.
fn calls(rule: &CustomRule, glob: &str, step: Step) -> bool {
    let Some(call) = step.line.mcp.filter(|_| matches!(step.line.meaning, Some(Meaning::Call)))
    else {
        return false;
    };
    let is_named = |name: &str| patterns::matches(&glob.to_lowercase(), &name.to_lowercase());
    (is_named(&call.name) || is_named(call.tool))
        && rule
            .content
            .iter()
            .all(|content| call.all_texts().iter().any(|text| content.is_added("", text)))
}

/// The program and its subcommand must be the rule's; the rule's other words may stand anywhere.
fn runs(text: &str, command: &Command, start: &harnesskit_shell::Start) -> bool {
    let dialect = dialect_of(text, command);
    if command.program.is_empty()
        || (dialect == Dialect::Bash && !text.to_lowercase().contains(&command.program))
    {
        return false;
    }
    let script = harnesskit_shell::read_as(dialect, text, start);
    // `npx vercel --prod` means the deploy, however it is started; `sudo x` means just that.
    let is_runner = |it: &&Command| harnesskit_shell::listed("npx bunx uvx pnpx", &it.program);
    let Some(wanted) = script.commands.iter().find(|it| !is_runner(it)).or(script.commands.first())
    else {
        return false;
    };
    let mut pattern = Vec::new();
    for (index, word) in wanted.args.iter().map(Word::as_str).enumerate() {
        match word.split_once('=').filter(|_| word.starts_with('-')) {
            Some((name, value)) => pattern.extend([name, "..", value]),
            None if index == 0 || word.starts_with('-') => pattern.push(word),
            None => pattern.extend(["..", word]),
        }
    }
    wanted.program == command.program && command_pattern::matches(&pattern, &command.args)
}

/// A user's text that starts as the PowerShell command was typed is PowerShell too.
fn dialect_of(text: &str, command: &Command) -> Dialect {
    let first_word = |text: &str| text.split_whitespace().next().map(str::to_lowercase);
    let is_alike =
        command.typed.as_deref().is_some_and(|typed| first_word(typed) == first_word(text));
    if is_alike { Dialect::PowerShell } else { Dialect::Bash }
}

fn changes(rule: &CustomRule, step: Step, effect: &FileEffect) -> bool {
    let project = step.facts.project();
    let covers = |glob: &String| {
        let glob = match (glob.strip_prefix("~/"), step.facts.home()) {
            (Some(inside), Some(home)) => spelling::for_shell(&home.join(inside)),
            _ => glob.clone(),
        };
        let fixed = project.root.join(glob.split(['*', '?', '[']).next().unwrap_or_default());
        let removes_folder = glob.contains('/')
            && step.facts.kind(&fixed).is_some()
            && effect.reaches(&fixed.join("_"));
        let names = |path: &Path| {
            let is_ours = project.short(path).is_relative() || glob.starts_with('/');
            is_ours
                && patterns::covers(
                    &glob,
                    spelling::for_shell(project.short(path)).trim_start_matches('/'),
                )
        };
        removes_folder || names(&effect.path) || names(&effect.named)
    };
    rule.path.iter().all(covers)
        && rule.content.iter().all(|content| match effect.edit.as_deref() {
            Some(Edit::Replace { old, new, .. }) => content.is_added(old, new),
            Some(Edit::Whole(new)) => {
                content.is_added("", new)
                    && content.is_added(&step.facts.read(&effect.path).unwrap_or_default(), new)
            }
            None => false,
        })
}

fn is_on_branch(rule: &CustomRule, step: Step) -> bool {
    let branch = || {
        let repo = match Git::of(step) {
            Some(git) => git.repo(),
            None => step.facts.repo(&step.path(&Word::new("."))?),
        };
        crate::git::branch(step, &repo?)
    };
    rule.branches.is_empty()
        || branch()
            .is_some_and(|name| rule.branches.iter().any(|glob| patterns::matches(glob, &name)))
}

/// Whether `exception` lifts `rule` for exactly this command.
pub(crate) fn lifts(exception: &Exception, rule: &str, step: Step) -> bool {
    if !exception.rule.eq_ignore_ascii_case(rule) || exception.has_expired() {
        return false;
    }
    if step.line.mcp.is_some_and(|call| call.name.eq_ignore_ascii_case(exception.command.trim())) {
        return true;
    }
    let actual = step.command;
    let targets = |command: &Command| {
        command.redirects.iter().map(|it| it.target.clone()).collect::<Vec<Word>>()
    };
    // An unknown part may be anything, so it is never the command that was allowed.
    let is_known = actual.args.iter().all(|word| word.sources().next().is_none());
    let script = harnesskit_shell::read_as(
        dialect_of(&exception.command, actual),
        &exception.command,
        step.line.start,
    );
    let excepted = step.line.with_commands(&script.commands);
    // Two scripts of one name are two commands, and so is a client that is given another file.
    let runs_same_files = |allowed: &Command| {
        let path =
            |command: &Command| command.script.as_ref().map(|script| step.path(&script.path));
        let inputs: Vec<_> = excepted.steps().flat_map(Step::piped_files).collect();
        path(allowed).zip(path(actual)).is_none_or(|(allowed, actual)| allowed == actual)
            && (inputs.is_empty() || inputs.first() == step.piped_files().first())
    };
    script.commands.iter().any(|allowed| match (&allowed.args[..], step.file_tool()) {
        ([file], Some(used)) => {
            let tool = if allowed.program == "write" { "edit" } else { &allowed.program };
            let file = step.facts.real(&step.facts.project().root.join(file.as_str()));
            used.label().eq_ignore_ascii_case(tool)
                && step.effects().iter().all(|effect| effect.path == file)
        }
        (_, Some(_)) => false,
        _ => {
            let same_words = allowed.program == actual.program && allowed.args == actual.args;
            is_known
                && same_words
                && allowed.place == actual.place
                && targets(allowed) == targets(actual)
                && runs_same_files(allowed)
        }
    })
}
