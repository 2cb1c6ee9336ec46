//! Layers, the user's own rules and exceptions, and configs that are broken.

use serde_json::json;

use crate::support::World;

const CONFIG: &str = ".harnesskit/config.json";

#[test]
fn later_layers_win_and_check_names_the_file() {
    let world = World::configured(json!({"preset": "advanced"}));
    assert_eq!(world.guard("npm publish").verdict(), "PASS");
    for (file, action) in [
        ("../../.config/harnesskit/config.json", "WARN"),
        (CONFIG, "BLOCK"),
        (".harnesskit/config.local.json", "ASK"),
    ] {
        world
            .write(file, json!({"overrides": {"guardrails": {"npm_publish": action}}}).to_string());
        assert_eq!(world.guard("npm publish").verdict(), action);
    }
    insta::assert_snapshot!(world.cli("check 'cd web && env CI=1 npm publish > out.txt'").ok().out);
    assert_eq!(
        world.cli("check --json 'npm publish'").json()["matches"][0]["setBy"],
        ".harnesskit/config.local.json"
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = World::configured(json!({}));
    let text = "\u{feff}{\r\n\"preset\": \"Advanced\",\r\n\"overrides\": {\"guardrails\": {\"SUDO\": \"warn\"}}}\r\n";
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        world.write(CONFIG, bytes);
        assert_eq!(world.guard("sudo ls").verdict(), "WARN");
        world.guard("npm publish").is_silent();
    }
}

#[test]
fn custom_rules_match_commands_paths_and_content() {
    let world = World::configured(json!({"destinations": ["vercel*"], "customRules": [
        {"id": "prod_deploy", "command": "vercel --prod", "action": "BLOCK", "why": "CI deploys.", "instead": "Open a pull request."},
        {"id": "prod_db", "command": "migrate up --env prod", "action": "ASK"},
        {"id": "generated", "path": "src/gen/**", "action": "ASK"},
        {"id": "no_debugger", "path": "*.ts", "content": "\\bdebugger\\b", "action": "WARN"},
        {"id": "main_push", "command": "git push", "branches": ["main", "release/*"]},
    ]}));
    world.write("src/gen/api.ts", "");
    world.git("add -A; commit -qm gen");
    insta::assert_snapshot!(world.guard("timeout 60 npx vercel@latest deploy --prod").err);
    for (command, verdict) in [
        ("echo 'vercel --prod'; vercel deploy", "PASS"),
        ("migrate up app --env=prod", "ASK"),
        ("migrate up --env dev", "PASS"),
        ("sed -i s/a/b/ src/gen/api.ts", "ASK"),
        ("rm -rf src", "ASK"),
        ("cat src/gen/api.ts", "PASS"),
        ("echo 'debugger;' >> a.ts", "WARN"),
        ("echo 'debuggers' >> a.ts; echo debugger >> a.md", "PASS"),
        ("git -C . push", "BLOCK"),
        ("git stash push", "PASS"),
        ("git switch -c topic && git push", "PASS"),
    ] {
        assert_eq!(world.guard(command).verdict(), verdict, "{command}");
    }
}

#[test]
fn an_exception_lifts_one_rule_for_one_command() {
    let world = World::configured(json!({"preset": "beginner"}));
    let allow = "allow sudo 'sudo systemctl restart nginx' --why 'Local proxy.' --until 2999-01-01";
    assert_eq!(world.cli(allow).says("--yes").code, 1);
    world.cli(&format!("{allow} --dry-run")).ok().says("+");
    assert_eq!(world.guard("sudo systemctl restart nginx").verdict(), "BLOCK");
    world.cli(&format!("{allow} --yes")).ok();
    world.cli(&format!("{allow} --yes")).ok();
    let entry = json!({"rule": "sudo", "command": "sudo systemctl restart nginx", "why": "Local proxy.", "by": "Dev", "until": "2999-01-01"});
    assert_eq!(world.read_json(CONFIG)["exceptions"], json!([entry]));
    world.guard("ls && sudo  systemctl restart 'nginx'").is_silent();
    for command in [
        "sudo systemctl restart nginx && sudo reboot",
        "sudo systemctl restart nginx db",
        "sudo systemctl restart nginx > .env",
    ] {
        assert_eq!(world.guard(command).verdict(), "BLOCK", "{command}");
    }
    world.cli("allow secret_read 'Read .env.test' --why Dummies. --scope local -y").ok();
    world.hook("guardrails", &json!({"tool_name": "Read", "tool_input": {"file_path": world.root.join(".env.test")}})).is_silent();
    world.write(CONFIG, world.read(CONFIG).replace("2999", "2001"));
    assert_eq!(world.guard("sudo systemctl restart nginx").verdict(), "BLOCK");
    world.cli("rules").says("expired after 2001-01-01");
}

#[test]
fn allow_refuses_what_would_not_work() {
    let world = World::configured(json!({}));
    let refusals = [
        "sudoo 'sudo ls'",
        "sudo 'sudo ls && ls'",
        "sudo 'sudo ls' --until 2001-01-01",
        "sudo 'sudo x --token abc'",
    ];
    insta::assert_snapshot!(
        refusals.map(|args| world.cli(&format!("allow {args} --why x -y")).err).concat()
    );
    assert_eq!(world.read_json(CONFIG), json!({}));
}

#[test]
fn rules_lists_the_matrix() {
    let world = World::configured(
        json!({"preset": "beginner", "overrides": {"guardrails": {"npm_publish": "ASK"}}, "protectedBranches": ["main"]}),
    );
    insta::assert_snapshot!(world.cli("rules").ok().out);
    assert_eq!(world.cli("rules --json").json()["rules"][0]["action"], "BLOCK");
}

#[test]
fn an_exception_for_a_command_that_the_rule_does_not_match_is_pointed_out() {
    let world = World::configured(json!({"preset": "beginner"}));
    world.cli("allow sudo 'sudo make install' --why Mine. --yes").ok().never_says("does not match");
    world.cli("allow sudo 'make install' --why Mine. --yes").ok().says("does not match");
}

#[test]
fn common_slips_are_answered_with_the_right_form() {
    let world = World::configured(json!({"limits": {"snapshotMegabytes": 0}}));
    world.cli("doctor").says("nothing is saved for `harnesskit undo`");
    world.cli("allow sudo 'sudo ls' --why x --until tomorrow").says("YYYY-MM-DD");
    world.cli("log --rule zzz").says("use one of").never_says("did you mean");
    world.write(".harnesskit/config.json", r#"{"commands": {"test": "make test"}}"#);
    world.cli("rules").says(r#""commands": {".": {"test""#);
}
