//! `init --no-shell`, whose handlers name the hooks by their full paths.

use serde_json::{Value, json};

use crate::support::{World, bash, run, with};

const LOCAL: &str = ".claude/settings.local.json";

fn guards_handler(world: &World) -> Value {
    world.read_json(LOCAL)["hooks"]["PreToolUse"][0]["hooks"][0].clone()
}

fn set_up() -> World {
    let world = World::with(&[]);
    world.cli("init --scope local --no-shell").ok();
    world
}

#[test]
fn its_handlers_run_stay_and_go() {
    let world = set_up();
    let handler = guards_handler(&world);
    assert_eq!(
        (&handler["args"], &handler["onFailure"]),
        (&json!(["--no-shell"]), &json!("block"))
    );
    let mut guard = world.command(handler["command"].as_str().unwrap());
    let event = bash("git push --force origin main").to_string();
    assert_eq!(run(guard.arg("--no-shell"), event.as_bytes()).verdict(), "BLOCK");
    assert!(!world.read(LOCAL).contains("exec"));
    assert!(world.read(LOCAL).contains("\"HARNESSKIT_CHECKS=package\""));

    world.cli("doctor").ok();
    world.cli("init --scope local").ok().says("Everything is up to date.");
    world.cli("uninstall --scope local --yes").ok();
    assert!(!world.has(LOCAL));
}

#[test]
fn no_path_of_this_machine_reaches_the_team() {
    let world = set_up();
    let refused = world.cli("init --no-shell").says("add --scope local or --scope user");
    assert_eq!(refused.code, 1);
    world.cli("init").ok();
    assert_eq!(world.read_json(LOCAL), world.read_json(".claude/settings.json"));
    assert!(!world.read(LOCAL).contains("--no-shell"));
}

#[test]
fn the_model_cannot_take_them_out() {
    assert_ne!(set_up().guard(&format!("echo '{{}}' > {LOCAL}")).verdict(), "PASS");
}

#[test]
fn handlers_from_another_machine_are_named_and_mended() {
    let world = set_up();
    let here = guards_handler(&world)["command"].as_str().unwrap().to_owned();
    let home = here.split("/.local/share").next().unwrap();
    world.write(LOCAL, world.read(LOCAL).replace(home, "/elsewhere"));
    assert_eq!(world.cli("doctor").says("another home folder").code, 1);
    world.cli("init --scope local").ok();
    assert_eq!(guards_handler(&world)["command"], here);
}

#[test]
fn of_three_copies_one_judges_each_call() {
    let world = set_up();
    let copy = |name: &str, call: &str| {
        let mut guard = world.command(world.bin.join("guardrails"));
        match name {
            "plugin" => {
                guard.env("CLAUDE_PLUGIN_ROOT", "x").env("CLAUDE_PLUGIN_DATA", "harnesskit")
            }
            "no shell" => guard.arg("--no-shell"),
            _ => &mut guard,
        };
        let event = with(bash("git push --force origin main"), json!({"tool_use_id": call}));
        run(&mut guard, event.to_string().as_bytes()).verdict()
    };
    let mut names = ["plugin", "shell", "no shell"];
    for call in ["a", "b", "b"] {
        assert_eq!(names.map(|name| copy(name, call)), ["BLOCK", "PASS", "PASS"], "{names:?}");
        names.rotate_left(1);
    }
}
