//! A database and its journal are one thing.

use super::*;

#[cfg(target_os = "linux")]
#[test]
fn an_open_database_is_left_alone_and_comes_back_whole_once_it_is_closed() {
    let world = project();
    world.write("app.sqlite-wal", "rows");
    let connection = std::fs::File::open(world.root.join("app.sqlite")).unwrap();
    script(&world, "echo deletion >> app.sqlite-wal").is_silent();
    let refused =
        world.cli("undo --yes").says("app.sqlite is open in process").never_says("Restored");
    assert_eq!((refused.code, world.read("app.sqlite-wal")), (1, "rowsdeletion\n".into()));

    // Closing it plays the journal into the database.
    drop(connection);
    script(&world, "cat app.sqlite-wal >> app.sqlite; rm app.sqlite-wal").is_silent();
    let advice = refused.err.split('`').nth(1).unwrap().strip_prefix("harnesskit ").unwrap();
    world.cli(advice).ok().says("Restored.");
    assert_eq!(
        [world.read("app.sqlite"), world.read("app.sqlite-wal")],
        [text("row"), "rows".into()]
    );
}

#[test]
fn later_work_in_the_journal_keeps_the_database_as_it_is_too() {
    let world = project();
    world.write("app.sqlite-wal", "rows");
    told(&script(&world, "echo new > app.sqlite; echo new > app.sqlite-wal"));
    world.write("app.sqlite-wal", "later rows");
    assert_eq!(world.cli("undo").says("app.sqlite has been worked on since").code, 1);
    assert_eq!(world.read("app.sqlite"), "new\n");
}

#[test]
fn a_version_of_a_database_has_its_journal() {
    let world = project();
    world.write("app.sqlite-wal", "rows");
    script(&world, "echo deletion >> app.sqlite-wal").is_silent();
    world.cli("undo --path app.sqlite").ok();
    assert_eq!(world.read("app.sqlite-wal"), "rows");
}

#[test]
fn to_forget_a_database_erases_its_journal_too() {
    let world = project();
    world.write("app.sqlite-wal", "PRIVATE");
    told(&script(&world, "rm app.sqlite*"));
    world.cli("undo --forget app.sqlite --yes").ok();
    assert_eq!(world.shell(&format!("grep -rl PRIVATE {STORE}")).out, "");
}

/// A SQLite file as far as its header goes, with this many pages, of which `free` hold nothing.
fn sqlite(pages: u32, free: u32) -> Vec<u8> {
    let mut file = b"SQLite format 3\0".to_vec();
    file.resize(4096 * pages as usize, 0);
    file[28..32].copy_from_slice(&pages.to_be_bytes());
    file[36..40].copy_from_slice(&free.to_be_bytes());
    file
}

#[test]
fn a_database_that_loses_most_of_its_rows_is_a_loss_whatever_its_size() {
    for (pages, free, is_lost) in [(20, 18, true), (5, 0, true), (20, 4, false), (30, 0, false)] {
        let world = project();
        world.write("app.sqlite", sqlite(20, 0));
        world.write("../next", sqlite(pages, free));
        let damage = || script(&world, "cat ../next > app.sqlite");
        match is_lost {
            true => survives(&world, "rows", || damage().says("most of the data in app.sqlite")),
            false => damage().is_silent(),
        }
    }
}

#[test]
fn rows_that_went_in_a_test_database_or_earlier_in_a_journal_are_no_news() {
    for (name, journal) in [("test.sqlite", ""), ("app.sqlite", "a deletion")] {
        let world = project();
        world.write(name, sqlite(20, 0));
        world.write(&format!("{name}-wal"), journal);
        world.write("../next", sqlite(20, 18));
        script(&world, &format!("cat ../next > {name}; rm {name}-wal")).is_silent();
    }
}

#[test]
fn a_log_that_goes_before_its_rows_have_reached_the_database_is_a_loss() {
    let world = project();
    world.shell("sleep 0.03; seq 100 > app.sqlite-wal").ok();
    survives(&world, "deleted", || script(&world, "rm app.sqlite-wal"));
    script(&world, "sleep 0.03; cat app.sqlite-wal >> app.sqlite").is_silent();
    script(&world, "rm app.sqlite-wal").is_silent();
}
