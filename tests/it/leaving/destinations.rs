//! The first change at a destination is asked about, and the yes is remembered.

use serde_json::{Value, json};

use crate::support::{World, bash, checkout, failed, with};

const POST: &str = "curl -X POST https://api.example.com/v1/mails -d @all.json";
const REMOTE: &str = "DATABASE_URL=postgres://app:pw@db.example.com/app\n";

fn project() -> World {
    let world = World::configured(json!({}));
    world.git("remote add origin git@github.com:acme/shop.git");
    world
}

/// The destination that the guard asks about.
fn asked(world: &World, event: &Value) -> Option<String> {
    let ran = world.hook("guardrails", event).ok();
    let (question, _) = ran.out.split_once(", for the first time")?;
    assert_eq!(ran.verdict(), "ASK");
    Some(question.rsplit(' ').next()?.to_owned())
}

#[test]
fn a_yes_is_remembered_in_each_worktree_until_it_is_forgotten() {
    let mut world = project();
    let question =
        world.guard(POST).json()["hookSpecificOutput"]["permissionDecisionReason"].clone();
    insta::assert_snapshot!(question.as_str().unwrap(), @"HarnessKit asks (remote_write): this would send a change to api.example.com, for the first time. A yes is remembered for this project. It is about `curl -X POST https://api.example.com/v1/mails -d @all.json`.");
    assert_eq!(world.guard(POST).verdict(), "ASK", "the call has not run, so the answer was no");
    world.hook("session-log", &bash(POST)).is_silent();

    world.git("worktree add -q ../second");
    world.root.set_file_name("second");
    world.guard("curl -X PUT https://API.example.com/v2/other").is_silent();
    assert_eq!(world.guard("curl -X DELETE https://api.example.com/v1/sites/1").verdict(), "ASK");
    assert_eq!(world.guard("curl -d a=1 https://example.com").verdict(), "ASK");
    world.cli("destinations").ok().says("api.example.com");
    assert_eq!(world.cli("destinations forget example.org").says("not approved").code, 1);
    world.cli("destinations forget https://api.example.com/v1").ok().says("No destination");
    assert_eq!(world.guard(POST).verdict(), "ASK");
}

#[test]
fn a_call_that_ran_and_failed_got_a_yes_and_a_refused_one_did_not() {
    for (error, verdict) in [("Exit code 22\nnot found", "PASS"), ("The user said no.", "ASK")] {
        let world = project();
        world.hook("guardrails", &with(bash(POST), json!({"tool_use_id": "t2"}))).ok();
        world.hook("session-log", &failed(POST, error)).ok();
        assert_eq!(world.guard(POST).verdict(), verdict);
    }
}

#[test]
fn the_config_and_the_users_own_allow_rules_make_one_known() {
    World::configured(json!({"destinations": ["*.example.com"]})).guard(POST).is_silent();
    for (file, rule, line, verdict) in [
        (".claude/settings.local.json", "Bash(curl * https://api.example.com/*)", POST, "PASS"),
        (".claude/settings.local.json", "Bash(fly deploy:*)", "fly deploy", "PASS"),
        (".claude/settings.local.json", "Bash(curl:*)", POST, "ASK"),
        (".claude/settings.local.json", "WebFetch(domain:api.example.com)", POST, "ASK"),
        (".claude/settings.json", "Bash(curl * https://api.example.com/*)", POST, "ASK"),
    ] {
        let world = project();
        world.write(file, json!({"permissions": {"allow": [rule]}}).to_string());
        assert_eq!(world.guard(line).verdict(), verdict, "{rule} in {file}");
    }
}

