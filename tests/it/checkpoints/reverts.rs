//! Work that git takes back, in whole or in part.

use super::*;

#[test]
fn an_older_revision_or_a_commit_that_is_reset_away_keeps_nothing() {
    for line in [
        "git checkout HEAD~1 -- src/b.py",
        "git show HEAD~1:src/b.py > src/b.py",
        "git add -A; git commit -qm wip; git reset -q --hard HEAD~1",
    ] {
        let world = project();
        world.shell("echo second >> src/b.py; git commit -qm second src/b.py; seq 5 >> src/b.py");
        survives(&world, line, || script(&world, line));
    }
}

#[test]
fn what_was_written_during_a_merge_is_work() {
    let world = project();
    world.shell("git commit -qam a; git switch -qc left; echo left >> src/b.py; git commit -qam left; git switch -q main");
    world.shell("echo right >> src/b.py; git commit -qam right; git merge left; sleep 0.1");
    world.write_all(&[("src/b.py", &text("resolved")), ("src/a.py", &text("unrelated"))]);
    survives(&world, "reset", || script(&world, "git reset -q --hard"));
}

#[test]
fn commits_that_are_left_behind_on_a_detached_head_come_back_as_a_branch() {
    let world = project();
    world.shell("git checkout -q --detach; seq 50 > d.txt; git add d.txt; git commit -qm d");
    let commit = world.git("rev-parse HEAD");
    told(&script(
        &world,
        "git checkout -q main; git reflog expire --expire=now --all; git gc -q --prune=now",
    ));
    world.cli("undo").ok().says("Restored.");
    assert_eq!(world.git("rev-parse detached-HEAD"), commit);
}

#[test]
fn to_commit_the_staged_part_does_not_keep_the_rest() {
    let world = project();
    world.shell("git add src/a.py; seq 5 >> src/a.py");
    let line = "git commit -qm part; git checkout -q .";
    survives(&world, line, || script(&world, line));
}

#[test]
fn a_tracked_database_or_large_file_that_is_put_back_is_a_loss() {
    let world = project();
    world.write_all(&[("kept.db", "SQLite\0one"), ("large.bin", &"a".repeat(8_100_000))]);
    world.shell("git add kept.db large.bin; git commit -qm data");
    world.write_all(&[("kept.db", "SQLite\0two"), ("large.bin", &"b".repeat(8_100_000))]);
    survives(&world, "database", || script(&world, "git checkout kept.db"));
    survives(&world, "same size", || script(&world, "rm large.bin"));
}

#[test]
fn a_popped_stash_is_no_loss_whatever_its_files_are_called() {
    for (work, afterwards) in [
        ("for n in $(seq 500); do seq ${n}00 ${n}09 > f$n.txt; done", "true"),
        ("seq 200 > 'a\"b.txt'", "true"),
        ("seq 200 > old.txt", "mv old.txt new.txt"),
        ("printf 'PNG\\0data' > logo.png", "printf more >> logo.png"),
    ] {
        let world = World::with(&[("a.txt", "a\n")]);
        world.shell(&format!("{work}; git stash -qu"));
        assert_eq!(script(&world, &format!("git stash pop -q; {afterwards}")).out, "", "{work}");
    }
}

#[test]
fn a_branch_of_binary_files_is_lost_unless_it_was_merged() {
    let world = project();
    let branch = |name: &str| {
        world.shell(&format!("git switch -qc {name}; printf '{name}\\0' > {name}.png; git add *.png; git commit -qm art; git switch -q main"))
    };
    branch("merged");
    world.shell("git merge -q --squash merged; git commit -qm art; echo >> merged.png; git commit -qm later merged.png");
    script(&world, "git branch -qD merged").is_silent();
    branch("art");
    script(&world, "git branch -qD art").says("dropped commits of art");
}

#[test]
fn neither_many_deletions_nor_a_similar_file_hide_a_dropped_stash() {
    let world = project();
    world.shell(
        "mkdir old; for n in $(seq 250); do echo x > old/$n; done; git add -A; git commit -qm all",
    );
    world.shell("rm -r old; seq 20 >> src/b.py; git stash -q; seq 20 > similar.txt");
    script(&world, "git stash drop -q").says("dropped the stash");
}
