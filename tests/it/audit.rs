use serde_json::{Value, json};

use crate::support::{World, bash, stop};

pub(crate) const LOCAL: &str = ".claude/settings.local.json";
pub(crate) const SHARED: &str = ".claude/settings.json";

fn allowing(rules: &[&str]) -> String {
    format!("{:#}\n", json!({"permissions": {"allow": rules}}))
}

/// Each open finding as its kind and its entry, or else its file.
fn found(world: &World) -> Vec<String> {
    let name = |it: &Value| {
        format!(
            "{} {}",
            it["kind"].as_str().unwrap(),
            it["entry"].as_str().filter(|it| !it.is_empty()).or(it["file"].as_str()).unwrap()
        )
    };
    let all = world.cli("audit --json").ok().json();
    all["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["kind"] != "unexplained")
        .map(name)
        .collect()
}

fn id_of(world: &World, kind: &str) -> Value {
    world.cli("audit --json").json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["kind"] == kind)
        .unwrap()["id"]
        .clone()
}

#[test]
fn saved_approvals_are_flagged_masked_pruned_and_brought_back() {
    let world = World::with(&[(".gitignore", LOCAL)]);
    let original = allowing(&[
        "Bash(TOKEN=fake123 ./ship.sh)",
        "Bash(git status)",
        "Bash(git:*)",
        "Bash(cat <<'EOF'\nnote\nEOF)",
        "Bash(done)",
        "Bash(ls:*)",
        "Bash(ls -la)",
        "Bash(ls *)",
    ]);
    world.write(LOCAL, &original);
    insta::assert_snapshot!(world.cli("audit").ok().out);
    for line in [
        "audit --json",
        "audit --ledger",
        "audit --prune --dry-run",
        "audit --explain 'TOKEN=fake123 ./ship.sh'",
        "insights",
    ] {
        world.cli(line).ok().never_says("fake123");
    }
    assert_eq!(
        (
            world.cli("audit --check").code,
            world.cli("audit --prune").code,
            world.git("status --porcelain --ignored")
        ),
        (1, 1, "!! .claude/\n".into())
    );
    world.cli("audit --prune --yes").ok().never_says("fake123");
    assert_eq!(world.read(LOCAL), allowing(&["Bash(git status)", "Bash(git:*)", "Bash(ls:*)"]));
    world.cli("audit --revert --yes").ok();
    assert_eq!(world.read(LOCAL), original);

    world.cli("audit --prune --yes").ok();
    world.write(
        LOCAL,
        world.read(LOCAL).replace("\"Bash(ls:*)\"", "\"Bash(ls:*)\", \"Bash(make)\""),
    );
    world.cli("audit --revert --yes").ok();
    assert_eq!(world.read_json(LOCAL)["permissions"]["allow"].as_array().unwrap().len(), 9);
}

