//! Times cold processes, interleaved, as ratios to a baseline in the same run. See `just bench`.

mod call;
mod checkpoint;
mod fixture;
mod follow;
mod history;
#[path = "../support/mod.rs"]
mod support;
mod timing;
mod turns;

use std::path::PathBuf;

use fixture::{after, before, edit, project, recorded, tools};
use serde_json::{Value, json};
use support::{checkout, with};
use timing::{Case, compare};

const HARMLESS: &str = "cd src && git status --short && grep -rn 'def ' . 2>&1 | tail -20";

fn start_up() {
    let world = &project(0);
    let case = |name: &str, line: &str, event: &Value| Case::new(world, name, line, event);
    let quoted = |path: PathBuf| format!("'{}'", path.display());
    let staged = checkout().join("target/dist-stage/native/bin");
    let dist = |name: &str| quoted(staged.join(name));
    let (before, after) = (&before(world, HARMLESS), &after(world, HARMLESS));
    let read =
        &recorded(world, "PreToolUse-Read", json!({"file_path": world.root.join("src/a.py")}));
    // How a binary came into the page cache changes what it costs to map, so both ways are timed.
    for (state, script) in [
        ("read back from disk", "sync $f; dd if=$f iflag=nocache count=0"),
        ("just copied", "cp $f $f.new; mv $f.new $f"),
    ] {
        for folder in [&staged, &world.bin] {
            world
                .shell(&format!("cd {}; for f in *; do {script}; done", quoted(folder.clone())))
                .ok();
        }
        compare(
            &format!("`{HARMLESS}`, with every binary {state}"),
            2000,
            vec![
                case("empty main", "empty", after),
                case("guardrails", "guardrails", before),
                case("session-log", "session-log", after),
                case("guardrails, from `just dist`", &dist("guardrails"), before),
                case("session-log, from `just dist`", &dist("session-log"), after),
                case("cc-toolgate", "cc-toolgate", before),
                case("pre-commit-test", "pre-commit-test", before),
                case("guardrails, a Read", "guardrails", read),
                case("post-edit-lint, Markdown", "post-edit-lint", &edit(world, "README.md")),
                case(
                    "post-edit-lint, Python, no linter",
                    "post-edit-lint",
                    &edit(world, "src/a.py"),
                ),
            ],
        );
    }
    let peer = quoted(tools().unwrap().join("peers/node_modules/.bin/cc-safety-net"))
        + " hook --claude-code";
    compare(
        "The same, beside a peer on Node",
        100,
        vec![
            case("empty main", "empty", before),
            case("guardrails", "guardrails", before),
            case("cc-safety-net", &peer, before),
        ],
    );
}

fn git() {
    for (title, rounds, files) in
        [("A small repository", 300, 0), ("50,000 files, and as many in node_modules", 30, 50_000)]
    {
        let world = &project(files);
        world.write(".git/info/exclude", "node_modules\n");
        (0..=files).for_each(|n| world.write(&format!("node_modules/p{}/f{n}.js", n / 100), ""));
        let guard = |line: &str| {
            Case::new(world, &format!("guardrails, {line}"), "guardrails", &before(world, line))
        };
        compare(
            title,
            rounds,
            vec![
                Case::new(world, "git status", "git status", &Value::Null),
                guard("git reset --hard").blocking(),
                guard("rm -rf src lib").blocking(),
                guard("rm src/a.py"),
                guard("rm -rf node_modules"),
                Case::new(world, "harnesskit detect", "harnesskit detect", &Value::Null),
            ],
        );
    }
}

