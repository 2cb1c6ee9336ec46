use std::path::Path;

use harnesskit_project::git::{Change, GitError, Repo};
use harnesskit_project::{patterns, text};
use harnesskit_shell::{Word, listed};

use super::{Hit, Rule};
use crate::git::{self, Git};
use crate::step::Step;
use crate::unsaved::{self, Finder};

pub(super) const RULE: Rule = Rule {
    id: "git_reset_hard",
    covers: "Any git command that discards edits, untracked files, stashes, or commits that no \
        other branch, tag or remote holds.",
    passes: "The same commands where there is nothing to lose, path by path; dry runs.",
    instead: "Keep the work first with `git stash -u` or a commit. To unstage only, use `git restore --staged`.",
    catches: &[
        "git reset --har",
        "git reset HEAD && git checkout -- .",
        "git checkout main src",
        "git restore '*.ts'",
        "git diff --name-only | xargs git checkout --",
        "git -C ../app-wip checkout .",
        "git rm -f src/app.ts",
        "git stash && git clean -fd",
        "git stash drop",
        "git branch -f spike main",
        "git update-ref -d refs/heads/spike",
        "git branch | grep -v main | xargs git branch -D",
        "[clean] git clean -fdx",
        "[clean] git stash pop && git reset --hard",
        "[clean] git switch spike && git reset --hard main",
    ],
    ignores: &[
        "git stash && git reset --hard",
        "git add -A && git commit -m wip && git reset --hard && git clean -fd",
        "git restore . ':!src/app.ts'",
        "cd docs && git checkout . && git clean -fd",
        "git clean -f",
        "git clean -fd -e notes",
        "git stash apply && git stash drop",
        "git merge spike && git branch -D spike",
        "git branch --merged | xargs git branch -D",
        "git checkout main",
        "[clean] git reset --hard HEAD~1",
        "[clean] git clean -fdX dist",
    ],
    check,
};

const VERBS: &str = "reset checkout restore switch clean stash branch worktree rm update-ref \
    checkout-index read-tree submodule apply";

fn check(step: Step) -> Option<Hit<'static>> {
    let git = Git::of(step).filter(|git| git.is(VERBS) && !git.args.has("--dry-run -p --patch"))?;
    let advised = |instead| move |loss| Hit { loss, instead };
    (edits(&git).map(advised("")))
        .or_else(|| {
            cleaned(&git).map(advised(
                "See what would go with `git clean -n`, then delete only the files that you mean.",
            ))
        })
        .or_else(|| {
            stashes(&git).map(advised("Apply it first, or keep it with `git stash branch NAME`."))
        })
        .or_else(|| {
            commits(&git).map(advised("Merge or push the commits first, or keep them with a tag."))
        })
}

