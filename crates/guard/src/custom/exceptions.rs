//! Whether an exception is for a command.

use harnesskit_effects::line::Step;
use harnesskit_project::config::Exception;
use harnesskit_shell::{Command, Word};

use super::commands::dialect_of;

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
