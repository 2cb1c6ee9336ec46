//! `undo ID`, `undo --to` and `redo`.

use super::*;
use crate::checkpoints::{script, told};

#[test]
fn two_bad_prompts_are_taken_back_across_a_commit_and_made_again() {
    let world = project();
    turn(&world, "Add a cart", &["echo cart > cart.js"]);
    let good = tree(&world);
    let bad = turn(
        &world,
        "Make it dark",
        &[
            "echo dark > style.css; mkdir ui; echo x > ui/theme.js",
            "git add -A; git commit -qm dark",
        ],
    );
    turn(&world, "Fix it", &["sed -i s/one/1/ page.txt; git rm -q cart.js"]);
    let (broken, head) = (tree(&world), world.git("rev-parse HEAD"));

    assert_eq!(
        world.cli(&format!("undo --to {bad}")).says("remove ui/theme.js").says("--yes").code,
        1
    );
    world.cli(&format!("undo --to {bad} --dry-run")).ok().says("+light");
    assert_eq!(tree(&world), broken);
    insta::assert_snapshot!(steady(&world.cli(&format!("undo --to {bad} --yes")).ok()));
    assert_eq!((tree(&world), world.git("rev-parse HEAD")), (good.clone(), head));
    world.cli("timeline").says("(taken back)");

    world.cli("redo").ok().says("Restored.");
    assert_eq!(tree(&world), broken);
    world.cli("timeline").never_says("1 file +1 -1  (taken back)");
    assert_eq!(world.cli("redo").says("no undo to take back").code, 1);
    world.cli("undo --to 10m --yes").ok();
    assert!(!world.has("cart.js") && world.read("style.css") == "light\n");
}

#[test]
fn later_turns_and_the_users_edits_stay_in_the_same_file() {
    let world = project();
    let first = turn(&world, "First", &["sed -i s/two/2/ page.txt; echo new > new.txt"]);
    world.shell("sed -i s/five/mine/ page.txt; chmod +x page.txt; echo mine > notes.md");
    turn(&world, "Second", &["sed -i s/nine/9/ page.txt"]);
    world
        .cli(&format!("undo {first} --yes"))
        .ok()
        .says("page.txt (later edits stay)")
        .says("Restored.");
    assert_eq!(world.read("page.txt"), PAGE.replace("five", "mine").replace("nine", "9"));
    assert!(!world.has("new.txt") && world.shell("test -x page.txt").code == 0);
    world.cli("redo").ok();
    world.cli(&format!("undo --to {first} --yes")).ok();
    assert_eq!(
        (world.read("page.txt"), world.read("notes.md")),
        (PAGE.replace("five", "mine"), "mine\n".into())
    );
}

#[test]
fn a_conflict_writes_nothing_and_names_the_ways_on() {
    for way in ["--path", "--keep"] {
        let world = project();
        let id = turn(&world, "Both", &["sed -i s/two/2/ page.txt; echo dark > style.css"]);
        world.shell("sed -i s/2/mine/ page.txt");
        let wanted = tree(&world);
        let refused = world.cli(&format!("undo --to {id} --yes"));
        insta::allow_duplicates!(insta::assert_snapshot!("conflict", steady(&refused)));
        assert_eq!((refused.code, tree(&world)), (1, wanted));

        let said = format!("{}{}", refused.out, refused.err);
        let command = said.split('`').find(|part| part.contains(way)).unwrap();
        world.shell(&format!("{command} --yes")).ok();
        if way == "--path" {
            world.cli(&format!("undo --to {id} --yes")).ok();
        }
        let page = if way == "--path" { PAGE.into() } else { PAGE.replace("two", "mine") };
        assert_eq!((world.read("page.txt"), world.read("style.css")), (page, "light\n".into()));
    }
}

#[test]
fn what_the_user_has_moved_is_followed_and_what_they_have_deleted_stays_gone() {
    let world = project();
    let id = turn(&world, "Both", &["sed -i s/two/2/ page.txt; echo dark > style.css"]);
    world.shell("mv page.txt index.txt; rm style.css");
    world.cli(&format!("undo {id} --yes")).ok().says("It leaves style.css").never_says("Restored.");
    assert!(world.read("index.txt") == PAGE && !world.has("page.txt") && !world.has("style.css"));
}

