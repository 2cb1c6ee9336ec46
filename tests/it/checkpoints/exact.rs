//! Taking a step back gives every byte, whatever git's filters, refs or objects say.

use super::*;

const HISTORY: &str = "log --all --format=%H%d";

#[test]
fn edits_of_clean_files_are_taken_back_with_the_others() {
    for play in [call, script] {
        let world = project();
        survives(&world, "sed", || {
            play(&world, "sed -i s/1/2/ src/a.py src/b.py; rm notes/plan.md")
        });
    }
}

#[test]
fn files_come_back_although_the_call_has_moved_head_and_its_commit_stays() {
    for line in [
        "rm -r src notes; git commit -qam x",
        "rm -r src notes; git reset -q --hard bare",
        "rm -r src notes; git switch -qf bare",
    ] {
        let world = project();
        world.git(
            "stash -q; switch -qc bare; rm -qr src; commit -qm bare; switch -q main; stash pop -q",
        );
        let wanted = tree(&world);
        told(&script(&world, line));
        let head = world.git("rev-parse HEAD");
        world.cli("undo").ok().says("is uncommitted.\nRestored.\n");
        assert_eq!((tree(&world), world.git("rev-parse HEAD")), (wanted, head), "{line}");
    }
}

#[test]
fn what_a_filter_or_a_conversion_takes_out_of_a_committed_file_comes_back() {
    let world = project();
    world.shell("git config filter.strip.clean 'grep -v output'").ok();
    world.write_all(&[
        (".gitattributes", "*.ipynb filter=strip\n*.txt text\n"),
        ("plot.ipynb", "cell\noutput of a week's run\n"),
        ("mixed.txt", "one\r\ntwo\n"),
    ]);
    world.git("add .gitattributes plot.ipynb mixed.txt; commit -qm notebook");
    assert_eq!(world.git("show HEAD:plot.ipynb"), "cell\n");
    survives(&world, "filter", || script(&world, "rm plot.ipynb mixed.txt notes/plan.md"));
}

#[test]
fn a_sync_programs_copy_of_a_ref_hides_nothing() {
    let world = project();
    world.git("stash -q");
    world.shell("cp .git/refs/heads/main '.git/refs/heads/main 2'").ok();
    survives(&world, "src", || script(&world, "rm -r src notes"));
    survives(&world, "stash", || script(&world, "git stash drop -q").says("dropped the stash"));
    survives(&world, ".git", || script(&world, "rm -rf .git").says("removed the repository"));
    assert_eq!(world.git("stash list").lines().count(), 1);
}

#[test]
fn a_damaged_repository_works_again() {
    for line in [
        "rm -rf .git/objects/*",
        "for f in .git/objects/??/*; do chmod u+w $f; : > $f; done",
        "rm .env; f=$(ls .git/objects/??/* | tail -1); chmod u+w $f; echo junk > $f",
        "rm .git/index",
        "rm -r .git/logs",
        "rm -r .git/lfs",
        "find . -type f ! -path './.harnesskit/*' -exec sed -i s/a/b/g {} +",
    ] {
        let world = project();
        world.write(".git/lfs/objects/4d/7a/4d7a2146", "large");
        let state =
            || [HISTORY, "reflog", "status --short", "symbolic-ref HEAD"].map(|it| world.git(it));
        let wanted = state();
        // Once all stamps have settled, a scan passes over all that it may.
        for _ in 0..2 {
            script(&world, "sleep 0.03");
        }
        survives(&world, line, || script(&world, line).says("the repository .git"));
        assert_eq!(state(), wanted, "{line}");
        world.git("fsck --no-dangling");
        assert!(world.has(".git/lfs/objects/4d/7a/4d7a2146"));
    }
}

#[test]
fn a_repository_comes_back_with_its_reftable_and_with_what_lfs_holds() {
    let world = project();
    // An older git has no reftable.
    world.shell("rm -rf .git; git init -qb main --ref-format=reftable || git init -qb main").ok();
    world.git("add src; commit -qm first; branch spike");
    world.write(".git/lfs/objects/4d/7a/4d7a2146", noise(1, 100_000));
    let history = world.git(HISTORY);
    survives(&world, "reftable", || script(&world, "rm -rf .git"));
    assert_eq!(world.git(HISTORY), history);
    let lfs = std::fs::read(world.root.join(".git/lfs/objects/4d/7a/4d7a2146")).unwrap();
    assert!(lfs == noise(1, 100_000));
}

#[test]
fn a_listing_in_the_middle_of_a_call_changes_nothing() {
    let world = project();
    let store = || world.shell(&format!("find {STORE} -type f | sort | xargs cksum")).out;
    survives(&world, "listed", || {
        before(&world, &bash("./opaque"));
        world.shell("rm notes/plan.md").ok();
        let unlisted = store();
        world.cli("undo --list").says("notes/plan.md");
        world.cli("undo --dry-run").says("notes/plan.md");
        assert_eq!(store(), unlisted);
        world.shell("echo other > src/a.py").ok();
        after(&world, &bash("./opaque"))
    });
}

