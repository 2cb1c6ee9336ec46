//! Questions about the words of one simple command, as they were typed.

use harnesskit_project::toolchains;

/// Programs that are run to inspect something.
const VIEWERS: &[&str] = &[
    "ls", "cat", "grep", "rg", "find", "fd", "head", "tail", "wc", "which", "diff", "stat", "tree",
    "test", "[", "file", "du", "jq", "sed", "awk", "ps", "lsof", "command", "type", "env",
];
const GIT_VIEWERS: &[&str] = &["status", "diff", "log", "show", "branch", "remote", "rev-parse"];
/// Words that change how a result is shown, and not what it is.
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
/// The same, by how they start.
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

pub(crate) fn only_shapes_output(word: &str) -> bool {
    OUTPUT_OPTIONS.contains(&word) || OUTPUT_SETTINGS.iter().any(|start| word.starts_with(start))
}

/// Whether the command is run to inspect something, and so is no step of the work.
pub(crate) fn only_inspects(words: &[String]) -> bool {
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
    let path = unquoted(word).trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The `--name` of `--name=value`, or the `NAME` of `NAME=value`.
pub(crate) fn without_value(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
