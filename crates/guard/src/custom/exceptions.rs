//! Whether an exception is for a command.

use harnesskit_effects::line::{FileTool, Step};
use harnesskit_project::config::Exception;
use harnesskit_shell::{Command, Script, Word};

use super::commands::dialect_of;

/// Whether `exception` lifts `rule` for exactly this command.
pub(crate) fn lifts(exception: &Exception, rule: &str, step: Step) -> bool {
    if !exception.rule.eq_ignore_ascii_case(rule) || exception.has_expired() {
        return false;
    }
    if step.line.mcp.is_some_and(|call| call.name.eq_ignore_ascii_case(exception.command.trim())) {
        return true;
    }
    let dialect = dialect_of(&exception.command, step.command);
    let script = harnesskit_shell::read_as(dialect, &exception.command, step.line.start);
    if let Some(tool) = step.file_tool() {
        return script.commands.iter().any(|allowed| is_same_tool_use(allowed, tool, step));
    }
    script.commands.iter().any(|allowed| is_same_command(allowed, step))
        && has_same_input(&script, step)
}

/// `allowed` is a text such as `Read PATH`, read as a command.
fn is_same_tool_use(allowed: &Command, tool: FileTool, step: Step) -> bool {
    let [file] = &allowed.args[..] else { return false };
    let label = if allowed.program == "write" { "edit" } else { &allowed.program };
    let file = step.facts.real(&step.facts.project().root.join(file.as_str()));
    tool.label().eq_ignore_ascii_case(label)
        && step.effects().iter().all(|effect| effect.path == file)
}

fn is_same_command(allowed: &Command, step: Step) -> bool {
    let actual = step.command;
    // An unknown part may be anything, so it is never the command that was allowed.
    let is_known = actual.args.iter().all(|word| word.sources().next().is_none());
    is_known
        && allowed.program == actual.program
        && allowed.args == actual.args
        && allowed.place == actual.place
        && redirect_targets(allowed).eq(redirect_targets(actual))
        && runs_same_script(allowed, step)
}

fn redirect_targets(command: &Command) -> impl Iterator<Item = &Word> {
    command.redirects.iter().map(|redirect| &redirect.target)
}

/// Two scripts of one name are two commands.
fn runs_same_script(allowed: &Command, step: Step) -> bool {
    match (&allowed.script, &step.command.script) {
        (Some(allowed), Some(actual)) => step.path(&allowed.path) == step.path(&actual.path),
        _ => true,
    }
}

/// A client that is given another file is another command.
fn has_same_input(allowed: &Script, step: Step) -> bool {
    let line = step.line.with_commands(&allowed.commands);
    let input = line.steps().flat_map(Step::piped_files).next();
    input.is_none_or(|file| step.piped_files().first() == Some(&file))
}
