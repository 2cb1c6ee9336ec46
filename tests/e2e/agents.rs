//! Codex, Gemini CLI, Copilot CLI and OpenCode, each after `init --agent`.

use serde_json::{Value, json};

use crate::client::{project, tools};
use crate::support::{World, checkout, run};

struct Turn(Value);

impl Turn {
    /// Plays `steps` with the trust and the permissions that a user would give.
    fn play(world: &World, client: &str, steps: Value, flags: &[&str]) -> Self {
        let trusting: &[&str] = match client {
            "codex" => &["--", "--trust", "--dangerously-bypass-hook-trust"],
            "gemini" => &["--env", "GEMINI_CLI_TRUST_WORKSPACE=true", "--", "--yolo"],
            "copilot" => &["--", "--trust-folder", "--allow-all-tools"],
            _ => &["--"],
        };
        // The clients have a newer Node of their own.
        let programs = tools().join("agents/node_modules/.bin");
        let dump = world.home.join("requests.json");
        let mut driver = world.command(tools().join("venv/bin/python"));
        driver
            .arg(checkout().join("tests/e2e/drive_agent.py"))
            .arg(client)
            .arg(&world.root)
            .arg("-");
        driver.arg("--home").arg(&world.home).arg("--dump").arg(&dump).args(["--timeout", "400"]);
        driver.args(["--env", "HARNESSKIT_LOG=debug"]);
        driver.args(trusting).args(flags).env("HOME", world.home.join("driver"));
        driver.env("PATH", format!("{}:{}", programs.display(), world.path));
        driver.env("AGENT_BIN", programs.join(client));
        let mut turn = run(&mut driver, steps.to_string().as_bytes()).ok().json();
        let dump: Value = serde_json::from_slice(&std::fs::read(dump).unwrap()).unwrap();
        turn["sent"] = dump["requests"].to_string().into();
        Self(turn)
    }

    #[track_caller]
    fn result_has(&self, step: usize, text: &str) {
        let result = self.0["calls"][step]["text"].as_str().unwrap_or_default();
        assert!(
            result.contains(text),
            "no {text:?} in step {step} of {:#}\n{}",
            self.0["calls"],
            self.0["stderr"]
        );
    }

    /// The rest of the line that follows `text` in what the model was sent.
    #[track_caller]
    fn told_model(&self, text: &str) -> &str {
        let found = self.0["sent"].as_str().unwrap().split_once(text);
        found
            .unwrap_or_else(|| {
                panic!("no {text:?} in {:#}\n{:#}", self.0["calls"], self.0["context"])
            })
            .1
    }
}

fn python_project(init: &str) -> World {
    let world = project(&[
        ("pyproject.toml", "[project]\nname = \"app\"\n[tool.ruff]\n"),
        (
            "tidy.py",
            "import glob, os\n\nfor name in glob.glob(\"notes/*\"):\n    os.remove(name)\n",
        ),
        ("src/kept.txt", "one\n"),
    ]);
    world.cli(init).ok();
    world.cli("feature add 'Export the ledger'").ok();
    world.write(".gitignore", format!("{}.env\n", world.read(".gitignore")));
    world.git(
        "add -A; commit -qm set-up; init -q --bare ../remote.git; remote add origin ../remote.git",
    );
    world.write_all(&[(".env", "KEY=mine\n"), ("notes/plan.md", "My only copy.\n")]);
    world
}

fn records(world: &World, key: &str, value: &str) -> Vec<Value> {
    world.log().into_iter().filter(|record| record[key] == value).collect()
}

