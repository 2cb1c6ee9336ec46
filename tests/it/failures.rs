//! Summaries and the ledger of failures.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{World, bash, failed, stop, with};

fn ledger(world: &World) -> Vec<Value> {
    world.read_json(".harnesskit/failures.json")["failures"].as_array().unwrap().clone()
}

fn end(id: &str) -> Value {
    json!({"hook_event_name": "SessionEnd", "session_id": id, "reason": "other"})
}

#[test]
fn two_sessions_that_stop_together_count_exactly() {
    let world = &World::configured(json!({}));
    for round in 1..=20 {
        for id in ["a", "b"] {
            world
                .hook(
                    "session-log",
                    &with(
                        failed("make", &format!("Exit code 2\nerror: no {id}")),
                        json!({"session_id": id}),
                    ),
                )
                .is_silent();
        }
        std::thread::scope(|scope| {
            drop(["a", "b"].map(|id| scope.spawn(move || world.session(id, &[]))))
        });
        assert_eq!(
            ledger(world).iter().map(|it| &it["occurrences"]).collect::<Vec<_>>(),
            [round, round]
        );
    }
    assert_eq!(world.git("status --porcelain"), "");
}

#[test]
fn stops_an_end_and_a_resume_leave_one_summary() {
    let world = World::configured(json!({}));
    world.hook("session-start", &json!({"session_id": "s1"})).ok();
    world.session("s1", &[failed("pytest", "Exit code 1\nE   KeyError: 'sku'")]);
    world.session("s1", &[]);
    world.hook("session-end", &end("s1")).is_silent();
    world.hook("session-start", &json!({"session_id": "s1", "source": "resume"})).is_silent();
    let typed = json!({"hook_event_name": "UserPromptExpansion", "command_name": "greet"});
    let call = |tool: &str, input: Value| json!({"tool_name": tool, "tool_input": input});
    world.session(
        "s1",
        &[
            typed,
            call("Agent", json!({"subagent_type": "Explore"})),
            call("mcp__db__query", json!({})),
        ],
    );
    let summary = world.read_json(".harnesskit/summaries/s1.json");
    assert_eq!(
        (&summary["startedAt"], &summary["errors"][0]["count"]),
        (&world.log()[0]["time"], &json!(1))
    );
    assert_eq!(
        [
            &summary["skills"]["greet"],
            &summary["agents"]["Explore"],
            &summary["mcpTools"]["mcp__db__query"]
        ],
        [1; 3]
    );
    assert_eq!(
        (
            world.cli("insights --json").json()["sessions"].clone(),
            ledger(&world)[0]["occurrences"].clone()
        ),
        (json!(1), json!(1))
    );
}

#[test]
fn a_failure_is_grouped_nudged_once_remembered_with_its_fix_resolved_and_reopened() {
    let world = World::configured(json!({"preset": "beginner"}));
    let failure = |n: u32| {
        failed(
            "npm test",
            &format!(
                "Exit code 1\n/tmp/run-{n}/a.js:{n}\nError: no table in /tmp/x{n}/db after {n}ms"
            ),
        )
    };
    world.session("a", &[failure(1)]).is_silent();
    world
        .session(
            "b",
            &[failure(22), bash("cat a.js"), bash("npm run migrate"), bash("npm test 2>&1")],
        )
        .says("harnesskit insights");
    world.session("c", &[failure(333)]).is_silent();
    assert_eq!((ledger(&world).len(), &ledger(&world)[0]["fix"]), (1, &json!(["npm run migrate"])));
    for (id, status) in [("d", "open"), ("d", "open"), ("e", "open"), ("f", "resolved")] {
        world.session(id, &[bash("ls"), failed("test -f a", "Exit code 1")]);
        assert_eq!(ledger(&world)[0]["status"], status);
    }
    world.session("g", &[failure(4)]);
    assert_eq!(
        (&ledger(&world)[0]["status"], &ledger(&world)[0]["occurrences"]),
        (&json!("open"), &json!(4))
    );
    assert_eq!(world.cli("log --failure FAIL-001 --json").out.lines().count(), 4);
    assert_eq!(
        world.cli("log --failed --session d --since 2020-01-01 --json").out.lines().count(),
        2
    );
    world.cli("log --until 2020-01-01").says("No record matches");
    world.guard("sudo ls");
    world.cli("log --rule sudo").says("sudo ls").never_says("npm");
    world.cli("log --rule sudoo").says("did you mean");
}

