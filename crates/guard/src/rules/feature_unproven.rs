use std::path::{Path, PathBuf};

use harnesskit_base::text;
use harnesskit_effects::line::Step;
use harnesskit_effects::test_run::{self, OwnCommands};
use harnesskit_effects::{self as effects, Access, FileEffect, command_pattern};
use harnesskit_project::config::Action;
use harnesskit_project::log::{Failing, Record, RecordKind, TestResult};
use harnesskit_project::{detect, progress};

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "feature_unproven",
    actions: [Action::Block, Action::Warn, Action::Pass],
    basis: Basis::Sessions,
    is_beyond_undo: false,
    covers: "Setting a feature's `passes` to true, by an edit or with `harnesskit feature done`, \
        while a test fails, or when no test run has passed since the last edit.",
    passes: "A project with no test runner; other changes to the list.",
    instead: "Run the tests as a command of their own, not behind a pipe and not in the background, then try again.",
    catches: &[
        "harnesskit feature done feat-001",
        "npm test | tail; harnesskit feature done feat-001",
        "npm test || true && harnesskit feature done feat-001",
        "npm test && echo 1 > src/app.ts && harnesskit feature done feat-001",
        "PS> npm test; harnesskit feature done feat-001",
        "sed -i 's/false/true/' docs/feature_list.json",
        "jq '.features[0].passes = true' docs/feature_list.json > /tmp/f && mv /tmp/f docs/feature_list.json",
        "Write docs/feature_list.json <<< {\"features\": [{\"id\": \"feat-001\", \"passes\": true}]}",
    ],
    ignores: &[
        "npm test && harnesskit feature done feat-001",
        "pytest tests/test_feature.py && harnesskit feature done feat-001; git status",
        "PS> npm test && harnesskit feature done feat-001",
        "harnesskit feature add 'Passes are true'",
        "Write docs/feature_list.json <<< {\"features\": [{\"id\": \"feat-002\", \"passes\": false}]}",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let finishes = command_pattern::any(&[("harnesskit", &["feature done|finish"])], step.command);
    let named = || {
        step.command
            .args
            .iter()
            .skip(2)
            .map(ToString::to_string)
            .filter(|it| !it.starts_with('-'))
            .collect()
    };
    let features: Vec<String> =
        if finishes { named() } else { step.effects().iter().find_map(|it| finished(step, it))? };
    let project = step.facts.project();
    // Without a log, there is no way to give evidence.
    if !project.is_set_up() || step.facts.test_commands(step.line.config).is_empty() {
        return None;
    }
    let what = if features.is_empty() { "a feature".into() } else { text::few(&features) };
    let (record, own_runs) = (step.facts.test_record(), runs_on_line(step));
    let mut failing = record.failing();
    failing.retain(|test| !own_runs.iter().any(|run| test.is_in(run)));
    if let Some(tests) = Failing::describe(&failing) {
        let loss = format!(
            "would mark {what} as done, but these have not passed since they failed: {tests}"
        );
        return Some(Hit::new(loss, "Mend them, and run the tests again with those included."));
    }
    let lack = if own_runs.is_empty() { lack_of_evidence(step) } else { None };
    hit(format!("would mark {what} as done, but {}", lack?))
}

/// The features that a write turns to passing. The list is empty where only the fact is known.
fn finished(step: Step, effect: &FileEffect) -> Option<Vec<String>> {
    if effect.access != Access::Write || !effect.path.ends_with(progress::FEATURES) {
        return None;
    }
    let before = step.facts.read(&effect.path).unwrap_or_default();
    let source =
        || step.facts.read(effect.source.as_ref()?).filter(|_| step.earlier().next().is_none());
    let Some(after) =
        effect.edit.as_ref().and_then(|edit| edit.applied_to(&before)).or_else(source)
    else {
        let line = [step].into_iter().chain(step.earlier()).filter(|it| it.file_tool().is_none());
        let mut words = line.flat_map(|it| it.command.args.iter().chain(&it.command.code));
        let sets = |word: &str| word.contains("passes") && word.to_lowercase().contains("true");
        return words.any(|word| sets(word.as_str())).then(Vec::new);
    };
    let were = progress::passing(&before).unwrap_or_default();
    let new: Vec<String> = progress::passing(&after)?.difference(&were).cloned().collect();
    Some(new).filter(|new| !new.is_empty())
}

