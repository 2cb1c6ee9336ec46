//! What a user waits for in one call: all of its handlers, as `init` has registered them.

use harnesskit_base::patterns;
use serde_json::{Value, json};

use crate::fixture::{after, before, project};
use crate::support::World;
use crate::timing::{Case, compare};

const READ_ONLY: &str = "cd src && grep -rn 'def ' . | head -20";
/// This one also starts `pre-commit-test`, since the word after `git` could be an alias.
const WITH_GIT: &str = "git status --short && git log --oneline | head -5";

/// The handlers that the client starts for a Bash call. It does not wait for the `async` ones.
fn handlers(world: &World, event: &str, command: &str, with_async: bool) -> Vec<Value> {
    let settings = world.read_json(".claude/settings.local.json");
    let is_for_bash = |group: &&Value| {
        group["matcher"].as_str().is_none_or(|tools| tools.split('|').any(|tool| tool == "Bash"))
    };
    let is_started = |hook: &&Value| {
        let fits = |rule: &str| patterns::matches(rule, &format!("Bash({command})"));
        hook["if"].as_str().is_none_or(fits) && (with_async || hook["async"] != true)
    };
    let groups = settings["hooks"][event].as_array().unwrap().iter().filter(is_for_bash);
    let hooks = groups.flat_map(|group| group["hooks"].as_array().unwrap()).filter(is_started);
    hooks.cloned().collect()
}

/// The command line that the client starts for a handler.
fn started(handler: &Value) -> String {
    let command = handler["command"].as_str().unwrap();
    let words: Vec<&str> = match handler["args"].as_array() {
        Some(args) => [command].into_iter().chain(args.iter().filter_map(Value::as_str)).collect(),
        None => vec!["sh", "-c", command],
    };
    shlex::try_join(words).unwrap()
}

pub(crate) fn whole(world: &World, name: &str, command: &str, with_async: bool) -> Case {
    with_events(world, name, command, with_async, &after(world, command))
}

fn with_events(world: &World, name: &str, command: &str, with_async: bool, ended: &Value) -> Case {
    let stage = |event: &str, input: &Value| -> Vec<Case> {
        let all = handlers(world, event, command, with_async);
        all.iter().map(|handler| Case::new(world, name, &started(handler), input)).collect()
    };
    Case::stages([stage("PreToolUse", &before(world, command)), stage("PostToolUse", ended)])
}

/// The same with 30 KB of code as its output, in a project whose `.env` has 20 secrets.
fn with_secrets(world: &World, name: &str) -> Case {
    let secret = |n| format!("SERVICE_{n}_API_KEY=q7Zk2LmW{n}xRt4VbN8cYs\n");
    world.write(".env", (0..20).map(secret).collect::<String>());
    let line = |n| {
        format!("src/shop/orders_{n}.py:{n}:def total_of_order(self, items: list[Item]) -> int:\n")
    };
    let mut ended = after(world, READ_ONLY);
    ended["tool_response"]["stdout"] = (0..)
        .map(line)
        .flat_map(String::into_bytes)
        .take(30 << 10)
        .map(char::from)
        .collect::<String>()
        .into();
    with_events(world, name, READ_ONLY, false, &ended)
}

pub(crate) fn run() {
    let (world, personal, secretive) = (&project(0), &project(0), &project(0));
    personal.cli("uninstall --yes").ok();
    personal.cli("init --scope local --no-shell").ok();
    let one_handler = |name: &str, program: &str| {
        let ours = &handlers(world, "PreToolUse", READ_ONLY, false)[0]["command"];
        let program = world.bin.join(program);
        let line = ours.as_str().unwrap().replace("$d/guardrails", program.to_str().unwrap());
        Case::new(world, name, &started(&json!({"command": line})), &before(world, READ_ONLY))
    };
    compare(
        &format!("A whole call: `{READ_ONLY}`"),
        2000,
        vec![
            one_handler("one handler that starts an empty main", "empty"),
            whole(world, "HarnessKit's handlers", READ_ONLY, false),
            with_secrets(secretive, "HarnessKit's, with 30 KB of output and 20 secrets"),
            whole(personal, "HarnessKit's, after `init --no-shell`", READ_ONLY, false),
            whole(world, "HarnessKit's, waiting for the async ones too", READ_ONLY, true),
            whole(world, "HarnessKit's, on a line with `git`", WITH_GIT, false),
            one_handler("cc-toolgate's handler", "cc-toolgate"),
        ],
    );
}
