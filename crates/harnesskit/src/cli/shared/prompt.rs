//! Questions on the terminal.

use anyhow::Result;
use dialoguer::console::Term;

/// A shell's exit code after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

/// A menu hides the cursor, and Ctrl-C would leave it hidden.
fn restore_cursor_on_interrupt() {
    let _ = ctrlc::set_handler(|| {
        let _ = Term::stderr().show_cursor();
        std::process::exit(INTERRUPTED.into());
    });
}

/// The index of the choice, or `None` after Escape.
pub(crate) fn select(title: &str, choices: &[&str], usual: usize) -> Result<Option<usize>> {
    restore_cursor_on_interrupt();
    let choice =
        dialoguer::Select::new().with_prompt(title).items(choices).default(usual).interact_opt();
    Term::stderr().show_cursor()?;
    Ok(choice?)
}

pub(crate) fn confirm(question: &str, usual: bool) -> Result<bool> {
    restore_cursor_on_interrupt();
    let answer = dialoguer::Confirm::new().with_prompt(question).default(usual).interact();
    Term::stderr().show_cursor()?;
    Ok(answer?)
}
