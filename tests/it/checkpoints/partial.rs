//! Where a checkpoint was partial, an undo says so.

use serde_json::json;

use super::*;

#[test]
fn what_was_never_saved_and_is_gone_too_is_named() {
    let world = project_with(json!({"preset": "advanced", "checkpointExclude": ["*.mp4"]}));
    world.write_all(&[("v.mp4", "film"), ("node_modules/a/i.js", "")]);
    told(&script(&world, "rm -r notes v.mp4 node_modules"));
    let undo = world.cli("undo").ok().never_says("Restored.").never_says("node_modules");
    undo.says("Restored what was saved").says("v.mp4");
}

#[test]
fn a_folder_that_is_only_called_like_a_tools_is_saved() {
    let bare = World::bare();
    bare.write_all(&[("src/venv/mine.py", &text("mine")), ("keep.md", &text("keep"))]);
    survives(&bare, "venv", || script(&bare, "rm -r src keep.md"));
}

#[test]
fn a_flood_of_files_costs_only_the_largest_folders_and_a_deletion_there_is_named() {
    let world = project();
    crowd(&world, "flood");
    world.write("zz/last.md", text("last"));
    before(&world, &bash("make")).says("too many files");
    assert!(store_size(&world) < 100_000, "{}", store_size(&world));
    told(&script(&world, "rm -r zz"));
    world
        .cli("undo")
        .ok()
        .says("restore zz/last.md")
        .says("did not cover flood")
        .never_says("Restored.");

    script(&world, "touch flood/more").is_silent();
    script(&world, "rm flood/1").says("deleted files in flood").says("no copy of flood");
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

#[test]
fn a_change_inside_an_excluded_folder_is_named_and_no_other_undo_is_put_in_doubt() {
    let world = project_with(json!({"preset": "advanced", "checkpointExclude": ["data/"]}));
    world.write_all(&[("data/deep/x", "PRIVATE"), ("data/y", "PRIVATE")]);
    survives(&world, "untouched", || script(&world, "rm -r notes"));
    told(&script(&world, "rm -r notes data/deep/x"));
    world.cli("undo").ok().says("did not cover data/deep/x").never_says("Restored.");
    assert_eq!(stored(&world, "PRIVATE"), 0);
}

#[test]
fn content_that_was_only_staged_is_named() {
    let world = project();
    world
        .shell("echo staged >> src/b.py; git add src/b.py; git show HEAD:src/b.py > src/b.py")
        .ok();
    told(&script(&world, "git reset -q --hard"));
    world.cli("undo").ok().says("It leaves src/b.py (what was staged").never_says("Restored.");
}
