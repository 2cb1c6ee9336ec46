//! A logged shell line, reduced to what stays the same when it is tried again.
//!
//! This compares spellings, because a repair is often a matter of spelling. To learn what a line
//! does, ask the `shell` and `effects` crates, which resolve quotes, variables and launchers.

use std::path::{Component, Path, PathBuf};

use harnesskit_project::toolchains;
use harnesskit_shell::{split, without_redirects};

use crate::words::{Words, file_name, is_assignment, only_inspects, only_shapes_output, unquoted};

/// After a pipe, these only change how much of the output is seen.
const FILTERS: &[&str] =
    &["tail", "head", "grep", "rg", "tee", "cat", "sort", "uniq", "wc", "cut", "sed", "awk", "tr"];
/// These neither fail nor repair anything.
const FILLERS: &[&str] = &["echo", "printf", "pwd", "true", "sleep", "exit", "date", "set", "wait"];

/// One shell line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempt {
    /// Where its commands ran, from the project's root. `None` is outside the project, or unknown.
    pub(crate) folder: Option<String>,
    pub(crate) commands: Vec<Words>,
    /// The options that were left out of its commands, since they only shape the output.
    pub(crate) output_options: Words,
    /// It has an `||`, so its success proves nothing.
    pub(crate) has_fallback: bool,
    /// It writes a file or runs code of its own, which is as good as an edit.
    pub(crate) may_edit: bool,
}

impl Attempt {
    /// A line whose folder does not matter.
    pub(crate) fn of(line: &str) -> Self {
        Self::in_folder(line, "", None)
    }

    /// A line that was logged in `folder` of the project at `root`.
    pub(crate) fn in_folder(line: &str, folder: &str, root: Option<&Path>) -> Self {
        let mut attempt = Self { folder: Some(folder.to_owned()), ..Self::default() };
        let root_prefix = root.map(|root| format!("{}/", root.display()));
        let mut is_piped = false;
        for (part, operator) in split(line) {
            let (words, targets) = without_redirects(part);
            attempt.may_edit |= targets.iter().any(|file| !unquoted(file).starts_with("/tmp/"))
                || edits_in_place(part, &words);
            match words[..] {
                ["cd", target] => attempt.change_folder(unquoted(target), root),
                [] => {}
                [name, ..] if FILLERS.contains(&name) || is_piped && FILTERS.contains(&name) => {}
                ["git", "commit", ..] => attempt.commands.push(commit_without_message(&words)),
                _ => attempt.add_command(&words, root_prefix.as_deref()),
            }
            attempt.has_fallback |= operator == "||" && !part.starts_with("cd ");
            is_piped = operator == "|";
        }
        attempt
    }

    /// Adds a command, with its paths made relative and its output options set aside.
    fn add_command(&mut self, words: &[&str], root_prefix: Option<&str>) {
        let mut command = Words::new();
        for &word in words {
            let word = match root_prefix {
                Some(prefix) => word.replace(prefix, ""),
                None => word.to_owned(),
            };
            if only_shapes_output(&word) {
                self.output_options.push(word);
            } else {
                command.push(word);
            }
        }
        if !command.is_empty() {
            self.commands.push(command);
        }
    }

    fn change_folder(&mut self, target: &str, root: Option<&Path>) {
        self.folder = if target.contains(['$', '~']) || target == "-" {
            None
        } else if target.starts_with('/') {
            root.and_then(|root| Path::new(target).strip_prefix(root).ok()?.to_str())
                .map(str::to_owned)
        } else {
            self.folder.take().and_then(|here| folder_after_cd(here, target))
        };
    }

    /// Its commands as shell text.
    pub(crate) fn line(&self) -> String {
        shell_text(self.commands.iter())
    }

    /// The commands that do more than inspect.
    pub(crate) fn work(&self) -> impl DoubleEndedIterator<Item = &Words> {
        self.commands.iter().filter(|words| !only_inspects(words))
    }

    /// Its [`work`](Self::work) as shell text.
    pub(crate) fn work_line(&self) -> String {
        shell_text(self.work())
    }

    /// The command that the line is about: the last that does work, or else the first.
    pub(crate) fn main_command(&self) -> Option<&Words> {
        self.work().next_back().or(self.commands.first())
    }

    /// The program and subcommand that the line is about, such as `npm test`.
    pub(crate) fn task(&self) -> String {
        let Some(words) = self.main_command() else { return String::new() };
        let mut task = program_and_operands(words);
        task.truncate(2);
        task.join(" ")
    }

    /// Whether this line's success shows that `failed` would pass now.
    pub(crate) fn vouches_for(&self, failed: &Self) -> bool {
        self.work().any(|passed| failed.work().any(|failed| overlap(passed, failed)))
    }
}

