//! What the guard predicts that a command will destroy.

use std::fs;

use serde_json::{Value, json};

use crate::undo::{STORE, advanced, damage, project, saved};

#[test]
fn exactly_what_git_cannot_restore_is_predicted() {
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
            json!([]),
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
        ("cd new; echo > $(date +%F).md; ls > $UNSET.md; rm $X", json!([])),
        ("git add new/n.md && git reset --hard", json!(["new/n.md", "src/a.py"])),
    ] {
        let check = format!("check --json {}", shlex::try_quote(line).unwrap());
        let mut all = world.cli(&check).json()["saves"].clone();
        all.as_array_mut().unwrap().sort_by_key(Value::to_string);
        assert_eq!(all, files, "{line}");
    }
    assert_eq!((world.guard("sudo rm src/a.py").verdict(), world.has(STORE)), ("BLOCK", false));
    world
        .guard("rm -rf new")
        .says("If it succeeded, `rm -rf new` deleted")
        .says("` brings it back");
    world.shell("rm -rf new").ok();
    world
        .cli("undo --dry-run --path new/.env")
        .says("new/.env: a file of secrets")
        .never_says("changed\n+")
        .never_says("+changed");
}

#[test]
fn what_cannot_be_saved_is_asked_about() {
    let world = project(json!({"preset": "advanced", "limits": {"snapshotMegabytes": 1}}));
    world.write("big.bin", vec![7; 2_000_000]);
    world.write("small.txt", "s");
    insta::assert_snapshot!(world.guard("rm big.bin small.txt").out);
    world.shell("rm small.txt").ok();
    assert_eq!(saved(&world), [json!(["small.txt"])]);
    world.write("small.txt", "another");
    world.write(".harnesskit/config.local.json", r#"{"limits": {"snapshotSeconds": 0}}"#);
    assert_eq!(world.guard("rm small.txt").says("snapshotSeconds").verdict(), "ASK");
    world
        .shell(&format!("rm .harnesskit/config.local.json; mv {STORE} ../old; touch {STORE}"))
        .ok();
    assert_eq!(world.guard("rm small.txt").says("small.txt").verdict(), "ASK");
    world.write(".harnesskit/config.local.json", r#"{"limits": {"snapshotMegabytes": 0}}"#);
    world.guard("rm big.bin").is_silent();
}

#[test]
fn a_secret_is_saved_behind_a_large_ignored_folder_and_inside_build_output() {
    let world = advanced();
    world.write(".git/info/exclude", "gen/\nlocal/\n");
    (0..2100).for_each(|n| world.write(&format!("gen/{n}"), ""));
    world.write_all(&[("local/.env", "A=1"), ("dist/server.key", "key"), ("dist/a.js", "")]);
    damage(&world, "git clean -fdx");
    world.cli("undo").ok();
    assert_eq!(["local/.env", "dist/server.key", "dist/a.js"].map(|it| world.has(it)), [true; 3]);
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