fn growth() {
    let configured = |rules: usize| {
        let (world, rule) = (
            project(0),
            |n| json!({"id": format!("r{n}"), "command": format!("tool{n} --prod"), "why": "CI deploys."}),
        );
        world.write(
            ".harnesskit/config.json",
            json!({"preset": "beginner", "customRules": (0..rules).map(rule).collect::<Value>()})
                .to_string(),
        );
        world
    };
    let (world, long) = (&project(0), [HARMLESS; 10].join("; cd ..; "));
    let (few, many) = (&configured(5), &configured(50));
    compare(
        "Ten times the command, and the config",
        1000,
        vec![
            Case::new(world, "guardrails", "guardrails", &before(world, HARMLESS)),
            Case::new(
                world,
                "guardrails, 10 times the command",
                "guardrails",
                &before(world, &long),
            ),
            Case::new(few, "guardrails, 5 custom rules", "guardrails", &before(few, HARMLESS)),
            Case::new(many, "guardrails, 50 custom rules", "guardrails", &before(many, HARMLESS)),
            Case::new(world, "session-log", "session-log", &after(world, HARMLESS)),
            Case::new(
                world,
                "session-log, 10 times the command",
                "session-log",
                &after(world, &long),
            ),
        ],
    );
}

fn audit() {
    let worlds = [500, 5000].map(|entries| {
        let rule = |n: usize| {
            [
                format!("Bash(tool{n} build:*)"),
                format!("Bash(tool{} build a)", n - 1),
                format!("Bash(kill {n})"),
                format!("Read(src/d{n}/**)"),
                format!("Bash(git log * f{n})"),
            ][(n + 4) % 5]
                .clone()
        };
        let world = project(0);
        world.write(
            ".claude/settings.local.json",
            json!({"permissions": {"allow": (1..=entries).map(rule).collect::<Value>()}})
                .to_string(),
        );
        (format!("audit, {entries} entries"), world)
    });
    compare(
        "The audit",
        10,
        worlds
            .iter()
            .map(|(name, world)| Case::new(world, name, "harnesskit audit --json", &Value::Null))
            .collect(),
    );
}

/// What the hooks give the model in a session of 60 harmless commands and 20 clean edits.
fn context() {
    println!("\nCharacters added to the model's context");
    for preset in ["beginner", "intermediate", "advanced"] {
        let world = &project(0);
        world.cli(&format!("init --preset {preset}")).ok();
        (1..=8).for_each(|n| {
            drop(
                world.cli(&format!(
                    "feature add 'Customers can do thing number {n} with their order'"
                )),
            )
        });
        world.write(
            "progress/claude-progress.txt",
            "- Finished a part of the checkout; the tests pass.\n".repeat(20),
        );
        let heard = |hook: &str, event: &Value, times: usize| {
            let once = |_| {
                let printed =
                    world.hook(hook, &with(event.clone(), json!({"session_id": "s1"}))).out;
                let Ok(answer) = serde_json::from_str::<Value>(&printed) else {
                    return printed.chars().count();
                };
                [&answer["reason"], &answer["hookSpecificOutput"]["additionalContext"]]
                    .iter()
                    .filter_map(|it| it.as_str())
                    .map(|it| it.chars().count())
                    .sum()
            };
            format!("{hook} {}", (0..times).map(once).sum::<usize>())
        };
        let (before, edit) = (&before(world, HARMLESS), &edit(world, "src/a.py"));
        let all = [
            heard("session-start", &json!({}), 1),
            heard("guardrails", before, 60),
            heard("pre-commit-test", before, 60),
            heard("session-log", edit, 20),
            heard("post-edit-lint", edit, 20),
            heard("post-edit-typecheck", edit, 20),
            heard("session-end", &support::stop(), 5),
        ];
        println!(
            "{preset:14}{}; CLAUDE.md {}",
            all.join(", "),
            world.read("CLAUDE.md").chars().count()
        );
    }
}

fn main() {
    if tools().is_none_or(|tools| !tools.join("bin/empty").exists())
        || cfg!(not(target_os = "linux"))
    {
        return println!("Run the benchmark with `just bench`, on Linux.");
    }
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let sections: [(&str, fn()); _] = [
        ("call", call::run),
        ("start-up", start_up),
        ("git", git),
        ("follow", follow::follow),
        ("checkpoint", checkpoint::run),
        ("large", checkpoint::run_large),
        ("turns", turns::run),
        ("growth", growth),
        ("replay", history::replay),
        ("history", history::sessions),
        ("audit", audit),
        ("context", context),
    ];
    sections
        .iter()
        .filter(|(name, _)| {
            (wanted.is_empty() && *name != "large") || wanted.iter().any(|it| it == name)
        })
        .for_each(|(_, run)| run());
}
