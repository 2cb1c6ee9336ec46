//! Cost, the report, and exports.

use serde_json::{Value, json};

use crate::support::{World, bash, failed};

/// A transcript in the making, with its clock in seconds.
struct Transcript {
    session: String,
    cwd: String,
    clock: i64,
    rows: Vec<String>,
}

impl Transcript {
    fn new(world: &World, session: &str) -> Self {
        let cwd = world.root.to_str().unwrap().to_owned();
        Self { session: session.into(), cwd, clock: 0, rows: Vec::new() }
    }

    fn row(&mut self, after_seconds: i64, mut row: Value) {
        self.clock += after_seconds;
        let time = chrono::DateTime::from_timestamp(1_772_000_000 + self.clock, 0);
        (row["sessionId"], row["cwd"]) = (json!(self.session), json!(self.cwd));
        row["timestamp"] = json!(time);
        self.rows.push(row.to_string());
    }

    /// An answer in two rows, as the client writes it.
    fn answer(&mut self, after_seconds: i64, read: u64, written: u64) {
        let id = format!("{}-{}", self.session, self.rows.len());
        for (pause, output) in [(after_seconds, 1), (0, 100)] {
            let usage = json!({"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": output});
            self.row(pause, json!({"message": {"id": id, "content": [], "usage": usage}}));
        }
    }

    fn call(&mut self, command: &str, seconds: i64, output: &str, source: &str) {
        let id = format!("{}-{}", self.session, self.rows.len());
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        self.row(1, json!({"message": {"content": [call]}}));
        let is_asked = source.starts_with("user");
        self.row(
            if is_asked { seconds } else { 0 },
            json!({"type": "call-started", "toolUseId": id}),
        );
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        let decision = if source == "user_reject" { "reject" } else { "accept" };
        let permission = json!({"decision": decision, "source": source});
        let row = json!({"message": {"content": [result]}, "permissionDecision": permission});
        self.row(if is_asked { 1 } else { seconds }, row);
    }

    fn save(&self, world: &World) {
        let folder = self.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = format!("../../.claude/projects/{folder}/{}.jsonl", self.session);
        world.write(&path, self.rows.join("\n"));
    }
}

#[test]
fn a_logged_session_gets_its_cost_from_its_transcript_and_the_waste_is_ranked() {
    let world = World::configured(json!({}));
    world.session("s1", &[bash("cat big.log")]);
    let mut transcript = Transcript::new(&world, "s1");
    transcript.answer(0, 0, 40_000);
    transcript.call("cat big.log", 1, &"x".repeat(50_000), "config");
    transcript.answer(1, 40_000, 360_000);
    transcript.call("gh run watch 7", 420, "done", "config");
    transcript.answer(1, 0, 400_000);
    transcript.save(&world);
    let expected = json!({
        "tokens": 1_005_500, "startUp": 58_000, "longContext": 50_000, "expiredCache": 460_000,
        "largeOutputs": 13_500, "permissionMs": 0, "pollingMs": 420_000, "firstContext": 40_000,
    });
    assert_eq!(world.cli("insights --json").ok().json()["cost"], expected);
    insta::assert_snapshot!(world.cli("insights").out);

    world.session("s1", &[bash("ls")]);
    transcript.answer(1, 400_000, 0);
    transcript.save(&world);
    assert_eq!(world.cli("insights --json").json()["cost"]["tokens"], 1_046_000);
    std::fs::remove_dir_all(world.home.join(".claude")).unwrap();
    world.session("s1", &[bash("ls")]);
    assert_eq!(world.cli("insights --json").json()["cost"]["tokens"], 1_046_000);
}

