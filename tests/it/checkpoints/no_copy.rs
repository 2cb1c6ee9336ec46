//! What an undo does about a file of which the store has no copy, or only an older one.

use super::*;

/// The files of [`large`] do not fit its checkpoints.
fn with_little_room() -> World {
    project_with(json!({"preset": "advanced", "limits": {"snapshotMegabytes": 1}}))
}

fn large(line: &str) -> String {
    line.repeat(1_500_000 / line.len())
}

#[test]
fn a_committed_file_that_had_no_room_comes_back_from_git() {
    for damage in [
        "rm -r data",
        "echo cut > data/rows.txt",
        "git rm -qr data",
        "chmod -x data/*",
        "sed -i s/row/ROW/ data/*",
    ] {
        let world = with_little_room();
        world.write("data/rows.txt", large("a committed row\n"));
        world.shell("chmod 750 data/rows.txt").ok();
        world.git("add data; commit -qm data");
        let wanted = tree(&world);
        script(&world, &format!("rm notes/plan.md; {damage}"));
        assert_eq!(stored(&world, "a committed row"), 0, "{damage}");
        let index = world.git("ls-files --stage");
        world.cli("undo").ok().says("\nRestored.\n");
        assert_back(&world, &wanted, damage);
        assert_eq!(world.git("ls-files --stage"), index, "{damage}");
    }
}

#[test]
fn gits_copy_is_not_called_restored_if_git_has_changed_its_line_endings() {
    let world = with_little_room();
    world.write_all(&[(".gitattributes", "*.txt text\n"), ("rows.txt", &large("a row\r\n"))]);
    world.git("add .gitattributes rows.txt; commit -qm rows");
    script(&world, "rm notes/plan.md rows.txt");
    assert_eq!(world.cli("undo").says("rows.txt").never_says("Restored.").code, 1);
    assert!(world.read("rows.txt") == large("a row\r\n").replace('\r', ""));
}

#[test]
fn a_file_that_has_outgrown_the_limit_comes_back_as_it_last_fitted() {
    let world = with_little_room();
    script(&world, "true");
    world.write("notes/plan.md", large("a longer plan\n"));
    script(&world, "rm notes/plan.md");
    let undo = world.cli("undo");
    assert_eq!(undo.says("the latest changes to notes/plan.md").never_says("Restored.").code, 1);
    assert_eq!(world.read("notes/plan.md"), text("plan"));
}

#[test]
fn an_undo_neither_removes_nor_overwrites_an_excluded_file() {
    let world = project_with(json!({"preset": "advanced", "checkpointExclude": ["*.mp4"]}));
    let id = told(&script(&world, "rm notes/plan.md; echo film > new.mp4; echo cut > .env"));
    let config = json!({"preset": "advanced", "checkpointExclude": ["*.mp4", ".env"]});
    world.write(".harnesskit/config.json", config.to_string());
    script(&world, "echo B=2 > .env");
    let forced = world.cli(&format!("undo {id} --path .env"));
    assert_eq!(forced.says("what is there now could not be saved first").code, 1);
    world.cli(&format!("undo {id}")).says("new.mp4 (a call made that, but there is no copy of it)");
    let contents = ["notes/plan.md", "new.mp4", ".env"].map(|path| world.read(path));
    assert_eq!(contents, [&text("plan"), "film\n", "B=2\n"]);
}

#[test]
fn a_later_journal_is_never_played_into_a_restored_database() {
    let world = project();
    let id = told(&script(&world, "rm app.sqlite"));
    world.write("app.sqlite-wal", text("later"));
    assert_eq!(world.cli(&format!("undo {id}")).says("worked on since").code, 1);
    assert!(!world.has("app.sqlite"));
    world.cli(&format!("undo {id} --path app.sqlite")).ok().says("\nRestored.\n");
    assert_eq!((world.read("app.sqlite"), world.has("app.sqlite-wal")), (text("row"), false));
}
