//! The prompt and interrupt events of each client, as they were recorded, and the answers to them.

use harnesskit_base::Environment;
use harnesskit_hook::clients::{self, Client};
use harnesskit_hook::{HookEvent, Reply, Trigger};
use serde_json::{Value, json};

const TYPED: &str = "Run the scripted steps.";

fn recorded(name: &str) -> (&'static dyn Client, HookEvent) {
    let file = format!("{}/../../tests/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let json = std::fs::read_to_string(file).unwrap();
    let client = clients::sender(&json, Environment::Fixed(|_| None));
    (client, client.decode(&json, Trigger::AfterCall).unwrap())
}

#[test]
fn a_typed_prompt_has_its_text_and_the_id_of_its_turn() {
    for (name, sender, id) in [
        ("events/UserPromptSubmit", "claude", Some("d962b35d-452e-4690-9ef9-fe9d69523fc4")),
        ("agents/codex/UserPromptSubmit", "codex", Some("01a2b1b7-971e-7173-9de9-56fbc492fdae")),
        ("agents/copilot/UserPromptSubmit", "copilot", None),
        ("agents/gemini/BeforeAgent", "gemini", None),
        ("agents/gemini/BeforeAgent-briefed", "gemini", None),
    ] {
        let (client, event) = recorded(name);
        assert_eq!((client.name(), event.trigger), (sender, Trigger::Prompt));
        assert_eq!((event.prompt.as_deref(), event.prompt_id.as_deref()), (Some(TYPED), id));
    }
}

#[test]
fn what_nobody_has_just_typed_is_no_prompt() {
    let (_, notification) = recorded("events/UserPromptSubmit-task-notification");
    assert_eq!((notification.trigger, notification.prompt), (Trigger::Prompt, None));
    assert_eq!(recorded("agents/gemini/AfterAgent").1.prompt, None);
    assert_eq!(recorded("events/UserPromptExpansion").1.prompt, None);
}

#[test]
fn a_call_repeats_the_id_of_its_turn() {
    for name in ["events/PreToolUse-Read", "agents/codex/PreToolUse-shell"] {
        assert!(recorded(name).1.prompt_id.is_some(), "{name}");
    }
}

#[test]
fn an_interrupt_has_its_reason() {
    for (name, reason) in [
        ("events/Interrupt-permission-denied", "permission_denied"),
        ("events/Interrupt-stop", "stop"),
        ("agents/codex/Interrupt", "stop"),
    ] {
        let (_, event) = recorded(name);
        assert_eq!((event.trigger, event.subject.as_deref()), (Trigger::Interrupt, Some(reason)));
    }
}

#[test]
fn words_at_a_prompt_are_spelt_as_each_client_reads_them() {
    let nested = |event: &str| json!({"systemMessage": "B", "hookSpecificOutput": {"hookEventName": event, "additionalContext": "A"}});
    for (client, event, wanted) in [
        ("claude", "UserPromptSubmit", nested("UserPromptSubmit")),
        ("codex", "UserPromptSubmit", nested("UserPromptSubmit")),
        ("codex", "Interrupt", json!({"systemMessage": "B"})),
        ("gemini", "BeforeAgent", nested("BeforeAgent")),
        ("copilot", "UserPromptSubmit", json!({"additionalContext": "A\nTell the user: B"})),
        ("opencode", "chat.message", json!({"model": "A", "user": "B"})),
    ] {
        let reply = Reply::default().tell_model("A").tell_user("B");
        let answer = clients::named(client).unwrap().encode(&reply, event);
        let printed: Value = serde_json::from_str(&answer.stdout.unwrap()).unwrap();
        assert_eq!((printed, answer.exit_code), (wanted, 0), "{client}");
    }
}
