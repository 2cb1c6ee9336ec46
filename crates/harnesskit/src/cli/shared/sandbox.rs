//! What to do about a command that a client's sandbox has kept from writing.

use harnesskit_base::files::{FaultKind, FileError};
use harnesskit_base::text;

/// How the user can run this process's command, if it has failed for want of the right to write.
pub(crate) fn advice(error: &anyhow::Error) -> Option<String> {
    if !error.chain().any(is_forbidden) {
        return None;
    }
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let line =
        shlex::try_join(["harnesskit"].into_iter().chain(arguments.iter().map(String::as_str)))
            .ok()?;
    let mut advice = format!(
        "An agent's sandbox does not let it write there. Ask the user to run {} in a terminal of their own.",
        text::code(&line, 300)
    );
    if arguments.first().is_some_and(|command| command == "undo") {
        advice +=
            " After `harnesskit init --permissions`, Claude Code runs an undo outside its sandbox.";
    }
    Some(advice)
}

fn is_forbidden(error: &(dyn std::error::Error + 'static)) -> bool {
    let fault = match error.downcast_ref() {
        Some(harnesskit_timeline::Error::File(fault)) => Some(fault),
        _ => error.downcast_ref::<FileError>(),
    };
    fault.is_some_and(|fault| fault.kind == FaultKind::Forbidden)
}
