//! What gets saved when room or time is short, and that no change slips between two scans.

use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use super::*;
use crate::support::run;

fn with_megabytes(limit: u64) -> World {
    project_with(json!({"preset": "advanced", "limits": {"snapshotMegabytes": limit}}))
}

fn prompt(world: &World, text: &str) -> Ran {
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": text});
    world.hook("session-log", &event).ok()
}

#[test]
fn hand_made_files_in_an_ignored_folder_come_back_whatever_it_is_called() {
    for folder in ["out", "logs", "cache", "dist", "target"] {
        let world = project();
        world.write(".git/info/exclude", format!("{folder}/\n"));
        world.write(&format!("{folder}/run 1/results.json"), text("result"));
        let wanted = tree(&world);
        call(&world, &format!("rm -rf {folder}"));
        world.cli("undo --yes").ok().says("\nRestored.\n");
        assert_eq!(tree(&world), wanted, "{folder}");
    }
}

#[test]
fn source_displaces_images() {
    let world = with_megabytes(2);
    (0..280).for_each(|n| world.write(&format!("images/{n}.png"), noise(n, 8_000)));
    before(&world, &bash("make")).says("no checkpoint of many files in images/");
    after(&world, &bash("make"));
    let source = |n: u64| text(&format!("module{n}")).repeat(30);
    (0..15).for_each(|n| world.write(&format!("z/{n}.py"), source(n)));
    told(&script(&world, "git clean -fdq"));
    world.cli("undo").says("not restored: images/").never_says("not restored: z/");
    assert!((0..15).all(|n| world.read(&format!("z/{n}.py")) == source(n)));
}

#[test]
fn an_ignored_file_within_the_limit_is_saved_and_one_past_it_is_told_of_before() {
    let world = with_megabytes(25);
    world.write("config/model.pt", noise(1, 13_000_000));
    world.write("../next.pt", noise(2, 13_000_000));
    script(&world, "cat ../next.pt > config/model.pt");
    world.cli("undo --yes").ok().says("\nRestored.\n");
    assert!(fs::read(world.root.join("config/model.pt")).unwrap() == noise(1, 13_000_000));

    fs::File::create(world.root.join("config/larger.pt")).unwrap().set_len(30_000_000).unwrap();
    before(&world, &bash("./train")).says("no checkpoint of config/larger.pt");
}

/// Writes as SQLite does with a rollback journal: all of one commit under the lock that readers share.
#[expect(unsafe_code, reason = "the standard library knows nothing of locks on ranges")]
fn commit_to(database: &fs::File, number: u64, length: u64) {
    let set_lock = |kind: libc::c_int| {
        // SAFETY: `flock` is plain numbers, and the file is open.
        unsafe {
            let mut lock: libc::flock = std::mem::zeroed();
            (lock.l_type, lock.l_start, lock.l_len) = (kind as _, 0x4000_0002, 510);
            libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(database), libc::F_SETLKW, &raw mut lock);
        }
    };
    set_lock(libc::F_WRLCK as _);
    for offset in [length - 8, 100] {
        database.write_all_at(&number.to_le_bytes(), offset).unwrap();
    }
    set_lock(libc::F_UNLCK as _);
}

#[test]
fn a_large_database_with_a_live_writer_is_copied_whole_and_not_again_for_each_call() {
    const LENGTH: usize = 20_000_000;
    let world = project();
    world.write("app.sqlite", noise(1, LENGTH));
    let is_done = AtomicBool::new(false);
    let database = fs::File::options().write(true).open(world.root.join("app.sqlite")).unwrap();
    commit_to(&database, 0, LENGTH as u64);
    let said: Vec<String> = thread::scope(|scope| {
        scope.spawn(|| {
            for number in (1..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                commit_to(&database, number, LENGTH as u64);
                thread::sleep(std::time::Duration::from_millis(2));
            }
        });
        let call =
            |_| world.guard("./opaque").out + &world.hook("session-log", &bash("./opaque")).out;
        let said = (0..4).map(call).collect();
        is_done.store(true, Ordering::Relaxed);
        said
    });
    drop(database);
    assert!(said[0].is_empty() && !said.concat().contains("size limit"), "{said:?}");

    let listed = world.cli("undo --list --path app.sqlite --json").json();
    let versions = listed["versions"].as_array().unwrap();
    assert!(versions.len() < 4, "{versions:?}");
    for version in versions {
        world.cli(&format!("undo {} --path app.sqlite", version["id"].as_str().unwrap())).ok();
        let copy = fs::read(world.root.join("app.sqlite")).unwrap();
        assert_eq!(copy[100..108], copy[LENGTH - 8..]);
    }
}

