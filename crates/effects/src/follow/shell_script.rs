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
    let mut caller = Caller::of(step.command);
    let (path, is_shell) = match &step.command.script {
        Some(script) if matches!(script.run_as, RunAs::Shell | RunAs::Program) => {
            (caller.name, caller.args) = (script.path.clone(), step.command.args.clone());
            (step.path(&script.path)?, script.run_as == RunAs::Shell)
        }
        // As in `bash < setup.sh`, also on another machine.
        _ if SHELLS.contains(&step.command.program.as_str()) || step.is("ssh") => {
            step.command.code.as_ref().filter(|code| code.starts_unknown())?;
            caller.args = step.command.options("").operands.into_iter().cloned().collect();
            if step.is("ssh") {
                (caller.place, caller.args) = (Place::Remote, Vec::new());
            }
            (step.piped_files().into_iter().next()?, true)
        }
        _ => return None,
    };
    let text = Some(&path)
        .filter(|path| !files::is_installed(step.facts, path))
        .and_then(|path| files.read(step.facts, path))?;
    let is_shell = is_shell
        || match interpreter(&text) {
            Some(name) => SHELLS.contains(&name),
            None => matches!(names::extension(&names::file_name(&path)), "" | "sh" | "bash"),
        };
    is_shell.then_some(())?;
    Some(match is_rehearsed(step, &text) {
        true => Vec::new(),
        false => vec![Piece::shell(&path, 1, text.to_string(), caller)],
    })
}

/// The program that a first line such as `#!/usr/bin/env bash` names.
pub(super) fn interpreter(text: &str) -> Option<&str> {
    let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    names.find(|name| *name != "env" && !name.starts_with('-'))
}

/// Whether the step asks for a dry run or for help, in a way that the script knows.
pub(super) fn is_rehearsed(step: Step, text: &str) -> bool {
    let is_known = |word: &Word| {
        let option = word.as_str().split('=').next().unwrap_or_default();
        command_pattern::rehearses(word) && text.contains(option.trim_start_matches('-'))
    };
    step.command.args.iter().any(is_known)
}

/// The project's own file that the step sources. A shell's start-up files only set things up.
pub(super) fn sourced_file<'a>(step: Step<'a>) -> Option<(&'a Word, PathBuf)> {
    let script = step.command.script.as_ref().filter(|script| script.run_as == RunAs::Sourced)?;
    let is_own = |path: &Path| {
        !files::is_installed(step.facts, path)
            && !names::may_hold_secrets(path)
            && location::of(step.facts, path) != Location::Outside
    };
    step.path(&script.path).filter(|path| is_own(path)).map(|path| (&script.path, path))
}

/// Reads shell text together with the files that it sources.
pub(super) fn read(
    outer: Step,
    text: &str,
    mut caller: Caller,
    files: &mut Files,
) -> (Script, Sourced) {
    let mut paths = Sourced::new();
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
    (script, paths)
}
