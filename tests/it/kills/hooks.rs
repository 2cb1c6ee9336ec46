//! The timeline under kills at each write, and what it syncs when.

use serde_json::{Value, json};

use super::{killed, watched};
use crate::checkpoints::{STORE, after, before, project, script, survives, text, told, tree};
use crate::formats;
use crate::support::{World, bash, run, with};

/// Has `attempt` kill at write 0, 1 and so on, until it says that the program has outlived that.
fn at_each_write(attempt: impl Fn(usize) -> bool) {
    let writes = (0..).position(attempt).unwrap();
    assert!(writes > 2, "only {writes} writes were seen");
}

fn after_event() -> Value {
    with(bash("./opaque"), json!({"hook_event_name": "PostToolUse"}))
}

#[test]
fn a_kill_before_a_call_costs_no_earlier_step_and_no_later_one() {
    for is_first_call in [true, false] {
        at_each_write(|at| {
            let world = project();
            let earlier = (!is_first_call).then(|| told(&script(&world, "rm .env")));
            world.write("notes/new.md", text("new"));
            let has_lived = killed(&world, "guardrails", &bash("./opaque"), at).code == 0;
            survives(&world, &format!("write {at}"), || script(&world, "rm -r notes src"));
            if let Some(id) = earlier {
                world.cli(&format!("undo {id}")).ok().says("\nRestored.\n");
            }
            world.cli("doctor").never_says("damaged");
            has_lived
        });
    }
}

#[test]
fn after_a_kill_behind_a_call_its_step_is_still_taken_back_whole() {
    at_each_write(|at| {
        let world = project();
        let wanted = tree(&world);
        before(&world, &bash("./opaque"));
        world.shell("rm -r notes; echo more >> src/b.py; echo new > new.py").ok();
        let has_lived = killed(&world, "session-log", &after_event(), at).code == 0;
        before(&world, &bash("make"));
        after(&world, &bash("make"));
        let listed = world.cli("undo --list --json").json();
        let id = listed["snapshots"][0]["id"].as_str().unwrap_or_else(|| panic!("write {at}"));
        world.cli(&format!("undo {id}")).ok().says("\nRestored.\n");
        assert_eq!(tree(&world), wanted, "write {at}");
        has_lived
    });
}

#[test]
fn what_a_killed_undo_has_overwritten_can_be_had_back() {
    at_each_write(|at| {
        let world = project();
        let id = told(&script(&world, "rm -r notes"));
        world.write("notes/plan.md", "later work\n");
        let undo = format!("harnesskit undo {id} --path notes/plan.md");
        let has_lived = killed(&world, &undo, &Value::Null, at).code == 0;
        if world.read("notes/plan.md") != "later work\n" {
            world.cli("undo --list --path notes/plan.md").says("11 bytes");
        }
        has_lived
    });
}

#[test]
fn a_killed_migration_loses_nothing_and_doubles_nothing() {
    let listed = |world: &World| {
        let all = ["undo --list", "undo --list --path notes.md"].map(|it| world.cli(it).ok().out);
        all.concat().lines().map(|line| line.chars().take(12).collect()).collect::<Vec<String>>()
    };
    let old_world = || {
        let world = formats::stored();
        formats::add_old_checkpoints(&world);
        world
    };
    let wanted = listed(&old_world());
    at_each_write(|at| {
        let world = old_world();
        let has_lived = killed(&world, "harnesskit undo --list", &Value::Null, at).code == 0;
        assert_eq!(listed(&world), wanted, "write {at}");
        world.cli("undo 35c7a4821b --path notes.md").ok();
        world.cli("undo dcee6ec411 --path draft.py").ok();
        assert_eq!([world.read("notes.md"), world.read("draft.py")], ["first\n", "work\n"]);
        assert!(!world.has(&format!("{STORE}/snapshots")), "write {at}");
        has_lived
    });
}

/// The syncs and renames of one run, in order.
fn trace(world: &World, line: &str, input: &Value) -> Vec<String> {
    let ran = run(watched(world, line).env("TRACE", "1"), input.to_string().as_bytes()).ok();
    let calls = ran.err.lines().filter(|call| call.ends_with("sync") || *call == "rename");
    calls.map(str::to_owned).collect()
}

#[test]
fn an_undo_syncs_its_copy_before_it_overwrites_a_file() {
    let world = project();
    let id = told(&script(&world, "rm -r notes"));
    world.write("notes/plan.md", "later work\n");
    let calls = trace(&world, &format!("harnesskit undo {id} --path notes/plan.md"), &Value::Null);
    assert!(calls[0] == "fdatasync" && calls.contains(&"rename".to_owned()), "{calls:?}");
}

#[test]
fn a_call_syncs_once_and_does_so_before_it_runs() {
    let world = project();
    script(&world, "true");
    for round in 0..3 {
        world.write("notes/mine.md", text(&format!("mine{round}")));
        assert_eq!(trace(&world, "guardrails", &bash("./opaque")), ["fdatasync"]);
        world.shell("echo more >> src/a.py").ok();
        assert_eq!(trace(&world, "session-log", &after_event()), [""; 0]);
    }
}
