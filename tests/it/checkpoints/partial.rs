//! Where a checkpoint was partial, an undo says so.

use serde_json::json;

use super::*;

#[test]
fn what_was_never_saved_and_is_gone_too_is_named() {
    let world = project_with(json!({"preset": "advanced", "checkpointExclude": ["*.mp4"]}));
    world.write_all(&[("v.mp4", "film"), ("dist/results.csv", "1,2"), ("node_modules/a/i.js", "")]);
    told(&script(&world, "rm -r notes v.mp4 dist/results.csv node_modules"));
    let undo = world.cli("undo").ok().never_says("Restored.").never_says("node_modules");
    undo.says("Restored what was saved").says("v.mp4").says("dist/results.csv");

    let bare = World::bare();
    bare.write_all(&[("src/venv/mine.py", &text("mine")), ("keep.md", &text("keep"))]);
    told(&script(&bare, "rm -r src keep.md"));
    let undo = bare.cli("undo").ok();
    assert!(bare.has("src/venv/mine.py") || undo.out.contains("src/venv"), "{undo:?}");
}

#[test]
fn a_flood_of_files_costs_only_the_largest_folders_and_a_deletion_there_is_named() {
    let world = project();
    (0..21_000).for_each(|n| world.write(&format!("flood{}/{n}", n % 7), ""));
    world.write("zz/last.md", text("last"));
    before(&world, &bash("make")).says("too many files");
    assert!(store_size(&world) < 100_000, "{}", store_size(&world));
    told(&script(&world, "rm -r zz"));
    world
        .cli("undo")
        .ok()
        .says("restore zz/last.md")
        .says("did not cover flood0")
        .never_says("Restored.");

    script(&world, "touch flood1/more").is_silent();
    script(&world, "rm flood1/1").says("deleted files in flood1").says("no copy of flood1");
}

#[test]
fn a_stalled_git_is_not_waited_for_after_each_edit_and_the_undo_admits_the_gap() {
    let mut world = project_with(json!({"preset": "advanced", "limits": {"snapshotSeconds": 2}}));
    script(&world, "true").is_silent();
    world.script("../bin/git", "echo \"$1\" >> \"$HOME/asked\"; exec sleep 30");
    let path = world.path.clone();
    world.path = format!("{}:{path}", world.root.join("../bin").display());
    script(&world, "echo more >> notes/plan.md").is_silent();
    let asked = world.read("../../asked");
    script(&world, "echo more >> notes/plan.md").is_silent();
    told(&script(&world, "rm notes/plan.md src/b.py"));
    assert_eq!(world.read("../../asked"), asked);
    world.path = path;
    assert_eq!(world.cli("undo").says("checkpoint was partial").never_says("Restored").code, 1);
    assert!(world.has("notes/plan.md"));
}

#[test]
fn an_undo_that_cannot_write_to_the_store_says_so_and_works_later() {
    let world = project();
    before(&world, &bash("./opaque"));
    world.shell("rm -r notes");
    let mut limited = world.command("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" undo"])
        .arg(world.bin.join("harnesskit"));
    crate::support::run(&mut limited, b"").says("free some space").never_says("no snapshot");
    world.cli("undo").ok().says("restore notes/plan.md");
}

#[test]
fn the_undo_of_one_folder_names_what_that_folder_lacks() {
    let world = project_with(json!({"preset": "advanced", "limits": {"snapshotMegabytes": 1}}));
    world.write_all(&[("data/large.csv", &"1,2\n".repeat(600_000)), ("data/a.md", &text("a"))]);
    told(&script(&world, "rm -r data notes"));
    world.cli("undo --path notes").ok().says("Restored.");
    assert_eq!(world.cli("undo --path data").says("large.csv").never_says("Restored").code, 1);
}
