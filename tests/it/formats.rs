//! What release 0.5 stored, and what has been added since. These samples never change: a new version of a format gets a new one.

use harnesskit_base::files::safe_name;
use serde_json::{Value, json};

use crate::support::{World, checkout};

pub(crate) fn stored() -> World {
    let world = World::with(&[
        ("CLAUDE.md", "Before.\nAfter.\n"),
        (".claude/settings.json", r#"{"permissions": {"allow": ["Bash(node *)", "Bash(done)"]}}"#),
    ]);
    let (root, state) = (world.root.to_str().unwrap(), "../../.local/state/harnesskit");
    let own = format!("{state}/{}", safe_name(root));
    world.write(
        &format!(
            "{state}/undo/objects/4c7a03f2c9a663a0678eef8293f7609a609c92a6b3bccb2e556301f8b290c7f2"
        ),
        "work\n",
    );
    for (sample, path) in [
        ("config.json", ".harnesskit/config.json".into()),
        ("session.jsonl", ".harnesskit/sessions/c.jsonl".into()),
        ("summary.json", ".harnesskit/summaries/a.json".into()),
        ("failures.json", ".harnesskit/failures.json".into()),
        ("insights-history.json", ".harnesskit/insights-history.json".into()),
        ("ledger.json", ".harnesskit/audit/ledger.json".into()),
        ("reasons.json", ".claude/settings.reasons.json".into()),
        ("feature_list.json", "docs/feature_list.json".into()),
        ("snapshot.json", format!("{state}/undo/snapshots/dcee6ec411.json")),
        (
            "receipt.json",
            format!(
                "{state}/receipts/{}.json",
                safe_name(&format!("{root}/.claude/settings.json"))
            ),
        ),
        ("proposals.json", format!("{own}/proposals.json")),
        ("applied.json", format!("{own}/applied/ins-001.json")),
    ] {
        let text = std::fs::read_to_string(checkout().join("tests/formats").join(sample)).unwrap();
        world.write(&path, text.replace("@ROOT@", root));
    }
    world
}

#[test]
fn the_config_and_the_history_open() {
    let world = stored();
    assert_eq!(
        ["npm publish", "vercel --prod", "sudo ls"].map(|it| world.guard(it).verdict()),
        ["ASK", "BLOCK", "PASS"]
    );
    world.cli("log --session c").never_says("damaged").says("KeyError").says("BLOCK").says("end");
    world.cli("status").says("3x KeyError").says("feat-001 Cart");
    world.cli("apply --dry-run").ok().says("ins-002");
    let report = world.cli("insights --json").json();
    assert_eq!(
        [&report["skipped"], &report["repeatedErrors"][0]["fix"], &report["outcomes"][0]["id"]],
        [&json!([]), &json!(["make seed"]), &json!("ins-001")]
    );
    assert_eq!(
        report["repeatedErrors"][0]["sessions"], 2,
        "the stored fingerprint is still that of the log's line"
    );
    world.cli("apply ins-001 --revert --yes").ok();
    assert_eq!(world.read("CLAUDE.md"), "Before.\n");
}

#[test]
fn the_audits_records_a_snapshot_and_a_receipt_open() {
    let world = stored();
    world
        .cli("audit --check --json")
        .ok()
        .says("The build needs it.")
        .says("\"openSince\": \"2026-12-25");
    world.cli("undo --list").says("branch old");
    ["draft.py", "link"]
        .iter()
        .for_each(|path| drop(world.cli(&format!("undo --path {path}")).ok()));
    assert_eq!(world.read("link"), "work\n");
    world.cli("uninstall --yes").ok();
    assert_eq!(world.read(".claude/settings.json"), "{}\n");
}

#[test]
fn a_later_version_is_named_and_left_alone() {
    let world = stored();
    for file in ["failures.json", "summaries/a.json", "insights-history.json", "audit/ledger.json"]
        .map(|it| format!(".harnesskit/{it}"))
    {
        let later = world.read(&file).replacen("\"v\": 1", "\"v\": 2", 1);
        world.write(&file, &later);
        world.session("a", &[crate::support::failed("make", "Exit code 1\nerror: no")]);
        world.cli("insights").ok().says(&format!("{file}: a newer HarnessKit"));
        assert_eq!(world.read(&file), later);
    }
}

#[test]
fn stored_lessons_a_summary_with_a_repair_and_an_export_open() {
    let world = World::configured(json!({}));
    let sample = |name: &str| std::fs::read(checkout().join("tests/formats").join(name)).unwrap();
    let state = safe_name(world.root.to_str().unwrap());
    world.write(
        &format!("../../.local/state/harnesskit/{state}/lessons.json"),
        sample("lessons.json"),
    );
    let error = "Exit code 1\nnpm error Missing script: \"tests\"";
    world
        .hook("session-log", &crate::support::failed("npm run tests", error))
        .says("Use `npm run test`");
    world.write(".harnesskit/summaries/s3.json", sample("summary-with-repair.json"));
    world
        .cli("insights --json")
        .says("Put `source .venv/bin/activate &&`")
        .says("\"firstContext\": 31000");
    world.write("export.json", sample("export.json"));
    assert_eq!(world.cli("report --json --from export.json").json()["totals"]["filesSaved"], 3);
}

fn sample(world: &World, name: &str) -> String {
    let text = std::fs::read_to_string(checkout().join("tests/formats").join(name)).unwrap();
    text.replace("@ROOT@", world.root.to_str().unwrap())
}

#[test]
fn the_snapshot_of_a_loss_opens() {
    let world = stored();
    world.write(
        "../../.local/state/harnesskit/undo/snapshots/65f17f7e72.json",
        sample(&world, "snapshot-loss.json"),
    );
    world.cli("undo --list").says("make clean");
    world.cli("undo 65f17f7e72 --dry-run --json").says("only a remote has").says("v.mp4");
    world.cli("undo 65f17f7e72 --path draft.md").ok();
    assert_eq!(world.read("draft.md"), "work\n");
}

/// Those releases kept no copy of a committed file, only the commit.
#[test]
fn the_committed_files_of_a_snapshot_come_back_from_git() {
    let world = World::with(&[("a.py", "one\n"), ("b.py", "two\n"), ("c.py", "three\n")]);
    let mut snapshot: Value = serde_json::from_str(&sample(&world, "snapshot-loss.json")).unwrap();
    snapshot["repos"] = json!([{
        "top": world.root,
        "head": world.git("rev-parse HEAD").trim(),
        "changed": [{"path": "a.py"}, {"path": "b.py"}],
    }]);
    for field in ["entries", "refs", "missing", "uncovered"] {
        snapshot[field] = json!([]);
    }
    let file = "../../.local/state/harnesskit/undo/snapshots/65f17f7e72.json";
    world.write(file, snapshot.to_string());
    world.shell("rm a.py c.py; echo later > b.py").ok();
    assert_eq!(world.cli("undo 65f17f7e72").says("b.py").says("worked on since").code, 1);
    assert_eq!([world.read("a.py"), world.read("b.py")], ["one\n", "later\n"]);
    world.cli("undo 65f17f7e72 --path b.py").ok().says("Restored.");
    assert_eq!((world.read("b.py"), world.has("c.py")), ("two\n".into(), false));
}

pub(crate) fn add_old_checkpoints(world: &World) {
    let store = format!(
        "../../.local/state/harnesskit/undo/checkpoints-1/{}",
        safe_name(world.root.to_str().unwrap())
    );
    for name in ["journal.jsonl", "calls.json"] {
        world.write(&format!("{store}/{name}"), sample(world, &format!("checkpoint/{name}")));
    }
    for pack in
        std::fs::read_dir(checkout().join("tests/formats/checkpoint/packs")).unwrap().flatten()
    {
        world.write(
            &format!("{store}/packs/{}", pack.file_name().display()),
            std::fs::read(pack.path()).unwrap(),
        );
    }
}

#[test]
fn a_checkpoints_journal_calls_and_packs_open() {
    let world = World::with(&[("a.py", "one\n")]);
    add_old_checkpoints(&world);
    world.cli("undo --list --path notes.md").says("6 bytes").says("13 bytes, after make clean");
    // The call that was still open is blamed for the file that this project lacks.
    world.cli("undo --list").says("./serve");
    world.cli("undo 35c7a4821b --path notes.md").ok();
    assert_eq!(world.read("notes.md"), "first\n");
}

#[test]
fn a_log_record_with_effects_opens() {
    let world = World::with(&[]);
    let log = sample(&world, "session-effects.jsonl");
    let record: harnesskit_project::log::Record =
        serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert!(record.effects.is_some_and(|effects| effects.checks && effects.hides_status));
    world.write(".harnesskit/sessions/c.jsonl", log);
    world.cli("log --session c").never_says("damaged").says("pytest | tail");
}

#[test]
fn a_timeline_opens() {
    let world = World::with(&[("new.py", "new\n")]);
    let name = safe_name(world.root.to_str().unwrap());
    for file in ["identity.json", "calls", "packs/00000001.pack"] {
        let bytes = std::fs::read(checkout().join("tests/formats/timeline").join(file)).unwrap();
        world
            .write(&format!("../../.local/state/harnesskit/undo/timelines-1/{name}/{file}"), bytes);
    }
    world.cli("undo --list --json").says("407a0bc2d5").says("make clean").says("WIP on main");
    world.cli("undo --list --path notes.md").says("13 bytes, after make notes");
    for path in ["link", "out", "new.py"] {
        world.cli(&format!("undo 407a0bc2d5 --path {path}")).ok().says("Restored.");
    }
    world.cli("undo 37d0007391 --path notes.md").ok();
    assert_eq!((world.read("link"), world.has("new.py")), ("first\n".into(), false));
    assert_eq!(world.read("out/long.txt").lines().count(), 20_000);
}
