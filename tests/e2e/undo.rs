//! Damage that really happens, and sessions side by side.

use crate::client::{Session, bash, write};
use crate::support::World;

#[test]
fn undo_restores_every_byte() {
    let world = World::with(&[(".gitignore", ".env\n"), ("src/a.py", "committed\n")]);
    world.cli("init --preset advanced").ok();
    world.git("add -A; commit -qm set-up");
    world.write_all(&[("src/a.py", "edited\r\n"), (".env", "A=1\n"), ("notes/a b.md", "plan")]);
    world.write("notes/deep/x.bin", [0, 255, 10, 128]);
    world.shell("chmod 750 notes/deep/x.bin; ln -s ../src/a.py notes/link").ok();
    let tree = || {
        Vec::from_iter(
            world.tree().into_iter().filter(|(path, _)| !path.starts_with(".harnesskit")),
        )
    };
    let before = tree();
    for line in ["git reset --hard", "rm -rf notes", "git clean -fdx"] {
        Session::play(&world, ".", &[bash(line)], &[]).ran(0);
        assert_ne!(tree(), before, "{line}");
        world.cli("undo").ok();
        assert_eq!(tree(), before, "{line}");
    }
}

#[test]
fn a_live_sessions_file_is_not_staged_and_an_ended_ones_is() {
    let world = &World::with(&[]);
    world.cli("init").ok();
    world.git("add -A; commit -qm set-up");
    let wait = |name: &str| bash(&format!("until [ -e {name}.flag ]; do sleep 0.1; done"));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            Session::play(
                world,
                ".",
                &[write("{project}/b.py", ""), bash("touch b.flag"), wait("a")],
                &[],
            )
        });
        Session::play(world, ".", &[wait("b"), bash("git add -A"), bash("touch a.flag")], &[])
            .refused(1, "b.py");
    });
    Session::play(world, ".", &[bash("git add -A")], &[]).ran(0);
}
