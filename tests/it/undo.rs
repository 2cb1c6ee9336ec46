//! `harnesskit undo`. The commands here really run, and each stays inside its scratch repository.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{World, bash, run, with};

pub(crate) const STORE: &str = "../../.local/state/harnesskit/undo";

pub(crate) fn project(config: Value) -> World {
    World::with(&[
        (".harnesskit/config.json", &config.to_string()),
        (".gitignore", "node_modules/\ndist/\n.env\n*.log\nmine.txt\n"),
        ("src/a.py", "a\n"),
        ("src/b.py", "b\n"),
    ])
}

pub(crate) fn advanced() -> World {
    project(json!({"preset": "advanced"}))
}

#[track_caller]
pub(crate) fn damage(world: &World, line: &str) {
    let ran = world.guard(line);
    assert!(matches!(ran.verdict(), "PASS" | "WARN"), "{ran:?}");
    world.shell(line);
}

pub(crate) fn saved(world: &World) -> Vec<Value> {
    world.cli("undo --list --json").ok().json()["snapshots"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["files"].clone())
        .collect()
}

#[test]
fn one_deleted_file_comes_back_and_git_is_not_touched() {
    let world = project(json!({"preset": "beginner"}));
    world.write("draft.py", "work\n");
    let git = || world.shell("find .git -type f | sort | xargs cksum").out;
    let before = git();
    world.guard("rm draft.py").is_silent();
    world.shell("rm draft.py").ok();
    let shown = [
        world.cli("undo --list"),
        world.cli("undo --dry-run"),
        world.cli("undo"),
        world.cli("undo"),
    ]
    .map(|it| it.ok().out)
    .join("\n");
    insta::with_settings!({filters => vec![(r"[0-9a-f]{10}  \S+ \S+", "ID  TIME")]}, { insta::assert_snapshot!(shown) });
    assert_eq!((world.read("draft.py"), git()), ("work\n".into(), before));
    assert_eq!(fs::metadata(world.root.join(STORE)).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn random_trees_survive_random_damage() {
    const NAMES: &[&[u8]] = &[
        b"a.txt",
        b"with space",
        b"-rf",
        b"new\nline",
        b"na\xc3\xafve",
        b"bad\xff.txt",
        b"*",
        b"q'\"$x",
        b".hidden",
        b"out.txt",
    ];
    const FOLDERS: &[&str] = &["src", "src/deep", "notes", "notes/a b/c"];
    const COMMANDS: &[&str] = &[
        "rm -rf notes",
        "rm -rf src/* notes/*",
        "git reset --hard",
        "git clean -fdx",
        "git checkout -- . && git clean -fd",
        "git restore src",
        "find src notes -type f -delete",
        "find notes -name '*.txt' | xargs rm -f",
        "mv -f src/a.py src/b.py && rm src/b.py",
        "cp src/b.py src/a.py",
        "for f in src/*.txt; do : > \"$f\"; done",
        "sed -i 1d src/a.py src/*.txt",
        "cp -rf notes/. src",
        "git add -A && git reset --hard",
    ];
    let file = (
        0..FOLDERS.len(),
        0..NAMES.len(),
        prop::collection::vec(any::<u8>(), 0..64),
        prop::sample::select(&[0o644, 0o755, 0o600, 0o444, 0][..]),
    );
    let files = || prop::collection::vec(file.clone(), 1..10);
    let config = Config {
        cases: 70,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    };
    let test = |(committed, unsaved, command): (Vec<_>, Vec<_>, &str)| {
        let world = advanced();
        for (files, commits) in [(committed, true), (unsaved, false)] {
            for (folder, name, bytes, mode) in files {
                let path =
                    world.root.join::<&str>(FOLDERS[folder]).join(OsStr::from_bytes(NAMES[name]));
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                let _ = fs::remove_file(&path);
                if mode == 0 {
                    symlink("nowhere/at all", &path).unwrap();
                } else {
                    fs::write(&path, [bytes, vec![u8::from(commits)]].concat()).unwrap();
                    fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
                }
            }
            world.shell(if commits {
                "git add -A; git commit -qm more"
            } else {
                "echo edit >> src/a.py"
            });
        }
        let mut before = world.tree();
        damage(&world, command);
        world.cli("undo --yes");
        let after = world.tree();
        before.retain(|path, was| after.get(path) != Some(was));
        prop_assert!(before.is_empty(), "{command}: lost {before:?}");
        Ok(())
    };
    TestRunner::new(config).run(&(files(), files(), prop::sample::select(COMMANDS)), test).unwrap();
}

#[test]
fn an_undo_can_be_undone_and_one_path_can_be_chosen() {
    let world = advanced();
    world.write_all(&[("src/a.py", "first"), ("src/b.py", "first")]);
    damage(&world, "git reset --hard");
    world.write("src/a.py", "second");
    world.cli("undo --path src/a.py").ok();
    assert_eq!([world.read("src/a.py"), world.read("src/b.py")], ["first", "b\n"]);
    world.cli("undo").ok();
    assert_eq!(world.read("src/a.py"), "second");
}

#[test]
fn a_command_that_never_ran_hides_no_damage_and_a_second_undo_goes_further_back() {
    let world = advanced();
    world.write_all(&[("old.md", "old"), ("lost.md", "lost"), ("notes/kept.md", "kept")]);
    damage(&world, "rm old.md");
    damage(&world, "rm lost.md");
    world.guard("rm -rf notes").ok();
    world.cli("undo").ok().says("restore lost.md");
    assert_eq!((world.read("lost.md"), world.has("old.md")), ("lost".into(), false));
    world.cli("undo").ok().says("restore old.md");
    world.cli("undo").ok().says("in place already");
}

#[test]
fn nothing_is_written_through_a_folder_that_has_become_a_symlink() {
    let world = advanced();
    world.write_all(&[("notes/deep/a.md", "a"), ("b.md", "b"), ("../elsewhere/b.md", "theirs")]);
    damage(&world, "rm -rf notes b.md");
    world.hook("session-log", &bash("rm -rf notes b.md")).ok();
    world.shell("ln -s ../elsewhere notes; ln -s ../elsewhere/b.md b.md").ok();
    assert_eq!(world.cli("undo").says("is now a symlink").code, 1);
    world.cli("undo --path b.md").ok();
    assert_eq!(
        (world.has("../elsewhere/deep"), world.read("../elsewhere/b.md"), world.read("b.md")),
        (false, "theirs".into(), "b".into())
    );
}

#[test]
fn a_stash_and_a_branch_come_back_even_after_gits_clean_up() {
    let world = advanced();
    world.write("src/a.py", "spike");
    world.git("switch -qc spike; commit -qam spike; switch -q main");
    world.write("src/b.py", "stashed");
    world.git("stash -q");
    damage(&world, "git stash drop; git branch -D spike");
    world.git("reflog expire --expire=now --all; gc -q --prune=now");
    world.cli("undo").ok();
    assert_eq!(
        [world.git("show spike:src/a.py"), world.git("show stash:src/b.py")],
        ["spike", "stashed"]
    );
}

#[test]
fn snapshots_outlive_the_project_and_keep_our_history() {
    let world = advanced();
    world.session("s0", &[bash("ls")]);
    world.write(".env", "A=1");
    damage(&world, "git clean -fdx");
    fs::remove_dir_all(&world.root).unwrap();
    run(world.command(world.bin.join("harnesskit")).current_dir(&world.home).arg("undo"), b"").ok();
    assert!(world.has(".env") && world.has(".harnesskit/summaries/s0.json"));
}

#[test]
fn another_worktrees_snapshot_is_listed_but_not_restored_unasked() {
    let world = advanced();
    world.git("worktree add -q .claude/worktrees/w");
    world.write(".claude/worktrees/w/n.py", "work");
    let event = with(bash("rm n.py"), json!({"cwd": world.root.join(".claude/worktrees/w")}));
    world.hook("guardrails", &event).is_silent();
    world.shell("rm .claude/worktrees/w/n.py").ok();
    assert_eq!(saved(&world), [json!([".claude/worktrees/w/n.py"])]);
    assert_eq!(world.cli("undo").says("other worktrees").code, 1);
}

#[test]
fn undoing_a_clean_keeps_what_the_session_has_logged_since() {
    let world = advanced();
    world.session("s1", &[bash("before")]);
    damage(&world, "git clean -fdx");
    world.session("s1", &[bash("after")]);
    world.cli("undo").ok();
    world.cli("log").says("before").says("after");
}