#[test]
fn each_kind_of_destination_is_named() {
    let world = project();
    world.write_all(&[
        (".env", &format!("{REMOTE}API_URL=https://api.example.com\n")),
        (".env.dev", "DATABASE_URL=postgres://localhost/app\n"),
        ("package.json", r#"{"scripts": {"ship": "wrangler deploy --env live"}}"#),
        ("fix.sql", "update users set plan = 1 where id = 7;\n"),
        ("../../.kube/config", "    server: https://k8s.example.com\ncurrent-context: live\n"),
    ]);
    world.git("init -q ../tool; -C ../tool remote add origin https://github.com/vendor/tool");
    for (line, name) in [
        ("source .env && curl -d a=1 \"$API_URL/mails\"", Some("api.example.com")),
        ("psql \"$DATABASE_URL\" -f fix.sql", Some("db.example.com")),
        ("npx prisma migrate deploy", Some("db.example.com")),
        ("npm run ship", Some("wrangler:live")),
        ("fly deploy -a shop", Some("fly:shop")),
        ("flyctl deploy -a shop", Some("fly:shop")),
        ("heroku run -a shop rails db:migrate", Some("heroku:shop")),
        (
            "wrangler d1 execute shop --remote --command 'insert into a values (1)'",
            Some("wrangler"),
        ),
        ("bundle exec cap production deploy", Some("cap:prod")),
        ("ssh web1 ./deploy.sh", Some("web1")),
        ("gcloud deploy releases list", None),
        ("kubectl apply -f k8s", Some("live")),
        ("scp -P 22 app.zip deploy@web.example.com:/srv", Some("web.example.com")),
        ("gh api repos/vendor/tool/issues -f title=a", Some("github.com/vendor/tool")),
        ("cd ../tool && gh issue create -t a", Some("github.com/vendor/tool")),
        (
            "gh pr comment https://github.com/vendor/tool/pull/7 -b a",
            Some("github.com/vendor/tool"),
        ),
        ("gh issue create --repo Acme/Shop -t a", None),
        ("git push https://github.com/acme/shop HEAD", None),
        ("gh issue list --repo vendor/tool", None),
        ("psql \"$DATABASE_URL\" -c 'select 1'", None),
        ("npx dotenv -e .env.dev -- prisma migrate deploy", None),
        ("DATABASE_URL=postgres://db/app alembic upgrade head", None),
    ] {
        assert_eq!(asked(&world, &bash(line)).as_deref(), name, "{line}");
    }
}

#[test]
fn a_test_suite_is_asked_about_only_if_it_would_reach_the_database() {
    let code = ("db.py", "load_dotenv()\nconnect(os.environ['DATABASE_URL'])\n");
    for (files, is_asked) in [
        (&[code][..], true),
        (&[("db.py", "print(1)\n")], false),
        (&[("db.py", "connect(os.environ['DATABASE_URL'])\n")], false),
        (&[code, (".env.test", "DATABASE_URL=sqlite://\n")], false),
        (&[code, ("tests/conftest.py", "os.environ['DATABASE_URL'] = 'sqlite://'\n")], false),
        (&[code, ("tests/conftest.py", "drop_all(os.environ['DATABASE_URL'])\n")], true),
    ] {
        let world = project();
        world.write(".env", REMOTE);
        world.write_all(files);
        assert_eq!(asked(&world, &bash("python3 -m pytest -q")).is_some(), is_asked, "{files:?}");
    }
}

#[test]
fn an_mcp_tool_that_sends_updates_or_replaces_is_a_destination() {
    let world = project();
    let (own, other) =
        (json!({"owner": "acme", "repo": "shop"}), json!({"owner": "a", "repo": "b"}));
    for (tool, input, name) in [
        ("mail__send_broadcast", json!({}), Some("mcp__mail__send_broadcast")),
        ("stripe__create_refund", json!({}), Some("mcp__stripe__create_refund")),
        ("notion__update-page", json!({}), Some("mcp__notion__update-page")),
        (
            "supabase__execute_sql",
            json!({"query": "insert into a values (1)"}),
            Some("mcp__supabase__execute_sql"),
        ),
        ("github__add_issue_comment", other.clone(), Some("github.com/a/b")),
        ("github__add_issue_comment", own, None),
        ("github__get_issue", other, None),
        ("supabase__execute_sql", json!({"query": "select 1"}), None),
        ("mail__create_draft", json!({}), None),
        ("notion__API-post-search", json!({}), None),
        ("serena__replace_symbol_body", json!({}), None),
    ] {
        let event =
            json!({"session_id": "s1", "tool_name": format!("mcp__{tool}"), "tool_input": input});
        assert_eq!(asked(&world, &event).as_deref(), name, "{tool}");
    }
}

#[test]
fn a_container_that_the_session_has_made_may_go() {
    let world = project();
    assert_eq!(world.guard("docker rm -f cache").verdict(), "ASK");
    world.hook("session-log", &bash("docker run -d --name cache redis")).ok();
    world.guard("docker rm -f cache").is_silent();
}

#[test]
fn what_was_stored_opens() {
    let world = project();
    world.cli("destinations add example.org").ok();
    let mut stored = world.shell("find ~/.local/state -name destinations.json").out;
    stored.pop();
    std::fs::copy(checkout().join("tests/formats/destinations-1.json"), stored).unwrap();
    world.guard(POST).is_silent();
}
