use serde_json::{Value, json};

use crate::support::World;

fn rows(session: &str, cwd: &str, calls: &[(&str, &str, Option<&str>)]) -> String {
    let row = |content: Value| json!({"sessionId": session, "cwd": cwd, "timestamp": "2026-03-01T09:00:00Z", "message": {"content": [content]}});
    let call = |(id, command, error): &(&str, &str, Option<&str>)| {
        let asked = row(
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}),
        );
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": error.is_some(), "content": [{"type": "text", "text": error}]});
        format!("{asked}\r\n{}\n", row(result))
    };
    "\u{feff}{\"type\": \"summary\"}\n".to_owned() + &calls.iter().map(call).collect::<String>()
}

#[test]
fn each_preset_is_shown_and_each_call_counts_once() {
    let world = World::configured(json!({}));
    world.write("notes/plan.md", "unsaved");
    let calls = [
        ("1", "npm publish", None),
        ("2", "rm -rf /gone/app/notes", None),
        ("3", "git reset --hard", None),
        ("4", "ls /gone/app", None),
    ];
    let inner = json!({"message": {"content": [{"type": "tool_use", "id": "5", "name": "Bash", "input": {"command": "TOKEN=abc sudo ls"}}]}});
    let nested = json!({"type": "progress", "cwd": "/gone/app", "data": {"message": inner}});
    world.write(
        "../past/a.jsonl",
        rows("a", "/gone/app", &calls) + &format!("{nested}\n{{\"type\":\"tool_use\", \"torn"),
    );
    world.write("../past/b.jsonl", rows("b", "/gone/app", &calls));
    let ran = world.cli("replay ../past").ok().says("a.jsonl: 1 damaged line");
    insta::assert_snapshot!(ran.out);
    assert!(world.has("notes/plan.md") && !world.has(".harnesskit/sessions"));
    assert_eq!(world.cli("replay nowhere").says("nowhere").code, 1);
}

#[test]
fn the_projects_own_transcripts_are_found_and_imported_once() {
    let world = World::configured(json!({"preset": "beginner"}));
    let root = world.root.to_str().unwrap();
    let folder = format!(
        "../../.claude/projects/{}",
        root.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    );
    for id in ["a", "b", "c"] {
        let ids = [1, 2, 3, 4].map(|n| format!("{id}{n}"));
        let calls = [
            (ids[0].as_str(), "pytest", Some("Exit code 1\nE   KeyError: 'sku'")),
            (&ids[1], "make seed", None),
            (&ids[2], "pytest", None),
            (&ids[3], "make all", Some("This command requires approval")),
        ];
        world.write(&format!("{folder}/{id}.jsonl"), rows(id, root, &calls));
    }
    world.write(
        &format!("{folder}-2/d.jsonl"),
        rows("d", &format!("{root}-2"), &[("9", "sudo ls", None)]),
    );
    assert_eq!(world.cli("replay --import --json").json()["imported"], 3);
    let again = world.cli("replay --import --json").json();
    assert_eq!((&again["imported"], &again["calls"]), (&json!(0), &json!(12)));
    let failures = world.read_json(".harnesskit/failures.json")["failures"].clone();
    assert_eq!((failures.as_array().unwrap().len(), &failures[0]["occurrences"]), (1, &json!(3)));
    world.cli("insights").says("It passed again after `make seed`");
}

#[test]
fn a_failure_behind_a_pipe_is_imported_and_a_file_that_only_shows_one_is_not() {
    let world = World::configured(json!({}));
    let calls = [
        ("1", "pytest -q 2>&1 | tail -5", Some("E   KeyError: 'sku'\n1 failed, 3 passed")),
        ("2", "cat old.log | tail -5", Some("E   ValueError: old\n1 failed")),
    ];
    let passed = rows("a", "/gone/app", &calls).replace("\"is_error\":true", "\"is_error\":false");
    world.write("../past/a.jsonl", passed);
    world.cli("replay ../past --import").ok();
    let failures = world.read_json(".harnesskit/failures.json")["failures"].clone();
    let patterns: Vec<_> = failures.as_array().unwrap().iter().map(|it| &it["pattern"]).collect();
    assert_eq!(patterns, ["KeyError: 'sku'"]);
}
