//! What this turn has written may go. What the user and earlier turns have written may not.

use super::*;

/// The default preset, with nothing unsaved.
fn project() -> World {
    let world = World::with(&[
        (".harnesskit/config.json", "{}"),
        (".gitignore", ".harnesskit/*\n!.harnesskit/config.json\n.env*\n"),
        ("app.py", &text("app")),
        ("lib.py", &text("lib")),
    ]);
    world.next_turn();
    world
}

#[track_caller]
fn all_silent(world: &World, lines: &[&str]) {
    for line in lines {
        assert_eq!(said(world, line), "", "{line}");
    }
}

#[track_caller]
fn only_the_model_hears(world: &World, line: &str) {
    let wanted = tree(world);
    before(world, &bash(line)).is_silent();
    world.shell(line);
    let answer = after(world, &bash(line)).says("work of this turn is gone").json();
    assert!(answer.get("systemMessage").is_none(), "{line}: {answer}");
    world.cli("undo").ok();
    assert_back(world, &wanted, line);
}

/// The verdict on a call that then does not run.
fn verdict(world: &World, line: &str) -> &'static str {
    let verdict = world.guard(line).verdict();
    after(world, &bash(line));
    verdict
}

#[test]
fn a_turn_may_take_back_its_own_edit_by_name() {
    for line in [
        "git checkout -- app.py",
        "git restore app.py",
        "git checkout HEAD app.py",
        "git restore '*.py'",
    ] {
        all_silent(&project(), &["echo 'print(debug)' >> app.py", line]);
    }
    all_silent(
        &project(),
        &["echo debug >> app.py; git add app.py", "git checkout HEAD -- app.py"],
    );
}

#[test]
fn a_turn_may_remove_what_it_has_made_by_folder_glob_or_search() {
    let world = project();
    write_tool(&world, "examples/bench.py", &text("bench"), None).is_silent();
    write_tool(&world, "examples/bench.py", &text("other"), None).is_silent();
    script(&world, "mkdir staticfiles; seq 50 > staticfiles/a.css; seq 9 > a.csv").is_silent();
    all_silent(
        &world,
        &[
            "mv examples demo",
            "rm -rf demo staticfiles",
            "tar czf x.tgz app.py",
            "rm *.tgz",
            "find . -name '*.csv' -delete",
            "cp -r .harnesskit/config.json copy.json; mkdir old; cp app.py old/",
            "git clean -fd old copy.json",
            "git init -q try && echo 1 > try/a && git -C try add a && git -C try commit -qm a",
            "rm -rf try",
        ],
    );
}

#[test]
fn a_sweep_over_scratch_or_a_great_deal_of_it_is_told_to_the_model_alone() {
    for line in [
        "git reset -q --hard",
        "git checkout -q .",
        "git clean -qfd",
        "git stash -qu; git stash drop -q",
    ] {
        let world = project();
        write_tool(&world, "app.py", &(text("app") + &text("more")), None);
        write_tool(&world, "feature/new.py", &text("new"), None);
        only_the_model_hears(&world, line);
    }
    let world = project();
    for n in 0..12 {
        write_tool(&world, &format!("feature/{n}.py"), &text(&format!("part{n}")), None);
    }
    only_the_model_hears(&world, "rm -rf feature");
}

#[test]
fn what_an_earlier_turn_has_delivered_is_the_users() {
    let world = project();
    write_tool(&world, "feature/new.py", &text("new"), None);
    call(&world, "echo delivered >> app.py");
    script(&world, "mkdir results; seq 30 > results/run.csv");
    world.next_turn();
    call(&world, "echo debug >> app.py; echo debug >> feature/new.py");
    for (line, wanted) in
        [("rm -rf feature", "ASK"), ("rm -rf results", "ASK"), ("git restore app.py", "WARN")]
    {
        assert_eq!(verdict(&world, line), wanted, "{line}");
    }
    survives(&world, "by name", || call(&world, "rm feature/new.py"));
}

#[test]
fn a_turn_ends_with_the_clients_id_for_it_where_no_prompt_is_heard() {
    let world = World::configured(json!({}));
    let in_turn = |id: &str, line: &str| with(bash(line), json!({"prompt_id": id}));
    play(&world, &in_turn("one", "./opaque"), "mkdir made; seq 9 > made/a.py");
    assert_eq!(world.hook("guardrails", &in_turn("two", "rm -rf made")).verdict(), "ASK");
}

