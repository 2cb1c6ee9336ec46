use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_base::text;
use harnesskit_effects::git::{self, Git, Stash, discard};
use harnesskit_effects::line::Step;
use harnesskit_effects::{self as effects, Access, FileEffect, IN_PLACE_EDITORS};
use harnesskit_project::config::Action;
use harnesskit_project::log::Record;
use harnesskit_project::sessions::Session;

use super::rule::{Basis, Hit, Rule, hit};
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

fn check(step: Step) -> Option<Hit<'static>> {
    let git = Git::of(step).filter(|git| !git.args.has("--dry-run"));
    git.as_ref().and_then(takes_stash).or_else(|| takes_files(step, git.as_ref()))
}

fn takes_stash(git: &Git) -> Option<Hit<'static>> {
    let pops = git.is("stash") && matches!(git.args.operand(0), "pop" | "branch");
    let wanted = discard::stashes(git).or(pops.then(|| git.named_stash()))?;
    let (step, repo) = (git.step, git.repo()?);
    let mut others = step.facts.worktrees(&repo);
    others.retain(|(top, _)| *top != repo.top);
    others.first()?;
    // On a clean tree `git stash` makes nothing, and the `pop` after it takes the stash on top.
    let changes = step.facts.status(&repo).ok()?;
    let makes_one =
        |it: &Git| it.stashed().is_some() && changes.iter().any(|change| it.stash_takes(change));
    let made = git::earlier(step, &repo).filter(makes_one).count();
    let taken = git::earlier(step, &repo)
        .filter(|it| it.is("stash") && matches!(it.args.operand(0), "pop" | "drop"))
        .count();
    let [start, end] =
        [wanted.start, wanted.end].map(|at| at.saturating_add(taken).saturating_sub(made));
    let all = Stash::all(step, &repo).ok()?;
    let (stash, top) = all.iter().take(end).skip(start).find_map(|stash| {
        let (top, _) = others
            .iter()
            .find(|(_, branch)| branch.is_some() && branch.as_deref() == stash.branch())?;
        (!is_own(step, stash, top)).then_some((stash, top))
    })?;
    let files =
        step.facts.git(&repo, &["stash", "show", "--name-only", &stash.commit]).unwrap_or_default();
    let files = Some(text::few(&files.lines().collect::<Vec<_>>())).filter(|it| !it.is_empty());
    let loss = format!(
        "would take a stash{} that was made on {}, the branch of the worktree {}",
        files.map(|files| format!(" of {files}")).unwrap_or_default(),
        text::one_line(stash.branch()?, 60),
        step.show(top)
    );
    Some(Hit::new(
        loss,
        "All worktrees share one stash list. Find yours with `git stash list` and name it, as in `stash@{1}`.",
    ))
}

/// Whether this session made the stash, as it may to carry edits from one worktree to another.
fn is_own(step: Step, stash: &Stash, top: &Path) -> bool {
    let name = top.file_name().unwrap_or_default().to_string_lossy();
    let made_it = |record: &Record| {
        let command = record.command.as_deref().unwrap_or_default();
        let (age, took) =
            (record.time.timestamp() - stash.time, record.duration_ms.unwrap_or(0) / 1000);
        let was_there =
            record.root(step.facts.project()) == top || command.contains(&format!("/{name}"));
        record.ok.is_some()
            && was_there
            && (0..=took.cast_signed() + CLOCK_SLACK).contains(&age)
            && effects::of_record(record).stashes
    };
    step.facts.sessions().iter().filter(|it| it.is_own).flat_map(|it| &it.records).any(made_it)
}

