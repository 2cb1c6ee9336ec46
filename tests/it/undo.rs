//! Snapshots and `undo`. The commands here really run, and each stays inside its scratch repository.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{World, bash, run, with};

const STORE: &str = "../../.local/state/harnesskit/undo";

fn project(config: Value) -> World {
    World::with(&[
        (".harnesskit/config.json", &config.to_string()),
        (".gitignore", "node_modules/\ndist/\n.env\n*.log\nmine.txt\n"),
        ("src/a.py", "a\n"),
        ("src/b.py", "b\n"),
    ])
}

fn advanced() -> World {
    project(json!({"preset": "advanced"}))
}

#[track_caller]
fn damage(world: &World, line: &str) {
    let ran = world.guard(line);
    assert!(matches!(ran.verdict(), "PASS" | "WARN"), "{ran:?}");
    world.shell(line);
}

fn saved(world: &World) -> Vec<Value> {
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
    insta::with_settings!({filters => vec![(r"[0-9a-f]{10}  \S+ \S+ UTC", "ID  TIME")]}, { insta::assert_snapshot!(shown) });
    assert_eq!((world.read("draft.py"), git()), ("work\n".into(), before));
    assert_eq!(fs::metadata(world.root.join(STORE)).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn exactly_what_git_cannot_restore_is_saved() {
    let world = advanced();
    for file in [
        "src/a.py",
        "new/n.md",
        "new/dist/x.js",
        "new/.env",
        "dist/a.js",
        "node_modules/a/i.js",
        "a.log",
        "mine.txt",
        "copy/a.py",
        "copy/z.py",
    ] {
        world.write(file, "changed\n");
    }
    world.write("list", "copy/z.py\r\n");
    for (line, files) in [
        (
            "rm -rf dist node_modules a.log src/b.py; echo >> src/a.py; cp -n src/b.py src/a.py; mv src/a.py c.py; git clean -n; ls > /dev/null",
            json!(null),
        ),
        ("rm -rf src new", json!(["new/.env", "new/n.md", "src/a.py"])),
        ("git clean -fd new", json!(["new/n.md"])),
        ("git clean -fdX -- . :!.harnesskit", json!(["mine.txt", "new/.env"])),
        ("cp -r src/. copy", json!(["copy/a.py"])),
        ("find . -name '*.md' -exec sed -i s/a/b/ {} +", json!(["new/n.md"])),
        ("mv src/a.py c.py && : > c.py", json!(["src/a.py"])),
        ("mv copy/z.py copy/a.py", json!(["copy/a.py", "copy/z.py"])),
        ("xargs rm < list", json!(["copy/z.py"])),
        ("git status -s src | cut -c4- | xargs rm", json!(["src/a.py"])),
        ("git grep -l a src | xargs sed -i s/a/b/", json!(["src/a.py"])),
        ("grep -rl a new | xargs sed -i s/a/b/", json!(["new/.env", "new/n.md"])),
        ("for f in src/*.py; do sed 1d $f > $f.tmp && mv $f.tmp $f; done", json!(["src/a.py"])),
        ("rm copy/!(a.py)", json!(["copy/z.py"])),
        ("find copy ! -name 'A*' -regex '.*a\\.py' -delete", json!(["copy/a.py"])),
        ("git mv -f src/b.py mine.txt", json!(["mine.txt"])),
        ("git merge --abort", json!(["src/a.py"])),
        ("for f in $(ls copy); do rm copy/$f; done", json!(["copy/a.py", "copy/z.py"])),
        ("ls src | xargs -I{} rm copy/{}", json!(["copy/a.py", "copy/z.py"])),
        ("for f in copy/*z.py; do cp $f ${f%z.py}a.py; done", json!(["copy/a.py"])),
        ("for f in copy/*z.py; do cp $f ${f/z.py/a.py}; done", json!(["copy/a.py"])),
        ("for f in copy/*; do cp $f src/$(basename $f); done", json!(["src/a.py"])),
        ("find copy -type f -exec cp {} src/ \\;", json!(["src/a.py"])),
        ("cd new; echo > $(./pick).md", json!(["new/n.md"])),
        ("cd new; echo > $(date +%F).md; ls > $UNSET.md; rm $X", json!(null)),
        ("git add new/n.md && git reset --hard", json!(["new/n.md", "src/a.py"])),
    ] {
        let _ = fs::remove_dir_all(world.root.join(STORE));
        world.guard(line).ok();
        let mut all = saved(&world).pop().unwrap_or_default();
        all.as_array_mut().into_iter().for_each(|it| it.sort_by_key(Value::to_string));
        assert_eq!(all, files, "{line}");
    }
    assert_eq!((world.guard("sudo rm src/a.py").verdict(), saved(&world).len()), ("BLOCK", 1));
    world.guard("rm -rf new").says("`harnesskit undo` brings the files back");
    world.shell("rm -rf new").ok();
    world
        .cli("undo --dry-run --path new/.env")
        .says("new/.env: a file of secrets")
        .never_says("changed\n+")
        .never_says("+changed");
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
                    // Git keeps only one bit of a mode, and sees no edit in a change to the others.
                    fs::write(&path, [bytes, vec![u8::from(commits)]].concat()).unwrap();
                    fs::set_permissions(
                        &path,
                        fs::Permissions::from_mode(if commits { 0o644 } else { mode }),
                    )
                    .unwrap();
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
        // What was committed is git's to bring back.
        let damaged = world.tree();
        for (path, _) in before
            .iter()
            .filter(|(path, was)| was.0 & 0o40000 == 0 && damaged.get(*path) != Some(was))
        {
            world
                .command("git")
                .args(["--literal-pathspecs", "checkout", "HEAD", "--"])
                .arg(path)
                .output()
                .unwrap();
        }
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
fn a_command_that_never_ran_hides_no_damage_and_a_second_undo_goes_no_further_back() {
    let world = advanced();
    world.write_all(&[("old.md", "old"), ("lost.md", "lost"), ("notes/kept.md", "kept")]);
    damage(&world, "rm old.md");
    damage(&world, "rm lost.md");
    world.guard("rm -rf notes").ok();
    world.cli("undo").ok().says("restore lost.md");
    world.cli("undo").ok().says("in place already");
    assert_eq!((world.read("lost.md"), world.has("old.md")), ("lost".into(), false));
}

#[test]
fn nothing_is_written_through_a_folder_that_has_become_a_symlink() {
    let world = advanced();
    world.write_all(&[("notes/deep/a.md", "a"), ("b.md", "b"), ("../elsewhere/b.md", "theirs")]);
    damage(&world, "rm -rf notes b.md");
    world.shell("ln -s ../elsewhere notes; ln -s ../elsewhere/b.md b.md").ok();
    assert_eq!(world.cli("undo").says("is now a symlink").code, 1);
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
fn what_cannot_be_saved_is_asked_about() {
    let world = project(json!({"preset": "advanced", "limits": {"snapshotMegabytes": 1}}));
    world.write("big.bin", vec![7; 2_000_000]);
    world.write("small.txt", "s");
    insta::assert_snapshot!(world.guard("rm big.bin small.txt").out);
    assert_eq!(saved(&world), [json!(["small.txt"])]);
    world.write(".harnesskit/config.local.json", r#"{"limits": {"snapshotSeconds": 0}}"#);
    assert_eq!(world.guard("rm small.txt").says("snapshotSeconds").verdict(), "ASK");
    world.shell(&format!("rm -r .harnesskit/config.local.json {STORE}; touch {STORE}")).ok();
    assert_eq!(world.guard("rm small.txt").says("small.txt").verdict(), "ASK");
    world.write(".harnesskit/config.local.json", r#"{"limits": {"snapshotMegabytes": 0}}"#);
    world.guard("rm big.bin").is_silent();
}

#[test]
fn contents_are_stored_once_and_go_with_their_last_snapshot() {
    let world = &project(json!({"limits": {"snapshotDays": 0}}));
    std::thread::scope(|scope| {
        for n in 0..16 {
            world.write(&format!("f{n}"), "same");
            scope.spawn(move || world.guard(&format!("rm f{n}")).is_silent());
        }
    });
    let objects = || fs::read_dir(world.root.join(STORE).join("objects")).unwrap().count();
    assert_eq!((saved(world).len(), objects()), (16, 1));
    world.hook("session-end", &json!({"hook_event_name": "SessionEnd"})).is_silent();
    assert_eq!((saved(world).len(), objects()), (0, 0));
}

#[test]
fn a_kill_during_a_snapshot_or_a_restore_loses_nothing() {
    let world = advanced();
    let fill = |text: &str| {
        (0..200).for_each(|n| world.write(&format!("notes/{n}"), format!("{text} {n}").repeat(200)))
    };
    let killed = |binary: &str, args: &[&str], after: u64| {
        let mut child = world
            .command(world.bin.join(binary))
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(bash("rm -rf notes").to_string().as_bytes());
        std::thread::sleep(std::time::Duration::from_millis(after));
        child.kill().and_then(|()| child.wait()).unwrap();
    };
    fill("old");
    (1..12).for_each(|n| killed("guardrails", &[], n * n));
    assert!(saved(&world).iter().all(|files| files.as_array().unwrap().len() == 200));
    damage(&world, "rm -rf notes");
    let id =
        world.cli("undo --list --json").json()["snapshots"][0]["id"].as_str().unwrap().to_owned();
    fill("new");
    (1..16).for_each(|n| killed("harnesskit", &["undo", &id], n * n));
    world.cli(&format!("undo {id}")).ok();
    assert!((0..200).all(|n| world.read(&format!("notes/{n}")) == format!("old {n}").repeat(200)));
    assert_eq!(world.shell(&format!("grep -l new {STORE}/objects/* | wc -l")).out.trim(), "200");
}

#[test]
fn a_secret_is_saved_behind_a_large_ignored_folder_and_inside_build_output() {
    let world = advanced();
    world.write(".git/info/exclude", "gen/\nlocal/\n");
    (0..2100).for_each(|n| world.write(&format!("gen/{n}"), ""));
    world.write_all(&[("local/.env", "A=1"), ("dist/server.key", "key"), ("dist/a.js", "")]);
    damage(&world, "git clean -fdx");
    world.cli("undo").ok();
    assert_eq!(
        ["local/.env", "dist/server.key", "dist/a.js"].map(|it| world.has(it)),
        [true, true, false]
    );
}

#[test]
fn ignored_work_survives_a_dropped_stash_a_clean_and_a_branch_that_tracks_it() {
    for line in
        ["git stash -a; git stash drop", "git clean -fdx", "git switch leak", "git merge leak"]
    {
        let world = advanced();
        world.write(".env", "theirs");
        world.git("switch -qc leak; add -f .env; commit -qm leak; switch -q main");
        world.write_all(&[
            (".git/info/exclude", "tmp/\n"),
            (".env", "mine"),
            ("tmp/plan.md", "plan"),
        ]);
        damage(&world, line);
        assert_ne!(fs::read(world.root.join(".env")).unwrap_or_default(), b"mine", "{line}");
        world.cli("undo").ok();
        assert_eq!([world.read(".env"), world.read("tmp/plan.md")], ["mine", "plan"], "{line}");
    }
}

#[test]
fn another_worktrees_snapshot_is_listed_but_not_restored_unasked() {
    let world = advanced();
    world.git("worktree add -q .claude/worktrees/w");
    world.write(".claude/worktrees/w/n.py", "work");
    let event = with(bash("rm n.py"), json!({"cwd": world.root.join(".claude/worktrees/w")}));
    world.hook("guardrails", &event).is_silent();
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
