//! The store stays within its limits, and damage to it costs only what it touches.

use std::fs;

use super::*;
use crate::support::stop;

/// The bytes by which `work` makes the store grow.
fn growth(world: &World, work: impl FnOnce()) -> usize {
    script(world, "true");
    world.wait_for_background();
    let size = store_size(world);
    work();
    world.wait_for_background();
    store_size(world) - size
}

#[test]
fn whichever_file_beside_the_packs_is_damaged_nothing_earlier_is_lost() {
    let damages =
        [": > \"$f\"", "rm \"$f\"", "printf damaged | dd of=\"$f\" bs=1 seek=9 conv=notrunc"];
    for (file, damage) in ["calls", "identity.json", "cache/head", "cache/index", "cache/trees/*"]
        .into_iter()
        .flat_map(|file| damages.map(|damage| (file, damage)))
    {
        let world = project();
        (0..300).for_each(|n| world.write(&format!("lib/{n}.py"), n.to_string()));
        let id = told(&script(&world, "rm -r notes"));
        world
            .shell(&format!(
                "for f in {STORE}/timelines-1/*/{file}; do [ -e \"$f\" ] && {damage}; done"
            ))
            .ok();
        world.hook("session-end", &stop()).ok();
        end_session(&world);
        world.cli(&format!("undo {id}")).ok().says("\nRestored.\n");
        survives(&world, &format!("{file}: {damage}"), || script(&world, "rm -r .env lib"));
    }
}

#[test]
fn what_a_damaged_pack_held_is_saved_again_and_doctor_tells() {
    for is_cut in [true, false] {
        let world = project();
        world.write("data.bin", noise(1, 300_000));
        script(&world, "true");
        let pack = world.store().join("packs/00000001.pack");
        let mut bytes = fs::read(&pack).unwrap();
        if is_cut {
            bytes.truncate(150_000);
        } else {
            bytes[150_000] ^= 1;
        }
        fs::write(&pack, bytes).unwrap();
        survives(&world, "saved again", || script(&world, "rm -r data.bin notes"));
        world.cli("doctor").says("was found damaged").says("00000001.pack");
    }
}

#[test]
fn an_older_version_that_damage_has_cost_is_named_and_the_rest_comes_back() {
    let world = project();
    world.write("data.bin", noise(1, 300_000));
    told(&script(&world, "rm -r data.bin notes"));
    let pack = world.store().join("packs/00000001.pack");
    let (mut bytes, written) =
        (fs::read(&pack).unwrap(), pack.metadata().unwrap().modified().unwrap());
    bytes[150_000] ^= 1;
    // A disk that rots leaves the time as it is.
    fs::write(&pack, bytes).unwrap();
    fs::File::options().write(true).open(&pack).unwrap().set_modified(written).unwrap();
    assert_eq!(world.cli("undo").says("not restored: data.bin").never_says("Restored").code, 1);
    assert!(world.has("notes/plan.md") && !world.has("data.bin"));
    world.cli("doctor").says("was found damaged");
}

#[test]
fn the_limit_holds_while_each_call_rewrites_its_plots_and_a_small_loss_stays() {
    let world = project_with(json!({"preset": "advanced", "limits": {"storeMegabytes": 8}}));
    let early = told(&script(&world, "rm .env"));
    for round in 0..48 {
        before(&world, &bash("./plot"));
        (0..2).for_each(|n| world.write(&format!("plots/{n}.png"), noise(2 * round + n, 100_000)));
        world.write(&format!("results/{round}.md"), text(&format!("round{round}")));
        after(&world, &bash("./plot"));
        world.wait_for_background();
        assert!(store_size(&world) <= 8_000_000, "{} in round {round}", store_size(&world));
    }
    world.next_turn();
    survives(&world, "a fresh loss", || script(&world, "rm results/0.md"));
    end_session(&world);
    world.cli(&format!("undo {early}")).ok().says("\nRestored.\n");
}

