//! The languages that can be read.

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
