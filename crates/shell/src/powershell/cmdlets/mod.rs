//! The cmdlets that we lower to POSIX commands. Any other is recorded as it is.

mod cmdlet;
mod content;
mod files;
mod filter;
mod listing;
mod pipeline;
mod session;
mod system;

use super::binding::{ArgValue, Bound};
use super::shell::Shell;
use super::value::{Value, Values, from_lines, is_true, text};
use crate::listed;

/// Aliases on Windows, but programs on Linux and macOS. The arguments tell which is meant.
const ALSO_PROGRAMS: &str = "rm rmdir cp mv ls cat mkdir kill ps sort tee sleep diff curl wget sc";
/// These are programs on Windows too, in all but the oldest PowerShell.
const MOSTLY_PROGRAMS: &str = "curl wget diff sc";
/// Aliases that are also commands of cmd.
const ALSO_IN_CMD: &str = "rd rmdir del erase dir copy move";

/// `None` if `name`, in lower case, is no cmdlet that we know.
pub(super) fn run(
    shell: &mut Shell,
    name: &str,
    arguments: &[ArgValue],
    input: Option<&[Value]>,
) -> Option<Values> {
    // A cmdlet may be named with its module.
    let name = name
        .strip_prefix("microsoft.powershell.")
        .and_then(|rest| rest.split('\\').nth(1))
        .unwrap_or(name);
    let tables = [
        files::CMDLETS,
        listing::CMDLETS,
        content::CMDLETS,
        pipeline::CMDLETS,
        session::CMDLETS,
        system::CMDLETS,
    ];
    let cmdlet = tables.into_iter().flatten().find(|cmdlet| listed(cmdlet.names, name))?;
    let bound = cmdlet.signature.bind(arguments, input.map(<[Value]>::to_vec));

    // `rd /s /q x` fails in PowerShell, but what it is meant to do is plain.
    if listed(ALSO_IN_CMD, name) && arguments.iter().any(is_cmd_switch) {
        let words = shell.native_words(arguments);
        return Some(from_lines(&shell.walker.cmd_file_command(name, &words)?));
    }
    if means_program(name, arguments, &bound) {
        return None;
    }
    let is_dry_run = match bound.get("whatif") {
        Some(value) => is_true(value),
        None => shell.is_dry_run() && files::CMDLETS.iter().any(|row| row.names == cmdlet.names),
    };
    if is_dry_run {
        return Some(shell.lower(":", &[]));
    }
    let output = (cmdlet.lower)(shell, &bound)?;
    if let Some(variable) = bound.word("outvariable") {
        shell.set(&variable.text.to_lowercase(), output.clone());
    }
    Some(output)
}

fn is_cmd_switch(argument: &ArgValue) -> bool {
    matches!(argument, ArgValue::Value(value, _) if crate::cmd::is_switch(text(value).as_str()))
}

/// Whether the arguments are those of the program that shares the cmdlet's alias.
fn means_program(name: &str, arguments: &[ArgValue], bound: &Bound) -> bool {
    let has_long_name = arguments
        .iter()
        .any(|argument| matches!(argument, ArgValue::Name(name, _) if name.len() > 2));
    let fits_cmdlet = !bound.has_misfit && bound.rest.is_empty();
    listed(ALSO_PROGRAMS, name)
        && (!fits_cmdlet || (listed(MOSTLY_PROGRAMS, name) && !has_long_name))
}