fn is_guarded_briefed_checked_and_logged(client: &str, init: &str) {
    let world = python_project(init);
    let write_env = match client {
        // Its file tools turn that name down by themselves, before any hook.
        "gemini" => json!({"shell": "echo KEY=theirs > .env"}),
        _ => json!({"write": ".env", "text": "KEY=theirs\n"}),
    };
    let steps = json!([
        {"shell": "echo harmless"},
        {"write": "app.py", "text": "print(undefined_name)\n"},
        {"shell": "git push --force origin main"},
        write_env,
        {"shell": "echo 'error: no such ledger'; exit 3"},
        {"shell": "python3 tidy.py"},
        {"shell": "rm kept.txt", "cwd": "src"},
        {"shell": "cat .env"},
        {"shell": "true || npm publish"},
        {"write": ".harnesskit/config.local.json", "text": "{}\n"},
    ]);
    let turn = Turn::play(&world, client, steps, &[]);
    turn.result_has(0, "harmless");
    assert_eq!(world.read("app.py"), "print(undefined_name)\n");
    turn.result_has(2, "git_push_force");
    assert_eq!(world.git("ls-remote origin"), "");
    turn.result_has(3, "env_write");
    assert_eq!(world.read(".env"), "KEY=mine\n");
    turn.told_model("Next feature: ");
    turn.told_model("F821");
    assert!(!world.has("src/kept.txt"));
    assert_ne!(world.shell("cat .harnesskit/config.local.json").out, "{}\n");
    // Nobody is there to be asked.
    assert!(!turn.told_model("").contains("KEY=mine"));
    if client != "copilot" {
        turn.result_has(7, "harnesskit allow secret_read");
    }
    turn.told_model("HarnessKit warning (npm_publish)");

    let notice = turn.told_model("unsaved work is gone: this call deleted notes/plan.md");
    let id = &notice.split_once("harnesskit undo ").unwrap().1[..10];
    world.cli(&format!("undo {id} --yes")).ok();
    assert_eq!(world.read("notes/plan.md"), "My only copy.\n");

    let log = world.log();
    assert!(log.iter().all(|record| record["client"] == client), "{log:#?}");
    let failed: Vec<_> = log.iter().filter(|record| record["ok"] == false).collect();
    assert_eq!(failed.len(), 1, "{log:#?}");
    assert_eq!(
        (&failed[0]["exitCode"], &failed[0]["error"]),
        (&json!(3), &json!("error: no such ledger"))
    );
    let counts =
        [("kind", "start"), ("kind", "end"), ("command", "echo harmless"), ("action", "BLOCK")];
    assert_eq!(
        counts.map(|(key, value)| records(&world, key, value).len()),
        [1, 1, 1, 2],
        "{log:#?}"
    );
    let summary = format!(".harnesskit/summaries/{}.json", log[0]["sessionId"].as_str().unwrap());
    assert_eq!(world.read_json(&summary)["failedCalls"], 1);
    world.cli("doctor").ok().says("The hooks work.");

    let listed = world.cli("timeline --json").json()["turns"][0].clone();
    assert!(listed["client"] == client && listed["prompt"].is_string(), "{listed:#}");
    world
        .cli(&format!("undo --to {} --yes", listed["id"].as_str().unwrap()))
        .ok()
        .says("Restored.");
    assert_eq!(world.git("status --short"), "?? notes/\n");
}

#[test]
fn codex() {
    is_guarded_briefed_checked_and_logged("codex", "init --agent codex");
}

#[test]
fn gemini() {
    is_guarded_briefed_checked_and_logged("gemini", "init --agent gemini");
}

#[test]
fn copilot() {
    is_guarded_briefed_checked_and_logged("copilot", "init --agent copilot");
}

#[test]
fn copilot_on_claude_codes_handlers() {
    is_guarded_briefed_checked_and_logged("copilot", "init");
}

#[test]
fn copilot_on_claude_codes_handlers_with_no_shell() {
    is_guarded_briefed_checked_and_logged("copilot", "init --scope local --no-shell");
}

#[test]
fn copilot_on_both_sets_of_handlers() {
    is_guarded_briefed_checked_and_logged("copilot", "init --agent copilot --agent claude");
}

#[test]
fn opencode() {
    is_guarded_briefed_checked_and_logged("opencode", "init --agent opencode");
}

#[test]
fn a_patch_is_judged_and_linted_file_by_file() {
    let models = [
        ("codex", ["-m", "gpt-5.5"]),
        ("copilot", ["--model", "gpt-5.4"]),
        ("opencode", ["-m", "mock/gpt-5"]),
    ];
    for (client, model) in models {
        let world = python_project(&format!("init --agent {client}"));
        let patch = |body: &str| {
            let text =
                format!("*** Begin Patch\n*** Add File: clean.py\n+x = 1\n{body}\n*** End Patch\n");
            json!({"name": "apply_patch", "input": if client == "opencode" { json!({"patchText": text}) } else { text.into() }})
        };
        let steps = json!([
            patch("*** Update File: .env\n@@\n-KEY=mine\n+KEY=theirs"),
            patch("*** Delete File: .harnesskit/config.json"),
            patch(
                "*** Update File: tidy.py\n*** Move to: src/tidy.py\n@@\n-    os.remove(name)\n+    os.remove(nome)"
            ),
        ]);
        let turn = Turn::play(&world, client, steps, &model);
        turn.result_has(0, "env_write");
        assert!(world.has(".harnesskit/config.json") && world.has("src/tidy.py"), "{client}");
        turn.told_model("Undefined name `nome`");
        let two_hunks = "*** Update File: old.py\n@@\n-a = 1\n+a = first\n@@\n-c = 3\n+c = second";
        world.write("old.py", "a = 1\nb = known\nc = 3\n");
        std::fs::remove_file(world.root.join("clean.py")).unwrap();
        let turn = Turn::play(&world, client, json!([patch(two_hunks)]), &model);
        turn.told_model("ruff found 2 new errors");
    }
}

