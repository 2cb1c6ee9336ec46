//! Tells a run of the tests from other commands.

use std::path::PathBuf;

use harnesskit_project::log::Record;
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
    ("coverage", &["run .. pytest|unittest"]),
    ("cypress", &["run"]),
    ("gradle gradlew", &[".. test|*:test|*Test|check|build !-x"]),
    ("mvn mvnw", &[".. test|verify|package|install !-DskipTests"]),
    ("make just task rake rails mise", &[".. test|tests|test-*|test:*|spec|check"]),
];
/// With one of these, no test runs.
const IDLE: &str =
    "--collect-only --co list --no-run --list --listTests --version -list --setup-only --fixtures";

/// Whether the command is a test runner's, and runs tests.
fn is_test_run(command: &Command) -> bool {
    let runs = listed(RUNNERS, &command.program) || verbs::any(SUBCOMMANDS, command);
    runs && !is_idle(command)
}

fn is_idle(command: &Command) -> bool {
    verbs::is_rehearsal(command) || command.args.iter().any(|it| listed(IDLE, it.as_str()))
}

/// The runner whose tests have passed if the line succeeds. `own` are the project's test commands.
pub(crate) fn deciding(line: &str, own: &[String], start: &Start) -> Option<String> {
    if own.iter().any(|it| it == line.trim()) && split(line).len() > 1 {
        return Some(line.trim().into());
    }
    let parts = split(line);
    let stops_early = parts.first().is_some_and(|(part, _)| part.starts_with("set -e"));
    let passes_on = |(part, after): &(&str, &str)| match *after {
        _ if part.starts_with("sed -i") => false,
        "|" => line.contains("pipefail"),
        ";" => stops_early,
        other => matches!(other, "" | "&&"),
    };
    let last = parts.iter().enumerate().rev().take_while(|(_, part)| passes_on(part));
    let mut sure = last
        .filter(|(at, (part, _))| !part.starts_with('!') && (*at == 0 || parts[at - 1].1 != "||"));
    sure.find_map(|(_, (part, _))| runner(part, own, start))
}

fn runner(part: &str, own: &[String], start: &Start) -> Option<String> {
    if let Some((inner, _)) = part.strip_prefix('(').and_then(|it| it.rsplit_once(')')) {
        return deciding(inner, own, start);
    }
    let commands = harnesskit_shell::read(part, start).commands;
    let shell = commands.iter().find(|it| listed("sh bash zsh", &it.program));
    if let Some(code) = shell.and_then(|it| it.code.as_ref()?.literal()) {
        return (code.len() < part.len()).then(|| deciding(code, own, start))?;
    }
    let known = commands.iter().rfind(|it| is_test_run(it) && (it.shown || !part.contains("$(")));
    let is_own = own.iter().any(|it| {
        part.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    });
    let runner = known.or(commands.last().filter(|_| is_own && !commands.iter().any(is_idle)))?;
    Some(runner.program.clone())
}

/// Where a logged line ran, from the project's root. A `cd` that is not plain leads to the root.
pub(crate) fn folder(record: &Record) -> PathBuf {
    let parts = split(record.command.as_deref().unwrap_or_default());
    let steps =
        parts.iter().filter_map(|(part, _)| part.trim_start_matches('(').strip_prefix("cd "));
    steps.fold(record.folder.clone().unwrap_or_default().into(), |folder: PathBuf, step| {
        let is_plain = !step.starts_with(['/', '~', '-'])
            && !step.contains(['$', '"', '\''])
            && !step.contains("..");
        if is_plain {
            folder.join(step.trim_start_matches("./").trim_end_matches('.'))
        } else {
            PathBuf::new()
        }
    })
}

/// Whether two runners may run the same tests, as `npm test` and `vitest` do.
pub(crate) fn may_overlap(one: &str, other: &str) -> bool {
    one == other || [one, other].iter().any(|it| !listed(RUNNERS, it) && !listed("cargo go", it))
}
