//! A loss is told once, in words for the one who reads them.

use super::*;
use crate::support::run;

fn project() -> World {
    project_with(json!({}))
}

fn question(ran: &Ran) -> String {
    assert_eq!(ran.verdict(), "ASK");
    ran.json()["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned()
}

#[test]
fn no_notice_repeats_a_warning_or_a_question() {
    for line in [
        "git reset -q --hard",
        "git clean -qfd",
        "rm -rf notes",
        "git branch -qD topic",
        "git stash drop -q",
    ] {
        let world = project();
        world.shell("seq 20 >> src/b.py; git stash -q -- src/b.py; git switch -qc topic; seq 50 > t.py; git add t.py; git commit -qm t; git switch -q main");
        let refs = || world.shell("git for-each-ref --format='%(objectname)'").out;
        let (wanted, wanted_refs) = (tree(&world), refs());
        before(&world, &bash(line)).says("harnesskit undo");
        world.shell(line);
        after(&world, &bash(line)).is_silent();
        world.cli("undo").ok().says("Restored.");
        assert_eq!((tree(&world), refs()), (wanted, wanted_refs), "{line}");
    }
}

#[test]
fn a_warning_is_worded_as_done_and_what_it_has_not_said_gets_a_notice() {
    let (world, line) = (project(), "git reset -q --hard; rm notes/plan.md");
    let warning =
        before(&world, &bash(line)).says("discarded uncommitted changes").never_says("would");
    world.shell(line);
    let notice = after(&world, &bash(line)).says("deleted notes/plan.md").never_says("src/a.py");
    assert_eq!(told(&warning), told(&notice));
}

#[test]
fn a_question_about_something_else_does_not_stand_for_a_notice() {
    let world = project();
    told(&play(&world, &bash("npm publish"), "rm notes/plan.md"));
}

#[test]
fn a_question_puts_the_files_first_and_never_speaks_of_its_reader_as_the_user() {
    let world = project();
    let id =
        told(&play(&world, &with(bash("./opaque"), json!({"session_id": "other"})), "rm .env"));
    let questions = [
        "npm test && rm -rf notes",
        &format!("harnesskit undo {id}"),
        "terraform destroy",
        "python manage.py shell -c 'from orders.models import Order; Order.objects.all().delete()'",
    ]
    .map(|line| question(&world.guard(line)));
    let filters = vec![(r"\b[0-9a-f]{10}\b", "ID"), (r"\d\d:\d\d(:\d\d)?", "TIME")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(questions.join("\n")) });
}

#[test]
fn where_nobody_is_asked_the_model_reads_what_to_do_instead() {
    let world = project();
    let mut guard = world.command(world.bin.join("guardrails"));
    guard.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    run(&mut guard, bash("terraform destroy").to_string().as_bytes()).says("Show the user a plan");
}
