//! What checkpoints may cost, and what is said when something is left out.

use serde_json::json;

use super::*;

#[test]
fn calls_that_change_nothing_add_nothing() {
    let world = project();
    // A file that has only just been written is read once more.
    std::thread::sleep(std::time::Duration::from_millis(30));
    (0..2).for_each(|_| script(&world, "true").is_silent());
    let size = store_size(&world);
    (0..20).for_each(|_| script(&world, "true").is_silent());
    assert!(store_size(&world) < size + 20, "{size} became {}", store_size(&world));
}

#[test]
fn a_huge_file_is_told_of_once_and_its_loss_is_not_called_restored() {
    let world = project();
    std::fs::File::create(world.root.join("disk.img")).unwrap().set_len(5_000_000_000).unwrap();
    let first =
        before(&world, &bash("make")).says("no checkpoint of disk.img").says("snapshotMegabytes");
    assert_eq!(first.verdict(), "PASS");
    before(&world, &bash("make")).is_silent();
    script(&world, "rm disk.img .env").says("There is no copy of disk.img");
    assert_eq!(world.cli("undo").says("disk.img").never_says("Restored").code, 1);
    assert!(world.has(".env") && store_size(&world) < 100_000);
}

#[test]
fn thousands_of_ignored_files_come_back_and_a_crowded_folder_is_named() {
    let world = project();
    (0..3000).for_each(|n| world.write(&format!("config/{}/{n}.txt", n % 10), n.to_string()));
    world.git("add notes; commit -qm notes");
    survives(&world, "3,000", || call(&world, "git clean -fdx -e .harnesskit"));

    crowd(&world, "config/many");
    before(&world, &bash("make")).says("config/many (too many files)");
    script(&world, "rm -r config").says("There is no copy of config/many");
    assert_eq!(world.cli("undo").says("config/many").never_says("Restored").code, 1);
}

#[test]
fn the_home_folder_is_not_taken_for_a_project() {
    let world = project();
    let at_home = with(bash("make"), json!({"cwd": world.home}));
    before(&world, &at_home).says("too wide");
    before(&world, &at_home).is_silent();
    assert_eq!(stored(&world, "plan number"), 0);
}

#[test]
fn a_large_file_that_always_changes_does_not_eat_the_store() {
    let world = project();
    world.write("app.sqlite", noise(1, 1_200_000));
    (0..12).for_each(|n| script(&world, &format!("echo {n} >> app.sqlite")).is_silent());
    assert!(store_size(&world) < 2_500_000, "{}", store_size(&world));
    survives(&world, "its last state", || script(&world, "rm app.sqlite"));
}

#[test]
fn the_limit_holds_with_the_lists_counted_and_losses_outlive_routine_checkpoints() {
    let world = project_with(json!({"preset": "advanced", "limits": {"storeMegabytes": 1}}));
    let id = told(&script(&world, "rm .env"));
    (0..400).for_each(|n| world.write(&format!("many/{n}"), "same"));
    for round in 0..15 {
        world.write("data.bin", noise(round, 150_000));
        before(&world, &bash("rm -r many"));
    }
    end_session(&world);
    assert!(store_size(&world) <= 1_000_000, "{}", store_size(&world));
    world.cli(&format!("undo {id}")).ok().says("Restored.");
}

#[test]
fn nothing_outlives_its_days() {
    let world = project_with(json!({"preset": "advanced", "limits": {"snapshotDays": 0}}));
    script(&world, "rm .env");
    world.cli("undo --list").ok().says(".env");
    assert!(store_size(&world) > 100);
    end_session(&world);
    assert!(store_size(&world) < 100, "{}", store_size(&world));
}