#[test]
fn what_a_build_or_a_generator_has_made_may_go_in_a_later_turn() {
    let world = project();
    play(&world, &bash("npm run build"), "mkdir site; seq 30 > site/index.html");
    play(&world, &bash("./manage.py makemigrations"), "mkdir migrations; seq 30 > migrations/1.py");
    write_tool(&world, "debug_run.py", &text("debug"), None);
    world.next_turn();
    let sweep = world.guard("git clean -fd").says("migrations/1.py").never_says("site");
    assert_eq!(sweep.verdict(), "WARN");
    all_silent(&world, &["rm -rf site migrations", "rm debug_*.py"]);
}

#[test]
fn any_line_of_the_users_makes_a_file_theirs() {
    let world = project();
    world.shell("echo mine >> lib.py");
    write_tool(&world, "feature/new.py", &text("new"), None);
    write_tool(&world, "other/new.py", &text("other"), None);
    call(&world, "echo debug >> lib.py; echo debug >> app.py");
    // No hook has run since.
    world.shell("echo mine >> app.py; echo mine >> feature/new.py; echo mine > other/notes.md");
    for _ in 0..2 {
        assert_eq!(["rm -rf feature", "rm -rf other"].map(|it| verdict(&world, it)), ["ASK"; 2]);
        assert_eq!(
            ["git restore app.py", "git restore lib.py"].map(|it| verdict(&world, it)),
            ["WARN"; 2]
        );
    }
}

#[test]
fn what_the_user_has_staged_is_safe_only_while_the_index_keeps_it() {
    let world = project();
    world.shell("echo mine >> app.py; git add app.py");
    call(&world, "echo debug >> app.py");
    assert_eq!(verdict(&world, "git checkout HEAD -- app.py"), "WARN");
    all_silent(&world, &["git checkout -- app.py"]);
}

#[test]
fn the_users_work_stays_theirs_wherever_a_turn_has_put_it() {
    for lines in [
        &["mkdir kept; mv notes.md kept/"][..],
        &["mkdir kept; cp notes.md kept/", "rm notes.md"],
        &["mkdir kept; tar czf kept/all.tgz notes.md && rm notes.md"],
        &["mkdir kept; split -l 7 notes.md kept/part && rm notes.md"],
        &[
            "mkdir kept; mv notes.md kept/ && sed -i.old s/number3/three/ kept/notes.md; rm kept/*.old",
        ],
        &["mkdir kept; echo draft > kept/a.md", "mv notes.md kept/a.md"],
        &["mkdir kept; mv notes.md kept/", "git stash -qu", "git stash pop -q"],
        &["mkdir kept; mv ../../download.md kept/"],
    ] {
        let world = project();
        world.write_all(&[("notes.md", &text("note")), ("../../download.md", &text("download"))]);
        world.shell("sleep 0.05");
        all_silent(&world, lines);
        assert_eq!(verdict(&world, "rm -rf kept"), "ASK", "{lines:?}");
        told(&script(&world, "rm -r kept"));
    }
}

#[test]
fn what_is_saved_during_a_test_run_or_after_a_refusal_is_the_users() {
    let world = project();
    play(&world, &bash("pytest"), "echo mine >> app.py");
    before(&world, &bash("./refused"));
    world.shell("echo mine >> lib.py");
    call(&world, "touch other");
    assert_eq!(
        ["git restore app.py", "git restore lib.py"].map(|it| verdict(&world, it)),
        ["WARN"; 2]
    );
}

#[test]
fn another_sessions_scratch_is_not_this_ones() {
    let world = project();
    let theirs = with(bash("./opaque"), json!({"session_id": "other"}));
    play(&world, &theirs, "mkdir theirs; seq 9 > theirs/a.py");
    assert_eq!(verdict(&world, "rm -rf theirs"), "ASK");
}

#[test]
fn in_a_large_worktree_a_programs_edit_is_known_before_the_next_scan() {
    let world = project();
    world.shell("mkdir many; for n in $(seq 400); do echo $n > many/$n; done; git add -A; git commit -qm many");
    start_session(&world);
    script(&world, "echo dependency >> app.py").is_silent();
    all_silent(&world, &["git checkout app.py"]);
}

const COMMITS: &str = "git switch -qc topic; for n in one two; do seq -f \"$n %g\" 9 > $n.py; git add $n.py; \
    git commit -qm $n; done; git switch -q main; echo later >> lib.py; git commit -qam later";

