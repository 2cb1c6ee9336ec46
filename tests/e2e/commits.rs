//! The real test runners before a commit.

use crate::client::project;
use crate::support::{Ran, World, bash};

const BEGINNER: (&str, &str) = (".harnesskit/config.json", r#"{"preset": "beginner"}"#);

fn commit(world: &World) -> Ran {
    world.hook("pre-commit-test", &bash("git add -A && git commit -m x"))
}

#[test]
fn a_workspace_without_tests_hides_no_failure_of_another() {
    let member =
        |name: &str| format!(r#"{{"name": "{name}", "scripts": {{"test": "vitest run"}}}}"#);
    let world = project(&[
        BEGINNER,
        (
            "package.json",
            r#"{"workspaces": ["empty", "cart"], "scripts": {"test": "npm test --workspaces"}}"#,
        ),
        ("empty/package.json", &member("empty")),
        ("cart/package.json", &member("cart")),
        (
            "cart/a.test.js",
            "import {test} from 'vitest';\nimport '../shared.js';\ntest('adds up', () => { if (globalThis.bad) throw Error('too high'); });\n",
        ),
        ("shared.js", ""),
    ]);
    world.write("shared.js", "globalThis.bad = true;");
    assert_eq!(commit(&world).says("adds up").says("Error: too high").verdict(), "BLOCK");
    world.write("shared.js", "globalThis.bad = false;");
    commit(&world).is_silent();
    world.write("cart/package.json", member("cart").replace("vitest run", "exit 3"));
    world.git("commit -qm silent cart");
    assert_eq!(commit(&world).verdict(), "BLOCK");
}

#[test]
fn the_tests_of_a_worktree_inside_the_project_are_not_its_own() {
    let script = |runner: &str| format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#);
    for (manifest, text, test, passing, failing) in [
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\n".into(),
            "test_a.py",
            "def test_a(): pass\n",
            "def test_a(): assert 0\n",
        ),
        (
            "package.json",
            script("vitest run --globals"),
            "a.test.js",
            "test('a', () => {});\n",
            "test('a', () => { throw 1; });\n",
        ),
        (
            "package.json",
            script("jest"),
            "a.test.js",
            "test('a', () => {});\n",
            "test('a', () => { throw 1; });\n",
        ),
    ] {
        let world = project(&[BEGINNER, (manifest, &text), (test, passing)]);
        world.write(".git/info/exclude", "worktrees/\n");
        world.git("worktree add -q worktrees/t");
        world.write(&format!("worktrees/t/{test}"), failing);
        world.write(test, passing.repeat(2));
        commit(&world).is_silent();
        world.write(test, failing);
        assert_eq!(commit(&world).verdict(), "BLOCK", "{text}");
    }
}

#[test]
#[ignore = "needs go; `just linters` runs it"]
fn go_may_switch_to_a_newer_toolchain_that_is_installed() {
    let mut world = project(&[BEGINNER, ("go.mod", "module a\n\ngo 1.999.0\n")]);
    world.write("a.go", "package a\n");
    commit(&world).ok().says("could not check");
    world.script("../path/go1.999.0", "echo \"$@\" > \"$HOME/ran\"");
    world.path = format!("{}:{}", world.root.join("../path").display(), world.path);
    commit(&world).is_silent();
    assert_eq!(world.read("../../ran"), "test ./...\n");
}
