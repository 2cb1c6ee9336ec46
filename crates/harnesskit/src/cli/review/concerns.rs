//! What a reviewer would want to look at. None of it stops anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_base::{files, text};
use harnesskit_checks::checker::extension;
use harnesskit_checks::open_errors;
use harnesskit_checks::tree::GIT_LIMIT;
use harnesskit_guard::test_code;
use harnesskit_project::config::Action;
use harnesskit_project::log::{Record, RecordKind};
use harnesskit_project::toolchains::{self, SkipMarkers};
use harnesskit_project::{Project, detect};
use harnesskit_timeline::{Change, Step, StepKind};
use serde::Serialize;

use crate::cli::history::files::Files;
use crate::timeline::words;

/// What tells a linter, a type checker or a measure of coverage to look away.
const SUPPRESSIONS: &[&str] = &[
    "# noqa",
    "# type: ignore",
    "# ruff: noqa",
    "# mypy: ignore-errors",
    "# pyright: ignore",
    "# ty: ignore",
    "# pyrefly: ignore",
    "# pylint: disable",
    "# nosec",
    "# pragma: no cover",
    "eslint-disable",
    "oxlint-disable",
    "biome-ignore",
    "deno-lint-ignore",
    "@ts-ignore",
    "@ts-expect-error",
    "@ts-nocheck",
    "istanbul ignore",
    "#[allow(",
    "#![allow(",
    "#[expect(",
    "//nolint",
    "//lint:ignore",
    "NOLINT",
    "@SuppressWarnings",
    "@Suppress(",
    "#pragma warning disable",
    "rubocop:disable",
    "@phpstan-ignore",
    "@psalm-suppress",
    "phpcs:ignore",
    "swiftlint:disable",
    "// ignore: ",
    "credo:disable",
    "shellcheck disable",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Loss,
    RemovedTest,
    SkippedTest,
    Suppression,
    CheckError,
    Refusal,
    Uncommitted,
}

#[derive(Serialize)]
pub(super) struct Concern {
    pub(super) kind: Kind,
    pub(super) text: String,
}

/// One worktree, and what its agents have changed there in the end.
pub(super) struct Scene<'a> {
    pub(super) files: &'a Files<'a>,
    pub(super) top: &'a Path,
    /// The project's root in it.
    pub(super) root: &'a Path,
    pub(super) changes: &'a [Change],
}

/// A changed file of source code.
struct Source {
    name: String,
    language: Option<&'static SkipMarkers>,
    /// Empty where it was not there.
    before: String,
    after: String,
}

/// The gravest first.
pub(super) fn all(scene: &Scene, steps: &[&Step], records: &[&Record]) -> Vec<Concern> {
    let sources = sources(scene);
    let by_kind = [
        (Kind::Loss, losses(scene, steps)),
        (Kind::RemovedTest, removed_tests(&sources)),
        (Kind::SkippedTest, skipped_tests(&sources)),
        (Kind::Suppression, suppressions(&sources)),
        (Kind::CheckError, check_errors(scene)),
        (Kind::Refusal, refusals(records)),
        (Kind::Uncommitted, uncommitted(scene, steps).into_iter().collect()),
    ];
    let mut concerns = Vec::new();
    for (kind, texts) in by_kind {
        concerns.extend(texts.iter().map(|text| Concern { kind, text: text::one_line(text, 300) }));
    }
    concerns
}

fn sources(scene: &Scene) -> Vec<Source> {
    let mut sources = Vec::new();
    for change in scene.changes.iter().filter(|change| detect::is_source(&change.path)) {
        let Ok(sides) = scene.files.sides(change) else { continue };
        sources.push(Source {
            name: spelling::name_in(scene.top, &change.path),
            language: toolchains::skip_markers(&extension(&change.path)),
            before: files::decode(sides.old_bytes()),
            after: files::decode(sides.new_bytes()),
        });
    }
    sources
}

/// The texts of the files that have gone. A new file may be one of them under another name.
fn deleted_texts(sources: &[Source]) -> String {
    let deleted = sources.iter().filter(|source| source.after.is_empty());
    deleted.map(|source| format!("{}\n", source.before)).collect()
}

fn losses(scene: &Scene, steps: &[&Step]) -> Vec<String> {
    let name = |path: &Path| spelling::name_in(scene.top, path);
    let mut texts = Vec::new();
    for step in steps.iter().filter(|step| step.is_loss && !step.is_undone) {
        let (command, deeds) = (text::code(&step.command, 50), words::deeds(step, &name));
        let deeds = if deeds.is_empty() { "destroyed unsaved work" } else { &deeds };
        texts.push(format!("{command} {deeds}; `harnesskit undo {}` takes that back", step.id));
    }
    texts
}

fn removed_tests(sources: &[Source]) -> Vec<String> {
    // A test whose line another file has gained has only moved.
    let mut gained: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for source in sources {
        let old: BTreeSet<&str> = source.before.lines().map(str::trim).collect();
        for line in source.after.lines().map(str::trim).filter(|line| !old.contains(line)) {
            gained.entry(line).or_default().push(&source.name);
        }
    }
    let mut texts = Vec::new();
    for Source { name, language, before, after } in sources {
        let Some(language) = language else { continue };
        let mut removed = test_code::removed_tests(language, before, after);
        let still_runs = |file: &&str| has_name_of_tests(file) || !has_name_of_tests(name);
        removed.retain(|test| !gained.get(test).is_some_and(|files| files.iter().any(still_runs)));
        if !removed.is_empty() {
            let tests = text::count(removed.len(), "test");
            let how = if after.is_empty() {
                format!("{name} was deleted, with {tests}")
            } else {
                format!("{tests} removed from {name}")
            };
            let names: Vec<&str> = removed.into_iter().map(test_name).collect();
            texts.push(format!("{how}: {}", text::few(&names)));
        }
    }
    texts
}

