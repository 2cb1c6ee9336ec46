//! Tells a run of the tests from other commands.

use harnesskit_shell::{Command, Start, listed, split};

use crate::verbs::{self, Table};

const RUNNERS: &str =
    "pytest py.test unittest tox nox vitest jest mocha ava rspec phpunit pest ctest bats";
static SUBCOMMANDS: &Table = &[
    (
        "npm pnpm yarn bun turbo nx lerna",
        &["t|test|test:*", "run|run-script|-r test|test:*", "workspace * test"],
    ),
    ("cargo", &["test|t", "nextest run"]),
    (
        "go deno dotnet swift mix flutter dart zig playwright harnesskit ng hatch bazel manage.py",
        &["test"],
    ),
    ("python python3 php", &["*manage.py|artisan test"]),
    ("node", &["--test"]),
    ("cypress", &["run"]),
    ("gradle gradlew", &[".. test|*:test|*Test|check|build !-x"]),
    ("mvn mvnw", &[".. test|verify|package|install !-DskipTests"]),
    ("make just task rake rails mise", &[".. test|tests|test-*|test:*|spec|check"]),
];
/// With one of these, no test runs.
const IDLE: &str =
    "--collect-only --co --no-run --list --listTests --version -list --setup-only --fixtures";

/// Whether the command is a test runner's, and runs tests.
pub fn is_test_run(command: &Command) -> bool {
    let runs = listed(RUNNERS, &command.program) || verbs::any(SUBCOMMANDS, command);
    runs && !is_idle(command)
}

fn is_idle(command: &Command) -> bool {
    verbs::is_rehearsal(command) || command.args.iter().any(|it| listed(IDLE, it.as_str()))
}

/// Whether the line's success means that tests passed. `own` are the project's test commands.
pub(crate) fn decides(line: &str, own: &[String], start: &Start) -> bool {
    let parts = split(line);
    let keeps_status = line.contains("pipefail");
    let stops_early = parts.first().is_some_and(|(part, _)| part.starts_with("set -e"));
    let passes_on = |operator: &str| {
        matches!(operator, "" | "&&")
            || (operator == "|" && keeps_status)
            || (operator == ";" && stops_early)
    };
    let mut last = parts.iter().enumerate().rev().take_while(|(_, (_, after))| passes_on(after));
    own.iter().any(|it| it == line.trim())
        || last.any(|(at, (part, _))| {
            let is_sure = !part.starts_with('!') && (at == 0 || parts[at - 1].1 != "||");
            let inner = part.strip_prefix('(').and_then(|it| Some(it.rsplit_once(')')?.0));
            let is_own = || {
                own.iter().any(|it| {
                    part.strip_prefix(it)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
                })
            };
            let runs = || {
                let commands = harnesskit_shell::read(part, start).commands;
                let shell = commands.iter().find(|it| listed("sh bash zsh", &it.program));
                match shell.and_then(|it| it.code.as_ref()?.literal()) {
                    Some(code) => code.len() < part.len() && decides(code, own, start),
                    None if is_own() => !commands.iter().any(is_idle),
                    None => commands
                        .iter()
                        .any(|it| is_test_run(it) && (it.shown || !part.contains("$("))),
                }
            };
            is_sure && inner.map_or_else(runs, |inner| decides(inner, own, start))
        })
}