#[test]
fn the_version_of_a_database_from_a_turns_start_outlasts_later_writes() {
    let world = project();
    world.write("app.sqlite", noise(1, 2_000_000));
    start_session(&world);
    prompt(&world, "Tidy the users up").is_silent();
    for write in ["bad", "more", "still more"] {
        script(
            &world,
            &format!("printf '{write}' | dd of=app.sqlite bs=1 seek=999999 conv=notrunc"),
        );
    }
    end_session(&world);
    let versions = world.cli("undo --list --path app.sqlite --json").json()["versions"].clone();
    world.cli(&format!("undo {} --path app.sqlite", versions[3]["id"].as_str().unwrap())).ok();
    assert!(fs::read(world.root.join("app.sqlite")).unwrap() == noise(1, 2_000_000));
}

#[test]
fn a_folder_that_was_added_to_the_session_is_covered() {
    let world = project();
    world.write("../api/notes.md", text("api"));
    let settings = json!({"permissions": {"additionalDirectories": ["../api"]}});
    world.write(".claude/settings.local.json", settings.to_string());
    told(&script(&world, "rm ../api/notes.md").says("api/notes.md"));
    world.cli("undo").ok().says("\nRestored.\n");
    assert_eq!(world.read("../api/notes.md"), text("api"));
}

#[test]
fn with_eight_sessions_in_one_worktree_each_deletion_is_told_and_comes_back() {
    let world = &project();
    let name = |session: usize, round: usize| format!("notes/s{session}r{round}.md");
    for (session, round) in (0..8).flat_map(|session| (0..5).map(move |round| (session, round))) {
        world.write(&name(session, round), text(&format!("s{session}r{round}")));
    }
    let wanted = tree(world);
    thread::scope(|scope| {
        for session in 0..8 {
            scope.spawn(move || {
                for round in 0..5 {
                    let ids = json!({"session_id": format!("s{session}"), "tool_use_id": name(session, round)});
                    let event = with(bash("./opaque"), ids);
                    let said = before(world, &event).out;
                    fs::remove_file(world.root.join(name(session, round))).unwrap();
                    let said = said + &after(world, &event).out;
                    assert!(said.contains("unsaved work is gone"), "{}: {said}", name(session, round));
                }
            });
        }
    });
    let listed = world.cli("undo --list --json").json();
    for loss in listed["snapshots"].as_array().unwrap().iter().filter(|it| it["isLoss"] == true) {
        world.cli(&format!("undo {}", loss["id"].as_str().unwrap())).ok();
    }
    assert_eq!(tree(world), wanted);
}

#[test]
fn an_edit_that_the_open_call_cannot_have_made_stays() {
    let world = project();
    told(&play(&world, &bash("rm notes/plan.md"), "rm notes/plan.md; echo mine >> src/a.py"));
    world.cli("undo").ok().says("\nRestored.\n").never_says("a.py");
    assert!(world.has("notes/plan.md") && world.read("src/a.py").ends_with("mine\n"));
}

#[test]
fn what_was_staged_before_a_stash_flattened_it_can_be_had_back() {
    let world = project();
    world.shell("git add src/a.py; echo unstaged >> src/a.py").ok();
    let staged = world.git("show :src/a.py");
    call(&world, "git stash -q; git stash pop -q").is_silent();
    let listed = world.cli("undo --list --path src/a.py").says("(staged)").out;
    let id = &listed.lines().find(|line| line.contains("(staged)")).unwrap()[..10];
    world.cli(&format!("undo {id} --path src/a.py")).ok();
    assert_eq!(world.read("src/a.py"), staged);
}

#[test]
fn an_interrupt_closes_the_step_and_the_next_prompt_brings_the_notice() {
    let world = project();
    before(&world, &bash("./slow"));
    world.shell("rm -r notes").ok();
    let interrupt = json!({"hook_event_name": "Interrupt", "session_id": "s1"});
    world.hook("session-log", &interrupt).is_silent();
    world.shell("rm .env; echo mine >> src/a.py").ok();
    let id =
        told(&prompt(&world, "What was that?").says("deleted notes/plan.md.").never_says(".env"));
    prompt(&world, "Go on").is_silent();
    world.cli(&format!("undo {id}")).ok().says("\nRestored.\n");
    assert!(
        world.has("notes/plan.md")
            && !world.has(".env")
            && world.read("src/a.py").ends_with("mine\n")
    );
}

