//! Checks a tool call against the rules before it runs.

use std::process::ExitCode;

use harnesskit_guard::Guard;
use harnesskit_hook::{Event, Hook, Reply};
use harnesskit_project::Project;
use harnesskit_project::config::Action;
use harnesskit_project::log::{self, Kind};

use super::{Answer, config_change};
use crate::disk::{self, Disk};
use crate::record;

pub fn main() -> ExitCode {
    let hook = Hook::new(
        "guardrails",
        "PreToolUse",
        "Stops a tool call that would lose work or leak a secret.",
    );
    super::run(hook.failing_closed(), |event, project| match event.name().as_deref() {
        None | Some("PreToolUse") => judge(event, project),
        Some("ConfigChange") => Ok(config_change::judge(event, project)),
        Some(_) => Ok(Reply::default()),
    })
}

fn judge(event: &Event, project: &Project) -> Answer {
    let tool = event.tool()?;
    let (config, disk, start) = (project.config(), Disk::new(project), disk::shell_start(project));
    let verdict = Guard::new(&disk, &config, &start).judge(&tool);
    let action = verdict.action();
    let mut reply = match (action, verdict.message()) {
        (Action::Block, Some(message)) => Reply::block(message),
        (Action::Ask, Some(message)) => Reply::ask(message),
        (_, Some(message)) => Reply::default().tell_model(&message).tell_user(&message),
        (_, None) => Reply::default(),
    };
    if action != Action::Pass {
        let mut record = record::of_call(event, project, Kind::Verdict, &tool);
        record.action = Some(action);
        record.rules = verdict
            .rules()
            .into_iter()
            .take(8)
            .map(|id| harnesskit_project::text::clip(id, 80))
            .collect();
        // A call that goes on to run gets a record of its own, and its id is to be found once.
        record.verdict_for = record.tool_use_id.clone();
        record.tool_use_id.take_if(|_| action != Action::Block);
        if let Err(error) = log::append(project, &record) {
            reply = reply.tell_user(&format!("HarnessKit could not log this verdict: {error}"));
        }
    }
    Ok(super::broken_config(project, &config)
        .iter()
        .fold(reply, |reply, notice| reply.tell_user(notice)))
}
