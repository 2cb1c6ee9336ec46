//! Works out whose exit status decides the line's, for [`Command::decides_status`].
//!
//! The walk hands a [`Position`] down the syntax tree, and each construct narrows it for its
//! parts. Nothing is visited twice, so the cost is constant for each node.
//!
//! [`Command::decides_status`]: crate::Command::decides_status

use crate::{Args, Word};

/// What one shell does about a failure. A subshell inherits it, and a new shell starts afresh.
#[derive(Clone, Copy, Default)]
pub(crate) struct FailureHandling {
    /// `set -e`.
    pub(crate) errexit: bool,
    /// `set -o pipefail`.
    pub(crate) pipefail: bool,
    /// The shell may have ended with success by now, so that what follows need not run.
    may_have_exited: bool,
}

impl FailureHandling {
    /// Takes note of a command that can end the shell, or a function, with success.
    pub(crate) fn note_exit(&mut self, program: &str, words: &[Word]) {
        let is_failure = |code: &Word| matches!(code.as_str().parse::<u8>(), Ok(1..));
        self.may_have_exited |= match program {
            "exit" | "return" => !words.first().is_some_and(is_failure),
            "exec" => !Args::leading(words, "-a").1.is_empty(),
            _ => false,
        };
    }

    /// What is sure after code that may or may not have run, and have changed `self` to `changed`.
    pub(crate) fn or_maybe(self, changed: Self) -> Self {
        Self {
            errexit: self.errexit && changed.errexit,
            pipefail: self.pipefail && changed.pipefail,
            may_have_exited: self.may_have_exited || changed.may_have_exited,
        }
    }
}

/// The ways in which a failure at one place in the line can reach the line's exit status.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    /// The status here is passed up to become the line's.
    passed_up: bool,
    /// This place is sure to be reached, and if its shell exits with a failure, the line fails.
    shell_decides: bool,
    /// Bash ignores `set -e` in all that stands left of `&&`, subshells included.
    errexit_ignored: bool,
    /// It stands left of a pipe.
    pub(crate) piped: bool,
}

impl Position {
    /// The line as a whole.
    pub(crate) const LINE: Self =
        Self { passed_up: true, shell_decides: true, errexit_ignored: false, piped: false };

    /// Whether the line can only succeed if what stands here runs and succeeds.
    pub(crate) fn decides(self, handling: FailureHandling) -> bool {
        let stops_the_shell = handling.errexit && !self.errexit_ignored && self.shell_decides;
        (self.passed_up || stops_the_shell) && !handling.may_have_exited
    }

    /// For what may not run, or may fail without failing the line.
    pub(crate) fn ignored(self) -> Self {
        Self { passed_up: false, shell_decides: false, ..self }
    }

    /// Inside `$(…)`, whose output goes to the shell and into no pipe around it.
    pub(crate) fn substituted(self) -> Self {
        Self { piped: false, ..self.ignored() }
    }

    /// Left of `;` or a newline.
    pub(crate) fn before_another(self) -> Self {
        Self { passed_up: false, ..self }
    }

    /// Left of `&&`.
    pub(crate) fn before_and(self) -> Self {
        Self { errexit_ignored: true, ..self }
    }

    /// Right of `&&`, which is only sure to be reached if a failure on the left fails the line.
    pub(crate) fn after_and(self) -> Self {
        Self { shell_decides: self.shell_decides && self.passed_up, ..self }
    }

    /// Left of `|`.
    pub(crate) fn before_pipe(self, handling: FailureHandling) -> Self {
        Self { piped: true, ..if handling.pipefail { self } else { self.ignored() } }
    }

    /// Inside a subshell that stands here.
    pub(crate) fn in_subshell(self, handling: FailureHandling) -> Self {
        let decides = self.decides(handling);
        Self { passed_up: decides, shell_decides: decides, ..self }
    }

    /// Inside another program that is started here, such as `bash -c` or a wrapper.
    pub(crate) fn in_process(self, handling: FailureHandling) -> Self {
        Self { errexit_ignored: false, ..self.in_subshell(handling) }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Command, Start, read};