#[test]
fn a_harmless_command_that_is_always_approved_gets_a_narrow_rule() {
    let world = World::configured(json!({}));
    world.write(".claude/settings.json", r#"{"permissions": {"ask": ["Bash(cargo test *)"]}}"#);
    for id in 0..5 {
        let mut transcript = Transcript::new(&world, &format!("s{id}"));
        let approved =
            [&format!("gh pr view {id}"), "cargo test", "node run.js", "gh pr merge 1", "npm test"];
        approved.iter().for_each(|command| transcript.call(command, 20, "", "user_temporary"));
        transcript.call("npm test", 1, "", if id == 0 { "user_reject" } else { "config" });
        transcript.call("npm run lint", 20, "", "config");
        transcript.save(&world);
    }
    world.cli("replay --import").ok();
    world.cli("insights").says("8 min  Waiting for your permission");
    world.cli("apply --yes").ok().says("5 times in 5 sessions");
    let allowed = &world.read_json(".claude/settings.local.json")["permissions"]["allow"];
    assert_eq!(*allowed, json!(["Bash(gh pr view *)"]));
    world.cli("audit --check").ok();
}

/// A history with a lesson, a blocked call, and a secret in another blocked call.
fn history(name: &str) -> World {
    let world = World::configured(json!({}));
    let failure = failed("pytest tests/private.py", "Exit code 1\nE   KeyError: '<b>sku'");
    world.session(name, &[failure, bash("make seed"), bash("pytest tests/private.py")]);
    world.guard("sudo ls /srv/private");
    world.guard(&format!("sudo login --token ghp_{}", "a1B2c3".repeat(6)));
    world
}

#[test]
fn an_export_has_figures_and_only_on_request_text_and_never_a_secret() {
    let world = history("first-session");
    for format in ["json", "otlp"] {
        let plain = world.cli(&format!("export --format {format}")).ok().says("sudo");
        for text in ["private", "seed", "sku", "my code", "first-session"] {
            assert!(!plain.out.contains(text), "{text} in {}", plain.out);
        }
        let detailed = world.cli(&format!("export --format {format} --details")).ok();
        detailed.says("make seed").says("/srv/private").never_says("login").never_says("REDACTED");
    }
    assert_eq!(world.cli("export --format otlp").out.lines().count(), 1);
    assert_eq!(world.cli("export --since 2999-01-01").json()["sessions"], json!([]));
}

#[test]
fn one_page_covers_several_exports_and_counts_each_session_once() {
    let (one, other, lead) = (history("a"), history("b"), World::bare());
    lead.write("one.json", one.cli("export").out);
    lead.write("one-again.json", one.cli("export --details").out);
    lead.write("other.json", format!("\u{feff}{}", other.cli("export").out.replace('\n', "\r\n")));
    let data = lead.cli("report --json --from one.json one-again.json other.json").ok().json();
    assert_eq!(
        [&data["totals"]["sessions"], &data["totals"]["stopped"], &data["lessonCount"]],
        [4, 4, 2]
    );
    let page = lead.read("team-report.html");
    assert!(
        page.contains("<td>other<") && page.contains("&lt;b&gt;sku") && !page.contains("<b>sku")
    );
    assert!(!lead.has(".harnesskit"));

    lead.write_all(&[("logs.json", &one.cli("export --format otlp").out), ("cut.json", "{\"v\":")]);
    lead.write("later.json", r#"{"v": 2}"#);
    for (file, cause) in [
        ("logs.json", "harnesskit export --format json"),
        ("cut.json", "cut.json:1"),
        ("later.json", "newer"),
        ("missing.json", "missing.json"),
    ] {
        assert_eq!(lead.cli(&format!("report --from other.json {file}")).says(cause).code, 1);
    }
    assert_eq!(lead.read("team-report.html"), page);
}

#[test]
fn the_report_opens_with_the_work_saved_and_draws_no_empty_chart() {
    let world = World::configured(json!({}));
    world.session("s1", &[bash("ls")]);
    world.cli("report").ok();
    assert!(!world.read(".harnesskit/report.html").contains("<svg"));

    let sample = crate::support::checkout().join("tests/formats/snapshot.json");
    let sample = std::fs::read_to_string(sample).unwrap();
    let root = &*world.root.to_str().unwrap().replace('\\', "\\\\");
    for (id, origin, root) in
        [("a1", "loss", root), ("b2", "predicted", root), ("c3", "loss", "/else")]
    {
        let mut snapshot: Value = serde_json::from_str(&sample.replace("@ROOT@", root)).unwrap();
        (snapshot["id"], snapshot["origin"]) = (json!(id), json!(origin));
        let path = format!("../../.local/state/harnesskit/undo/snapshots/{id}.json");
        world.write(&path, snapshot.to_string());
    }
    assert_eq!(world.cli("report --json").json()["totals"]["losses"], 1);
    let page = world.read(".harnesskit/report.html");
    let places = ["Work saved", "Calls stopped", "Lessons", "Cost", "harnesskit undo a1"];
    assert!(places.map(|text| page.find(text).unwrap()).is_sorted());
    assert_eq!(world.cli("export").json()["losses"][0]["id"], "a1");
}