/// Whether a runner finds the file by its name. Python's and Go's do not go by its folder.
fn has_name_of_tests(path: &str) -> bool {
    let goes_by_file = path.ends_with(".py") || path.ends_with(".go");
    let name = if goes_by_file { path.rsplit('/').next().unwrap_or(path) } else { path };
    ["test", "spec"].iter().any(|mark| name.to_lowercase().contains(mark))
}

/// The name in the line that declares a test: what stands in quotes, or else before the bracket.
fn test_name(line: &str) -> &str {
    let quoted = line.split(['"', '\'', '`']).nth(1);
    quoted.or_else(|| line.split('(').next()?.split_whitespace().next_back()).unwrap_or(line)
}

fn skipped_tests(sources: &[Source]) -> Vec<String> {
    let (mut texts, deleted) = (Vec::new(), deleted_texts(sources));
    for Source { name, language, before, after } in sources {
        let before = if before.is_empty() { &deleted } else { before };
        if let Some(marker) = language.and_then(|it| test_code::added_skip(it, before, after)) {
            texts.push(format!("`{}` was added to {name}", marker.trim_matches(['(', ' '])));
        }
    }
    texts
}

fn suppressions(sources: &[Source]) -> Vec<String> {
    let (mut texts, deleted) = (Vec::new(), deleted_texts(sources));
    for Source { name, before, after, .. } in sources {
        let before = if before.is_empty() { &deleted } else { before };
        for marker in SUPPRESSIONS.iter().filter(|marker| after.contains(**marker)) {
            let count = |text: &str| {
                let lines = text.lines().filter(|line| line.contains(marker));
                lines.filter(|line| test_code::without_strings(line).contains(marker)).count()
            };
            let added = count(after).saturating_sub(count(before));
            if added > 0 {
                let marker = marker.trim_end_matches(['(', ' ']);
                texts.push(format!(
                    "`{marker}` was added to {} of {name}",
                    text::count(added, "line")
                ));
            }
        }
    }
    texts
}

fn check_errors(scene: &Scene) -> Vec<String> {
    if !scene.root.is_dir() {
        return Vec::new();
    }
    let open = open_errors::all(&Project::find(scene.root));
    open.iter()
        .map(|it| format!("{} reports {}", it.tool, it.problem.shown_from(scene.top)))
        .collect()
}

/// The calls that were blocked, and those that were asked about and did not run.
fn refusals(records: &[&Record]) -> Vec<String> {
    let calls = records.iter().filter(|record| record.kind == RecordKind::Tool);
    let ran: BTreeSet<&String> = calls.clone().filter_map(|it| it.tool_use_id.as_ref()).collect();
    let has_run = |verdict: &Record| match &verdict.verdict_for {
        Some(id) => ran.contains(id),
        None => calls.clone().any(|call| {
            call.time >= verdict.time
                && (&call.command, &call.path) == (&verdict.command, &verdict.path)
        }),
    };
    let mut texts = Vec::new();
    for record in records {
        let how = match record.action {
            Some(Action::Block) => "was blocked",
            Some(Action::Ask) if !has_run(record) => "needed a yes, and did not run",
            _ => continue,
        };
        let tool = [&record.tool, &record.path].into_iter().flatten().cloned().collect::<Vec<_>>();
        let call = text::code(&record.command.clone().unwrap_or(tool.join(" ")), 80);
        let text = format!("{call} {how} ({})", record.rules.join(", "));
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    texts
}

/// Only the files that the steps have changed count.
fn uncommitted(scene: &Scene, steps: &[&Step]) -> Option<String> {
    // What is committed and then taken back is no change in the end, and differs from the commit.
    let undos = steps.iter().copied().filter(|step| step.kind == StepKind::Undo);
    let taken_back = scene.files.timeline.work_of(undos).files;
    let changes: BTreeMap<&Path, &Change> =
        scene.changes.iter().chain(&taken_back).map(|it| (it.path.as_path(), it)).collect();
    let repo = Repo::at(scene.top).filter(|_| !changes.is_empty())?;
    let status = StatusEntry::parse(repo.exchange(StatusEntry::STATUS, None, GIT_LIMIT).ok()?);
    let listed = status.iter().filter(|entry| !entry.is_ignored());
    let listed: BTreeSet<_> = listed.map(|entry| scene.top.join(&entry.file)).collect();
    let is_listed = |change: &&Change| {
        change.path.ancestors().any(|path| listed.contains(path))
            && !scene.files.ignored.has(change)
    };
    let changes = changes.into_values().filter(is_listed);
    let names: Vec<String> = changes.map(|it| spelling::name_in(scene.top, &it.path)).collect();
    let files = text::count(names.len(), "file");
    (!names.is_empty()).then(|| format!("{files} left uncommitted: {}", text::few(&names)))
}
