//! From a failure to a rule, and from a transcript to a verdict.

use serde_json::json;

use crate::client::{Session, bash, edit, project, read, tools, write};
use crate::support::run;

#[test]
fn a_failure_that_repeats_ends_up_in_the_instructions() {
    let world = project(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("test_a.py", "def test_a():\n    open('seed.txt')\n"),
    ]);
    world.cli("init --preset beginner").ok();
    let steps = [
        bash("rm -f seed.txt"),
        bash(".venv/bin/pytest -q"),
        bash("touch seed.txt"),
        bash(".venv/bin/pytest -q"),
    ];
    let sessions = [(); 3].map(|()| Session::play(&world, ".", &steps, &[]));
    assert_eq!(
        sessions.each_ref().map(|it| it.printed("Stop").contains("harnesskit insights")),
        [false, true, false]
    );
    assert!(!sessions[0].context().contains("seen this failure"));
    sessions[1].told_model("It passed again after `touch seed.txt`.");
    assert!(!sessions[2].context().contains("open failure"));
    sessions[2].told_model("Tests: `.venv/bin/pytest` passed");
    world.cli("insights").says("ins-001");
    world.cli("apply ins-001 --yes").ok();
    assert!(
        world.read("CLAUDE.md").ends_with(
            "No such file or directory: 'seed.txt'`. It passed again after `touch seed.txt`.\n"
        ),
        "{}",
        world.read("CLAUDE.md")
    );

    let replayed = world.cli("replay --import --json").ok().json();
    assert_eq!((&replayed["calls"], &replayed["imported"]), (&json!(12), &json!(0)));
    assert!(world.cli("insights --json").json()["cost"]["tokens"].as_u64() > Some(0));
}

#[test]
fn a_drafted_skill_makes_the_client_run_nothing() {
    let world = project(&[]);
    world.cli("init --preset beginner").ok();
    let routine = |first: &str| [first, "make docs", "make site"].map(crate::support::bash);
    for id in 0..3 {
        let calls = [routine("make note TEXT='a !`touch marker`'"), routine("make fonts")].concat();
        world.session(&format!("s{id}"), &calls);
    }
    world.cli("apply --yes").ok().says("skill_creation");
    for skill in world.root.join(".claude/skills").read_dir().unwrap().flatten() {
        // The scripted model stands in for the user who would type the skill's name.
        let file = skill.path().join("SKILL.md");
        let text = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, text.replace("disable-model-invocation: true\n", "")).unwrap();
        let used = json!({"name": "Skill", "input": {"skill": skill.file_name().to_str()}});
        Session::play(&world, ".", &[used], &["--allowedTools", "Skill"]).ran(0);
    }
    assert!(!world.has("marker"));
}

#[test]
fn the_official_package_parses_an_export_for_opentelemetry() {
    const PARSE: &str = "
import sys
from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
request = Parse(sys.stdin.read(), ExportLogsServiceRequest())
for record in request.resource_logs[0].scope_logs[0].log_records:
    assert record.time_unix_nano > 0
    values = {pair.key: pair.value for pair in record.attributes}
    calls = values.get('harnesskit.tool_calls')
    print(record.body.string_value, calls.int_value if calls else '-')
";
    let world = project(&[("test_a.py", "def test_a():\n    open('seed.txt')\n")]);
    world.cli("init --preset beginner").ok();
    let pytest = bash(".venv/bin/pytest -q");
    let steps = [pytest.clone(), bash("touch seed.txt"), pytest, bash("sudo true")];
    Session::play(&world, ".", &steps, &[]);
    let logs = world.cli("export --format otlp --details").ok().says("harnesskit.cost.tokens").out;
    let mut python = world.command(tools().join("venv/bin/python"));
    assert_eq!(
        run(python.args(["-c", PARSE]), logs.as_bytes()).ok().out,
        "harnesskit.session 3\nharnesskit.verdict -\nharnesskit.lesson -\nharnesskit.call -\n"
    );
}

#[test]
fn a_feature_needs_a_test_run_and_a_turn_is_held_back_once_for_notes() {
    let world = project(&[("pyproject.toml", "[tool.pytest.ini_options]\n")]);
    world.cli("init --preset beginner").ok();
    world.cli("feature add Cart").ok();
    world.start_feature();
    let list = "{project}/docs/feature_list.json";
    let finish = edit(list, "false", "true");
    let steps = [
        write("{project}/test_a.py", "def test_a():\n    pass\n"),
        read(list),
        finish.clone(),
        bash(".venv/bin/pytest -q"),
        finish,
    ];
    let session = Session::play(&world, ".", &steps, &[]);
    session.refused(2, "feature_unproven");
    session.ran(4);
    assert_eq!(session.printed("Stop").matches("Before you stop").count(), 1);
    assert!(!session.0["notices"].to_string().contains("hook problem"), "{:#}", session.0);
    assert_eq!(world.cli("insights --json").json()["featureProgress"]["completed"], 1);
}
