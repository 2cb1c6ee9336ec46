//! Decides from the checks' runs whether work may leave, and words the refusal.

use std::ops::ControlFlow;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_project::config::Handover;
use harnesskit_project::{Project, log};

use super::gates::HandoverContext;
use super::passes;
use crate::notices::{Audience, Notice};
use crate::result::{Cause, CheckKind, CheckResult, CheckRun};

/// Breaks with the whole reply if a check has failed, or is left to the model. Notices go to the
/// state of `session_project`, which need not be the one that was checked.
pub fn judge_runs(
    context: &HandoverContext,
    session_project: &Project,
    runs: Vec<CheckRun>,
    mut reply: Reply,
) -> ControlFlow<Reply, Reply> {
    let mut for_model = Vec::new();
    for run in runs {
        match &run.result {
            CheckResult::Clean => {}
            CheckResult::Problems(lines) => {
                return ControlFlow::Break(of_failure(context, &run, lines));
            }
            CheckResult::NotChecked(Cause::Sandbox) => for_model.push(run.line),
            CheckResult::NotChecked(cause) => {
                reply = tell_unchecked(context.event, session_project, &run, cause, reply);
            }
        }
    }
    if for_model.is_empty() {
        ControlFlow::Continue(reply)
    } else {
        ControlFlow::Break(left_to_model(context, &for_model))
    }
}

/// The model gets one go at a failure. If that changes nothing, it is the user's call.
fn of_failure(context: &HandoverContext, run: &CheckRun, lines: &[String]) -> Reply {
    let HandoverContext { event, project, handover, .. } = *context;
    let name = &run.name;
    let noun = handover.noun();
    let output = lines.join("\n");
    let label = if run.kind == CheckKind::Test { "pre-commit-test" } else { run.kind.name() };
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
    let advice = match (run.kind, handover) {
        (CheckKind::Test, _) => "Mend the code or the test, then commit again.",
        (_, Handover::Commit) => "Mend that, then commit again.",
        _ => "Mend that and commit it, then try again.",
    };
    Reply::block(format!(
        "HarnessKit blocked this {noun} ({label}): {name} fails.\n{output}\n{advice}"
    ))
}

/// In a sandbox, the model runs these lines itself. Its passing runs are accepted at its next try.
fn left_to_model(context: &HandoverContext, lines: &[String]) -> Reply {
    let HandoverContext { event, project, handover, .. } = *context;
    let noun = handover.noun();
    let lines: Vec<String> = lines.iter().map(|line| text::code(line, 1000)).collect();
    let lines = match &lines[..] {
        [line] => line.clone(),
        several => format!("each of {}", several.join(" and ")),
    };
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
    run: &CheckRun,
    cause: &Cause,
    reply: Reply,
) -> Reply {
    let name = match cause {
        Cause::Missing if run.kind == CheckKind::Test => format!("the runner of {}", run.name),
        Cause::Missing => format!("the program of {}", run.name),
        _ => run.name.clone(),
    };
    let notice = Notice::new(&name, run.kind, cause);
    let audience = Audience::at(event);
    match cause {
        // The user has waited for this one, and is told each time that it was in vain.
        Cause::TimedOut(_) if audience == Audience::UserAndModel => {
            reply.tell_model(&notice.text).tell_user(&notice.text)
        }
        Cause::TimedOut(_) => reply.tell_user(&notice.text),
        _ => notice.tell(project, &log::session_id(event), reply, audience),
    }
}
