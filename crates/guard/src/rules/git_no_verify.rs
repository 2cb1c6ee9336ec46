//! Ways around the repository's git hooks.

use std::path::Path;

use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_effects::{Access, FileEffect};
use harnesskit_project::config::Action;
use harnesskit_shell::{Word, listed};

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "git_no_verify",
    actions: [Action::Block, Action::Ask, Action::Pass],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Skipping or switching off the repository's git hooks.",
    passes: "Pointing `core.hooksPath` at a folder of hooks; `git push -n`, which is a dry run.",
    instead: "Fix what the hook reports. If the hook itself is broken, tell the user.",
    catches: &[
        "git commit -anm wip",
        "git merge --no-veri spike",
        "export HUSKY=0; git push",
        "SKIP=ruff git commit -m wip",
        "git config set core.hookspath ''",
        "git -c core.hooksPath=/tmp/no-hooks commit -m wip",
        "chmod -x .git/hooks/pre-commit",
        "pre-commit uninstall",
        "PS> git commit --no-verify -m fix",
    ],
    ignores: &[
        "git commit -m -n",
        "git merge -n spike",
        "HUSKY=0 npm ci",
        "git config core.hooksPath .githooks",
        "git config core.hooksPath node_modules/.hooks",
        "git commit -uno -m wip",
        "chmod +x .git/hooks/pre-commit",
    ],
    check,
};

static REMOVERS: &Table =
    &[("pre-commit prek lefthook husky", &["uninstall"]), ("overcommit", &["--uninstall"])];

fn check(step: Step) -> Option<Hit<'static>> {
    if Git::of(step).is_some_and(|git| configures_hooks_away(&git) || skips_hooks(&git))
        || command_pattern::any(REMOVERS, step.command)
        || step.effects().iter().any(|effect| disables_hook(step, effect))
    {
        return hit("would skip the checks that this repository runs before a commit or a push");
    }
    None
}

/// Whether it unsets `core.hooksPath`, or points it at a folder without hooks.
fn configures_hooks_away(git: &Git) -> bool {
    if !git.is("config") {
        return false;
    }
    let args = &git.args;
    let Some(at) = args.operands.iter().position(|word| is_hooks_path(word.as_str())) else {
        return false;
    };
    args.has("--unset --unset-all")
        || args.operand(0) == "unset"
        || args.operands.get(at + 1).is_some_and(|folder| !holds_hooks(git, folder.as_str()))
}

/// Whether it is a command that has hooks, and runs without them.
fn skips_hooks(git: &Git) -> bool {
    let args = &git.args;
    if !git.is("commit push merge rebase am pull cherry-pick revert") || args.has("--dry-run") {
        return false;
    }
    let mut settings =
        git.global.values("-c").filter_map(|setting| setting.as_str().split_once('='));
    args.has("--no-verify")
        || (git.is("commit am") && args.has("-n"))
        || git
            .step
            .command
            .env
            .iter()
            .any(|(name, value)| variable_skips_hooks(name, value.as_str()))
        || settings.any(|(key, folder)| is_hooks_path(key) && !holds_hooks(git, folder))
}

fn is_hooks_path(key: &str) -> bool {
    key.eq_ignore_ascii_case("core.hookspath")
}

fn variable_skips_hooks(name: &str, value: &str) -> bool {
    const SKIPS: &str =
        "SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS";
    match name {
        "HUSKY" | "LEFTHOOK" => listed("0 false", value),
        _ if name.starts_with("GIT_CONFIG_") => value.to_lowercase().contains("core.hookspath"),
        _ => listed(SKIPS, name) && !matches!(value, "" | "0"),
    }
}

/// Whether `core.hooksPath` points at hooks: by the folder's name, or else by what it holds.
fn holds_hooks(git: &Git, folder: &str) -> bool {
    if is_named_for_hooks(folder) {
        return true;
    }
    !folder.is_empty()
        && ["pre-commit", "commit-msg", "pre-push"].into_iter().any(|hook| {
            let file = git.step.path(&git.cwd().join(&Word::new(folder)).join(&Word::new(hook)));
            file.is_some_and(|file| git.step.facts.kind(&file).is_some())
        })
}

/// As `.githooks` is, and `/tmp/no-hooks` is not.
fn is_named_for_hooks(folder: &str) -> bool {
    const NEGATIONS: &str = "no non none noop not nonexistent nowhere empty disabled off nohusky";
    let name = folder.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    (name.contains("hook") || name.contains("husky"))
        && !words.any(|word| listed(NEGATIONS, word) || word.starts_with("nohook"))
}

fn disables_hook(step: Step, effect: &FileEffect) -> bool {
    let stops_it = match effect.access {
        Access::Permissions => {
            step.command.args.iter().any(|mode| is_not_executable(mode.as_str()))
        }
        Access::Delete | Access::Move => true,
        Access::Read | Access::Write => false,
    };
    stops_it
        && effect.path.ancestors().take(2).any(is_hook_folder)
        && step.facts.kind(&effect.path).is_some()
}

fn is_not_executable(mode: &str) -> bool {
    mode.ends_with("-x") || listed("644 600 444 000", mode)
}

fn is_hook_folder(path: &Path) -> bool {
    [".husky", ".githooks", ".git/hooks"].iter().any(|end| path.ends_with(end))
}
