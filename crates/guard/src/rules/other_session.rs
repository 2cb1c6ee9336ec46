//! Taking the stashes or the edits of another session.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_base::text;
use harnesskit_effects::facts::Facts;
use harnesskit_effects::git::{self, Git, Stash, discard};
use harnesskit_effects::line::Step;
use harnesskit_effects::{self as effects, Access, FileEffect, IN_PLACE_EDITORS};
use harnesskit_project::config::Action;
use harnesskit_project::log::Record;
use harnesskit_project::sessions::Session;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};
use crate::unsaved;
use crate::unsaved::Prediction;

pub(super) const RULE: Rule = Rule {
    id: "other_session",
    actions: [Action::Ask, Action::Ask, Action::Warn],
    basis: Basis::Sessions,
    is_beyond_undo: false,
    covers: "Popping or dropping a stash that was made on another worktree's branch. Staging, \
        committing, stashing, overwriting or discarding files that only another live session has edited.",
    passes: "Your own stashes and files; those of your subagents, and of sessions that have ended.",
    instead: "Name only your own files, or ask the user. A worktree for each session avoids this.",
    catches: &[
        "[shared] git stash pop",
        "[shared] git stash && git stash drop 1",
        "[shared] git add -A && git commit -m x",
        "[shared] git commit -am x",
        "[shared] git stash",
        "[shared] git restore src",
        "[shared] PS> git add -A; git commit -m x",
    ],
    ignores: &[
        "git stash pop",
        "git add -A",
        "[shared] git stash push README.md && git stash pop",
        "[shared] git stash apply",
        "[shared] git add README.md docs",
    ],
    check,
};

/// A stash is made during its call, and git keeps its time in whole seconds.
const CLOCK_SLACK: i64 = 2;

/// What a step does to the edits in the worktree.
#[derive(Clone, Copy, PartialEq)]
enum Handling {
    Stage,
    /// It commits what is staged already.
    Commit,
    Stash,
    Discard,
}

impl Handling {
    fn of(step: Step, git: Option<&Git>) -> Option<Self> {
        match git {
            Some(git) if git.is("add stage") => Some(Self::Stage),
            Some(git) if git.is("commit") => {
                let stages = git.args.has("-a --all") || !git.args.operands.is_empty();
                Some(if stages { Self::Stage } else { Self::Commit })
            }
            Some(git) if git.stashed().is_some() => Some(Self::Stash),
            Some(git) if git.is("clean") || discard::edits(git).is_some() => Some(Self::Discard),
            _ if step.effects().iter().any(|effect| discards(step, effect)) => Some(Self::Discard),
            _ => None,
        }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Stage => "stage",
            Self::Commit => "commit",
            Self::Stash => "stash",
            Self::Discard => "discard",
        }
    }
}

/// A logged call that has edited a file.
struct LoggedEdit<'a> {
    session: &'a Session,
    record: &'a Record,
}

impl LoggedEdit<'_> {
    /// Once an edit is committed, what has changed in the file since is someone else's.
    fn is_uncommitted(&self, facts: &dyn Facts, repo: &Repo, file: &Path) -> bool {
        let has_committed_since = self.session.records.iter().any(|later| {
            later.time >= self.record.time
                && later.ok == Some(true)
                && effects::of_record(later).commits
        });
        // Git's clock has whole seconds, so within one the log has to tell the order.
        let edited = self.record.time.timestamp() - i64::from(has_committed_since);
        last_commit_time(facts, repo, file).is_none_or(|committed| committed <= edited)
    }
}

/// In seconds since 1970. `None` if no commit has the file, or git gives no answer.
fn last_commit_time(facts: &dyn Facts, repo: &Repo, file: &Path) -> Option<i64> {
    let args = ["log", "-1", "--no-show-signature", "--format=%ct", "--", &file.to_string_lossy()];
    facts.git(repo, &args).ok()?.trim().parse().ok()
}

fn check(step: Step) -> Option<Hit<'static>> {
    let git = Git::of(step).filter(|git| !git.args.has("--dry-run"));
    if let Some(git) = &git
        && let Some(hit) = takes_stash(git)
    {
        return Some(hit);
    }
    takes_files(step, git.as_ref())
}

fn takes_stash(git: &Git) -> Option<Hit<'static>> {
    let pops = git.is("stash") && matches!(git.args.operand(0), "pop" | "branch");
    let wanted = discard::stashes(git).or(pops.then(|| git.named_stash()))?;
    let step = git.step;
    let repo = git.repo()?;
    let mut others = step.facts.worktrees(&repo);
    others.retain(|(top, _)| *top != repo.top);
    if others.is_empty() {
        return None;
    }
    // On a clean tree `git stash` makes nothing, and the `pop` after it takes the stash on top.
    let changes = step.facts.status(&repo).ok()?;
    let made = git::earlier(step, &repo)
        .filter(|earlier| {
            earlier.stashed().is_some() && changes.iter().any(|change| earlier.stash_takes(change))
        })
        .count();
    let taken = git::earlier(step, &repo).filter(Git::takes_stash_off_list).count();
    let [start, end] =
        [wanted.start, wanted.end].map(|at| at.saturating_add(taken).saturating_sub(made));
    let all = Stash::all(step, &repo).ok()?;
    let (stash, top) = all.iter().take(end).skip(start).find_map(|stash| {
        let (top, _) = others
            .iter()
            .find(|(_, branch)| branch.is_some() && branch.as_deref() == stash.branch())?;
        (!is_own(step, stash, top)).then_some((stash, top))
    })?;
    // Without an answer, the message only names no files.
    let files =
        step.facts.git(&repo, &["stash", "show", "--name-only", &stash.commit]).unwrap_or_default();
    let files = text::few(&files.lines().collect::<Vec<_>>());
    let what = if files.is_empty() { "a stash".into() } else { format!("a stash of {files}") };
    let loss = format!(
        "would take {what} that was made on {}, the branch of the worktree {}",
        text::one_line(stash.branch()?, 60),
        step.show(top)
    );
    hit_with_advice(
        loss,
        "All worktrees share one stash list. Find yours with `git stash list` and name it, as in `stash@{1}`.",
    )
}