#[test]
fn a_branch_may_go_once_all_of_its_commits_are_picked_or_squashed() {
    for (kept, is_safe) in [
        ("git cherry-pick topic~1 topic", true),
        ("git merge --squash topic; git commit -m all; git rm one.py; git commit -m less", true),
        ("git cherry-pick topic~1", false),
        ("true", false),
    ] {
        let world = project();
        world.shell(&format!("{COMMITS}; {kept}"));
        assert_eq!(said(&world, "git branch -D topic").is_empty(), is_safe, "{kept}");
    }
}

#[test]
fn a_turn_may_drop_its_own_branch_unless_the_users_work_went_into_it() {
    let world = project();
    all_silent(&world, &[COMMITS, "git branch -D topic", COMMITS]);
    world.next_turn();
    assert_eq!(verdict(&world, "git branch -D topic"), "WARN");

    world.shell("echo mine >> app.py");
    all_silent(
        &world,
        &["git switch -qc try; echo try >> lib.py; git commit -qam try; git switch -q main"],
    );
    assert_eq!(verdict(&world, "git branch -D try"), "WARN");
    all_silent(
        &world,
        &["git switch -q topic; GIT_COMMITTER_NAME=x git rebase -qf main; git switch -q main"],
    );
}

#[test]
fn a_stash_may_go_if_it_is_applied_or_holds_only_scratch() {
    let world = project();
    all_silent(&world, &["echo debug >> app.py", "git stash -q", "git stash drop"]);
    world.shell("echo 'my own line' >> app.py");
    all_silent(&world, &["git stash -q"]);
    assert_eq!(verdict(&world, "git stash drop"), "WARN");
    all_silent(&world, &["git stash apply -q", "git stash drop"]);
}

#[test]
fn an_env_file_may_be_made_and_added_to_but_the_users_values_stay() {
    let world = project();
    world.write_all(&[(".env", "KEY=sesame\nEMPTY=\n"), ("sample", "KEY=\n")]);
    write_tool(&world, ".env.local", "PORT=1\n", None).is_silent();
    write_tool(&world, ".env", "# Keys\nKEY=sesame\nEMPTY=filled\n", None).is_silent();
    all_silent(&world, &["echo PORT=3000 >> .env", "cp sample .env.local", "rm .env.local"]);
    for line in ["echo KEY=other >> .env", "cp sample .env", "sed -i /KEY/d .env", "rm .env"] {
        let ran = world.guard(line).never_says("sesame").never_says("git cannot");
        assert_eq!(ran.verdict(), "BLOCK", "{line}");
    }
    world.write(".env", "KEY=sesame");
    world.guard("echo PORT=3000 >> .env").says("the value of KEY from .env");
    all_silent(&world, &["echo >> .env; echo PORT=3000 >> .env"]);
}

#[test]
fn a_turn_may_change_and_remove_the_keys_that_it_has_added() {
    let world = project();
    world.write(".env", "KEY=sesame\n");
    all_silent(
        &world,
        &[
            "cp .env .env.bak && echo PORT=3000 >> .env",
            "printf 'KEY=sesame\\nPORT=3002\\n' > .env",
            "mv .env.bak .env",
            "echo PORT=3000 >> .env",
        ],
    );
    assert_eq!(verdict(&world, "sed -i 's/^PORT=.*/PORT=3001/' .env"), "PASS");
    let refused = world.guard("sed -i 's/^KEY=.*/KEY=other/' .env");
    assert_eq!(refused.says("` would drop the value of KEY from .env").verdict(), "BLOCK");
    world.next_turn();
    assert_eq!(verdict(&world, "sed -i 's/^PORT=.*/PORT=3001/' .env"), "BLOCK");
}

#[test]
fn a_script_that_replaces_a_long_secret_is_told() {
    let world = project();
    world.write(".env", "DEBUG=1\nPORT=1\nAPI_SECRET=made-up-0a1b2c3d4e5f6a7b\n");
    script(&world, "sed -i.x s/DEBUG=1/DEBUG=0/ .env; rm .env.x").is_silent();
    survives(&world, "the key", || script(&world, "sed -i.x s/0a1b/ffff/ .env; rm .env.x"));
}

#[test]
fn a_backup_or_a_folder_for_output_may_hold_the_only_copy() {
    for backup in ["notes.md.bak", "notes.md.orig"] {
        let world = project();
        world.write("notes.md", text("mine"));
        all_silent(&world, &[&format!("cp notes.md {backup}"), "echo hello > notes.md"]);
        survives(&world, backup, || call(&world, &format!("rm {backup}")));
    }
    let world = project();
    world.write_all(&[(".git/info/exclude", "out/\n"), ("out/thesis.md", &text("mine"))]);
    survives(&world, "a document", || call(&world, "rm -rf out"));
}
