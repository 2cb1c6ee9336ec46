//! What the end of a turn says about its tests and its notes.

use serde_json::json;

use super::{call, install};
use crate::support::{World, stop, with};

fn project(preset: &str) -> World {
    let config = json!({"preset": preset}).to_string();
    let mut world = World::with(&[
        (".harnesskit/config.json", &config),
        ("a.py", ""),
        ("progress/claude-progress.txt", ""),
    ]);
    world.start_feature();
    install(
        &mut world,
        "pytest",
        "! grep -q bad a.py || { printf 'FAILED t.py::test_a - no\\nFAILED t.py::test_b\\n2 failed\\n'; exit 1; }; echo 2 passed",
    );
    world
}

const BREAK: &str = "echo note >> progress/claude-progress.txt; sleep 0.05; echo bad > a.py";

#[test]
fn the_user_hears_which_tests_fail_once() {
    for line in
        ["pytest", "pytest 2>&1 | tail -5", "pytest; echo done", "true && pytest && ./deploy"]
    {
        let world = project("advanced");
        call(&world, BREAK);
        call(&world, line);
        assert_eq!(
            world.hook("session-end", &stop()).json(),
            json!({"systemMessage": format!("HarnessKit: this turn changed code, and its last test run failed: t.py::test_a, t.py::test_b (from `{line}`).")})
        );
        world.hook("session-end", &stop()).is_silent();
    }
}

#[test]
fn where_the_names_are_cut_off_the_sum_is_told() {
    let mut world = project("advanced");
    install(
        &mut world,
        "python",
        "printf 'FAIL: test_a (t.T.test_a)\\nAssertionError\\nFAILED (failures=2)\\n'; exit 1",
    );
    call(&world, BREAK);
    call(&world, "python manage.py test 2>&1 | tail -2");
    assert_eq!(world.log().last().unwrap()["error"], "AssertionError");
    world.hook("session-end", &stop()).says("failed: FAILED (failures=2) (from");
}

#[test]
fn a_beginners_turn_is_held_back_once() {
    let (world, again) = (project("beginner"), with(stop(), json!({"stop_hook_active": true})));
    for _turn in 0..2 {
        call(&world, BREAK);
        call(&world, "pytest");
        assert_eq!(world.hook("session-end", &stop()).says("test_b").json()["decision"], "block");
        world.hook("session-end", &again).says("test_b").never_says("decision");
        world.hook("session-end", &again).is_silent();
    }
}

#[test]
fn a_current_client_is_held_back_in_a_way_that_it_does_not_show_as_a_failure() {
    let world = project("beginner");
    call(&world, "echo 1 > a.py");
    let answer = world.hook("session-end", &with(stop(), json!({"prompt_id": "p1"}))).ok();
    answer.says("additionalContext").says("Before you stop").never_says("decision");
}

#[test]
fn nothing_is_said_unless_changed_code_is_left_failing() {
    for lines in [
        &[BREAK, "pytest", "echo good > a.py", "pytest | tail"][..],
        &["echo note >> progress/claude-progress.txt; echo good > a.py", "pytest && ./deploy"],
        &["./absent && pytest"],
    ] {
        let world = project("beginner");
        lines.iter().for_each(|line| drop(call(&world, line)));
        world.hook("session-end", &stop()).is_silent();
    }
    let world = project("intermediate");
    call(&world, BREAK);
    world.hook("session-end", &stop()).is_silent();
    call(&world, "pytest");
    world.hook("session-end", &stop()).is_silent();
}

#[test]
fn a_program_that_writes_the_note_and_then_the_code_has_left_a_note() {
    let world = project("beginner");
    world.script("../tool", BREAK);
    call(&world, "../tool");
    world.hook("session-end", &stop()).is_silent();
}
