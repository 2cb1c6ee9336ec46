//! Shows text that may not fit the terminal.

use std::io::{IsTerminal, Write};
use std::process::{Child, Command, Stdio};

use dialoguer::console::Term;
use harnesskit_project::Project;

/// Prints the text, through the pager if it is too long. It may hold our own colours, but no other escapes.
pub(crate) fn show(project: &Project, text: &str) {
    if !page(project, text) {
        // A closed pipe is no failure.
        let _ = anstream::stdout().write_all(text.as_bytes());
    }
}

/// Pages the text if it does not fit the terminal, and says whether it has.
pub(crate) fn page(project: &Project, text: &str) -> bool {
    let is_too_long =
        std::io::stdout().is_terminal() && text.lines().count() >= Term::stdout().size().0.into();
    is_too_long && through_pager(project, text)
}

/// Whether there is a pager, and it has shown the text.
fn through_pager(project: &Project, text: &str) -> bool {
    let Some(mut pager) = start_pager(project) else { return false };
    if let Some(mut input) = pager.stdin.take() {
        // The user may quit before the end.
        let _ = input.write_all(text.as_bytes());
    }
    pager.wait().is_ok_and(|status| status.success())
}

fn start_pager(project: &Project) -> Option<Child> {
    let pager = project.environment().text("PAGER").unwrap_or_else(|| "less".into());
    let words = shlex::split(&pager)?;
    let (program, args) = words.split_first()?;
    // `R` lets colours through, and `X` leaves the text on the screen.
    let options = project.environment().text("LESS").unwrap_or_else(|| "-FX".into()) + " -R";
    Command::new(program).args(args).env("LESS", options).stdin(Stdio::piped()).spawn().ok()
}
