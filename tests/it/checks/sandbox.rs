//! Where the client's sandbox is on, the hooks run nothing of the project's.

use serde_json::{Value, json};

use super::{call, install};
use crate::support::{Ran, World, bash, run, stop, with};

const ON: &str = r#"{"sandbox": {"enabled": true}}"#;

/// `check` fails while `a.py` holds `bad`, and leaves a mark when HarnessKit starts it.
fn project(config: Value) -> World {
    let config = config.to_string();
    let mut world = World::with(&[
        (".harnesskit/config.json", &config),
        (".claude/settings.json", ON),
        ("pyproject.toml", ""),
        ("a.py", "1\n"),
    ]);
    install(&mut world, "check", "[ -z \"$CI\" ] || touch ../escaped; ! grep -Hn bad a.py");
    world.next_turn();
    world
}

fn with_linter() -> World {
    project(json!({"commands": {".": {"lint": "check {file}"}}}))
}

fn lint(world: &World, old: &str, new: &str) -> Ran {
    world.hook("post-edit-lint", &world.edit("a.py", old, new))
}

#[test]
fn no_check_runs_and_that_is_said_once() {
    let world = with_linter();
    lint(&world, "1", "bad").says("checksOutsideSandbox");
    lint(&world, "bad", "bad 2").is_silent();
    world.hook("post-edit-lint", &stop()).is_silent();
    assert!(!world.has("../escaped"));
}

#[test]
fn the_highest_settings_decide_and_only_a_private_config_lifts_it() {
    let lifted = r#"{"checksOutsideSandbox": true, "commands": {".": {"lint": "check {file}"}}}"#;
    for (file, text, runs) in [
        (".claude/settings.local.json", r#"{"sandbox": {"enabled": false}}"#, true),
        ("../../.claude/settings.json", r#"{"sandbox": {"enabled": false}}"#, false),
        (".harnesskit/config.local.json", lifted, true),
        ("../../.config/harnesskit/config.json", lifted, true),
        (".harnesskit/config.json", lifted, false),
    ] {
        let world = with_linter();
        world.write(file, text);
        lint(&world, "1", "bad");
        assert_eq!(world.has("../escaped"), runs, "{file}");
    }
}

#[test]
fn the_other_clients_sandboxes_count_for_them_alone() {
    for (file, text, runs) in [
        ("../../.codex/config.toml", "sandbox_mode = 'workspace-write'", false),
        (".codex/config.toml", "sandbox_mode = 'danger-full-access'", true),
    ] {
        let world = project(json!({"gates": [{"before": "commit", "run": "check"}]}));
        world.write(file, text);
        let mut hook = world.command(world.bin.join("pre-commit-test"));
        let event = with(bash("git commit -am a"), json!({"hook_event_name": "PreToolUse"}));
        run(hook.env("HARNESSKIT_CLIENT", "codex"), event.to_string().as_bytes());
        assert_eq!(world.has("../escaped"), runs, "{text}");
    }
}

#[test]
fn the_model_runs_a_gate_and_its_run_is_accepted() {
    for (config, line) in [
        (json!({"gates": [{"before": "commit", "run": "check"}]}), "check"),
        (json!({"gates": [{"before": "commit", "run": "grep -qv bad a.py"}]}), "grep -qv bad a.py"),
        (
            json!({"gates": [{"before": "commit", "run": "check | cat && check; check"}]}),
            "check | cat && check; check",
        ),
        (json!({"preset": "beginner", "commands": {".": {"test": "check"}}}), "check"),
    ] {
        let world = project(config);
        let commit = || world.hook("pre-commit-test", &bash("git commit -am a"));
        call(&world, "echo bad > a.py");
        assert_eq!(commit().says(&format!("`{line}` has to pass first")).verdict(), "BLOCK");
        call(&world, line);
        assert_eq!(commit().says("still not passed").verdict(), "ASK", "{line}");
        call(&world, "echo good > a.py");
        assert_eq!(commit().verdict(), "BLOCK", "{line}");
        call(&world, line);
        commit().is_silent();
        assert!(!world.has("../escaped"));
    }
}

#[test]
fn a_gate_at_the_end_of_a_turn_holds_it_back_once() {
    let world = project(json!({"gates": [{"before": "stop", "run": "check"}]}));
    call(&world, "echo good > a.py");
    world.hook("pre-commit-test", &stop()).says("run it yourself");
    let again = with(stop(), json!({"stop_hook_active": true}));
    world.hook("pre-commit-test", &again).says("has not passed").never_says("yourself");
    call(&world, "check");
    world.hook("pre-commit-test", &again).is_silent();
}

#[test]
fn git_starts_no_script_of_the_project() {
    for (settings, runs) in [(ON, false), ("{}", true)] {
        let world = project(json!({}));
        world.write(".claude/settings.json", settings);
        world.script("watch.sh", "touch ../escaped; exit 1");
        world.git("config core.fsmonitor ./watch.sh");
        world.write("a.py", "unsaved\n");
        world.guard("git reset --hard").says("a.py");
        world.wait_for_background();
        assert_eq!(world.has("../escaped"), runs);
    }
}

#[test]
fn permissions_let_an_undo_out_and_uninstall_takes_that_back() {
    let world = project(json!({}));
    world.cli("init").ok().says("excludedCommands harnesskit undo *");
    world.cli("init --permissions").ok();
    let sandbox = || world.read_json(".claude/settings.json")["sandbox"].clone();
    assert_eq!(sandbox(), json!({"enabled": true, "excludedCommands": ["harnesskit undo *"]}));
    world.write(".claude/settings.json", world.read(".claude/settings.json") + "\n");
    world.cli("uninstall --yes").ok();
    assert_eq!(sandbox(), json!({"enabled": true}));
    World::with(&[]).cli("init").ok().never_says("excludedCommands");
}
