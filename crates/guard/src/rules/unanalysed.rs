//! Shell text that could not be checked.

use harnesskit_project::config::Action;

use super::rule::{Basis, Rule};

pub(crate) const RULE: Rule = Rule {
    id: "unanalysed",
    actions: [Action::Ask, Action::Ask, Action::Ask],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Shell text that does not parse, or that is past a limit on size, depth or time.",
    passes: "Text in another language that is given to its own interpreter.",
    instead: "Mend its syntax, or split it into smaller commands.",
    catches: &[
        "echo 'unclosed",
        "if true; then ls",
        "bash -c 'for x in'",
        "ls *.ts(.om[1])) ",
        "PS> if ($a) { Remove-Item",
    ],
    ignores: &[
        "python3 -c 'print((1)'",
        "echo \"$(cat <<'EOF'\nit's 1) fine\nEOF\n)\"",
        "ls !(*.md)",
    ],
    // It is about the line as a whole, so `Guard::judge_line` raises it.
    check: |_| None,
};
