//! Tells a step that removed the cause of a failure from one that only came before its end.

use harnesskit_project::toolchains;

use super::rewrite::{self, Failed};
use crate::failures::cause::{CauseKind, missing_program};
use crate::words::{file_name, is_assignment, set_up_word};

/// The set-up words of steps that fetch programs and packages.
const INSTALLS: &[&str] =
    &["install", "ci", "sync", "restore", "setup", "bootstrap", "prepare", "venv"];
/// A step with such a word brings a service up.
const STARTS: &[&str] = &["up", "start", "restart", "serve", "run"];
/// Programs that a package manager needs, and so cannot install.
const RUNTIMES: &[&str] = &["node", "python", "python3", "ruby", "java", "go", "cargo"];

/// Whether `step` could remove the cause of the failure.
pub(super) fn could_mend(step: &[String], failed: &Failed) -> bool {
    match failed.kind {
        CauseKind::MissingProgram => could_supply_program(step, failed),
        CauseKind::MissingModule => !differ_in_language(program(step), program(failed.words)),
        _ if set_up_word(step).is_some() => true,
        _ => {
            let needs_a_service = failed.error.to_lowercase().contains("connect");
            let starts = step.iter().any(|word| STARTS.contains(&word.as_str()));
            needs_a_service && starts || step.iter().any(|word| rewrite::blames(failed, word))
        }
    }
}

fn could_supply_program(step: &[String], failed: &Failed) -> bool {
    let Some(missing) = missing_program(failed.error) else { return false };
    // It would have failed in the same way, so something else has brought the program.
    if program(step) == missing {
        return false;
    }
    if step.iter().any(|word| file_name(word).split('@').next() == Some(missing)) {
        return true;
    }
    let typed = failed.words.iter().find(|word| !is_assignment(word));
    let is_projects_own = typed.is_some_and(|word| word.contains('/'));
    if is_projects_own {
        return true;
    }
    let installs = set_up_word(step).is_some_and(|word| INSTALLS.contains(&word));
    let is_a_package = if program(failed.words) == missing {
        // The shell looked on PATH, where only an active environment has the project's packages.
        toolchains::is_test_runner(missing) || toolchains::is_checker(missing)
    } else {
        !RUNTIMES.contains(&missing)
    };
    installs && is_a_package && !differ_in_language(program(step), program(failed.words))
}

fn program(words: &[String]) -> &str {
    words.iter().find(|word| !is_assignment(word)).map_or("", |word| file_name(word))
}

fn differ_in_language(one: &str, other: &str) -> bool {
    match (toolchains::language_of(one), toolchains::language_of(other)) {
        (Some(one), Some(other)) => one != other,
        _ => false,
    }
}
