//! What `init` leaves in a project, and what `uninstall --purge` takes away.

use serde_json::json;

use crate::support::{World, bash, run};

const SETTINGS: &str = ".claude/settings.json";

#[test]
fn a_minimal_set_up_has_guard_and_undo_alone_until_it_is_made_full() {
    let world = World::with(&[("pyproject.toml", "[tool.ruff]\n")]);
    world.cli("init --minimal --preset beginner").ok();
    let added = "?? .claude/settings.json\n?? .gitignore\n?? .harnesskit/.gitignore\n?? .harnesskit/config.json\n";
    assert_eq!(world.git("status --porcelain -uall"), added);
    assert!(
        !world.read(SETTINGS).contains("post-edit") && !world.read(SETTINGS).contains("pre-commit")
    );
    assert_eq!(world.cli("status --json").json()["checks"], json!([]));
    assert_eq!(world.cli("init --json").ok().json()["changes"], json!([]));
    assert_eq!(world.guard("git push --force").verdict(), "BLOCK");

    world.cli("init --full").ok();
    assert!(world.has("CLAUDE.md") && world.read(SETTINGS).contains("post-edit"));
    assert_eq!(
        world.read_json(".harnesskit/config.json"),
        json!({"schemaVersion": "3.0", "preset": "beginner"})
    );
}

#[test]
fn a_local_set_up_stays_out_of_git_when_its_instructions_are_followed() {
    let world = World::with(&[]);
    world.cli("init --scope local").ok();
    world.cli("feature add Cart").ok();
    world.cli("feature start feat-001").ok();
    world.write("progress/claude-progress.txt", "Notes.\n");
    world.session("s1", &[bash("ls")]);
    world.cli("report").ok();
    assert_eq!(world.git("status --porcelain"), "");

    world.cli("init").ok().never_says("Git ignores");
    assert!(world.git("status --porcelain").contains("?? docs/"));
}

#[test]
fn init_names_the_team_files_that_git_ignores() {
    let world = World::with(&[(".gitignore", ".claude/*\n")]);
    world.cli("init --require").ok().says("git add -f .claude/settings.json\n");
    world.git("add -f .claude/settings.json");
    assert_eq!(world.cli("init --json").json()["ignoredByGit"], json!([]));
}

#[test]
fn git_learns_how_to_merge_notes_and_features_and_forgets_it_again() {
    let world = World::with(&[(".gitattributes", "*.png binary\n")]);
    world.cli("init").ok();
    assert_eq!(world.git("config merge.harnesskit.driver"), "harnesskit feature merge %O %A %B\n");
    let attributes =
        world.git("check-attr merge progress/claude-progress.txt docs/feature_list.json");
    assert!(attributes.contains("merge: union") && attributes.contains("merge: harnesskit"));
    world.git("remote add origin ../elsewhere");
    world.cli("uninstall --yes").ok();
    assert_eq!(world.read(".gitattributes"), "*.png binary\n");
    assert!(!world.read(".git/config").contains("harnesskit"));
    assert_eq!(world.git("remote get-url origin"), "../elsewhere\n");
}

#[test]
fn purge_shows_the_data_first_and_spares_all_else() {
    let world = World::with(&[("docs/guide.md", "Mine.\n")]);
    let before = world.tree();
    world.cli("init").ok();
    world.write("secret.md", "Only in a checkpoint.\n");
    world.guard("rm secret.md");
    std::fs::remove_file(world.root.join("secret.md")).unwrap();
    world.hook("session-log", &bash("rm secret.md")).ok();
    std::os::unix::fs::symlink("../docs", world.root.join(".harnesskit/backup")).unwrap();

    world
        .cli("uninstall --purge --dry-run")
        .ok()
        .says("docs/feature_list.json")
        .says("checkpoints");
    assert_eq!(world.cli("uninstall --purge").says("--yes").code, 1);
    assert!(world.has(SETTINGS) && world.has(".harnesskit/sessions"));
    world.cli("uninstall --purge --yes").ok();
    assert_eq!(world.tree(), before);
    assert_eq!(world.shell("grep -rl 'Only in a checkpoint' ~/.local/state").out, "");
    world.cli("undo --list").never_says("secret.md");
}

#[test]
fn the_handlers_of_release_0_5_are_upgraded_and_keep_require() {
    let refusing = "|| { echo 'This project requires HarnessKit. Install it, then run `harnesskit init`.' >&2; exit 2; }; exec \\\"$d/guardrails";
    let old = include_str!("../formats/hooks-0.5.json").replacen(
        "|| exit 0; exec \\\"$d/guardrails",
        refusing,
        1,
    );
    let (world, fresh) = (World::with(&[(SETTINGS, &old)]), World::with(&[]));
    world.cli("init").ok();
    fresh.cli("init --require").ok();
    assert_eq!(world.read_json(SETTINGS), fresh.read_json(SETTINGS));

    let guard = world.read_json(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].clone();
    let teammate = run(
        world.command("sh").args(["-c", guard.as_str().unwrap()]).env("HOME", &world.root),
        b"{}",
    );
    assert_eq!(teammate.says("install.sh init").code, 2);
}

#[test]
fn an_init_that_stops_half_way_can_be_taken_back() {
    let theirs = "{\"model\":   \"opus\"}";
    let world =
        World::with(&[(SETTINGS, theirs), ("package.json", r#"{"scripts": {"test": "x"}}"#)]);
    // A file in a folder's place makes one of the last writes fail.
    world.write("docs", "");
    assert_eq!(world.cli("init --permissions").code, 1);
    assert!(world.read(SETTINGS).contains("Bash(npm test)"));
    world.cli("uninstall --yes").ok();
    assert_eq!(world.read(SETTINGS), theirs);
}

#[test]
fn a_set_up_without_the_prompt_handlers_is_told_to_run_init_again() {
    for (client, file, event, fault) in [
        ("claude", SETTINGS, "UserPromptSubmit", "as an earlier release did it"),
        ("claude", SETTINGS, "Interrupt", "as an earlier release did it"),
        ("codex", ".codex/hooks.json", "Interrupt", "outdated"),
        ("gemini", ".gemini/settings.json", "BeforeAgent", "outdated"),
        ("copilot", ".github/hooks/harnesskit.json", "UserPromptSubmit", "outdated"),
    ] {
        let (world, init) = (World::with(&[]), format!("init --agent {client}"));
        world.cli(&init).ok();
        let mut earlier = world.read_json(file);
        let handlers = earlier["hooks"].as_object_mut().unwrap().remove(event).unwrap();
        world.write_all(&[(file, &earlier.to_string()), (".claude/settings.local.json", "{}")]);
        world.cli("doctor").says(fault).says("Run `harnesskit init");
        world.cli(&init).ok();
        assert_eq!(world.read_json(file)["hooks"][event], handlers);
        world.cli("doctor").ok().never_says(fault);
    }
}
