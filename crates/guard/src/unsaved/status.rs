//! `git status` as it would be after the earlier commands of a line.

use std::rc::Rc;

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_effects::git::{self, Git};
use harnesskit_effects::line::Step;

/// Stands for the edits that a `git stash pop` earlier in the line brings back.
const POPPED: &str = "(the edits from the stash)";

/// `git status` as it would be by the time `step` runs.
pub(crate) fn by_then(step: Step, repo: &Repo) -> Result<Vec<StatusEntry>, GitError> {
    let mut changes = step.facts.status(repo)?.to_vec();
    let mut stashed = Vec::new();
    for git in git::earlier(step, repo).collect::<Vec<Git>>().iter().rev() {
        replay(git, repo, &mut changes, &mut stashed);
    }
    // A file that is gone, or is the same but for its place, has nothing to lose.
    changes.retain(|change| change.unstaged != b'D' && change.staged != b'D');
    Ok(changes)
}

/// The status as it is now, and as the line would leave it: any step of it may fail.
pub(super) fn now_or_then(step: Step, repo: &Repo) -> Result<Rc<[StatusEntry]>, GitError> {
    let now = step.facts.status(repo)?;
    if git::earlier(step, repo).next().is_none() {
        return Ok(now);
    }
    Ok(sorted([now.to_vec(), by_then(step, repo)?].concat()))
}

pub(super) fn sorted(mut status: Vec<StatusEntry>) -> Rc<[StatusEntry]> {
    status.sort_by(|a, b| a.file.cmp(&b.file));
    status.into()
}

/// Applies one git command to the `changes` in the worktree, and to those that the line has `stashed`.
fn replay(git: &Git, repo: &Repo, changes: &mut Vec<StatusEntry>, stashed: &mut Vec<StatusEntry>) {
    let args = &git.args;
    let action = if git.is("stash") && args.dashes != Some(0) { args.operand(0) } else { "" };
    let specs = match action {
        "save" => &[],
        "" if git.is("reset") && args.operand(0).starts_with("HEAD") => &args.operands[1..],
        "" => &args.operands[..],
        _ => &args.operands[1..],
    };
    if !git.is("stash add commit reset restore") || args.has("-p --patch --dry-run") {
        return;
    }
    let selects = git.selects(repo, specs);
    let picks = |change: &StatusEntry| selects(&repo.top.join(&change.file));

    match (git.verb, action) {
        ("stash", "" | "push" | "save") => stashed.extend(changes.extract_if(.., |change| {
            // `--staged` leaves a file's unstaged edits behind.
            let is_whole = change.unstaged == b' ' || !args.has("-S --staged");
            picks(change) && git.stash_takes(change) && is_whole
        })),
        ("stash", "pop") if stashed.is_empty() => {
            changes.extend(StatusEntry::parse(format!(" M {POPPED}")))
        }
        ("stash", "pop") => changes.append(stashed),
        ("add", _) if !specs.is_empty() || args.has("-A --all -u --update") => {
            let takes_new = !args.has("-u --update");
            for change in changes {
                if picks(change) && (change.is_tracked() || (change.is_untracked() && takes_new)) {
                    change.staged = if change.is_untracked() { b'A' } else { b'M' };
                    change.unstaged = b' ';
                }
            }
        }
        ("commit", _) => changes.retain(|change| {
            let whole = args.has("-a --all") || !specs.is_empty() || change.unstaged == b' ';
            !(change.is_tracked() && picks(change) && whole)
        }),
        ("reset" | "restore", _)
            if args.has("--staged -S") || (git.is("reset") && !args.has("--soft")) =>
        {
            for change in changes {
                if picks(change) && change.is_tracked() {
                    unstage(change);
                }
            }
        }
        _ => {}
    }
}

fn unstage(change: &mut StatusEntry) {
    if change.staged == b'A' {
        change.staged = b'?';
        change.unstaged = b'?';
    } else {
        change.staged = b' ';
        change.unstaged = b'M';
    }
}
