//! Checks work before it leaves the session: by a commit, a push, a pull request or the end of a turn.

use std::fs::TryLockError;
use std::path::PathBuf;
use std::process::ExitCode;

use harnesskit_audit::{List, Matcher, PermissionRequest, Settings};
use harnesskit_base::files::spelling;
use harnesskit_base::{debug, text};
use harnesskit_checks::gates::{self, Occasion};
use harnesskit_checks::notices::{self, Notice};
use harnesskit_checks::outcome::{Cause, Outcome, Tested};
use harnesskit_checks::passes::{self, SWITCH};
use harnesskit_checks::tree::Tree;
use harnesskit_checks::{suites, test_line};
use harnesskit_effects as effects;
use harnesskit_hook::clients::claude::tools;
use harnesskit_hook::{Hook, HookEvent, Operation, Reply, Trigger};
use harnesskit_project::config::{Handover, Reminder};
use harnesskit_project::{Project, log, progress, state};
use harnesskit_shell::Script;

use super::{Answer, handovers, unfinished};
use crate::system_facts::{self, SystemFacts};

pub(super) const HOOK: Hook = Hook::on(
    Trigger::BeforeCall,
    "pre-commit-test",
    "Runs the gates before a commit, a push, a pull request or the end of a turn.",
);

/// The `main` of `pre-commit-test`.
pub fn main() -> ExitCode {
    super::run(HOOK, answer)
}

pub(super) fn answer(event: &HookEvent, project: &Project) -> Answer {
    let call = event.call.readable()?;
    let opens = |operation: &Operation| matches!(operation, Operation::Mcp { tool, .. } if harnesskit_effects::git::pull_request::is_opened_by_tool(tool));
    let (mut script, mut all) = (Script::default(), Vec::new());
    match (event.trigger, call.command()) {
        (Trigger::TurnEnd, _) => all.push(((Handover::Stop, project.cwd.clone()), 0)),
        (Trigger::BeforeCall, Some(line)) if handovers::may_be_in(line) => {
            script = system_facts::read_call(call, &system_facts::shell_start_for(event, project));
            all.extend(handovers::in_line(project, &script));
        }
        (Trigger::BeforeCall, None) if call.operations.iter().any(opens) => {
            all.push(((Handover::Pr, project.cwd.clone()), 0));
        }
        _ => {}
    }
    debug!("work leaves by {all:?}");
    if all.is_empty() {
        return Ok(Reply::default());
    }
    // The client starts this hook once for each of its handlers that the line may fit, all at once.
    let name = format!("handover-{:x}", event.digest);
    let lock = state::lock_file(&state::folder(project, &log::session_id(event)).join(name)).ok();
    if lock.as_ref().is_some_and(|it| matches!(it.try_lock(), Err(TryLockError::WouldBlock))) {
        debug!("another handler is checking this call");
        return Ok(Reply::default());
    }
    let mut reply = Reply::default();
    let mut has_checked = false;
    for ((handover, folder), earlier) in all.into_iter().filter(|((_, it), _)| project.trusts(it)) {
        // It may happen in another worktree, which has its own files to test.
        let target = Project::find(&folder);
        let config = target.config();
        let runs_tests = handover == Handover::Commit && config.runs(SWITCH);
        let has_checks = runs_tests || config.gates().any(|gate| gate.before.contains(&handover));
        let written =
            if has_checks { written_before(&target, &script, earlier) } else { Vec::new() };
        let occasion = Occasion {
            event,
            project: &target,
            config: &config,
            handover,
            script: &script,
            earlier,
            written: &written,
        };
        if has_checks && !call.command().is_some_and(|line| is_denied(event, project, line)) {
            has_checked = true;
            let mut tested = gates::run(&occasion);
            if runs_tests && tested.iter().all(|it| it.outcome.problems().is_empty()) {
                tested.append(&mut run_suites(&occasion));
            }
            let mut for_model = Vec::new();
            for tested in tested {
                match &tested.outcome {
                    Outcome::Clean => {}
                    Outcome::Problems(lines) => return Ok(refusal(&occasion, &tested, lines)),
                    Outcome::NotChecked(Cause::Sandbox) => for_model.push(tested.line),
                    Outcome::NotChecked(cause) => {
                        reply = tell_unchecked(event, project, &tested, cause, reply)
                    }
                }
            }
            if !for_model.is_empty() {
                return Ok(left_to_model(&occasion, &for_model));
            }
        }
        if handover != Handover::Stop && config.reminder() != Reminder::Silent {
            reply = unfinished::lines(&occasion)
                .iter()
                .fold(reply, |reply, line| reply.tell_model(line));
        }
    }
    Ok(if has_checked { notices::deliver(project, &log::session_id(event), reply) } else { reply })
}

