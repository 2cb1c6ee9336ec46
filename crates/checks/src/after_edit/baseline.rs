//! Tells the errors that an edit brought from those that were there before: the baseline.
//!
//! With an earlier run to go by, [`Changes::compare`] subtracts it. Without one, [`Changes::guess`]
//! goes by what the edits changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::text;
use similar::{DiffTag, TextDiff};

use super::problem::Problem;
use crate::source::{LineCache, text_or_empty};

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

/// Errors, sorted by whether some edits have brought them.
pub(crate) struct Split {
    pub(crate) new: Vec<Problem>,
    pub(crate) old: Vec<Problem>,
}

impl Split {
    fn by(problems: Vec<Problem>, is_new: impl FnMut(&Problem) -> bool) -> Self {
        let (new, old) = problems.into_iter().partition(is_new);
        Self { new, old }
    }
}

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
    /// The names in the head.
    names: BTreeSet<String>,
    /// The words that the head gained or lost.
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

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_import(line: &str) -> bool {
    ["import ", "from ", "use "].iter().any(|start| line.trim_start().starts_with(start))
}

/// The problems that `known` does not account for.
pub(crate) fn not_among(problems: Vec<Problem>, known: &[Problem]) -> Vec<Problem> {
    Changes::default().compare(problems, known).new
}

impl Body {
    /// `lines` starts with the head, which is line `number` and used to read `old`.
    fn below(file: &Path, number: usize, lines: &[&str], old: &str) -> Self {
        let head = lines[0];
        let length = lines[1..]
            .iter()
            .take_while(|line| line.trim().is_empty() || indentation(line) > indentation(head))
            .count();
        let old_words: BTreeSet<String> = words(old).map(str::to_owned).collect();
        let new_words: BTreeSet<String> = words(head).map(str::to_owned).collect();
        Self {
            file: file.to_owned(),
            lines: number + 1..=number + length,
            names: names(head).map(str::to_owned).collect(),
            swapped: &old_words ^ &new_words,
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
            let before = text::without_bom(before).replace("\r\n", "\n");
            let after = text_or_empty(file).replace("\r\n", "\n");
            changes.files.insert(file.clone());
            if !is_reformatted(&before, &after) {
                changes.add_diff(file, &before, &after);
            }
        }
        changes
    }

    fn add_diff(&mut self, file: &Path, before: &str, after: &str) {
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(before, after);
        let old_lines: Vec<&str> = before.lines().collect();
        let new_lines: Vec<&str> = after.lines().collect();
        for op in diff.ops().iter().filter(|op| op.tag() == DiffTag::Replace) {
            // Of lines that were replaced, only the last can have an old body below it.
            let head = op.new_range().end - 1;
            if head < new_lines.len()
                && let Some(old_head) = old_lines.get(op.old_range().end - 1)
            {
                self.bodies.push(Body::below(file, head + 1, &new_lines[head..], old_head));
            }
        }

        let old_names: BTreeSet<&str> = names(before).collect();
        let new_names: BTreeSet<&str> = names(after).collect();
        for change in diff.iter_all_changes() {
            let line = change.value();
            let declared = names(line).next();
            match (change.old_index(), change.new_index()) {
                (None, Some(index)) => {
                    self.lines.insert((file.to_owned(), index + 1));
                    if let Some(name) = declared
                        && !old_names.contains(name)
                    {
                        self.added.insert(name.to_owned());
                    }
                }
                (Some(_), None) => {
                    let was_import = is_import(line);
                    let gone = names(line).filter(|name| was_import || !new_names.contains(name));
                    self.altered.extend(gone.chain(declared).map(str::to_owned));
                }
                _ => {}
            }
        }
    }

    fn is_on_changed_line(&self, problem: &Problem) -> bool {
        self.lines.contains(&(problem.file.clone(), problem.line))
    }

    /// Splits `problems` into new and old where no earlier run can tell: an error is new if it is
    /// on a changed line, or is about a name that the edits changed.
    pub(crate) fn guess(&self, problems: Vec<Problem>) -> Split {
        let mut sources = LineCache::default();
        Split::by(problems, |problem| {
            self.explains(problem, sources.line(&problem.file, problem.line))
        })
    }

    /// `source` is the line that the problem is on.
    fn explains(&self, problem: &Problem, source: Option<&str>) -> bool {
        if self.is_on_changed_line(problem)
            || (problem.is_syntax_error() && self.files.contains(&problem.file))
        {
            return true;
        }
        if let Some(line) = source
            && (self.bodies.iter().any(|body| body.explains(problem, line))
                || names(line).any(|name| self.altered.contains(name)))
        {
            return true;
        }
        let quoted = problem.message.split(['\'', '"', '`']).skip(1).step_by(2);
        quoted.flat_map(names).any(|name| self.altered.contains(name) || self.added.contains(name))
    }

    /// Splits `problems` into those that `known` does not account for, and the rest.
    pub(crate) fn compare(&self, mut problems: Vec<Problem>, known: &[Problem]) -> Split {
        let mut unmatched: BTreeMap<(PathBuf, String), usize> = BTreeMap::new();
        for problem in known {
            *unmatched.entry((problem.file.clone(), problem.gist())).or_default() += 1;
        }
        // Of several alike, those on unchanged lines are the old ones.
        problems.sort_by_key(|problem| self.is_on_changed_line(problem));
        Split::by(problems, |problem| {
            match unmatched.get_mut(&(problem.file.clone(), problem.gist())) {
                Some(count) if *count > 0 => {
                    *count -= 1;
                    false
                }
                _ => true,
            }
        })
    }
}
