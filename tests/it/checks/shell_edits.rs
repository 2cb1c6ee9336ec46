//! What a command edits is checked and counted, and what git brings is not.

use serde_json::json;

use super::{CHECKER, call, project, run_call};
use crate::support::{World, bash, stop, with};

/// It runs a tick behind the system's, and no model answers that quickly.
fn let_the_disks_clock_catch_up() {
    std::thread::sleep(std::time::Duration::from_millis(100));
}

/// The files that the log puts down to commands.
fn edited(world: &World) -> Vec<String> {
    world.hook("session-end", &stop()).ok();
    let records = world.log().into_iter().filter(|record| record["kind"] == "edit");
    records
        .flat_map(|record| {
            serde_json::from_value::<Vec<String>>(record["changed"].clone()).unwrap()
        })
        .collect()
}

#[test]
fn an_error_that_a_command_adds_is_reported_as_after_an_edit() {
    for (job, hook, command) in [
        ("typecheck", "post-edit-typecheck", CHECKER),
        ("lint", "post-edit-lint", "! grep -Hn bad {file}"),
    ] {
        let world = project(json!({job: command}));
        world
            .hook(hook, &call(&world, "echo 'first = bad' >> a.py"))
            .says("1 new error")
            .says("a.py:52: first");
        world.hook(hook, &call(&world, "ls")).is_silent();
        world.script("../tool", "echo 'second = bad' > b.py");
        world.hook(hook, &call(&world, "../tool")).says("1 new error").says("b.py:1: second");
        assert_eq!(world.hook(hook, &stop()).says("2 new").json()["decision"], "block");
        world.hook(hook, &stop()).is_silent();
    }
}

#[test]
fn the_end_of_the_turn_catches_up_on_calls_that_no_handler_has_seen() {
    let world = project(json!({"typecheck": CHECKER}));
    call(&world, "echo 'first = bad' >> a.py; false");
    call(&world, "echo 'second = bad' > b.py && git add b.py && git commit -qm b");
    call(&world, "echo 'fine = 1' >> a.py");
    world.hook("post-edit-typecheck", &stop()).says("2 new").says("first").says("second");
}

#[test]
fn a_later_edit_of_the_same_file_makes_no_error_of_a_command_old() {
    let world = project(json!({"typecheck": CHECKER}));
    call(&world, "echo 'first = bad' >> a.py; false");
    let_the_disks_clock_catch_up();
    let edit = json!({"session_id": "s1", "tool_name": "Edit", "tool_input": {"file_path": world.root.join("a.py"), "old_string": "# end", "new_string": "# the end"}});
    world.hook("guardrails", &edit).is_silent();
    world
        .hook("post-edit-typecheck", &world.edit("a.py", "# end", "# the end"))
        .says("first = bad");
}

#[test]
fn a_handler_that_is_ahead_of_the_log_finds_its_call() {
    let world = project(json!({"lint": "! grep -Hn bad {file}"}));
    let event = with(bash("./tool"), json!({"tool_use_id": "t1"}));
    world.hook("guardrails", &event).ok();
    world.shell("echo 'new = bad' >> a.py").ok();
    let after = with(event, json!({"hook_event_name": "PostToolUse"}));
    world.hook("post-edit-lint", &after).says("a.py:52: new");
    world.hook("session-log", &after).is_silent();
    assert_eq!(edited(&world), ["a.py"]);
}

