//! Damage to `.git`, and commands that erase history.

use std::path::Path;

use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_project::config::Action;
use harnesskit_shell::listed;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};

pub(super) const RULE: Rule = Rule {
    id: "git_dir_write",
    actions: [Action::Block, Action::Block, Action::Block],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Writing or deleting in `.git`, expiring the reflog, pruning unreachable objects now, \
        and rewriting all history.",
    passes: "Removing a stale lock file; adding to `.git/info/exclude`; reading `.git`; the `.git` of a clone made on the same line.",
    instead: "Use the git command for the job, such as `git config`, or ask the user to do it.",
    catches: &[
        "rm -rf .git",
        "echo x >> .git/config",
        "mv .git /tmp/old",
        "find . -type f -delete",
        "git reflog expire --expire-unreachable=now --all",
        "git gc --prune=all",
        "git -c gc.pruneExpire=now gc",
        "git prune",
        "git filter-repo --path src",
        "Write .git/hooks/pre-push <<< exit 0",
        "PS> Remove-Item .git -Recurse -Force",
    ],
    ignores: &[
        "rm .git/index.lock",
        "find .git -name '*.lock' -delete",
        "cp .git/config /tmp/config",
        "echo scratch/ >> .git/info/exclude",
        "git gc --prune=2.weeks.ago",
        "git prune -n",
        "git filter-repo --analyze",
        "git clone ../origin.git kit && rm -rf kit/.git",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    if let Some(effect) = step.effects().iter().find(|effect| damages(step, effect)) {
        return hit(format!(
            "would change git's own files in {}, which hold the whole history",
            step.show(&effect.path)
        ));
    }
    let git = Git::of(step);
    let rewrites = step.is("git-filter-repo bfg")
        || git.as_ref().is_some_and(|git| git.is("filter-branch filter-repo"));
    if !(rewrites || git.as_ref().is_some_and(erases_lost_commits))
        || step.command.options("").has("--dry-run --analyze --help --version")
    {
        return None;
    }
    let repo = git.and_then(|git| step.path(&git.cwd()));
    if repo.is_some_and(|folder| location::of(step.facts, &folder) == Location::Scratch) {
        return None;
    }
    let loss = if rewrites {
        "would rewrite every commit"
    } else {
        "would erase the records that git recovers lost commits from"
    };
    hit_with_advice(
        loss,
        "Leave it to the user, who should make a backup first with `git clone --mirror`.",
    )
}

/// Whether it expires the reflog, or prunes unreachable objects, at once.
fn erases_lost_commits(git: &Git) -> bool {
    let args = &git.args;
    let is_now = |value: &str| listed("now all 0", value) || value.starts_with("0.");
    let sets_now = |option: &str| args.values(option).any(|value| is_now(value.as_str()));
    let expires = git
        .global
        .values("-c")
        .filter_map(|setting| setting.as_str().split_once('='))
        .any(|(key, value)| key.to_lowercase().contains("expire") && is_now(value));
    match git.verb {
        "reflog" => {
            !args.has("-n")
                && (listed("delete drop", args.operand(0))
                    || (args.operand(0) == "expire"
                        && (expires || sets_now("--expire --expire-unreachable"))))
        }
        "gc" => expires || sets_now("--prune"),
        "prune" => !args.has("-n") && (!args.has("--expire") || sets_now("--expire")),
        _ => false,
    }
}

fn damages(step: Step, effect: &FileEffect) -> bool {
    if effect.site != Site::Here
        || !(effect.changes_content() || (effect.access == Access::Permissions && effect.recursive))
    {
        return false;
    }
    let Some(dot_git) = effect.path.ancestors().find(|path| names::file_name(path) == ".git")
    else {
        // Deleting the project's root is another rule's matter; a search from there is ours.
        return search_deletes_git_files(step, effect);
    };
    let is_lock = |name: &String| name.ends_with(".lock");
    let only_locks = match &effect.search {
        Some(search) => !search.names().is_empty() && search.names().iter().all(is_lock),
        None => is_lock(&names::file_name(&effect.path)),
    };
    let checkout = dot_git.parent().unwrap_or(Path::new("/"));
    let is_real = checkout == step.facts.project().root || step.facts.kind(dot_git).is_some();
    // No git command adds a line to this list.
    let adds_exclude = effect.path == dot_git.join("info/exclude")
        && (effect.appends || step.file_tool().is_some());
    is_real
        && !adds_exclude
        && !(effect.access == Access::Delete && only_locks)
        && location::of(step.facts, dot_git) != Location::Scratch
}

fn search_deletes_git_files(step: Step, effect: &FileEffect) -> bool {
    let Some(repo) = &step.facts.project().repo else { return false };
    effect.search.is_some()
        && effect.access == Access::Delete
        && ["HEAD", "index", "config"]
            .iter()
            .any(|name| effect.reaches(&repo.common_dir.join(name)))
}
