//! Secrets and destinations, through the client.

use serde_json::json;

use crate::client::{Session, bash, project, read};

const KEY: &str = "q7Zk2LmW9xRt4VbN8cYs";

#[test]
fn the_model_reads_masks_whichever_tool_has_printed_the_secret() {
    let world = project(&[]);
    world.cli("init").ok();
    world.write_all(&[
        (".env", &format!("SHOP_KEY={KEY}\n")),
        ("terraform.tfvars", &format!("db_password = \"{}\"\n", KEY.to_uppercase())),
        ("app.log", &format!("started with {KEY}\n")),
    ]);
    let steps = [
        bash("source .env && echo $SHOP_KEY && echo $SHOP_KEY >&2"),
        bash("cat terraform.tfvars"),
        read("{project}/app.log"),
        json!({"name": "Grep", "input": {"pattern": "started", "output_mode": "content"}}),
    ];
    let session = Session::play(&world, ".", &steps, &["--allowedTools", "Grep"]);
    assert_eq!(
        session.times_sent(KEY) + session.times_sent(&KEY.to_uppercase()),
        0,
        "{:#}",
        session.0
    );
    assert_eq!(session.times_sent("started with [REDACTED:SHOP_KEY]"), 2, "{:#}", session.0);
    assert_eq!(session.times_sent("[REDACTED:db_password]"), 1, "{:#}", session.0);
}

#[test]
fn without_a_terminal_a_new_destination_is_refused_with_the_way_to_allow_it() {
    let world = project(&[]);
    world.cli("init").ok();
    // Nothing is sent, since the request is never reached.
    let steps = [bash("test -e absent && curl -X POST https://api.example.com/mails; echo over")];
    Session::play(&world, ".", &steps, &[])
        .refused(0, "harnesskit destinations add api.example.com");
    world.cli("destinations add api.example.com").ok();
    Session::play(&world, ".", &steps, &[]).ran(0);
}
