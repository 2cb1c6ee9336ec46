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

/// Lays the samples that `tests/databases/make.py` has written beside the project, and `sample` into it.
fn project_with_database(name: &str, sample: &str) -> World {
    let (world, samples) = (project(), crate::support::checkout().join("tests/databases"));
    for entry in samples.read_dir().unwrap().map(Result::unwrap) {
        world.write(
            &format!("../{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    world.shell(&format!("cp ../{sample}.sqlite {name}")).ok();
    world
}

#[test]
fn a_table_that_loses_most_of_its_rows_is_a_loss_whatever_the_file_is_called() {
    for (name, sample) in
        [("latest.db", "flushed"), ("app.store", "untagged"), ("data", "reseeded")]
    {
        let world = project_with_database(name, "shop");
        survives(&world, name, || {
            script(&world, &format!("cat ../{sample}.sqlite > {name}")).says("most rows of a table")
        });
    }
}

#[test]
fn a_database_may_shrink_and_its_tables_may_be_renamed() {
    for sample in ["trimmed", "migrated"] {
        let world = project_with_database("app.db", "shop");
        script(&world, &format!("cat ../{sample}.sqlite > app.db")).is_silent();
    }
}

#[test]
fn rows_that_go_in_the_log_of_an_open_database_are_told_then_and_not_again() {
    for name in ["app.db", "app.data"] {
        let world = project_with_database(name, "open");
        script(&world, &format!("cat ../added.wal > {name}-wal")).is_silent();
        let flush = || script(&world, &format!("cat ../flushed.wal > {name}-wal"));
        survives(&world, name, || flush().says(&format!("most rows of a table in {name}.")));
        told(&flush());
        // The last connection closes.
        script(&world, &format!("cat ../flushed.sqlite > {name}; rm {name}-wal")).is_silent();
    }
}

#[test]
fn only_tests_may_clear_a_database_for_being_named_after_them() {
    let world = project_with_database("test.db", "shop");
    play(&world, &bash("pytest"), "cat ../flushed.sqlite > test.db").is_silent();
    world.shell("cp ../shop.sqlite test.db; cp ../open.sqlite latest.db").ok();
    told(&script(&world, "cat ../flushed.sqlite > test.db"));
    told(&play(&world, &bash("pytest"), "cat ../flushed.sqlite > latest.db"));
}

#[test]
fn a_database_that_this_turn_has_made_may_be_emptied_until_the_user_has_written_to_it() {
    let world = project_with_database("kept.db", "shop");
    let verdict = |name: &str| world.guard(&format!("sqlite3 {name} 'DROP TABLE tags'")).verdict();
    script(&world, "cp ../open.sqlite try.db; cp ../shop.sqlite other.db").is_silent();
    assert_eq!(["kept.db", "try.db"].map(verdict), ["ASK", "PASS"]);
    script(&world, "cat ../untagged.sqlite > other.db").is_silent();
    world.shell("cp ../added.wal try.db-wal").ok();
    assert_eq!(verdict("try.db"), "ASK");
    world.next_turn();
    assert_eq!(verdict("other.db"), "ASK");
}

#[test]
fn a_log_that_goes_before_its_rows_have_reached_the_database_is_a_loss() {
    let world = project();
    world.shell("sleep 0.03; seq 100 > app.sqlite-wal").ok();
    survives(&world, "deleted", || script(&world, "rm app.sqlite-wal"));
    script(&world, "sleep 0.03; cat app.sqlite-wal >> app.sqlite").is_silent();
    script(&world, "rm app.sqlite-wal").is_silent();
}

#[test]
fn the_rows_that_this_turn_has_added_to_the_users_database_may_go() {
    let world = project_with_database("app.db", "shop");
    let verdict = |sql: &str| {
        let line = format!("sqlite3 app.db '{sql}'");
        let verdict = world.guard(&line).verdict();
        after(&world, &bash(&line));
        verdict
    };
    script(&world, "cat ../tried.sqlite > app.db").is_silent();
    assert_eq!(["DELETE FROM empty_table_0", "DELETE FROM Users"].map(verdict), ["PASS", "ASK"]);
    script(&world, "cat ../shop.sqlite > app.db").is_silent();
    script(&world, "cat ../tried.sqlite > app.db").is_silent();
    world.next_turn();
    assert_eq!(verdict("DELETE FROM empty_table_0"), "ASK");
    told(&script(&world, "cat ../shop.sqlite > app.db"));
}
