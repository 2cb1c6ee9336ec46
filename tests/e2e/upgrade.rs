//! A project that an earlier release has set up and worked in, after an upgrade.

use std::path::Path;

use crate::client::{Session, bash, project};
use crate::support::{self, World, failed};

/// Puts the binaries of `folder` in place of the installed ones, as `cargo install` does.
fn install(world: &World, folder: &Path) {
    std::fs::create_dir_all(&world.bin).unwrap();
    for name in std::fs::read_dir(support::checkout().join("crates/harnesskit/src/bin")).unwrap() {
        let name = name.unwrap().path().with_extension("").file_name().unwrap().to_owned();
        // Copied by a child, so that no thread of ours holds it open when it is run.
        let mut copy = world.command("install");
        support::run(copy.arg(folder.join(&name)).arg(world.bin.join(&name)), b"").ok();
    }
}

fn fail_in_three_sessions(world: &World) {
    let repaired = |name: &str| {
        let error = format!("Exit code 2\nE   ModuleNotFoundError: No module named '{name}'");
        [
            failed("pytest", &error),
            support::bash(&format!("pip install {name}")),
            support::bash("pytest"),
        ]
    };
    for id in ["a", "b", "c"] {
        world.session(id, &["yaml", "toml"].map(repaired).concat());
    }
}

/// Checks what that release has stored, and that the hooks guard and save.
fn all_is_there(world: &World, snapshot: &str, log: &str) {
    world.cli("log --session a").ok().says("pip install toml").never_says("damaged");
    assert_eq!(world.read(".harnesskit/sessions/a.jsonl"), log);
    world.cli("apply ins-001").says("has been decided on");
    world.cli("apply ins-002").says("has been decided on");
    world.cli("feature").ok().says("Checkout");
    world.cli(&format!("undo {snapshot}")).ok();
    assert_eq!(world.read("plan.md"), "An old plan.\n");
    world.cli("check 'sudo ls'").says("Lifted by an exception");

    let steps = [bash("sh tidy"), bash("git push --force origin HEAD:main")];
    let session = Session::play(world, ".", &steps, &[]);
    session.told_model("deleted plan.md");
    session.refused(1, "git_push_force");
    world.cli("undo").ok().says("restore plan.md");
    std::fs::remove_file(world.root.join("plan.md")).unwrap();
}

#[test]
#[ignore = "`just upgrade` builds each release and runs it"]
fn from_an_earlier_release() {
    let released = std::env::var("HARNESSKIT_RELEASED").expect("run this with `just upgrade`");
    let mut world = project(&[("tidy", "rm -f \"$(ls | grep '^plan')\"\n")]);
    let built = std::mem::replace(&mut world.bin, world.home.join(".cargo/bin"));
    world.path = format!("{}:{}", world.bin.display(), world.path);
    install(&world, released.as_ref());
    world.git("init -q --bare ../origin.git; remote add origin ../origin.git");
    // Binaries in a temp folder would be copied, and not linked as those in a real home folder are.
    world.shell("mkdir ~/tmp && TMPDIR=~/tmp harnesskit init --preset beginner").ok();
    world.cli("feature add Checkout").ok();
    world.cli("allow sudo 'sudo ls' --why Harmless. --yes").ok();
    fail_in_three_sessions(&world);
    for line in ["insights", "apply ins-001 --yes", "apply ins-002 --reject"] {
        world.cli(line).ok();
    }
    world.write("plan.md", "An old plan.\n");
    Session::play(&world, ".", &[bash("rm plan.md")], &[]).ran(0);
    let listed = world.cli("undo --list --json").json();
    let snapshot = listed["snapshots"][0]["id"].as_str().unwrap();
    let log = world.read(".harnesskit/sessions/a.jsonl");

    // From the second release on, a checkpoint also saves what a script deletes.
    let has_checkpoints = world.cli("undo --help").out.contains("--forget");
    world.write("planned.md", "Another plan.\n");
    Session::play(&world, ".", &[bash("sh tidy")], &[]).ran(0);

    install(&world, &built);
    if has_checkpoints {
        world.cli("undo --path planned.md --yes").ok();
        assert_eq!(world.read("planned.md"), "Another plan.\n");
        std::fs::remove_file(world.root.join("planned.md")).unwrap();
    }
    all_is_there(&world, snapshot, &log);
    world.cli("doctor").ok().says("as an earlier release did it");
    world.cli("init").ok();
    all_is_there(&world, snapshot, &log);
    world.cli("doctor").ok().never_says("earlier release");
    world.cli("apply ins-001 --revert --yes").ok();
}
