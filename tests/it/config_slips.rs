//! A slip in the config costs one entry, and never loosens anything.

use serde_json::{Value, json};

use crate::support::{World, bash};

const CONFIG: &str = ".harnesskit/config.json";
const LOCAL: &str = ".harnesskit/config.local.json";

fn strict() -> Value {
    json!({
        "preset": "advanced",
        "overrides": {"guardrails": {"sudo": "BLOCK", "npm_publish": "ASK"}},
        "locked": ["sudo"],
        "protectedBranches": ["main"],
        "checkpointExclude": ["private/"],
        "customRules": [{"id": "no_yarn", "command": "yarn"}, {"id": "no_bun", "command": "bun"}],
        "exceptions": [{"rule": "no_yarn", "command": "yarn --version"}],
    })
}

/// The user's own layer tries to lift the locked rule.
fn team() -> World {
    let world = World::with(&[("a.txt", "a\n")]);
    world.write(LOCAL, r#"{"overrides": {"guardrails": {"sudo": "PASS"}}}"#);
    world
}

fn verdicts(world: &World) -> [&'static str; 7] {
    [
        "sudo ls",
        "npm publish",
        "git commit -am x",
        "yarn add a",
        "bun x",
        "yarn --version",
        "git commit --dry-run -h",
    ]
    .map(|command| world.guard(command).verdict())
}

fn intended() -> [&'static str; 7] {
    let world = team();
    world.write(CONFIG, strict().to_string());
    let all = verdicts(&world);
    assert_eq!(
        [all[0], all[1], all[3], all[4], all[5]],
        ["BLOCK", "ASK", "BLOCK", "BLOCK", "PASS"]
    );
    all
}

/// Whether `harnesskit undo` has a copy of a file in the excluded folder after a call has deleted it.
fn copies_excluded_file(world: &World) -> bool {
    world.write("private/key.txt", "Not to be copied.\n");
    world.guard("sh tidy");
    std::fs::remove_file(world.root.join("private/key.txt")).unwrap();
    world.hook("session-log", &bash("sh tidy"));
    world.cli("undo --path private/key.txt --yes");
    world.has("private/key.txt")
}

#[test]
fn comments_and_trailing_commas_are_read_and_stay() {
    let world = team();
    let text = format!("{:#}", strict())
        .replace("\n}", ",\n  // The team's.\n}")
        .replace("\"main\"", "\"main\", /* why */");
    world.write(CONFIG, &text);
    assert_eq!(verdicts(&world), intended());
    world.guard("ls").is_silent();
    for line in ["init --minimal", "allow no_bun 'bun -v' --why x --yes", "init --full"] {
        world.cli(line).ok();
        assert!(world.read(CONFIG).contains("// The team's."), "{line}");
    }
    assert_eq!(world.guard("bun -v").verdict(), "PASS");
}

#[test]
fn a_bad_entry_costs_no_other_even_in_a_file_that_was_never_good() {
    let intended = intended();
    for (list, entry) in [
        ("exceptions", json!({"rule": "no_bun", "command": "bun x", "until": "01/03/2027"})),
        ("customRules", json!({"id": "a", "comand": "make"})),
        ("customRules", json!({"id": "a", "content": "("})),
        ("locked", json!("sudoo")),
        ("checkpointExclude", json!(7)),
    ] {
        let (world, mut config) = (team(), strict());
        config[list].as_array_mut().unwrap().insert(0, entry);
        config["limitz"] = json!({});
        world.write(CONFIG, config.to_string());
        assert_eq!(verdicts(&world), intended, "{config}");
        assert!(!copies_excluded_file(&world), "{config}");
    }
    assert!(copies_excluded_file(&World::configured(json!({}))));
}

#[test]
fn what_a_slip_has_taken_out_holds_as_it_was() {
    let intended = intended();
    let good = format!("{:#}", strict());
    for (right, wrong) in [
        ("\"overrides\"", "\"overides\""),
        ("\"guardrails\"", "\"guardrail\""),
        ("\"protectedBranches\"", "\"protectedBranchs\""),
        ("\"checkpointExclude\"", "\"checkpointExcludes\""),
        ("\"npm_publish\"", "\"npm_publis\""),
        ("\"ASK\"", "\"ask me\""),
        ("\"advanced\"", "\"advnced\""),
        ("\"command\": \"bun\"", "\"comand\": \"bun\""),
        ("\"id\": \"no_bun\"", "\"name\": \"no_bun\""),
        (
            "  \"preset\": \"advanced\",",
            "<<<<<<< HEAD\n\"preset\": \"advanced\",\n=======\n>>>>>>> topic",
        ),
        ("\"locked\"", "\"lockedRules\""),
        ("\"customRules\"", "\"rules\""),
        ("\"guardrails\"", "\"actions\""),
        (
            &good,
            &good
                .replacen("    }\n  },", "    },", 1)
                .replace(",\n  \"exceptions\"", "},\n  \"exceptions\""),
        ),
        (&good, ""),
        (&good, &good[..good.len() / 2]),
    ] {
        let world = team();
        world.write(CONFIG, &good);
        world.guard("ls").is_silent();
        world.write(CONFIG, good.replace(right, wrong));
        world.guard("ls").says(".harnesskit/config.json:");
        world.guard("ls").is_silent();
        assert_eq!(verdicts(&world), intended, "{wrong}");
        assert!(!copies_excluded_file(&world), "{wrong}");
        // Once it is mended, nothing of the older state is left.
        world.write(CONFIG, r#"{"preset": "advanced"}"#);
        world.guard("bun x").is_silent();
    }
}

#[test]
fn a_file_that_no_hook_has_seen_whole_falls_back_on_its_commit_or_on_the_strictest() {
    let world = team();
    world.write(CONFIG, strict().to_string());
    world.git("add .harnesskit/config.json; commit -qm config");
    world.write(CONFIG, "<<<<<<< HEAD\n");
    world.guard("ls").says("merge conflict").says("last good state");
    assert_eq!(verdicts(&world), intended());

    let world = team();
    world.write(CONFIG, format!("# Ours.\n{:#}}}", strict()));
    assert_eq!(world.guard("sudo ls").says("beginner preset").verdict(), "BLOCK");
    assert_eq!(world.guard("bun x").verdict(), "BLOCK");
    assert!(!copies_excluded_file(&world));
    assert_eq!(world.guard("echo '{}' > .harnesskit/config.json").verdict(), "ASK");
}

#[test]
fn each_slip_is_named_with_its_line() {
    let mut told = String::new();
    for text in [
        "{\n\"preset\": \"begginer\"}",
        "{\"overrides\": {\"guardrails\": {\n\"git_push_forse\": \"BLOCK\"}}}",
        "{\"overrides\": {\"guardrails\": {\n\"sudo\": \"DENY\"}}}",
        "{\n\"protectedBranchs\": [\"main\", \"next\"]}",
        "{\n\"guardrails\": {}}",
        "{\"customRules\": [\n{\"id\": \"a\", \"content\": \"(\"},\n{\"id\": \"b\"}]}",
        "{\"exceptions\": [\n{\"rule\": \"sudo\", \"command\": \"sudo ls\", \"until\": \"soon\"}]}",
        "{\n\"checksOutsideSandbox\": true}",
        "{\n\"schemaVersion\": \"4.0\"}",
        "{\n\"preset\": ",
        "",
    ] {
        let world = World::with(&[]);
        world.write(CONFIG, text);
        let harmless = world.guard("ls");
        assert_eq!(harmless.verdict(), "PASS");
        told += harmless.json()["systemMessage"].as_str().unwrap();
        told += "\n\n";
    }
    insta::assert_snapshot!(told);
}

#[test]
fn an_edit_keeps_a_lone_item_and_changes_the_key_that_counts() {
    let world = World::with(&[]);
    let text = r#"{"preset": "advanced", "exceptions": {"rule": "sudo", "command": "sudo id"}, "preset": "advanced"}"#;
    world.write(CONFIG, text);
    world.cli("allow sudo 'sudo ls' --why x --yes").ok();
    world.cli("init --preset beginner").ok();
    let verdicts = ["sudo id", "sudo ls", "npm publish"].map(|line| world.guard(line).verdict());
    assert_eq!(verdicts, ["PASS", "PASS", "BLOCK"]);

    world.write(CONFIG, "// Nothing yet.\n");
    world.cli("init").ok();
    assert!(world.read(CONFIG).starts_with("// Nothing yet.\n{"));
}
