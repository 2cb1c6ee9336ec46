//! What is one person's, one project's or one scope's stays apart from the rest.

use serde_json::json;

use crate::support::World;

#[test]
fn the_teams_files_hold_nothing_of_a_private_config() {
    let world = World::with(&[("pyproject.toml", "[project]\nname = 'a'\n")]);
    let own = json!({"preset": "advanced", "commands": {".": {"test": "my-own-runner"}}});
    world.write(".harnesskit/config.local.json", own.to_string());
    world.cli("init").ok();
    for file in ["CLAUDE.md", ".harnesskit/detected.json", ".harnesskit/config.json"] {
        let text = world.read(file);
        assert!(!text.contains("my-own-runner") && !text.contains("advanced"), "{file}: {text}");
    }
}

#[test]
fn uninstalling_one_project_leaves_what_its_sibling_needs() {
    let world =
        World::with(&[("a/.harnesskit/config.json", "{}"), ("b/.harnesskit/config.json", "{}")]);
    world.shell("cd a && harnesskit init && cd ../b && harnesskit init").ok();
    world.shell("cd a && harnesskit uninstall --yes").ok();
    assert!(!world.has("a/.claude/settings.json") && world.has(".claude/settings.local.json"));
    assert!(world.read(".git/config").contains("harnesskit"));
    world.shell("cd b && harnesskit uninstall --yes").ok();
    assert!(!world.has(".claude/settings.local.json"));
    assert!(!world.read(".git/config").contains("harnesskit"));
}

#[test]
fn a_local_uninstall_leaves_the_teams_set_up() {
    let world = World::with(&[]);
    world.cli("init --agent codex").ok();
    world.cli("uninstall --scope local --yes").ok();
    assert!(world.has(".codex/hooks.json") && world.has("AGENTS.md"));
}

#[test]
fn an_exception_is_refused_under_a_lock_and_its_reason_holds_no_secret() {
    let world = World::configured(json!({"locked": ["sudo"]}));
    let refused = world.cli("allow sudo 'sudo ls' --scope local --why because --yes");
    assert_eq!(refused.says(".harnesskit/config.json locks sudo").code, 1);
    world.cli("allow sudo 'sudo ls' --why 'DB_PASSWORD=hunter2hunter2 is set' --yes").ok();
    assert!(!world.read(".harnesskit/config.json").contains("hunter2"));
}

#[test]
fn a_minimal_set_up_in_another_scope_is_named() {
    let world = World::with(&[]);
    world.cli("init --scope user --minimal").ok();
    world.cli("init --full").ok().says("Another scope is set up as minimal");
}

#[test]
fn an_exception_stays_out_of_git_after_a_local_set_up() {
    let world = World::with(&[]);
    world.cli("init --scope local").ok();
    world.cli("allow sudo 'sudo ls' --why Mine. --yes").ok();
    assert_eq!(world.guard("sudo ls").verdict(), "PASS");
    assert_eq!(world.git("status --porcelain"), "");

    world.cli("init").ok();
    world.cli("allow sudo 'sudo id' --why Ours. --yes").ok();
    assert!(world.read(".harnesskit/config.json").contains("sudo id"));
}

#[test]
fn init_says_when_the_projects_preset_takes_the_place_of_your_own() {
    let world = World::with(&[]);
    world.cli("init --scope user --preset beginner").ok();
    world
        .cli("init")
        .ok()
        .says("names beginner. To keep that, run `harnesskit init --preset beginner`");
    world.cli("init").ok().never_says("names beginner");
}

#[test]
fn check_promises_no_checkpoint_in_the_home_folder() {
    let world = World::with(&[]);
    world.cli("check make").says("a checkpoint of your files would come first");
    world.shell("cd && harnesskit check make").ok().says("no checkpoint would come first");
}

#[test]
fn uninstall_names_the_scope_whose_hooks_still_run() {
    let world = World::with(&[]);
    world.cli("init --scope user").ok();
    world.cli("init").ok();
    world.cli("uninstall --yes").ok().says("`harnesskit uninstall --scope user` takes out");
    world.cli("init --scope local").ok();
    world.cli("uninstall --scope user --yes").ok().says("`harnesskit uninstall --scope local`");
    world.cli("uninstall --scope local --yes").ok().never_says("still run");
}

#[test]
fn advice_keeps_a_local_set_up_local() {
    let world = World::with(&[("pyproject.toml", "[tool.ruff]\n")]);
    world.cli("init --scope local").ok().says("`harnesskit init --scope local --permissions`");
    std::fs::remove_dir_all(world.home.join(".local/share/harnesskit")).unwrap();
    world.cli("doctor").says("`harnesskit init --scope local`").never_says("`harnesskit init`");
}
