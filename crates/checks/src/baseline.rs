//! Tells the errors that an edit brought from those that were there before: the baseline.
//!
//! With an earlier run to go by, [`Changes::compare`] subtracts it. Without one, [`Changes::guess`]
//! goes by what the edits changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files;

use crate::problem::Problem;

/// Words that are too common in code to tie an error to an edit.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "export", "default", "import", "from", "const", "let", "var", "function", "async", "await",
    "return", "class", "interface", "type", "enum", "extends", "implements", "public", "private",
    "readonly", "static", "new", "this", "def", "self", "None", "pub", "crate", "fn", "mut", "use",
    "mod", "struct", "impl", "trait", "func", "package", "if", "else", "for", "while", "in", "as",
    "is", "of", "not", "and", "or", "true", "false", "null", "undefined", "void", "string",
    "number", "boolean", "any", "int", "str", "bool", "float", "String", "i32", "u32", "usize",
];

/// A change of layout on fewer lines may be meant, as one of indentation is in Python.
const MIN_REFORMATTED_LINES: usize = 5;

/// What a set of edits changed.
#[derive(Default)]
pub(crate) struct Changes {
    files: BTreeSet<PathBuf>,
    lines: BTreeSet<(PathBuf, usize)>,
    /// Names that were removed, or whose declaration was altered.
    altered: BTreeSet<String>,
    /// Names that are new to their file.
    added: BTreeSet<String>,
    bodies: Vec<Body>,
}

/// The lines below a head that was altered, such as a function's signature.
struct Body {
    file: PathBuf,
    lines: RangeInclusive<usize>,
    /// The names in the head, and the words that it gained or lost.
    names: BTreeSet<String>,
    swapped: BTreeSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    all.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| !KEYWORDS.contains(word))
}

/// Whether a formatter has been over the text, which changes many lines and brings no error to any.
fn is_reformatted(before: &str, after: &str) -> bool {
    fn substance(text: &str) -> impl Iterator<Item = char> {
        let kept = text.chars().filter(|c| !c.is_whitespace() && !matches!(c, ',' | ';'));
        kept.map(|c| if c == '\'' { '"' } else { c })
    }
    let old: BTreeSet<&str> = before.lines().collect();
    let changed = after.lines().filter(|line| !old.contains(line));
    changed.count() >= MIN_REFORMATTED_LINES && substance(before).eq(substance(after))
}

impl Body {
    /// `lines` starts with the head, which is line `number` and used to read `old`.
    fn below(file: &Path, number: usize, lines: &[&str], old: &str) -> Self {
        let depth = |line: &str| line.len() - line.trim_start().len();
        let is_inside = |line: &&&str| line.trim().is_empty() || depth(line) > depth(lines[0]);
        let [old, new] =
            [old, lines[0]].map(|it| words(it).map(str::to_owned).collect::<BTreeSet<_>>());
        Self {
            file: file.to_owned(),
            lines: number + 1..=number + lines[1..].iter().take_while(is_inside).count(),
            names: names(lines[0]).map(str::to_owned).collect(),
            swapped: &old ^ &new,
        }
    }

    fn explains(&self, problem: &Problem, source: &str) -> bool {
        self.file == problem.file
            && self.lines.contains(&problem.line)
            && (words(&problem.message).any(|word| self.swapped.contains(word))
                || names(source).any(|name| self.names.contains(name)))
    }
}

impl Changes {
    /// `originals` holds each edited file's text before the edits.
    pub(crate) fn since(originals: &BTreeMap<PathBuf, String>) -> Self {
        let mut changes = Self::default();
        for (file, before) in originals {
            let before = before.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            let after = files::read(file).ok().flatten().unwrap_or_default().replace("\r\n", "\n");
            changes.files.insert(file.clone());
            if is_reformatted(&before, &after) {
                continue;
            }
            let earlier: BTreeSet<&str> = names(&before).collect();
            let remaining: BTreeSet<&str> = names(&after).collect();
            let diff = similar::TextDiff::configure()
                .timeout(Duration::from_secs(1))
                .diff_lines(&before, &after);
            let (old, new): (Vec<&str>, Vec<&str>) =
                (before.lines().collect(), after.lines().collect());
            for op in diff.ops().iter().filter(|op| op.tag() == similar::DiffTag::Replace) {
                // Of lines that were replaced, only the last can have an old body below it.
                let (was, now) = (op.old_range().end - 1, op.new_range().end - 1);
                let head = new.get(now..).filter(|it| !it.is_empty()).zip(old.get(was));
                changes
                    .bodies
                    .extend(head.map(|(lines, old)| Body::below(file, now + 1, lines, old)));
            }
            for change in diff.iter_all_changes() {
                let declared = names(change.value()).next();
                match (change.old_index(), change.new_index()) {
                    (None, Some(index)) => {
                        changes.lines.insert((file.clone(), index + 1));
                        changes.added.extend(
                            declared.filter(|name| !earlier.contains(name)).map(str::to_owned),
                        );
                    }
                    (Some(_), None) => {
                        let is_import = ["import ", "from ", "use "]
                            .iter()
                            .any(|it| change.value().trim_start().starts_with(it));
                        let gone = names(change.value())
                            .filter(|name| is_import || !remaining.contains(name));
                        changes.altered.extend(gone.chain(declared).map(str::to_owned));
                    }
                    _ => {}
                }
            }
        }
        changes
    }

    fn is_on_changed_line(&self, problem: &Problem) -> bool {
        self.lines.contains(&(problem.file.clone(), problem.line))
    }

    /// Splits `problems` into new and old where no earlier run can tell: an error is new if it is
    /// on a changed line, or is about a name that the edits changed.
    pub(crate) fn guess(&self, problems: Vec<Problem>) -> (Vec<Problem>, Vec<Problem>) {
        let mut sources: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        problems.into_iter().partition(|problem| {
            let read = || {
                files::read(&problem.file)
                    .ok()
                    .flatten()
                    .unwrap_or_default()
                    .lines()
                    .map(str::to_owned)
                    .collect()
            };
            let source = sources
                .entry(problem.file.clone())
                .or_insert_with(read)
                .get(problem.line.wrapping_sub(1));
            let mut quoted =
                problem.message.split(['\'', '"', '`']).skip(1).step_by(2).flat_map(names);
            self.is_on_changed_line(problem)
                || source
                    .is_some_and(|line| self.bodies.iter().any(|it| it.explains(problem, line)))
                || (problem.is_syntax_error() && self.files.contains(&problem.file))
                || source.is_some_and(|line| names(line).any(|name| self.altered.contains(name)))
                || quoted.any(|name| self.altered.contains(name) || self.added.contains(name))
        })
    }

    /// Splits `problems` into those that `known` does not account for, and the rest.
    pub(crate) fn compare(
        &self,
        mut problems: Vec<Problem>,
        known: &[Problem],
    ) -> (Vec<Problem>, Vec<Problem>) {
        let mut counts: BTreeMap<(PathBuf, String), usize> = BTreeMap::new();
        let key = |problem: &Problem| (problem.file.clone(), problem.gist());
        known.iter().for_each(|problem| *counts.entry(key(problem)).or_default() += 1);
        // Of several alike, those on unchanged lines are the old ones.
        problems.sort_by_key(|problem| self.is_on_changed_line(problem));
        problems.into_iter().partition(|problem| {
            counts.get_mut(&key(problem)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        })
    }
}