#[test]
fn a_prompt_is_stored_without_its_secrets() {
    let world = project();
    start_session(&world);
    prompt(&world, "Deploy with API_TOKEN=Zq81xKw3Lm72Pv45Rt please").is_silent();
    assert_eq!((stored(&world, "Deploy with"), stored(&world, "Zq81xKw3")), (1, 0));
}

#[test]
fn jjs_own_files_are_neither_a_loss_nor_taken_back() {
    let world = project();
    world.write_all(&[(".jj/.gitignore", "/*\n"), (".jj/repo/op_heads/heads/1", "one")]);
    world.write(".jj/working_copy/tree_state", text("state"));
    // As `jj new` does: the edits become a commit, HEAD is detached there, and its own files move on.
    let new = |from: u8| {
        format!(
            "git commit -qam work; git switch -q --detach; rm .jj/repo/op_heads/heads/{from}; \
             echo next > .jj/repo/op_heads/heads/{}; seq {from} 50 > .jj/working_copy/tree_state",
            from + 1
        )
    };
    script(&world, &new(1)).is_silent();
    told(&script(&world, &format!("{}; rm -r notes", new(2))));
    world.cli("undo").ok().never_says(".jj");
    assert!(world.has(".jj/repo/op_heads/heads/3") && !world.has(".jj/repo/op_heads/heads/2"));
    survives(&world, "all of it", || script(&world, "rm -r .jj"));
}

#[test]
fn a_call_that_neither_touches_git_nor_loses_anything_starts_no_git() {
    let mut world = project();
    watch_git(&mut world, None);
    for line in [
        "echo more >> src/b.py",
        "echo new > new.py",
        "mv new.py old.py",
        "rm src/b.py.none",
        "true",
    ] {
        script(&world, line).is_silent();
        for hook in ["post-edit-lint", "post-edit-typecheck"] {
            world
                .hook(hook, &with(bash("./opaque"), json!({"hook_event_name": "PostToolUse"})))
                .ok();
        }
    }
    write_tool(&world, "src/a.py", &(text("alpha") + "unsaved_edit = 1\nmore = 2\n"), None);
    world.wait_for_background();
    assert!(!world.has("../../asked"), "{}", world.read("../../asked"));
}

#[test]
fn a_git_that_hangs_costs_no_checkpoint_and_no_notice() {
    let mut world = project_with(json!({"preset": "advanced", "limits": {"snapshotSeconds": 1}}));
    watch_git(&mut world, Some("exec sleep 30"));
    survives(&world, "while it hangs", || script(&world, "rm -r notes src/b.py"));
}

#[test]
fn after_a_call_has_deleted_thousands_of_files_the_next_loss_is_told() {
    let world = project();
    world
        .shell("for d in $(seq 19); do mkdir -p lib/$d; (cd lib/$d; seq 1000 | xargs touch); done")
        .ok();
    world.git("add lib; commit -qm lib");
    script(&world, "rm -r lib").is_silent();
    world.write("late.md", text("late"));
    survives(&world, "the next", || script(&world, "rm late.md"));
}

#[test]
fn while_the_disk_is_full_that_and_each_loss_are_told_and_saving_resumes_at_once() {
    let world = project();
    script(&world, "true");
    // The limit on a file's size cuts a write short as a full disk does. The packs are past it.
    world.write("filler.bin", noise(1, 100_000));
    script(&world, "true");
    let limited = |hook: &str, line: &str| {
        let mut shell = world.command("sh");
        shell.args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\""]).arg(world.bin.join(hook));
        run(&mut shell, bash(line).to_string().as_bytes())
    };
    world.write_all(&[("new.md", &text("new")), ("newer.md", &text("newer"))]);
    for lost in ["new.md", ".env"] {
        assert_eq!(limited("guardrails", "make").says("no checkpoint").verdict(), "PASS");
        world.shell(&format!("rm {lost}")).ok();
        limited("session-log", "make").says("unsaved work is gone").says(lost);
    }
    assert_eq!(limited("guardrails", "rm newer.md").says("is full").verdict(), "ASK");

    before(&world, &bash("make"));
    after(&world, &bash("make"));
    world.cli("undo --path .env").ok();
    survives(&world, "with room again", || script(&world, "rm -r notes newer.md"));
}
