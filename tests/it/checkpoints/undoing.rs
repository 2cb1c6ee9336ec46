//! What `harnesskit undo` chooses, leaves and erases.

use serde_json::json;

use super::*;

#[test]
fn later_work_is_skipped_unless_it_is_asked_for_and_is_saved_then() {
    let world = project();
    let id = told(&script(&world, "git checkout src/a.py; rm -r notes"));
    world.write("src/a.py", "later work\n");
    assert_eq!(world.cli(&format!("undo {id} --dry-run")).says("worked on since").code, 0);
    let undo = world.cli("undo").says("src/a.py has been worked on since").never_says("Restored");
    assert_eq!(
        (undo.code, world.read("src/a.py"), world.has("notes/plan.md")),
        (1, "later work\n".into(), true)
    );
    world.cli(&format!("undo {id} --path src/a.py")).ok();
    assert!(world.read("src/a.py").contains("unsaved_edit"));
    world.cli("undo").ok();
    assert_eq!(world.read("src/a.py"), "later work\n");
}

#[test]
fn a_loss_comes_before_a_later_edit_and_an_edit_needs_a_yes() {
    let world = project();
    told(&script(&world, "rm .env"));
    script(&world, "echo more >> notes/plan.md").is_silent();
    world.cli("undo").ok().says("restore .env").never_says("plan.md");
    assert_eq!(world.cli("undo").says("notes/plan.md").says("--yes").code, 1);
    world.cli("undo --yes").ok();
    assert_eq!(world.read("notes/plan.md"), text("plan"));
    assert_eq!(world.cli("undo --list --json").json()["snapshots"].as_array().unwrap().len(), 2);
}

#[test]
fn any_version_of_a_file_can_be_restored_and_all_can_be_erased() {
    let world = project();
    for word in ["one", "two", "PRIVATE"] {
        script(&world, &format!("echo {word} >> .env"));
    }
    let versions = world.cli("undo --list --path .env --json").json()["versions"].clone();
    assert_eq!((versions.as_array().unwrap().len(), &versions[0]["isCurrent"]), (4, &json!(true)));
    world.cli("undo --list --path .env").says("12 bytes, after ./opaque").never_says("two");
    world.cli(&format!("undo {} --path .env", versions[2]["id"].as_str().unwrap())).ok();
    assert_eq!(world.read(".env"), "A=1\none\n");

    assert_eq!(stored(&world, "PRIVATE"), 1);
    world.cli("undo --forget .env").says("add --yes");
    world.cli("undo --forget .. --yes").says("the whole project");
    world.cli("undo --forget .env --yes").ok().says("Erased");
    assert_eq!(stored(&world, "PRIVATE"), 0);
    world.cli("undo --list --path .env").says("has no copy");
    survives(&world, "the rest stays", || script(&world, "rm -r notes"));
}

#[test]
fn excluded_paths_are_never_saved() {
    let world =
        project_with(json!({"preset": "advanced", "checkpointExclude": ["notes/", "*.sqlite"]}));
    script(&world, "rm app.sqlite").is_silent();
    call(&world, "rm notes/plan.md").is_silent();
    assert_eq!(world.shell(&format!("grep -rl -e 'plan number' -e 'row number' {STORE}")).out, "");
}

