//! Checks a tool call against the rules before it runs.

use std::process::ExitCode;

use harnesskit_guard::{Guard, Verdict};
use harnesskit_hook::{Event, Hook, Reply};
use harnesskit_project::config::{Action, Limit};
use harnesskit_project::log::{self, Kind, Record};
use harnesskit_project::{Project, text};

use super::rescue::{self, Saved};
use super::{Answer, config_change};
use crate::disk::{self, Disk};
use crate::record;

/// Stands for a rule in the log and the message, when a verdict rises for want of a snapshot.
const UNSAVED: &str = "snapshot";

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
    let (tool, config) = (event.tool()?, project.config());
    let (disk, start) =
        (Disk::new(project, Some(record::session_id(event))), disk::shell_start(project));
    let saves = config.limit(Limit::SnapshotMegabytes) > 0;
    let verdict = Guard::new(&disk, &config, &start).rescuing(saves).judge(&tool);
    let record = || record::of_call(event, project, Kind::Verdict, &tool);
    let saved = match verdict.rescue.is_empty() {
        true => Saved::Nothing,
        false => {
            rescue::save(project, &config, record().command.unwrap_or_default(), &verdict.rescue)
        }
    };
    let (action, message) = match &saved {
        Saved::Nothing => (verdict.action(), verdict.message(verdict.action(), "")),
        Saved::All => (
            verdict.action(),
            verdict.message(
                verdict.action(),
                "A snapshot is taken first: `harnesskit undo` brings the files back.",
            ),
        ),
        Saved::Partly(what) => {
            let loss = format!(
                "No snapshot could be taken of {what}, so `harnesskit undo` will not bring that back."
            );
            let alone = || {
                format!(
                    "HarnessKit asks before this runs ({UNSAVED}): it would destroy files that git cannot restore. {loss}"
                )
            };
            (Action::Ask, Some(verdict.message(Action::Ask, &loss).unwrap_or_else(alone)))
        }
    };
    let mut reply = match (action, message) {
        (Action::Block, Some(message)) => Reply::block(message),
        (Action::Ask, Some(message)) => Reply::ask(message),
        (_, Some(message)) => Reply::default().tell_model(&message).tell_user(&message),
        (_, None) => Reply::default(),
    };
    if action != Action::Pass
        && let Err(error) = log::append(project, &described(record(), action, &verdict))
    {
        reply = reply.tell_user(&format!("HarnessKit could not log this verdict: {error}"));
    }
    Ok(super::broken_config(project, &config)
        .iter()
        .fold(reply, |reply, notice| reply.tell_user(notice)))
}

fn described(mut record: Record, action: Action, verdict: &Verdict) -> Record {
    let rules = (action > verdict.action()).then_some(UNSAVED).into_iter().chain(verdict.rules());
    (record.action, record.rules) =
        (Some(action), rules.take(8).map(|id| text::clip(id, 80)).collect());
    // A call that goes on to run gets a record of its own, and its id is to be found once.
    record.verdict_for = record.tool_use_id.clone();
    record.tool_use_id.take_if(|_| action != Action::Block);
    // What an exception would have to name.
    let command = verdict.findings.first().and_then(|it| it.command.as_deref());
    record.matched = match (&record.command, command.filter(|_| action == Action::Ask)) {
        (Some(line), Some(_)) if harnesskit_shell::is_one_command(line) => Some(line.clone()),
        (_, command) => command.map(|it| text::excerpt(&harnesskit_shell::outline(it), 500)),
    };
    record
}
