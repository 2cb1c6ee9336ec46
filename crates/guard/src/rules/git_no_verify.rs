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
    let skips = Git::of(step).is_some_and(|git| skips(&git))
        || command_pattern::any(REMOVERS, step.command)
        || step.effects().iter().any(|effect| disables(step, effect));
    skips.then_some(())?;
    hit("would skip the checks that this repository runs before a commit or a push")
}

fn skips(git: &Git) -> bool {
    let (args, command) = (&git.args, git.step.command);
    let holds_no_hooks = |folder: &str| !holds_hooks(git, folder);
    if git.is("config") {
        let Some(at) =
            args.operands.iter().position(|it| it.as_str().eq_ignore_ascii_case("core.hookspath"))
        else {
            return false;
        };
        let unsets = args.has("--unset --unset-all") || args.operand(0) == "unset";
        return unsets
            || args.operands.get(at + 1).is_some_and(|folder| holds_no_hooks(folder.as_str()));
    }
    let redirects = |setting: &str| {
        let (key, folder) = setting.split_once('=').unwrap_or_default();
        key.eq_ignore_ascii_case("core.hookspath") && holds_no_hooks(folder)
    };
    let by_variable = command.env.iter().any(|(name, value)| match name.as_str() {
        "HUSKY" | "LEFTHOOK" => listed("0 false", value.as_str()),
        _ if name.starts_with("GIT_CONFIG_") => {
            value.as_str().to_lowercase().contains("core.hookspath")
        }
        _ => {
            listed(
                "SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS",
                name,
            ) && value != ""
                && value != "0"
        }
    });
    git.is("commit push merge rebase am pull cherry-pick revert")
        && !args.has("--dry-run")
        && (args.has("--no-verify")
            || (git.is("commit am") && args.has("-n"))
            || by_variable
            || git.global.values("-c").any(|it| redirects(it.as_str())))
}

/// Whether `core.hooksPath` points at hooks: by what the folder holds, or else by its name.
fn holds_hooks(git: &Git, folder: &str) -> bool {
    const HOOKS: &[&str] = &["pre-commit", "commit-msg", "pre-push"];
    const NEGATIONS: &[&str] =
        &["no", "non", "none", "noop", "not", "nonexistent", "nowhere", "empty", "disabled", "off"];
    let has = |hook: &&str| {
        let file = git.step.path(&git.cwd().join(&Word::new(folder)).join(&Word::new(*hook)));
        file.is_some_and(|file| git.step.facts.kind(&file).is_some())
    };
    let name = folder.to_lowercase();
    let words = || name.split(|c: char| !c.is_alphanumeric());
    let names_hooks = |word: &str| word.contains("hook") || word.contains("husky");
    let denies =
        |word: &str| NEGATIONS.contains(&word) || word.starts_with("nohook") || word == "nohusky";
    (words().any(names_hooks) && !words().any(denies))
        || (!folder.is_empty() && HOOKS.iter().any(has))
}

fn disables(step: Step, effect: &FileEffect) -> bool {
    let stops_it =
        match effect.access {
            Access::Permissions => step.command.args.iter().any(|mode| {
                mode.as_str().ends_with("-x") || listed("644 600 444 000", mode.as_str())
            }),
            access => matches!(access, Access::Delete | Access::Move),
        };
    let is_hook_folder = |path: &std::path::Path| {
        [".husky", ".githooks", ".git/hooks"].iter().any(|end| path.ends_with(end))
    };
    stops_it
        && effect.path.ancestors().take(2).any(is_hook_folder)
        && step.facts.kind(&effect.path).is_some()
}
