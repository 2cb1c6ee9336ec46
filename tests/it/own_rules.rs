//! The rules that a team writes: on commands, files, messages and names.

use serde_json::{Value, json};

use crate::checkpoints::{after, before};
use crate::support::{World, bash};

fn project(rules: Value) -> World {
    World::with(&[
        (".harnesskit/config.json", &json!({"customRules": rules}).to_string()),
        ("db/migrations/001.sql", "create table a ();\n"),
        ("legacy/package.json", "{}"),
        ("src/a.ts", "let a = 1;\n"),
    ])
}

fn team() -> World {
    project(json!([
        {"id": "conventional", "commitMessage": "^(feat|fix|docs|chore)(\\(.+\\))?: ", "why": "The changelog is made from it."},
        {"id": "branch_names", "branchName": "^(feat|fix)/[a-z0-9-]+$", "why": "CI picks jobs by it."},
        {"id": "old_migrations", "path": "db/migrations/", "existing": true, "why": "They have run.", "instead": "Add a new one."},
        {"id": "no_any", "path": "*.ts", "content": ": any\\b", "why": "It hides errors."},
        {"id": "use_bun", "command": ["npm install", "pnpm install"], "except": ["legacy/"], "why": "One lock file.",
         "catches": ["npm i zod"], "ignores": ["npm view zod"]},
    ]))
}

#[test]
fn a_command_in_a_rule_matches_its_usual_other_spellings() {
    for (command, same, other) in [
        ("npm install", &["npm i", "npm add zod", "cd . && npm i -D zod"][..], "npm init"),
        ("pip", &["pip3 install a", "pip3.12 list", "python -m pip install a"], "pipx run a"),
        ("git merge deploy", &["git pull origin deploy", "git merge origin/deploy"], "git pull"),
        ("git add -A", &["git add --all", "git stage -A"], "git add a"),
        ("npm run build", &["npm run-script build"], "npm run build:docs"),
    ] {
        let world = project(json!([{"id": "own", "command": command}]));
        for line in same {
            assert_eq!(world.guard(line).says("(own)").verdict(), "BLOCK", "{line}");
        }
        world.guard(other).is_silent();
    }
}

#[test]
fn rules_say_what_a_message_and_a_branch_must_be_like() {
    let world = team();
    for (line, rule) in [
        ("git commit -m 'Fixed stuff'", "conventional"),
        ("git commit -m \"$(cat <<'E'\nFixed stuff\n\nfix: no\nE\n)\"", "conventional"),
        ("git switch -c stuff", "branch_names"),
        ("git worktree add -b stuff ../b", "branch_names"),
        ("git push origin HEAD:stuff", "branch_names"),
        ("echo x >> db/migrations/001.sql", "old_migrations"),
        ("rm -r db", "old_migrations"),
        ("npm i zod", "use_bun"),
    ] {
        assert_eq!(world.guard(line).says(rule).verdict(), "BLOCK", "{line}");
    }
    for line in [
        "git commit -m 'fix(cart): sum' -m 'More words.'",
        "git commit --amend --no-edit",
        "git switch -c fix/sum-2",
        "git switch main",
        "git checkout -B main",
        "git commit -m 'fixup! fix: sum'",
        "echo x > db/migrations/002.sql",
        "cd legacy && npm i",
    ] {
        world.guard(line).is_silent();
    }
}

#[test]
fn branches_understands_negation() {
    let world =
        project(json!([{"id": "own", "command": "git commit", "branches": ["*", "!feat/*"]}]));
    assert_eq!(world.guard("git commit -m a").verdict(), "BLOCK");
    world.git("switch -qc feat/a");
    world.guard("git commit -m a").is_silent();
}

#[test]
fn a_rule_that_can_never_match_is_an_error_that_says_why() {
    for (rule, why) in [
        (json!({"id": "a", "tool": "Bash", "content": "wip"}), "is for MCP tools"),
        (json!({"id": "a", "command": "npm (i|install)"}), "no regular expression"),
        (json!({"id": "a", "path": "src/", "except": "src/"}), "takes back all"),
        (json!({"id": "a", "content": "\u{8}any"}), "in JSON"),
    ] {
        assert_eq!(project(json!([rule])).cli("doctor").says("can never match").says(why).code, 1);
    }
}

#[test]
fn a_script_does_not_slip_past() {
    for (body, told) in [
        ("echo 'let b: any;' >> src/a.ts", Some("no_any")),
        ("echo 'drop table a;' >> db/migrations/001.sql", Some("old_migrations")),
        ("git commit -q --allow-empty -m stuff", Some("conventional")),
        ("echo 'let b = 2;' >> src/a.ts; echo x > db/migrations/002.sql", None),
    ] {
        let world = team();
        world.script("../opaque", body);
        let event = bash("../opaque");
        before(&world, &event);
        world.shell("../opaque").ok();
        match told {
            Some(rule) => drop(after(&world, &event).says("has broken a rule").says(rule)),
            None => after(&world, &event).is_silent(),
        }
    }
}

#[test]
fn doctor_tries_the_examples() {
    team().cli("doctor").says("custom rules: right on 2 examples");
    let wrong = project(
        json!([{"id": "own", "command": "npm ci", "catches": "npm i", "ignores": "npm ci"}]),
    );
    wrong.cli("doctor").says("the rule own does not catch `npm i`").says("own catches `npm ci`");
}

#[test]
fn a_range_of_commits_is_checked_for_ci() {
    let world = team();
    world.git("switch -qc fix/sum");
    world.write("db/migrations/002.sql", "one");
    world.shell("git add -A && git commit -qm 'feat: tax'").ok();
    world.write("db/migrations/002.sql", "two");
    world.shell("git commit -qam 'fix: tax'").ok();
    world.cli("rules --check main..HEAD").ok().says("No breach of 4 rules");

    world.git("branch -m stuff");
    world.write_all(&[("db/migrations/001.sql", "other"), ("src/a.ts", "let a: any;\n")]);
    world.git("commit -qam Stuff");
    let checked = world.cli("rules --check main..HEAD --json");
    let found = checked.json();
    let rules: Vec<&Value> =
        found["breaches"].as_array().unwrap().iter().map(|it| &it["rule"]).collect();
    assert_eq!(rules, ["branch_names", "conventional", "old_migrations", "no_any"]);
    assert_eq!(checked.code, 1);
    assert_ne!(world.cli("rules --check absent..HEAD").says("git knows no commit").code, 0);
}

#[test]
fn a_draft_is_tried_without_being_in_force() {
    let world = project(json!([]));
    let draft =
        json!({"customRules": [{"id": "use_bun", "command": "npm install", "catches": "npm ci"}]});
    world.write("../draft.json", draft.to_string());
    assert_eq!(world.cli("rules --with ../draft.json").says("does not catch `npm ci`").code, 1);
    world.guard("npm install").is_silent();
}
