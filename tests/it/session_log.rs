use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::{World, bash, failed, run, stop, with};

const LOG: &str = ".harnesskit/sessions/s1.jsonl";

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
    world.start_feature();
    world.hook("session-end", &stop()).ok().says("has no note of it");
    let summary = world.read(".harnesskit/summaries/s1.json");
    world
        .hook("session-end", &json!({"hook_event_name": "SessionEnd", "session_id": "s1"}))
        .is_silent();
    assert_eq!(world.read(".harnesskit/summaries/s1.json"), summary);
    let times = vec![
        (r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?", "DATE"),
        (r"\d\d:\d\d:\d\d", "TIME"),
        (r#"(coding|debugging)": \d+"#, "$1\": MS"),
    ];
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
fn writers_that_are_killed_amid_stops_cost_no_acknowledged_record_and_none_counts_twice() {
    let world = &World::configured(json!({}));
    world.write(LOG, "{\"v\":1,\"ti");
    let call = move |writer: u64, n: u64| {
        let (id, is_stop) = (format!("{writer}-{n}"), n % 8 == 7);
        let event = if is_stop {
            stop()
        } else {
            with(failed("job", "Exit code 1\nerror: no"), json!({"tool_use_id": id}))
        };
        let mut hook =
            world.command(world.bin.join(if is_stop { "session-end" } else { "session-log" }));
        let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        if (writer * 31 + n * 17).is_multiple_of(10) {
            std::thread::sleep(Duration::from_micros((writer * 7919 + n * 104_729) % 20_000));
            child.kill().unwrap();
        }
        let done = child.wait_with_output().unwrap();
        (!is_stop && done.status.success() && done.stdout.is_empty()).then_some(id)
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..32)
            .map(|writer| {
                scope.spawn(move || (0..72).filter_map(|n| call(writer, n)).collect::<Vec<_>>())
            })
            .collect();
        writers.into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    world.hook("session-end", &stop()).ok();
    let records = world.log();
    let ids: BTreeSet<&str> = records.iter().map(|it| it["toolUseId"].as_str().unwrap()).collect();
    assert!(acknowledged.len() > 1700 && acknowledged.iter().all(|id| ids.contains(id.as_str())));
    let (summary, ledger) = (
        world.read_json(".harnesskit/summaries/s1.json"),
        world.read_json(".harnesskit/failures.json"),
    );
    assert_eq!(
        [&json!(ids.len()), &summary["toolCalls"], &ledger["failures"][0]["occurrences"]],
        [&json!(records.len()); 3]
    );
    world.cli("log").says("damaged line");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_full_disk_costs_no_other_record() {
    let world = World::configured(json!({}));
    world.hook("session-log", &bash(&"x".repeat(300))).is_silent();
    // The limit on a file's size cuts a write short as a full disk does.
    let mut limited = world.command("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\""])
        .arg(world.bin.join("session-log"));
    for _ in 0..3 {
        run(&mut limited, bash(&"y".repeat(500)).to_string().as_bytes()).ok();
    }
    run(&mut limited, bash("cut").to_string().as_bytes()).ok().says("did not finish");
    world.hook("session-log", &bash("later")).is_silent();
    let log = world.log();
    assert_eq!(
        (&log[0]["command"], &log.last().unwrap()["command"]),
        (&json!("x".repeat(300)), &json!("later"))
    );
}

#[test]
#[cfg_attr(windows, ignore = "a lock there also keeps the test from reading")]
fn a_held_lock_hangs_nothing() {
    let world = World::configured(json!({}));
    world.write(LOG, "");
    let held = std::fs::File::open(world.root.join(LOG)).unwrap();
    held.lock().unwrap();
    world.hook("session-log", &bash("ls")).is_silent();
    assert_eq!(world.log().len(), 1);

    // The ledger's lock: the failure is counted once it is free.
    world.hook("session-log", &failed("make", "Exit code 2\nerror: no")).is_silent();
    let held = std::fs::File::create(world.root.join(".harnesskit/summaries/lock")).unwrap();
    held.lock().unwrap();
    world.hook("session-end", &stop()).is_silent();
    held.unlock().unwrap();
    world.hook("session-start", &json!({"session_id": "s2"})).ok();
    assert_eq!(world.read_json(".harnesskit/failures.json")["failures"][0]["occurrences"], 1);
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

#[test]
fn a_secret_stays_masked_when_a_variable_carries_it_into_a_command() {
    let world = World::configured(json!({}));
    assert_eq!(
        world
            .guard("TOKEN=PRIVATE; terraform destroy -var \"a=$TOKEN\"")
            .never_says("PRIVATE")
            .verdict(),
        "ASK"
    );
    world.cli("log --json").says("matched").never_says("PRIVATE");
}

#[test]
fn a_long_line_keeps_each_command_and_a_shell_edit_names_its_file() {
    let world = World::configured(json!({}));
    world.write_all(&[("a.py", ""), ("b.py", "")]);
    world
        .hook("session-log", &bash(&format!("git commit -m '{}' && gh pr create", "x".repeat(600))))
        .is_silent();
    world.hook("session-log", &bash("sed -i s/a/b/ a.py && make > b.py 2>&1")).is_silent();
    let log = world.log();
    assert_eq!(
        [&log[0]["command"], &log[1]["changed"]],
        [&json!("git commit -m … && gh pr create"), &json!(["a.py", "b.py"])]
    );
}
