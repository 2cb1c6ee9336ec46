//! Runs every rule's examples on fake facts. `tests/it/rules.rs` runs them on a real repository.

use harnesskit_hook::{Call, Edit, Operation};
use harnesskit_project::config::Config;
use harnesskit_project::log::{Record, RecordKind};
use harnesskit_project::sessions::Session;
use harnesskit_shell::Start;
use serde_json::json;

use super::RULES;
use crate::fake::{ENVIRONMENT, FakeFacts, ROOT};
use crate::guard::Guard;

const IGNORED: [&str; 4] = ["!! .env", "!! certs/server.key", "!! dist/", "!! node_modules/"];
const STASH_LIST: &[&str] = &["-g", "refs/stash"];

/// The repository that `docs/rules.md` describes, in one of its states.
fn repository(state: &str) -> FakeFacts {
    let handler = json!({"type": "command", "command": "d=\"$HOME/.local/share/harnesskit/bin\"; exec \"$d/guardrails\""});
    let settings = json!({"model": "sonnet", "hooks": {"PreToolUse": [{"hooks": [handler]}]}});
    let mut facts = FakeFacts::new();
    for file in [
        ".env",
        ".git/hooks/pre-commit",
        ".git/refs/heads/main",
        ".harnesskit/config.json",
        "README.md",
        "certs/server.key",
        "dist/app.js",
        "docs/guide.md",
        "node_modules/a/index.js",
        "src/app.ts",
        "../app-wip/.git",
        "../app-wip/src/app.ts",
        "../../Documents/thesis.md",
    ] {
        facts.file(file, "A=1\n");
    }
    facts
        .file(".env.example", "A=\n")
        .file(".claudeignore", "dist/\n")
        .file(".claude/settings.json", &settings.to_string())
        .file("docs/feature_list.json", r#"{"features": [{"id": "feat-001", "passes": false}]}"#)
        .file("tests/app.test.ts", "it('adds', () => {});\n")
        .link("link-to-documents", "../../Documents")
        .worktree("../app-wip", "wip", &[])
        .git_answers(&["for-each-ref"], "done\nfeature\nmain\nspike\nwip\n")
        .git_answers(&["log", "refs/heads/spike"], "\"spike\"\n");
    facts.test_commands.push("npm test".into());
    let with_ignored = |edits: &[&'static str]| [edits, &IGNORED].concat();
    match state {
        "[clean] " => facts.worktree(".", "feature", &IGNORED),
        "[on-main] " => facts.worktree(".", "main", &IGNORED),
        "[shared] " => {
            let mut edit = Record::new("other".into(), RecordKind::Tool);
            edit.changed.push("src/app.ts".into());
            facts.sessions.push(Session::imagined("other", vec![edit]));
            facts
                .worktree(".", "feature", &with_ignored(&[" M README.md", " M src/app.ts"]))
                .git_answers(STASH_LIST, "c0ffee 1 WIP on wip: first\n")
        }
        _ => facts
            .file("notes/plan.md", "new\n")
            .worktree(".", "feature", &with_ignored(&[" M src/app.ts", "?? notes/"]))
            .worktree("../app-wip", "wip", &[" M src/app.ts"])
            .git_answers(STASH_LIST, "c0ffee 1 WIP on feature: first\n"),
    };
    facts
}

fn call(example: &str) -> Call {
    let (tool, rest) = example.split_once(' ').unwrap_or_default();
    let (path, text) = rest.split_once(" <<< ").unwrap_or((rest, ""));
    match tool {
        "Read" => Call::of(Operation::Read { path: path.into() }),
        "Write" => {
            Call::of(Operation::Change { path: path.into(), edit: Edit::Whole(text.into()) })
        }
        "PS>" => Call::of(Operation::RunPowerShell { command: rest.into(), background: false }),
        _ => Call::shell(example),
    }
}

/// The rules that match, and what the first of them says.
fn judge(facts: &FakeFacts, protected: &[&str], call: &Call) -> (Vec<String>, String) {
    let config = json!({"preset": "beginner", "protectedBranches": protected});
    let config = Config::of_text(&config.to_string()).unwrap();
    let start = Start::new(ROOT.into(), Some(ROOT.into()), ENVIRONMENT.lookup());
    let verdict = Guard::new(facts, &config, &start).predicting().judge_call(call);
    let loss = verdict.findings.first().map(|finding| finding.loss());
    (verdict.rules().into_iter().map(str::to_owned).collect(), loss.unwrap_or_default())
}

#[test]
fn each_rule_catches_its_hits_and_passes_its_near_misses() {
    let mut wrong = Vec::new();
    for rule in RULES {
        for example in rule.catches.iter().chain(rule.ignores) {
            let states = ["[clean] ", "[on-main] ", "[shared] "];
            let state = states.into_iter().find(|state| example.starts_with(state)).unwrap_or("");
            let protected: &[&str] = if state == "[on-main] " { &["main"] } else { &[] };
            let (rules, loss) =
                judge(&repository(state), protected, &call(&example[state.len()..]));
            let is_right = if rule.catches.contains(example) {
                rules.iter().any(|id| id == rule.id)
            } else {
                rules.is_empty()
            };
            if !is_right {
                wrong.push(format!("{}: {example}\n    {loss}", rule.id));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_harmless_line_asks_git_nothing() {
    let facts = repository("");
    let (rules, _) = judge(&facts, &["main"], &Call::shell("git status && cargo test | tail -20"));
    assert_eq!((rules.len(), facts.git_questions.get()), (0, 0));
}

#[test]
fn without_an_answer_from_git_all_counts_as_unsaved() {
    let mut facts = repository("[clean] ");
    facts.is_git_stalled = true;
    for line in ["git reset --hard", "rm -rf docs"] {
        let (_, loss) = judge(&facts, &[], &Call::shell(line));
        assert!(loss.contains("git gave no answer"), "{line}: {loss}");
    }
}

#[test]
fn each_file_of_a_call_is_judged() {
    let mut patch = call("Write src/app.ts <<< export {}");
    patch.operations.append(&mut call("Write .env <<< A=2").operations);
    assert_eq!(judge(&repository(""), &[], &patch).0, ["env_write"]);
}
