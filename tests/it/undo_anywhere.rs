//! The main promises of undo, without a shell, so that they are tested on Windows too.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::support::{Ran, World, bash, with};

fn project() -> World {
    let world = World::with(&[
        (".harnesskit/config.json", "{}"),
        (".gitignore", "out/\n"),
        (".gitattributes", "*.ts text\n"),
        ("src/a.ts", "one\r\ntwo\n"),
        ("src/b.ts", "three\n"),
    ]);
    world.write_all(&[("notes/plan.md", "The plan.\n"), ("out/result.csv", "1,2\n")]);
    world
}

/// A call that the guard cannot read, and that does `work`. Returns the answer after it.
fn call(world: &World, work: impl FnOnce()) -> Ran {
    let event = |name: &str| with(bash("make"), json!({"hook_event_name": name}));
    world.hook("guardrails", &event("PreToolUse")).is_silent();
    work();
    world.hook("session-log", &event("PostToolUse")).ok()
}

fn remove(world: &World, path: &str) {
    let path = world.root.join(path);
    fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
}

/// Each path with its bytes, and whether it is read-only.
fn files(world: &World) -> Vec<(PathBuf, bool, Vec<u8>)> {
    let own = world.tree().into_iter().filter(|(path, _)| !path.starts_with(".harnesskit"));
    let is_read_only =
        |path: &PathBuf| world.root.join(path).metadata().unwrap().permissions().readonly();
    own.map(|(path, (_, bytes))| (path.clone(), is_read_only(&path), bytes)).collect()
}

#[test]
fn a_call_is_taken_back_whole_and_so_is_its_undo() {
    let world = project();
    let old = files(&world);
    let ran = call(&world, || {
        ["notes", "out", "src/a.ts"].iter().for_each(|path| remove(&world, path));
        world.write_all(&[("src/b.ts", "edited\n"), ("new/c.ts", "added\n")]);
        let mut permissions = world.root.join("src/b.ts").metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(world.root.join("src/b.ts"), permissions).unwrap();
    });
    ran.says("deleted notes/plan.md");
    let new = files(&world);
    let undo = world.cli("undo --json").ok().json();
    assert_eq!((files(&world), &undo["errors"]), (old, &json!([])));
    world.cli(&format!("undo {}", undo["savedAs"].as_str().unwrap())).ok().says("\nRestored.\n");
    assert_eq!(files(&world), new);
}

#[test]
fn a_repository_and_a_dropped_stash_come_back() {
    let world = project();
    world.write("src/b.ts", "stashed\n");
    world.git("stash -q");
    let state = || ["log --all --format=%H%d", "stash list"].map(|it| world.git(it));
    let wanted = state();
    call(&world, || drop(world.git("stash drop -q"))).says("dropped the stash");
    world.cli("undo").ok().says("\nRestored.\n");
    call(&world, || fs::rename(world.root.join(".git"), world.home.join("../gone")).unwrap())
        .says("removed the repository");
    world.cli("undo").ok().says("\nRestored.\n");
    assert_eq!(state(), wanted);
    world.git("fsck --no-dangling");
}

#[test]
fn later_work_is_left_and_any_version_can_be_had_or_erased() {
    let world = project();
    call(&world, || remove(&world, "notes/plan.md"));
    world.write("notes/plan.md", "Later work.\n");
    assert_eq!(world.cli("undo").says("worked on since").never_says("Restored").code, 1);
    world.cli("undo --path notes/plan.md").ok().says("\nRestored.\n");
    assert_eq!(world.read("notes/plan.md"), "The plan.\n");
    world.cli("undo --list --path notes/plan.md").says("12 bytes");
    world.cli("undo --forget notes/plan.md --yes").ok().says("Erased");
    world.cli("undo --list --path notes/plan.md").says("has no copy");
}

#[test]
fn the_first_copy_runs_beside_the_calls() {
    let world = project();
    (0..1500).for_each(|n| world.write(&format!("lib/{}/{n}.ts", n % 10), n.to_string()));
    world.git("-c core.autocrlf=false add lib; commit -qm lib");
    let wanted = files(&world);
    world
        .hook("session-start", &json!({"hook_event_name": "SessionStart", "session_id": "s1"}))
        .ok();
    call(&world, || ["lib", "notes"].iter().for_each(|path| remove(&world, path)));
    world.cli("undo").ok().says("\nRestored.\n");
    assert!(files(&world) == wanted);
}

#[test]
fn random_calls_are_each_taken_back() {
    const PATHS: &[&str] = &["src/a.ts", "src", "notes/plan.md", "a b/naïve.md", "out/x/y", "out"];
    let path = || prop::sample::select(PATHS);
    let blows = prop::collection::vec((0..3, path(), path()), 1..4);
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(5), ..Config::default() });
    let world = project();
    for (round, blows) in
        prop::collection::vec(blows, 20).new_tree(&mut runner).unwrap().current().iter().enumerate()
    {
        let wanted = files(&world);
        call(&world, || {
            for (how, one, other) in blows {
                let (one, other) = (world.root.join(one), world.root.join(other));
                let _ = fs::create_dir_all(other.parent().unwrap());
                let _ = match how {
                    0 => fs::write(other, format!("round {round}\n")),
                    1 => fs::rename(one, other),
                    _ => fs::remove_dir_all(&one).or_else(|_| fs::remove_file(&one)),
                };
            }
            world.write(&format!("round{round}.md"), "done\n");
        });
        let step = world.steps().remove(0).id;
        let undo = world.cli(&format!("undo {step}")).ok().says("\nRestored.\n");
        assert!(files(&world) == wanted, "{blows:?}: {undo:?}");
    }
}