#[test]
fn each_further_undo_goes_one_step_back_and_each_redo_one_forward() {
    let world = project();
    world.write("notes.md", "My only plan\n");
    let mut trees = vec![tree(&world)];
    for line in ["echo a >> page.txt", "echo b >> page.txt", "rm notes.md"] {
        script(&world, line);
        trees.push(tree(&world));
    }
    for (command, at) in [
        ("undo", 2),
        ("undo -y", 1),
        ("redo", 2),
        ("undo -y", 1),
        ("undo -y", 0),
        ("undo -y", 0),
        ("redo", 1),
        ("redo", 2),
        ("redo", 3),
        ("undo", 2),
    ] {
        world.cli(command).ok();
        assert_eq!(tree(&world), trees[at], "{command} to {at}");
    }
}

#[test]
fn calls_that_ran_side_by_side_in_one_turn_are_taken_back_whole() {
    let world = project();
    let wanted = tree(&world);
    prompt(&world, "Do both");
    let [one, other] = ["a", "b"].map(|id| with(bash("./opaque"), json!({"agent_id": id})));
    before(&world, &one);
    before(&world, &other);
    world.shell("echo a >> page.txt; echo b > b.txt");
    after(&world, &one);
    world.shell("echo c >> page.txt");
    after(&world, &other);
    world.cli(&format!("undo {} --yes", id_of(&turns(&world)[0]))).ok().says("Restored.");
    assert_eq!(tree(&world), wanted);
}

#[test]
fn no_commit_is_dropped_and_no_passing_repository_comes_back() {
    let world = project();
    let wanted = tree(&world);
    let lines = [
        "echo dark > style.css; git commit -qam dark",
        "git clone -q . scratch; git worktree add -q .claude/worktrees/w",
        "./opaque",
        "rm -rf scratch; git worktree remove .claude/worktrees/w; rm -r .claude",
    ];
    let id = turn(&world, "Tidy up", &lines);
    script(&world, "rm -rf .git");
    world.cli(&format!("undo --to {id} --yes")).ok();
    assert_eq!((tree(&world), world.git("log -1 --format=%s")), (wanted, "dark\n".into()));
}

#[test]
fn another_worktrees_turns_stay() {
    let mut world = project();
    world.git("worktree add -q ../other");
    let id = turn(&world, "Here", &["echo dark > style.css"]);
    let other = world.root.with_file_name("other");
    let main = std::mem::replace(&mut world.root, other);
    prompt_in(&world, "s2", "There");
    crate::checkpoints::play(
        &world,
        &with(bash("./opaque"), json!({"session_id": "s2"})),
        "echo blue > style.css",
    );
    world.root = main;
    world.cli(&format!("undo --to {id} --yes")).ok();
    assert_eq!([world.read("style.css"), world.read("../other/style.css")], ["light\n", "blue\n"]);
}

#[test]
fn the_model_may_look_but_going_back_is_put_to_the_user() {
    let world = project();
    let id = turn(&world, "Make it dark", &["echo dark > style.css; echo x > theme.js"]);
    for line in ["timeline --all", "diff --stat", "review", &format!("undo --to {id} --dry-run")] {
        assert_eq!(world.guard(&format!("harnesskit {line}")).verdict(), "PASS", "{line}");
    }
    for line in [format!("undo --to {id} --yes"), format!("undo {id} --json -y"), "undo -y".into()]
    {
        let asked = world.guard(&format!("harnesskit {line}")).says("the prompt `Make it dark`");
        assert_eq!(asked.says("changes style.css, and removes theme.js").verdict(), "ASK");
    }
    assert_eq!(world.read("style.css"), "dark\n");
    assert_eq!(world.guard("harnesskit redo").verdict(), "ASK");
}

#[test]
fn the_model_hears_once_that_the_user_has_gone_back() {
    let world = project();
    let id = turn(&world, "Make it dark", &["echo dark > style.css; echo x > theme.js"]);
    world.cli(&format!("undo --to {id} --yes")).ok();
    let told = prompt(&world, "Try blue").json();
    let context =
        told["hookSpecificOutput"]["additionalContext"].as_str().unwrap().replace(&id, "ID");
    insta::assert_snapshot!(context);
    assert!(told["systemMessage"].is_null());
    prompt(&world, "Go on").is_silent();

    call(&world, "harnesskit redo").is_silent();
    assert!(world.has("theme.js"));
    prompt(&world, "It has run that itself").is_silent();
    world.shell("harnesskit undo --yes && harnesskit redo").ok();
    prompt(&world, "All is as it was").is_silent();
}

