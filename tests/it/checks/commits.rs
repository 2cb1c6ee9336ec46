//! When a commit runs the tests, and when it need not.

use serde_json::json;

use super::{call, install};
use crate::support::{World, bash, with};

/// Counts the runs that HarnessKit starts, which alone have `CI` set.
fn project() -> World {
    let mut world = World::with(&[
        (".harnesskit/config.json", r#"{"preset": "beginner"}"#),
        ("pytest.ini", ""),
        ("setup.py", ""),
        ("sub/b.py", ""),
    ]);
    install(
        &mut world,
        "pytest",
        "[ -z \"$CI\" ] || echo run >> \"$HOME/runs\"; ! grep -sh FAILED a.py",
    );
    world.write_all(&[("../../runs", ""), ("a.py", "1\n")]);
    world
}

fn runs_for(world: &World, commit: &str) -> usize {
    world.hook("pre-commit-test", &bash(commit)).ok();
    world.read("../../runs").lines().count()
}

#[test]
fn only_a_whole_passing_run_on_the_same_tree_is_reused() {
    for (lines, runs) in [
        (&["pytest"][..], 0),
        (
            &[
                "cd sub && cd .. && timeout 60 pytest -q --tb=short 2>&1",
                "git add -A",
                "echo note > NOTES.md",
            ],
            0,
        ),
        (&["harnesskit test"], 0),
        (&["pytest -k one"], 1),
        (&["pytest a.py"], 1),
        (&["harnesskit test -- a.py"], 1),
        (&["PYTEST_ADDOPTS=--lf pytest"], 1),
        (&["cd sub && pytest"], 1),
        (&["pytest | tail"], 1),
        (&["pytest || true"], 1),
        (&["git stash -qu && pytest && git stash pop -q"], 1),
        (&["pytest", "echo 2 >> a.py"], 1),
        (&["pytest && echo 2 >> a.py"], 1),
        (&["pytest", "sleep 0.05; echo 2 > fixture.json"], 1),
    ] {
        let world = project();
        lines.iter().for_each(|line| drop(call(&world, line)));
        assert_eq!(
            runs_for(&world, "git add -A && git commit -m \"$(cat <<'E'\nx\nE\n)\""),
            runs,
            "{lines:?}"
        );
    }
}

#[test]
fn a_run_that_has_failed_or_not_ended_proves_nothing() {
    let world = project();
    world.write("a.py", "FAILED test_a\n");
    call(&world, "pytest");
    assert_eq!(world.hook("pre-commit-test", &bash("git commit -am x")).verdict(), "BLOCK");
    world.guard("pytest").is_silent();
    assert_eq!(world.hook("pre-commit-test", &bash("git commit -am x")).verdict(), "ASK");
    world.guard("pytest").is_silent();
    let moved = json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": "", "backgroundTaskId": "b1"}});
    world.hook("session-log", &with(bash("pytest"), moved)).is_silent();
    assert_eq!(world.hook("pre-commit-test", &bash("git commit -am x")).verdict(), "ASK");
}

#[test]
fn edits_on_the_commits_own_line_end_the_reuse_and_are_owned_up_to() {
    let world = project();
    call(&world, "pytest");
    assert_eq!(
        runs_for(&world, "echo done >> progress/claude-progress.txt && git commit -am x"),
        0
    );
    assert_eq!(runs_for(&world, "./generate && git commit -am x"), 1);
    world
        .hook("pre-commit-test", &bash("sed -i s/1/2/ a.py && git commit -am x"))
        .says("systemMessage")
        .says("no test has seen");
    assert_eq!(runs_for(&world, "git commit -am x && sed -i s/1/2/ a.py"), 2);
}

#[test]
fn a_commit_that_the_client_will_refuse_runs_nothing() {
    let world = project();
    world.write(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(git commit:*)"]}}"#);
    assert_eq!(runs_for(&world, "git add -A && git commit -m x"), 0);
    world.write(".claude/settings.json", r#"{"permissions": {"ask": ["Bash(git commit:*)"]}}"#);
    assert_eq!(runs_for(&world, "git add -A && git commit -m x"), 1);
}

#[test]
fn a_missing_runner_excuses_no_failure_beside_it() {
    let mut world = project();
    install(&mut world, "pytest", "echo 'FAILED a.py::test_a'; echo '1 failed'; exit 127");
    assert_eq!(world.hook("pre-commit-test", &bash("git commit")).verdict(), "BLOCK");
    install(&mut world, "pytest", "exit 127");
    world.hook("pre-commit-test", &bash("git commit")).ok().says("could not check (test)");
    world.hook("pre-commit-test", &bash("git commit")).is_silent();
}
