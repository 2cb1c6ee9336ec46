//! Checks a tool call against the rules before it runs, and takes its checkpoint.

use std::process::ExitCode;

use harnesskit_base::{MASK, debug, redact, text};
use harnesskit_checks::passes;
use harnesskit_effects::Reach;
use harnesskit_guard::{Finding, Guard, RULES, Verdict};
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_insights::record;
use harnesskit_project::config::{Action, Config};
use harnesskit_project::log::{self, Record, RecordKind, UNSAVED_RULE};
use harnesskit_project::{Project, shell};
use harnesskit_timeline::is_on;

use super::{Answer, approvals, config_change};
use crate::system::facts::SystemFacts;
use crate::system::known_secrets;
use crate::timeline::{self, Checkpoint, Saved, words};

/// The `main` of `guardrails`.
pub fn main() -> ExitCode {
    let hook = Hook::on(
        Trigger::BeforeCall,
        "guardrails",
        "Stops a tool call that would lose work or leak a secret.",
    );
    super::run(hook.failing_closed(), |event, project| match event.trigger {
        Trigger::BeforeCall => judge(event, project),
        Trigger::SettingsChanged => Ok(config_change::judge(event, project)),
        _ => Ok(Reply::default()),
    })
}

fn judge(event: &HookEvent, project: &Project) -> Answer {
    let call = event.call.readable()?;
    let config = project.config();
    let facts = SystemFacts::for_event(project, event);
    let start = shell::start_for(event, project);
    let saves = is_on(&config);
    let mut guard = Guard::new(&facts, &config, &start);
    if saves {
        guard = guard.predicting();
    }
    let verdict = guard.judge_call(call);
    let may_write = verdict.footprint.reach != Reach::Nothing;
    // Only such a call is quoted in a step or a message.
    if (may_write && call.command().is_some()) || !verdict.findings.is_empty() {
        known_secrets::load(event, project);
    }
    debug_verdict(&config, &verdict);
    let checkpoint = timeline::before_call(event, project, &config, &verdict);
    if let Some(refusal) = checkpoint.refusal {
        return Ok(Reply::block(refusal));
    }
    let (action, mut reply) = reply(&verdict, &checkpoint);
    if action == Action::Ask {
        reply = reply.advising(verdict.advice());
    }
    if action == Action::Ask && event.client.is_some() {
        reply = reply.allowed_by(allow_command(event, project, &verdict));
    }
    if matches!(action, Action::Ask | Action::Warn) {
        approvals::note_question(event, project, &verdict);
    }
    if action != Action::Pass {
        let record = verdict_record(event, project, action, &verdict);
        if let Err(error) = log::append(project, &record) {
            reply = reply.tell_user(&format!("HarnessKit could not log this verdict: {error}"));
        }
    }
    for message in &checkpoint.messages {
        reply = message.add_to(reply, event);
    }
    // `pre-commit-test` is not started for a line without `git`.
    let is_gate = config.gates().any(|gate| call.command().map(str::trim) == Some(gate.run.trim()));
    if (may_write || is_gate) && action != Action::Block {
        passes::note_start(event, project, &config, &verdict.script, &|| {
            record::label(event, project)
        });
    }
    Ok(super::with_config_faults(reply, event, project, &config))
}

/// The action, which rises to ASK for want of a snapshot, and the words for it.
fn reply(verdict: &Verdict, Checkpoint { id, saved, .. }: &Checkpoint) -> (Action, Reply) {
    let can_be_undone = *saved == Saved::All && !is_beyond_undo(verdict);
    if let Saved::Partly(what) = saved {
        let lack =
            format!("There is no copy of {what}, so `harnesskit undo` cannot bring that back.");
        let own =
            format!("HarnessKit asks ({UNSAVED_RULE}): this would destroy unsaved work. {lack}");
        return (Action::Ask, Reply::ask(verdict.question(&lack).unwrap_or(own)));
    }
    let Some(message) = verdict.message() else { return (Action::Pass, Reply::default()) };
    let reply = match verdict.action() {
        Action::Block => Reply::block(message),
        Action::Ask if can_be_undone => {
            let way_back = "If you say yes, a copy is kept for `harnesskit undo`.";
            Reply::ask(verdict.question(way_back).unwrap_or(message))
        }
        Action::Ask => Reply::ask(message),
        // The model reads a warning together with the call's result.
        _ if can_be_undone => {
            let remedy = format!("If that was not meant, `harnesskit undo {id}` brings it back.");
            let message = verdict.warning_in_hindsight(&remedy).unwrap_or(message);
            Reply::default().tell_model(&message).tell_user(&(message + &words::how_to_undo(id)))
        }
        _ => Reply::default().tell_model(&message).tell_user(&message),
    };
    (verdict.action(), reply)
}

