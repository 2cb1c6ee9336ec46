//! Marking a feature as done without a passing run of the tests.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_base::text;
use harnesskit_effects::line::Step;
use harnesskit_effects::test_run::{self, OwnCommands};
use harnesskit_effects::{self as effects, Access, FileEffect, command_pattern};
use harnesskit_project::config::Action;
use harnesskit_project::log::{Failing, Record, RecordKind, TestResult};
use harnesskit_project::{detect, progress};

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};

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
    let features = finished_features(step)?;
    let project = step.facts.project();
    // Without a log, there is no way to give evidence.
    if !project.is_set_up() || step.facts.test_commands(step.line.config).is_empty() {
        return None;
    }
    let what = if features.is_empty() { "a feature".into() } else { text::few(&features) };
    let record = step.facts.test_record();
    let own_runs = runs_on_line(step);
    let mut failing = record.failing();
    failing.retain(|test| !own_runs.iter().any(|run| test.is_in(run)));
    if let Some(tests) = Failing::describe(&failing) {
        let loss = format!(
            "would mark {what} as done, but these have not passed since they failed: {tests}"
        );
        return hit_with_advice(loss, "Mend them, and run the tests again with those included.");
    }
    if own_runs.is_empty()
        && let Some(lack) = lack_of_evidence(step)
    {
        return hit(format!("would mark {what} as done, but {lack}"));
    }
    None
}

/// The features that the step marks as done. The list is empty where only the fact is known.
fn finished_features(step: Step) -> Option<Vec<String>> {
    if command_pattern::any(&[("harnesskit", &["feature done|finish"])], step.command) {
        let words = step.command.args.iter().skip(2).map(ToString::to_string);
        return Some(words.filter(|word| !word.starts_with('-')).collect());
    }
    step.effects().iter().find_map(|effect| finished_by_write(step, effect))
}

/// The same for one write, if that is to the list of features.
fn finished_by_write(step: Step, effect: &FileEffect) -> Option<Vec<String>> {
    if effect.access != Access::Write || !effect.path.ends_with(progress::FEATURES) {
        return None;
    }
    // A list that is missing or broken has no feature that passes.
    let before = step.facts.read(&effect.path).unwrap_or_default();
    let Some(after) = text_after(step, effect, &before) else {
        return mentions_passing(step).then(Vec::new);
    };
    let were = progress::passing(&before).unwrap_or_default();
    let new: Vec<String> = progress::passing(&after)?.difference(&were).cloned().collect();
    if new.is_empty() { None } else { Some(new) }
}

fn text_after(step: Step, effect: &FileEffect, before: &str) -> Option<String> {
    if let Some(after) = effect.edit.as_ref().and_then(|edit| edit.applied_to(before)) {
        return Some(after);
    }
    // An earlier command may still write the file that is copied.
    if step.earlier().next().is_some() {
        return None;
    }
    step.facts.read(effect.source.as_ref()?)
}

/// Whether a word of the line so far looks as if it set `passes` to true.
fn mentions_passing(step: Step) -> bool {
    let steps = [step].into_iter().chain(step.earlier()).filter(|step| step.file_tool().is_none());
    let mut words = steps.flat_map(|step| step.command.args.iter().chain(&step.command.code));
    words.any(|word| {
        word.as_str().contains("passes") && word.as_str().to_lowercase().contains("true")
    })
}

/// The tests that have to pass before the step runs, as in `pytest && …`, with no change to code in between.
fn runs_on_line(step: Step) -> Vec<TestResult> {
    let own = OwnCommands::read(step.facts.test_commands(step.line.config), step.line.start);
    let edits = |effect: &FileEffect| effect.changes_content() && detect::is_source(&effect.path);
    let mut runs = Vec::new();
    for earlier in step.earlier() {
        let is_runner = test_run::runs_tests(earlier.command);
        if (is_runner || own.include(earlier.command)) && step.runs_only_after_success_of(earlier) {
            let root = &step.facts.project().root;
            let run = if is_runner { effects::test_selection(earlier.command, root) } else { None };
            // A run whose choice of tests is unknown still counts as a run.
            runs.push(run.unwrap_or_default());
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
    let Some(line) = &record.command else { return false };
    if record.background || record.ok != Some(true) {
        return false;
    }
    let effects = effects::of_record(record);
    let folder = record.folder.as_deref().unwrap_or("");
    !effects.stashes && (effects.tests.is_some() || own.run_by(line, folder).is_some())
}

/// A file of code that a file tool has edited, or that a command has turned out to.
fn edited_code(record: &Record) -> Option<&str> {
    let is_edit = record.kind == RecordKind::Edit || record.edited().is_some();
    record.files().find(|file| is_edit && progress::is_code(Path::new(file)))
}

/// Why the log does not show that the code passes its tests as it is now, as a clause.
fn lack_of_evidence(step: Step) -> Option<String> {
    let calls = calls_in_worktree(step);
    let last_edit = calls.iter().rposition(|record| edited_code(record).is_some());
    let own = OwnCommands::read(step.facts.test_commands(step.line.config), step.line.start);
    let since_edit = &calls[last_edit.unwrap_or(0)..];
    if let Some(pass) = since_edit.iter().rfind(|record| has_passed(record, &own)) {
        let file = code_changed_since(step, pass.time, &calls)?;
        return Some(format!("{} has changed since the tests passed", step.show(&file)));
    }
    Some(match last_edit.and_then(|at| edited_code(calls[at])) {
        Some(file) => {
            format!("no test run has passed since the edit to {}", text::one_line(file, 80))
        }
        None => "no test run has passed".into(),
    })
}

/// The logged calls of all sessions, the oldest first.
fn calls_in_worktree<'a>(step: Step<'a>) -> Vec<&'a Record> {
    let project = step.facts.project();
    let records = step.facts.sessions().iter().flat_map(|session| &session.records);
    let mut calls: Vec<&Record> = records
        .filter(|record| {
            matches!(record.kind, RecordKind::Tool | RecordKind::Edit | RecordKind::Tests)
        })
        .filter(|record| record.root(project) == project.root)
        .collect();
    calls.sort_by_key(|record| record.time);
    calls
}

/// Scripts and the user's editor change files too, and leave no record of it.
fn code_changed_since(step: Step, time: DateTime<Utc>, calls: &[&Record]) -> Option<PathBuf> {
    let facts = step.facts;
    let project = facts.project();
    let repo = project.repo.as_ref()?;
    let since = format!("--since=@{} +0000", time.timestamp());
    let lists = [
        &["ls-files", "-zom", "--exclude-standard"][..],
        &["diff", "-z", "--cached", "--name-only"],
        &["log", "-z", "--format=", "--name-only", &since],
    ];
    // A list that git does not give adds no candidates.
    let names = lists.map(|args| facts.git(repo, args).unwrap_or_default()).join("\0");
    let logged = calls.iter().flat_map(|record| record.files()).map(|file| project.root.join(file));
    let candidates = names.split('\0').map(|name| repo.top.join(name)).chain(logged);
    candidates
        .filter(|file| detect::is_source(file) && progress::is_code(project.short(file)))
        .find(|file| {
            facts.modified(file).is_some_and(|modified| (modified - time).num_milliseconds() > 0)
        })
}
