//! Tells a corrected command from one that merely looks alike.
//!
//! `pytest a.py` failing and `pytest b.py` passing is no lesson. So a changed word counts only if
//! the error blames it, or if it is the program and the new one does the same job.

use super::repair::Repair;
use crate::failures::cause::{CauseKind, missing_program};
use crate::failures::refused_option;
use crate::words::{file_name, is_assignment, only_inspects, unquoted, without_value};

/// More changed words than this make another command.
const MAX_CHANGED: usize = 4;
/// A change within this many words of the program is shown together with them.
const MAX_CONTEXT: usize = 3;
/// Jaro-Winkler similarity from which two names count as spellings of one.
const NEAR: f64 = 0.85;

/// Programs that can stand in for each other, or that launch one of the row.
const FAMILIES: &[&[&str]] = &[
    &["python", "python3", "py", "pip", "pip3", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch"],
    &["npm", "pnpm", "yarn", "bun", "npx", "pnpx", "bunx", "node", "tsx", "ts-node", "deno"],
    &["docker", "podman", "docker-compose"],
    &["make", "gmake", "just", "task"],
    &["bundle", "mise", "asdf", "nix", "direnv", "devbox", "conda", "dotenv", "doppler", "xcrun"],
    &["rg", "grep"],
    &["sh", "bash", "zsh"],
];
/// Scripts and tools that do the same job under different names.
const JOBS: &[&[&str]] = &[
    &["typecheck", "type-check", "check-types", "tsc", "mypy", "pyright"],
    &["lint", "eslint", "biome", "clippy", "ruff"],
    &["test", "jest", "vitest", "pytest"],
    &["fmt", "format", "prettier"],
];

/// A failed command, and what is known about its failure.
pub(super) struct Failed<'a> {
    pub(super) words: &'a [String],
    pub(super) error: &'a str,
    pub(super) kind: CauseKind,
}

/// The words that differ between two commands, and what stands around them.
#[derive(Clone, Copy)]
struct Difference<'a> {
    before: &'a [String],
    wrong: &'a [String],
    right: &'a [String],
    after: &'a [String],
}

impl<'a> Difference<'a> {
    fn between(failed: &'a [String], worked: &'a [String]) -> Self {
        let start = common_length(failed.iter().zip(worked));
        let (before, wrong) = failed.split_at(start);
        let right = &worked[start..];
        let end = common_length(wrong.iter().rev().zip(right.iter().rev()));
        let (wrong, after) = wrong.split_at(wrong.len() - end);
        Self { before, wrong, right: &right[..right.len() - end], after }
    }

    fn repair(&self) -> Repair {
        let is_about_option = self.wrong.iter().chain(self.right).all(|word| word.starts_with('-'));
        let shows_context = self.before.len() <= MAX_CONTEXT && !is_about_option;
        let before = if shows_context { self.before } else { &[] };
        // A launcher is put before a program, and means nothing without it.
        let is_launcher = self.wrong.is_empty() && !is_about_option;
        let after = if is_launcher { &self.after[..self.after.len().min(1)] } else { &[] };
        Repair::Replace {
            wrong: [before, self.wrong, after].concat().join(" "),
            right: [before, self.right, after].concat().join(" "),
        }
    }
}

/// How many of the leading pairs are the same word, apart from quotes.
fn common_length<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> usize {
    pairs.take_while(|(one, other)| unquoted(one) == unquoted(other)).count()
}

