use harnesskit_effects::Reach;
use harnesskit_hook::{Call, Operation};
use harnesskit_project::config::Config;
use harnesskit_shell::Start;
use serde_json::{Value, json};

use crate::fake::{ENVIRONMENT, FakeFacts, ROOT};
use crate::guard::Guard;

/// Each call, as `SERVER/TOOL` and its arguments, has to match the rule beside it, or none.
#[track_caller]
fn check(config: Value, cases: &[(&str, Value, &str)]) {
    let mut facts = FakeFacts::new();
    facts.file(".env", "KEY=1").file("wipe.sh", "dropdb app").file("../../Documents/a.md", "a");
    let config = Config::of_text(&config.to_string()).unwrap();
    let start = Start::new(ROOT.into(), Some(ROOT.into()), ENVIRONMENT.lookup());
    let mut wrong = Vec::new();
    for (name, arguments, rule) in cases {
        let (server, tool) = name.split_once('/').unwrap();
        let call = Call::of(Operation::Mcp {
            server: server.into(),
            tool: tool.into(),
            arguments: arguments.clone(),
        });
        let verdict = Guard::new(&facts, &config, &start).predicting().judge_call(&call);
        assert_eq!(verdict.footprint.reach, Reach::AnyFile);
        // `tests/it/leaving/` has the cases for that rule.
        let mut rules = verdict.rules();
        rules.retain(|rule| *rule != "remote_write");
        let found = rules.join(" ");
        if found != *rule {
            wrong.push(format!("{name} {arguments}: {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn arguments_are_judged_as_what_they_are() {
    let env = format!("{ROOT}/.env");
    check(
        json!({}),
        &[
            (
                "supabase/execute_sql",
                json!({"project_id": "a", "query": "drop table users"}),
                "database_destroy",
            ),
            (
                "Neon/run_sql_transaction",
                json!({"sqlStatements": ["SELECT 1", "TRUNCATE a"]}),
                "database_destroy",
            ),
            ("shop/query", json!({"query": "DELETE FROM users"}), "database_destroy"),
            ("desktop-commander/start_process", json!({"command": "pkill node"}), "process_kill"),
            ("shell/run_command", json!({"command": ["sh", "wipe.sh"]}), "database_destroy"),
            ("aws/call_aws", json!({"cli_command": "aws s3 rb s3://a"}), "infra_destroy"),
            (
                "gcloud/run_gcloud_command",
                json!({"args": ["projects", "delete", "a"]}),
                "infra_destroy",
            ),
            ("ssh/exec", json!({"command": "rm -rf /var/www"}), "rm_rf_dangerous"),
            ("ide/executeCode", json!({"code": "cur.execute('DROP TABLE a')"}), "database_destroy"),
            ("filesystem/read_text_file", json!({"path": env}), "secret_read"),
            (
                "filesystem/read_multiple_files",
                json!({"paths": ["README.md", ".env"]}),
                "secret_read",
            ),
            ("filesystem/write_file", json!({"path": env, "content": ""}), "env_write"),
            (
                "filesystem/edit_file",
                json!({"path": env, "edits": [{"oldText": "1", "newText": "2"}]}),
                "env_write",
            ),
            ("filesystem/move_file", json!({"source": env, "destination": "/tmp/a"}), "env_write"),
            ("tools/delete_directory", json!({"path": "/home/dev/Documents"}), "rm_rf_dangerous"),
            ("vault/read_secret", json!({"path": "app"}), "secret_read"),
            (
                "http/request",
                json!({"method": "delete", "url": "https://example.com/users/1"}),
                "remote_delete",
            ),
            ("api/graphql", json!({"query": "mutation { projectDelete(id: 1) }"}), "remote_delete"),
        ],
    );
}

#[test]
fn a_name_says_what_is_deleted() {
    let deletes = [
        ("neon/delete_project", json!({})),
        ("claude_ai_Supabase/reset_branch", json!({})),
        ("mongodb/drop-database", json!({})),
        ("mongodb/delete-many", json!({"filter": {}})),
        ("cloudflare/r2_bucket_delete", json!({})),
        ("atlassian/deleteJiraIssue", json!({})),
        ("kubernetes/kubectl_delete", json!({"resourceType": "namespace"})),
        ("host/manage_volume", json!({"action": "remove"})),
    ];
    check(json!({}), &deletes.map(|(name, arguments)| (name, arguments, "remote_delete")));
}

#[test]
fn reading_creating_and_small_things_pass() {
    let harmless = [
        ("supabase/execute_sql", json!({"query": "DELETE FROM a WHERE id = 1"})),
        ("supabase/search_docs", json!({"query": "drop table cascade"})),
        ("context7/query-docs", json!({"query": "DROP TABLE syntax"})),
        ("notes/query", json!({"query": "truncate long text"})),
        ("postgres/explain_query", json!({"sql": "DELETE FROM a"})),
        ("github/create_issue", json!({"title": "delete all", "body": "rm -rf /"})),
        ("github/delete_file", json!({"repo": "a", "path": "/a.md"})),
        ("github/get_file_contents", json!({"repo": "a", "path": "/.env"})),
        ("github/get_secret_scanning_alert", json!({})),
        ("github/delete_pending_pull_request_review", json!({})),
        ("linear/delete_comment", json!({})),
        ("jira/remove_label_from_project", json!({})),
        ("drive/list_deleted_files", json!({})),
        ("mongodb/delete-many", json!({"filter": {"age": 3}})),
        ("kubernetes/kubectl_delete", json!({"resourceType": "pod"})),
        ("memory/delete_entities", json!({})),
        ("ui/drag_and_drop", json!({})),
        (
            "playwright/browser_evaluate",
            json!({"function": "() => fetch('/a/1', {method: 'DELETE'})"}),
        ),
        ("e2b/run_code", json!({"code": "shutil.rmtree('/home/user')"})),
        ("lisp/run_command", json!({"command": "(print 'a"})),
        ("odd/run", json!([1, null])),
    ];
    check(json!({}), &harmless.map(|(name, arguments)| (name, arguments, "")));
}

#[test]
fn custom_rules_and_exceptions_name_a_tool() {
    let config = json!({
        "customRules": [
            {"id": "refunds", "tool": "mcp__stripe__*refund*"},
            {"id": "live", "tool": "deploy_*", "content": "^prod"},
        ],
        "exceptions": [{"rule": "remote_delete", "command": "mcp__neon__delete_branch"}],
    });
    check(
        config,
        &[
            ("Stripe/create_refund", json!({}), "refunds"),
            ("stripe/list_customers", json!({}), ""),
            ("host/deploy_site", json!({"target": {"name": "production"}}), "live"),
            ("host/deploy_site", json!({"target": "preview"}), ""),
            ("neon/delete_branch", json!({}), ""),
            ("neon/delete_project", json!({}), "remote_delete"),
        ],
    );
}
