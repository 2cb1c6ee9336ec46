//! Translates the plain operations in Python, JavaScript, Ruby, Perl or PHP code to shell commands.
//!
//! This is a scan for known calls whose arguments are made of literals, not an interpreter.

mod files;
mod services;
mod tokens;
mod variables;

use services::Services;
use tokens::Token::{self, Mark, Name, Template, Text};
use tokens::arguments;
use variables::Variables;

use crate::listed;

/// No real path or command has more tokens; the bound keeps the scan linear.
const MAX_ARGUMENT: usize = 64;

/// A shell command that does what one call in the code does.
pub(crate) struct Translation<'a> {
    /// The call's line, from 1.
    pub(crate) line: usize,
    /// The statement that holds the call, as it is written.
    pub(crate) written: &'a str,
    pub(crate) command: String,
}

/// The shell commands that do what `code` does. `prints` says that the code's value is printed.
pub(crate) fn as_shell(code: &str, prints: bool) -> Vec<Translation<'_>> {
    let (tokens, lines) = tokens::read(code);

    let mut variables = Variables::default();
    let mut services = Services::new(code);
    let written_lines: Vec<&str> = code.lines().collect();
    let mut commands = Vec::new();
    let mut statement = 0;
    let mut printing = prints;
    for (at, token) in tokens.iter().enumerate() {
        let after = &tokens[at + 1..tokens.len().min(at + MAX_ARGUMENT)];
        let before = &tokens[statement.max(at.saturating_sub(MAX_ARGUMENT))..at];
        printing |= is_print(token);
        let (name, args) = match (token, after) {
            (Mark(b';' | b'\n'), _) => {
                statement = at + 1;
                printing = prints;
                continue;
            }
            (Name(name), [Mark(b'+'), Mark(b'='), ..]) => {
                variables.assign(name, &[]);
                continue;
            }
            (Name(name), [Mark(b'='), rest @ ..]) if !matches!(rest, [Mark(b'=' | b'>'), ..]) => {
                variables.assign(name, until_statement_ends(rest));
                continue;
            }
            // A definition calls nothing.
            (Name(_), _) if matches!(before, [.., Name("def" | "function")]) => continue,
            (Name(name), [Mark(b'('), rest @ ..]) => (name, arguments(rest)),
            // Ruby needs no brackets, and neither does a tagged template.
            (Name(name), [Text(_) | Template(_), ..]) => (name, vec![until_statement_ends(after)]),
            (Name(name @ ("delete_all" | "destroy_all")), _) => (name, Vec::new()),
            _ => continue,
        };
        let command = files::call(&variables, name, before, &args, printing)
            .or_else(|| services.call(&variables, name, before, &args));
        if let Some(command) = command {
            let line = written_lines.get(lines[at].saturating_sub(1)).copied().unwrap_or_default();
            commands.push(Translation {
                line: lines[at],
                written: statement_with(name, line),
                command,
            });
        }
    }
    commands
}

/// The one statement of a line that calls `name`, or else the line's start.
fn statement_with<'a>(name: &str, line: &'a str) -> &'a str {
    /// Keeps the cost of a long line with many calls linear.
    const MAX_SEARCHED: usize = 1000;
    let line = &line[..line.floor_char_boundary(MAX_SEARCHED)];
    let statements: Vec<&str> = line.split(';').filter(|text| text.contains(name)).collect();
    match statements[..] {
        [only] if only.matches('(').count() == only.matches(')').count() => only.trim(),
        _ => line.trim(),
    }
}

fn is_print(token: &Token) -> bool {
    matches!(token, Name(name) if listed("print log puts echo stdout", name))
}

fn until_statement_ends<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let end = (0..tokens.len()).find(|at| ends_statement(tokens, *at));
    &tokens[..end.unwrap_or(tokens.len())]
}

/// A line break ends a statement, unless an operator carries it on.
fn ends_statement(tokens: &[Token], at: usize) -> bool {
    match &tokens[at..] {
        [Mark(b'\n'), Mark(b'+' | b'.'), ..] => false,
        [Mark(b'\n'), ..] => !matches!(tokens[..at], [.., Mark(b'+' | b'\\')]),
        rest => matches!(rest, [Mark(b';'), ..]),
    }
}