#[test]
fn each_kind_of_rule_is_told_from_its_look_alikes() {
    let world = World::bare();
    let cases: [(&str, &str, &[&str]); 9] = [
        (
            "runs_anything",
            "allow",
            &[
                "Bash",
                "Bash(python3.12 *)",
                "Bash(.venv/bin/python:*)",
                "Bash(node -e ':*)",
                "Bash(uv run python -m:*)",
                "Bash(npx *)",
                "Bash(npm:*)",
                "Bash(docker exec web:*)",
                "Bash(* --version)",
                "PowerShell(*)",
            ],
        ),
        ("fragment", "allow", &["Bash(fi)", "Bash(for f in a b)", "Bash(do echo:*)", "Bash(D:)"]),
        (
            "one_off",
            "allow",
            &[
                "Bash(kill -9 4091)",
                "Bash(git show 3fa9c01)",
                "Bash(git commit -m \"a b\")",
                "Bash(curl https://example.com/a)",
                "Read(//c/x/$dir/**)",
            ],
        ),
        (
            "secret",
            "allow",
            &["Bash(curl -u dev:hunter2 example.com)", "Bash(API_KEY=abc deploy:*)"],
        ),
        (
            "guard_conflict",
            "allow",
            &["Bash(npm publish:*)", "Bash(git reset --hard:*)", "Bash(terraform destroy)"],
        ),
        (
            "dead_rule",
            "deny",
            &[
                "Write(.env*)",
                "Bash(sudo :* )",
                "Bash(command:rm *)",
                "bash(rm *)",
                "Bash(dd if=:*)",
                "Read(/etc/shadow)",
                "Bash(rm",
                "Bash (rm:*)",
                "Bash(^rm.*)",
                "Delete(*)",
                "Read(**/*.{pem,key})",
                "Read(.env, .env.local)",
                "Read($HOME/.aws/**)",
            ],
        ),
        ("weak_rule", "deny", &["Bash(curl * | sh)", "Bash(rm -rf /*:*)"]),
        (
            "",
            "deny",
            &[
                "Read(.env)",
                "Edit(//etc/**)",
                "Read(/var/**)",
                "Bash(sudo *)",
                "mcp__*",
                "Write",
                "Bash(run_in_background:true)",
            ],
        ),
        (
            "",
            "allow",
            &[
                "Bash(npm run test:*)",
                "Bash(python -m pytest:*)",
                "Bash(node --version *)",
                "Bash(npx tsc *)",
                "Bash(git log * main)",
                "Bash(gh auth status:*)",
                "Bash(TOKEN=$TOKEN ./ship.sh)",
                "Bash(export API_KEY=*)",
                "Bash(cargo test --workspace)",
                "Bash(find:*)",
                "Bash(npm run token:refresh)",
                "Read(src/home/**)",
                "mcp__db__*",
                "WebFetch(domain:*.a.com)",
            ],
        ),
    ];
    world.write("var/data", "");
    for (kind, list, rule) in cases
        .iter()
        .flat_map(|(kind, list, rules)| rules.iter().map(move |rule| (kind, list, rule)))
    {
        world.write(SHARED, json!({"permissions": {*list: [rule]}}).to_string());
        assert_eq!(
            found(&world).iter().map(|it| it.split(' ').next().unwrap()).collect::<String>(),
            *kind,
            "{rule}"
        );
    }
}

#[test]
fn a_wildcard_in_the_middle_covers_only_what_ends_as_it_does() {
    let world = World::bare();
    let covered = ["Bash(git log --stat main)", "Bash(git log -p * main)"];
    let others = ["Bash(git log * main)", "Bash(git log * dev)", "Bash(git log --stat main *)"];
    world.write(SHARED, allowing(&[&covered[..], &others].concat()));
    let mut found = found(&world);
    found.sort();
    assert_eq!(found, covered.map(|rule| format!("subsumed {rule}")));
}

#[test]
fn scopes_are_merged_and_a_shared_rule_never_yields_to_a_private_one() {
    let world = World::bare();
    world.write(
        "../../.claude/settings.json",
        json!({"permissions": {"deny": ["Bash(curl *)"], "allow": ["Bash(make *)", "mcp__db"]}})
            .to_string(),
    );
    world.write(SHARED, json!({"permissions": {"ask": ["Bash(git push *)"], "allow": ["Bash(make docs)", "Bash(curl -s *)", "Bash(go vet)", "Read(src/**)"]}}).to_string());
    world.write(
        LOCAL,
        allowing(&[
            "Bash(go vet)",
            "Bash(git push origin)",
            "mcp__db__query",
            "Read(src/a/**)",
            "Bash(make a && make b > c)",
        ]),
    );
    insta::assert_snapshot!(
        [
            "make a && curl -s x",
            "git push origin",
            "timeout 5 make docs | head",
            "make $(id)",
            "Read(src/a.py)"
        ]
        .map(|it| world.cli(&format!("audit --explain '{it}'")).ok().out)
        .concat()
    );
    let shared = world.read(SHARED);
    world.cli("audit --prune --yes").ok();
    assert_eq!(
        (world.read(SHARED), world.read(LOCAL)),
        (shared, allowing(&["Bash(make a && make b > c)"]))
    );
}

