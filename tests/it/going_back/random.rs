//! Goes back to each turn of random sessions, and forward again.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::checkpoints::script;
use crate::kills::model::{PATHS, WORK, line_of};

const TURNS: usize = 14;

fn go_back_to_each_turn(seed: u64) {
    let path = || prop::sample::select(PATHS);
    let calls = prop::collection::vec((prop::sample::select(WORK), path(), path()), 1..6);
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let plan = prop::collection::vec(calls, TURNS).new_tree(&mut runner).unwrap().current();

    let world = crate::checkpoints::project();
    let mut before_turn = Vec::new();
    for (number, calls) in plan.into_iter().enumerate() {
        before_turn.push(tree(&world));
        prompt(&world, &format!("Turn {number}"));
        for (at, (work, a, b)) in calls.into_iter().enumerate() {
            script(&world, &line_of(10 * number + at, work, a, b));
        }
        world.hook("session-end", &stop()).ok();
    }
    let (last, history) = (tree(&world), world.git("log --format=%H"));
    let ids: Vec<String> = turns(&world).iter().map(id_of).collect();
    assert!(before_turn.iter().filter(|tree| **tree != last).count() > TURNS / 2);

    let go_to = |at: usize| {
        let is_there = tree(&world) == before_turn[at];
        let undo = world.cli(&format!("undo --to {} --yes --json", ids[at]));
        assert!(
            undo.code == 0 && tree(&world) == before_turn[at],
            "seed {seed}, turn {at}: {undo:#?}"
        );
        assert!(is_there || undo.json()["applied"] == true);
        undo.json()["applied"] == true
    };
    for at in 0..TURNS {
        if go_to(at) {
            let redo = world.cli("redo");
            assert!(redo.code == 0 && tree(&world) == last, "seed {seed}, turn {at}: {redo:#?}");
        }
    }
    // From one turn straight to another, back and forth.
    for at in 0..TURNS {
        go_to(at * 5 % TURNS);
    }
    assert_eq!(world.git("log --format=%H"), history);
}

#[test]
fn each_turn_is_reached_exactly() {
    go_back_to_each_turn(24);
}

#[test]
fn each_turn_of_other_sessions_is_too() {
    let first = std::env::var("MODEL_SEED").map_or(1, |seed| seed.parse().unwrap());
    go_back_to_each_turn(first);
    go_back_to_each_turn(first + 1);
}
