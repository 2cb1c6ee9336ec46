//! How long the commands that read the timeline take on a long session.

use serde_json::{Value, json};

use crate::fixture::project;
use crate::support::{World, bash, with};
use crate::timing::{Case, compare};

const STEPS: usize = 2000;
const STEPS_PER_TURN: usize = 10;
const SOURCES: usize = 40;

/// 400 lines, of which each version has another one changed.
fn source(version: usize) -> String {
    let line = |n: usize| {
        let value = if n == version % 400 { version } else { 0 };
        format!("value_{n} = compute(\"{:x}\", {value})\n", n * 2_654_435_761)
    };
    (0..400).map(line).collect()
}

fn play(world: &World, event: &Value, work: impl FnOnce()) {
    world.hook("guardrails", event).ok();
    work();
    world.hook("session-log", &with(event.clone(), json!({"hook_event_name": "PostToolUse"}))).ok();
}

/// Each turn makes nine edits, runs the tests, and commits.
fn long_session() -> World {
    let world = project(500);
    (0..SOURCES).for_each(|n| world.write(&format!("src/m{n}.py"), source(0)));
    for step in 0..STEPS {
        if step % STEPS_PER_TURN == 0 {
            let prompt =
                json!({"hook_event_name": "UserPromptSubmit", "prompt": format!("Task {step}")});
            world.hook("session-log", &with(prompt, json!({"session_id": "s1"}))).ok();
        }
        if step % STEPS_PER_TURN == STEPS_PER_TURN - 1 {
            play(
                &world,
                &with(bash("pytest"), json!({"tool_response": {"stdout": "9 passed"}})),
                || {},
            );
            play(&world, &bash("git add -A && git commit"), || {
                world.git("add -A; -c gc.auto=0 commit -qm work");
            });
        } else {
            let file = format!("src/m{}.py", step * 7 % SOURCES);
            play(&world, &bash("./edit"), || world.write(&file, source(step + 1)));
        }
    }
    world.wait_for_background();
    world
}

pub(crate) fn run() {
    let world = &long_session();
    let listed = world.cli("timeline --json").json();
    let turns = listed["turns"].as_array().unwrap();
    let steps: usize = turns.iter().map(|turn| turn["steps"].as_array().unwrap().len()).sum();
    let lines = [
        "git status",
        "harnesskit timeline",
        "harnesskit timeline --json",
        "harnesskit diff",
        "harnesskit diff --since 1d",
        "harnesskit review",
        "harnesskit undo --to 1d --dry-run",
    ];
    let cases = lines.map(|line| Case::new(world, line, line, &Value::Null));
    compare(&format!("A session of {} turns and {steps} steps", turns.len()), 15, cases.into());
}
