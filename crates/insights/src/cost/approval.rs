//! Which commands are harmless enough for a standing approval.

use harnesskit_effects as effects;

use crate::attempt::Attempt;
use crate::lessons::safety;

/// Commands that report and change nothing, whatever arguments follow.
const REPORTERS: &[&str] = &[
    "gh pr view",
    "gh pr list",
    "gh pr checks",
    "gh pr diff",
    "gh issue view",
    "gh issue list",
    "gh run view",
    "gh run list",
    "gh repo view",
    "git status",
    "git blame",
    "git ls-files",
    "docker ps",
    "docker compose ps",
    "npm ls",
    "npm view",
    "cargo check",
    "cargo build",
    "cargo clippy",
    "cargo tree",
    "go build",
    "go vet",
    "dotnet build",
    "mypy",
    "pyright",
    "ruff check",
    "tsc --noEmit",
];
/// What may stand before one of the [`REPORTERS`]. The list is short on purpose: the `shell`
/// crate's launchers include `sudo`.
const LAUNCHERS: &[&str] = &["npx ", "bunx ", "pnpm exec ", "uv run ", "poetry run "];
const SCRIPT_RUNNERS: &[&str] = &["npm run", "pnpm run", "pnpm", "yarn", "bun run"];
const SCRIPTS: &[&str] = &["test", "lint", "typecheck", "type-check", "check", "build"];
/// These take several targets, so `make test *` would let any other one follow.
const TARGET_RUNNERS: &[&str] = &["make", "just", "task", "mvn", "gradle", "rake", "./"];
/// No rule needs more words to name a check.
const MAX_WORDS: usize = 5;

/// The starts of the line's commands, if each of them only reports, builds or tests.
pub(super) fn harmless_starts(line: &str) -> Vec<String> {
    let attempt = Attempt::of(line);
    let work: Vec<_> = attempt.work().collect();
    // A line that only inspects is about its first command.
    let commands = if work.is_empty() { attempt.commands.iter().take(1).collect() } else { work };
    let mut starts = Vec::new();
    for words in commands {
        let Some(start) = shortest_harmless_start(words) else { return Vec::new() };
        starts.push(start);
    }
    starts
}

fn shortest_harmless_start(words: &[String]) -> Option<String> {
    let mut starts = (1..=words.len().min(MAX_WORDS)).map(|length| words[..length].join(" "));
    starts.find(|start| is_harmless(start))
}

/// Whether a command that starts with these words only reports, builds or tests.
pub(crate) fn is_harmless(start: &str) -> bool {
    let is_plain = start.chars().all(|c| c.is_ascii_alphanumeric() || " -_./".contains(c));
    let program = LAUNCHERS.iter().find_map(|launcher| start.strip_prefix(launcher));
    let is_script = start.rsplit_once(' ').is_some_and(|(runner, script)| {
        SCRIPT_RUNNERS.contains(&runner) && SCRIPTS.contains(&script)
    });
    is_plain
        && (REPORTERS.contains(&program.unwrap_or(start)) || is_script || only_runs_tests(start))
}

fn only_runs_tests(start: &str) -> bool {
    !TARGET_RUNNERS.iter().any(|runner| start.starts_with(runner))
        && effects::of_text(start).tests.is_some()
        && safety::stays_harmless(start)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_reports_builds_and_tests_have_a_start() {
        for (line, starts) in [
            ("cd web && gh pr view 12 --json title | head", &["gh pr view"][..]),
            ("uv run pytest tests/a.py && npm run lint", &["uv run pytest", "npm run lint"]),
            ("cargo test -p shop", &["cargo test"]),
            ("npm test && npm publish", &[]),
            ("gh api repos/a/b", &[]),
            ("dropdb test", &[]),
            ("make test", &[]),
            ("sudo pytest", &[]),
        ] {
            assert_eq!(super::harmless_starts(line), starts, "{line}");
        }
    }
}