fn is_beyond_undo(verdict: &Verdict) -> bool {
    let first = verdict.findings.first();
    RULES.iter().any(|rule| rule.is_beyond_undo && first.is_some_and(|first| first.rule == rule.id))
}

/// The commands that would lift the verdict for this user and this day, if exceptions can.
fn allow_command(event: &HookEvent, project: &Project, verdict: &Verdict) -> Option<String> {
    /// More would drown the reason.
    const MAX_COMMANDS: usize = 3;
    let is_alone = event.call.operations.len() == 1;
    let line =
        event.call.command().filter(|line| is_alone && harnesskit_shell::is_one_command(line));
    let mut commands = Vec::new();
    for finding in verdict.findings.iter().filter(|finding| finding.effect() == Action::Ask) {
        commands.push(command_to_lift(project, finding, line)?);
    }
    commands.dedup();
    (1..=MAX_COMMANDS).contains(&commands.len()).then(|| commands.join(" && "))
}

/// `line` is the call's whole line, if that is one command.
fn command_to_lift(project: &Project, finding: &Finding, line: Option<&str>) -> Option<String> {
    if let Some(name) = &finding.destination {
        return Some(format!("harnesskit destinations add {name}"));
    }
    let matched = finding.command.as_deref()?;
    let excepted = match (line, matched.split_once(' ')) {
        (Some(line), _) => line.to_owned(),
        (_, Some((tool @ ("Read" | "Edit" | "Grep"), path))) => {
            format!("{tool} {}", shlex::try_quote(project.short(path.as_ref()).to_str()?).ok()?)
        }
        _ => matched.to_owned(),
    };
    if !can_be_excepted(&excepted) {
        return None;
    }
    let quoted = shlex::try_quote(&excepted).ok()?;
    let today = chrono::Utc::now().date_naive();
    Some(format!(
        "harnesskit allow {} {quoted} --scope local --until {today} --why REASON",
        finding.rule
    ))
}

/// An exception cannot hold a secret, nor a part that is only known when it runs.
fn can_be_excepted(command: &str) -> bool {
    command.len() <= 500
        && redact(command) == command
        && !command.contains(MASK)
        && harnesskit_shell::is_one_command(command)
}

fn debug_verdict(config: &Config, verdict: &Verdict) {
    let commands = verdict.script.commands.len();
    debug!("{} under the {} preset; commands read: {commands}", verdict.action(), config.preset());
    for finding in &verdict.findings {
        let Finding { rule, action, source, exception, .. } = finding;
        let lifted = if exception.is_some() { ", lifted by an exception" } else { "" };
        debug!(
            "{rule} is {action} by {source:?}{lifted}: {}",
            text::one_line(&finding.loss(), 300)
        );
    }
}

fn verdict_record(
    event: &HookEvent,
    project: &Project,
    action: Action,
    verdict: &Verdict,
) -> Record {
    const MAX_RULES: usize = 8;
    let mut record = record::of_call(event, project, RecordKind::Verdict);
    let mut rules = Vec::new();
    if action > verdict.action() {
        rules.push(UNSAVED_RULE);
    }
    rules.extend(verdict.rules());
    record.action = Some(action);
    record.rules = rules.iter().take(MAX_RULES).map(|id| text::clip(id, 80)).collect();
    record.verdict_for = record.tool_use_id.clone();
    // A call that goes on to run gets a record of its own, and its id is to be found once.
    if action != Action::Block {
        record.tool_use_id = None;
    }
    // What an exception would have to name.
    if action == Action::Ask
        && let Some(command) = verdict.findings.first().and_then(|first| first.command.as_deref())
    {
        record.matched = Some(match &record.command {
            Some(line) if harnesskit_shell::is_one_command(line) => line.clone(),
            _ => text::excerpt(&harnesskit_shell::outline(command), 500),
        });
    }
    record
}