/// The tests that have to pass before the step runs, as in `pytest && …`, with no change to code in between.
fn runs_on_line(step: Step) -> Vec<TestResult> {
    let own = OwnCommands::read(step.facts.test_commands(step.line.config), step.line.start);
    let edits = |effect: &FileEffect| effect.changes_content() && detect::is_source(&effect.path);
    let mut runs = Vec::new();
    for earlier in step.earlier() {
        let is_runner = test_run::runs_tests(earlier.command);
        if (is_runner || own.include(earlier.command)) && step.runs_only_after_success_of(earlier) {
            let run = effects::test_selection(earlier.command, &step.facts.project().root);
            runs.push(run.filter(|_| is_runner).unwrap_or_default());
        } else if earlier.effects().iter().any(edits) {
            break;
        }
    }
    runs
}

/// Whether a logged call has shown that tests pass.
fn has_passed(record: &Record, own: &OwnCommands) -> bool {
    if let Some(result) = &record.test_result {
        return result.passed == Some(true);
    }
    let Some(line) = record.command.as_deref().filter(|_| !record.background) else { return false };
    let (effects, folder) =
        (effects::of_record(record), record.folder.as_deref().unwrap_or_default());
    record.ok == Some(true)
        && !effects.stashes
        && (effects.tests.is_some() || own.run_by(line, folder).is_some())
}

/// A file of code that a file tool has edited, or that a command has turned out to.
fn edited_code(record: &Record) -> Option<&str> {
    let is_edit = record.kind == RecordKind::Edit || record.edited().is_some();
    record.files().find(|file| is_edit && progress::is_code(Path::new(file)))
}

fn lack_of_evidence(step: Step) -> Option<String> {
    let (facts, project) = (step.facts, step.facts.project());
    let all = facts.sessions().iter().flat_map(|session| &session.records);
    let is_call = |record: &Record| {
        matches!(record.kind, RecordKind::Tool | RecordKind::Edit | RecordKind::Tests)
    };
    let mut calls: Vec<&Record> =
        all.filter(|it| is_call(it) && it.root(project) == project.root).collect();
    calls.sort_by_key(|record| record.time);
    let edit_at = calls.iter().rposition(|record| edited_code(record).is_some());
    let own = OwnCommands::read(facts.test_commands(step.line.config), step.line.start);
    let passed = calls[edit_at.unwrap_or(0)..].iter().rfind(|record| has_passed(record, &own));
    let Some(passed) = passed.map(|record| record.time) else {
        let since = edit_at
            .and_then(|at| edited_code(calls[at]))
            .map(|file| format!(" since the edit to {}", text::one_line(file, 80)));
        return Some(format!("no test run has passed{}", since.unwrap_or_default()));
    };
    // Scripts and the user's editor change files too, and leave no record of it.
    let repo = project.repo.as_ref()?;
    let since = format!("--since=@{} +0000", passed.timestamp());
    let lists = [
        &["ls-files", "-zom", "--exclude-standard"][..],
        &["diff", "-z", "--cached", "--name-only"],
        &["log", "-z", "--format=", "--name-only", &since],
    ];
    let names = lists.map(|args| facts.git(repo, args).unwrap_or_default()).join("\0");
    let logged = calls.iter().flat_map(|it| it.files()).map(|file| project.root.join(file));
    let is_newer = |file: &PathBuf| {
        let is_source = detect::is_source(file) && progress::is_code(project.short(file));
        is_source && facts.modified(file).is_some_and(|time| (time - passed).num_milliseconds() > 0)
    };
    let newer = names.split('\0').map(|name| repo.top.join(name)).chain(logged).find(is_newer)?;
    Some(format!("{} has changed since the tests passed", step.show(&newer)))
}
