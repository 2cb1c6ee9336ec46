//! A scratch home folder with a project in it, and the real binaries to run there.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use harnesskit_base::files::spelling::real;
use harnesskit_timeline::{Access, Step, Timeline};
use serde_json::{Value, json};

pub(crate) struct World {
    _scratch: tempfile::TempDir,
    pub(crate) home: PathBuf,
    pub(crate) root: PathBuf,
    /// Where the binaries under test are.
    pub(crate) bin: PathBuf,
    pub(crate) path: String,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }

    /// A PreToolUse answer, read as the client reads it.
    pub(crate) fn verdict(&self) -> &'static str {
        let answer = if self.out.is_empty() { Value::Null } else { self.json() };
        let specific = &answer["hookSpecificOutput"];
        match (self.code, specific["permissionDecision"].as_str()) {
            (2, Some("deny")) => "BLOCK",
            (0, Some("ask")) => "ASK",
            (0, None) if specific["additionalContext"].is_string() => "WARN",
            (0, None) => "PASS",
            _ => panic!("not a verdict: {self:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:?}");
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "{text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn is_silent(&self) {
        assert_eq!((self.code, self.out.as_str(), self.err.as_str()), (0, "", ""));
    }
}

pub(crate) fn run(command: &mut Command, input: &[u8]) -> Ran {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // A program may answer without reading all of its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    let done = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: done.status.code().unwrap_or(-1), out: text(done.stdout), err: text(done.stderr) }
}

pub(crate) fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    match target.as_ref().is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link),
        false => std::os::windows::fs::symlink_file(target, link),
    }
}

