//! Losing `.git`, commits, submodules and worktrees.

use serde_json::json;

use super::*;

const HISTORY: &str = "log --all --format=%H%d";

fn with_history() -> World {
    let world = project();
    world.git("stash -q; switch -qc spike");
    world.write("src/spike.py", text("spike"));
    world.git("add src; commit -qm spike; tag v1; switch -q main");
    world.write("src/b.py", text("edited"));
    world
}

#[test]
fn a_repository_without_a_remote_comes_back_whole() {
    for line in ["rm -rf .git", "rm -rf .git src", "cd ..; rm -rf app"] {
        let world = with_history();
        script(&world, "git commit -q --allow-empty -m later").is_silent();
        let state = || [HISTORY, "status --short", "stash list"].map(|it| world.git(it));
        let wanted = state();
        survives(&world, line, || script(&world, line));
        assert_eq!(state(), wanted, "{line}");
        world.git("fsck --no-dangling");
    }
}

#[test]
fn of_a_history_that_does_not_fit_the_unpushed_commits_come_back_after_a_fetch() {
    let world = project_with(json!({"preset": "advanced", "limits": {"snapshotMegabytes": 1}}));
    world.write("old.bin", noise(1, 1_500_000));
    world.git("add old.bin; commit -qm large; rm -q old.bin; commit -qm small; gc -q");
    world
        .git("init -q --bare ../origin.git; remote add origin ../origin.git; push -qu origin main");
    world.write("lib/new.py", text("unpushed"));
    world.git("add lib; commit -qm unpushed");
    start_session(&world);
    let (wanted, head) = (tree(&world), world.git("rev-parse HEAD"));

    let id = told(&script(&world, "rm -rf .git src lib notes"));
    let undo = world.cli("undo").says("git fetch").says("only a remote").never_says("Restored");
    assert_eq!(undo.code, 1);
    assert_back(&world, &wanted, "the files");

    world.git("fetch -q --all --tags");
    world.cli(&format!("undo {id}")).ok().says("Restored.");
    assert_eq!(
        (world.git("rev-parse HEAD"), world.git("status --short")),
        (head, " M src/a.py\n?? notes/\n".into())
    );
}

#[test]
fn a_new_repository_in_its_place_keeps_its_own_branch() {
    let world = with_history();
    let old = world.git("rev-parse main");
    script(&world, "rm -rf .git; git init -qb main; git add -A; git commit -qm fresh")
        .says("removed the repository");
    world.cli("undo").ok().says("main has moved on");
    assert_eq!(world.git(&format!("rev-parse main-{}", &old[..7])), old);
    assert_eq!(world.git("log --format=%s"), "fresh\n");
}

#[test]
fn a_scripts_dropped_stash_and_branch_come_back_even_after_gits_clean_up() {
    for clean_up in ["true", "git reflog expire --expire=now --all; git gc -q --prune=now"] {
        let world = with_history();
        let wanted = world.git(HISTORY);
        let ran = script(
            &world,
            &format!("git tag -d v1; git stash clear; git branch -D spike; {clean_up}"),
        );
        ran.says("dropped commits of spike").says("dropped the stash");
        world.cli("undo").ok().says("Restored.");
        assert_eq!(world.git(HISTORY), wanted);
    }
}

#[test]
fn a_submodules_work_is_covered_whatever_git_is_told_to_overlook() {
    for (setting, line) in [
        ("submodule.sub.ignore dirty", "rm -rf sub"),
        ("diff.ignoreSubmodules all", "git submodule update --force; rm sub/.env"),
        ("submodule.recurse true", "git reset --hard"),
    ] {
        let world = project();
        world.write_all(&[
            ("../sub/lib.py", &text("lib")),
            ("../sub/same.py", "1\n"),
            ("../sub/.gitignore", ".env\n"),
        ]);
        world.git("-C ../sub init -q; -C ../sub add -A; -C ../sub commit -qm lib");
        world.git(&format!("-c protocol.file.allow=always submodule add -q ../sub; commit -qm sub; config {setting}"));
        world.write_all(&[("sub/lib.py", &(text("lib") + "mine = 1\n")), ("sub/.env", "B=2\n")]);
        survives(&world, line, || call(&world, line));
        assert_eq!(world.git("-C sub status --short"), " M lib.py\n");
    }
}

#[test]
fn a_removed_worktree_comes_back() {
    let world = project();
    world.git("worktree add -q ../trees/wt1");
    world.write("../trees/wt1/draft.md", text("draft"));
    call(&world, "git worktree remove --force wt1");
    world.cli("undo").ok();
    assert_eq!(world.read("../trees/wt1/draft.md"), text("draft"));

    world.git("worktree add -q .claude/worktrees/w");
    world.write(".claude/worktrees/w/draft.md", text("inner"));
    survives(&world, "nested", || {
        script(&world, "git worktree remove --force .claude/worktrees/w")
    });
    assert_eq!(world.git("-C .claude/worktrees/w status --short"), "?? draft.md\n");
}

#[test]
fn leaving_a_worktree_and_discarding_it_is_judged_and_can_be_undone() {
    let world = project_with(json!({}));
    world.git("worktree add -q .claude/worktrees/w");
    world.write(".claude/worktrees/w/done.md", text("done"));
    world.git("-C .claude/worktrees/w add -A; -C .claude/worktrees/w commit -qm done");
    world.write(".claude/worktrees/w/draft.md", text("draft"));
    let input = json!({"action": "remove", "discard_changes": true});
    let leave = json!({"session_id": "s1", "tool_use_id": "t", "tool_name": "ExitWorktree", "tool_input": input});
    survives(&world, "ExitWorktree", || {
        before(
            &world,
            &with(leave.clone(), json!({"cwd": world.root.join(".claude/worktrees/w")})),
        )
        .says("git_reset_hard");
        world.git("worktree remove --force .claude/worktrees/w; branch -D w");
        after(&world, &leave)
    });
    assert_eq!(world.git("-C .claude/worktrees/w log -1 --format=%s%d"), "done (HEAD -> w)\n");
}

#[test]
fn notes_other_refs_and_linked_worktrees_come_back_with_the_repository() {
    let world = with_history();
    world.git("notes add -m note; update-ref refs/wip/a spike; worktree add -q ../wt -b wt");
    let state = || ["for-each-ref", "-C ../wt status --short --branch"].map(|it| world.git(it));
    let wanted = state();
    survives(&world, "refs", || script(&world, "rm -rf .git"));
    assert_eq!(state(), wanted);
}
