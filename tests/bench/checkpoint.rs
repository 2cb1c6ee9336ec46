//! What a call that may write costs, beside two other ways of saving a worktree.

use std::time::Instant;

use serde_json::{Value, json};

use crate::call;
use crate::fixture::{project, tools};
use crate::support::World;
use crate::timing::{Case, compare};

const OPAQUE: &str = "make generate";
const HANDLERS: &str = "all handlers of the call";

fn whole_call(world: &World) -> Case {
    call::whole(world, HANDLERS, OPAQUE, false)
}

fn plain(world: &World, name: &str, line: &str) -> Case {
    Case::new(world, name, line, &Value::Null)
}

/// The case, with one file edited before each round.
fn edited(world: &World, case: Case) -> Case {
    case.after(plain(world, "edit", "sh -c 'echo more >> notes/n0.md'"))
}

fn with_unsaved_work(files: usize, unsaved: usize) -> World {
    let world = project(files);
    for n in 0..unsaved / 2 {
        let file = n * files / unsaved * 2;
        world.write(&format!("lib/d{}/f{file}.txt", file / 100), "edited");
        world.write(&format!("notes/n{n}.md"), format!("note {n}\n").repeat(200));
    }
    world
}

fn store_kilobytes(world: &World) -> i64 {
    world.shell("du -sk ../../.local/state/harnesskit/undo | cut -f1").out.trim().parse().unwrap()
}

/// Times a call that comes right after the session's start, and then the rest of the first copy.
fn first_copy(world: &World, files: usize) {
    let started = Instant::now();
    world
        .hook("session-start", &json!({"hook_event_name": "SessionStart", "session_id": "s0"}))
        .ok();
    compare(&format!("The first call of a session, {files} files"), 1, vec![whole_call(world)]);
    world.wait_for_background();
    println!(
        "The first copy is done after {:.1} s, and takes {} KB.",
        started.elapsed().as_secs_f64(),
        store_kilobytes(world)
    );
}

fn beside_peers(files: usize, unsaved: usize, rounds: usize) {
    let world = &with_unsaved_work(files, unsaved);
    let shadow = "git --git-dir=../shadow --work-tree=.";
    let shadow = format!("sh -c '{shadow} add -A && {shadow} write-tree'");
    world.shell("git init -q --bare ../shadow").ok();
    let mut cases = vec![
        edited(world, plain(world, "git status", "git status")),
        edited(world, whole_call(world)),
        edited(world, plain(world, "a shadow repository", &shadow)),
    ];
    // jj writes into the repository, so it has a twin of its own.
    let jj = tools().unwrap().join("jj/bin/jj");
    let twin = jj.exists().then(|| with_unsaved_work(files, unsaved));
    if let Some(twin) = &twin {
        let jj = format!(
            "'{}' --config user.name=Dev --config user.email=dev@example.com",
            jj.display()
        );
        twin.shell(&format!("{jj} git init")).ok();
        cases.push(edited(twin, plain(twin, "jj util snapshot", &format!("{jj} util snapshot"))));
    }
    first_copy(world, files);
    compare(&format!("An opaque call, {files} files, {unsaved} unsaved, one edit"), rounds, cases);
}

/// Fifty calls, each after an edit of one line in a source file of about this size.
fn edits_of_one_file(kilobytes: usize) {
    let world = &project(500);
    let line = |n: usize| {
        format!("value_{n} = compute({}, \"{:x}\")\n", n * 7919 % 100_003, n * n * 2_654_435_761)
    };
    world.write("src/large.py", (0..kilobytes * 1000 / 50).map(line).collect::<String>());
    let size = world.read("src/large.py").len() / 1000;
    compare("Its first copy", 1, vec![whole_call(world)]);
    let before = store_kilobytes(world);
    let edit =
        format!("sh -c 'sed -i \"$(($$ * 97 % {} + 1))s/$/ # $$/\" src/large.py'", kilobytes * 20);
    compare(
        &format!("A call after an edit of one line in {size} KB"),
        50,
        vec![whole_call(world).after(plain(world, "edit", &edit))],
    );
    println!("The fifty add {} KB to the store.", store_kilobytes(world) - before);
}

pub(crate) fn run() {
    beside_peers(50_000, 200, 40);
    beside_peers(500, 20, 200);
    edits_of_one_file(240);

    let world = &with_unsaved_work(500, 20);
    compare("The first call, without a session's start", 1, vec![whole_call(world)]);
    let before = store_kilobytes(world);
    compare("Calls that change nothing", 1000, vec![whole_call(world)]);
    println!("They add {} KB to the store.", store_kilobytes(world) - before);
}

/// The same at ten times the size.
pub(crate) fn run_large() {
    edits_of_one_file(2400);
    let world = &with_unsaved_work(500_000, 2000);
    first_copy(world, 500_000);
    let cases = vec![
        edited(world, plain(world, "git status", "git status")),
        edited(world, whole_call(world)),
    ];
    compare("An opaque call, 500000 files, 2000 unsaved, one edit", 9, cases);
}
