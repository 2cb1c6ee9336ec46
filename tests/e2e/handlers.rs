//! The registered handlers, in PowerShell and in the real client.

use std::process::Command;

use serde_json::json;

use crate::client::{self, Session, tools};
use crate::support::{World, bash, run};

/// Starts the first handler of `event` as the client does on Windows without Git Bash.
fn in_powershell(world: &World, event: &str) -> Command {
    let line =
        world.read_json(".claude/settings.json")["hooks"][event][0]["hooks"][0]["command"].clone();
    let mut shell = world.command(tools().join("shells/bin/pwsh"));
    shell.args(["-NoProfile", "-NonInteractive", "-Command", line.as_str().unwrap()]);
    shell
}

#[test]
fn the_handlers_work_in_powershell_installed_or_not() {
    let world = World::with(&[]);
    world.cli("init").ok();
    let guard = |command: &str| {
        run(&mut in_powershell(&world, "PreToolUse"), bash(command).to_string().as_bytes())
    };
    guard("ls").is_silent();
    assert_eq!(guard("git push --force 회의").says("회의").verdict(), "BLOCK");
    std::fs::remove_file(world.home.join(".local/share/harnesskit/bin/guardrails")).unwrap();
    assert_eq!(guard("ls").code, 127);

    let as_teammate = |event| run(in_powershell(&world, event).env("HOME", &world.root), b"{}");
    as_teammate("PreToolUse").is_silent();
    let told = as_teammate("SessionStart").ok().json();
    assert_eq!(told, json!({"systemMessage": harnesskit_hook::clients::handler::UNGUARDED}));
    world.cli("init --require").ok();
    assert_eq!(as_teammate("PreToolUse").says("install.sh init`").code, 2);
}

#[test]
fn the_tests_hook_starts_only_for_a_call_that_names_git() {
    let world = World::with(&[]);
    world.cli("init").ok();
    let seen = world.home.join("seen");
    world.script(
        "../../.local/share/harnesskit/bin/pre-commit-test",
        &format!("cat >> '{}'", seen.display()),
    );
    let commits = [
        "git ci",
        "git -C . commit -m a",
        "sh -c 'git commit -m b'",
        "G=git; $G commit -m c",
        "/usr/bin/git commit -m d",
        "ls && (git commit -m e)",
    ];
    let mut steps: Vec<_> =
        commits.iter().chain(&["ls -la"]).map(|command| client::bash(command)).collect();
    steps.push(json!({"name": "Monitor", "input": {"command": "echo watched", "description": "x", "timeout_ms": 1000}}));
    Session::play(&world, ".", &steps, &["--allowedTools", "Monitor"]);
    let seen = std::fs::read_to_string(seen).unwrap();
    for command in commits.iter().chain(&["echo watched"]) {
        assert_eq!(seen.matches(command).count(), 1, "{command} in {seen}");
    }
    assert!(!seen.contains("ls -la"));
}

#[test]
fn handlers_with_no_shell_do_their_work_once_alone_or_beside_the_teams() {
    let world = client::project(&[
        ("pyproject.toml", "[project]\nname = 'app'\n[tool.ruff]\n"),
        ("tidy.py", "import glob, os\n\nfor name in glob.glob('notes/*'):\n    os.remove(name)\n"),
    ]);
    for (round, init) in ["init --scope user --no-shell", "init"].into_iter().enumerate() {
        world.cli(init).ok();
        world.write("notes/plan.md", format!("My only copy, number {round}.\n"));
        let file = world.root.join(format!("app{round}.py"));
        let steps = [
            client::bash("git push --force nowhere main"),
            client::write(file.to_str().unwrap(), "print(undefined_name)\n"),
            client::bash("python3 tidy.py"),
        ];
        let session = Session::play(&world, ".", &steps, &[]);
        session.refused(0, "git_push_force");
        let told = session.0["context"].to_string();
        assert_eq!(told.matches("Undefined name").count(), 1, "after {init}: {told}");
        assert_eq!(told.matches("deleted notes/plan.md").count(), 1, "after {init}: {told}");
        world.cli("doctor").ok();
    }
    let kinds: Vec<_> = world.log().iter().map(|record| record["kind"].clone()).collect();
    assert_eq!(kinds.iter().filter(|kind| *kind == "verdict").count(), 1, "{kinds:?}");
    assert_eq!(kinds.iter().filter(|kind| *kind == "tool").count(), 2, "{kinds:?}");
}
