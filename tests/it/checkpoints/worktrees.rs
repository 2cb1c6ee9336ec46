//! A call that works in another worktree of the repository.

use super::*;

fn with_sibling(config: Value) -> World {
    let world = project_with(config);
    world.git("worktree add -q ../wt -b wt");
    world.write_all(&[
        ("../wt/plan.md", &text("sibling")),
        ("../wt/clean", "cd \"$(dirname \"$0\")\" && rm -f *.md\n"),
    ]);
    world
}

#[test]
fn what_a_script_destroys_there_is_told_of_and_comes_back() {
    for line in ["cd ../wt && sh clean", "env -C ../wt sh clean", "rm ../wt/plan.md"] {
        let world = with_sibling(json!({"preset": "advanced"}));
        told(&call(&world, line).says("wt/plan.md"));
        world.cli("undo").ok().says("\nRestored.\n");
        assert_eq!(world.read("../wt/plan.md"), text("sibling"), "{line}");
    }
}

#[test]
fn a_removed_one_comes_back_whole() {
    let world = with_sibling(json!({"preset": "advanced"}));
    let state = || world.git("-C ../wt status --short --branch");
    let was = state();
    told(&call(&world, "git worktree remove --force ../wt"));
    world.cli("undo").ok().says("\nRestored.\n");
    assert_eq!((state(), world.read("../wt/src/b.py")), (was, text("beta")));
}

#[test]
fn ordinary_work_there_is_no_news() {
    let world = with_sibling(json!({"preset": "advanced"}));
    for line in [
        "cp .env ../wt/",
        "cd ../wt && git add -A && git commit -qm plan",
        "git -C ../wt mv plan.md done.md && git -C ../wt commit -qm done",
        "git worktree move ../wt ../moved",
        "git worktree remove ../moved",
    ] {
        call(&world, line).is_silent();
    }
    assert!(!world.has("../wt"));
    world.cli("undo --list --all").never_says("no longer there");
}

#[test]
fn an_excluded_path_is_not_saved_there_either() {
    let world = with_sibling(json!({"preset": "advanced", "checkpointExclude": ["private.txt"]}));
    world.write("../wt/private.txt", "PRIVATE");
    told(&call(&world, "cd ../wt && sh clean"));
    assert_eq!(world.shell(&format!("grep -rl PRIVATE {STORE}")).out, "");
}

#[test]
fn a_loss_that_two_worktrees_see_is_told_once() {
    let world = with_sibling(json!({"preset": "advanced"}));
    world.git("-C ../wt switch -qc spike; -C ../wt add -A; -C ../wt commit -qm plan; -C ../wt switch -q wt");
    let once = |ran: Ran| ran.json()["systemMessage"].as_str().unwrap().matches("is gone").count();
    assert_eq!(once(call(&world, "cd ../wt && git branch -D spike")), 1);

    world.git("worktree add -q .claude/worktrees/inner -b inner");
    world.write(".claude/worktrees/inner/draft.md", text("draft"));
    let line = format!("cd '{}' && rm .claude/worktrees/inner/draft.md", world.root.display());
    let from_inside = with(bash(&line), json!({"cwd": world.root.join(".claude/worktrees/inner")}));
    assert_eq!(once(play(&world, &from_inside, &line)), 1);
}

#[test]
fn a_file_tool_there_is_known_to_that_worktrees_checkpoints() {
    let world = with_sibling(json!({"preset": "advanced"}));
    write_tool(&world, "../wt/probe.js", &text("probe"), None).is_silent();
    call(&world, "rm ../wt/probe.js").is_silent();

    let clean = bash("cd ../wt && sh clean");
    before(&world, &clean);
    write_tool(&world, "../wt/src/b.py", &(text("beta") + "theirs\n"), Some("other")).is_silent();
    world.shell("sh ../wt/clean").ok();
    after(&world, &clean).says("wt/plan.md");
    world.cli("undo").ok();
    assert!(world.has("../wt/plan.md") && world.read("../wt/src/b.py").ends_with("theirs\n"));
}

#[test]
fn commits_left_on_a_detached_head_there_are_a_loss() {
    let world = with_sibling(json!({"preset": "advanced"}));
    call(&world, "cd ../wt && git switch -q --detach && git add -A && git commit -qm plan")
        .is_silent();
    call(&world, "cd ../wt && git switch -q wt").says("dropped commits of detached-HEAD");
}
