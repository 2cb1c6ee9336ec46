//! Gates before a commit, a push, a pull request and the end of a turn.

use serde_json::{Value, json};

use super::{call, install};
use crate::support::{Ran, World, bash, stop, with};

/// `check` fails while `src/a.py` holds `bad`, and counts the runs that HarnessKit starts.
fn project(gates: Value) -> World {
    let config = json!({"gates": gates, "timeouts": {"gate": 2}}).to_string();
    let mut world =
        World::with(&[(".harnesskit/config.json", &config), ("src/a.py", "1\n"), ("notes.md", "")]);
    install(&mut world, "check", "[ -z \"$CI\" ] || echo run >> ../runs; ! grep -Hn bad src/a.py");
    world.write("../runs", "");
    world.git("init -q --bare ../remote; remote add origin ../remote; push -qu origin main");
    world.git("switch -qc work");
    world.next_turn();
    world
}

fn runs(world: &World) -> usize {
    world.read("../runs").lines().count()
}

fn attempt(world: &World, line: &str) -> Ran {
    world.hook("pre-commit-test", &bash(line))
}

#[test]
fn a_gate_stops_a_push_and_lets_the_mended_one_through_without_a_word() {
    let world = project(json!([{"before": ["push", "pr"], "run": "check", "why": "CI runs it."}]));
    call(&world, "echo bad > src/a.py && git commit -qam break");
    assert_eq!(runs(&world), 0, "a commit is not its business");
    insta::assert_snapshot!(attempt(&world, "git push origin HEAD").err, @r"
    HarnessKit blocked this push (gate): the gate `check` fails.
    src/a.py:1:bad
    CI runs it.
    Mend that and commit it, then try again.
    ");
    call(&world, "echo good > src/a.py && git commit -qam mend");
    for line in ["git push origin HEAD", "git push && gh pr create --fill", "glab mr create"] {
        attempt(&world, line).is_silent();
    }
    assert_eq!(runs(&world), 2, "once for each tree");
}

#[test]
fn a_second_failure_on_one_tree_is_the_users_call() {
    let world = project(json!([{"before": "commit", "run": "check"}]));
    call(&world, "echo bad > src/a.py");
    assert_eq!(attempt(&world, "git commit -am a").verdict(), "BLOCK");
    assert_eq!(attempt(&world, "git commit -am a").says("src/a.py:1:bad").verdict(), "ASK");
    call(&world, "echo still bad > src/a.py");
    assert_eq!(attempt(&world, "git commit -am a").verdict(), "BLOCK");
}

#[test]
fn the_agents_own_run_counts_only_if_it_shows_a_pass_on_this_tree() {
    for (lines, commit, started) in [
        (&["check"][..], "git commit -am a", 0),
        (&["check && echo fine", "git add -A"], "git commit -m a", 0),
        (&[], "check && git commit -am a", 0),
        (&[], "check; git commit -am a", 1),
        (&["check || true"], "git commit -am a", 1),
        (&["check --quick"], "git commit -am a", 1),
        (&["check", "echo 3 > src/a.py"], "git commit -am a", 1),
    ] {
        let world = project(json!([{"before": "commit", "run": "check"}]));
        call(&world, "echo 2 > src/a.py");
        lines.iter().for_each(|line| drop(call(&world, line)));
        attempt(&world, commit).is_silent();
        assert_eq!(runs(&world), started, "{lines:?}, then {commit}");
    }
}

#[test]
fn a_gate_with_paths_runs_only_for_changes_there() {
    let world =
        project(json!([{"before": ["commit", "push"], "run": "check", "paths": ["src/**"]}]));
    call(&world, "echo a > notes.md");
    call(&world, "git commit -qam notes");
    attempt(&world, "git push origin HEAD").is_silent();
    assert_eq!(runs(&world), 0);
    call(&world, "echo 2 > src/a.py");
    call(&world, "git commit -qam code");
    call(&world, "echo b > notes.md");
    call(&world, "git commit -qam notes");
    attempt(&world, "git push origin HEAD").is_silent();
    assert_eq!(runs(&world), 1);
}

#[test]
fn a_gate_holds_a_turn_back_once_and_only_after_edits() {
    let world = project(json!([{"before": "stop", "run": "check"}]));
    world.hook("pre-commit-test", &stop()).is_silent();
    assert_eq!(runs(&world), 0);
    call(&world, "echo bad > src/a.py");
    assert_eq!(
        world.hook("pre-commit-test", &stop()).says("src/a.py:1").json()["decision"],
        "block"
    );
    let again = with(stop(), json!({"stop_hook_active": true}));
    world.hook("pre-commit-test", &again).ok().says("systemMessage").never_says("decision");
    world.next_turn();
    world.hook("pre-commit-test", &stop()).is_silent();
}

#[test]
fn a_gate_that_could_not_check_says_so_and_stops_nothing() {
    for (run, before, line, told) in [
        ("absent-tool", "true", "git commit -am a", "not installed"),
        ("sleep 30", "true", "git commit -am a", "2 s"),
        ("check", "true", "echo bad > src/a.py && git commit -am a", "before the edits"),
        ("check", "true", "git merge other && git push", "before the edits"),
        (
            "check",
            "echo bad > src/a.py; git add -A; echo 2 > src/a.py",
            "git commit -m a",
            "older version",
        ),
        ("check", "echo 2 > src/a.py", "git push origin HEAD", "uncommitted changes to src/a.py"),
    ] {
        let world = project(json!([{"before": ["commit", "push"], "run": run}]));
        call(&world, before);
        let ran = attempt(&world, line).ok().says(told);
        assert!(!["BLOCK", "ASK"].contains(&ran.verdict()), "{ran:?}");
    }
}

#[test]
fn what_a_gate_rewrites_has_to_be_committed() {
    let world = project(json!([{"before": "push", "run": "echo tidy > src/a.py"}]));
    call(&world, "echo untidy > src/a.py && git commit -qam a");
    assert_eq!(attempt(&world, "git push").says("It has changed src/a.py").verdict(), "BLOCK");
    call(&world, "git commit -qam tidy");
    attempt(&world, "git push").is_silent();
}

#[test]
fn a_pull_request_by_an_mcp_tool_meets_the_gate() {
    let world = project(json!([{"before": "pr", "run": "check"}]));
    call(&world, "echo bad > src/a.py && git commit -qam a");
    let event = json!({"session_id": "s1", "tool_name": "mcp__github__create_pull_request", "tool_input": {"title": "a"}});
    assert_eq!(world.hook("pre-commit-test", &event).verdict(), "BLOCK");
}

#[test]
fn a_gate_runs_with_installs_switched_off() {
    let run = "env | grep -i config_offline; env | grep verify_deps; false";
    let world = project(json!([{"before": "commit", "run": run}]));
    attempt(&world, "git commit -m a")
        .says("pnpm_config_offline=true")
        .says("pnpm_config_verify_deps_before_run=false");
}
