//! Starts a cmd: for a line, a batch file, or the command line of `cmd` itself.

use super::shell::{Shell, State};
use crate::Word;
use crate::walker::{Streams, Walker};
use crate::windows::{Quoting, command_line, has_extension};

impl Walker<'_> {
    /// Reads text as a line that is given to a fresh cmd.
    pub(crate) fn cmd_text(&mut self, text: &str) -> Word {
        Shell { walker: self, state: &mut State::default() }.text(text)
    }

    /// The same for the text of the batch file at `path`.
    pub(crate) fn batch_file(&mut self, text: &str, path: &Word, args: &[Word]) -> Word {
        let quoted =
            |word: &Word| Word::new(command_line(std::slice::from_ref(word), Quoting::PowerShell));
        let path = path.with_text(path.text.trim_start_matches("./"));
        let parameters = Some([&path].into_iter().chain(args).map(quoted).collect());
        Shell { walker: self, state: &mut State { parameters, ..State::default() } }.text(text)
    }

    /// Follows the `cmd` at `index`, whose arguments are the text `line`. `None` if it runs nothing
    /// that we can see.
    pub(crate) fn launch_cmd(&mut self, index: usize, line: &str) -> Option<Word> {
        let lower = line.to_ascii_lowercase();
        let switch =
            lower.as_bytes().windows(2).position(|pair| matches!(pair, b"/c" | b"/k" | b"/r"));
        let options = &lower[..switch.unwrap_or(lower.len())];
        let (code, stdin) = match switch {
            Some(at) => {
                let code = without_outer_quotes(line[at + 2..].trim(), options.contains("/s"));
                (Word::new(code), self.streams.stdin.clone())
            }
            None => (self.streams.stdin.as_deref()?.clone(), None),
        };
        let mut state = State { expands_late: options.contains("/v:on"), ..State::default() };
        let printed = self.with_streams(Streams { stdin, ..self.streams.clone() }, |walker| {
            walker.in_new_shell(|walker| Shell { walker, state: &mut state }.text(code.as_str()))
        });
        self.script.commands[index].code = Some(code);
        Some(printed)
    }
}

/// If the text starts with a quote, cmd drops that one and the last, wherever it stands. Without
/// `/s` it keeps a single pair around the path of a program.
fn without_outer_quotes(text: &str, always: bool) -> String {
    let Some(rest) = text.strip_prefix('"') else { return text.to_owned() };
    let (inside, after) = rest.rsplit_once('"').unwrap_or((rest, ""));
    let is_program = has_extension(inside, &[".exe", ".bat", ".cmd", ".com"])
        && inside.split(' ').next().is_some_and(|start| start.contains(['\\', '/']))
        && !inside.contains(['"', '&', '<', '>', '(', ')', '@', '^', '|']);
    if is_program && !always { text.to_owned() } else { format!("{inside}{after}") }
}
