//! Finds the commits, pushes and pull requests in a call.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_checks::tree::GIT_LIMIT;
use harnesskit_project::Project;
use harnesskit_project::config::Handover;
use harnesskit_shell::{Command, Place, Script, Start, Word, listed};

/// No alias can have one of these names, so git need not be asked.
const GIT_VERBS: &str = "add apply blame branch cat-file checkout cherry-pick clean clone commit config \
    describe diff fetch grep init log ls-files ls-tree merge merge-base mv pull push rebase reflog \
    remote reset restore rev-list rev-parse revert rm show stash status switch tag worktree";

/// A glance at the text, so that most lines are never parsed.
pub(super) fn may_be_in(line: &str) -> bool {
    let words: Vec<&str> = line.split([' ', ';', '&', '|', '(', ')', '\n']).collect();
    ["commit", "push", "pr create", "pr new", "mr create", "mr new"]
        .iter()
        .any(|it| line.contains(it))
        || words.windows(2).any(|it| it[0] == "git" && may_be_alias(it[1]))
}

fn may_be_alias(verb: &str) -> bool {
    verb.starts_with(char::is_alphabetic) && !listed(GIT_VERBS, verb)
}

/// Each kind of handover in each folder, with the place of the last such command in the line.
pub(super) fn in_line(project: &Project, script: &Script) -> BTreeMap<(Handover, PathBuf), usize> {
    let mut all = BTreeMap::new();
    for (at, command) in
        script.commands.iter().enumerate().filter(|(_, it)| it.place == Place::Local)
    {
        for (handover, folder) in of_command(command) {
            let folder = folder.literal().map(|it| spelling::from_shell(it, project.environment()));
            all.extend(
                folder.and_then(|it| spelling::real(it).ok()).map(|it| ((handover, it), at)),
            );
        }
    }
    all
}

/// What the command does by its own name, or through an alias of git's.
fn of_command(command: &Command) -> Vec<(Handover, Word)> {
    let aliased = || {
        let verb = command
            .args
            .first()?
            .literal()
            .filter(|it| command.program == "git" && may_be_alias(it))?;
        let repo = Repo::containing(&spelling::real(command.cwd.literal()?).ok()?)?;
        let alias = repo.run(&["config", &format!("alias.{verb}")], GIT_LIMIT).ok()?;
        let line = alias.strip_prefix('!').map_or(format!("git {alias}"), str::to_owned);
        Some(harnesskit_shell::read(&line, &Start::new(command.cwd.to_string(), None, |_| None)))
    };
    match harnesskit_effects::git::handover(command) {
        Some(handover) => vec![handover],
        None => aliased()
            .unwrap_or_default()
            .commands
            .iter()
            .filter_map(harnesskit_effects::git::handover)
            .collect(),
    }
}
