//! Damage that really happens, and sessions side by side.

use serde_json::json;

use crate::client::{Session, bash, write};
use crate::support::World;

const SESSION: &str = "7c1f0a52-3b6e-4d18-9a40-5e2d8c6b1f93";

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

/// Set up and committed, with notes that git has not got, and a script that deletes them.
fn with_notes_and_a_script(files: &[(&str, &str)]) -> World {
    let world = World::with(&[&[("clean.sh", "sh -c \"$(echo rm -r notes)\"\n")], files].concat());
    world.cli("init --preset advanced").ok();
    world.git("add -A; commit -qm set-up");
    world.write("notes/plan.md", "my plan\n");
    world
}

#[test]
fn a_scripts_damage_is_told_and_the_model_takes_it_back() {
    let world = with_notes_and_a_script(&[]);
    let undo = bash("harnesskit undo --list | head -c 10 > ../id; ls notes");
    let session =
        Session::play(&world, ".", &[bash("sh clean.sh"), undo], &["--session-id", SESSION]);
    session.ran(0);
    session.refused(1, "notes");
    let undo = format!("harnesskit undo {}", world.read("../id"));
    session
        .told_model(&format!("this call deleted notes/plan.md. If that was not meant, `{undo}`"));

    let resumed = Session::play(&world, ".", &[bash(&undo)], &["--resume", SESSION]);
    resumed.ran(0);
    assert_eq!(world.read("notes/plan.md"), "my plan\n");
    assert_eq!(resumed.printed("PostToolUse"), "");
}

#[test]
fn a_skills_inline_command_is_guarded_and_watched() {
    let skill = |line: &str| {
        format!("---\ndescription: Tidies.\nallowed-tools: Bash\n---\nDone: !`{line}`\n")
    };
    let world = with_notes_and_a_script(&[
        (".claude/skills/tidy/SKILL.md", &skill("sh clean.sh")),
        (".claude/skills/edit/SKILL.md", &skill("echo x >> .git/description")),
    ]);
    let steps = ["tidy", "edit"].map(|name| json!({"name": "Skill", "input": {"skill": name}}));
    let session = Session::play(&world, ".", &steps, &["--allowedTools", "Skill"]);
    session.told_model("deleted notes/plan.md");
    assert!(!world.read(".git/description").ends_with("x\n"));
    world.cli("undo").ok();
    assert_eq!(world.read("notes/plan.md"), "my plan\n");
}

#[test]
fn a_discarded_worktree_comes_back() {
    let world = with_notes_and_a_script(&[]);
    let steps = [
        json!({"name": "EnterWorktree", "input": {"name": "w"}}),
        bash("sh -c 'echo draft > draft.md'"),
        json!({"name": "ExitWorktree", "input": {"action": "remove", "discard_changes": true}}),
    ];
    let session =
        Session::play(&world, ".", &steps, &["--allowedTools", "EnterWorktree,ExitWorktree"]);
    session.ran(2);
    assert!(!world.has(".claude/worktrees/w"));
    world.cli("undo --yes").ok();
    assert_eq!(world.read(".claude/worktrees/w/draft.md"), "draft\n");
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

#[test]
fn where_nobody_can_be_asked_the_model_gets_the_advice() {
    let world = crate::client::project(&[("app.db", "rows")]);
    world.cli("init --preset intermediate").ok();
    let session = Session::play(&world, ".", &[bash("sqlite3 app.db 'DROP TABLE t'")], &[]);
    session.refused(0, "let the user run a reset after a backup");
}
