//! When the checks run, and what they say. Shell scripts stand in for tools here; the end-to-end
//! suite runs the real ones.

mod commits;
mod gates;
mod others;
mod outcomes;
mod record;
mod sandbox;
mod shell_edits;
mod turn_end;

use serde_json::{Value, json};

use crate::support::{Ran, World, bash, stop, with};

/// Reports each line that holds `bad`, and counts its runs.
const CHECKER: &str = "echo run >> ../runs; ! grep -Hn bad *.py";

fn project(commands: Value) -> World {
    let world = World::configured(
        json!({"preset": "beginner", "commands": {".": commands}, "timeouts": {"lint": 1}}),
    );
    world.write("a.py", (0..50).map(|n| format!("old{n} = bad\n")).collect::<String>() + "# end\n");
    world.git("add -A; commit -qm a");
    world
}

/// Really runs `line`, between the hooks that the client waits for. Returns the event after it.
fn run_call(world: &World, session: &str, line: &str) -> Value {
    let event = with(bash(line), json!({"session_id": session}));
    for hook in ["guardrails", "pre-commit-test"] {
        assert_ne!(world.hook(hook, &event).verdict(), "BLOCK", "{line}");
    }
    let Ran { code, out, .. } = world.shell(line);
    let after = with(
        event,
        match code {
            0 => json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": out}}),
            _ => {
                json!({"hook_event_name": "PostToolUseFailure", "error": format!("Exit code {code}\n{out}")})
            }
        },
    );
    world.hook("session-log", &after).ok();
    after
}

fn call(world: &World, line: &str) -> Value {
    run_call(world, "s1", line)
}

/// Puts a program on the PATH of the agent and of the hooks.
fn install(world: &mut World, name: &str, body: &str) {
    world.script(&format!("../path/{name}"), body);
    world.path = format!("{}:{}", world.root.join("../path").display(), world.path);
}

#[test]
fn a_burst_of_edits_is_checked_once_and_only_its_errors_are_told() {
    let world = &project(json!({"typecheck": CHECKER}));
    let events = ["b = 1", "c = bad", "d = 1", "e = 1", "f = 1"]
        .map(|line| world.edit("a.py", "# end", &format!("{line}\n# end")));
    let said: String = std::thread::scope(|scope| {
        let hooks = events.each_ref().map(|event| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            scope.spawn(move || world.hook("post-edit-typecheck", event).ok().out)
        });
        hooks.map(|hook| hook.join().unwrap()).concat()
    });
    assert_eq!(world.read("../runs"), "run\n");
    assert!(
        said.contains("a.py:52: c = bad") && said.contains("1 new error") && !said.contains("old"),
        "{said}"
    );

    assert_eq!(
        world.hook("post-edit-typecheck", &stop()).ok().says("c = bad").json()["decision"],
        "block"
    );
    world.hook("post-edit-typecheck", &stop()).is_silent();
    world.hook("post-edit-typecheck", &world.edit("a.py", "old0", "\nold0")).is_silent();
}

#[test]
fn an_error_that_the_edit_causes_elsewhere_is_new() {
    let world = project(json!({"typecheck": "grep -q total lib.py || ! grep -Hn total use.py"}));
    world.write_all(&[("lib.py", "def total(): pass\n"), ("use.py", "print(total())\n")]);
    world.hook("post-edit-typecheck", &world.edit("lib.py", "total", "amount")).says("use.py:1");
    let held_back = with(stop(), json!({"stop_hook_active": true}));
    assert!(
        world
            .hook("post-edit-typecheck", &held_back)
            .says("use.py:1")
            .json()
            .get("decision")
            .is_none()
    );
}

#[test]
fn a_report_has_at_most_twenty_lines() {
    let world = project(json!({"lint": "! grep -Hn bad {file}"}));
    let answer = world
        .hook(
            "post-edit-lint",
            &world.edit(
                "a.py",
                "# end",
                &(0..40).map(|n| format!("new{n} = bad\n")).collect::<String>(),
            ),
        )
        .json();
    let report = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_eq!((report.lines().count(), report.lines().last()), (20, Some("… and 22 more")));
}

#[test]
fn a_file_name_is_never_run() {
    let world = project(json!({"lint": "cat {file}"}));
    world.write("$(touch ran) '.py", "x\n");
    world.hook("post-edit-lint", &world.edit("$(touch ran) '.py", "x", "y")).is_silent();
    assert!(!world.has("ran"));
}

