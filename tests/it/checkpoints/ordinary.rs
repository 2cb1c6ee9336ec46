//! Ordinary work is no news.

use super::*;

#[test]
fn git_at_work_is_no_news() {
    let world = project();
    world
        .git("init -q --bare ../origin.git; remote add origin ../origin.git; push -qu origin main");
    for line in [
        "git stash -q -u",
        "git stash pop -q",
        "git switch -qc topic && sed 's/ of /  OF  /; s/$/;/' src/a.py > t && mv t src/a.py && git add -A && git commit -qm one && git switch -q main",
        "echo more >> src/b.py && git commit -qam two && git push -q",
        "git switch -q topic && git rebase -q main",
        "echo again >> src/a.py",
        "git commit -qa --amend -m one",
        "git reset -q --soft HEAD~1",
        "git commit -qm one; git switch -q main",
        "git merge -q --squash topic && git commit -qm squashed && git branch -qD topic",
        "echo mine >> src/a.py",
        "git stash -q",
        "git stash apply -q",
        "git stash drop -q",
        "git mv src/a.py src/c.py && git commit -qam moved",
        "git switch -qc left; echo left >> src/b.py; git commit -qam left; git switch -q main; echo right >> src/b.py; git commit -qam right",
        "git merge left",
        "git merge --abort",
        "git worktree add -q .claude/worktrees/w && cp .env .claude/worktrees/w/",
        "git worktree remove --force .claude/worktrees/w",
        "git clone -q ../origin.git lib",
        "rm -rf lib",
        "git gc -q --prune=now",
    ] {
        before(&world, &bash("./opaque")).is_silent();
        world.shell(line);
        assert_eq!(after(&world, &bash("./opaque")).out, "", "{line}");
    }
}

#[test]
fn moves_archives_and_builds_are_no_news() {
    let world = project();
    world.write_all(&[
        ("dist/app.1.js", "1"),
        ("node_modules/a/i.js", "1"),
        ("out.log", "1"),
        ("yarn.lock", "1"),
    ]);
    for line in [
        "mv notes docs",
        "mv docs/plan.md docs/roadmap.md && echo more >> docs/roadmap.md",
        "gzip docs/roadmap.md",
        "gunzip docs/roadmap.md.gz",
        "mv docs ../../kept",
        "cp -r ../../kept docs",
        "tar cf ../../docs.tar docs && rm -rf docs",
        "rm -rf dist node_modules out.log yarn.lock; mkdir dist; echo 2 > dist/app.2.js",
        "sh -c 'mkdir config; echo 1 > config/generated.a1.json'",
        "mv config/generated.a1.json config/generated.b2.json; echo 2 > config/generated.b2.json",
    ] {
        assert_eq!(call(&world, line).out, "", "{line}");
    }
}

#[test]
fn what_the_user_does_between_calls_and_what_git_has_are_no_news() {
    let world = project();
    script(&world, "true").is_silent();
    world.shell("rm -r notes");
    before(&world, &bash("./opaque")).is_silent();
    world.shell("rm src/b.py");
    after(&world, &bash("./opaque")).is_silent();
    world.git("checkout src/b.py");
    write_tool(&world, "src/b.py", "rewritten\n", None).is_silent();
}

#[test]
fn a_call_that_only_reads_starts_no_process_and_stores_nothing() {
    let mut world = project();
    world.script("../bin/git", "touch \"$HOME/ran\"");
    world.path = format!("{}:{}", world.root.join("../bin").display(), world.path);
    let event = bash("git status --short && grep -rn TODO src | sort | head -5");
    before(&world, &event).is_silent();
    after(&world, &event).is_silent();
    assert!(!world.has("../../ran") && !world.has(STORE));
}

#[test]
fn splitting_moving_out_and_clearing_by_products_are_no_news() {
    let world = project();
    world.write_all(&[
        ("big.py", &(text("one") + &text("two") + &text("three"))),
        ("data.csv", &text("cell")),
        ("config/nohup.out", &text("log")),
        ("lib.ts", "export {}\n"),
        ("lib.d.ts", &text("declared")),
        ("build/CMakeCache.txt", &text("cache")),
        ("build/install.cmake", "x"),
    ]);
    call(&world, "split -l 20 big.py part_ && rm big.py").is_silent();
    call(&world, "mkdir -p ../else && mv data.csv ../else/").is_silent();
    script(&world, "mv notes part_aa ../else/").is_silent();
    script(&world, "rm -r config/nohup.out lib.d.ts build").is_silent();
    script(&world, "cd ..; mv app renamed").is_silent();
}
