//! Stops a commit whose tests fail.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use harnesskit_guard::effects;
use harnesskit_hook::clients::claude::tools;
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger, debug};
use harnesskit_insights::audit::{List, Matcher, PermissionRequest, Settings};
use harnesskit_project::config::Config;
use harnesskit_project::files::spelling;
use harnesskit_project::git::Repo;
use harnesskit_project::{Project, progress};
use harnesskit_shell::{Command, Place, Script, Start, Word, listed};

use super::Answer;
use crate::checks::notices::{self, Notice};
use crate::checks::outcome::{Cause, Outcome};
use crate::checks::passes::SWITCH;
use crate::checks::suites::{self, Tested};
use crate::checks::test_line;
use crate::checks::tree::{GIT_LIMIT, Tree};
use crate::record;
use crate::system_facts::{self, SystemFacts};

/// No alias can have one of these names, so git need not be asked.
const GIT_VERBS: &str = "add apply blame branch cat-file checkout cherry-pick clean clone commit config \
    describe diff fetch grep init log ls-files ls-tree merge merge-base mv pull push rebase reflog \
    remote reset restore rev-list rev-parse revert rm show stash status switch tag worktree";

/// The `main` of `pre-commit-test`.
pub fn main() -> ExitCode {
    let hook = Hook::on(
        Trigger::BeforeCall,
        "pre-commit-test",
        "Runs the changed packages' tests before a commit.",
    );
    super::run(hook, |event, project| match event.call.readable()?.command() {
        Some(line) if event.trigger == Trigger::BeforeCall && may_commit(line) => {
            before_line(event, project, line)
        }
        _ => Ok(Reply::default()),
    })
}

/// A glance at the text, so that most lines are never parsed.
fn may_commit(line: &str) -> bool {
    let words: Vec<&str> = line.split([' ', ';', '&', '|', '(', ')', '\n']).collect();
    line.contains("commit") || words.windows(2).any(|it| it[0] == "git" && may_be_alias(it[1]))
}

fn may_be_alias(verb: &str) -> bool {
    verb.starts_with(char::is_alphabetic) && !listed(GIT_VERBS, verb)
}

/// The folder in which `command` commits, by that name or through an alias.
fn commits(command: &Command) -> Option<Word> {
    let by_alias = || {
        let verb = command
            .args
            .first()?
            .literal()
            .filter(|it| command.program == "git" && may_be_alias(it))?;
        let repo = Repo::containing(&spelling::real(command.cwd.literal()?).ok()?)?;
        let alias = repo.run(&["config", &format!("alias.{verb}")], GIT_LIMIT).ok()?;
        let line = alias.strip_prefix('!').map_or(format!("git {alias}"), str::to_owned);
        let start = Start::new(command.cwd.to_string(), None, |_| None);
        harnesskit_shell::read(&line, &start).commands.iter().find_map(harnesskit_guard::commits)
    };
    harnesskit_guard::commits(command).or_else(by_alias)
}

fn before_line(event: &HookEvent, project: &Project, line: &str) -> Answer {
    let script =
        system_facts::read_call(&event.call, &system_facts::shell_start_for(event, project));
    let here =
        script.commands.iter().enumerate().filter(|(_, command)| command.place == Place::Local);
    // Each folder with the place of its last commit in the line.
    let folders: BTreeMap<PathBuf, usize> = here
        .filter_map(|(at, command)| {
            Some((
                spelling::real(spelling::from_shell(
                    commits(command)?.literal()?,
                    project.environment(),
                ))
                .ok()?,
                at,
            ))
        })
        .collect();
    debug!("the line commits in {:?}", folders.keys());
    if folders.is_empty() {
        return Ok(Reply::default());
    }
    let (session, mut reply) = (record::session_id(event), Reply::default());
    for (folder, commit) in folders {
        // The commit may land in another worktree, which has its own files to test.
        let target = Project::find(&folder);
        let config = target.config();
        if !config.runs(SWITCH) || !project.trusts(&folder) || is_denied(event, project, line) {
            continue;
        }
        for Tested { name, outcome } in before_commit(event, &target, &config, &script, commit) {
            match outcome {
                Outcome::Clean => {}
                Outcome::Problems(lines) => {
                    return Ok(Reply::block(format!(
                        "HarnessKit blocked this commit (pre-commit-test): {name} fails.\n{}\nMend the code or the test, then commit again.",
                        lines.join("\n")
                    )));
                }
                // The user has waited for this one, and is told each time that it was in vain.
                Outcome::NotChecked(cause @ Cause::TimedOut(_)) => {
                    let notice = Notice::new(&name, "test", &cause).text;
                    reply = reply.tell_model(&notice).tell_user(&notice);
                }
                Outcome::NotChecked(cause) => {
                    let name = if cause == Cause::Missing {
                        format!("the runner of {name}")
                    } else {
                        name
                    };
                    reply = Notice::new(&name, "test", &cause).tell(project, &session, reply, true);
                }
            }
        }
    }
    Ok(notices::deliver(project, &session, reply))
}

/// The client starts its hooks before it looks at its rules, and outside its sandbox. A commit that
/// it is going to refuse must not be a way to run the project's code.
fn is_denied(event: &HookEvent, project: &Project, line: &str) -> bool {
    // Those rules are Claude Code's alone.
    if event.client.is_some() {
        return false;
    }
    let mut started = project.clone();
    started.root = project.start_folder().unwrap_or(started.root);
    let (settings, tool) = (
        Settings::load(&started),
        tools::governed_by(event.call.tool.as_deref().unwrap_or_default()),
    );
    let request = PermissionRequest { tool: tool.into(), subject: line.into() };
    let is_denied = Matcher::new(&settings, &started.root).decide(&request).0 == List::Deny.name();
    debug!("the permission rules deny the line: {is_denied}");
    is_denied
}

/// `commit` is the commit's place among the line's commands.
fn before_commit(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    script: &Script,
    commit: usize,
) -> Vec<Tested> {
    if project.repo.as_ref().is_none_or(|repo| !project.root.starts_with(&repo.top)) {
        return Vec::new();
    }
    let unseen = |reason: &str| Tested {
        name: "the commit".into(),
        outcome: Outcome::NotChecked(Cause::Unseen(reason.into())),
    };
    let Some(tree) = Tree::of(project) else {
        return vec![unseen("goes untested, since `git status` gave no answer.")];
    };
    let may_edit = test_line::may_edit_before(script, commit, &project.root);
    let mut tested = suites::run(event, project, config, &tree, !may_edit);
    if may_edit && edits_tested_code(project, config, script, commit) {
        tested.push(unseen("takes in edits that its own line makes, which no test has seen. Commit in a call of its own."));
    }
    tested
}

/// Whether the line is known to write code that has tests, before it commits.
fn edits_tested_code(project: &Project, config: &Config, script: &Script, commit: usize) -> bool {
    let before = Script { commands: script.commands[..commit].to_vec(), ..Script::default() };
    let mut written = effects::written_files(
        &SystemFacts::of_files(project),
        &system_facts::shell_start(project),
        &before,
    );
    written.retain(|file| file.strip_prefix(&project.root).is_ok_and(progress::is_code));
    !suites::covering(project, config, &written).is_empty()
}