/// Edits to tracked files that the command would undo.
fn edits(git: &Git) -> Option<String> {
    const WHAT: &str = "would discard uncommitted changes";
    let Git { args, step, .. } = git;
    let forced = args.has("-f --force --discard-changes");
    let operands = &args.operands[..];
    // The paths, and whether what is staged goes too.
    let (specs, staged_too): (&[&Word], bool) = match git.verb {
        "reset" if args.has("--hard") => (&[], true),
        "switch" if forced => (&[], true),
        "read-tree" if args.has("--reset") && args.has("-u") => (&[], true),
        "checkout-index" if forced => (operands, false),
        "rm" if forced && !args.has("--cached -n -r") => (operands, true),
        "restore" if args.has("-W --worktree") || !args.has("-S --staged") => {
            (operands, args.has("-S --staged -s --source"))
        }
        "apply" if args.has("-R --reverse") && !args.has("--check --cached") => {
            let diff = step.sources(step.command.stdin.as_ref()?).next().and_then(Git::of)?;
            diff.args.operands.is_empty().then_some((&[][..], false))?
        }
        "checkout" => {
            let revisions = args.dashes.unwrap_or_else(|| {
                usize::from(operands.first().is_some_and(|it| !git.names_files(it)))
            });
            Some((&operands[revisions..], revisions > 0 || operands.is_empty()))
                .filter(|(paths, _)| forced || !paths.is_empty())?
        }
        "worktree" if forced && args.operand(0) == "remove" => {
            let worktree = step.facts.repo(&step.path(&git.cwd().join(operands.get(1)?))?);
            let worktree = worktree.filter(|it| it.top != it.main_checkout())?;
            return unsaved::describe(
                Finder::new(*step, &|_| true).among(&worktree, &|it| !it.is_ignored()),
                WHAT,
            );
        }
        "submodule" if forced && listed("deinit update", args.operand(0)) => {
            let repo = git.repo()?;
            let is_submodule = |it: &Change| {
                it.unstaged == b'M'
                    && step.facts.kind(&repo.top.join(&it.path).join(".git")).is_some()
            };
            return unsaved::describe(
                Finder::new(*step, &git.selects(&repo, &operands[1..])).among(&repo, &is_submodule),
                WHAT,
            );
        }
        _ => return None,
    };
    let repo = git.repo()?;
    let selects = git.selects(&repo, specs);
    let resolves = args.has("--ours --theirs -m --merge");
    let is_lost = |change: &Change| {
        let in_conflict = change.staged == b'U'
            || change.unstaged == b'U'
            || (change.staged, change.unstaged) == (b'A', b'A');
        let is_edit = !change.is_untracked()
            && !change.is_ignored()
            && (staged_too || change.unstaged != b' ');
        let path = repo.top.join(&change.path);
        let is_submodule = || step.facts.kind(&path.join(".git")).is_some();
        is_edit && !(in_conflict && resolves) && selects(&path) && !is_submodule()
    };
    // Edits that are committed and then reset away are lost all the same.
    let moves_back =
        git.is("reset") && args.operand(0).starts_with("HEAD") && args.operand(0) != "HEAD";
    let changes = match moves_back && git::earlier(*step, &repo).any(|it| it.is("commit")) {
        true => step.facts.status(&repo).map(|all| all.to_vec()),
        false => unsaved::changes(*step, &repo),
    };
    let shown = |change: &Change| step.show(&repo.top.join(&change.path));
    unsaved::describe(
        changes.map(|all| all.iter().filter(|it| is_lost(it)).map(shown).collect()),
        WHAT,
    )
}

fn cleaned(git: &Git) -> Option<String> {
    let args = &git.args;
    let needs_no_force = git
        .global
        .values("-c")
        .any(|it| it.as_str().eq_ignore_ascii_case("clean.requireforce=false"));
    if !git.is("clean")
        || args.has("-n -i --interactive")
        || !(args.has("-f --force") || needs_no_force)
    {
        return None;
    }
    let (repo, here) = (git.repo()?, Word::new("."));
    let selects = git.selects(
        &repo,
        &if args.operands.is_empty() { vec![&here] } else { args.operands.clone() },
    );
    let is_excluded = |path: &Path| {
        let inside = path.strip_prefix(&repo.top).unwrap_or(path).to_string_lossy();
        args.values("-e --exclude").any(|glob| patterns::covers(glob.as_str(), &inside))
    };
    // A second `-f` is needed before git removes another repository.
    let forces: usize = git
        .step
        .command
        .args
        .iter()
        .map(Word::as_str)
        .filter(|it| it.starts_with('-'))
        .map(|it| it.matches('f').count())
        .sum();
    let is_own = |path: &Path| forces > 1 || git.step.facts.repo(path).is_none_or(|it| it == repo);
    let enters_folders = args.has("-d") || !args.operands.is_empty();
    let counts = |change: &Change| {
        let is_kind = if change.is_ignored() {
            args.has("-x -X")
        } else {
            change.is_untracked() && !args.has("-X")
        };
        is_kind && (enters_folders || !change.path.ends_with('/'))
    };
    let reaches = |path: &Path| selects(path) && !is_excluded(path) && is_own(path);
    unsaved::describe(
        Finder::new(git.step, &reaches).among(&repo, &counts),
        "would delete files that git cannot restore",
    )
}

fn stashes(git: &Git) -> Option<String> {
    let (args, step) = (&git.args, git.step);
    let clears = (git.is("stash") && args.operand(0) == "clear")
        || (git.is("update-ref") && args.has("-d") && args.operand(0) == "refs/stash");
    let repo = (clears || (git.is("stash") && args.operand(0) == "drop")).then(|| git.repo())??;
    let last = git::earlier(step, &repo)
        .find(|it| it.is("stash") && !listed("list show", it.args.operand(0)));
    let at_risk = match last.as_ref().map(|it| it.args.operand(0)) {
        Some("apply" | "pop") if !clears => return None,
        Some("" | "push" | "save") => Ok(vec!["the stash made on this line".to_owned()]),
        _ => step
            .facts
            .git(&repo, &["log", "-g", "--format=%gs", "--ignore-missing", "refs/stash", "--"])
            .map(|list| {
                let wanted: usize = args
                    .operand(1)
                    .trim_matches(|c: char| !c.is_ascii_digit())
                    .parse()
                    .unwrap_or(0);
                list.lines()
                    .enumerate()
                    .filter(|(index, _)| clears || *index == wanted)
                    .map(|(_, it)| format!("\"{it}\""))
                    .collect()
            }),
    };
    unsaved::describe(at_risk, "would drop stashed changes")
}

