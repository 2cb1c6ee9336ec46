//! Finds the lines of the project's instructions that teach a command which fails.

use std::collections::BTreeSet;
use std::path::Path;

use harnesskit_base::files;
use harnesskit_base::files::spelling;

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

/// The project's instruction files, each with its path from the root. One that has two names
/// comes once.
pub(super) fn instruction_files(root: &Path) -> Vec<(String, String)> {
    let mut paths: Vec<String> = FILES.iter().map(|&file| file.to_owned()).collect();
    FOLDERS.iter().for_each(|folder| collect(root, folder, MAX_DEPTH, &mut paths));
    let mut seen = BTreeSet::new();
    let read = |path: String| {
        let file = root.join(&path);
        let text = files::read(&file).ok()??;
        seen.insert(spelling::real(&file).ok()?).then_some((path, text))
    };
    paths.into_iter().filter_map(read).collect()
}

fn collect(root: &Path, folder: &str, depth: usize, paths: &mut Vec<String>) {
    let mut entries: Vec<_> =
        root.join(folder).read_dir().into_iter().flatten().flatten().collect();
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let path = format!("{folder}/{}", entry.file_name().display());
        match entry.file_type() {
            _ if paths.len() >= MAX_FILES => return,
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
    let correct = |code: &str| corrected(code, program, wrong, right);
    let (mut edits, mut is_fenced) = (Vec::new(), false);
    for old in markdown.trim_start_matches('\u{feff}').lines() {
        let is_fence = old.trim_start().starts_with("```");
        is_fenced ^= is_fence;
        let lower = old.to_lowercase();
        let new = if is_fence || WARNINGS.iter().any(|warning| lower.contains(warning)) {
            continue;
        } else if is_fenced || old.starts_with("    ") && !old.contains('`') {
            correct(old)
        } else {
            let spans = old.split('`').enumerate();
            let spans =
                spans.map(|(at, span)| if at % 2 == 1 { correct(span) } else { span.into() });
            spans.collect::<Vec<String>>().join("`")
        };
        edits.extend((new != old).then(|| LineEdit { old: old.to_owned(), new }));
    }
    edits
}

/// `code` with `right` wherever `wrong` starts a command, or is an argument of `program`.
fn corrected(code: &str, program: &str, wrong: &str, right: &str) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in code.match_indices(wrong) {
        let (before, after) = (&code[..at], &code[at + wrong.len()..]);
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