#[test]
fn a_deadline_kills_all_that_the_tool_started() {
    let world = project(json!({"lint": "(sleep 2; touch ../survived) & cat {file}; sleep 60"}));
    world.hook("post-edit-lint", &world.edit("a.py", "# end", "")).ok().says("timed out after 1 s");
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(!world.has("../survived"));
}

#[test]
fn a_missing_tool_is_told_once_and_the_projects_own_comes_first() {
    let mut world = World::with(&[
        ("package.json", r#"{"devDependencies": {"oxlint": "1"}}"#),
        ("a.js", "1"),
        ("a.md", "1"),
    ]);
    world.hook("post-edit-lint", &world.edit("a.md", "1", "2")).is_silent();
    world
        .hook("post-edit-lint", &world.edit("a.js", "1", "2"))
        .ok()
        .says("oxlint is not installed");
    world.hook("post-edit-lint", &world.edit("a.js", "2", "3")).is_silent();
    world.script("../path/oxlint", "echo 'a.js:1:1: from PATH'");
    world.path = format!("{}:{}", world.root.join("../path").display(), world.path);
    world.hook("post-edit-lint", &world.edit("a.js", "3", "4")).says("from PATH");
    world.script("node_modules/.bin/oxlint", "echo 'a.js:1:1: from the project'");
    world.hook("post-edit-lint", &world.edit("a.js", "4", "5")).says("from the project");
    world.write(".harnesskit/config.json", r#"{"preset": "advanced"}"#);
    world.hook("post-edit-lint", &world.edit("a.js", "5", "6")).is_silent();
}

#[test]
fn a_commit_in_any_spelling_runs_the_changed_packages_tests() {
    let test = |name| json!({"test": format!("echo {name} >> ../../runs; ! grep -h FAILED *.py")});
    let world = World::configured(
        json!({"preset": "beginner", "commands": {"api": test("api"), "web": test("web")}}),
    );
    world.write_all(&[("api/a.py", ""), ("web/a.py", ""), ("../runs", "")]);
    world.git("add -A; commit -qm a");
    let commit = |command| world.hook("pre-commit-test", &bash(command));
    world.write("api/a.py", "FAILED test_total\n");
    world.git("config alias.ci commit; config alias.st status");
    world.shell("git config alias.save '!git add -A && git commit'");
    for mention in ["git st", "echo git commit", "git log --grep commit", "git commit --dry-run"] {
        commit(mention).is_silent();
    }
    for (attempt, spelling) in [
        "git commit -m x",
        "git -C . commit",
        "cd web && /usr/bin/git -c a=b commit",
        "sh -c 'git commit'",
        "git ci -m x",
        "git save",
    ]
    .into_iter()
    .enumerate()
    {
        world.write("api/a.py", format!("FAILED test_total\n# {attempt}\n"));
        assert_eq!(commit(spelling).says("test_total").verdict(), "BLOCK");
    }
    world.write("api/a.py", "mended\n");
    commit("git commit -am x").is_silent();
    world.git("add -A");
    commit("git commit -m x").is_silent();
    assert_eq!(world.read("../runs"), "api\n".repeat(7));
}

#[test]
fn a_change_is_tested_by_the_nearest_package_that_has_tests() {
    let world = World::with(&[
        (".harnesskit/config.json", r#"{"preset": "beginner"}"#),
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"workspaces": ["web/*"], "devDependencies": {"jest": "29"}}"#),
        ("web/a/package.json", "{}"),
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("py/a/pyproject.toml", ""),
        ("py/b/pyproject.toml", ""),
        ("page.html", ""),
    ]);
    world.script("node_modules/.bin/npx", "! grep -rh FAILED web");
    world.script(
        "node_modules/.bin/pytest",
        "case $PWD in */a) echo no tests ran; exit 5;; */b) exit;; esac; ! grep -rh FAILED py page.html",
    );
    for (file, verdict) in [
        ("web/a/a.js", "BLOCK"),
        ("py/a/a.py", "BLOCK"),
        ("page.html", "BLOCK"),
        ("py/b/b.py", "PASS"),
    ] {
        world.write(file, "FAILED test_a\n");
        assert_eq!(world.hook("pre-commit-test", &bash("git commit")).verdict(), verdict, "{file}");
        world.git("stash -qu");
    }
}
