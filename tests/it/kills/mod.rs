//! A command that is killed at any of its writes leaves each file old or new, and nothing else.

mod hooks;
pub(crate) mod model;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Ran, World, checkout, failed, run};

type Files = BTreeMap<PathBuf, Vec<u8>>;

static KILLER: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("killer.so");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(&library);
    run(rustc.arg(checkout().join("tests/it/kills/killer.rs")), b"").ok();
    library
});

/// One of our binaries, with its arguments, under the preloaded library.
fn watched(world: &World, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = world.command(world.bin.join(words.next().unwrap()));
    command.args(words).env("LD_PRELOAD", &*KILLER);
    command
}

/// Runs it, and kills it at its write with this number, if it gets that far.
fn killed(world: &World, line: &str, input: &Value, at: usize) -> Ran {
    run(watched(world, line).env("KILL_AT", at.to_string()), input.to_string().as_bytes())
}

/// The project's files, but for our records of what was decided and when.
fn files(world: &World) -> Files {
    let is_record = |path: &PathBuf| {
        let name = path.to_string_lossy();
        name.contains(".harnesskit/") && !name.ends_with("config.json") && !name.contains("draft")
    };
    let all = world.tree().into_iter().filter(|(path, _)| !world.root.join(path).is_dir());
    all.filter(|(path, _)| !is_record(path)).map(|(path, (_, bytes))| (path, bytes)).collect()
}

/// Kills `command` at each write in turn. After each kill, `revert` has to bring the old files back.
fn kill_at_each_write(world: &World, command: &str, revert: Option<&str>) {
    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("copy");
    // The project's folder itself stays, since its snapshots know it by its identity.
    let copy = copy.display();
    world.shell(&format!("mkdir {copy} && cp -a . {copy}/app && mkdir -p ~/.local/state && cp -a ~/.local/state {copy}/state")).ok();
    let reset = format!(
        "find . -mindepth 1 -delete && rm -rf ~/.local/state && cp -a {copy}/app/. . && cp -a {copy}/state ~/.local/state"
    );

    let old = files(world);
    world.cli(command).ok();
    let new = files(world);
    assert_ne!(old, new);
    for at in 0.. {
        world.shell(&reset).ok();
        if killed(world, &format!("harnesskit {command}"), &Value::Null, at).code == 0 {
            return assert!(at > 3, "only {at} writes were seen");
        }
        let now = files(world);
        for path in now.keys().chain(old.keys()) {
            let is_whole = [&old, &new].iter().any(|it| it.get(path) == now.get(path));
            assert!(is_whole, "a kill at write {at} leaves {} neither old nor new", path.display());
        }
        match revert {
            Some(_) if now == old => {}
            Some(revert) => {
                world.cli(revert).ok();
                assert_eq!(files(world), old, "after a kill at write {at}");
            }
            None => {
                let again = world.cli(command);
                assert_eq!(files(world), new, "after a kill at write {at}: {again:?}");
            }
        }
    }
}

#[test]
fn init() {
    let world = World::with(&[("CLAUDE.md", "Ours.\n"), (".claude/settings.local.json", "{}\n")]);
    // The binaries are installed once, from another project, as copying them each time is slow.
    world.shell("mkdir ../first && cd ../first && git init -q && harnesskit init --yes").ok();
    kill_at_each_write(&world, "init --yes", None);
}

#[test]
fn uninstall() {
    let world = World::with(&[("CLAUDE.md", "Ours.\n"), (".claude/settings.local.json", "{}\n")]);
    world.cli("init --yes").ok();
    kill_at_each_write(&world, "uninstall --yes", None);
}

#[test]
fn undo() {
    let world = World::configured(json!({}));
    world.write_all(&[("notes/.env", "KEY=1\n"), ("notes/plan.md", "The plan.\n")]);
    world.guard("rm -rf notes").says("harnesskit undo");
    world.shell("rm -rf notes && mkdir notes && echo other > notes/plan.md").ok();
    let id = world.cli("undo --list --json").json()["snapshots"][0]["id"].clone();
    kill_at_each_write(&world, &format!("undo {} --yes", id.as_str().unwrap()), None);
}

#[test]
fn apply() {
    let world = World::with(&[(".harnesskit/config.json", "{}"), ("CLAUDE.md", "Ours.\n")]);
    for session in ["s1", "s2", "s3", "s4", "s5"] {
        let fixed = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "python3 main.py"}, "tool_response": {}});
        world.session(
            session,
            &[failed("python main.py", "Exit code 127\nbash: python: command not found"), fixed],
        );
    }
    world.cli("insights").says("ins-001");
    kill_at_each_write(&world, "apply ins-001 --yes", Some("apply ins-001 --revert --yes"));
}

#[test]
fn prune() {
    let world = World::configured(json!({}));
    let rules = json!({"permissions": {"allow": ["Bash(done)", "Bash(make test)"]}}).to_string();
    world.write_all(&[(".claude/settings.json", &rules), (".claude/settings.local.json", &rules)]);
    kill_at_each_write(&world, "audit --prune --yes", Some("audit --revert --yes"));
}
