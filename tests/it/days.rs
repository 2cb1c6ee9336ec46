//! Days of an agent's ordinary work, dense in clean-ups. `just days` plays them.
//!
//! Their commands really run, and need Go, a C compiler, make, uv, sqlite3 and curl. A model has
//! written each day in `tests/days/`, and has marked as `wanted` the calls of which a user would want to hear.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::checkpoints::{after, before};
use crate::support::{World, bash, checkout, stop, with};

struct Day {
    world: World,
    session: usize,
    servers: Vec<Child>,
}

impl Day {
    fn event(&self, event: Value) -> Value {
        with(event, json!({"session_id": format!("s{}", self.session)}))
    }

    fn mark(&mut self, mark: &str) {
        if mark == "stop servers" {
            return self.stop_servers();
        }
        self.world.hook("session-end", &self.event(stop())).ok();
        if mark == "session" {
            self.world
                .hook("session-end", &self.event(json!({"hook_event_name": "SessionEnd"})))
                .ok();
            self.session += 1;
        }
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go on"});
        self.world.hook("session-log", &self.event(prompt)).ok();
    }

    fn stop_servers(&mut self) {
        for mut server in self.servers.drain(..) {
            self.world.shell(&format!("pkill -P {0}; kill {0}", server.id()));
            server.wait().unwrap();
        }
    }

    /// Makes a call between the hooks, and returns what they have said.
    fn call(&mut self, line: &Value) -> String {
        let text = |key: &str| line[key].as_str().unwrap_or_default();
        let file = self.world.root.join([text("write"), text("edit")].concat());
        let (tool, input) = match (text("write"), text("edit")) {
            ("", "") => {
                ("Bash", json!({"command": text("bash"), "run_in_background": line["background"]}))
            }
            (_, "") => ("Write", json!({"file_path": file, "content": text("text")})),
            _ => (
                "Edit",
                json!({"file_path": file, "old_string": text("old"), "new_string": text("new")}),
            ),
        };
        let event = self.event(with(bash(""), json!({"tool_name": tool, "tool_input": input})));
        let verdict = before(&self.world, &event);
        match tool {
            "Write" => self.world.write(text("write"), text("text")),
            "Edit" => {
                let old = self.world.read(text("edit"));
                self.world.write(text("edit"), old.replacen(text("old"), text("new"), 1));
            }
            _ if line["background"] == true => {
                let mut server = self.world.command("bash");
                server.args(["-c", text("bash")]).stdout(Stdio::null()).stderr(Stdio::null());
                self.servers.push(server.spawn().unwrap());
            }
            _ => self.run(text("bash")),
        }
        verdict.out + &after(&self.world, &event).out
    }

    fn run(&self, line: &str) {
        let mut bash = self.world.command("bash");
        // The package managers need this machine's settings.
        let is_theirs = |name: &str| ["UV_", "PIP_", "SSL_"].iter().any(|it| name.starts_with(it));
        bash.envs(std::env::vars().filter(|(name, _)| is_theirs(name)));
        let ran = crate::support::run(bash.args(["-c", line]), b"");
        assert!(!ran.err.contains("command not found"), "{line}: {}", ran.err);
    }
}

/// The calls of a day at which the hooks have spoken without need, or have failed to.
fn misjudged(name: &str) -> Vec<String> {
    let text =
        std::fs::read_to_string(checkout().join(format!("tests/days/{name}.jsonl"))).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut day = Day { world: World::bare(), session: 0, servers: Vec::new() };
    day.run(lines[0]["scaffold"].as_str().unwrap());
    day.world.root.push(name);
    day.world.cli("init --yes --preset intermediate").ok();
    day.world.git("add -A; commit -qm start");
    let mut wrong = Vec::new();
    for line in &lines[1..] {
        if let Some(mark) = line["mark"].as_str() {
            day.mark(mark);
        } else if let Some(command) = line["user"].as_str() {
            day.run(command);
        } else if line["read"].is_null() {
            let said = day.call(line);
            if said.is_empty() != line["wanted"].is_null() {
                let call = ["bash", "write", "edit"].map(|key| line[key].as_str().unwrap_or(""));
                println!("{}\n    {said}", call.concat());
                wrong.push(call.concat());
            }
        }
    }
    day.stop_servers();
    wrong
}

#[test]
#[ignore = "needs other toolchains; `just days` runs it"]
fn ordinary_days_raise_no_false_alarm() {
    assert_eq!([misjudged("logstat"), misjudged("freq")].concat(), [""; 0]);
    // An earlier session's script goes after its logic has been written anew elsewhere.
    assert_eq!(misjudged("shelf"), ["rm -r scripts"]);
}
