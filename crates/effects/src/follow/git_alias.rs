//! Git aliases, as the config files define them.

use std::path::{Path, PathBuf};

use harnesskit_shell::Caller;

use super::files::Files;
use super::lines::logical_lines;
use super::piece::{self, Piece};
use crate::git::Git;
use crate::line::Step;

/// No alias can hide one of git's own commands, so for the usual ones no file is read.
const BUILT_IN: &str = "add am apply bisect blame branch checkout cherry-pick clean clone commit \
    config describe diff fetch grep init log ls-files merge mv pull push rebase reflog remote reset \
    restore rev-list rev-parse revert rm show stash status submodule switch tag worktree";
const MAX_INCLUDE_DEPTH: usize = 2;

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    let git = Git::of(step).filter(|git| step.is_local() && !git.is(BUILT_IN))?;
    let repo = git.repo();
    let home = step.facts.home();
    let config_home =
        step.facts.folder_in("XDG_CONFIG_HOME").or(home.map(|home| home.join(".config")));
    // The one that wins comes first.
    let configs = [
        repo.as_ref().map(|repo| repo.common_dir.join("config")),
        home.map(|home| home.join(".gitconfig")),
        config_home.map(|folder| folder.join("git/config")),
    ];
    let Definition { file, line, value } =
        configs.iter().flatten().find_map(|path| find(step, files, path, git.verb, 0))?;
    let at = step.command.args.iter().position(|word| std::ptr::eq(word.as_str(), git.verb))?;
    let mut caller = Caller {
        cwd: git.cwd(),
        args: step.command.args[at + 1..].to_vec(),
        ..Caller::of(step.command)
    };
    let text = match value.strip_prefix('!') {
        Some(shell) => {
            caller.cwd = repo.map_or(caller.cwd, |repo| piece::word(&repo.top));
            shell.to_owned()
        }
        None => format!("git {value}"),
    };
    let text = if caller.args.is_empty() { text } else { format!("{text} \"$@\"") };
    Some(vec![Piece::shell(&file, line, text, caller)])
}

/// Where an alias is defined, and as what.
struct Definition {
    file: PathBuf,
    line: usize,
    value: String,
}

/// The last definition of the alias in a config file or in those that it includes.
fn find(
    step: Step,
    files: &mut Files,
    path: &Path,
    alias: &str,
    depth: usize,
) -> Option<Definition> {
    let text = files.read(step.facts, path)?;
    let mut section = String::new();
    let mut found = None;
    for (number, line) in logical_lines(&text) {
        let mut line = line.trim();
        if let Some((name, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            section = name.trim().to_lowercase();
            line = rest;
        }
        let Some((key, value)) = line.split_once('=') else { continue };
        if section == "alias" && key.trim().eq_ignore_ascii_case(alias) {
            found =
                Some(Definition { file: path.to_owned(), line: number, value: unquoted(value) });
        } else if section == "include" && key.trim() == "path" && depth < MAX_INCLUDE_DEPTH {
            let name = unquoted(value);
            let included = match name.strip_prefix("~/").zip(step.facts.home()) {
                Some((inside, home)) => home.join(inside),
                None => path.with_file_name(name),
            };
            found = find(step, files, &included, alias, depth + 1).or(found);
        }
    }
    found
}

/// A value without its quotes, escapes and comment.
fn unquoted(value: &str) -> String {
    let mut text = String::new();
    let mut is_quoted = false;
    let mut chars = value.trim().chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => match chars.next() {
                // A line break ends a command, as `;` does, which keeps the alias on one line.
                Some('n') => text.push(';'),
                Some(escaped) => text.push(escaped),
                None => {}
            },
            _ => text.push(c),
        }
    }
    text.trim_end().to_owned()
}