    /// The programs of the commands that have `flag`.
    fn having(line: &str, flag: fn(&Command) -> bool) -> String {
        let script = read(line, &Start::new("/app".into(), None, |_| None));
        assert_eq!(script.gap, None, "{line}");
        let flagged = script.commands.iter().filter(|command| flag(command));
        flagged.map(|command| command.program.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Each line, with the programs that decide its status.
    const DECIDING: &[(&str, &str)] = &[
        // Lists.
        ("a", "a"),
        ("a;", "a"),
        ("a # note\n\n# more\n", "a"),
        ("a > log 2>&1 < input", "a"),
        ("a; b", "b"),
        ("a\nb", "b"),
        ("a && b && c", "a b c"),
        ("a && b; c && d", "c d"),
        ("a || b", ""),
        ("a && b || c", ""),
        ("a || b && c", "c"),
        ("! a && b", "b"),
        ("a &", ""),
        ("a && b &", ""),
        ("a & b & c", "c"),
        ("a; b &", ""),
        // `set -e`.
        ("set -e; a; b", "a b"),
        ("a\nset -euo pipefail\nb\nc", "b c"),
        ("set -o errexit; a; b", "a b"),
        ("set -e; a; set +ex; b; c", "a set c"),
        ("set -e; a && b; c", "c"),
        ("set -e; a || b; ! c; d & e", "e"),
        ("set -e; a; b &", "a"),
        ("set -e; (a && b); c", "a b c"),
        ("set -e; { a && b; }; c", "c"),
        ("set -e; (a; b) && c", "b c"),
        ("set -e; a && { b; c; }", "a b c"),
        ("set -e; a && { b; c; }; d", "d"),
        ("(set -e; a; b); c; d", "d"),
        ("(set -e; a; b)", "a b"),
        ("if a; then set -e; fi; b; c", "c"),
        ("a && set -e; b; c", "c"),
        ("a && set -o pipefail && b | c", "a set b c"),
        ("set -- -e; a; b", "b"),
        // Pipes.
        ("a | b", "b"),
        ("a |& b && c", "b c"),
        ("set -o pipefail; a | b | c", "a b c"),
        ("set -o pipefail; a | b; c", "c"),
        ("set -eo pipefail; a | b; c", "a b c"),
        ("set -o pipefail; set +o pipefail; a | b", "b"),
        ("(set -o pipefail); a | b", "b"),
        ("echo pipefail; a | b", "b"),
        // Compound commands and substitutions.
        ("(a; b) && { c; d; }", "b d"),
        ("time a", "a"),
        ("a $(b) `c` <(d)", "a"),
        ("set -e; a $(b; c)", "a"),
        ("a > >(b)", "a"),
        ("if a; then b; else c; fi", ""),
        ("set -e; while a; do b; done; until c; do d; done", ""),
        ("for x in 1; do a; done", ""),
        ("for ((;;)); do a; done", ""),
        ("case x in x) a;; esac", ""),
        ("f() { a; b; }; f", "f b"),
        ("eval 'a; b'", "eval b"),
        ("trap a EXIT", "trap"),
        // Leaving early.
        ("a || exit 1; b", "b"),
        ("a || exit; b", "b"),
        ("a || exit 0; b", ""),
        ("a && exit; b", ""),
        ("(exit 0); a", "a"),
        ("exec a; b", ""),
        ("exec > log; a", "a"),
        ("a && exit 0", "a exit"),
        // Other shells.
        ("bash -c 'a; b && c'", "bash b c"),
        ("bash -c a; b", "b"),
        ("bash -ec 'a; b' && c", "bash a b c"),
        ("bash -o pipefail -c 'a | b'", "bash a b"),
        ("set -eo pipefail; bash -c 'a; b | c'; d", "bash c d"),
        ("set -e; npx -c 'a; b'", "npx b"),
        ("ssh host 'a; b'", "ssh b"),
        ("python -c 'os.system(\"a\")'", "python"),
        // Wrappers.
        ("env A=1 timeout 5 npx a", "env timeout npx a"),
        ("uv run python -m a && b", "uv python a b"),
        ("python manage.py test", "python manage.py"),
        ("timeout 5 a | b", "b"),
        ("set -e; env a; b", "env a b"),
        ("docker exec box a", "docker a"),
        ("docker exec -d box a", "docker"),
        ("tmux new a", "tmux"),
        ("a | xargs b", "xargs"),
        ("find . -exec a {} ';'", "find"),
    ];

    #[test]
    fn finds_the_commands_that_decide_the_status() {
        for (line, programs) in DECIDING {
            assert_eq!(having(line, |command| command.decides_status), *programs, "{line}");
        }
    }

    #[test]
    fn finds_the_commands_that_feed_a_pipe() {
        for (line, programs) in [
            ("a; b > log || c", ""),
            ("a | b |& c; d", "a b"),
            ("set -o pipefail; a | b", "a"),
            ("timeout 5 uv run a 2>&1 | b", "timeout uv a"),
            ("a | env b", "a"),
            ("(a; b) | c", "a b"),
            ("bash -c 'a | b'", "a"),
            ("bash -c 'a; b' | c", "bash a b"),
            ("a $(b) < input | c", "a"),
            ("a $(b | c)", "b"),
        ] {
            assert_eq!(having(line, |command| command.piped), programs, "{line}");
        }
    }

    #[test]
    fn a_long_chain_is_read_within_the_deadline() {
        let line = vec!["a"; 5000].join(" && ");
        assert_eq!(having(&line, |command| command.decides_status).split(' ').count(), 5000);
    }
}
