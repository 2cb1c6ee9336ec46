//! A logged shell line, reduced to what stays the same when it is tried again.
//!
//! This compares spellings, because a repair is often a matter of spelling. What a line does is
//! the business of the guard and its effects.

use std::path::{Component, Path, PathBuf};

use harnesskit_project::toolchains;
use harnesskit_shell::{split, without_redirects};

/// After a pipe, these only change how much of the output is seen.
const FILTERS: &[&str] =
    &["tail", "head", "grep", "rg", "tee", "cat", "sort", "uniq", "wc", "cut", "sed", "awk", "tr"];
/// These neither fail nor repair anything.
const FILLERS: &[&str] = &["echo", "printf", "pwd", "true", "sleep", "exit", "date", "set", "wait"];
const VIEWERS: &[&str] = &[
    "ls", "cat", "grep", "rg", "find", "fd", "head", "tail", "wc", "which", "diff", "stat", "tree",
    "test", "[", "file", "du", "jq", "sed", "awk", "ps", "lsof", "command", "type", "env",
];
const GIT_VIEWERS: &[&str] = &["status", "diff", "log", "show", "branch", "remote", "rev-parse"];
const OUTPUT_OPTIONS: &[&str] = &[
    "-q",
    "-qq",
    "-v",
    "-vv",
    "-x",
    "-s",
    "--quiet",
    "--verbose",
    "--silent",
    "--no-header",
    "--nocapture",
    "--",
    "\\",
];
const OUTPUT_SETTINGS: &[&str] = &["--tb=", "--reporter=", "--color"];

/// A command with such a word prepares the checkout.
const SET_UP_WORDS: &[&str] = &[
    "install",
    "ci",
    "sync",
    "restore",
    "tidy",
    "build",
    "rebuild",
    "compile",
    "generate",
    "gen",
    "codegen",
    "migrate",
    "seed",
    "setup",
    "bootstrap",
    "prepare",
    "up",
    "submodule",
    "venv",
];

/// The words of one simple command, with their quotes.
pub(crate) type Words = Vec<String>;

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
        let from_root = |word: &str| match &root_prefix {
            Some(prefix) => word.replace(prefix, ""),
            None => word.to_owned(),
        };
        let mut is_piped = false;
        for (part, operator) in split(line) {
            let (words, targets) = without_redirects(part);
            attempt.may_edit |= targets.iter().any(|file| !unquoted(file).starts_with("/tmp/"))
                || edits_in_place(part, &words);
            match words[..] {
                ["cd", target] => attempt.enter(unquoted(target), root),
                [] => {}
                [name, ..] if FILLERS.contains(&name) || is_piped && FILTERS.contains(&name) => {}
                // A commit's message differs each time, and only its options matter.
                ["git", "commit", ..] => {
                    let is_option =
                        |word: &&&str| word.starts_with('-') && !word.starts_with("--message");
                    let options = words.iter().filter(is_option).filter(|word| **word != "-m");
                    let kept = words[..2].iter().chain(options);
                    attempt.commands.push(kept.map(|&word| word.to_owned()).collect());
                }
                _ => {
                    let (shaping, words): (Words, Words) =
                        words.into_iter().map(from_root).partition(|word| only_shapes_output(word));
                    attempt.output_options.extend(shaping);
                    attempt.commands.extend(Some(words).filter(|words| !words.is_empty()));
                }
            }
            attempt.has_fallback |= operator == "||" && !part.starts_with("cd ");
            is_piped = operator == "|";
        }
        attempt
    }

    fn enter(&mut self, target: &str, root: Option<&Path>) {
        let from_here = |here: String| {
            // After a call, the client reports the folder that the `cd` has led to.
            if Path::new(&here).ends_with(target) {
                return Some(here);
            }
            let mut path = PathBuf::from(here);
            for component in Path::new(target).components() {
                match component {
                    Component::ParentDir => path.pop().then_some(())?,
                    Component::Normal(name) => path.push(name),
                    _ => {}
                }
            }
            path.to_str().map(str::to_owned)
        };
        self.folder = match target.chars().next() {
            _ if target.contains(['$', '~']) || target == "-" => None,
            Some('/') => root
                .and_then(|root| Path::new(target).strip_prefix(root).ok()?.to_str())
                .map(str::to_owned),
            _ => self.folder.take().and_then(from_here),
        };
    }

    /// Its commands as shell text.
    pub(crate) fn line(&self) -> String {
        self.commands.iter().map(|words| words.join(" ")).collect::<Vec<_>>().join(" && ")
    }

    /// The commands that do more than look around.
    pub(crate) fn work(&self) -> impl DoubleEndedIterator<Item = &Words> {
        self.commands.iter().filter(|words| !only_looks(words))
    }

    /// The program and subcommand that the line is about, such as `npm test`.
    pub(crate) fn task(&self) -> String {
        let main = self.work().next_back().or(self.commands.first());
        main.map(|words| gist(words).into_iter().take(2).collect::<Vec<_>>().join(" "))
            .unwrap_or_default()
    }

    /// Whether this line's success shows that `failed` would pass now.
    pub(crate) fn vouches_for(&self, failed: &Self) -> bool {
        self.work().any(|passed| failed.work().any(|failed| overlap(passed, failed)))
    }
}

