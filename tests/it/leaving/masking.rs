//! Secrets are masked by their value, whichever command has printed them.

use serde_json::{Value, json};

use super::KEY;
use crate::support::{Ran, World, bash, failed, run, stop, with};

fn project() -> World {
    let world = World::with(&[(".harnesskit/config.json", "{}"), (".gitignore", ".env\n")]);
    world.write(".env", format!("SHOP_KEY={KEY}\nDB_PASSWORD=Blue!Horse7\nDB_USER=postgres\n"));
    world
}

fn printing(line: &str, stdout: &str) -> Value {
    with(
        bash(line),
        json!({"tool_response": {"stdout": stdout, "stderr": "", "interrupted": false}}),
    )
}

fn new_output(ran: &Ran) -> Value {
    ran.json()["hookSpecificOutput"]["updatedToolOutput"].clone()
}

#[test]
fn the_model_reads_a_mask_whichever_command_has_printed_the_secret() {
    let pem = format!(
        "PEM=\"-----BEGIN PRIVATE KEY-----\nA{KEY}{KEY}\nB{KEY}=\n-----END PRIVATE KEY-----\"\n"
    );
    for (file, text, line) in [
        (".envrc", format!("export API_KEY={KEY}\n"), "cat .envrc"),
        (
            "infra/terraform.tfvars",
            format!("db_password = \"{KEY}\"\n"),
            "cat infra/terraform.tfvars",
        ),
        (".env", format!("KEY={KEY}\n"), "source .env && echo $KEY"),
        (
            ".env",
            format!("API_KEY={KEY}\n"),
            "echo '. ./.env; : $API_KEY' > run.sh; bash -x run.sh 2>&1",
        ),
        (".env", pem, "cut -d= -f1 .env"),
        ("apps/web/.env.local", format!("API_KEY={KEY}\n"), "grep -rh API_ apps"),
    ] {
        let world = World::configured(json!({}));
        world.write(file, text);
        world.hook("session-start", &json!({"session_id": "s1"})).ok();
        let printed = world.shell(&format!("bash <<'E'\n{line}\nE")).out;
        assert!(printed.contains(KEY), "{line}");
        let ran = world.hook("session-log", &printing(line, &printed)).ok().never_says(KEY);
        assert!(new_output(&ran)["stdout"].as_str().unwrap().contains("[REDACTED:"), "{line}");
    }
}

#[test]
fn the_value_of_a_secret_variable_is_masked() {
    let world = World::configured(json!({}));
    let event = printing("env | grep -E 'KEY|SECRET'", &format!("MAIL_SECRET={KEY}\nKEYMAP=us\n"));
    let mut hook = world.command(world.bin.join("session-log"));
    let ran = run(hook.env("MAIL_SECRET", KEY), event.to_string().as_bytes());
    let expected = json!({"stdout": "MAIL_SECRET=[REDACTED:MAIL_SECRET]\nKEYMAP=us\n", "stderr": "", "interrupted": false});
    assert_eq!(new_output(&ran), expected);
}

#[test]
fn ordinary_words_and_the_values_of_the_sample_stay() {
    let world = project();
    world.write(".env.example", "DB_PASSWORD=Blue!Horse7\n");
    world
        .hook("session-log", &printing("cat compose.yml", "user: postgres\npassword: Blue!Horse7"))
        .is_silent();
}

#[test]
fn a_read_that_the_user_has_approved_is_left_as_it_is() {
    let world = project();
    assert_eq!(world.guard("cat .env").verdict(), "ASK");
    world.hook("session-log", &printing("cat .env", &world.read(".env"))).is_silent();
    world.hook("session-log", &printing("./serve", KEY)).says("[REDACTED:SHOP_KEY]");
}

#[test]
fn where_the_output_cannot_be_changed_the_user_is_told_once() {
    let world = project();
    let event = failed("./serve", &format!("Exit code 1\nbad key {KEY}"));
    let ran = world.hook("session-log", &event).never_says(KEY);
    assert!(ran.json()["systemMessage"].as_str().unwrap().contains("read the value of SHOP_KEY"));
    world.hook("session-log", &with(event, json!({"tool_use_id": "t3"}))).is_silent();
}

#[test]
fn a_mask_is_not_written_in_place_of_its_secret() {
    let world = project();
    let write = |content: &str| {
        let input = json!({"file_path": world.root.join("settings.py"), "content": content});
        world.hook(
            "guardrails",
            &json!({"session_id": "s1", "tool_name": "Write", "tool_input": input}),
        )
    };
    assert_eq!(write("key = '[REDACTED:SHOP_KEY]'").says("secret_write").verdict(), "ASK");
    assert_eq!(world.guard("echo 'KEY=[REDACTED:SHOP_KEY]' > .env.new").verdict(), "ASK");
    write("MASK = '[REDACTED:EMAIL]'").is_silent();
}

#[test]
fn a_secret_that_is_spelt_out_on_a_command_line_is_asked_about() {
    let world = project();
    for line in [format!("./sign --password {KEY}"), format!("GH_TOKEN=ghp_{KEY}{KEY} gh pr list")]
    {
        assert_eq!(world.guard(&line).says("secret_read").never_says(KEY).verdict(), "ASK");
    }
    for line in [
        "./sign --password \"$SHOP_KEY\"".to_owned(),
        "API_KEY=test-key-for-the-unit-tests npm test".to_owned(),
        format!("curl -H 'X-Api-Key: {KEY}' http://localhost:3000"),
    ] {
        world.guard(&line).is_silent();
    }
}

#[test]
fn nothing_that_is_made_from_the_log_holds_a_secret_or_can_be_read_by_others() {
    let world = project();
    let lines = [
        "python -c \"u.set_password('tiger lily')\"",
        "python -c \"get(url, auth=('bob', 'tiger lily'))\"",
        "MNEMONIC='tiger lily pond' ./deploy",
        "./login Blue!Horse7",
    ];
    for session in ["a", "b"] {
        let id = json!({"session_id": session});
        for line in lines {
            let event = failed(line, "Exit code 1\nError: no Blue!Horse7");
            world.hook("session-log", &with(event, id.clone())).ok().never_says("Horse7");
        }
        world.hook("session-end", &with(stop(), id)).ok();
    }
    world.cli("insights").ok();
    world.cli("report").ok();
    let found = world.shell("grep -rl -e lily -e Horse7 .harnesskit ~/.local/state; find .harnesskit -type f -perm /044 ! -name config.json ! -name .gitignore ! -name '*lock'");
    assert_eq!(found.out, "");
    assert!(world.read(".harnesskit/failures.json").contains("Error: no [REDACTED]"));
}
