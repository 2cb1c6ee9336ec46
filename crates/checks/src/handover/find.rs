//! Finds the commits, pushes and pull requests in a call.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_effects::git;
use harnesskit_hook::{Call, HookEvent, Operation, Trigger};
use harnesskit_project::config::Handover;
use harnesskit_project::{Project, shell};
use harnesskit_shell::{Command, Place, Script, Start, Word, listed};

use super::tree::GIT_LIMIT;

/// No alias can have one of these names, so git need not be asked.
const GIT_VERBS: &str = "add apply blame branch cat-file checkout cherry-pick clean clone commit config \
    describe diff fetch grep init log ls-files ls-tree merge merge-base mv pull push rebase reflog \
    remote reset restore rev-list rev-parse revert rm show stash status switch tag worktree";

/// A handover, and where it happens.
#[derive(Debug)]
pub struct Found {
    /// How the work leaves.
    pub handover: Handover,
    /// The real path of the folder in which its command runs.
    pub folder: PathBuf,
    /// How many of the line's commands come before it.
    pub earlier: usize,
}

/// The event's handovers, and the line that makes them. That is empty if there is none to read.
pub fn handovers(event: &HookEvent, call: &Call, project: &Project) -> (Script, Vec<Found>) {
    match (event.trigger, call.command()) {
        (Trigger::BeforeCall, Some(line)) if may_be_in(line) => {
            let script = shell::read_call(call, &shell::start_for(event, project));
            let found = in_line(project, &script);
            (script, found)
        }
        (Trigger::BeforeCall, None) if call.operations.iter().any(opens_pull_request) => {
            let found = Found { handover: Handover::Pr, folder: project.cwd.clone(), earlier: 0 };
            (Script::default(), vec![found])
        }
        _ => (Script::default(), Vec::new()),
    }
}

fn opens_pull_request(operation: &Operation) -> bool {
    let Operation::Mcp { tool, .. } = operation else { return false };
    git::pull_request::is_opened_by_tool(tool)
}

/// A glance at the text, so that most lines are never parsed.
fn may_be_in(line: &str) -> bool {
    let words: Vec<&str> = line.split([' ', ';', '&', '|', '(', ')', '\n']).collect();
    ["commit", "push", "pr create", "pr new", "mr create", "mr new"]
        .iter()
        .any(|sign| line.contains(sign))
        || words.windows(2).any(|pair| pair[0] == "git" && may_be_alias(pair[1]))
}

fn may_be_alias(verb: &str) -> bool {
    verb.starts_with(char::is_alphabetic) && !listed(GIT_VERBS, verb)
}

/// The line's last handover of each kind in each folder.
fn in_line(project: &Project, script: &Script) -> Vec<Found> {
    let mut last = BTreeMap::new();
    for (at, command) in script.commands.iter().enumerate() {
        if command.place != Place::Local {
            continue;
        }
        for (handover, folder) in of_command(command) {
            if let Some(folder) = folder.literal()
                && let Ok(folder) =
                    spelling::real(spelling::from_shell(folder, project.environment()))
            {
                last.insert((handover, folder), at);
            }
        }
    }
    last.into_iter()
        .map(|((handover, folder), earlier)| Found { handover, folder, earlier })
        .collect()
}

/// What the command does by its own name, or through an alias of git's.
fn of_command(command: &Command) -> Vec<(Handover, Word)> {
    if let Some(handover) = git::handover(command) {
        return vec![handover];
    }
    match expand_alias(command) {
        Some(script) => script.commands.iter().filter_map(git::handover).collect(),
        None => Vec::new(),
    }
}

/// What the command stands for, if it is an alias of git's.
fn expand_alias(command: &Command) -> Option<Script> {
    let verb = command.args.first()?.literal()?;
    if command.program != "git" || !may_be_alias(verb) {
        return None;
    }
    let repo = Repo::containing(&spelling::real(command.cwd.literal()?).ok()?)?;
    let alias = repo.run(&["config", &format!("alias.{verb}")], GIT_LIMIT).ok()?;
    let line = alias.strip_prefix('!').map_or(format!("git {alias}"), str::to_owned);
    Some(harnesskit_shell::read(&line, &Start::new(command.cwd.to_string(), None, |_| None)))
}
