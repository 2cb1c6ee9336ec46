//! Checks work before it leaves the session: by a commit, a push, a pull request or the end of a turn.

use std::fs::TryLockError;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use harnesskit_audit::{Matcher, PermissionRequest, Settings, Verdict};
use harnesskit_base::files::spelling;
use harnesskit_base::{debug, text};
use harnesskit_checks::gates::{self, HandoverContext};
use harnesskit_checks::notices::{self, Audience, Notice};
use harnesskit_checks::passes::{self, SWITCH};
use harnesskit_checks::result::{Cause, CheckKind, CheckResult, CheckRun};
use harnesskit_checks::tree::Tree;
use harnesskit_checks::{suites, test_line};
use harnesskit_effects as effects;
use harnesskit_hook::clients::claude::tools;
use harnesskit_hook::{Call, Hook, HookEvent, Operation, Reply, Trigger};
use harnesskit_project::config::{Handover, Reminder};
use harnesskit_project::{Project, log, progress, state};
use harnesskit_shell::Script;

use super::handovers::{self, Found};
use super::{Answer, unfinished};
use crate::system::facts::{self, SystemFacts};

pub(super) const HOOK: Hook = Hook::on(
    Trigger::BeforeCall,
    "pre-commit-test",
    "Runs the gates before a commit, a push, a pull request or the end of a turn.",
);

/// The `main` of `pre-commit-test`.
pub fn main() -> ExitCode {
    super::run(HOOK, answer)
}

/// Runs the gates that stand before `stop`.
pub(super) fn at_turn_end(event: &HookEvent, project: &Project) -> Answer {
    let config = project.config();
    let handover = Handover::Stop;
    if !config.gates().any(|gate| gate.before.contains(&handover)) || !project.trusts(&project.cwd)
    {
        return Ok(Reply::default());
    }
    let script = &Script::default();
    let context = HandoverContext {
        event,
        project,
        config: &config,
        handover,
        script,
        earlier: 0,
        written: &[],
    };
    Ok(match judge_runs(&context, project, gates::run(&context), Reply::default()) {
        ControlFlow::Break(last_word) => last_word,
        ControlFlow::Continue(reply) => notices::deliver(project, &log::session_id(event), reply),
    })
}

fn answer(event: &HookEvent, project: &Project) -> Answer {
    if event.trigger == Trigger::TurnEnd {
        return at_turn_end(event, project);
    }
    let (script, found) = find_handovers(event, event.call.readable()?, project);
    debug!("work leaves by {found:?}");
    if found.is_empty() {
        return Ok(Reply::default());
    }
    // The client starts this hook once for each of its handlers that the line may fit, all at once.
    let name = format!("handover-{:x}", event.digest);
    let lock = state::lock_file(&state::folder(project, &log::session_id(event)).join(name));
    if let Ok(lock) = &lock
        && matches!(lock.try_lock(), Err(TryLockError::WouldBlock))
    {
        debug!("another handler is checking this call");
        return Ok(Reply::default());
    }
    Ok(check_handovers(event, project, &script, &found))
}

/// The event's handovers, and the line that makes them. That is empty if there is none to read.
fn find_handovers(event: &HookEvent, call: &Call, project: &Project) -> (Script, Vec<Found>) {
    match (event.trigger, call.command()) {
        (Trigger::BeforeCall, Some(line)) if handovers::may_be_in(line) => {
            let script = facts::read_call(call, &facts::shell_start_for(event, project));
            let found = handovers::in_line(project, &script);
            (script, found)
        }
        (Trigger::BeforeCall, None) if call.operations.iter().any(opens_pull_request) => {
            (Script::default(), vec![Found::without_line(project, Handover::Pr)])
        }
        _ => (Script::default(), Vec::new()),
    }
}

fn opens_pull_request(operation: &Operation) -> bool {
    let Operation::Mcp { tool, .. } = operation else { return false };
    effects::git::pull_request::is_opened_by_tool(tool)
}

