//! Pushes that overwrite or delete commits on a remote.

use harnesskit_base::git::Repo;
use harnesskit_base::patterns;
use harnesskit_effects::git::{self, Git};
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::listed;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};

pub(super) const RULE: Rule = Rule {
    id: "git_push_force",
    actions: [Action::Block, Action::Block, Action::Warn],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "A push with `--force`, `+ref` or `--mirror`; deleting, or pushing with a lease to, the \
        default branch or a protected one.",
    passes: "A lease push to another branch, deleting another branch, and dry runs.",
    instead: "Pull and rebase, then push plainly. On a branch of your own, use `--force-with-lease`.",
    catches: &[
        "git push origin feature -vf",
        "git push origin +HEAD:feature",
        "git push --mirr",
        "git push -d origin refs/heads/main",
        "git push --force-with-lease origin HEAD:main",
        "git switch main && git push --force-with-lease",
        "git push --prune origin 'refs/heads/*:refs/heads/*'",
        "PS> & git push --force origin main",
    ],
    ignores: &[
        "git push --force-with-lease --force-if-includes",
        "git push --force-with-lease origin main:feature",
        "git push origin :done",
        "git push --force --dry-run",
        "git push -o ci.skip origin main",
        "PS> Write-Host 'git push --force origin main'",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let git = Git::of(step).filter(|git| git.is("push") && !git.args.has("-n --dry-run"))?;
    let args = &git.args;
    let specs: Vec<&str> = args.operands.iter().skip(1).map(|word| word.as_str()).collect();
    if args.has("-f --force --mirror --prune") || specs.iter().any(|spec| spec.starts_with('+')) {
        return hit("would overwrite commits on the remote, other people's too");
    }
    let has_lease = args.has("--force-with-lease");
    let deletes = |spec: &str| args.has("-d --delete") || spec.starts_with(':');
    let mut at_stake = if specs.is_empty() { vec!["HEAD"] } else { specs };
    at_stake.retain(|spec| has_lease || deletes(spec));
    if at_stake.is_empty() {
        return None;
    }
    let repo = git.repo();
    for spec in at_stake {
        if let Some(branch) = pushed_branch(&git, repo.as_ref(), spec)
            && is_shared(&git, repo.as_ref(), &branch)
        {
            let verb = if deletes(spec) { "delete" } else { "rewrite" };
            return hit_with_advice(
                format!("would {verb} the shared branch {branch} on the remote"),
                "Push to a branch of your own and open a pull request.",
            );
        }
    }
    None
}

/// The branch on the remote that a refspec changes. `main` stands for all of them.
fn pushed_branch(git: &Git, repo: Option<&Repo>, spec: &str) -> Option<String> {
    if git.args.has("--all --branches") {
        return Some("main".to_owned());
    }
    match spec.rsplit(':').next()?.trim_start_matches("refs/heads/") {
        "HEAD" | "@" => git::branch(git.step, repo?),
        name => Some(name.to_owned()),
    }
}

fn is_shared(git: &Git, repo: Option<&Repo>, branch: &str) -> bool {
    let step = git.step;
    let remote = match git.args.operand(0) {
        "" => "origin",
        name => name,
    };
    listed("main master", branch)
        || repo.and_then(|repo| step.facts.default_branch(repo, remote)).as_deref() == Some(branch)
        || step.line.config.protected_branches().any(|glob| patterns::matches(glob, branch))
}
