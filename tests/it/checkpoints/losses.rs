//! Whatever destroys work, the loss is told and taken back.

use serde_json::json;

use super::*;

#[test]
fn a_scripts_damage_is_told_listed_and_taken_back_whole() {
    let world = project();
    let git = || world.shell("find .git -type f | sort | xargs cksum").out;
    let (wanted, git_before) = (tree(&world), git());
    let ran = play(
        &world,
        &bash("make clean"),
        "rm -r notes src/b.py; : > app.sqlite; git show HEAD:src/a.py > src/a.py",
    );
    let (notice, id) = (ran.json()["systemMessage"].as_str().unwrap().to_owned(), told(&ran));
    let shown = [notice, world.cli("undo --list").out, world.cli(&format!("undo {id}")).ok().out]
        .join("\n");
    let filters = vec![(r"\d{4}-\S+ \S+", "TIME"), (r"\b[0-9a-f]{10}\b", "ID")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(shown) });
    assert_eq!((tree(&world), git()), (wanted, git_before));
}

#[test]
fn every_preset_takes_checkpoints_and_a_failed_call_is_compared_too() {
    for preset in ["beginner", "intermediate", "advanced"] {
        let world = project_with(json!({"preset": preset}));
        survives(&world, preset, || {
            before(&world, &bash("pnpm run clean")).is_silent();
            world.shell("rm .env");
            world.hook("session-log", &crate::support::failed("pnpm run clean", "Exit code 1"))
        });
    }
}

#[test]
fn commands_that_prediction_misreads_lose_nothing() {
    for line in [
        "git clean -fdX -- config/old",
        "git clean -fdX -e .env",
        "git config clean.requireForce false; git clean -d",
        "for f in *.mov; do mv \"$f\" one.mov; done",
        "git checkout --pathspec-from-file=list",
        "find notes ! \\( -name a -o -mtime +7 \\) -delete",
        "echo x > src/venv/create.py",
        "rm -f app.sqlite",
    ] {
        let world = project();
        world.write("src/venv/create.py", "committed\n");
        world.git("add src/venv; commit -qm venv");
        for name in ["config/old/a.md", "config/key.txt", "1.mov", "2.mov", "src/venv/create.py"] {
            world.write(name, text(&name.replace(['/', '.'], "")));
        }
        world.write("list", "src/a.py\n");
        let wanted = tree(&world);
        let warning = before(&world, &bash(line));
        world.shell(line);
        let notice = after(&world, &bash(line));
        assert!((warning.out + &notice.out).contains("harnesskit undo"), "{line}");
        world.cli("undo").ok().says("\nRestored.\n");
        assert_back(&world, &wanted, line);
    }
}

#[test]
fn a_sparse_checkout_does_not_cost_the_ignored_files_of_other_folders() {
    let world = project();
    world.write_all(&[("lib/c.py", "c\n"), ("lib/.env", "B=2\n")]);
    world.git("add lib/c.py; commit -qm lib");
    told(&call(&world, "git sparse-checkout set src"));
    world.cli("undo").ok();
    assert_eq!(world.read("lib/.env"), "B=2\n");
}