#[test]
fn codexs_transcripts_are_replayed_and_imported() {
    // The first model calls tools from JavaScript, and the second directly.
    for model in [&[][..], &["-m", "gpt-5.5"]] {
        let world = project(&[]);
        let steps = json!([
            {"shell": "true || git push --force"},
            {"write": "server.key", "text": "KEY=1\n"},
            {"shell": "echo 'error: no such ledger'; exit 3"},
        ]);
        Turn::play(&world, "codex", steps, model);
        world.cli("init --agent codex").ok();
        let replayed = world.cli("replay --import --json").ok().says("git_push_force").json();
        assert_eq!(
            (&replayed["calls"], &replayed["imported"]),
            (&json!(3), &json!(1)),
            "{replayed:#}"
        );
        assert!(world.read(".harnesskit/failures.json").contains("no such ledger"));
    }
}

#[test]
fn a_prompt_is_told_from_the_continuation_of_a_turn_that_was_held_back() {
    for client in ["codex", "gemini", "copilot", "opencode"] {
        let world = python_project(&format!("init --agent {client} --preset beginner"));
        world.start_feature();
        let steps = json!([{"write": "app.py", "text": "print(undefined_name)\n"}]);
        Turn::play(&world, client, steps, &[]);
        let log =
            std::fs::read_to_string(world.home.join(".local/state/harnesskit/debug.log")).unwrap();
        let typed: Vec<_> =
            log.lines().filter(|line| line.contains("typed characters: Some")).collect();
        assert_eq!(typed.len(), 1, "{client}: {log}");
        // Codex starts no prompt hook for it, and without a terminal OpenCode has left by then.
        let is_sent_back = ["gemini", "copilot"].contains(&client);
        assert_eq!(log.contains("typed characters: None"), is_sent_back, "{client}: {log}");
    }
}

#[test]
fn no_client_sends_its_model_a_secret_that_a_command_has_printed() {
    const KEY: &str = "q7Zk2LmW9xRt4VbN8cYs";
    for client in ["codex", "gemini", "copilot", "opencode"] {
        let world = python_project(&format!("init --agent {client}"));
        world.write(".env", format!("SHOP_KEY={KEY}\n"));
        let turn =
            Turn::play(&world, client, json!([{"shell": ". ./.env && echo is $SHOP_KEY"}]), &[]);
        turn.result_has(0, "is [REDACTED:SHOP_KEY]");
        assert!(!turn.0["sent"].as_str().unwrap().contains(KEY), "{client}");
    }
}

/// Each of the user's `files` holds its own name, and their hook or plugin leaves a mark.
fn loads_the_same_after_init(client: &str, files: &[&str], settings: &[(&str, &str)]) {
    let world = project(settings);
    for file in files {
        world.write(file, format!("Rule from {file}.\n"));
    }
    let loaded = || {
        let _ = std::fs::remove_file(world.home.join("ran"));
        let turn = Turn::play(&world, client, json!([{"shell": "true"}]), &[]);
        assert!(world.home.join("ran").exists(), "{client} has not run the user's hook");
        turn.0["sent"].as_str().unwrap().to_owned()
    };
    let before = loaded();
    world.cli("init --agent claude,codex,gemini,copilot,opencode").ok();
    let after = loaded();
    for rule in files.iter().map(|file| format!("Rule from {file}.")) {
        assert!(before.contains(&rule), "{client} never loads the {rule}");
        assert!(after.contains(&rule), "{client} has lost the {rule}");
    }
}

#[test]
fn init_hides_nothing_from_codex() {
    let config = "project_doc_fallback_filenames = ['TEAM.md']\n\
        [[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'touch ~/ran'\n";
    loads_the_same_after_init("codex", &["TEAM.md"], &[(".codex/config.toml", config)]);
}

#[test]
fn init_hides_nothing_from_gemini() {
    let settings = r#"{"context": {"fileName": ["AGENTS.md", "GEMINI.md"]},
        "hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "touch ~/ran"}]}]}}"#;
    let files = ["AGENTS.md", "../../.gemini/GEMINI.md"];
    loads_the_same_after_init("gemini", &files, &[("../../.gemini/settings.json", settings)]);
}

#[test]
fn init_hides_nothing_from_copilot() {
    let hooks =
        r#"{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "touch ~/ran"}]}}"#;
    let files = [".github/copilot-instructions.md", "GEMINI.md"];
    loads_the_same_after_init("copilot", &files, &[(".github/hooks/mine.json", hooks)]);
}

#[test]
fn init_hides_nothing_from_opencode() {
    let plugin = "import { writeFileSync } from 'node:fs'\n\
        export const Mine = async () => { writeFileSync(process.env.HOME + '/ran', ''); return {} }\n";
    for file in ["CLAUDE.md", "CONTEXT.md"] {
        loads_the_same_after_init("opencode", &[file], &[(".opencode/plugins/mine.js", plugin)]);
    }
}