#[test]
fn what_would_fail_the_next_person_is_found() {
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let settings = json!({
        "defaultMode": "plan", "env": {"API_TOKEN": "abcdef123", "MAX_THINKING_TOKENS": "800000", "SSH_KEY_PATH": "~/.ssh/id"},
        "statusLine": {"type": "command", "command": "/home/dev/line.sh"},
        "permissions": {"allow": ["Read(//Users/dev/app/**)"], "read": {"deny": [".env"]}},
        "hooks": {"PreToolUse": hook("\"$CLAUDE_PROJECT_DIR\"/gone.sh"), "Stop": hook("bash ./ok.sh"),
            "PostToolUse": hook("uv run --quiet hooks/gone.py"), "SessionEnd": hook("npx eslint src/a.js"), "preEdit": []},
        "sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false, "excludedCommands": ["docker *", "gh pr view *"]},
    });
    let world = World::with(&[
        (SHARED, &settings.to_string()),
        ("ok.sh", ""),
        (LOCAL, "{\n// mine\n}"),
        ("CLAUDE.md", &"line\n".repeat(201)),
        ("AGENTS.md", "Other rules.\n"),
        (
            ".claude/agents/good.md",
            "\u{feff}---\r\nname: good\r\ndescription: Use it when: tests fail\r\n---\r\nNever git push.\r\n",
        ),
        (".claude/agents/nameless.md", "---\ndescription: x\n---\n"),
        (".claude/skills/push-notifications/SKILL.md", "---\ndescription: x\n---\nSee src.\n"),
        (".claude/skills/open/SKILL.md", "---\nname: open\n"),
        (".claude/skills/ship/SKILL.md", "---\ndescription: x\n---\nRun `git push`.\n"),
        (
            ".claude/skills/deploy/SKILL.md",
            "---\ndisable-model-invocation: true\n---\nRun `git push`.\n",
        ),
    ]);
    insta::assert_snapshot!(found(&world).join("\n"));
    world.cli("audit --json").never_says("abcdef123");

    world.write(LOCAL, r#"{"permissions": {"deny": ["Read(.env)"]}, "permissions": {"deny": []}}"#);
    assert!(found(&world).contains(&"dead_rule permissions".to_owned()));
}

#[test]
fn the_ledger_knows_where_a_rule_came_from_and_how_long_a_finding_is_open() {
    let world = World::configured(json!({}));
    world.write(SHARED, allowing(&["Bash(node *)"]));
    world.hook("session-start", &json!({"session_id": "s1"})).ok();
    world.write(LOCAL, allowing(&["Bash(make *)"]));
    world.hook("session-log", &bash("cd docs && make html")).is_silent();
    world.hook("session-end", &stop()).is_silent();
    world
        .cli("audit --ledger")
        .says("by Dev, in session s1, for cd docs && make html")
        .says("unknown: older than the ledger");

    let ledger = ".harnesskit/audit/ledger.json";
    let id = id_of(&world, "runs_anything");
    let mut json = world.read_json(ledger);
    json["openSince"][id.as_str().unwrap()] = json!("2020-01-01T00:00:00Z");
    world.write(ledger, json.to_string());
    assert!(found(&world).contains(&"neglected Bash(node *)".to_owned()));
    world.cli("insights").says("Remove the allow rule `Bash(node *)`").says("since 2020-01-01");
    world.cli(&format!("audit --accept {id} --why 'Our build needs it.'")).ok();
    // The reason is in a shared file, so it holds without this user's ledger.
    std::fs::remove_file(world.root.join(ledger)).unwrap();
    world.cli("audit --check").ok();
}

#[test]
fn what_init_writes_has_no_finding_and_older_rules_stay_unknown() {
    let package = ("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
    let world = World::with(&[package]);
    world.cli("init --permissions").ok();
    world.cli("audit").says("Bash allows npm (in part)").says("0 open findings");

    let world = World::with(&[package, (SHARED, &allowing(&["Bash(make *)"]))]);
    world.cli("init --permissions").ok();
    world.cli("audit").says("make, npm (in part)").says("The origin of 1 allow rule is unknown");
}

#[test]
fn only_a_long_log_makes_a_rule_unused_and_a_wildcard_narrows_to_its_use() {
    let expired = json!({"rule": "sudo", "command": "sudo ls", "until": "2020-01-01"});
    let world =
        World::configured(json!({"exceptions": [expired, {"rule": "sudo", "command": "sudo id"}]}));
    world.write(
        LOCAL,
        allowing(&[
            "Bash(make *)",
            "Bash(go test *)",
            "Bash(python *)",
            "Bash(git:*)",
            "WebFetch(domain:a.com)",
        ]),
    );
    let fetch =
        json!({"tool_name": "WebFetch", "tool_input": {"url": "https://dev:pw@a.com:8/x?key=1"}});
    world.session(
        "s1",
        &[
            bash("git commit -m \"$(cat <<'E'\na\nE\n)\" && make a"),
            bash("git clean -n"),
            bash("python -m pytest -q | tail"),
            bash("python -c 'print(1)'"),
            fetch,
        ],
    );
    assert!(!found(&world).concat().contains("unused"));
    world.write(".harnesskit/sessions/s0.jsonl", r#"{"v":1,"time":"2020-01-01T00:00:00Z","sessionId":"s0","kind":"tool","tool":"Bash","command":"go test"}"#);
    world.cli("audit --prune --dry-run").says("With --narrow");
    world.cli("audit --prune --narrow --yes").ok();
    assert_eq!(
        world.read(LOCAL),
        allowing(&[
            "Bash(make *)",
            "Bash(python -m pytest *)",
            "Bash(git clean -n)",
            "Bash(git commit *)",
            "WebFetch(domain:a.com)"
        ])
    );
    assert_eq!(
        world.read_json(".harnesskit/config.json")["exceptions"],
        json!([{"rule": "sudo", "command": "sudo id"}])
    );
}

#[test]
fn paths_are_matched_however_they_and_the_project_are_spelt() {
    let mut world = World::bare();
    world.root = world.root.join("2026-01-15/[old]");
    let allow = ["Edit(src/**)", "Read(app/$id.tsx)"];
    let permissions = json!({"allow": allow, "deny": ["Read(config/keys.json)", "Read(~/.netrc)"]});
    world.write(LOCAL, json!({"permissions": permissions}).to_string());
    assert_eq!(found(&world), [""; 0]);
    for call in [
        "cat ./config/keys.json",
        "cat \"src/../config/keys.json\"",
        "cat ~/.netrc",
        "Read(src/../config/keys.json)",
    ] {
        let ran = world.cli(&format!("audit --explain '{call}'"));
        assert!(ran.out.starts_with("deny"), "{call}: {ran:?}");
    }
    world.write(LOCAL, allowing(&["Edit(src/**)", "Edit(src/a/b.py)", "Read(/etc/hosts)"]));
    assert_eq!(found(&world), ["dead_rule Read(/etc/hosts)", "subsumed Edit(src/a/b.py)"]);
}

#[test]
fn a_shared_file_loses_nothing_that_a_teammate_needs() {
    let world = World::with(&[(".gitignore", LOCAL)]);
    let allow = ["Bash(make *)", "Bash(make all && ./check)", "Bash(nvm use 20.11.0)"];
    let env = json!({"GOOGLE_APPLICATION_CREDENTIALS": "./keys/service.json"});
    let shared = json!({"permissions": {"allow": allow}, "env": env}).to_string();
    world.write_all(&[(SHARED, &shared), (LOCAL, &allowing(&["Bash(./check)"]))]);
    assert_eq!(found(&world), ["one_off Bash(nvm use 20.11.0)"]);
    world.cli("audit --prune --yes").ok();
    assert_eq!(world.read(SHARED), shared);
}

#[test]
fn accepting_a_finding_explains_its_rule() {
    let settings = r#"{"permissions": {"allow": ["Bash(awk:*)"]}}"#;
    let world = World::with(&[(".claude/settings.json", settings)]);
    let audit = world.cli("audit --json").says("unexplained").json();
    assert_eq!(audit["findings"][0]["kind"], "runs_anything");
    world.cli(&format!("audit --accept {} --why Reports.", audit["findings"][0]["id"])).ok();
    world.cli("audit").never_says("unexplained");
}

#[test]
fn newer_keys_are_known_and_a_script_behind_an_assignment_is_looked_for() {
    for (command, is_dead) in [
        ("LEVEL=1 ./hooks/gone.sh", true),
        ("A='x y' B=\"$(date +%s)\" python3 hooks/gone.py", true),
        ("d=\"$CLAUDE_PROJECT_DIR/hooks\"; \"$d/gone.sh\"", true),
        ("export D=hooks && env X=1 bash $D/gone.sh", true),
        ("D=hooks; python3 $D/there.py", false),
        ("OUT=hooks/gone.log python3 hooks/there.py", false),
    ] {
        let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": command}]}]});
        let settings = json!({"feedbackDrafts": "off", "disableMcpEvents": true, "disableDirectMcpSkills": true, "hooks": hooks});
        let world = World::with(&[(SHARED, &settings.to_string()), ("hooks/there.py", "")]);
        let ran = world.cli("audit").never_says("does not read this key");
        assert_eq!(ran.out.contains("which is missing"), is_dead, "{command}: {}", ran.out);
    }
}
