//! Times cold processes, interleaved, as ratios to a baseline in the same run. See `just bench`.

#[path = "../support/mod.rs"]
mod support;

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{World, with};

const HARMLESS: &str = "cd src && git status --short && cargo test --workspace 2>&1 | tail -20";

struct Case {
    name: &'static str,
    command: Command,
    input: PathBuf,
    /// What it has to exit with, so that a broken program is never timed.
    code: i32,
}

fn tool(name: &str) -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("HARNESSKIT_TOOLS")?).join("bin").join(name))
}

fn case(world: &World, name: &'static str, program: &str, event: &Value, code: i32) -> Case {
    let input = world.home.join(format!("{name}.json"));
    std::fs::write(&input, event.to_string()).unwrap();
    let mut words = program.split(' ');
    let first = words.next().unwrap();
    let mut command = world.command(
        tool(first).filter(|it| it.exists()).unwrap_or_else(|| which::which(first).unwrap()),
    );
    command
        .args(words)
        .env("CLAUDE_PROJECT_DIR", &world.root)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Case { name, command, input, code }
}

/// A payload of the real client's, for this project and this call.
fn recorded(world: &World, name: &str, input: Value) -> Value {
    let text =
        std::fs::read(support::checkout().join(format!("tests/events/{name}.json"))).unwrap();
    with(serde_json::from_slice(&text).unwrap(), json!({"cwd": world.root, "tool_input": input}))
}

/// The wall time and the peak memory in KiB.
#[expect(unsafe_code, clippy::zombie_processes, reason = "only wait4 reports one child's memory")]
fn once(case: &mut Case) -> (Duration, i64) {
    case.command.stdin(File::open(&case.input).unwrap());
    let start = Instant::now();
    let child = case.command.spawn().unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage);
        usage
    };
    let took = start.elapsed();
    assert!(
        libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == case.code,
        "{} failed",
        case.name
    );
    (took, usage.ru_maxrss)
}

/// The first case is the baseline.
fn compare(title: &str, rounds: usize, mut cases: Vec<Case>) {
    let mut samples = vec![Vec::new(); cases.len()];
    for round in 0..rounds {
        for at in (0..cases.len()).map(|at| (at + round) % samples.len()).collect::<Vec<_>>() {
            samples[at].push(once(&mut cases[at]));
        }
    }
    samples.iter_mut().for_each(|all| all.sort());
    println!(
        "\n{title} (median of {rounds})\n{:34}{:>10}{:>8}{:>10}",
        "", "ms", "ratio", "peak MB"
    );
    for (case, all) in cases.iter().zip(&samples) {
        let (time, base) =
            (all[rounds / 2].0.as_secs_f64(), samples[0][rounds / 2].0.as_secs_f64());
        let peak = all.iter().map(|(_, kib)| *kib).max().unwrap() as f64 * 1024.0 / 1e6;
        println!("{:34}{:10.3}{:8.2}{peak:10.1}", case.name, time * 1e3, time / base);
    }
}

fn project(files: usize) -> World {
    let mut world = World::with(&[
        ("src/a.py", "x = 1\n"),
        ("README.md", ""),
        ("pyproject.toml", "[project]\nname = 'a'\n"),
    ]);
    world.bin = tool("").unwrap();
    (0..files).for_each(|n| world.write(&format!("lib/d{}/f{n}.txt", n / 100), n.to_string()));
    world.cli("init --preset beginner").ok();
    // Git reads a file in full if it is as new as the index.
    std::thread::sleep(Duration::from_secs(1));
    world.git("add -A; -c gc.auto=0 commit -qm all");
    world.write("src/a.py", "x = 2\n");
    world
}

fn main() {
    if tool("empty").is_none() {
        return println!("Run the benchmark with `just bench`.");
    }
    let before = |world: &World, command: &str| {
        recorded(world, "PreToolUse-Bash", json!({"command": command}))
    };
    let world = &project(0);
    let after = recorded(world, "PostToolUse-Bash", json!({"command": HARMLESS}));
    let edit = |file: &str| {
        recorded(
            world,
            "PostToolUse-Edit",
            json!({"file_path": world.root.join(file), "old_string": "1", "new_string": "2"}),
        )
    };
    let read =
        recorded(world, "PreToolUse-Read", json!({"file_path": world.root.join("src/a.py")}));
    compare(
        &format!("`{HARMLESS}`"),
        2000,
        vec![
            case(world, "empty main", "empty", &after, 0),
            case(world, "guardrails", "guardrails", &before(world, HARMLESS), 0),
            case(world, "cc-toolgate", "cc-toolgate", &before(world, HARMLESS), 0),
            case(world, "session-log", "session-log", &after, 0),
            case(world, "pre-commit-test", "pre-commit-test", &before(world, HARMLESS), 0),
            case(world, "guardrails, a Read", "guardrails", &read, 0),
            case(world, "post-edit-lint, Markdown", "post-edit-lint", &edit("README.md"), 0),
            case(
                world,
                "post-edit-lint, Python, no linter",
                "post-edit-lint",
                &edit("src/a.py"),
                0,
            ),
        ],
    );
    for (title, rounds, world) in
        [("A small repository", 300, world), ("50,000 files", 30, &project(50_000))]
    {
        compare(
            title,
            rounds,
            vec![
                case(world, "git status", "git status", &Value::Null, 0),
                case(
                    world,
                    "guardrails, git reset --hard",
                    "guardrails",
                    &before(world, "git reset --hard"),
                    2,
                ),
                case(
                    world,
                    "guardrails, rm -rf src lib",
                    "guardrails",
                    &before(world, "rm -rf src lib"),
                    2,
                ),
                case(world, "harnesskit detect", "harnesskit detect", &Value::Null, 0),
            ],
        );
    }
}