/// The model gets one go at a failure. If that changes nothing, it is the user's call.
fn refusal(occasion: &Occasion, tested: &Tested, lines: &[String]) -> Reply {
    let Occasion { event, project, handover, .. } = *occasion;
    let (name, noun, output) = (&tested.name, handover.noun(), lines.join("\n"));
    let label = if tested.job == "test" { "pre-commit-test" } else { tested.job };
    if handover == Handover::Stop {
        let report = format!("HarnessKit: {name} fails at the end of this turn.\n{output}");
        if event.was_held_back {
            return Reply::default().tell_user(&report);
        }
        return Reply::block(format!(
            "{report}\nMend that before you stop, or tell the user plainly that it fails."
        ));
    }
    if passes::has_failed_before(project, &log::session_id(event), name) {
        let question = format!(
            "HarnessKit asks ({label}): {name} has failed again on the same files. Let this {noun} through all the same?\n{output}"
        );
        return Reply::ask(question)
            .advising(Some("Mend that first, or tell the user that it fails.".into()));
    }
    let advice = match (tested.job, handover) {
        ("test", _) => "Mend the code or the test, then commit again.",
        (_, Handover::Commit) => "Mend that, then commit again.",
        _ => "Mend that and commit it, then try again.",
    };
    Reply::block(format!(
        "HarnessKit blocked this {noun} ({label}): {name} fails.\n{output}\n{advice}"
    ))
}

/// In a sandbox, the model runs these lines itself. Its passing runs are accepted at its next try.
fn left_to_model(occasion: &Occasion, lines: &[String]) -> Reply {
    let Occasion { event, project, handover, .. } = *occasion;
    let noun = handover.noun();
    let lines: Vec<String> = lines.iter().map(|line| text::code(line, 1000)).collect();
    let lines = lines.join(" and ");
    let advice = format!(
        "HarnessKit would run that outside the sandbox, so run it yourself: from {}, exactly as it \
         stands, in a call of its own.",
        text::code(&spelling::for_shell(&project.root), 300)
    );
    if handover == Handover::Stop {
        let report =
            format!("HarnessKit: {lines} has not passed on the files as this turn leaves them.");
        if event.was_held_back {
            return Reply::default().tell_user(&report);
        }
        return Reply::block(format!("{report} {advice}"));
    }
    if passes::has_failed_before(project, &log::session_id(event), &lines) {
        let question = format!(
            "HarnessKit asks (gate): {lines} has still not passed on these files. Let this {noun} through all the same?"
        );
        return Reply::ask(question).advising(Some(advice));
    }
    Reply::block(format!(
        "HarnessKit blocked this {noun} (gate): {lines} has to pass first. {advice} Then try again."
    ))
}

fn tell_unchecked(
    event: &HookEvent,
    project: &Project,
    tested: &Tested,
    cause: &Cause,
    reply: Reply,
) -> Reply {
    let name = match cause {
        Cause::Missing if tested.job == "test" => format!("the runner of {}", tested.name),
        Cause::Missing => format!("the program of {}", tested.name),
        _ => tested.name.clone(),
    };
    let notice = Notice::new(&name, tested.job, cause);
    // At the end of a turn, words for the model would start another.
    let to_model = event.trigger != Trigger::TurnEnd;
    match cause {
        // The user has waited for this one, and is told each time that it was in vain.
        Cause::TimedOut(_) if to_model => reply.tell_model(&notice.text).tell_user(&notice.text),
        Cause::TimedOut(_) => reply.tell_user(&notice.text),
        _ => notice.tell(project, &log::session_id(event), reply, to_model),
    }
}

/// The client starts its hooks before it looks at its rules, and outside its sandbox. A commit that
/// it is going to refuse must not be a way to run the project's code.
fn is_denied(event: &HookEvent, project: &Project, line: &str) -> bool {
    // Those rules are Claude Code's alone.
    if event.client.is_some() {
        return false;
    }
    let mut started = project.clone();
    started.root = project.start_folder().unwrap_or(started.root);
    let (settings, tool) = (
        Settings::load(&started),
        tools::governed_by(event.call.tool.as_deref().unwrap_or_default()),
    );
    let request = PermissionRequest { tool: tool.into(), subject: line.into() };
    let is_denied = Matcher::new(&settings, &started.root).decide(&request).0 == List::Deny.name();
    debug!("the permission rules deny the line: {is_denied}");
    is_denied
}

fn run_suites(occasion: &Occasion) -> Vec<Tested> {
    let Occasion { event, project, config, script, earlier, .. } = *occasion;
    if project.repo.as_ref().is_none_or(|repo| !project.root.starts_with(&repo.top)) {
        return Vec::new();
    }
    let unseen = |reason: &str| Tested {
        name: "the commit".into(),
        line: String::new(),
        job: "test",
        outcome: Outcome::NotChecked(Cause::Unseen(reason.into())),
    };
    let Some(tree) = Tree::of(project) else {
        return vec![unseen("goes untested, since `git status` gave no answer.")];
    };
    let may_edit = test_line::may_edit_before(script, earlier, &project.root);
    let mut tested = suites::run(event, project, config, &tree, !may_edit);
    let mut code = occasion.written.to_vec();
    code.retain(|file| file.strip_prefix(&project.root).is_ok_and(progress::is_code));
    if may_edit && !suites::covering(project, config, &code).is_empty() {
        tested.push(unseen("takes in edits that its own line makes, which no test has seen. Commit in a call of its own."));
    }
    tested
}

/// The files in the project that the first `count` commands are known to write.
fn written_before(project: &Project, script: &Script, count: usize) -> Vec<PathBuf> {
    let before = Script { commands: script.commands[..count].to_vec(), ..Script::default() };
    let start = system_facts::shell_start(project);
    let mut written = effects::written_files(&SystemFacts::of_files(project), &start, &before);
    written.retain(|file| file.starts_with(&project.root));
    written
}
