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
    assert!(world.read(LIST).starts_with("\u{feff}{\r\n\t\"features\": [\r\n\t\t{\"id\": \"feat-004\", \"description\": \"Old\", \"own\": 1, \"passes\": true},\r\n"));
    insta::assert_snapshot!(started + &world.cli("feature list").out);
}

#[test]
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
        after(&failed("pytest", "Exit code 1")).says("the last test run failed");
        after(&bash(line)).is_silent();
    }
    after(&failed("pytest", "Exit code 1"));
    after(&bash("cd lib && pytest")).says("the last test run failed");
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
