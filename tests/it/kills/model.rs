//! Plays hundreds of random steps, with hooks that are killed, and then walks back through all of them.
//!
//! The model is the list of whole trees that the project has gone through.

use harnesskit_timeline::Step;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::killed;
use crate::checkpoints::{after, before, project, tree};
use crate::support::{World, bash, with};

const STEPS: usize = 150;
/// As the shell spells them.
pub(crate) const PATHS: &[&str] = &[
    "src/a.py",
    "src/b.py",
    "src",
    "src/deep/er/c.py",
    "notes/plan.md",
    "notes",
    "'with space/x y.txt'",
    "-rf",
    "'new\nline'",
    "naïve.md",
    "\"$(printf 'bad\\377')\"",
    "'*'",
    ".env",
    "dist/out.js",
    "config/run.json",
    "app.sqlite",
    "app.sqlite-wal",
    "plot.ipynb",
    "dos.txt",
];
/// Each stays inside the project, in any state. `$A` and `$B` are paths, and `$N` is the step's number.
pub(crate) const WORK: &[&str] = &[
    "place \"$A\"; seq -f \"step$N line %g\" 12 > \"$A\"",
    "place \"$A\"; printf 'cell %s\\r\\noutput\\n\\0' $N > \"$A\"",
    "place \"$A\"; seq $N 30000 > \"$A\"",
    "[ ! -L \"$A\" ] && echo step$N >> \"$A\"",
    "[ -f \"$A\" ] && sed -i s/1/7/ \"$A\" \"$B\"",
    "[ -f \"$A\" ] && : > \"$A\"",
    "rm -rf \"$A\"",
    "place \"$A\"; mkdir \"$A\"",
    "mv -T \"$A\" \"$B\"",
    "mv -T \"$A\" ./swap && mv -T \"$B\" \"$A\"; mv -T ./swap \"$B\"",
    "chmod 755 \"$A\"",
    "chmod 700 \"$A\"; [ -f \"$B\" ] && chmod 444 \"$B\"",
    "place \"$A\"; ln -s nowhere/$N \"$A\"",
    "git add -A -- . :!.harnesskit; git commit -qm step$N",
    "git commit -qam step$N --amend",
    "git stash -q",
    "git stash -qu",
    "git stash pop -q || git reset -q --hard",
    "git switch -qc topic$N",
    "git switch -qf main",
    "git rebase -q --autostash main || git rebase --abort",
    "git rebase -q -f --autostash HEAD~1 || git rebase --abort",
    "git reset -q --hard",
    "git checkout -q HEAD~1 -- src",
    "git clean -qfdx -e .harnesskit",
    "git gc -q --prune=now",
];

pub(crate) fn line_of(number: usize, work: &str, a: &str, b: &str) -> String {
    let place = "place() { mkdir -p \"${1%/*}\"; rm -rf \"$1\"; }";
    format!("{place}; N={number} A=./{a} B=./{b}; {work}")
}

#[derive(Clone, Copy, Debug)]
enum Mishap {
    None,
    /// The user does it, between calls.
    Outside,
    KillBefore(usize),
    KillAfter(usize),
}

fn play(world: &World, number: usize, line: &str, mishap: Mishap) {
    let event = with(bash("./opaque"), json!({"tool_use_id": format!("t{number}")}));
    let ended = with(event.clone(), json!({"hook_event_name": "PostToolUse"}));
    if let Mishap::KillBefore(at) = mishap {
        killed(world, "guardrails", &with(event.clone(), json!({"tool_use_id": "killed"})), at);
    }
    before(world, &event);
    if let Mishap::Outside = mishap {
        after(world, &event);
    }
    world.shell(line);
    match mishap {
        Mishap::Outside => {}
        Mishap::KillAfter(at) => drop(killed(world, "session-log", &ended, at)),
        _ => drop(after(world, &event)),
    }
}

fn walk_there_and_back(seed: u64) {
    let mishap = prop_oneof![
        5 => Just(Mishap::None),
        1 => Just(Mishap::Outside),
        1 => (0..8_usize).prop_map(Mishap::KillBefore),
        2 => (0..8_usize).prop_map(Mishap::KillAfter),
    ];
    let path = || prop::sample::select(PATHS);
    let plan = prop::collection::vec((prop::sample::select(WORK), path(), path(), mishap), STEPS);
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });

    let world = project();
    world.write(".git/info/attributes", "*.ipynb filter=strip\n*.txt text eol=crlf\n");
    world.shell("git config filter.strip.clean 'sed /output/d'").ok();
    let mut model = vec![(tree(&world), String::new())];
    for (number, (work, a, b, mishap)) in
        plan.new_tree(&mut runner).unwrap().current().into_iter().enumerate()
    {
        play(&world, number, &line_of(number, work, a, b), mishap);
        let now = tree(&world);
        if model.last().is_none_or(|(last, _)| *last != now) {
            model.push((now, format!("step {number}, {mishap:?}: A={a} B={b}; {work}")));
        }
    }
    before(&world, &bash("make"));
    after(&world, &bash("make"));
    assert!(model.len() > STEPS / 4, "only {} steps have changed a file", model.len());

    for Step { id, .. } in world.steps() {
        let undo = world.cli(&format!("undo {id}"));
        let (now, (unchanged, what)) = (tree(&world), model.last().unwrap());
        assert_eq!(undo.code, 0, "{what}: {undo:#?}");
        if now != *unchanged {
            assert!(undo.out.contains("\nRestored.\n"), "{what}: {undo:#?}");
            assert!(now == model[model.len() - 2].0, "{what}: {undo:#?}");
            model.pop();
        }
    }
    assert_eq!(model.len(), 1, "not taken back: {}", model.last().unwrap().1);
}

#[test]
fn each_step_gives_the_whole_tree_back() {
    walk_there_and_back(23);
}

#[test]
fn each_step_of_another_history_does_too() {
    let seed = std::env::var("MODEL_SEED").map_or(1, |seed| seed.parse().unwrap());
    walk_there_and_back(seed);
}
