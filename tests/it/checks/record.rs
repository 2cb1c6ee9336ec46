//! The one record of the tests' results, and all that reads it.

use serde_json::json;

use super::{call, install, run_call};
use crate::support::{Ran, World, bash, failed, stop, with};

/// `tests/test_X.py::test_X` fails while `X.py` holds `bad`.
const PYTEST: &str = r#"failed=0; passed=0
for file in ${*:-tests/*.py}; do
  name=${file#tests/test_}; name=${name%.py}
  if grep -q bad $name.py; then echo "FAILED $file::test_$name - no"; failed=$((failed + 1))
  else passed=$((passed + 1)); fi
done
[ $failed = 0 ] && echo "$passed passed in 0.1s" || { echo "$failed failed, $passed passed in 0.1s"; exit 1; }"#;

fn project(preset: &str) -> World {
    let mut world = World::with(&[
        (".harnesskit/config.json", &json!({"preset": preset}).to_string()),
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("cart.py", "1\n"),
        ("other.py", "1\n"),
        ("tests/test_cart.py", "def test_cart(): pass\n"),
        ("tests/test_other.py", "def test_other(): pass\n"),
    ]);
    install(&mut world, "pytest", PYTEST);
    world
}

/// What the hook says after `pytest` has really run in this session.
fn after_tests(world: &World, session: &str) -> Ran {
    let event = with(bash("pytest"), json!({"session_id": session}));
    world.hook("guardrails", &event).ok();
    let error = format!("Exit code 1\n{}", world.shell("pytest").out);
    let ended = json!({"hook_event_name": "PostToolUseFailure", "error": error});
    world.hook("session-log", &with(event, ended)).ok()
}

#[test]
fn a_test_fails_until_a_run_that_includes_it_passes() {
    let world = project("beginner");
    world.cli("feature add Cart").ok();
    for line in ["echo bad > cart.py", "pytest", "pytest tests/test_other.py"] {
        call(&world, line);
    }
    let name = "tests/test_cart.py::test_cart";
    assert_eq!(world.guard("harnesskit feature done 1").says(name).verdict(), "BLOCK");
    world.hook("session-end", &stop()).says(name);
    world.hook("session-start", &json!({"session_id": "s2"})).says(name).never_says("passed");
    world.cli("review").says(name);
    assert_eq!(world.cli("status --json").json()["failingTests"], json!([name]));

    call(&world, "echo good > cart.py");
    call(&world, "pytest tests/test_cart.py");
    world.guard("harnesskit feature done 1").is_silent();
    world.hook("session-end", &stop()).never_says(name);
    world.cli("status").never_says(name);
    world.cli("feature done 1").ok();
    let evidence = &world.read_json("docs/feature_list.json")["features"][0]["evidence"];
    assert_eq!(evidence["tests"], "passed");
    assert_eq!(evidence["command"], "pytest tests/test_cart.py");
}

#[test]
fn a_run_of_no_tests_clears_nothing() {
    let mut world = project("intermediate");
    call(&world, "echo bad > cart.py");
    call(&world, "pytest");
    install(&mut world, "pytest", "echo 'no tests ran in 0.01s'");
    call(&world, "pytest | tail");
    world.cli("status").says("test_cart");
}

#[test]
fn a_pass_says_nothing_of_a_test_that_it_has_not_run() {
    const FAILED: &str = "FAILED t.py::test_d - no";
    for (failing, sum, passing, output) in [
        ("pytest -m slow", "1 failed", "pytest", "1 passed, 1 deselected"),
        ("pytest", "1 failed, 1 passed", "PYTEST_ADDOPTS='-k ok' pytest", "1 passed"),
        ("pytest", "1 failed, 1 passed", "pytest", "1 passed, 1 skipped"),
        ("pytest", "1 failed", "pytest t.py::test_d", "1 skipped"),
        ("pytest | tail -2", "4 failed", "pytest t.py::test_d", "1 passed"),
        (
            "python -m unittest",
            "FAILED (failures=1)",
            "python -m unittest discover -p 'b*.py'",
            "OK",
        ),
    ] {
        let world = project("intermediate");
        let printed =
            |line, stdout: &str| with(bash(line), json!({"tool_response": {"stdout": stdout}}));
        let failure = match failing.contains('|') {
            true => printed(failing, &format!("{FAILED}\n{sum}")),
            false => failed(failing, &format!("Exit code 1\n{FAILED}\n{sum}")),
        };
        world.session("s1", &[failure, printed(passing, output)]);
        assert_ne!(world.cli("status --json").json()["failingTests"], json!([]), "{passing}");
    }
}

#[test]
fn a_run_on_stashed_code_clears_nothing() {
    let world = project("advanced");
    for line in ["echo bad > cart.py", "pytest", "git stash -q", "pytest", "git stash pop -q"] {
        call(&world, line);
    }
    world.cli("status").says("test_cart");
}

#[test]
fn a_file_that_only_shares_a_name_with_an_import_is_not_needed() {
    for (user, text, other) in [
        ("app/a.py", "import json\n", "app/json.py"),
        ("app/a.py", "import stripe\n", "scripts/stripe.py"),
        ("app/a.py", "\"\"\"Use it so:\nfrom .plug import a\n\"\"\"\n", "app/plug.py"),
        (
            "app/a.py",
            "try:\n    from .local import *\nexcept ImportError:\n    pass\n",
            "app/local.py",
        ),
        ("web/a.ts", "import s from \"stripe\";\n", "web/stripe.ts"),
        ("web/a.ts", "/*\nimport o from './old';\n*/\n", "web/old.ts"),
    ] {
        let world = project("intermediate");
        world.write_all(&[(user, text), (other, "\n")]);
        world
            .hook("pre-commit-test", &bash(&format!("git add {user} && git commit -m a")))
            .is_silent();
    }
}