#[test]
fn what_a_pattern_spares_is_no_reason_to_stop_a_clean() {
    let world = World::with(&[
        (".harnesskit/config.json", r#"{"preset": "beginner"}"#),
        (".gitignore", ".env\n"),
    ]);
    world.write(".env", "A=1\n");
    assert_eq!(world.guard("git clean -fdX -e .env").verdict(), "BLOCK");
    assert_eq!(world.guard("git clean -fdX -e '!.env'").verdict(), "PASS");
}

#[test]
fn gits_word_on_a_file_beats_its_folders_name() {
    let world = project();
    world.write_all(&[("src/venv/new.py", &text("new")), ("build/design.md", &text("design"))]);
    survives(&world, "venv", || script(&world, "rm -r src/venv"));
    survives(&world, "build", || script(&world, "rm -r build"));
}

#[test]
fn edits_that_git_status_overlooks_or_that_only_the_index_has_are_saved() {
    let world = project();
    world.git("update-index --skip-worktree src/b.py");
    world.write("src/b.py", text("local"));
    survives(&world, "skip-worktree", || script(&world, "rm src/b.py"));

    world.write("new.py", "staged\n");
    world.git("add new.py");
    world.write("new.py", "on disk\n");
    script(&world, "git reset -q --hard; git gc -q --prune=now");
    let versions = world.cli("undo --list --path new.py --json").json();
    let staged = versions["versions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["note"] == "(staged)")
        .unwrap();
    world.cli(&format!("undo {} --path new.py", staged["id"].as_str().unwrap())).ok();
    assert_eq!(world.read("new.py"), "staged\n");
}

#[test]
fn every_kind_of_call_that_may_write_is_watched() {
    let world = project();
    for (name, event) in [
        ("mcp", json!({"tool_name": "mcp__files__tidy", "tool_input": {}})),
        ("monitor", json!({"tool_name": "Monitor", "tool_input": {"command": "./watch"}})),
        ("powershell", json!({"tool_name": "PowerShell", "tool_input": {"command": "./tidy.ps1"}})),
    ] {
        let event = with(event, json!({"session_id": name, "tool_use_id": name}));
        survives(&world, name, || play(&world, &event, "rm notes/plan.md"));
        world
            .hook("session-end", &json!({"hook_event_name": "SessionEnd", "session_id": name}))
            .ok();
    }
    survives(&world, "subagent", || {
        write_tool(&world, "notes/plan.md", "# Today\n", Some("helper"))
    });
    // A skill's inline command has no after-event.
    survives(&world, "skill", || {
        before(&world, &with(bash("./tidy"), json!({"hook_event_name": "PreSkillShellCommand"})));
        world.shell("rm notes/plan.md");
        after(&world, &bash("ls"))
    });
}

#[test]
fn a_file_tool_saves_its_file_outside_the_project_too() {
    let world = project();
    world.write("../../Documents/thesis.md", text("thesis"));
    told(&write_tool(&world, "../../Documents/thesis.md", "# Title\n", None));
    world.cli("undo").ok();
    assert_eq!(world.read("../../Documents/thesis.md"), text("thesis"));
}

#[test]
fn a_project_without_git_or_one_that_git_refuses_is_covered() {
    let bare = World::bare();
    bare.write_all(&[("shop/cart.js", &text("cart")), ("node_modules/a/i.js", "")]);
    survives(&bare, "no git", || script(&bare, "rm -r shop"));

    let refused = project();
    refused.write(".git/config", "[core]\nrepositoryformatversion = 99\n");
    survives(&refused, "refused", || script(&refused, "rm src/a.py"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_comes_back() {
    let world = project();
    world.shell("echo work > \"$(printf 'notes/bad\\377')\"");
    survives(&world, "name", || script(&world, "rm notes/bad*"));
}

#[test]
fn a_database_comes_back_with_the_journal_that_it_had() {
    let world = project();
    world.write("app.sqlite-wal", "old pages");
    survives(&world, "both", || script(&world, "rm app.sqlite app.sqlite-wal"));

    script(&world, "rm app.sqlite-wal").is_silent();
    survives(&world, "alone", || {
        script(&world, "echo new > app.sqlite; echo new pages > app.sqlite-wal")
    });
    assert!(!world.has("app.sqlite-wal"));
}

#[test]
fn a_name_does_not_make_an_untracked_file_a_tools_output() {
    for path in ["build/deploy.sh", "tmp/draft.txt", "types.d.ts"] {
        let world = project();
        world.write(path, text("mine"));
        survives(&world, path, || script(&world, &format!("rm {path}")));
    }
}

#[test]
fn a_short_file_of_secrets_is_lost_when_its_values_go() {
    let world = project();
    world.write(".env", "DB=postgres://real\nKEY=abcdef\nPORT=80\n");
    script(&world, "printf 'DB=postgres://real\\nKEY=rotated\\nPORT=80\\n' > .env").is_silent();
    for sample in [r"DB=postgres://real\nKEY=\nPORT=80\n", r"DB=url\nKEY=changeme\nPORT=80\n"] {
        survives(&world, sample, || script(&world, &format!("printf '{sample}' > .env")));
    }
}