fn edits_in_place(part: &str, words: &[&str]) -> bool {
    let has = |options: &[&str]| {
        words.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
    };
    match words.first().map(|program| file_name(program)) {
        Some("sed" | "perl") => has(&["-i", "-pi"]),
        Some("python" | "python3" | "node" | "ruby") => part.contains("<<") || has(&["-c", "-e"]),
        _ => false,
    }
}

pub(crate) fn only_shapes_output(word: &str) -> bool {
    OUTPUT_OPTIONS.contains(&word) || OUTPUT_SETTINGS.iter().any(|start| word.starts_with(start))
}

pub(crate) fn only_looks(words: &[String]) -> bool {
    match words {
        [git, verb, ..] if git == "git" => GIT_VIEWERS.contains(&verb.as_str()),
        [_, option] if option == "--version" || option == "--help" => true,
        [program, ..] => VIEWERS.contains(&program.as_str()),
        [] => true,
    }
}

/// What the command does to prepare the checkout, such as `install` or `build`.
pub(crate) fn set_up_word(words: &[String]) -> Option<&'static str> {
    match words {
        [program] if program == "yarn" => return Some("install"),
        [program, ..] if program == "git" && words.get(1)? != "submodule" => return None,
        [_, verb, ..] if verb == "add" => return Some("install"),
        _ => {}
    }
    let names = words.iter().take(6).filter(|word| !word.starts_with('-') && !word.contains(' '));
    let parts = names.flat_map(|word| file_name(word).split([':', '-', '_', '.']));
    // What follows names a test, whatever it is called.
    let mut parts = parts.take_while(|part| *part != "test" && !toolchains::is_test_runner(part));
    parts.find_map(|part| SET_UP_WORDS.iter().copied().find(|word| *word == part))
}

pub(crate) fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// The last part of a path.
pub(crate) fn file_name(word: &str) -> &str {
    unquoted(word).trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// `npm test` and `uv run pytest` both name their job last, but only `uv` has no scripts of its own.
fn only_launches(program: &str) -> bool {
    harnesskit_shell::is_launcher(program) && toolchains::test_patterns(program).next().is_none()
}

/// The program and its operands, without options and without what launches it.
fn gist(words: &[String]) -> Vec<&str> {
    let is_noise = |word: &&str| word.starts_with('-') || ["run", "exec"].contains(word);
    let runs_module = words.iter().any(|word| word == "-m");
    let launches = |word: &&str| {
        is_assignment(word)
            || only_launches(word)
            || runs_module && file_name(word).starts_with("python")
    };
    let plain = words.iter().map(|word| unquoted(word)).filter(|word| !is_noise(word));
    let mut gist: Vec<&str> = plain.skip_while(launches).collect();
    if let Some(program) = gist.first_mut() {
        *program = file_name(program);
    }
    gist
}

/// Whether two commands do the same job, one perhaps for more files than the other.
fn overlap(one: &[String], other: &[String]) -> bool {
    let (one, other) = (gist(one), gist(other));
    let are_nested = |a: &str, b: &str| a.contains(b) || b.contains(a);
    let runs_tests = |gist: &[&str]| {
        gist.iter()
            .take(3)
            .any(|word| word.split(':').next() == Some("test") || toolchains::is_test_runner(word))
    };
    if runs_tests(&one) && runs_tests(&other) {
        let [one, other] = [one, other].map(|gist| {
            let paths = gist.into_iter().filter(|word| word.contains(['/', '.']));
            paths.map(|path| path.trim_start_matches("./")).collect::<Vec<_>>()
        });
        return one.is_empty()
            || other.is_empty()
            || one.iter().any(|a| other.iter().any(|b| are_nested(a, b)));
    }
    !one.is_empty() && !other.is_empty() && one.iter().zip(&other).all(|(a, b)| are_nested(a, b))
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