fn check_handovers(
    event: &HookEvent,
    project: &Project,
    script: &Script,
    found: &[Found],
) -> Reply {
    let mut reply = Reply::default();
    let mut has_checked = false;
    for &Found { handover, ref folder, earlier } in found {
        if !project.trusts(folder) {
            continue;
        }
        // It may happen in another worktree, which has its own files to test.
        let target = Project::find(folder);
        let config = target.config();
        let runs_tests = handover == Handover::Commit && config.runs(SWITCH);
        let has_checks = runs_tests || config.gates().any(|gate| gate.before.contains(&handover));
        let written =
            if has_checks { written_before(&target, script, earlier) } else { Vec::new() };
        let context = HandoverContext {
            event,
            project: &target,
            config: &config,
            handover,
            script,
            earlier,
            written: &written,
        };
        if has_checks && !event.call.command().is_some_and(|line| is_denied(event, project, line)) {
            has_checked = true;
            let mut runs = gates::run(&context);
            if runs_tests && runs.iter().all(|run| run.result.problems().is_empty()) {
                runs.extend(run_suites(&context));
            }
            match judge_runs(&context, project, runs, reply) {
                ControlFlow::Break(last_word) => return last_word,
                ControlFlow::Continue(so_far) => reply = so_far,
            }
        }
        if config.reminder() != Reminder::Silent {
            for line in unfinished::lines(&context) {
                reply = reply.tell_model(&line);
            }
        }
    }
    if has_checked { notices::deliver(project, &log::session_id(event), reply) } else { reply }
}

/// Breaks with the whole reply if a check has failed, or is left to the model. Notices go to the
/// state of `session_project`, which need not be the one that was checked.
fn judge_runs(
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
                return ControlFlow::Break(refusal(context, &run, lines));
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
fn refusal(context: &HandoverContext, run: &CheckRun, lines: &[String]) -> Reply {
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

/// The client starts its hooks before it looks at its rules, and outside its sandbox. A commit that
/// it is going to refuse must not be a way to run the project's code.
fn is_denied(event: &HookEvent, project: &Project, line: &str) -> bool {
    // Those rules are Claude Code's alone.
    if event.client.is_some() {
        return false;
    }
    let mut started = project.clone();
    started.root = project.start_folder().unwrap_or(started.root);
    let settings = Settings::load(&started);
    let tool = tools::governed_by(event.call.tool.as_deref().unwrap_or(""));
    let request = PermissionRequest { tool: tool.into(), subject: line.into() };
    let is_denied =
        Matcher::new(&settings, &started.root).evaluate(&request).verdict == Verdict::Deny;
    debug!("the permission rules deny the line: {is_denied}");
    is_denied
}

fn run_suites(context: &HandoverContext) -> Vec<CheckRun> {
    let HandoverContext { event, project, config, script, earlier, .. } = *context;
    if project.repo.as_ref().is_none_or(|repo| !project.root.starts_with(&repo.top)) {
        return Vec::new();
    }

    let Some(tree) = Tree::of(project) else {
        return vec![untested_commit("goes untested, since `git status` gave no answer.")];
    };
    let may_edit = test_line::may_edit_before(script, earlier, &project.root);
    let may_reuse = !may_edit;
    let mut runs = suites::run(event, project, config, &tree, may_reuse);
    let mut code = context.written.to_vec();
    code.retain(|file| file.strip_prefix(&project.root).is_ok_and(progress::is_code));
    if may_edit && !suites::covering(project, config, &code).is_empty() {
        runs.push(untested_commit("takes in edits that its own line makes, which no test has seen. Commit in a call of its own."));
    }
    runs
}

fn untested_commit(reason: &str) -> CheckRun {
    CheckRun {
        name: "the commit".into(),
        line: String::new(),
        kind: CheckKind::Test,
        result: CheckResult::NotChecked(Cause::Unseen(reason.into())),
    }
}

/// The files in the project that the first `count` commands are known to write.
fn written_before(project: &Project, script: &Script, count: usize) -> Vec<PathBuf> {
    let before = Script { commands: script.commands[..count].to_vec(), ..Script::default() };
    let start = facts::shell_start(project);
    let mut written = effects::written_files(&SystemFacts::of_files(project), &start, &before);
    written.retain(|file| file.starts_with(&project.root));
    written
}
