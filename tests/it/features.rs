use serde_json::json;

use crate::support::{World, bash, failed, with};

const LIST: &str = "docs/feature_list.json";

#[test]
fn features_are_added_started_and_finished() {
    let world = World::configured(json!({}));
    world.write(LIST, "\u{feff}{\r\n\t\"features\": [\r\n\t\t{\"id\": \"feat-004\", \"description\": \"Old\", \"own\": 1, \"passes\": false}\r\n\t]\r\n}\r\n");
    world.cli("feature add 'Pay by card' --step 'Pay' --priority 1").ok().says("feat-005");
    world.cli("feature add Refunds --dry-run").ok();
    world.cli("feature start 4").ok();
    world.hook("session-start", &json!({"session_id": "s1"})).says("Next feature: feat-004");
    let started = world.cli("feature").ok().out;
    world.cli("feature done FEAT-004").ok();
    world.session("s1", &[bash("harnesskit feature done FEAT-004")]);
    assert_eq!(
        world.read_json(".harnesskit/summaries/s1.json")["featuresCompleted"],
        json!(["feat-004"])
    );
    assert_eq!(world.cli("feature done 9").says("no feature").code, 1);
    let list = world.read(LIST);
    assert!(list.starts_with("\u{feff}{\r\n\t\"features\": [\r\n\t\t{"), "{list}");
    assert_eq!(list.matches('\n').count(), list.matches("\r\n").count(), "{list}");
    let done = json!({"id": "feat-004", "description": "Old", "own": 1, "passes": true, "evidence": {"tests": "none"}});
    assert_eq!(serde_json::from_str::<serde_json::Value>(&list[3..]).unwrap()["features"][0], done);
    insta::assert_snapshot!(started + &world.cli("feature list").out);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn done_needs_a_passing_run_that_is_newer_than_the_last_edit() {
    let world = World::with(&[
        (".harnesskit/config.json", r#"{"preset": "beginner"}"#),
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("cart.py", "1"),
        (LIST, r#"{"features": [{"id": "feat-001", "passes": false}]}"#),
    ]);
    let finish = json!({"session_id": "s1", "tool_name": "Edit", "tool_input": {"file_path": world.root.join(LIST), "old_string": "false", "new_string": "true"}});
    let after = |call: &serde_json::Value| {
        world.hook("session-log", call).is_silent();
        world.hook("guardrails", &finish)
    };
    insta::assert_snapshot!(after(&world.edit("cart.py", "1", "2")).err);
    for line in [
        "pytest | tail",
        "pytest; echo done",
        "pytest || true",
        "pytest &",
        "echo pytest",
        "pytest --collect-only",
        "! pytest",
        "true || pytest",
        "bash -c 'pytest | cat'",
        "echo $(pytest)",
    ] {
        assert_eq!(after(&bash(line)).verdict(), "BLOCK", "{line}");
    }
    assert_eq!(
        after(&with(
            bash(""),
            json!({"tool_input": {"command": "pytest", "run_in_background": true}})
        ))
        .verdict(),
        "BLOCK"
    );
    for line in [
        "pytest -q",
        "cd . && uv run python -m pytest > out 2>&1 && echo ok",
        "(ruff check; pytest)",
        "set -o pipefail; pytest | tail",
        "harnesskit test",
    ] {
        after(&failed("pytest", "Exit code 1")).says("have not passed since they failed");
        after(&bash(line)).is_silent();
    }
    after(&failed("pytest", "Exit code 1"));
    after(&bash("cd lib && pytest")).says("have not passed since they failed");
    after(&failed("vitest run", "Exit code 1"));
    after(&bash("pytest")).says("vitest run");
    after(&bash("npx vitest run")).is_silent();
    world.shell("sleep 0.05; mkdir new; echo 3 > new/tax.py").ok();
    world.hook("guardrails", &finish).says("new/tax.py has changed");
    world.git("add -A; commit -qm tax");
    world.hook("guardrails", &finish).says("new/tax.py has changed");
    world.git("rm -q pyproject.toml");
    world.hook("guardrails", &finish).is_silent();
}

/// A project with two open features, and a second worktree at `../second`.
fn two_worktrees() -> World {
    let world = World::configured(json!({}));
    world.cli("feature add Cart").ok();
    world.cli("feature add Search").ok();
    world.write(".gitattributes", "docs/feature_list.json merge=harnesskit\n");
    world.shell("git config merge.harnesskit.driver 'harnesskit feature merge %O %A %B'").ok();
    world.git("add -A; commit -qm features; worktree add -q ../second");
    world
}

fn in_second(world: &World, line: &str) -> crate::support::Ran {
    world.shell(&format!("cd ../second && {{ {line}; }} 2>&1"))
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn two_worktrees_take_different_features_and_ids_and_merge_cleanly() {
    let world = two_worktrees();
    world.cli("feature start 1").ok();
    let refusal = in_second(&world, "harnesskit feature start 1");
    assert_eq!(refusal.code, 1);
    insta::assert_snapshot!(refusal.out + &in_second(&world, "harnesskit feature").out);
    let start = json!({"session_id": "s2", "cwd": world.root.join("../second")});
    world.hook("session-start", &start).says("Next feature: feat-002");

    world.cli("feature add Refunds").says("feat-003");
    in_second(&world, "harnesskit feature add Coupons").says("feat-004");
    world.cli("feature done 1").ok();
    world.hook("session-start", &start).says("Next feature: feat-002");
    in_second(&world, "harnesskit feature done 2 && git commit -qam second").ok();
    world.git("worktree remove --force ../second");
    world.cli("feature add Wishes").says("feat-005");
    world.git("commit -qam first; merge -q --no-edit second");
    let list = world.read_json(LIST);
    let done = list["features"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["description"], it["passes"]));
    assert_eq!(
        done.collect::<Vec<_>>().join(" "),
        r#""Cart" true "Search" true "Refunds" false "Wishes" false "Coupons" false"#
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_start_holds_until_its_session_ends() {
    let world = two_worktrees();
    world.hook("session-start", &json!({"session_id": "s1"})).ok();
    world.cli("feature start 1").ok();
    world.session("s1", &[bash("harnesskit feature start 1")]);
    world.hook("session-start", &json!({"session_id": "s1"})).says("Next feature: feat-001");
    world.hook("session-start", &json!({"session_id": "beside"})).says("Next feature: feat-002");
    in_second(&world, "harnesskit feature start 1 --force --dry-run").ok();
    in_second(&world, "harnesskit feature start 1").says("is taken");
    for session in ["s1", "beside"] {
        world
            .hook("session-end", &json!({"hook_event_name": "SessionEnd", "session_id": session}))
            .ok();
    }
    in_second(&world, "harnesskit feature start 1").ok();
}

#[test]
fn the_merge_keeps_the_layout_and_loses_no_feature() {
    let world = World::bare();
    let merge = |versions: [&str; 3]| {
        world.write_all(&[("base", versions[0]), ("ours", versions[1]), ("theirs", versions[2])]);
        (world.cli("feature merge base ours theirs").code, world.read("ours"))
    };
    let (code, text) = merge([
        r#"{"features": [{"id": "feat-001", "passes": false}, {"id": "feat-002"}]}"#,
        "\u{feff}{\r\n\t\"features\": [\r\n\t\t{\"id\": \"feat-001\", \"passes\": false, \"own\": 1},\r\n\t\t{\"id\": \"feat-002\"},\r\n\t\t{\"id\": \"feat-003\", \"description\": \"Ours\"}\r\n\t]\r\n}\r\n",
        r#"{"team": "a", "features": [{"id": "feat-001", "passes": true}, {"id": "feat-003", "description": "Theirs"}]}"#,
    ]);
    assert!(code == 0 && text.starts_with("\u{feff}{\r\n\t\"features\": [\r\n\t\t{\"id\": \"feat-001\", \"passes\": true, \"own\": 1},\r\n\t\t{\"id\": \"feat-003\""), "{text}");
    assert_eq!(
        world.read_json("ours")["features"][2],
        json!({"id": "feat-004", "description": "Theirs"})
    );
    assert_eq!(world.read_json("ours")["team"], "a");
    assert_eq!(merge(["", r#"[{"id": "a"}]"#, r#"[{"id": "b"}]"#]).0, 0);
    assert_eq!(world.read_json("ours"), json!([{"id": "a"}, {"id": "b"}]));

    let named = |name: &str| format!("[{{\"id\": 1, \"description\": \"{name}\"}}]\n");
    for theirs in [named("c"), "[]\n".into(), "{broken\n".into()] {
        let (code, text) = merge([&named("a"), &named("b"), &theirs]);
        assert!(
            code == 1
                && text.contains("<<<<<<< ours")
                && text.contains(&named("b"))
                && text.contains(&theirs),
            "{text}"
        );
    }
    world.cli("feature merge base gone theirs").says("there is no file gone");
}