#[test]
fn what_a_command_names_in_another_repository_comes_back_committed_or_not() {
    let world = project();
    world.write("../other/a", text("committed"));
    world.git("-C ../other init -q; -C ../other add a; -C ../other commit -qm a");
    world.write("../other/b", text("untracked"));
    call(&world, "rm ../other/a ../other/b");
    world.cli("undo").ok().says("\nRestored.\n");
    assert_eq!(
        [world.read("../other/a"), world.read("../other/b")],
        [text("committed"), text("untracked")]
    );
}

#[test]
fn an_edit_that_git_is_blind_to_comes_back() {
    let world = project();
    world.shell("mkdir lib; for n in $(seq 1000 2001); do echo $n > lib/$n; done").ok();
    world.shell("git add lib; git commit -qm lib; git update-index --assume-unchanged lib/*").ok();
    world.git("config core.trustctime false");
    start_session(&world);
    let same_size_and_time =
        "cp -p src/b.py ../old; tr 1 7 < ../old > src/b.py; touch -r ../old src/b.py";
    world.shell(&format!("echo mine >> lib/2001; {same_size_and_time}")).ok();
    world.write("lone.sqlite-wal", "rows");
    survives(&world, "blind", || script(&world, "rm -r lib/2001 src/b.py lone.sqlite-wal notes"));
}

#[test]
fn what_a_step_has_added_goes_and_can_be_had_back() {
    let world = project();
    let old = tree(&world);
    told(&script(&world, "rm -r notes; mkdir -p new/deep; echo new > new/deep/a.py; ln -s a b"));
    let new = tree(&world);
    let undo = world.cli("undo --json").ok().json();
    assert_eq!((tree(&world), &undo["removed"]), (old, &json!(["b", "new/deep/a.py"])));
    world.cli(&format!("undo {}", undo["savedAs"].as_str().unwrap())).ok().says("\nRestored.\n");
    assert_eq!(tree(&world), new);
}

#[test]
fn in_a_large_worktree_an_edit_in_place_of_a_committed_file_is_still_its_calls() {
    let world = project();
    world.shell("mkdir lib; cd lib; seq 400 | split -l 1 -a 4; sleep 0.1").ok();
    world.git("add lib; commit -qm lib");
    start_session(&world);
    survives(&world, "at once", || script(&world, "echo edit >> lib/xaaaa; rm -r notes"));

    // The user's edit after the call is not the call's, but may hide one.
    let id = told(&script(&world, "echo edit >> lib/xaaab; rm -r notes"));
    world.shell("sleep 0.05; echo mine >> lib/xaaac").ok();
    world.hook("session-end", &crate::support::stop()).ok();
    assert_eq!(world.log().pop().unwrap()["changed"].to_string().matches("xaaa").count(), 1);
    world.cli(&format!("undo {id}")).ok().says("It leaves lib/xaaac").never_says("Restored.");
    assert_eq!([world.read("lib/xaaab"), world.read("lib/xaaac")], ["2\n", "3\nmine\n"]);
}

#[test]
fn the_ignore_file_that_init_has_written_comes_back_like_any_other() {
    let world = World::with(&[(".harnesskit/.gitignore", "session-logs/\n"), ("a", "a\n")]);
    script(&world, "rm -r .harnesskit a");
    world.cli("undo --yes").ok().says("Restored.");
    assert_eq!(world.git("status --porcelain"), "");
}

#[test]
fn the_repositorys_settings_come_back_with_the_files() {
    let world = project();
    world.write(".git/hooks/pre-commit", "exit 0\n");
    let settings = || [".git/config", ".git/hooks/pre-commit"].map(|path| world.read(path));
    let wanted = settings();
    survives(&world, "settings", || {
        script(&world, "rm -r notes .git/hooks/pre-commit; git config user.name Other")
    });
    assert_eq!(settings(), wanted);
}

#[test]
fn a_repository_that_the_step_has_made_stays_whole() {
    let world = project();
    script(&world, "rm -r notes; git clone -q . copy");
    let wanted = world.git("-C copy log --format=%H");
    world.cli("undo").ok().says("copy (a call made that, but it is a repository)");
    assert!(world.has("notes/plan.md") && world.has("copy/src/b.py"));
    assert_eq!(world.git("-C copy log --format=%H"), wanted);
}

#[test]
fn a_paths_undo_takes_its_latest_edit_back_once_its_loss_is_undone() {
    let world = project();
    script(&world, "rm notes/plan.md");
    world.cli("undo").ok();
    for addition in ["one", "two"] {
        script(&world, &format!("echo {addition} >> notes/plan.md"));
    }
    world.cli("undo --path notes/plan.md").ok();
    assert_eq!(world.read("notes/plan.md"), text("plan") + "one\n");
}