pub(crate) fn checkout() -> PathBuf {
    real(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap()
}

impl World {
    /// An empty project, outside git, in a path with a space.
    pub(crate) fn bare() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = real(scratch.path()).unwrap().join("home");
        let root = home.join("my code").join("app");
        fs::create_dir_all(&root).unwrap();
        fs::write(home.join(".gitconfig"), "[user]\nname = Dev\nemail = dev@example.com\n")
            .unwrap();
        let bin = Path::new(env!("CARGO_BIN_EXE_harnesskit")).parent().unwrap().to_owned();
        let separator = if cfg!(windows) { ';' } else { ':' };
        let path = format!("{}{separator}{}", bin.display(), std::env::var("PATH").unwrap());
        Self { _scratch: scratch, home, root, bin, path }
    }

    /// A repository with these files in its one commit.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let world = Self::bare();
        world.write_all(files);
        world.git("init -q -b main; add -A; commit -q --allow-empty -m first");
        world
    }

    pub(crate) fn configured(config: Value) -> Self {
        Self::with(&[(".harnesskit/config.json", &format!("{config:#}\n"))])
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn write_all(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.write(path, text));
    }

    pub(crate) fn script(&self, path: &str, body: &str) {
        // Written by a child, so that no thread of ours holds it open when it is run.
        let shell = &mut self.command("sh");
        shell
            .args(["-c", "mkdir -p \"${0%/*}\" && cat > \"$0\" && chmod +x \"$0\""])
            .arg(self.root.join(path));
        run(shell, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(self.read(path).trim_start_matches('\u{feff}')).unwrap()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root);
        command.env("HOME", &self.home).env("PATH", &self.path).env("GIT_CONFIG_NOSYSTEM", "1");
        if cfg!(windows) {
            // No program starts there without these.
            let needed = std::env::vars().filter(|(name, _)| {
                ["SYSTEMROOT", "PATHEXT", "TEMP", "TMP"].contains(&&*name.to_uppercase())
            });
            command.envs(needed).env("USERPROFILE", &self.home);
        }
        command
    }

    /// Runs git commands, with `; ` between them, and returns the last one's output.
    pub(crate) fn git(&self, commands: &str) -> String {
        let one = |line: &str| run(self.command("git").args(line.split(' ')), b"").ok().out;
        commands.split("; ").map(one).collect::<Vec<_>>().pop().unwrap()
    }

    pub(crate) fn cli(&self, line: &str) -> Ran {
        run(self.command(self.bin.join("harnesskit")).args(shlex::split(line).unwrap()), b"")
    }

    pub(crate) fn pipe(&self, binary: &str, input: &[u8]) -> Ran {
        run(&mut self.command(self.bin.join(binary)), input)
    }

    pub(crate) fn hook(&self, binary: &str, event: &Value) -> Ran {
        self.pipe(binary, event.to_string().as_bytes())
    }

    pub(crate) fn guard(&self, command: &str) -> Ran {
        self.hook("guardrails", &bash(command))
    }

    /// Logs these calls as one session, and returns the answer to its Stop.
    pub(crate) fn session(&self, id: &str, calls: &[Value]) -> Ran {
        let own = |event: &Value| with(event.clone(), json!({"session_id": id}));
        for call in calls {
            let logged = self.hook("session-log", &own(call)).ok();
            // All that the hook ever says is the known repair of a failure.
            if !logged.out.contains("has seen this failure before") {
                logged.is_silent();
            }
        }
        self.hook("session-end", &own(&stop())).ok()
    }

    /// Runs a line that is harmless outside the scratch folder, whatever the guard says about it.
    pub(crate) fn shell(&self, line: &str) -> Ran {
        run(self.command("sh").args(["-c", &format!("exec 2>/dev/null; {line}")]), b"")
    }

    /// Each path below the root but for git's own, with its mode and its bytes or target.
    pub(crate) fn tree(&self) -> std::collections::BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let (mut all, mut folders) = (std::collections::BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in
                fs::read_dir(folder).unwrap().flatten().filter(|it| it.file_name() != ".git")
            {
                let (path, found) = (entry.path(), entry.metadata().unwrap());
                let link = fs::read_link(&path).map(|it| it.into_os_string().into_encoded_bytes());
                let content = link.or_else(|_| fs::read(&path)).unwrap_or_default();
                folders.extend(found.is_dir().then(|| path.clone()));
                #[cfg(unix)]
                let mode = std::os::unix::fs::MetadataExt::mode(&found);
                #[cfg(windows)]
                let mode = std::os::windows::fs::MetadataExt::file_attributes(&found);
                all.insert(path.strip_prefix(&self.root).unwrap().to_owned(), (mode, content));
            }
        }
        all
    }

    pub(crate) fn start_feature(&self) {
        self.write(".harnesskit/current-feature.txt", "feat-001\n");
    }

    /// Begins the next turn of the session `s1`.
    pub(crate) fn next_turn(&self) {
        let event =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Go on."});
        self.hook("session-log", &event).ok();
    }

    /// The folder of the one store that there is.
    pub(crate) fn store(&self) -> PathBuf {
        let stores = self.home.join(".local/state/harnesskit/undo/timelines-1");
        fs::read_dir(stores).unwrap().next().unwrap().unwrap().path()
    }

    /// All of its steps, the latest first.
    pub(crate) fn steps(&self) -> Vec<Step> {
        let timeline = Timeline::open(&self.store(), Access::Read, Duration::from_secs(60));
        timeline.unwrap().unwrap().steps()
    }

    /// Waits until the background has nothing left to do for it.
    pub(crate) fn wait_for_background(&self) {
        let lock = fs::File::create(self.store().join("background.lock")).unwrap();
        lock.lock().and_then(|()| lock.unlock()).unwrap();
        // A process that has been started may not have taken the lock yet.
        let mut worker = self.command(self.bin.join("session-end"));
        run(worker.arg("--in-background").arg(self.store()), b"").ok();
        lock.lock().unwrap();
    }

    /// The latest session's records.
    pub(crate) fn log(&self) -> Vec<Value> {
        self.cli("log --json")
            .ok()
            .out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Writes a file, and returns the event that follows such an Edit.
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) -> Value {
        let (before, file) = (self.read(path), self.root.join(path));
        assert!(before.contains(old));
        self.write(path, before.replacen(old, new, 1));
        json!({
            "hook_event_name": "PostToolUse", "session_id": "s1", "tool_name": "Edit",
            "tool_input": {"file_path": file, "old_string": old, "new_string": new},
            "tool_response": {"originalFile": before},
        })
    }
}

pub(crate) fn bash(command: &str) -> Value {
    json!({"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": command}})
}

pub(crate) fn failed(command: &str, error: &str) -> Value {
    with(
        bash(command),
        json!({"hook_event_name": "PostToolUseFailure", "error": error, "tool_use_id": "t2"}),
    )
}

pub(crate) fn stop() -> Value {
    json!({"hook_event_name": "Stop", "session_id": "s1", "stop_hook_active": false})
}

/// `event` with the fields of `more` added.
pub(crate) fn with(mut event: Value, more: Value) -> Value {
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    event
}