fn takes_files(step: Step, git: Option<&Git>) -> Option<Hit<'static>> {
    let verb = match git {
        Some(git)
            if git.is("add stage")
                || (git.is("commit")
                    && (git.args.has("-a --all") || !git.args.operands.is_empty())) =>
        {
            "stage"
        }
        Some(git) if git.is("commit") => "commit",
        Some(git) if git.stashed().is_some() => "stash",
        Some(git) if git.is("clean") || discard::edits(git).is_some() => "discard",
        _ => step.effects().iter().any(|effect| discards(step, effect)).then_some("discard")?,
    };
    if step.facts.is_alone() {
        return None;
    }
    let mut theirs = last_edits(step, |it| it.is_live && !it.is_own);
    theirs.first_key_value()?;
    let repo = git.map_or(step.facts.project().repo.clone(), Git::repo)?;
    match git.filter(|_| verb != "discard") {
        Some(git) => {
            let picks = picked(git, &repo, verb == "commit")?;
            theirs.retain(|file, _| picks(file));
        }
        None => {
            let mut lost = Prediction::default();
            lost.add(step);
            theirs.retain(|file, _| lost.paths.contains_key(file));
        }
    }
    // Once an edit is committed, what has changed in the file since is someone else's.
    let is_open = |file: &Path, owner: &Session, edit: &Record| {
        let commits = |it: &Record| {
            it.time >= edit.time && it.ok == Some(true) && effects::of_record(it).commits
        };
        // Git's clock has whole seconds, so within one the log has to tell the order.
        let edited = edit.time.timestamp() - i64::from(owner.records.iter().any(commits));
        let last = step.facts.git(
            &repo,
            &["log", "-1", "--no-show-signature", "--format=%ct", "--", &file.to_string_lossy()],
        );
        last.ok().and_then(|it| it.trim().parse::<i64>().ok()).is_none_or(|time| time <= edited)
    };
    let own = last_edits(step, |it| it.is_own);
    theirs.retain(|file, _| own.get(file).is_none_or(|(it, edit)| !is_open(file, it, edit)));
    let mut open =
        theirs.iter().skip_while(|(file, (owner, edit))| !is_open(file, owner, edit)).peekable();
    let owner = open.peek()?.1.0;
    let files: Vec<String> =
        open.filter(|(_, (it, _))| it.id == owner.id).map(|(file, _)| step.show(file)).collect();
    hit(format!(
        "would {verb} {}, which only another live session ({}) has edited",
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
    let exists = || {
        effect.path.starts_with(&step.facts.project().root)
            && step.facts.kind(&effect.path).is_some()
    };
    effect.access == Access::Delete || (replaces && exists())
}

/// Each file with the last of these sessions to edit it, and that edit.
fn last_edits<'a>(
    step: Step<'a>,
    counts: fn(&Session) -> bool,
) -> BTreeMap<PathBuf, (&'a Session, &'a Record)> {
    let project = step.facts.project();
    let edits = |session: &'a Session| {
        let files = move |it: &'a Record| {
            it.files().map(move |file| (it.root(project).join(file), (session, it)))
        };
        session.records.iter().flat_map(files)
    };
    step.facts.sessions().iter().rev().filter(|it| counts(it)).flat_map(edits).collect()
}

/// Which files a command that stages, commits or stashes would take.
fn picked<'a>(
    git: &'a Git,
    repo: &'a Repo,
    only_staged: bool,
) -> Option<impl Fn(&Path) -> bool + 'a> {
    let specs = git.stashed().unwrap_or(&git.args.operands);
    if git.is("add stage")
        && (git.args.has("-n") || (specs.is_empty() && !git.args.has("-A --all -u --update")))
    {
        return None;
    }
    let (selects, changes) = (git.selects(repo, specs), git.step.facts.status(repo).ok()?);
    // What the line itself stages has been judged there, and what it unstages stays out.
    let is_staged = |change: &StatusEntry| !b" ?!".contains(&change.staged);
    let by_then = only_staged.then(|| unsaved::by_then(git.step, repo).unwrap_or_default());
    let staged: Option<BTreeSet<PathBuf>> =
        by_then.map(|all| all.into_iter().filter(is_staged).map(|it| it.file).collect());
    let takes = move |change: &StatusEntry| match (git.verb, &staged) {
        (_, Some(staged)) => is_staged(change) && staged.contains(&change.file),
        ("stash", _) => git.stash_takes(change),
        ("commit", _) => change.is_tracked(),
        _ => {
            !change.is_ignored()
                && change.unstaged != b' '
                && !(change.is_untracked() && git.args.has("-u --update"))
        }
    };
    Some(move |file: &Path| {
        selects(file)
            && changes.iter().any(|it| takes(it) && file.starts_with(repo.top.join(&it.file)))
    })
}
