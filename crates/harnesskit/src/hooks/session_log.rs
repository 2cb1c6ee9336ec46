//! Appends each call to the session's log, and tells of any work that it has destroyed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use harnesskit_base::files::spelling;
use harnesskit_base::{files, text};
use harnesskit_checks::test_result::{self, Ran};
use harnesskit_effects as effects;
use harnesskit_hook::{Hook, HookEvent, Reply, ToolKind, Trigger};
use harnesskit_project::config::Config;
use harnesskit_project::log::{self, Effects, Record, RecordKind, TestResult};
use harnesskit_project::{Project, progress, state};
use harnesskit_shell::Script;

use super::{Answer, approvals, findings, masking};
use crate::system_facts::{self, SystemFacts};
use crate::{known_secrets, record, timeline};

/// How many features one record names.
const MAX_FEATURES: usize = 20;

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
            known_secrets::survey(project);
            known_secrets::load(event, project);
            Ok(timeline::session::prompt(event, project))
        }
        Trigger::Interrupt => Ok(timeline::session::interrupt(event, project)),
        _ => Ok(Reply::default()),
    })
}

fn after_call(event: &HookEvent, project: &Project) -> Answer {
    let known = known_secrets::load(event, project);
    let (mut record, effects, script) = call(event, project);
    let only_looks = effects.looks || record.tool_kind() == ToolKind::Look;
    // The guard has seen all that a file tool writes.
    let config = (!only_looks && record.tool_kind() != ToolKind::Edit).then(|| project.config());
    if let Some(config) = &config {
        record.test_result =
            tests_in(event, project, config, &script).filter(|_| !record.background);
    }
    let logged = log::append(project, &record).and(approvals::note_answer(event, project));
    let mut reply = timeline::after_call(event, project, &record, only_looks);
    if let Some(config) = &config {
        reply = findings::tell_breaches(event, project, config, &record, reply);
    }
    let hints = [super::repair::hint(project, &record), findings::past_of_tests(project, &record)];
    let reply = hints.iter().flatten().fold(reply, |reply, hint| reply.tell_model(hint));
    let reply = masking::mask(event, project, known, &record, reply);
    match logged {
        // The news of a loss must not give way to that of a log which cannot be written.
        Err(error) if !reply.is_silent() => Ok(reply.tell_user(&super::unusable(project, &error))),
        logged => Ok(logged.map(|()| reply)?),
    }
}

fn tests_in(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    script: &Script,
) -> Option<TestResult> {
    // A run that the user has stopped has no output, and no result.
    let output = event.outcome.output.as_deref().or((!event.outcome.failed).then_some(""))?;
    let line = event.call.command()?;
    test_result::of_line(
        project,
        config,
        &Ran { line, script, has_failed: event.outcome.failed, output },
    )
}

fn call(event: &HookEvent, project: &Project) -> (Record, Effects, Script) {
    let (outcome, root) = (&event.outcome, &project.root);
    let mut record = record::of_call(event, project, RecordKind::Tool);
    let (mut effects, mut script) = (Effects::default(), Script::default());
    if let Some(command) = event.call.command() {
        let start = system_facts::shell_start_for(event, project);
        script = system_facts::read_call(&event.call, &start);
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
    let mentions_list =
        |text: &str| text.contains("feature_list") || text.contains("harnesskit feature");
    let mut texts = event.call.edits().map(|(path, _)| path).chain(event.call.command());
    if texts.any(mentions_list) && project.is_set_up() {
        record.features = flipped_features(project, outcome.original_file.clone());
    }
    (record, effects, script)
}

/// Those of `files` that exist in the project, named from its root.
fn in_project(project: &Project, files: &[PathBuf]) -> Vec<String> {
    let inside = |file: &PathBuf| {
        let file = spelling::real(project.cwd.join(file)).ok().filter(|file| file.is_file())?;
        Some(text::clip(&spelling::for_shell(file.strip_prefix(&project.root).ok()?), 200))
    };
    files
        .iter()
        .take(5 * record::MAX_CHANGED)
        .filter_map(inside)
        .take(record::MAX_CHANGED)
        .collect()
}

/// The features whose `passes` differs from `before`, or else from the last look at the list.
pub(super) fn flipped_features(
    project: &Project,
    before: Option<String>,
) -> BTreeMap<String, bool> {
    let list = files::read(&project.root.join(progress::FEATURES)).ok().flatten();
    let Some(now) = list.as_deref().and_then(progress::passing) else { return BTreeMap::new() };
    let remember = |known: &mut Option<BTreeSet<String>>| known.replace(now.clone());
    let known = state::update(&state::shared(project, "features"), remember).ok().flatten();
    let were =
        before.as_deref().and_then(progress::passing).or(known).unwrap_or_else(|| now.clone());
    now.symmetric_difference(&were)
        .take(MAX_FEATURES)
        .map(|id| (text::one_line(id, 80), now.contains(id)))
        .collect()
}