#[test]
fn a_renamed_project_keeps_its_snapshots_its_versions_and_its_way_out() {
    let mut world = project();
    world.write(".claude/settings.json", r#"{"model":"x","permissions":{"allow":["Bash(done)"]}}"#);
    let settings = world.read(".claude/settings.json");
    world.cli("init --yes").ok();
    let set_up = world.read(".claude/settings.json");
    world.cli("audit --prune --yes").ok();
    script(&world, "echo B=2 >> .env").is_silent();
    told(&script(&world, "rm -r notes"));
    let renamed = world.root.with_file_name("shop");
    std::fs::rename(std::mem::replace(&mut world.root, renamed), &world.root).unwrap();

    world.cli("undo").ok();
    assert_eq!((world.read("notes/plan.md"), world.has("../app")), (text("plan"), false));
    world.cli("undo --list --path .env").says("4 bytes").says("8 bytes");
    world.cli("audit --revert --yes").ok();
    assert_eq!((world.read(".claude/settings.json"), world.has("../app")), (set_up, false));
    world.cli("uninstall --yes").ok();
    assert_eq!(world.read(".claude/settings.json"), settings);
}

#[test]
fn a_hard_link_is_mended_under_both_names() {
    let world = project();
    world.shell("ln notes/plan.md ../twin.md");
    survives(&world, "link", || call(&world, "echo x > notes/plan.md"));
    assert_eq!(world.read("../twin.md"), text("plan"));
}

#[test]
fn a_loss_that_was_taken_back_does_not_hide_later_damage() {
    let world = project();
    told(&script(&world, "rm -r notes"));
    world.cli("undo").ok();
    script(&world, "echo more >> notes/plan.md").is_silent();
    script(&world, "echo damage >> .env").is_silent();
    world.cli("undo --yes").ok().says("restore .env");
}

#[test]
fn a_loss_that_was_taken_back_does_not_hide_a_files_later_versions() {
    let world = project();
    world.write(".env", "A=older\n");
    told(&script(&world, "rm .env"));
    world.write(".env", "A=1\n");
    told(&script(&world, "rm .env"));
    world.cli("undo").ok();
    script(&world, "echo B=2 >> .env");
    script(&world, "echo C=3 >> .env");
    world.cli("undo --path .env").ok();
    assert_eq!(world.read(".env"), "A=1\nB=2\n");
}

#[test]
fn the_command_that_an_undo_suggests_works_from_a_subfolder() {
    let world = project();
    told(&script(&world, "git checkout src/a.py"));
    world.write("src/a.py", "later work\n");
    let in_src =
        |line: &str| world.shell(&format!("cd src; '{}'/{line} 2>&1", world.bin.display()));
    in_src(in_src("harnesskit undo").out.split('`').nth(1).unwrap()).ok();
    assert!(world.read("src/a.py").contains("unsaved_edit"));
}

#[test]
fn an_undo_admits_an_excluded_path_also_when_nothing_else_went() {
    for play in [script, call] {
        let world = project_with(json!({"preset": "advanced", "checkpointExclude": ["data/raw/"]}));
        world.write("data/raw/x.csv", text("raw"));
        play(&world, "rm -r data");
        world.cli("undo --yes").says("did not cover data/raw").never_says("Restored.");
    }
}

#[test]
fn a_notice_says_that_its_undo_takes_back_the_calls_edits_too() {
    for edited in ["src/a.py", "src/b.py"] {
        let world = project();
        let ran = script(&world, &format!("echo more >> {edited}; rm notes/plan.md"));
        let id = told(&ran.says(&format!("also takes back the changes to {edited}, unless")));
        world.cli(&format!("undo {id} --path notes/plan.md")).ok();
        assert!(world.read(edited).ends_with("more\n") && world.has("notes/plan.md"));
    }
    script(&project(), "rm notes/plan.md").says("is gone").never_says("changes");
}

#[test]
fn a_project_that_you_deleted_yourself_comes_back_from_its_last_checkpoint() {
    let world = project();
    script(&world, "true").is_silent();
    let (wanted, history) = (tree(&world), world.git("log --oneline"));
    std::fs::remove_dir_all(&world.root).unwrap();
    let from_home = |line: &str| {
        let mut command = world.command(world.bin.join("harnesskit"));
        crate::support::run(command.current_dir(&world.home).args(shlex::split(line).unwrap()), b"")
    };
    let listed = from_home("undo --list --all").says("no longer there");
    let advice = listed.out.split('`').nth(1).unwrap().strip_prefix("harnesskit ").unwrap();
    from_home("undo --path 'my code/app/notes/plan.md'").ok();
    from_home(advice).ok().says("did not cover what was changed after the last call");
    assert_back(&world, &wanted, "the project");
    assert_eq!(world.git("log --oneline"), history);
}