fn shell_text<'a>(commands: impl Iterator<Item = &'a Words>) -> String {
    commands.map(|words| words.join(" ")).collect::<Vec<_>>().join(" && ")
}

/// A commit's message differs each time, and only its options matter.
fn commit_without_message(words: &[&str]) -> Words {
    let options = words
        .iter()
        .filter(|word| word.starts_with('-') && **word != "-m" && !word.starts_with("--message"));
    words[..2].iter().chain(options).map(|&word| word.to_owned()).collect()
}

/// Where a `cd` to a relative `target` leads. `None` if it leaves the project.
fn folder_after_cd(here: String, target: &str) -> Option<String> {
    // After a call, the client reports the folder that the `cd` has led to.
    if Path::new(&here).ends_with(target) {
        return Some(here);
    }
    let mut path = PathBuf::from(here);
    for component in Path::new(target).components() {
        if let Component::Normal(name) = component {
            path.push(name);
        } else if component == Component::ParentDir && !path.pop() {
            return None;
        }
    }
    path.to_str().map(str::to_owned)
}

fn edits_in_place(part: &str, words: &[&str]) -> bool {
    match words.first().map(|program| file_name(program)) {
        Some("sed" | "perl") => has_option(words, &["-i", "-pi"]),
        Some("python" | "python3" | "node" | "ruby") => {
            part.contains("<<") || has_option(words, &["-c", "-e"])
        }
        _ => false,
    }
}

fn has_option(words: &[&str], options: &[&str]) -> bool {
    words.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
}

/// `npm test` and `uv run pytest` both name their job last, but only `uv` has no scripts of its own.
fn only_launches(program: &str) -> bool {
    harnesskit_shell::is_launcher(program) && toolchains::test_patterns(program).next().is_none()
}

/// The command without its options, and without what launches it.
fn program_and_operands(words: &[String]) -> Vec<&str> {
    let runs_module = words.iter().any(|word| word == "-m");
    let mut kept: Vec<&str> = words
        .iter()
        .map(|word| unquoted(word))
        .filter(|word| !word.starts_with('-') && !["run", "exec"].contains(word))
        .skip_while(|word| {
            is_assignment(word)
                || only_launches(word)
                || runs_module && file_name(word).starts_with("python")
        })
        .collect();
    if let Some(program) = kept.first_mut() {
        *program = file_name(program);
    }
    kept
}

/// Whether two commands do the same job, one perhaps for more files than the other.
fn overlap(one: &[String], other: &[String]) -> bool {
    let one = program_and_operands(one);
    let other = program_and_operands(other);
    if runs_tests(&one) && runs_tests(&other) {
        let one = paths(&one);
        let other = paths(&other);
        // A run that names no path runs every test.
        return one.is_empty()
            || other.is_empty()
            || one.iter().any(|a| other.iter().any(|b| are_nested(a, b)));
    }
    !one.is_empty() && !other.is_empty() && one.iter().zip(&other).all(|(a, b)| are_nested(a, b))
}

fn runs_tests(words: &[&str]) -> bool {
    let mut leading = words.iter().take(3);
    leading.any(|word| word.split(':').next() == Some("test") || toolchains::is_test_runner(word))
}

fn paths<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let paths = words.iter().filter(|word| word.contains(['/', '.']));
    paths.map(|path| path.trim_start_matches("./")).collect()
}

fn are_nested(one: &str, other: &str) -> bool {
    one.contains(other) || other.contains(one)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_cd_and_drops_what_only_shapes_the_output() {
        for (line, logged_in, folder) in [
            ("cd /app/web && npm test -q 2>&1 | tail -5; echo done", "", Some("web")),
            ("cd web && npm test", "web", Some("web")),
            ("cd .. && npm test", "web", Some("")),
            ("cd /tmp && npm test", "", None),
        ] {
            let attempt = Attempt::in_folder(line, logged_in, Some(Path::new("/app")));
            assert_eq!(attempt.folder.as_deref(), folder, "{line}");
            assert_eq!(attempt.commands, [["npm", "test"]]);
        }
    }

    #[test]
    fn a_pass_vouches_for_the_same_job_only() {
        for (failed, passed, vouches) in [
            ("pytest tests/a.py::test_x", "uv run python -m pytest -q tests/a.py", true),
            ("npm test", "npx vitest run", true),
            ("bun run build", "bun build --force", true),
            ("pytest tests/a.py", "pytest tests/b.py", false),
            ("npm test", "npm run lint", false),
            ("make docs", "cat docs", false),
        ] {
            assert_eq!(Attempt::of(passed).vouches_for(&Attempt::of(failed)), vouches, "{failed}");
        }
    }
}