/// The repair that leads from `failed` to the command that `worked`, if it is one.
pub(super) fn between(failed: &Failed, worked: &[String]) -> Option<Repair> {
    let difference = Difference::between(failed.words, worked);
    let Difference { before, wrong, right, after } = difference;
    if failed.kind == CauseKind::Code {
        return None;
    }
    // Inspecting what went wrong repairs nothing, unless the failed command was a misspelling.
    if only_inspects(worked) != only_inspects(failed.words) {
        let ([old], [new]) = (wrong, right) else { return None };
        let is_blamed = blames(failed, old) || is_missing(failed, old);
        return (is_blamed && are_near(old, new)).then(|| difference.repair());
    }
    if let Some(repair) = without_refused_option(failed, worked) {
        return Some(repair);
    }
    let is_small = wrong.len() <= MAX_CHANGED && right.len() <= MAX_CHANGED;
    match (before, wrong, right) {
        (_, [], []) => None,
        ([], [], added) if added.iter().all(|word| is_assignment(word)) => {
            (failed.kind != CauseKind::Unknown).then(|| Repair::Prefix { text: added.join(" ") })
        }
        ([], [program, ..], []) if is_missing(failed, program) => {
            Some(Repair::Replace { wrong: program.clone(), right: String::new() })
        }
        ([], ..) if is_small && !after.is_empty() && is_stand_in(failed, wrong, right) => {
            // If the error is about what the program was to run, only that needs the other one.
            let kept = usize::from(!wrong.is_empty() && blames(failed, &after[0]));
            let wrong = &failed.words[..wrong.len() + kept];
            let right = &worked[..right.len() + kept];
            Some(Difference { wrong, right, ..difference }.repair())
        }
        ([_, ..], ..)
            if is_small && !only_inspects(worked) && mends_arguments(failed, &difference) =>
        {
            Some(difference.repair())
        }
        _ => respelt(failed, worked, before.len()),
    }
}

/// The same program has run without the option that it refused, or with another in its place.
fn without_refused_option(failed: &Failed, worked: &[String]) -> Option<Repair> {
    let at = failed.words.iter().position(|word| refused_option::refuses(failed.error, word))?;
    let subcommand = failed.words[..at].iter().take(3).take_while(|word| !word.starts_with('-'));
    let is_same_job = subcommand.enumerate().all(|(at, word)| worked.get(at) == Some(word));
    let wrong = &failed.words[at];
    if !is_same_job || has_option(worked, wrong) {
        return None;
    }
    let mut added =
        worked.iter().filter(|word| word.starts_with('-') && !has_option(failed.words, word));
    let right = match (added.next(), added.next()) {
        (None, _) => String::new(),
        (Some(new), None) if worked.get(at) == Some(new) || are_near(wrong, new) => new.clone(),
        _ => return None,
    };
    let refused: Vec<&str> = failed.words[at..]
        .iter()
        .map(String::as_str)
        .take_while(|word| refused_option::refuses(failed.error, word))
        .collect();
    Some(Repair::Replace { wrong: refused.join(" "), right })
}

/// Whether `words` has the option, with whatever value.
fn has_option(words: &[String], option: &str) -> bool {
    words.iter().any(|word| without_value(word) == without_value(option))
}

fn is_missing(failed: &Failed, program: &str) -> bool {
    failed.kind == CauseKind::MissingProgram
        && missing_program(failed.error) == Some(file_name(program))
}

/// The program's row in [`FAMILIES`], whatever version is in its name.
pub(super) fn family(program: &str) -> Option<usize> {
    let name = file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    FAMILIES.iter().position(|family| family.contains(&name))
}

fn share_a_family(one: &str, other: &str) -> bool {
    family(one).is_some_and(|own| family(other) == Some(own))
}

fn are_near(one: &str, other: &str) -> bool {
    let one = file_name(one);
    let other = file_name(other);
    strsim::jaro_winkler(one, other) >= NEAR
        || one.len() > 2 && strsim::osa_distance(one, other) == 1
}

/// Whether `right` starts the same work as `wrong`, with another program.
fn is_stand_in(failed: &Failed, wrong: &[String], right: &[String]) -> bool {
    let is_about_set_up = failed.kind != CauseKind::Unknown || wrong.len() == right.len();
    match (wrong, right) {
        (_, []) => false,
        ([], [launcher, ..]) => family(launcher).is_some() && is_about_set_up,
        ([old, ..], [new, ..]) if only_inspects(failed.words) => {
            is_missing(failed, old) && share_a_family(old, new)
        }
        ([old, rest @ ..], [new, ..]) => {
            let is_same_job =
                rest.iter().all(|word| ["run", "exec", "-m"].contains(&word.as_str()));
            is_same_job && is_about_set_up && (share_a_family(old, new) || are_near(old, new))
        }
    }
}

