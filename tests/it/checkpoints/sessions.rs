//! Who is blamed and who is told, when calls overlap or never end.

use serde_json::{Value, json};

use super::*;
use crate::support::stop;

fn by(session: &str, line: &str) -> Value {
    with(bash(line), json!({"session_id": session, "tool_use_id": format!("{session} {line}")}))
}

#[test]
fn a_background_commands_damage_is_told_at_the_next_call_while_it_lives() {
    let world = project();
    let job =
        with(bash(""), json!({"tool_input": {"command": "./serve", "run_in_background": true}}));
    play(&world, &job, "true").is_silent();
    world.hook("session-end", &with(stop(), json!({"background_tasks": [{"id": "b1"}]}))).ok();
    survives(&world, "job", || {
        world.shell("rm -r notes");
        call(&world, "ls").says("since `./serve` started")
    });
    world.hook("session-end", &with(stop(), json!({"background_tasks": []}))).ok();
    world.shell("rm .env");
    before(&world, &bash("./opaque")).is_silent();
}

#[test]
fn a_killed_calls_damage_is_found_by_the_next_call_the_end_of_the_turn_or_undo() {
    let killed = || {
        let world = project();
        before(&world, &by("s1", "./slow"));
        world.shell("rm -r notes");
        world
    };
    told(&before(&killed(), &by("s1", "make")).says("since `./slow` started"));
    let at_stop = killed().hook("session-end", &stop()).says("notes/plan.md").json();
    assert!(at_stop.get("decision").is_none() && at_stop.get("hookSpecificOutput").is_none());
    killed().cli("undo --list").says("./slow").says("notes/plan.md");
    killed().cli("undo").ok().says("Restored.");
}

#[test]
fn no_call_is_blamed_for_what_another_may_have_done() {
    let world = project();
    let (a, b) = (by("A", "./one"), by("B", "./two"));
    before(&world, &a);
    before(&world, &b);
    world.shell("rm -r notes; echo theirs >> src/a.py; echo theirs >> src/b.py");
    let id = told(&after(&world, &b).says("and other work ran"));
    assert_eq!(told(&after(&world, &a).says("and other work ran")), id);
    world.cli("undo").ok();
    assert!(
        world.has("notes/plan.md")
            && ["src/a.py", "src/b.py"].iter().all(|it| world.read(it).ends_with("theirs\n"))
    );

    // What went before a call began, or what another call names, is not put down to it.
    before(&world, &a);
    world.shell("rm .env");
    play(&world, &b, "true").is_silent();
    after(&world, &a).says("this call deleted .env");
    before(&world, &a);
    play(&world, &by("B", "rm app.sqlite"), "rm app.sqlite").says("this call deleted app.sqlite");
    after(&world, &a).is_silent();
}

#[test]
fn the_model_may_undo_only_a_loss_that_its_session_was_told_of() {
    let world = project_with(json!({"preset": "beginner"}));
    let id = told(&script(&world, "rm -r notes"));
    for (session, line, verdict) in [
        ("s1", "harnesskit undo --yes".to_owned(), "ASK"),
        ("s1", "harnesskit undo --forget notes".into(), "ASK"),
        ("other", format!("harnesskit undo {id}"), "ASK"),
        ("s1", "harnesskit undo --list --path notes".into(), "PASS"),
    ] {
        assert_eq!(world.hook("guardrails", &by(session, &line)).verdict(), verdict, "{line}");
    }
    call(&world, &format!("harnesskit undo {id}")).is_silent();
    assert_eq!(world.read("notes/plan.md"), text("plan"));
}

#[test]
fn an_undo_leaves_what_the_user_has_edited_while_a_job_ran() {
    let world = project();
    play(&world, &bash("./serve &"), "true").is_silent();
    world.shell("echo mine >> src/a.py; echo mine >> src/b.py; rm .env");
    told(&before(&world, &bash("make")));
    world.cli("undo").ok().says("restore .env");
    assert!(["src/a.py", "src/b.py"].iter().all(|path| world.read(path).ends_with("mine\n")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_that_has_exited_is_blamed_no_more() {
    let world = project();
    let event = bash("./serve &");
    before(&world, &event);
    let mut job = world.command("sleep").arg("60").current_dir(&world.root).spawn().unwrap();
    after(&world, &event).is_silent();
    job.kill().and_then(|()| job.wait()).unwrap();
    script(&world, "true").is_silent();
    world.shell("rm -r notes");
    before(&world, &bash("make")).is_silent();
}

#[test]
fn a_question_that_may_have_been_refused_is_not_blamed() {
    let world = project_with(json!({"overrides": {"guardrails": {"unsaved_delete": "ASK"}}}));
    assert_eq!(before(&world, &by("s1", "rm -rf notes")).verdict(), "ASK");
    world.shell("rm .env");
    before(&world, &by("s1", "make")).is_silent();
    world.hook("session-end", &stop()).never_says("unsaved work");
}

#[test]
fn a_bare_undo_finds_the_loss_that_was_told_last_whichever_call_began_last() {
    let world = project();
    survives(&world, "the long call", || {
        before(&world, &by("A", "./long"));
        play(&world, &by("B", "./short"), "true").is_silent();
        world.shell("rm -r notes");
        after(&world, &by("A", "./long"))
    });
}
