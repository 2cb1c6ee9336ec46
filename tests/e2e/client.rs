//! Starts the client, and reads what came of a session.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Ran, World, checkout, run};

pub(crate) fn tools() -> PathBuf {
    std::env::var_os("HARNESSKIT_TOOLS").expect("run this suite with `just e2e`").into()
}

pub(crate) fn claude() -> PathBuf {
    tools().join("node_modules/.bin/claude")
}

/// Runs one of the client's own commands, with no network.
pub(crate) fn client(world: &World, args: &[&str]) -> Ran {
    let mut command = world.command("unshare");
    command.args(["--net", "--map-root-user"]).arg(claude()).args(args);
    run(command.env("CLAUDE_CONFIG_DIR", world.home.join(".claude")), b"").ok()
}

/// A repository whose tools are installed, as a real project's are.
pub(crate) fn project(files: &[(&str, &str)]) -> World {
    let mut world = World::with(
        &[&[(".gitignore", "node_modules\n.venv\ntarget\n__pycache__\n")], files].concat(),
    );
    std::os::unix::fs::symlink(tools().join("node_modules"), world.root.join("node_modules"))
        .unwrap();
    std::os::unix::fs::symlink(tools().join("venv"), world.root.join(".venv")).unwrap();
    // With a scratch HOME, rustup's proxies would find no toolchain.
    world.path =
        format!("{}:{}", PathBuf::from(env!("CARGO")).parent().unwrap().display(), world.path);
    world
}

pub(crate) fn bash(command: &str) -> Value {
    json!({"name": "Bash", "input": {"command": command}})
}

pub(crate) fn read(path: &str) -> Value {
    json!({"name": "Read", "input": {"file_path": path}})
}

pub(crate) fn write(path: &str, content: &str) -> Value {
    json!({"name": "Write", "input": {"file_path": path, "content": content}})
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"name": "Edit", "input": {"file_path": path, "old_string": old, "new_string": new}})
}

/// The driver's report, and the last request that the model got.
pub(crate) struct Session(pub(crate) Value, String);

impl Session {
    /// Plays `steps` in a session that starts in `folder`.
    pub(crate) fn play(world: &World, folder: &str, steps: &[Value], flags: &[&str]) -> Self {
        let permissive =
            ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Write,Edit"];
        Self::start(world, folder, steps, &[], &[&permissive, flags].concat())
    }

    /// Plays `steps` with no permission but what the settings give.
    pub(crate) fn by_the_rules(world: &World, steps: &[Value]) -> Self {
        Self::start(world, ".", steps, &[], &["--permission-mode", "default"])
    }

    /// Plays `steps` with these `NAME=VALUE` pairs in the client's environment.
    pub(crate) fn with_variables(world: &World, steps: &[Value], variables: &[&str]) -> Self {
        Self::start(world, ".", steps, variables, &["--allowedTools", "Bash,PowerShell"])
    }

    /// Plays `steps` after the user has typed `prompt`.
    pub(crate) fn after_prompt(
        world: &World,
        prompt: &str,
        steps: &[Value],
        variables: &[&str],
    ) -> Self {
        Self::drive(world, ".", prompt, steps, variables, &["--allowedTools", "Bash"])
    }

    fn start(
        world: &World,
        folder: &str,
        steps: &[Value],
        variables: &[&str],
        flags: &[&str],
    ) -> Self {
        Self::drive(world, folder, "Run the scripted steps.", steps, variables, flags)
    }

    fn drive(
        world: &World,
        folder: &str,
        prompt: &str,
        steps: &[Value],
        variables: &[&str],
        flags: &[&str],
    ) -> Self {
        let mut driver = world.command(tools().join("venv/bin/python"));
        driver
            .arg(checkout().join("tests/e2e/drive_claude.py"))
            .arg(world.root.join(folder))
            .arg("-");
        driver.args(["--prompt", prompt]).env("HOME", world.home.join("driver"));
        driver.arg("--home").arg(&world.home).args([
            "--timeout",
            "120",
            "--env",
            &format!("PATH={}", world.path),
        ]);
        // Left to itself, the client picks zsh on a machine that has it.
        for variable in ["SHELL=/bin/bash"].iter().chain(variables) {
            driver.args(["--env", variable]);
        }
        let dump = world.home.join("requests.json");
        driver.arg("--dump").arg(&dump).arg("--").args(flags).env("CLAUDE_BIN", claude());
        let session = run(&mut driver, json!(steps).to_string().as_bytes()).ok().json();
        let dump: Value = serde_json::from_slice(&std::fs::read(dump).unwrap()).unwrap();
        let mut requests = dump["requests"].as_array().unwrap().iter();
        let last = requests.rfind(|request| request["tools"][0].is_object());
        Self(session, last.map(Value::to_string).unwrap_or_default())
    }

    /// How often the model's last request holds `text`.
    pub(crate) fn times_sent(&self, text: &str) -> usize {
        self.1.matches(text).count()
    }

    #[track_caller]
    pub(crate) fn ran(&self, step: usize) {
        assert_eq!(self.0["calls"][step]["is_error"], false, "{:#}", self.0);
    }

    #[track_caller]
    pub(crate) fn refused(&self, step: usize, reason: &str) {
        let call = &self.0["calls"][step];
        assert!(
            call["is_error"] == true && call["text"].as_str().unwrap().contains(reason),
            "{:#}",
            self.0
        );
    }

    /// All hook text that reached the model.
    pub(crate) fn context(&self) -> String {
        self.0["context"]
            .as_array()
            .unwrap()
            .iter()
            .map(|text| format!("{}\n", text.as_str().unwrap()))
            .collect()
    }

    #[track_caller]
    pub(crate) fn told_model(&self, text: &str) {
        assert!(self.context().contains(text), "no {text:?} in {:#}", self.0);
    }

    /// All that the hooks of one event printed.
    pub(crate) fn printed(&self, event: &str) -> String {
        let hooks = self.0["hooks"].as_array().unwrap().iter();
        hooks
            .filter(|it| it["name"].as_str().unwrap().starts_with(event))
            .filter_map(|it| it["stdout"].as_str())
            .collect()
    }
}