#[test]
fn an_older_ledger_keeps_its_entries_and_a_damaged_one_is_left_alone() {
    let world = World::configured(json!({}));
    let old = json!({"id": "fail-007", "pattern": "KeyError: 'sku'", "occurrences": 4, "rootCause": "No default.", "status": "open", "own": 1});
    world.write(
        ".harnesskit/failures.json",
        format!("\u{feff}{}", json!({"note": "ours", "failures": [old, "stray"]})),
    );
    let error = [failed("pytest", "Exit code 1\nE   KeyError: 'sku'")];
    world.session("a", &error);
    let (entry, good) = (&ledger(&world)[0], world.read(".harnesskit/failures.json"));
    assert_eq!(
        [&entry["occurrences"], &entry["rootCause"], &entry["own"], &ledger(&world)[1]],
        [&json!(5), &json!("No default."), &json!(1), &json!("stray")]
    );
    assert!(good.contains("ours"));

    world.write(".harnesskit/failures.json", "{\"failures\": [");
    world.session("b", &error).says("failures.json:1");
    world.session("b", &[]).is_silent();
    assert_eq!(world.read(".harnesskit/failures.json"), "{\"failures\": [");
    world.write(".harnesskit/failures.json", good);
    world.cli("insights").ok();
    assert_eq!(ledger(&world)[0]["occurrences"], 6);
}

#[test]
fn old_logs_go_and_their_summaries_stay() {
    let world = World::configured(json!({"limits": {"logDays": 2}}));
    for (id, days) in [("old", 3), ("new", 1)] {
        world.session(id, &[bash("ls")]);
        let log = std::fs::File::open(world.root.join(format!(".harnesskit/sessions/{id}.jsonl")))
            .unwrap();
        log.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }
    world.hook("session-end", &end("other")).is_silent();
    assert_eq!(
        ["sessions/old.jsonl", "summaries/old.json", "sessions/new.jsonl"]
            .map(|it| world.has(&format!(".harnesskit/{it}"))),
        [false, true, true]
    );
    world.session("old", &[bash("ls")]);
    assert_eq!(world.cli("insights --json").json()["sessions"], 3);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_session_is_reminded_of_its_notes_once_and_only_while_a_feature_is_started() {
    let world = World::configured(json!({"preset": "beginner"}));
    world.write_all(&[("a.py", "0"), ("README.md", "1")]);
    world.session("s1", &[world.edit("a.py", "0", "1")]).is_silent();
    world.start_feature();
    world.session("s1", &[world.edit("README.md", "1", "2")]).is_silent();
    assert_eq!(world.session("s1", &[world.edit("a.py", "1", "2")]).json()["decision"], "block");
    world.hook("session-end", &stop()).is_silent();
    world.session("s1", &[world.edit("a.py", "2", "3")]).is_silent();

    let next = json!({"session_id": "next"});
    world.hook("session-log", &with(world.edit("a.py", "3", "4"), next.clone())).is_silent();
    world
        .shell("sleep 0.05; mkdir progress; echo done > progress/claude-progress.txt; sleep 0.05")
        .ok();
    world.hook("session-end", &with(stop(), next)).is_silent();
    world.write(
        ".harnesskit/config.local.json",
        r#"{"overrides": {"sessionEndReminder": "Silent"}}"#,
    );
    world.session("s2", &[world.edit("a.py", "4", "5")]).is_silent();
}

#[test]
fn a_failure_behind_a_pipe_counts_and_an_idle_session_does_not() {
    let world = World::configured(json!({}));
    let piped = |output: &str| {
        with(bash("pytest 2>&1 | tail -5"), json!({"tool_response": {"stdout": output}}))
    };
    world.session(
        "a",
        &[
            piped("E   KeyError: 'sku'\n1 failed in 0.1s"),
            bash("make seed"),
            piped("KeyError: logged\n0 failed, 3 passed"),
        ],
    );
    world.session("a", &[failed("diff a b", "Exit code 1\n< error: PRIVATE")]);
    for id in ["b", "c", "d"] {
        world.hook("session-start", &json!({"session_id": id})).ok();
        world.hook("session-end", &end(id)).is_silent();
    }
    let all = ledger(&world);
    assert_eq!(
        (all.len(), &all[0]["status"], &all[0]["fix"]),
        (1, &json!("open"), &json!(["make seed"]))
    );
    assert_eq!(world.cli("insights --json").json()["sessions"], 1);
}

#[test]
fn an_empty_or_damaged_summary_is_made_again_from_its_log() {
    let world = World::configured(json!({}));
    let error = [failed("pytest", "Exit code 1\nE   KeyError: 'sku'")];
    (0..12).for_each(|id| drop(world.session(&format!("s{id}"), &error)));
    let file = ".harnesskit/summaries/s0.json";
    let whole = world.read(file);
    for damaged in ["", "{}", "[1]", &whole[..40], "\0\0\0"] {
        world.write(file, damaged);
        world.cli("insights").ok().never_says("skipped");
        assert_eq!(
            (world.read(file), &ledger(&world)[0]["occurrences"]),
            (whole.clone(), &json!(12))
        );
    }
}
