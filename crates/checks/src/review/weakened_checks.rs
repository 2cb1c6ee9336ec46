//! Finds the edits that make tests and linters check less.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::{files, text};
use harnesskit_guard::test_code;
use harnesskit_project::detect;
use harnesskit_project::toolchains::{self, SkipMarkers};
use harnesskit_timeline::Change;
use harnesskit_timeline::patch::ChangeReader;

use crate::checker::extension;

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

/// A changed file of source code.
pub(super) struct ChangedSource {
    name: String,
    language: Option<&'static SkipMarkers>,
    /// Empty where it was not there.
    before: String,
    after: String,
}

impl ChangedSource {
    /// The source files among `changes` that can be read, named from `top`.
    pub(super) fn read_all(reader: &ChangeReader, top: &Path, changes: &[Change]) -> Vec<Self> {
        let mut sources = Vec::new();
        for change in changes.iter().filter(|change| detect::is_source(&change.path)) {
            let Ok(sides) = reader.sides(change) else { continue };
            sources.push(Self {
                name: spelling::name_in(top, &change.path),
                language: toolchains::skip_markers(&extension(&change.path)),
                before: files::decode(sides.old_bytes()),
                after: files::decode(sides.new_bytes()),
            });
        }
        sources
    }
}

/// The texts of the files that have gone. A new file may be one of them under another name.
fn deleted_texts(sources: &[ChangedSource]) -> String {
    let deleted = sources.iter().filter(|source| source.after.is_empty());
    deleted.map(|source| format!("{}\n", source.before)).collect()
}

/// By line: the names of the files that have gained it.
fn gained_lines(sources: &[ChangedSource]) -> BTreeMap<&str, Vec<&str>> {
    let mut gained: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for source in sources {
        let old: BTreeSet<&str> = source.before.lines().map(str::trim).collect();
        for line in source.after.lines().map(str::trim).filter(|line| !old.contains(line)) {
            gained.entry(line).or_default().push(&source.name);
        }
    }
    gained
}

pub(super) fn removed_tests(sources: &[ChangedSource]) -> Vec<String> {
    let gained = gained_lines(sources);
    let mut texts = Vec::new();
    for ChangedSource { name, language, before, after } in sources {
        let Some(language) = language else { continue };
        let mut removed = test_code::removed_tests(language, before, after);
        // A test whose line another file has gained has only moved, provided that it runs there.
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

pub(super) fn skipped_tests(sources: &[ChangedSource]) -> Vec<String> {
    let mut texts = Vec::new();
    let deleted = deleted_texts(sources);
    for ChangedSource { name, language, before, after } in sources {
        let before = if before.is_empty() { &deleted } else { before };
        if let Some(language) = language
            && let Some(marker) = test_code::added_skip(language, before, after)
        {
            texts.push(format!("`{}` was added to {name}", marker.trim_matches(['(', ' '])));
        }
    }
    texts
}

pub(super) fn suppressions(sources: &[ChangedSource]) -> Vec<String> {
    let mut texts = Vec::new();
    let deleted = deleted_texts(sources);
    for ChangedSource { name, before, after, .. } in sources {
        let before = if before.is_empty() { &deleted } else { before };
        for marker in SUPPRESSIONS.iter().filter(|marker| after.contains(**marker)) {
            let added = lines_with(marker, after).saturating_sub(lines_with(marker, before));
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

/// How many lines have the marker outside strings.
fn lines_with(marker: &str, code: &str) -> usize {
    let lines = code.lines().filter(|line| line.contains(marker));
    lines.filter(|line| test_code::without_strings(line).contains(marker)).count()
}