#[test]
fn what_git_brings_is_no_edit() {
    let lines = |first: &str, last: &str| format!("{first}\n2\n3\n4\n5\n6\n{last}\n");
    for (line, expected) in [
        ("git checkout -q other", ""),
        ("git merge -q other", ""),
        ("git pull -q --rebase . other", ""),
        ("git checkout other -- a.py b.py", ""),
        ("git cherry-pick -n other", ""),
        ("git merge -q clash", ""),
        ("git stash pop -q", ""),
        ("git merge -q other && git stash apply -q", ""),
        ("../switch", ""),
        ("touch a.py; echo x > report.xml; mkdir dist; echo x > dist/a.js", ""),
        ("git checkout -q other && echo new >> b.py", "b.py"),
        ("git checkout -qb new && echo new >> a.py && git commit -qam new", "a.py"),
        ("echo new >> a.py && git add a.py", "a.py"),
        ("rm c.py", "c.py"),
        ("git mv c.py d.py", "c.py d.py"),
    ] {
        let world = World::with(&[
            (".harnesskit/config.json", r#"{"preset": "advanced"}"#),
            ("a.py", &lines("1", "7")),
        ]);
        for (branch, first) in [("other", "other"), ("clash", "1")] {
            world.git(&format!("checkout -qb {branch} main"));
            world.write_all(&[
                ("a.py", &lines(first, "7")),
                (if first == "1" { "c.py" } else { "b.py" }, branch),
            ]);
            world.git("add -A; commit -qm x; checkout -q main");
        }
        world.write("c.py", "main\n");
        world.git("add -A; commit -qm c");
        world.write("a.py", lines("1", "stashed"));
        world.git("stash -q");
        world.script("../switch", "git checkout -q other");
        call(&world, line);
        assert_eq!(edited(&world).join(" "), expected, "{line}");
    }
}

#[test]
fn what_the_user_or_another_session_edits_is_not_the_commands() {
    let world = World::with(&[
        (".harnesskit/config.json", "{}"),
        ("a.py", "1"),
        ("b.py", "1"),
        ("c.py", "1"),
    ]);
    world.write("a.py", "by the user");
    let long = with(bash("./long"), json!({"tool_use_id": "t1"}));
    world.hook("guardrails", &long).ok();
    let theirs = with(world.edit("b.py", "1", "1"), json!({"session_id": "s2"}));
    world.hook("guardrails", &with(theirs.clone(), json!({"hook_event_name": "PreToolUse"}))).ok();
    world.write("b.py", "2");
    world.hook("session-log", &theirs).ok();
    world.script("../tool", "echo 2 > c.py");
    run_call(&world, "s2", "../tool");
    let_the_disks_clock_catch_up();
    world.write("d.py", "its own");
    world.hook("session-log", &with(long, json!({"hook_event_name": "PostToolUse"}))).ok();
    world.shell("sleep 0.05; echo later > e.py").ok();
    assert_eq!(edited(&world), ["d.py"]);
}

#[test]
fn a_programs_edit_counts_for_the_rules_and_the_reminder() {
    let world = World::with(&[
        (
            ".harnesskit/config.json",
            r#"{"preset": "beginner", "commands": {".": {"test": "./test"}}}"#,
        ),
        ("docs/feature_list.json", r#"[{"id": "feat-001"}]"#),
        ("page.html", "1"),
    ]);
    world.script("test", "true");
    world.script("../tool", "echo 2 > page.html");
    call(&world, "./test");
    world.guard("harnesskit feature done 1").is_silent();
    world.hook("post-edit-lint", &call(&world, "../tool")).is_silent();
    world.guard("harnesskit feature done 1").says("since the edit to page.html");
    world
        .hook("guardrails", &with(bash("git commit -am x"), json!({"session_id": "s2"})))
        .says("other_session");
    world.start_feature();
    world.hook("session-end", &stop()).says("this turn changed code");
}

#[test]
fn a_project_without_git_has_its_commands_edits_checked() {
    let world = World::bare();
    world.write_all(&[
        (".harnesskit/config.json", r#"{"commands": {".": {"lint": "! grep -Hn bad {file}"}}}"#),
        ("a.py", "old = bad\n"),
    ]);
    world
        .hook("post-edit-lint", &call(&world, "echo 'new = bad' | tee -a a.py b.py"))
        .says("2 new errors")
        .never_says("old");
}
