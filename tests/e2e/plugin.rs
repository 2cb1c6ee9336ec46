//! The repository as a plugin and its own marketplace.

use std::path::PathBuf;

use crate::client::{Session, bash, client, project};
use crate::support::{World, checkout, run};

/// The checkout as a clone would have it: the client copies a plugin whole, build output included.
fn clone(world: &World) -> PathBuf {
    let copy = world.home.join("harnesskit");
    std::fs::create_dir(&copy).unwrap();
    let entries = std::fs::read_dir(checkout()).unwrap().flatten();
    let wanted =
        entries.filter(|it| !["target", ".git", ".ci"].iter().any(|name| it.file_name() == *name));
    run(world.command("cp").arg("-R").args(wanted.map(|it| it.path())).arg(&copy), b"").ok();
    copy
}

#[test]
fn it_validates_strictly() {
    let world = World::bare();
    let copy = clone(&world);
    for path in [copy.clone(), copy.join(".claude-plugin/plugin.json")] {
        client(&world, &["plugin", "validate", "--strict", path.to_str().unwrap()])
            .says("Validation passed");
    }
}

#[test]
fn it_installs_tells_how_to_get_the_binaries_and_never_runs_a_hook_twice() {
    let world = project(&[]);
    client(&world, &["plugin", "marketplace", "add", clone(&world).to_str().unwrap()]);
    client(&world, &["plugin", "install", "harnesskit@harnesskit"]);
    let steps = [bash("echo harmless"), bash("git push --force nowhere main")];

    let session = Session::play(&world, ".", &steps[..1], &[]);
    session.ran(0);
    assert!(session.printed("SessionStart").contains("/harnesskit:setup"), "{:#}", session.0);

    // First with both the plugin and `init`, then with the plugin alone.
    for command in ["init", "uninstall --yes"] {
        world.cli(command).ok();
        let session = Session::play(&world, ".", &steps, &[]);
        session.refused(1, "git_push_force");
        let kinds: Vec<String> =
            world.log().iter().map(|record| record["kind"].as_str().unwrap().to_owned()).collect();
        assert_eq!(kinds, ["start", "tool", "verdict", "end"], "after {command}");
        // One handler does all at the end of a turn, and the client starts it once for each source.
        let hooks = session.0["hooks"].as_array().unwrap().iter();
        let at_stop = hooks.filter(|hook| hook["name"] == "Stop").count();
        assert_eq!(at_stop, if command == "init" { 2 } else { 1 });
        world.cli("doctor").ok();
    }
}

#[test]
fn it_guards_once_when_the_client_leaves_the_projects_settings_out() {
    let world = project(&[]);
    client(&world, &["plugin", "marketplace", "add", clone(&world).to_str().unwrap()]);
    client(&world, &["plugin", "install", "harnesskit@harnesskit"]);
    world.cli("init").ok();
    let steps = [bash("git push --force nowhere main")];
    Session::play(&world, ".", &steps, &["--setting-sources", "user"]).refused(0, "git_push_force");
    assert_eq!(world.log().iter().filter(|record| record["kind"] == "verdict").count(), 1);
}

#[test]
#[ignore = "`just routes` builds the release that it installs"]
fn the_setup_skill_gets_the_binaries() {
    let releases = std::env::var("HARNESSKIT_RELEASES").expect("run this with `just routes`");
    let mut world = project(&[]);
    world.path = "/usr/local/bin:/usr/bin:/bin".into();
    let plugin = clone(&world);
    client(&world, &["plugin", "marketplace", "add", plugin.to_str().unwrap()]);
    client(&world, &["plugin", "install", "harnesskit@harnesskit"]);

    let line = format!("sh \"{}/install.sh\" init --yes --preset ", plugin.display());
    let steps =
        [bash(&format!("{line}beginner")), bash("~/.local/share/harnesskit/bin/harnesskit doctor")];
    let variable = format!("HARNESSKIT_RELEASES={releases}");
    let session = Session::after_prompt(&world, "/harnesskit:setup", &steps, &[&variable]);
    assert!(session.times_sent(&line.replace('"', "\\\"")) > 1, "the skill names another line");
    session.ran(0);
    session.ran(1);
    world.bin = world.home.join(".local/share/harnesskit/bin");
    crate::session::a_loss_is_undone(&world);
}
