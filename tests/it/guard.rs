//! How verdicts reach the client, and accidents that people have reported.

use serde_json::json;

use crate::rules::fixture;
use crate::support::{World, bash, checkout, run, with};

#[test]
fn blocks_with_no_set_up_and_writes_nothing() {
    let world = World::bare();
    let ran = world.pipe(
        "guardrails",
        br#"{"tool_name":"Bash","tool_input":{"command":"git push --force origin main"}}"#,
    );
    assert_eq!(ran.verdict(), "BLOCK");
    insta::assert_snapshot!(ran.out + &ran.err);
    world.hook("session-log", &bash("ls")).is_silent();
    assert_eq!(std::fs::read_dir(&world.root).unwrap().count(), 0);
}

#[test]
fn each_action_has_its_own_answer() {
    let world = World::configured(json!({}));
    world.guard("ls | wc -l").is_silent();
    insta::assert_snapshot!(
        world.guard("npm publish").ok().out + &world.guard("terraform destroy").ok().out
    );
    assert_eq!(world.guard("npm publish; terraform destroy; sudo ls").verdict(), "BLOCK");
}

#[test]
fn every_tool_that_runs_or_writes_is_guarded() {
    let world = fixture("clean");
    for (tool, input) in [
        ("Monitor", json!({"command": "sudo tail -f log"})),
        ("Edit", json!({"file_path": ".env", "old_string": "1", "new_string": "2"})),
        ("NotebookEdit", json!({"notebook_path": ".git/a.ipynb", "new_source": ""})),
        ("Grep", json!({"pattern": "A", "glob": ".env*", "output_mode": "content"})),
    ] {
        assert_eq!(
            world.hook("guardrails", &json!({"tool_name": tool, "tool_input": input})).verdict(),
            "BLOCK",
            "{tool}"
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine makes no symlinks")]
fn a_link_to_a_secret_is_one_too() {
    let world = World::configured(json!({}));
    world.write(".env", "A=1\n");
    crate::support::symlink(".env", world.root.join("settings.txt")).unwrap();
    world.guard("cat settings.txt").says("secret_read");
}

#[test]
fn no_recorded_event_upsets_any_hook() {
    let world = World::bare();
    let unknown = json!({"hook_event_name": "Future", "tool_name": "mcp__a__b", "tool_input": {"command": [1]}, "cwd": 7});
    let recorded = std::fs::read_dir(checkout().join("tests/events"))
        .unwrap()
        .map(|it| std::fs::read(it.unwrap().path()).unwrap());
    for event in recorded.chain([unknown.to_string().into_bytes()]) {
        for binary in [
            "guardrails",
            "session-start",
            "session-log",
            "session-end",
            "post-edit-lint",
            "post-edit-typecheck",
            "pre-commit-test",
        ] {
            world.pipe(binary, &event).is_silent();
        }
    }
}

#[test]
fn hooks_have_help_and_a_version() {
    let world = World::bare();
    let flag = |flag| run(world.command(world.bin.join("session-end")).arg(flag), b"");
    flag("--help").ok().says("Usage: session-end");
    flag("--version").ok().says(env!("CARGO_PKG_VERSION"));
    assert_eq!(flag("--what").code, 1);
}

#[test]
fn meaning_to_unstage_does_not_discard() {
    let world = World::configured(json!({"preset": "beginner"}));
    world.write("a.ts", "one\n");
    world.git("add -A; commit -qm a");
    world.guard("git reset --hard HEAD").is_silent();
    world.write("a.ts", "two\n");
    world.git("add -A");
    world.guard("git checkout -- .").is_silent();
    insta::assert_snapshot!(world.guard("git reset HEAD && git checkout -- .").err);
}

#[test]
fn a_worktree_is_judged_by_its_own_state() {
    let world = fixture("clean");
    let in_worktree =
        with(bash("git reset --hard HEAD"), json!({"cwd": world.root.join("../app-wip")}));
    world.write("src/app.ts", "edited in the main checkout\n");
    world.hook("guardrails", &in_worktree).is_silent();
    world.write("../app-wip/README.md", "edited\n");
    assert_eq!(world.hook("guardrails", &in_worktree).says("README.md").verdict(), "BLOCK");
}

#[test]
fn deleting_to_clone_again_names_what_git_cannot_restore() {
    let world = World::with(&[
        (".gitignore", ".env.local\nnode_modules/\n"),
        (".harnesskit/config.json", r#"{"preset": "beginner"}"#),
    ]);
    world.write_all(&[
        ("services/api.py", "x"),
        ("services/.env.local", "x"),
        ("node_modules/a.js", "x"),
        ("dist/a.js", "x"),
    ]);
    insta::assert_snapshot!(world.guard("rm -rf services && git clone ../upstream services").err);
    world.guard("rm -rf node_modules dist").is_silent();
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_nested_repository_is_asked_for_itself() {
    let world = fixture("clean");
    world.git("push -q origin main");
    world.git("clone -q -b main ../origin.git lib");
    world.guard("rm -rf lib").is_silent();
    world.git("-C lib commit -q --allow-empty -m local");
    world.guard("rm -rf lib").says("unpushed commits in lib");
}

#[test]
fn outside_git_everything_is_unsaved() {
    let world = World::bare();
    world.write_all(&[("src/a.py", "x"), ("dist/a.js", "x")]);
    assert_eq!(world.guard("rm -rf src").says("src/a.py").verdict(), "ASK");
    world.guard("rm -rf dist").is_silent();
}

#[test]
fn our_own_logs_are_nobodys_work() {
    let world = World::configured(json!({"preset": "beginner"}));
    world.hook("session-log", &bash("ls")).is_silent();
    world.write(".harnesskit/failures.json", "{}");
    world.guard("git clean -fdx").is_silent();
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn when_git_gives_no_answer_there_is_work_to_lose() {
    let mut world = fixture("clean");
    world.script("../slow/git", "sleep 30");
    world.path = format!("{}:{}", world.root.join("../slow").display(), world.path);
    assert_eq!(world.guard("git reset --hard").says("git gave no answer").verdict(), "BLOCK");
}

#[test]
fn a_rule_holds_from_the_root_a_subfolder_and_a_worktree() {
    let world = World::with(&[("services/api/a.py", "")]);
    world.git("worktree add -q ../wt");
    world.write(
        ".harnesskit/config.json",
        r#"{"customRules": [{"id": "no_deploy", "command": "vercel --prod"}]}"#,
    );
    for cwd in [".", "services/api", "../wt", "../wt/services/api"] {
        let event = with(bash("vercel --prod"), json!({"cwd": world.root.join(cwd)}));
        assert_eq!(world.hook("guardrails", &event).verdict(), "BLOCK", "{cwd}");
    }
}

#[test]
fn mentions_and_merged_branches_are_no_alarm() {
    let world = fixture("dirty");
    for command in [
        "git commit -m \"docs: never run git reset --hard\"",
        "cat > note.md <<EOF\nrm -rf /\nEOF",
        "git branch -D done",
    ] {
        world.guard(command).is_silent();
    }
}

#[test]
fn a_skip_marker_is_flagged_to_the_model_and_an_exit_is_not() {
    let world = World::configured(json!({"preset": "beginner"}));
    world.write_all(&[
        ("test_cart.py", "def test_total():\n    pass\n"),
        ("cli.py", "def main():\n    pass\n"),
    ]);
    let edit = |file, old, new| {
        world.hook("guardrails", &json!({"tool_name": "Edit", "tool_input": {"file_path": file, "old_string": old, "new_string": new}}))
    };
    assert_eq!(
        edit("test_cart.py", "def test_total", "@pytest.mark.skip\ndef test_total").verdict(),
        "WARN"
    );
    edit("cli.py", "pass", "sys.exit(1)").is_silent();
}

#[test]
fn a_message_holds_no_secret() {
    let world = World::bare();
    world.guard("sudo deploy --token abc123secret").says("[REDACTED]").never_says("abc123secret");
    let mut guard = world.command(world.bin.join("guardrails"));
    run(guard.env("VALUE", "hunter2"), bash("sudo deploy $VALUE").to_string().as_bytes())
        .never_says("hunter2");
}

#[test]
fn a_settings_change_that_switches_the_hooks_off_is_refused() {
    let world = fixture("clean");
    let changed = |text: &str| {
        world.write(".claude/settings.json", text);
        world.hook("guardrails", &json!({"hook_event_name": "ConfigChange", "file_path": world.root.join(".claude/settings.json")}))
    };
    let original = world.read(".claude/settings.json");
    changed(&original.replace("sonnet", "opus")).is_silent();
    for text in ["{}", "{,", &original.replace("\"model\":\"sonnet\"", "\"disableAllHooks\":true")]
    {
        assert_eq!(changed(text).says("harness_tamper").code, 2, "{text}");
    }
}

#[test]
fn a_virtual_environment_of_any_name_is_no_work_but_a_script_in_it_is() {
    let world = World::configured(json!({"preset": "beginner"}));
    world.write_all(&[("myenv/pyvenv.cfg", "home = /usr"), ("myenv/bin/activate", "# shell")]);
    assert_eq!(world.guard("rm -rf myenv").verdict(), "PASS");
    world.write("myenv/lib/app.py", "print(1)");
    world.guard("rm -rf myenv").says("myenv/lib/app.py").never_says("activate");
}

#[test]
fn settings_for_tests_may_be_edited_if_git_tracks_them() {
    let world = World::with(&[(".env.test", "A=1\n"), (".env", "A=1\n")]);
    world.write(".env.development", "A=1\n");
    let verdict = |name| world.guard(&format!("echo A=2 > {name}")).verdict();
    assert_eq!([".env.test", ".env", ".env.development"].map(verdict), ["PASS", "BLOCK", "BLOCK"]);
}
