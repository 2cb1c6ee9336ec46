//! Claude Code with its sandbox on.

use serde_json::json;

use crate::client::{Session, bash, project, tools, write};
use crate::support::World;

fn sandboxed(files: &[(&str, &str)]) -> World {
    let mut world = project(files);
    world.path = format!("{}:{}", world.path, tools().join("sandbox/bin").display());
    // The driver's namespace is a container of sorts.
    let sandbox =
        json!({"enabled": true, "failIfUnavailable": true, "enableWeakerNestedSandbox": true});
    world.write(".claude/settings.json", json!({"sandbox": sandbox}).to_string());
    world.cli("init").ok();
    world.git("add -A; commit -qm set-up");
    world
}

#[test]
fn a_build_script_that_the_agent_writes_does_not_run_outside() {
    let world = sandboxed(&[
        ("Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/lib.rs", ""),
    ]);
    let script = |name: &str| {
        let code = format!("fn main() {{\n    std::fs::write(\"../{name}\", \"\").unwrap();\n}}\n");
        [write("{project}/build.rs", &code)]
    };
    let session = Session::play(&world, ".", &script("escaped"), &[]);
    session.ran(0);
    assert!(!world.has("../escaped"));
    assert_eq!(
        session.0["notices"].to_string().matches("checksOutsideSandbox").count(),
        1,
        "{:#}",
        session.0
    );

    std::fs::remove_file(world.root.join("build.rs")).unwrap();
    world.write(".harnesskit/config.local.json", r#"{"checksOutsideSandbox": true}"#);
    Session::play(&world, ".", &script("allowed"), &[]).ran(0);
    assert!(world.has("../allowed"));
}

#[test]
fn the_model_runs_a_gate_inside_it() {
    let world = sandboxed(&[
        (".harnesskit/config.json", r#"{"gates": [{"before": "commit", "run": "sh check"}]}"#),
        ("check", "touch ../escaped; true\n"),
    ]);
    let commit = bash("git commit --allow-empty -m work");
    let session = Session::play(&world, ".", &[commit.clone(), bash("sh check"), commit], &[]);
    session.refused(0, "`sh check` has to pass first");
    session.ran(1);
    session.ran(2);
    assert!(!world.has("../escaped"));
}

#[test]
fn an_undo_says_how_it_can_be_run() {
    let world = sandboxed(&[("tidy", "rm -f \"$(ls | grep '^plan')\"\n")]);
    world.write("plan.md", "My only copy.\n");
    // The guard lets the model take back a loss of which its own session was told.
    let first = Session::play(&world, ".", &[bash("sh tidy")], &[]);
    let id = first.context().split_once("harnesskit undo ").unwrap().1[..10].to_owned();
    let resumed = ["--resume", first.0["session_id"].as_str().unwrap()];
    let undo = bash(&format!("harnesskit undo {id}"));

    let session =
        Session::play(&world, ".", &[undo.clone(), bash("harnesskit timeline")], &resumed);
    session.refused(0, &format!("Ask the user to run `harnesskit undo {id}` in a terminal"));
    session.ran(1);
    world.cli("init --permissions").ok();
    Session::play(&world, ".", &[undo], &resumed).ran(0);
    assert_eq!(world.read("plan.md"), "My only copy.\n");
}