/// Whether the error line names this word.
pub(super) fn blames(failed: &Failed, word: &str) -> bool {
    let name = file_name(without_value(word)).trim_start_matches('-');
    let is_edge = |c: char| !c.is_alphanumeric() && !"-_.:".contains(c);
    let mut named = failed.error.split(is_edge).map(|word| word.trim_matches(['-', '.', ':']));
    failed.kind != CauseKind::Unknown && !name.is_empty() && named.any(|word| word == name)
}

fn do_the_same_job(wrong: &[String], right: &[String]) -> bool {
    JOBS.iter().any(|job| names_job(wrong, job) && names_job(right, job))
}

fn names_job(words: &[String], job: &[&str]) -> bool {
    words.iter().flat_map(|word| word.split(':')).any(|word| job.contains(&word))
}

/// Whether the change to the arguments answers the error.
fn mends_arguments(failed: &Failed, difference: &Difference) -> bool {
    let Difference { wrong, right, after, .. } = *difference;
    let is_usage = failed.kind == CauseKind::Usage;
    match (wrong, right) {
        // A bare switch that an error offers, such as `--force`, only gets round a safeguard. An
        // option with a value makes a choice that the program needs.
        ([], [option, value @ ..]) if option.starts_with('-') => {
            let chooses = !value.is_empty() || option.contains('=');
            is_usage || chooses && blames(failed, option)
        }
        ([], [launcher]) => is_usage && ["run", "exec"].contains(&launcher.as_str()),
        ([], _) => false,
        // Dropping an option that the program knows, such as `--strict`, only silences it.
        ([option, ..], _) if option.starts_with('-') => is_usage && blames(failed, option),
        ([old], [new]) if failed.kind == CauseKind::Unknown => {
            difference.before.len() <= 2 && is_name(old) && strsim::osa_distance(old, new) <= 2
        }
        ([old, ..], [new, ..]) if blames(failed, old) => {
            let is_subcommand = is_usage && (!after.is_empty() || do_the_same_job(wrong, right));
            is_subcommand || wrong.len() == 1 && is_misspelt(failed, old, new)
        }
        _ => false,
    }
}

/// A subcommand or a script, unlike a file or a number.
fn is_name(word: &str) -> bool {
    word.len() > 4 && word.chars().all(|c| c.is_ascii_alphabetic() || "-_:".contains(c))
}

fn is_misspelt(failed: &Failed, old: &str, new: &str) -> bool {
    let is_not_found =
        matches!(failed.kind, CauseKind::Usage | CauseKind::MissingFile | CauseKind::MissingModule);
    // The names of a project's tests are all alike.
    let is_other_test = ["test", "spec"].iter().any(|sign| file_name(old).contains(sign))
        && old.contains('.')
        && stem(old) != stem(new);
    is_not_found && are_near(old, new) && !is_other_test
}

/// A file's name up to its first dot.
fn stem(path: &str) -> Option<&str> {
    file_name(path).split('.').next()
}

/// The repair of a wrong name at index `at`, in a command whose other arguments have changed too.
fn respelt(failed: &Failed, worked: &[String], at: usize) -> Option<Repair> {
    let old = failed.words.get(at)?;
    let last = if is_missing(failed, old) {
        // The right name may come after a launcher, as in `uv run pytest`.
        let launches = at == 0 && worked.first().and_then(|first| family(first)).is_some();
        let mut candidates = worked.iter().skip(at).take(if launches { MAX_CHANGED } else { 1 });
        at + candidates.position(|new| are_near(old, new))?
    } else {
        let is_script = (1..=2).contains(&at) && !only_inspects(worked) && !old.starts_with('-');
        if !is_script || !blames(failed, old) || !is_misspelt(failed, old, worked.get(at)?) {
            return None;
        }
        at
    };
    let difference = Difference {
        before: &worked[..at],
        wrong: &failed.words[at..=at],
        right: &worked[at..=last],
        after: &[],
    };
    Some(difference.repair())
}
