//! Why a call failed, as far as its error line tells.

use harnesskit_base::files;

use super::{fingerprint, line_rank, refused_option};
use crate::attempt::Attempt;
use crate::words::file_name;

/// A trap of the shell's, which has one remedy whatever the command.
#[derive(Debug, PartialEq)]
pub(crate) struct ShellTrap {
    pub(crate) id: &'static str,
    signs: &'static [&'static str],
    pub(crate) failure: &'static str,
    pub(crate) remedy: &'static str,
}

pub(crate) const SHELL_TRAPS: &[ShellTrap] = &[
    ShellTrap {
        id: "zsh-glob",
        signs: &["no matches found: "],
        failure: "zsh refuses a command whose unquoted glob matches no file (`no matches found`)",
        remedy: "Quote a pattern or URL that is meant for the program, as in `--include='*.md'`, \
                 and use `find` for files that may not exist.",
    },
    ShellTrap {
        id: "zsh-equals",
        signs: &["= not found"],
        failure: "zsh takes a word that starts with `=` for a program (`== not found`)",
        remedy: "Quote such a word, as in `echo '==='`.",
    },
    ShellTrap {
        id: "zsh-status",
        signs: &["read-only variable: status"],
        failure: "zsh reserves the variable `status` (`read-only variable`)",
        remedy: "Give the variable another name.",
    },
    ShellTrap {
        id: "shell-brackets",
        signs: &["near unexpected token `('", "unknown file attribute", "bad pattern: "],
        failure: "The shell reads the brackets in an unquoted word as syntax",
        remedy: "Quote a path that holds brackets, as in `'app/(shop)/[id]'`.",
    },
];

/// What a failure calls for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CauseKind {
    Shell(&'static ShellTrap),
    /// Someone has said no on purpose. There is no lesson in getting past that.
    Refusal,
    /// The network or another machine had a bad moment. Whatever ran before it passed is chance.
    Transient,
    MissingProgram,
    MissingModule,
    /// The program does not know an option, a subcommand or a script.
    Usage,
    MissingFile,
    /// A test or a compiler has found a fault, which only an edit mends.
    Code,
    /// The line says no more than that the command failed.
    Unknown,
    /// The line names a cause, which is none of the above.
    Other,
}

/// Phrases in lower case. The first row that matches decides.
const SIGNS: &[(CauseKind, &[&str])] = &[
    (
        CauseKind::Refusal,
        &[
            "denied",
            "not permitted",
            "not allowed",
            "refusing",
            "forbidden",
            "unauthorized",
            "protected",
            "blocked",
            "rejected",
            "declined",
            "ignored by",
            "externally-managed",
            "index.lock",
            "certificate",
            "read-only file system",
        ],
    ),
    (CauseKind::MissingModule, MODULE_SIGNS),
    (
        CauseKind::Code,
        &["assert", "expect(", "panicked at", "error ts", "error[e", "error cs", " (in "],
    ),
    (
        CauseKind::Transient,
        &[
            "rate limit",
            "too many requests",
            "connection reset",
            "econnreset",
            "etimedout",
            "eai_again",
            "could not resolve host",
            "temporary failure",
            "temporarily unavailable",
            "service unavailable",
            "bad gateway",
            "handshake timeout",
        ],
    ),
    (CauseKind::MissingProgram, &["command not found", ": not found", "locate executable"]),
    (
        CauseKind::Usage,
        &[
            "unknown ",
            "unrecognized ",
            "unrecognised ",
            "invalid choice",
            "no such command",
            "no such subcommand",
            "is not a ",
            "missing script",
            "no_script",
            "script not found",
            "no rule to make",
            "does not contain recipe",
            "no task ",
            "\" not found",
            "required",
            "must specify",
        ],
    ),
    (
        CauseKind::MissingFile,
        &[
            "no such file",
            "not found",
            "did not match",
            "does not exist",
            "could not find",
            "enoent",
        ],
    ),
];
const MODULE_SIGNS: &[&str] = &["no module named ", "cannot find module ", "cannot find package "];
/// These name another path each time, and have one cause: the command ran in the wrong folder.
const FOLDER_SIGNS: &[&str] = &["pathspec '", "cd:"];

