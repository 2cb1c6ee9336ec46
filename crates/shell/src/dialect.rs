//! The entry points for each shell's language.

use crate::read::bounded;
use crate::{Script, Start, Word, read};

/// The language that a text is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Bash, and plain `sh`.
    #[default]
    Bash,
    /// Zsh, which is read as bash but for its differences.
    Zsh,
    /// Windows PowerShell or `pwsh`.
    PowerShell,
    /// `cmd.exe` and its batch files.
    Cmd,
}

/// Reads a line as [`read()`] does, in any dialect. All give the same model of a command.
pub fn read_as(dialect: Dialect, text: &str, start: &Start) -> Script {
    match dialect {
        Dialect::Bash => read(text, start),
        Dialect::Zsh => bounded(text, start, |walker, text| {
            walker.use_zsh(true);
            walker.whole_text(text);
        }),
        Dialect::PowerShell => {
            bounded(text, start, |walker, text| drop(walker.powershell_text(text, &[])))
        }
        Dialect::Cmd => bounded(text, start, |walker, text| drop(walker.cmd_text(text))),
    }
}

/// Reads `text` as the script file at `path`, such as a `.ps1` or a batch file, run with `args`.
pub fn read_file_as(
    dialect: Dialect,
    text: &str,
    path: &Word,
    args: &[Word],
    start: &Start,
) -> Script {
    let (path, args) = (path.clone(), args.to_vec());
    bounded(text.trim_start_matches('\u{feff}'), start, move |walker, text| {
        match dialect {
            Dialect::Bash | Dialect::Zsh => {
                walker.use_zsh(dialect == Dialect::Zsh);
                walker.scope.parameters = Some(args[..].into());
                walker.scope.set("0", vec![path.clone()]);
                walker.text(text)
            }
            Dialect::PowerShell => walker.powershell_file(&Word::new(text), &path, &args),
            Dialect::Cmd => walker.batch_file(text, &path, &args),
        };
    })
}
