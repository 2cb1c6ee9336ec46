//! Checks work before it leaves the session: by a commit, a push, a pull request or the end of a turn.

use std::fs::TryLockError;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use harnesskit_audit::{Matcher, PermissionRequest, Settings, Verdict};
use harnesskit_base::debug;
use harnesskit_checks::find::{self, Found};
use harnesskit_checks::gates::{self, HandoverContext};
use harnesskit_checks::passes::SWITCH;
use harnesskit_checks::refusal::judge_runs;
use harnesskit_checks::{commit, notices, unfinished};
use harnesskit_effects as effects;
use harnesskit_hook::clients::claude::tools;
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_project::config::{Handover, Reminder};
use harnesskit_project::{Project, log, shell, state};
use harnesskit_shell::Script;

use super::Answer;
use crate::system::facts::SystemFacts;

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
    let (script, found) = find::handovers(event, event.call.readable()?, project);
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
                runs.extend(commit::run_tests(&context));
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

/// The files in the project that the first `count` commands are known to write.
fn written_before(project: &Project, script: &Script, count: usize) -> Vec<PathBuf> {
    let before = Script { commands: script.commands[..count].to_vec(), ..Script::default() };
    let start = shell::start(project);
    let mut written = effects::written_files(&SystemFacts::of_files(project), &start, &before);
    written.retain(|file| file.starts_with(&project.root));
    written
}
