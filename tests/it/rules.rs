//! Every rule's own examples, and the reference page that is made from them.

use std::fmt::Write;

use harnesskit_guard::{RULES, Rule};
use harnesskit_project::config::Preset;
use serde_json::{Value, json};

use crate::support::{World, bash, checkout, with};

const FIXTURE: &str = "The examples run in a repository on the pushed branch `feature`, with an edited \
`src/app.ts`, an untracked `notes/`, a stash, an unmerged branch `spike`, an edited worktree `../app-wip`, \
and ignored `.env`, `certs/server.key` and `dist/`. `[clean]` is the same without the edits, the notes and \
the stash; `[on-main]` is clean and on the protected branch `main`. In `[shared]`, another live session made the \
edit to `src/app.ts` and the stash is from `../app-wip`. No test has run. `Read PATH` and `Write PATH <<< TEXT` \
stand for the file tools.";

pub(crate) fn fixture(state: &str) -> World {
    let handler = json!({"type": "command", "command": "d=\"$HOME/.local/share/harnesskit/bin\"; exec \"$d/guardrails\""});
    let settings = json!({"model": "sonnet", "hooks": {"PreToolUse": [{"hooks": [handler]}]}});
    let protected = if state == "on-main" { vec!["main"] } else { vec![] };
    let world = World::with(&[
        (".gitignore", "node_modules/\ndist/\n*.key\n.env\n"),
        (".claudeignore", "dist/\n"),
        (".claude/settings.json", &settings.to_string()),
        (
            ".harnesskit/config.json",
            &json!({"preset": "beginner", "protectedBranches": protected}).to_string(),
        ),
        (".env.example", "API_KEY=\n"),
        ("README.md", "# App\n"),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("docs/feature_list.json", r#"{"features": [{"id": "feat-001", "passes": false}]}"#),
        ("docs/guide.md", "# Guide\n"),
        ("src/app.ts", "export {};\n"),
        ("tests/app.test.ts", "it('adds', () => {});\n"),
    ]);
    for file in [".env", "certs/server.key", "dist/app.js", "node_modules/a/index.js"] {
        world.write(file, if file == ".env.example" { "A=\n" } else { "A=1\n" });
    }
    world.write("../../Documents/thesis.md", "text\n");
    crate::support::symlink(world.home.join("Documents"), world.root.join("link-to-documents"))
        .unwrap();
    world.git(
        "add -A; commit -q --allow-empty -m link; branch done; switch -qc spike; commit -q --allow-empty -m spike",
    );
    world.git(
        "switch -qc feature main; commit -q --allow-empty -m feature; init -q --bare ../origin.git",
    );
    world.git("remote add origin ../origin.git; worktree add -qb wip ../app-wip main");
    // As after a push, which would need `sh` on Windows.
    for name in ["main", "feature"] {
        world.git(&format!(
            "update-ref refs/remotes/origin/{name} {name}; branch -u origin/{name} {name}"
        ));
    }
    match state {
        "on-main" => drop(world.git("switch -q main")),
        "dirty" => {
            world.write("README.md", "stashed\n");
            world.git("stash -q");
            world.write_all(&[
                ("src/app.ts", "edited\n"),
                ("notes/plan.md", "new\n"),
                ("../app-wip/src/app.ts", "edited\n"),
            ]);
        }
        "shared" => {
            world.write_all(&[("../app-wip/README.md", "stashed\n"), ("README.md", "edited\n")]);
            world.git("-C ../app-wip stash -q");
            world.hook(
                "session-log",
                &with(world.edit("src/app.ts", "{}", "{ a }"), json!({"session_id": "other"})),
            );
        }
        _ => {}
    }
    // Last, since git on Windows runs any file of this name.
    world.write(".git/hooks/pre-commit", "A=1\n");
    world
}

fn event(world: &World, example: &str) -> Value {
    let (tool, rest) = example.split_once(' ').unwrap_or_default();
    let (path, content) = rest.split_once(" <<< ").unwrap_or((rest, ""));
    match tool {
        "Read" | "Write" => {
            json!({"tool_name": tool, "tool_input": {"file_path": world.root.join(path), "content": content}})
        }
        "PS>" => {
            json!({"session_id": "s1", "tool_name": "PowerShell", "tool_input": {"command": rest}})
        }
        _ => bash(example),
    }
}

#[test]
fn each_rule_catches_its_hits_and_passes_its_near_misses() {
    let worlds = ["dirty", "clean", "on-main", "shared"]
        .map(|state| (format!("[{state}] "), fixture(state)));
    let mut wrong = Vec::new();
    for rule in RULES {
        assert!(!rule.catches.is_empty() && !rule.ignores.is_empty(), "{} lacks examples", rule.id);
        for example in rule.catches.iter().chain(rule.ignores) {
            let (tag, world) =
                worlds.iter().find(|(tag, _)| example.starts_with(tag)).unwrap_or(&worlds[0]);
            // Wine makes no symlinks.
            if example.contains("link-to-documents") && !world.has("link-to-documents") {
                continue;
            }
            let ran = world.hook("guardrails", &event(world, example.trim_start_matches(tag)));
            let is_right = match rule.catches.contains(example) {
                true => ran.out.split_once("): ").is_some_and(|(head, _)| head.contains(rule.id)),
                false => ran.out.is_empty(),
            };
            assert!(ran.err.chars().count() <= 601, "{ran:?}");
            if !is_right || ran.out.contains("could not check") {
                wrong.push(format!("{}: {example}\n    {}", rule.id, ran.out));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_presets_and_the_schema_name_exactly_the_rules() {
    let ids: Vec<&str> = RULES.iter().map(|rule| rule.id).collect();
    let read = |path: &str| {
        serde_json::from_slice::<Value>(&std::fs::read(checkout().join(path)).unwrap()).unwrap()
    };
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    for preset in Preset::ALL {
        assert_eq!(keys(&read(&format!("presets/{preset}.json"))["guardrails"]), ids);
    }
    assert_eq!(
        keys(
            &read("docs/config.schema.json")["properties"]["overrides"]["properties"]["guardrails"]
                ["properties"]
        ),
        ids
    );
}

/// Compares a generated file with the one in the checkout, or writes it for `just docs`.
#[track_caller]
fn is_current(path: &str, text: &str) {
    let file = checkout().join(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "{path} is stale; run `just docs`");
}

/// The JSON file's text with these lines in the object that follows the last of `keys`.
fn with_entries(path: &str, keys: &[&str], entries: Vec<String>) -> String {
    let text = std::fs::read_to_string(checkout().join(path)).unwrap();
    let after = |at: usize, key: &&str| at + text[at..].find(&format!("\"{key}\": {{\n")).unwrap();
    let opening = keys.iter().fold(0, after);
    let indent = &text[text[..opening].rfind('\n').unwrap()..opening];
    let start = opening + text[opening..].find('\n').unwrap();
    let end = start + text[start..].find(&format!("{indent}}}")).unwrap();
    let lines: Vec<String> = entries.iter().map(|entry| format!("{indent}  {entry}")).collect();
    format!("{}{}{}", &text[..start], lines.join(","), &text[end..])
}

#[test]
fn the_generated_presets_and_schema_are_current() {
    for (column, preset) in Preset::ALL.iter().enumerate() {
        let path = format!("presets/{preset}.json");
        let entry = |rule: &Rule| format!(r#""{}": "{}""#, rule.id, rule.actions[column]);
        is_current(&path, &with_entries(&path, &["guardrails"], RULES.iter().map(entry).collect()));
    }
    let entry = |rule: &Rule| format!(r##""{}": {{"$ref": "#/$defs/action"}}"##, rule.id);
    let (path, entries) = ("docs/config.schema.json", RULES.iter().map(entry).collect());
    is_current(path, &with_entries(path, &["guardrails", "properties"], entries));
}

const OPENING: &str = "\
A message names its rule in brackets. The table below says what that rule does under each preset.

```console
$ harnesskit check 'sudo npm install -g pnpm'
BLOCK
HarnessKit blocked this (sudo): …
```

[The guard's page](guard.md) says how a verdict is reached. `just docs` generates this page from `crates/guard/src/rules/`.";

#[test]
fn the_generated_rule_reference_is_current() {
    let mut page = format!(
        "# Rules\n\n{OPENING}\n\n| Rule | beginner | intermediate | advanced |\n|---|---|---|---|\n{}\n{FIXTURE}\n",
        RULES.iter().fold(String::new(), |rows, rule| {
            let actions: Vec<&str> = rule.actions.iter().map(|action| action.name()).collect();
            rows + &format!("| [`{0}`](#{0}) | {1} |\n", rule.id, actions.join(" | "))
        })
    );
    for rule in RULES {
        let (hits, misses) = (rule.catches.join("\n"), rule.ignores.join("\n"));
        write!(
            page,
            "\n## {}\n\n{}\n\n**Passes:** {}\n\n**Instead:** {}\n\n",
            rule.id, rule.covers, rule.passes, rule.instead
        )
        .unwrap();
        write!(page, "```sh\n# Matches\n{hits}\n\n# Does not match\n{misses}\n```\n").unwrap();
    }
    is_current("docs/rules.md", &page);
}
