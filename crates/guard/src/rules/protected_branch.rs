//! Direct changes to a branch that the config protects.

use harnesskit_base::git::Repo;
use harnesskit_base::patterns;
use harnesskit_effects::command_pattern;
use harnesskit_effects::git::{self, Git};
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};

pub(super) const RULE: Rule = Rule {
    id: "protected_branch",
    actions: [Action::Block, Action::Block, Action::Block],
    basis: Basis::Repository,
    is_beyond_undo: false,
    covers: "A commit, cherry-pick, revert or rebase on a branch that `protectedBranches` lists; \
        pushing another branch onto one; merging a pull request past its checks with `--admin`, which is \
        asked about where no branch is listed.",
    passes: "Merges and the commit that ends one, pushing the branch itself, `--abort`, and other repositories.",
    instead: "Start a branch with `git switch -c NAME`, and work there.",
    catches: &[
        "[on-main] git commit -m fix",
        "[on-main] git switch -c fix || git commit -m fix",
        "[on-main] git checkout README.md && git revert HEAD",
        "[on-main] git switch feature && git rebase feature main",
        "[on-main] git switch -c fix && git switch main && git cherry-pick fix",
        "[on-main] git push origin feature:main",
        "[on-main] git switch feature && git push origin HEAD:refs/heads/main",
        "[on-main] gh pr merge 7 --squash --admin",
        "gh pr merge 7 --admin",
        "[on-main] PS> git commit -m fix",
    ],
    ignores: &[
        "[on-main] git switch -c fix; git commit -m fix",
        "[on-main] git -C ../app-wip commit -m fix",
        "[on-main] git rebase --abort",
        "[on-main] git merge feature && git push origin HEAD:main",
        "[on-main] gh pr merge 7 --squash",
        "[on-main] git merge --no-commit feature && git commit --no-edit",
        "git commit -m fix",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let config = step.line.config;
    let has_branches = config.protected_branches().next().is_some();
    if step.is("gh") && command_pattern::fits("pr merge --admin", step.command) {
        let loss = "would merge past the checks that protect the branch";
        let instead = "Wait for the checks and the review, or ask the user to merge it.";
        let ceiling = if has_branches { Action::Block } else { Action::Ask };
        return Some(Hit { ceiling, ..Hit::new(loss.into(), instead) });
    }
    if !has_branches {
        return None;
    }
    let git = Git::of(step).filter(|git| git.is("commit cherry-pick revert rebase am push"))?;
    let only_stages = git.is("cherry-pick revert") && git.args.has("-n --no-commit");
    if only_stages || git.args.has("--abort --quit --skip --dry-run") {
        return None;
    }
    let repo = git.repo()?;
    let own = step.facts.repo(&step.facts.project().root)?;
    if own.common_dir != repo.common_dir {
        return None;
    }
    if git.is("push") {
        return pushed_onto(&git, &repo);
    }
    if git.is("commit") && is_in_merge(step, &repo) {
        return None;
    }
    let branch = match git.args.operands[..] {
        [_, rebased] if git.is("rebase") => rebased.as_str().to_owned(),
        _ => git::branch(step, &repo)?,
    };
    if is_protected(step, &branch) {
        return hit(format!("would change the protected branch {branch} directly"));
    }
    None
}

fn is_protected(step: Step, branch: &str) -> bool {
    step.line.config.protected_branches().any(|glob| patterns::matches(glob, branch))
}

/// Whether a merge waits for its commit by the time the step runs.
fn is_in_merge(step: Step, repo: &Repo) -> bool {
    step.facts.is_merging(repo)
        || git::earlier(step, repo)
            .any(|earlier| earlier.is("merge") && earlier.args.has("--no-commit --squash"))
}

fn pushed_onto(git: &Git, repo: &Repo) -> Option<Hit<'static>> {
    if git.args.has("-n") {
        return None;
    }
    for spec in git.args.operands.iter().skip(1) {
        let Some((from, onto)) = spec.as_str().trim_start_matches('+').split_once(':') else {
            continue;
        };
        let onto = onto.trim_start_matches("refs/heads/");
        if !is_protected(git.step, onto) {
            continue;
        }
        let from = match from.trim_start_matches("refs/heads/") {
            "HEAD" | "@" => git::branch(git.step, repo).unwrap_or("HEAD".into()),
            name => name.to_owned(),
        };
        // With no source it deletes the branch, which is `git_push_force`.
        if !from.is_empty() && from != onto {
            return hit_with_advice(
                format!("would put {from} straight onto the protected branch {onto}"),
                "Push the branch under its own name, and open a pull request.",
            );
        }
    }
    None
}
