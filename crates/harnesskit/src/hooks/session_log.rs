//! Appends each call to the session's log, and tells of any work that it has destroyed.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_checks::test_result::{self, FinishedLine};
use harnesskit_checks::{breach_notice, past};
use harnesskit_effects as effects;
use harnesskit_hook::{Hook, HookEvent, Reply, ToolKind, Trigger};
use harnesskit_insights::record;
use harnesskit_project::config::Config;
use harnesskit_project::log::{self, Effects, Record, RecordKind, TestResult};
use harnesskit_project::{Project, progress, shell};
use harnesskit_shell::Script;
use harnesskit_timeline::CallRef;

use super::{Answer, approvals, masking};
use crate::system::facts::SystemFacts;
use crate::system::known_secrets;
use crate::timeline;

/// The `main` of `session-log`.
pub fn main() -> ExitCode {
    let hook = Hook::on(
        Trigger::AfterCall,
        "session-log",
        "Appends a finished or failed tool call to the session's log.",
    );
    super::run(hook, |event, project| match event.trigger {
        Trigger::SkillTyped => {
            let skill = event.subject.as_deref();
            log::append(project, &Record::of_session(event, project, RecordKind::Skill, skill))?;
            Ok(Reply::default())
        }
        Trigger::AfterCall if event.call.tool.is_some() => after_call(event, project),
        Trigger::Prompt => {
            known_secrets::scan(project);
            known_secrets::load(event, project);
            Ok(timeline::session::prompt(event, project))
        }
        Trigger::Interrupt => Ok(timeline::session::interrupt(event, project)),
        _ => Ok(Reply::default()),
    })
}

/// A call's record, and what was read from its line on the way.
struct ParsedCall {
    record: Record,
    effects: Effects,
    script: Script,
}

fn after_call(event: &HookEvent, project: &Project) -> Answer {
    let known = known_secrets::load(event, project);
    let ParsedCall { mut record, effects, script } = parse_call(event, project);
    let only_reads = effects.looks || record.tool_kind() == ToolKind::Read;
    // The guard has seen all that a file tool writes.
    let config = (!only_reads && record.tool_kind() != ToolKind::Edit).then(|| project.config());
    if let Some(config) = &config
        && !record.background
    {
        record.test_result = tests_in(event, project, config, &script);
    }
    let logged = log::append(project, &record).and(approvals::note_answer(event, project));
    let mut reply = timeline::after_call(event, project, &record, only_reads);
    if let Some(config) = &config
        && let Some(notice) = broken_rules(event, project, config, &record)
    {
        reply = reply.tell_model(&notice).tell_user(&notice);
    }
    if let Some(hint) = super::repair::hint(project, &record) {
        reply = reply.tell_model(&hint);
    }
    if let Some(past) = past::of_failing_tests(project, &record) {
        reply = reply.tell_model(&past);
    }
    let reply = masking::mask(event, project, known, &record, reply);
    match logged {
        Ok(()) => Ok(reply),
        Err(error) if reply.is_silent() => Err(error.into()),
        // The news of a loss must not give way to that of a log which cannot be written.
        Err(error) => Ok(reply.tell_user(&super::unusable(project, &error))),
    }
}

fn broken_rules(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    record: &Record,
) -> Option<String> {
    let call = CallRef {
        session: &record.session_id,
        agent: event.agent_id.as_deref(),
        client_id: None,
        command: &record::label(event, project),
    };
    breach_notice::after_call(project, config, &call, record)
}

fn tests_in(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    script: &Script,
) -> Option<TestResult> {
    let output = match event.outcome.output.as_deref() {
        Some(output) => output,
        // A run that the user has stopped has no output, and no result.
        None if event.outcome.failed => return None,
        None => "",
    };
    let line = event.call.command()?;
    test_result::of_line(
        project,
        config,
        &FinishedLine { line, script, has_failed: event.outcome.failed, output },
    )
}

fn parse_call(event: &HookEvent, project: &Project) -> ParsedCall {
    let outcome = &event.outcome;
    let root = &project.root;
    let mut record = record::of_call(event, project, RecordKind::Tool);
    let mut effects = Effects::default();
    let mut script = Script::default();
    if let Some(command) = event.call.command() {
        let start = shell::start_for(event, project);
        script = shell::read_call(&event.call, &start);
        effects = record::add_effects(&mut record, root, command, &script);
        let mut files: Vec<PathBuf> = outcome.changed_files.iter().map(PathBuf::from).collect();
        if files.is_empty() && !effects.looks {
            files = effects::written_files(&SystemFacts::of_files(project), &start, &script);
        }
        record.changed.extend(in_project(project, &files));
    }
    record::add_outcome(&mut record, root, &effects, outcome.failed, || outcome.output.clone());
    record.duration_ms = outcome.duration_ms;
    // Only a hint that the list is worth a look: the list itself says what has changed.
    let mut texts = event.call.edits().map(|(path, _)| path).chain(event.call.command());
    if texts.any(mentions_features) && project.is_set_up() {
        record.features = progress::flipped_features(project, outcome.original_file.clone());
    }
    ParsedCall { record, effects, script }
}

fn mentions_features(text: &str) -> bool {
    text.contains("feature_list") || text.contains("harnesskit feature")
}

/// Those of `files` that exist in the project, named from its root.
fn in_project(project: &Project, files: &[PathBuf]) -> Vec<String> {
    let tried = files.iter().take(5 * record::MAX_CHANGED);
    tried.filter_map(|file| name_in_project(project, file)).take(record::MAX_CHANGED).collect()
}

fn name_in_project(project: &Project, file: &Path) -> Option<String> {
    let file = spelling::real(project.cwd.join(file)).ok().filter(|file| file.is_file())?;
    Some(text::clip(&spelling::for_shell(file.strip_prefix(&project.root).ok()?), 200))
}