/// Commits that only a branch holds, when the command deletes or moves that branch.
fn commits(git: &Git) -> Option<String> {
    let (args, step) = (&git.args, git.step);
    let forced = args.has("-f --force");
    let first = args.operands.first().copied();
    let current;
    // The branches, and where they are moved to.
    let (branches, target): (Vec<&Word>, Option<&str>) = match git.verb {
        "branch" if args.has("-r --remotes") => return None,
        "branch" if args.has("-D") || (forced && args.has("-d --delete")) => {
            (args.operands.clone(), None)
        }
        "branch" if args.has("-M -C") => (
            vec![*args.operands.last()?],
            Some(if args.operands.len() > 1 { args.operand(0) } else { "HEAD" }),
        ),
        "branch" if forced => {
            (vec![first?], Some(args.operands.get(1).map_or("HEAD", |it| it.as_str())))
        }
        "checkout" | "switch" => {
            (vec![args.value("-B -C --force-create")?], Some(first.map_or("HEAD", Word::as_str)))
        }
        "update-ref" if args.has("-d") && args.operand(0).starts_with("refs/heads/") => {
            (vec![first?], None)
        }
        "reset" if args.has("--hard") && !listed("HEAD @", first?.as_str()) => {
            current = Word::new(git::branch(step, &git.repo()?)?);
            (vec![&current], Some(first?.literal()?))
        }
        _ => return None,
    };
    let repo = git.repo()?;
    let mut names = Vec::new();
    for word in branches {
        match word.literal() {
            Some(name) => names.push(name.trim_start_matches("refs/heads/").to_owned()),
            None => names.extend(listed_branches(step, &repo, word)),
        }
    }
    // A merge, push, tag or new branch earlier in the line gives the commits another holder.
    let keeps = |it: &Git, name: &String| {
        let names_it = it.args.operands.iter().any(|word| word.as_str().ends_with(name.as_str()));
        let holds = it.is("merge rebase push tag branch cherry-pick")
            && !it.args.has("-d -D --delete -f --abort");
        holds && (names_it || (git.is("reset") && it.is("push tag branch")))
    };
    names.retain(|name| !git::earlier(step, &repo).any(|it| keeps(&it, name)));
    let at_risk = orphans(step, &repo, names.first().map(|_| &names[..])?, target);
    unsaved::describe(at_risk, &format!("would drop commits that only {} holds", text::few(&names)))
}

/// The branches that `git branch | …` may be feeding to the command.
fn listed_branches(step: Step, repo: &Repo, word: &Word) -> Vec<String> {
    let is_picky = |it: Step| {
        let picks = it.is("grep") && !it.command.options("").has("-v");
        (picks || it.command.args.iter().any(|word| word.as_str().starts_with("--merged")))
            .then_some(())
    };
    if word.sources().next().is_none() || step.upstream(word, Step::piped_in, is_picky).is_some() {
        return Vec::new();
    }
    let all = step
        .facts
        .git(repo, &["for-each-ref", "--format=%(refname:short)", "refs/heads"])
        .unwrap_or_default();
    let current = git::branch(step, repo);
    all.lines()
        .filter(|name| !listed("main master", name) && Some(*name) != current.as_deref())
        .map(str::to_owned)
        .collect()
}

fn orphans(step: Step, repo: &Repo, branches: &[String], target: Option<&str>) -> unsaved::AtRisk {
    let mut args =
        vec!["log".to_owned(), "--format=\"%s\"".into(), "-100".into(), "--ignore-missing".into()];
    args.extend(branches.iter().map(|name| format!("refs/heads/{name}")));
    args.push("--not".into());
    args.extend(target.filter(|it| !it.starts_with('-')).map(str::to_owned));
    args.extend(branches.iter().map(|name| format!("--exclude={name}")));
    args.extend(["--branches", "--remotes", "--tags", "--"].map(String::from));
    match step.facts.git(repo, &args.iter().map(String::as_str).collect::<Vec<_>>()) {
        Err(GitError::Refused) => Ok(Vec::new()),
        answer => answer.map(|subjects| subjects.lines().map(str::to_owned).collect()),
    }
}
