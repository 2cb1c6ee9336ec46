use serde_json::{Value, json};

use crate::support::{World, bash, stop, with};

const LOG: &str = ".harnesskit/sessions/s1.jsonl";

fn failed(command: &str, error: &str) -> Value {
    with(
        bash(command),
        json!({"hook_event_name": "PostToolUseFailure", "error": error, "tool_use_id": "t2"}),
    )
}

#[test]
fn a_session_is_logged_shown_and_summed_up_once() {
    let world = World::configured(json!({}));
    world.write("a.py", "x = 1\n");
    world.hook("session-start", &json!({"session_id": "s1"})).ok();
    world
        .hook(
            "session-log",
            &with(world.edit("a.py", "1", "2"), json!({"tool_use_id": "t1", "duration_ms": 6})),
        )
        .is_silent();
    world
        .hook(
            "session-log",
            &failed("pytest", "Exit code 1\ncollected 1 item\nE   KeyError: 'sku'\n1 failed"),
        )
        .is_silent();
    world.hook("guardrails", &with(bash("sudo ls"), json!({"tool_use_id": "t3"})));
    world.hook("guardrails", &with(bash("npm publish"), json!({"tool_use_id": "t4"})));
    world.hook("session-end", &stop()).is_silent();
    let summary = world.read(".harnesskit/summaries/s1.json");
    world
        .hook("session-end", &json!({"hook_event_name": "SessionEnd", "session_id": "s1"}))
        .is_silent();
    assert_eq!(world.read(".harnesskit/summaries/s1.json"), summary);
    let times = vec![(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?", "DATE"), (r"\d\d:\d\d:\d\d", "TIME")];
    insta::with_settings!({filters => times}, { insta::assert_snapshot!([world.read(LOG), world.cli("log --session s").out, summary].join("\n")) });
    assert_eq!(world.git("status --porcelain"), "?? a.py\n");
}

#[test]
fn records_hold_no_secret_no_content_and_are_bounded() {
    let world = World::configured(json!({}));
    for event in [
        bash("API_KEY=PRIVATE deploy"),
        bash("cat > a.txt <<'EOF'\nPRIVATE\nEOF"),
        bash("echo 'PRIVATE' > a.txt"),
        bash(&"ls ".repeat(100_000)),
        failed("cat notes; false", "Exit code 1\nPRIVATE"),
        failed("deploy", "Exit code 1\nerror: bad password=PRIVATE"),
        json!({"session_id": "s1", "tool_name": "Write", "tool_input": {"file_path": "a", "content": "PRIVATE"}, "tool_response": {"content": "PRIVATE"}}),
        json!({"session_id": "s1", "tool_name": "mcp__a__b", "tool_input": {"query": "PRIVATE"}, "tool_use_id": "x".repeat(100_000)}),
    ] {
        world.hook("session-log", &event).is_silent();
    }
    assert_eq!(world.log().len(), 8);
    assert!(
        world.read(LOG).lines().all(|line| line.len() < 1000 && !line.contains("PRIVATE")),
        "{}",
        world.read(LOG)
    );
}

#[test]
fn a_session_id_is_never_a_path() {
    let world = World::configured(json!({}));
    let ids = ["../../escape", "/escape", "", "a/b", "a\\b", "a\0b", &"x".repeat(5000)];
    for id in ids {
        world.hook("session-log", &with(bash("ls"), json!({"session_id": id}))).is_silent();
        world.hook("session-end", &json!({"session_id": id})).is_silent();
    }
    assert_eq!(world.git("status --porcelain"), "");
    assert_eq!(
        std::fs::read_dir(world.root.join(".harnesskit/sessions")).unwrap().count(),
        ids.len() + 1
    );
}

#[test]
fn parallel_writers_and_a_torn_line_cost_no_record() {
    let world = &World::configured(json!({}));
    world.write(LOG, "{\"v\":1,\"ti");
    std::thread::scope(|scope| {
        for writer in 0..8 {
            scope.spawn(move || {
                (0..10).for_each(|n| {
                    world.hook("session-log", &bash(&format!("job {writer} {n}"))).is_silent()
                })
            });
        }
    });
    let commands: std::collections::BTreeSet<String> =
        world.log().iter().map(|it| it["command"].to_string()).collect();
    assert_eq!((world.log().len(), commands.len()), (80, 80));
    world.cli("log").says("skipped 1 damaged line");
}

#[test]
fn a_held_lock_hangs_nothing() {
    let world = World::configured(json!({}));
    world.write(LOG, "");
    let held = std::fs::File::open(world.root.join(LOG)).unwrap();
    held.lock().unwrap();
    world.hook("session-log", &bash("ls")).is_silent();
    assert_eq!(world.log().len(), 1);
}

#[test]
fn a_log_that_cannot_be_written_changes_no_verdict() {
    let world = World::configured(json!({}));
    world.write(".harnesskit/sessions", "a file");
    assert_eq!(world.guard("sudo ls").says("could not log").verdict(), "BLOCK");
    assert_eq!(world.guard("npm publish").verdict(), "WARN");
    world.hook("session-log", &bash("ls")).ok().says("did not finish");
}

#[test]
fn worktrees_share_the_main_checkouts_log() {
    let world = World::configured(json!({}));
    world.git("worktree add -q ../wt");
    world
        .hook("session-log", &with(bash("ls"), json!({"cwd": world.root.join("../wt")})))
        .is_silent();
    assert!(world.log()[0]["worktree"].as_str().unwrap().ends_with("wt"));
}