/// Whether this session made the stash, as it may to carry edits from one worktree to another.
fn is_own(step: Step, stash: &Stash, top: &Path) -> bool {
    let name = top.file_name().unwrap_or_default().to_string_lossy();
    let own_sessions = step.facts.sessions().iter().filter(|session| session.is_own);
    own_sessions.flat_map(|session| &session.records).any(|record| {
        let was_there = record.root(step.facts.project()) == top
            || record.command.as_ref().is_some_and(|command| command.contains(&format!("/{name}")));
        record.ok.is_some()
            && was_there
            && ran_at(record, stash.time)
            && effects::of_record(record).stashes
    })
}

/// Whether the logged call was running at this time, in seconds since 1970.
fn ran_at(record: &Record, time: i64) -> bool {
    let duration = (record.duration_ms.unwrap_or(0) / 1000).cast_signed();
    (0..=duration + CLOCK_SLACK).contains(&(record.time.timestamp() - time))
}

fn takes_files(step: Step, git: Option<&Git>) -> Option<Hit<'static>> {
    let facts = step.facts;
    let handling = Handling::of(step, git)?;
    if facts.is_alone() {
        return None;
    }
    let mut theirs = last_edits(step, |session| session.is_live && !session.is_own);
    if theirs.is_empty() {
        return None;
    }
    let repo = git.map_or(facts.project().repo.clone(), Git::repo)?;
    if let Some(git) = git
        && handling != Handling::Discard
    {
        let picks = picked(git, &repo, handling)?;
        theirs.retain(|file, _| picks(file));
    } else {
        let mut lost = Prediction::default();
        lost.add(step);
        theirs.retain(|file, _| lost.paths.contains_key(file));
    }
    let own = last_edits(step, |session| session.is_own);
    theirs.retain(|file, _| {
        own.get(file).is_none_or(|edit| !edit.is_uncommitted(facts, &repo, file))
    });
    // Each file costs a git process, so those after the first uncommitted one are taken on trust.
    let mut open = theirs
        .iter()
        .skip_while(|(file, edit)| !edit.is_uncommitted(facts, &repo, file))
        .peekable();
    let owner = open.peek()?.1.session;
    let files: Vec<String> = open
        .filter(|(_, edit)| edit.session.id == owner.id)
        .map(|(file, _)| step.show(file))
        .collect();
    hit(format!(
        "would {} {}, which only another live session ({}) has edited",
        handling.verb(),
        text::few(&files),
        text::one_line(&owner.id, 40)
    ))
}

/// To edit a file in place is to work on it, as the file tools do.
fn discards(step: Step, effect: &FileEffect) -> bool {
    let replaces = effect.access == Access::Write
        && !effect.appends
        && step.file_tool().is_none()
        && !step.is(IN_PLACE_EDITORS);
    effect.access == Access::Delete
        || (replaces
            && effect.path.starts_with(&step.facts.project().root)
            && step.facts.kind(&effect.path).is_some())
}

/// The last edit to each file by the sessions that `counts` accepts.
fn last_edits<'a>(
    step: Step<'a>,
    counts: fn(&Session) -> bool,
) -> BTreeMap<PathBuf, LoggedEdit<'a>> {
    let project = step.facts.project();
    let mut edits = BTreeMap::new();
    for session in step.facts.sessions().iter().rev().filter(|session| counts(session)) {
        for record in &session.records {
            for file in record.files() {
                edits.insert(record.root(project).join(file), LoggedEdit { session, record });
            }
        }
    }
    edits
}

/// Which files a command that stages, commits or stashes would take.
fn picked<'a>(
    git: &'a Git,
    repo: &'a Repo,
    handling: Handling,
) -> Option<impl Fn(&Path) -> bool + 'a> {
    let specs = git.stashed().unwrap_or(&git.args.operands);
    if git.is("add stage")
        && (git.args.has("-n") || (specs.is_empty() && !git.args.has("-A --all -u --update")))
    {
        return None;
    }
    let selects = git.selects(repo, specs);
    let status = git.step.facts.status(repo).ok()?;
    let mut taken: Vec<&StatusEntry> = status.iter().collect();
    if handling == Handling::Commit {
        // What the line itself stages has been judged there, and what it unstages stays out.
        let by_then = unsaved::by_then(git.step, repo).ok()?;
        let still_staged: BTreeSet<&PathBuf> =
            by_then.iter().filter(|change| is_staged(change)).map(|change| &change.file).collect();
        taken.retain(|change| is_staged(change) && still_staged.contains(&change.file));
    } else {
        taken.retain(|change| takes_from_worktree(git, change));
    }
    let paths: Vec<PathBuf> = taken.iter().map(|change| repo.top.join(&change.file)).collect();
    Some(move |file: &Path| selects(file) && paths.iter().any(|path| file.starts_with(path)))
}

fn is_staged(change: &StatusEntry) -> bool {
    !b" ?!".contains(&change.staged)
}

fn takes_from_worktree(git: &Git, change: &StatusEntry) -> bool {
    match git.verb {
        "stash" => git.stash_takes(change),
        "commit" => change.is_tracked(),
        _ => {
            !change.is_ignored()
                && change.unstaged != b' '
                && !(change.is_untracked() && git.args.has("-u --update"))
        }
    }
}