#[test]
fn a_notice_tells_the_user_how_to_run_its_command_in_the_client() {
    let world = project();
    world.write("notes.md", "My only plan\n");
    let ran = script(&world, "rm notes.md");
    let (id, answer) = (told(&ran), ran.json());
    assert!(answer["systemMessage"].as_str().unwrap().ends_with(&format!("!harnesskit undo {id}")));
    assert!(!answer["hookSpecificOutput"].to_string().contains("!harnesskit"));
}

#[test]
fn a_stash_that_a_turn_has_popped_comes_back_unless_the_turn_has_made_it() {
    let world = project();
    world.shell("echo mine >> page.txt; echo mine > notes.md; git stash -qu").ok();
    let stashes = world.git("stash list");
    let id = turn(&world, "Go on", &["git stash pop -q", "git stash -q", "git stash pop -q"]);
    world.cli(&format!("undo {id} --yes")).ok().says("Restored.");
    assert!(world.git("stash list") == stashes && !world.has("notes.md"));
}

#[test]
fn a_path_that_the_turn_has_not_changed_is_an_error() {
    let world = project();
    let id = turn(&world, "Both", &["mkdir ui; echo x > ui/a.css; echo dark > style.css"]);
    let wanted = tree(&world);
    for option in ["--keep a.css", "--path a.css", "--path ui/b.css"] {
        let refused = world.cli(&format!("undo {id} {option} --yes")).says("did not change");
        assert_eq!((refused.code, tree(&world)), (1, wanted.clone()));
    }
    world.cli("undo 20m").says("undo --to 20m");
}

#[test]
fn a_move_is_followed_whoever_has_made_it_and_with_edits_on_the_way() {
    for (agent, user, kept) in [
        ("sed -i s/two/2/ page.txt", "mv page.txt b.txt; echo mine >> b.txt", "b.txt"),
        ("mv page.txt b.txt", "echo mine >> b.txt", "page.txt"),
        ("mv page.txt b.txt; sed -i s/two/2/ b.txt", "echo mine >> b.txt", "page.txt"),
    ] {
        let world = project();
        let id = turn(&world, "Change it", &[agent]);
        world.shell(user).ok();
        world.cli(&format!("undo {id} --yes")).ok().says("Restored.");
        assert_eq!(world.read(kept), format!("{PAGE}mine\n"), "{agent}");
        assert_ne!(world.has("page.txt"), world.has("b.txt"), "{agent}");
    }
    let world = project();
    let id = turn(&world, "Add it", &["echo new > new.txt"]);
    world.shell("mv new.txt kept.txt").ok();
    world.cli(&format!("undo {id} --yes")).ok().says("It leaves kept.txt");
}

#[test]
fn a_turns_diff_and_its_title_leave_out_what_is_not_its_own() {
    let world = project();
    prompt(&world, "First");
    call(&world, "sed -i s/one/1/ page.txt");
    prompt_in(&world, "s2", "Second");
    let other = with(bash("sed -i s/five/5/ page.txt"), json!({"session_id": "s2"}));
    crate::checkpoints::play(&world, &other, "sed -i s/five/5/ page.txt");
    call(&world, "sed -i s/ten/10/ page.txt");
    let [first, second] = [0, 1].map(|at| id_of(&turns(&world)[at]));
    world.cli(&format!("diff {first}")).ok().says("+1\n").says("+10\n").never_says("+5");
    world.cli("timeline").says("First  1 file +2 -2");
    let plan = world.cli(&format!("undo --to {second} --dry-run")).ok();
    plan.says("the prompt `Second`, and the end of the prompt `First`");
}

#[test]
fn a_reset_to_the_same_commit_has_not_moved_head() {
    let world = project();
    world.write("page.txt", "mine\n");
    script(&world, "git reset -q --hard");
    world.cli("undo").ok().says("Restored.").never_says("HEAD");
}