#[test]
fn a_run_in_the_wrong_folder_is_no_failing_test() {
    let mut world = project("intermediate");
    install(&mut world, "cargo", "echo 'error: could not find `Cargo.toml` in `/a`'; exit 101");
    call(&world, "cargo test");
    assert_eq!(world.cli("status --json").json()["failingTests"], json!([]));
}

#[test]
fn the_model_hears_once_how_a_failing_test_has_done_before() {
    let world = project("intermediate");
    call(&world, "echo bad > other.py");
    after_tests(&world, "s1").is_silent();

    run_call(&world, "s2", "echo bad > cart.py");
    let told = after_tests(&world, "s2")
        .says("tests/test_other.py::test_other already failed before this session's edits")
        .says("tests/test_cart.py::test_cart last passed")
        .says("changed since: cart.py.");
    assert!(
        !told.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains('\n')
    );
    after_tests(&world, "s2").is_silent();
}

#[test]
fn nothing_is_said_of_a_test_that_no_earlier_run_had() {
    let world = project("intermediate");
    call(&world, "pytest");
    call(&world, "echo bad > tax.py; echo 'def test_tax(): pass' > tests/test_tax.py");
    after_tests(&world, "s1").is_silent();
}

#[test]
fn work_that_leaves_over_tests_that_the_session_broke_is_told_and_nothing_runs() {
    let mut world = project("intermediate");
    world.write("other.py", "bad\n");
    call(&world, "pytest");
    world.hook("pre-commit-test", &bash("git commit -am a")).is_silent();
    call(&world, "echo bad > cart.py");
    call(&world, "pytest");
    install(&mut world, "pytest", "touch ../ran");
    for line in ["git commit -am a", "git push", "gh pr create --fill"] {
        let ran = world.hook("pre-commit-test", &bash(line)).ok();
        ran.says("test_cart").never_says("test_other").never_says("permissionDecision");
    }
    assert!(!world.has("../ran"));
}

#[test]
fn a_file_that_a_commit_needs_and_leaves_out_is_named() {
    let world = project("intermediate");
    world.write_all(&[
        ("cart.py", "from helper import total\n"),
        ("helper.py", "def total(): pass\n"),
        ("scratch.py", "print(1)\n"),
    ]);
    let commit = |line| world.hook("pre-commit-test", &bash(line)).ok();
    for line in ["git add cart.py && git commit -m a", "git commit -am a"] {
        commit(line).says("leaves out helper.py, which cart.py needs").never_says("scratch");
    }
    for line in ["git add -A && git commit -m a", "git add cart.py helper.py; git commit -m a"] {
        commit(line).is_silent();
    }
}

#[test]
fn status_names_an_open_type_error_and_no_feature_that_is_taken() {
    let world = super::project(json!({"typecheck": super::CHECKER}));
    world
        .hook("post-edit-typecheck", &world.edit("a.py", "# end", "c = bad\n# end"))
        .says("c = bad");
    world.cli("feature add Cart").ok();
    world.git("add -A; commit -qm a; worktree add -q ../second");
    world.shell("cd ../second && harnesskit feature start 1").ok();
    world.cli("status").ok().says("a.py:51").never_says("next: feat-001");
}

#[test]
fn the_log_shows_a_loss_and_a_deletion() {
    let world = project("intermediate");
    world.write("plan.md", "The user's own plan, which is in no commit.\n");
    world.script("../tidy", "rm plan.md");
    call(&world, "../tidy");
    let id = world.steps()[0].id.to_string();
    world.hook("post-edit-lint", &call(&world, "git rm -q other.py")).ok();
    world.cli("log").ok().says("plan.md").says(&id).says("deleted other.py").never_says("edited");
}