#[test]
fn a_file_that_is_stashed_or_appended_to_again_and_again_costs_about_one_copy() {
    let world = project();
    world.write("data.bin", noise(1, 1_000_000));
    let stashing = growth(&world, || {
        for _ in 0..10 {
            call(&world, "git stash -qu");
            call(&world, "git stash pop -q");
        }
    });
    world.git("add data.bin; commit -qm data");
    let appending =
        growth(&world, || (0..12).for_each(|_| drop(script(&world, "seq 9 >> data.bin"))));
    // Git's own copy is another content, since git has compressed it.
    assert!(stashing < 1_500_000 && appending < 800_000, "{stashing} and {appending}");
}

#[test]
fn fifty_edits_of_one_line_cost_far_less_than_fifty_copies() {
    let world = project();
    let mut lines: Vec<String> =
        noise(1, 90_000).chunks(15).map(|it| format!("v = {it:x?}\n")).collect();
    lines.truncate(3700);
    world.write("large.py", lines.concat());
    assert!(lines.concat().len() > 230_000);
    let grown = growth(&world, || {
        for edit in 0..50 {
            lines[edit * 70] = format!("edit = {edit}\n");
            write_tool(&world, "large.py", &lines.concat(), None).is_silent();
        }
    });
    assert!(grown < 1_500_000, "{grown}");
}

#[test]
fn a_content_is_stored_once_for_all_paths_and_worktrees() {
    let world = project();
    world.write("data.bin", noise(1, 1_000_000));
    let grown = growth(&world, || {
        script(&world, "cp data.bin copy.bin; git worktree add -q ../wt; cp data.bin ../wt/");
        play(&world, &with(bash("make"), json!({"cwd": world.root.join("../wt")})), "true");
    });
    assert!(grown < 100_000, "{grown}");
}

#[test]
fn dependencies_and_caches_are_known_by_evidence_and_never_saved() {
    let world = project();
    let grown = growth(&world, || {
        for (folder, mark) in
            [("env3", "pyvenv.cfg"), ("checked", "CACHEDIR.TAG"), (".mypy_cache", "x")]
        {
            world.write(&format!("{folder}/{mark}"), "");
            world.write(&format!("{folder}/.gitignore"), "*\n");
            world.write(&format!("{folder}/bin/tool"), noise(1, 300_000));
        }
        script(&world, "rm -r checked").is_silent();
    });
    assert!(grown < 20_000, "{grown}");
}

#[test]
fn forgetting_a_file_that_was_once_in_a_stash_says_where_it_still_is() {
    let world = project();
    world.write("private.txt", "PRIVATE\n");
    for line in ["git stash -qu", "git stash pop -q", "rm private.txt"] {
        call(&world, line);
    }
    world.cli("undo --forget private.txt --yes").ok().says("still in the saved copy of .git");
    assert_eq!(stored(&world, "PRIVATE"), 0);

    script(&world, "git reflog expire --expire=now --all; git gc -q --prune=now");
    world.cli("undo --forget .git --yes").ok();
    world.cli("undo --list --path .git/objects --json").never_says("\"isCurrent\": false");
    survives(&world, "the rest", || script(&world, "rm -rf .git notes"));
}

#[test]
fn forgetting_a_file_names_its_twin_and_leaves_all_other_copies() {
    let world = project();
    world.write_all(&[("private.txt", "PRIVATE\n"), ("twin.txt", "PRIVATE\n")]);
    script(&world, "rm private.txt");
    let forgotten = world.cli("undo --forget private.txt --yes").ok();
    forgotten.says("still in the saved versions of twin.txt");
    assert_eq!(stored(&world, "plan number"), 1);
    world.cli("undo --forget twin.txt --yes").ok().never_says("still in");
    assert_eq!((stored(&world, "PRIVATE"), stored(&world, "plan number")), (0, 1));
}

#[test]
fn a_cwd_that_no_folder_has_is_refused() {
    let world = project();
    let event = with(bash("make"), json!({"cwd": "/a".repeat(50_000)}));
    assert_eq!(world.hook("guardrails", &event).says("`cwd` has 100000 bytes").verdict(), "BLOCK");
    for hook in ["session-log", "session-start", "session-end", "post-edit-lint", "pre-commit-test"]
    {
        world.hook(hook, &event).ok().says("`cwd` has 100000 bytes");
    }
}
