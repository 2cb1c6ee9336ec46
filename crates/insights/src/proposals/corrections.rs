//! Finds the lines of the project's instructions that teach a command which fails.

use std::collections::BTreeSet;
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::{files, text};

use super::proposal::LineEdit;
use crate::lessons::lesson::Lesson;
use crate::lessons::repair::Repair;

const FILES: &[&str] =
    &["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
const FOLDERS: &[&str] = &[".claude/rules", ".claude/commands", ".claude/skills", ".claude/agents"];
const MAX_FILES: usize = 300;
const MAX_DEPTH: usize = 3;
/// A line with one of these warns against the command that it names.
const WARNINGS: &[&str] = &["not ", "never ", "n't ", "instead", "avoid ", "keeps failing"];

/// A file that the model takes instructions from.
pub(super) struct InstructionFile {
    /// From the project's root.
    pub(super) path: String,
    pub(super) markdown: String,
}

/// The project's instruction files that can be read. One that has two names comes once.
pub(super) fn instruction_files(root: &Path) -> Vec<InstructionFile> {
    let mut paths: Vec<String> = FILES.iter().map(|&file| file.to_owned()).collect();
    for folder in FOLDERS {
        collect(root, folder, MAX_DEPTH, &mut paths);
    }
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for path in paths {
        let file = root.join(&path);
        if let Ok(Some(markdown)) = files::read(&file)
            && let Ok(real) = spelling::real(&file)
            && seen.insert(real)
        {
            found.push(InstructionFile { path, markdown });
        }
    }
    found
}

fn collect(root: &Path, folder: &str, depth: usize, paths: &mut Vec<String>) {
    let Ok(entries) = root.join(folder).read_dir() else { return };
    let mut entries: Vec<_> = entries.flatten().collect();
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        if paths.len() >= MAX_FILES {
            return;
        }
        let path = format!("{folder}/{}", entry.file_name().display());
        match entry.file_type() {
            Ok(kind) if kind.is_dir() && depth > 0 => collect(root, &path, depth - 1, paths),
            Ok(kind) if kind.is_file() && path.to_lowercase().ends_with(".md") => paths.push(path),
            _ => {}
        }
    }
}

/// The edits that make `markdown` teach the lesson's repair. Only code is touched, never prose.
pub(super) fn edits(markdown: &str, lesson: &Lesson) -> Vec<LineEdit> {
    let Repair::Replace { wrong, right } = &lesson.change else { return Vec::new() };
    // A skill may have the client run the line, so nothing but plain words goes into it.
    let is_plain = right.chars().all(|c| c.is_alphanumeric() || " -_./:=~".contains(c));
    if wrong.is_empty() || !is_plain || right.is_empty() && !wrong.starts_with('-') {
        return Vec::new();
    }
    let program = lesson.command.split(' ').next().unwrap_or_default();
    let mut edits = Vec::new();
    let mut is_fenced = false;
    for old in text::without_bom(markdown).lines() {
        if old.trim_start().starts_with("```") {
            is_fenced = !is_fenced;
            continue;
        }
        let lower = old.to_lowercase();
        if WARNINGS.iter().any(|warning| lower.contains(warning)) {
            continue;
        }
        let is_code_block = is_fenced || old.starts_with("    ") && !old.contains('`');
        let new = if is_code_block {
            corrected(old, program, wrong, right)
        } else {
            map_code_spans(old, |code| corrected(code, program, wrong, right))
        };
        if new != old {
            edits.push(LineEdit { old: old.to_owned(), new });
        }
    }
    edits
}

/// A line of prose, with `change` applied to what stands between backticks.
fn map_code_spans(line: &str, change: impl Fn(&str) -> String) -> String {
    let spans = line.split('`').enumerate();
    let spans = spans.map(|(at, span)| if at % 2 == 1 { change(span) } else { span.into() });
    spans.collect::<Vec<String>>().join("`")
}

/// `code` with `right` wherever `wrong` starts a command, or is an argument of `program`.
fn corrected(code: &str, program: &str, wrong: &str, right: &str) -> String {
    let mut result = String::new();
    let mut done = 0;
    for (at, _) in code.match_indices(wrong) {
        let before = &code[..at];
        let after = &code[at + wrong.len()..];
        let command_so_far = before.rsplit(['&', ';', '|', '(']).next().unwrap_or_default();
        let words: Vec<&str> = command_so_far.split_whitespace().filter(|w| *w != "$").collect();
        let is_in_place = match words[..] {
            [] => !wrong.starts_with('-'),
            [first, ..] => {
                first == program
                    && before.ends_with(' ')
                    && wrong.split(' ').next() != Some(program)
            }
        };
        let ends_a_word = after.is_empty() || after.starts_with([' ', ';', ')']);
        let is_right_already = right.len() > wrong.len() && code[at..].starts_with(right);
        if is_in_place && ends_a_word && !is_right_already {
            let kept = &code[done..at];
            result += if right.is_empty() { kept.trim_end() } else { kept };
            result += right;
            done = at + wrong.len();
        }
    }
    result + &code[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_command_itself_is_corrected() {
        for (code, wrong, right, result) in [
            ("cd a && python x.py", "python", "python3", "cd a && python3 x.py"),
            ("uv run python x.py", "python", "python3", "uv run python x.py"),
            ("python3 x.py", "python", "python3", "python3 x.py"),
            ("python x.py --fast a", "--fast", "", "python x.py a"),
            ("make --fast", "--fast", "--quick", "make --fast"),
        ] {
            assert_eq!(super::corrected(code, "python", wrong, right), result);
        }
    }
}