/// The cause of one failure.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub(crate) kind: CauseKind,
    /// The same for all failures with this cause.
    pub(crate) key: String,
}

impl Cause {
    /// `pattern` is the failure's error line, or its command and exit code.
    pub(crate) fn of(pattern: &str, command: Option<&str>) -> Self {
        let lower = pattern.to_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        if let Some((_, code)) = pattern.rsplit_once(" exited with ")
            && code.parse::<i32>().is_ok()
        {
            return Self::unknown(command, code);
        }
        if let Some(trap) = SHELL_TRAPS.iter().find(|trap| has(trap.signs)) {
            return Self { kind: CauseKind::Shell(trap), key: trap.id.to_owned() };
        }
        if refused_option::is_complaint(pattern) {
            return Self { kind: CauseKind::Usage, key: fingerprint::of(pattern) };
        }
        let kind = SIGNS.iter().find(|(_, signs)| has(signs)).map(|(kind, _)| *kind);
        match kind.unwrap_or(CauseKind::Other) {
            kind @ CauseKind::MissingProgram => Self::keyed_by(
                kind,
                &format!("program {}", missing_program(&lower).unwrap_or(&lower)),
            ),
            kind @ CauseKind::MissingModule => Self::keyed_by(
                kind,
                &format!("module {}", missing_module(&lower).unwrap_or(&lower)),
            ),
            kind @ CauseKind::MissingFile if has(FOLDER_SIGNS) => Self::keyed_by(kind, "folder"),
            CauseKind::Other if line_rank::is_summary(pattern) => {
                Self::unknown(command, &fingerprint::of(pattern))
            }
            kind => Self { kind, key: fingerprint::of(pattern) },
        }
    }

    fn keyed_by(kind: CauseKind, text: &str) -> Self {
        Self { kind, key: format!("{:016x}", files::digest(text.as_bytes())) }
    }

    /// Where the line names no cause, failures are told apart by their task and by how they `ended`.
    fn unknown(command: Option<&str>, ended: &str) -> Self {
        let task = Attempt::of(command.unwrap_or("")).task();
        Self::keyed_by(CauseKind::Unknown, &format!("{task} {ended}"))
    }

    /// Whether no edit to the project's code could have mended it.
    pub(crate) fn lies_outside_the_code(&self) -> bool {
        matches!(self.kind, CauseKind::MissingProgram | CauseKind::Shell(_))
    }
}

/// The name in `command not found: x`, `x: not found` or ``locate executable `x` ``.
pub(crate) fn missing_program(line: &str) -> Option<&str> {
    let after = ["command not found: ", "locate executable "]
        .iter()
        .find_map(|sign| line.split_once(sign)?.1.split(' ').next());
    let name = after.or_else(|| {
        [": command not found", ": not found"]
            .iter()
            .find_map(|sign| line.split_once(sign)?.0.rsplit(' ').next())
    })?;
    Some(file_name(name.trim_matches('`')))
}

fn missing_module(line: &str) -> Option<&str> {
    let name = MODULE_SIGNS.iter().find_map(|sign| line.split_once(sign)?.1.split(' ').next())?;
    Some(file_name(name))
}

#[cfg(test)]
mod tests {
    use super::Cause;

    #[test]
    fn one_cause_has_one_key() {
        let key = |line| Cause::of(line, None).key;
        for (one, other, are_alike) in [
            ("(eval):1: no matches found: a/*.md", "zsh: no matches found: --include=*.cs", true),
            (
                "(eval):3: command not found: python",
                "bash: line 1: python: command not found",
                true,
            ),
            ("Cannot find module 'zod' from 'a.ts'", "Cannot find module 'zod' from 'b.ts'", true),
            ("sh: 1: vitest: not found", "sh: 1: jest: not found", false),
            ("No module named 'yaml'", "No module named 'toml'", false),
        ] {
            assert_eq!(key(one) == key(other), are_alike, "{one}");
        }
    }
}
