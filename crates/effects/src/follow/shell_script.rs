//! Shell scripts, and the files that they source.

use std::path::{Path, PathBuf};

use harnesskit_shell::{Caller, Place, RunAs, Script, Word};

use super::files::{self, Files};
use super::piece::Piece;
use crate::command_pattern;
use crate::line::Step;
use crate::paths::location::{self, Location};
use crate::paths::names;

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash"];
/// A sourced file may source another. Each level costs one more reading of the script.
const MAX_SOURCE_LEVELS: usize = 3;

/// The paths of [`Caller::sourced`], in its order.
pub(super) type Sourced = Vec<PathBuf>;

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    let command = step.command;
    let mut caller = Caller::of(command);
    // Only a file that is run as a program has to show that it is a shell script.
    let mut is_run_by_shell = true;
    let path = match &command.script {
        Some(script) if matches!(script.run_as, RunAs::Shell | RunAs::Program) => {
            is_run_by_shell = script.run_as == RunAs::Shell;
            caller.name = script.path.clone();
            caller.args = command.args.clone();
            step.path(&script.path)?
        }
        // As in `bash < setup.sh`, also on another machine.
        _ if SHELLS.contains(&command.program.as_str()) || step.is("ssh") => {
            if !command.code.as_ref().is_some_and(Word::starts_unknown) {
                return None;
            }
            if step.is("ssh") {
                caller.place = Place::Remote;
                caller.args = Vec::new();
            } else {
                caller.args = command.options("").operands.into_iter().cloned().collect();
            }
            step.piped_files().into_iter().next()?
        }
        _ => return None,
    };
    if files::is_installed(step.facts, &path) {
        return None;
    }
    let text = files.read(step.facts, &path)?;
    if !is_run_by_shell && !is_shell_script(&path, &text) {
        return None;
    }
    if is_rehearsed(step, &text) {
        return Some(Vec::new());
    }
    Some(vec![Piece::shell(&path, 1, text.to_string(), caller)])
}

fn is_shell_script(path: &Path, text: &str) -> bool {
    match interpreter(text) {
        Some(name) => SHELLS.contains(&name),
        None => matches!(names::extension(&names::file_name(path)), "" | "sh" | "bash"),
    }
}

/// The program that a first line such as `#!/usr/bin/env bash` names.
pub(super) fn interpreter(text: &str) -> Option<&str> {
    let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    names.find(|name| *name != "env" && !name.starts_with('-'))
}

/// Whether the step asks for a dry run or for help, in a way that the script knows.
pub(super) fn is_rehearsed(step: Step, text: &str) -> bool {
    let options = step.command.args.iter().filter(|word| command_pattern::rehearses(word));
    let mut names = options.filter_map(|option| option.as_str().split('=').next());
    names.any(|name| text.contains(name.trim_start_matches('-')))
}

/// The project's own file that the step sources. A shell's start-up files only set things up.
pub(super) fn sourced_file<'a>(step: Step<'a>) -> Option<(&'a Word, PathBuf)> {
    let script = step.command.script.as_ref().filter(|script| script.run_as == RunAs::Sourced)?;
    let path = step.path(&script.path)?;
    let is_own = !files::is_installed(step.facts, &path)
        && !names::may_hold_secrets(&path)
        && location::of(step.facts, &path) != Location::Outside;
    is_own.then_some((&script.path, path))
}

/// Reads shell text together with the files that it sources, and adds those to `paths`.
pub(super) fn read(
    outer: Step,
    text: &str,
    mut caller: Caller,
    files: &mut Files,
    paths: &mut Sourced,
) -> Script {
    let read =
        |caller: &Caller| harnesskit_shell::read(text, &outer.line.start.called_by(caller.clone()));
    let mut script = read(&caller);
    for _ in 0..MAX_SOURCE_LEVELS {
        let known = paths.len();
        let line = outer.line.with_commands(&script.commands);
        for (word, path) in line.steps().filter_map(sourced_file) {
            if caller.sourced.iter().all(|(known, _)| known != word)
                && let Some(text) = files.read(outer.facts, &path)
            {
                caller.sourced.push((word.clone(), text.to_string()));
                paths.push(path);
            }
        }
        if paths.len() == known || script.gap.is_some() {
            break;
        }
        script = read(&caller);
    }
    script
}
