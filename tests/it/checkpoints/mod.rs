//! Looking before a call and after it. The commands here really run, and each stays inside its scratch home.

mod bounds;
mod databases;
mod exact;
mod lines;
mod losses;
mod no_copy;
mod ordinary;
mod partial;
mod random;
mod repositories;
mod reverts;
mod saving;
mod scratch;
mod sessions;
mod store;
mod telling;
mod undoing;
mod worktrees;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Ran, World, bash, with};

pub(crate) const STORE: &str = "../../.local/state/harnesskit/undo";

/// Lines that no other call of this function gives.
pub(crate) fn text(word: &str) -> String {
    (0..20).map(|n| format!("{word} number{n} of {word}{n}\n")).collect()
}

/// A repository with an edit, an untracked folder, and ignored data.
pub(crate) fn project_with(config: Value) -> World {
    let world = World::with(&[
        (".harnesskit/config.json", &config.to_string()),
        (".gitignore", "node_modules/\ndist/\n.env\n*.sqlite*\nconfig/\n*.log\n"),
        ("src/a.py", &text("alpha")),
        ("src/b.py", &text("beta")),
    ]);
    world.write_all(&[
        ("src/a.py", &(text("alpha") + "unsaved_edit = 1\n")),
        ("notes/plan.md", &text("plan")),
        (".env", "A=1\n"),
        ("app.sqlite", &text("row")),
    ]);
    world
}

pub(crate) fn project() -> World {
    project_with(json!({"preset": "advanced"}))
}

pub(crate) fn before(world: &World, event: &Value) -> Ran {
    let ran = world.hook("guardrails", event);
    assert_ne!(ran.verdict(), "BLOCK", "{ran:?}");
    ran
}

pub(crate) fn after(world: &World, event: &Value) -> Ran {
    std::fs::create_dir_all(&world.root).unwrap();
    world.hook("session-log", &with(event.clone(), json!({"hook_event_name": "PostToolUse"}))).ok()
}

/// Plays a call whose work is `line`, and returns the answer after it.
pub(crate) fn play(world: &World, event: &Value, line: &str) -> Ran {
    before(world, event);
    world.shell(line);
    after(world, event)
}

pub(crate) fn call(world: &World, line: &str) -> Ran {
    play(world, &bash(line), line)
}

/// The same behind a command that the guard cannot read.
pub(crate) fn script(world: &World, line: &str) -> Ran {
    play(world, &bash("./opaque"), line)
}

pub(crate) fn write_tool(world: &World, path: &str, content: &str, agent: Option<&str>) -> Ran {
    let input = json!({"file_path": world.root.join(path), "content": content});
    let event =
        json!({"session_id": "s1", "agent_id": agent, "tool_name": "Write", "tool_input": input});
    before(world, &event);
    world.write(path, content);
    after(world, &event)
}

/// Plays a call, and returns all that is said before it and after it.
pub(crate) fn said(world: &World, line: &str) -> String {
    let warning = before(world, &bash(line));
    world.shell(line);
    warning.out + &after(world, &bash(line)).out
}

/// The id that a notice tells the model and the user to undo.
#[track_caller]
pub(crate) fn told(ran: &Ran) -> String {
    let answer = ran.json();
    let notice = answer["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_else(|| panic!("{ran:?}"));
    assert!(answer["systemMessage"].as_str().unwrap().contains(notice), "{ran:?}");
    notice.rsplit_once("`harnesskit undo ").unwrap_or_else(|| panic!("{ran:?}")).1[..10].to_owned()
}

/// All of the project but HarnessKit's own logs.
pub(crate) fn tree(world: &World) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut all = world.tree();
    all.retain(|path, _| !path.starts_with(".harnesskit") || path.ends_with("config.json"));
    all
}

#[track_caller]
pub(crate) fn assert_back(world: &World, wanted: &BTreeMap<PathBuf, (u32, Vec<u8>)>, what: &str) {
    let now = tree(world);
    let lost: Vec<&PathBuf> =
        wanted.iter().filter(|(path, was)| now.get(*path) != Some(was)).map(|it| it.0).collect();
    assert!(lost.is_empty(), "{what}: lost {lost:?}");
}

/// Runs `damage`, which has to be told of, and a bare undo, which has to bring everything back.
#[track_caller]
pub(crate) fn survives(world: &World, what: &str, damage: impl FnOnce() -> Ran) {
    let wanted = tree(world);
    let ran = damage();
    assert!(ran.out.contains("unsaved work is gone"), "{what}: {ran:?}");
    let undo = world.cli("undo");
    assert!(undo.code == 0 && undo.out.contains("\nRestored.\n"), "{what}: {undo:#?}");
    assert_back(world, &wanted, what);
}

/// The bytes of all files in the store.
pub(crate) fn store_size(world: &World) -> usize {
    world
        .shell(&format!("find {STORE} -type f -exec cat {{}} + | wc -c"))
        .out
        .trim()
        .parse()
        .unwrap()
}

/// How many files of the store hold these words. Compression leaves their first occurrence as it is.
fn stored(world: &World, words: &str) -> usize {
    world.shell(&format!("grep -rl '{words}' {STORE}")).out.lines().count()
}

/// Bytes that do not compress, and that no other seed gives.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut bytes = Vec::with_capacity(length + 8);
    while bytes.len() < length {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        bytes.extend(state.to_le_bytes());
    }
    bytes.truncate(length);
    bytes
}

/// Fills a folder with more files than are watched.
fn crowd(world: &World, folder: &str) {
    world.shell(&format!("mkdir -p {folder} && cd {folder} && seq 25001 | xargs touch")).ok();
}

fn start_session(world: &World) {
    world
        .hook("session-start", &json!({"hook_event_name": "SessionStart", "session_id": "s1"}))
        .ok();
    world.wait_for_background();
}

fn end_session(world: &World) {
    world.hook("session-end", &json!({"hook_event_name": "SessionEnd", "session_id": "s1"})).ok();
}

/// A world whose git only notes that it was started, and then is the real one or does what `instead` says.
fn watch_git(world: &mut World, instead: Option<&str>) {
    let real = format!("PATH='{}' exec git \"$@\"", world.path);
    world.script(
        "../bin/git",
        &format!("echo \"$*\" >> \"$HOME/asked\"; {}", instead.unwrap_or(&real)),
    );
    world.path = format!("{}:{}", world.root.join("../bin").display(), world.path);
}
