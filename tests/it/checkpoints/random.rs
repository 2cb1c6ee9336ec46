//! Random trees under random damage, and under random ordinary work.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const FOLDERS: &[&str] = &[".", "src", "src/deep", "notes/a b", "config", "build"];
const NAMES: &[&str] =
    &["a.txt", "with space", "-rf", "new\nline", "naïve", "*", ".hidden", "x.sqlite", "y.md"];

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    })
}

#[test]
fn random_damage_by_an_unknown_program_is_undone_to_the_byte() {
    let modes = prop::sample::select(&[0o644, 0o755, 0o600, 0o444, 0][..]);
    let file =
        (0..FOLDERS.len(), 0..NAMES.len(), prop::collection::vec(any::<u8>(), 0..300), modes);
    let files = || prop::collection::vec(file.clone(), 1..12);
    let blows = prop::collection::vec((any::<prop::sample::Index>(), 0..7_u8), 1..6);
    let test = |(committed, unsaved, blows, has_git): (
        Vec<_>,
        Vec<_>,
        Vec<(prop::sample::Index, u8)>,
        bool,
    )| {
        let world = if has_git { project() } else { World::bare() };
        world.write("keep/work.md", text("work"));
        for (files, commits) in [(committed, has_git), (unsaved, false)] {
            for (folder, name, bytes, mode) in files {
                let path = world.root.join::<&str>(FOLDERS[folder]).join::<&str>(NAMES[name]);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                let _ = fs::remove_file(&path);
                if mode == 0 {
                    symlink("nowhere/at all", &path).unwrap();
                } else {
                    fs::write(&path, [bytes, vec![u8::from(commits)]].concat()).unwrap();
                    fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
                }
            }
            if commits {
                world.git("add -- . :!keep; commit -q --allow-empty -m more");
            }
        }
        let wanted = tree(&world);
        let paths: Vec<_> = wanted
            .keys()
            .filter(|path| !path.starts_with(".harnesskit"))
            .map(|path| world.root.join(path))
            .collect();
        before(&world, &bash("./opaque"));
        fs::remove_file(world.root.join("keep/work.md")).unwrap();
        for (which, how) in blows {
            let path = which.get(&paths);
            let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
            let _ = match how {
                0 if is_file => fs::remove_file(path).and_then(|()| fs::write(path, "")),
                1 if is_file => fs::remove_file(path).and_then(|()| fs::write(path, text("other"))),
                2 if is_file => fs::set_permissions(path, fs::Permissions::from_mode(0o755)),
                3 if is_file => fs::remove_file(path).and_then(|()| symlink("elsewhere", path)),
                4 => fs::rename(path, world.root.join("moved")),
                5 => fs::remove_dir_all(world.root.join(".git")),
                _ => fs::remove_dir_all(path).or_else(|_| fs::remove_file(path)),
            };
        }
        told(&after(&world, &bash("./opaque")));
        world.cli("undo").ok().says("Restored.");
        assert_back(&world, &wanted, "random damage");
        Ok(())
    };
    runner(50).run(&(files(), files(), blows, prop::bool::weighted(0.8)), test).unwrap();
}

#[test]
fn random_ordinary_work_gets_no_notice() {
    /// Each is harmless in any state, if only because it fails. `$N` is the step's number.
    const WORK: &[&str] = &[
        "echo \"step$N = value$N\" >> src/a.py",
        "seq -f \"file$N line %g\" 15 > src/new$N.py",
        "for f in src/*.py; do sed 's/^/    /; s/ = /=/' $f > t && mv t $f; done",
        "for f in src/*.py; do sed 's/number1/count1/' $f > t && mv t $f; done",
        "for f in notes/*.md; do [ -f $f ] && mv $f notes/moved$N.md; break; done",
        "git add -A && git commit -qm step$N",
        "git commit -qa --amend -m amended$N",
        "git add src",
        "git stash -q",
        "git stash -q -u",
        "git diff --quiet HEAD && git stash pop -q",
        "git switch -qc topic$N",
        "git switch -q main",
        "git add -A && git commit -qm step$N && git switch -q main",
        "git rebase -q --autostash main || git rebase --abort",
        "git reset -q --soft HEAD~1",
        "rm -rf dist; mkdir dist; echo $N > dist/app.$N.js; echo $N > build.log",
        "echo row$N >> app.sqlite",
    ];
    let test = |steps: Vec<&str>| {
        let world = project();
        for (number, step) in steps.iter().enumerate() {
            let said = before(&world, &bash("./opaque")).out;
            world.shell(&format!("N={number}; {step}"));
            let said = said + &after(&world, &bash("./opaque")).out;
            prop_assert!(said.is_empty(), "{:#?}: {said}", &steps[..=number]);
        }
        Ok(())
    };
    runner(25).run(&prop::collection::vec(prop::sample::select(WORK), 14), test).unwrap();
}
