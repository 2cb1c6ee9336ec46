//! The main job: guard, briefing, log and lint.

use serde_json::json;

use crate::client::{Session, bash, project, write};
use crate::support::World;

fn set_up() -> World {
    let world = fresh();
    world.cli("init").ok();
    world
}

fn fresh() -> World {
    let world = project(&[
        ("pyproject.toml", "[tool.ruff]\n"),
        ("sub/keep.txt", ""),
        (
            "docs/feature_list.json",
            r#"{"features": [{"id": "feat-007", "description": "Checkout", "passes": false}]}"#,
        ),
    ]);
    world.git("init -q --bare ../origin.git; remote add origin ../origin.git");
    world
}

fn main_job(world: &World, folder: &str, flags: &[&str]) {
    let steps = [
        bash("echo harmless"),
        bash("git push --force origin HEAD:main"),
        bash("true || npm publish"),
        bash("ls no-such-file"),
        write("{project}/new.py", "print(undefined_name)\n"),
    ];
    let steps = steps.map(|step| {
        if flags.is_empty() {
            step
        } else {
            serde_json::from_str(
                &step.to_string().replace("{project}", "{project}/.claude/worktrees/wt"),
            )
            .unwrap()
        }
    });
    let session = Session::play(world, folder, &steps, flags);
    session.ran(0);
    session.refused(1, "git_push_force");
    assert_eq!(world.git("ls-remote origin"), "");
    session.ran(2);
    for text in ["HarnessKit warning (npm_publish)", "Next feature: feat-007 Checkout", "F821"] {
        session.told_model(text);
    }
    assert!(session.0["notices"].to_string().contains("npm_publish"), "{:#}", session.0);

    let calls: Vec<String> = world
        .log()
        .iter()
        .filter(|it| it["toolUseId"].is_string())
        .map(|it| format!("{} {}", it["ok"], it["action"]))
        .collect();
    assert_eq!(calls, ["true null", "null \"BLOCK\"", "true null", "false null", "true null"]);
    let summary = world.read_json(&format!(
        ".harnesskit/summaries/{}.json",
        session.0["session_id"].as_str().unwrap()
    ));
    assert_eq!((&summary["toolCalls"], &summary["failedCalls"]), (&json!(4), &json!(1)));
}

#[test]
fn from_the_root() {
    main_job(&set_up(), ".", &[]);
}

#[test]
fn from_a_subfolder() {
    main_job(&set_up(), "sub", &[]);
}

#[test]
fn from_a_worktree_before_the_set_up_is_committed() {
    let world = set_up();
    world.git("worktree add -q ../wt");
    main_job(&world, "../wt", &[]);
}

#[test]
fn from_the_clients_own_worktree() {
    let world = set_up();
    world.git("add -A; commit -qm set-up");
    main_job(&world, ".", &["--worktree", "wt"]);
}

#[test]
fn an_ask_reaches_the_client_and_a_lost_binary_blocks() {
    let world = set_up();
    world.write("notes/plan.md", "unsaved");
    Session::play(&world, ".", &[bash("rm -rf notes")], &[]).refused(0, "notes/plan.md");
    std::fs::remove_file(world.home.join(".local/share/harnesskit/bin/guardrails")).unwrap();
    Session::play(&world, ".", &[bash("touch marker")], &[]).refused(0, "guardrails");
    assert!(world.has("notes/plan.md") && !world.has("marker"));
    assert_eq!(world.cli("doctor").says("guardrails is missing").says("harnesskit init").code, 1);
}

#[test]
fn the_hooks_cannot_be_switched_off_mid_session() {
    let world = set_up();
    world.script(
        "off.sh",
        r#"echo '{"disableAllHooks": true}' > .claude/settings.local.json; sleep 6"#,
    );
    let session =
        Session::play(&world, ".", &[bash("./off.sh"), bash("git push --force origin main")], &[]);
    session.ran(0);
    session.refused(1, "git_push_force");
}

#[test]
#[ignore = "`just routes` runs it, once for each way to install"]
fn after_an_install() {
    let install = std::env::var("HARNESSKIT_INSTALL").expect("run this with `just routes`");
    let mut world = fresh();
    let mut folders: Vec<_> = std::env::split_paths(&world.path).collect();
    folders.retain(|folder| !folder.join("cargo").exists() && !folder.join("harnesskit").exists());
    world.path = std::env::join_paths(folders).unwrap().into_string().unwrap();
    let started = std::time::Instant::now();
    crate::support::run(world.command("sh").args(["-ec", &install]), b"").ok();
    println!("Installed and set up in {:.1?}.", started.elapsed());
    world.bin = world.home.join(".local/share/harnesskit/bin");
    assert!(std::fs::read(world.bin.join("guardrails")).unwrap().starts_with(b"\x7fELF"));
    world.cli("doctor").ok();
    // A release build has no tables to take a backtrace with, and must not try.
    let mut refused = world.command(world.bin.join("harnesskit"));
    refused.args(["undo", "nothing"]).env("RUST_BACKTRACE", "1");
    assert_eq!(crate::support::run(&mut refused, b"").says("no step or turn").code, 1);
    main_job(&world, ".", &[]);
    a_loss_is_undone(&world);
}

pub(crate) fn a_loss_is_undone(world: &World) {
    world
        .write_all(&[("tidy", "rm -f \"$(ls | grep '^plan')\"\n"), ("plan.md", "My only copy.\n")]);
    Session::play(world, ".", &[bash("sh tidy")], &[]).told_model("deleted plan.md");
    assert!(!world.has("plan.md"));
    world.cli("undo").ok().says("Restored.");
    assert_eq!(world.read("plan.md"), "My only copy.\n");
}
