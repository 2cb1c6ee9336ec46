use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_project::log::{Kind, Record};
use harnesskit_project::{detect, records, text};

use super::{Hit, Rule, hit};
use crate::step::Step;
use crate::touch::{Op, Touch};
use crate::{test_run, verbs};

pub(super) const RULE: Rule = Rule {
    id: "feature_unproven",
    covers: "Setting a feature's `passes` to true, by an edit or with `harnesskit feature done`, \
        when no test run has passed since the last edit.",
    passes: "A project with no test runner; other changes to the list.",
    instead: "Run the tests as a command of their own, not behind a pipe and not in the background, then try again.",
    catches: &[
        "harnesskit feature done feat-001",
        "npm test | tail; harnesskit feature done feat-001",
        "npm test || true && harnesskit feature done feat-001",
        "npm test && echo 1 > src/app.ts && harnesskit feature done feat-001",
        "sed -i 's/false/true/' docs/feature_list.json",
        "jq '.features[0].passes = true' docs/feature_list.json > /tmp/f && mv /tmp/f docs/feature_list.json",
        "Write docs/feature_list.json <<< {\"features\": [{\"id\": \"feat-001\", \"passes\": true}]}",
    ],
    ignores: &[
        "npm test && harnesskit feature done feat-001",
        "harnesskit feature add 'Passes are true'",
        "Write docs/feature_list.json <<< {\"features\": [{\"id\": \"feat-002\", \"passes\": false}]}",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let finishes = verbs::any(&[("harnesskit", &["feature done|finish"])], step.command);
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
        if finishes { named() } else { step.touches().iter().find_map(|it| finished(step, it))? };
    let project = step.facts.project();
    // Without a log, there is no way to give evidence.
    if !project.is_set_up()
        || step.facts.test_commands(step.line.config).is_empty()
        || follows_tests(step)
    {
        return None;
    }
    let what = if features.is_empty() { "a feature".into() } else { text::few(&features) };
    hit(format!("would mark {what} as done, but {}", lack_of_evidence(step)?))
}

/// The features that a write turns to passing. The list is empty where only the fact is known.
fn finished(step: Step, touch: &Touch) -> Option<Vec<String>> {
    if touch.op != Op::Write || !touch.path.ends_with(records::FEATURES) {
        return None;
    }
    let before = step.facts.read(&touch.path).unwrap_or_default();
    let source =
        || step.facts.read(touch.source.as_ref()?).filter(|_| step.earlier().next().is_none());
    let Some(after) = touch.edit.as_ref().and_then(|edit| edit.applied_to(&before)).or_else(source)
    else {
        let line = [step].into_iter().chain(step.earlier()).filter(|it| !it.is("Edit"));
        let mut words = line.flat_map(|it| it.command.args.iter().chain(&it.command.code));
        let sets = |word: &str| word.contains("passes") && word.to_lowercase().contains("true");
        return words.any(|word| sets(word.as_str())).then(Vec::new);
    };
    let were = records::passing(&before).unwrap_or_default();
    let new: Vec<String> = records::passing(&after)?.difference(&were).cloned().collect();
    Some(new).filter(|new| !new.is_empty())
}

/// As in `pytest && …`, with no change to code in between.
fn follows_tests(step: Step) -> bool {
    let (line, own) = (step.line, step.facts.test_commands(step.line.config));
    let before = line.text.find("feature").and_then(|at| line.text[..at].rsplit_once("&&"));
    let is_next = |(_, rest): &(&str, &str)| !rest.contains([';', '\n', '|']);
    let Some(runner) =
        before.filter(is_next).and_then(|(before, _)| test_run::deciding(before, own, line.start))
    else {
        return false;
    };
    let mut since =
        step.earlier().take_while(|it| it.command.program != runner).flat_map(Step::touches);
    !since.any(|touch| touch.changes_content() && detect::is_source(&touch.path))
}

fn lack_of_evidence<'a>(step: Step<'a>) -> Option<String> {
    let (facts, project) = (step.facts, step.facts.project());
    let all = facts.sessions().iter().flat_map(|session| &session.records);
    let mut calls: Vec<&Record> =
        all.filter(|it| it.kind == Kind::Tool && it.root(project) == project.root).collect();
    calls.sort_by_key(|record| record.time);
    let edit_at = calls
        .iter()
        .rposition(|it| it.edited().is_some_and(|file| records::is_code(Path::new(file))));
    // The last run of each runner in each folder counts: one package's tests do not make up for another's.
    let own = facts.test_commands(step.line.config);
    let run = |record: &&'_ Record| {
        test_run::deciding(
            record.command.as_deref().filter(|_| !record.background)?,
            own,
            step.line.start,
        )
    };
    let keyed = |it: &&'a Record| Some(((run(it)?, test_run::folder(it)), *it));
    let runs: BTreeMap<_, &Record> =
        calls[edit_at.unwrap_or(0)..].iter().filter_map(keyed).collect();
    let edited = Path::new(edit_at.and_then(|at| calls[at].edited()).unwrap_or_default());
    let is_made_up_for = |(runner, folder): &(String, PathBuf), failed: &Record| {
        let mut later = runs.iter().filter(|(_, it)| it.ok == Some(true) && it.time >= failed.time);
        // The first run may only have been started in the wrong folder.
        let is_there = |other: &Path| {
            folder.starts_with(other) || edited.starts_with(other) || edit_at.is_none()
        };
        later.any(|((other, place), _)| test_run::may_overlap(runner, other) && is_there(place))
    };
    if let Some((_, failed)) =
        runs.iter().find(|(key, it)| it.ok != Some(true) && !is_made_up_for(key, it))
    {
        return Some(format!(
            "the last test run failed: {}",
            text::code(failed.command.as_deref()?, 80)
        ));
    }
    let Some(passed) = runs.values().map(|it| it.time).max() else {
        let since = edit_at
            .and_then(|at| calls[at].edited())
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
        let is_source = detect::is_source(file) && records::is_code(project.short(file));
        is_source && facts.modified(file).is_some_and(|time| (time - passed).num_milliseconds() > 0)
    };
    let newer = names.split('\0').map(|name| repo.top.join(name)).chain(logged).find(is_newer)?;
    Some(format!("{} has changed since the tests passed", step.show(&newer)))
}
