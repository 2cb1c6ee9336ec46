use harnesskit_shell::listed;

use super::{Hit, Rule, hit};
use crate::git::Git;
use crate::step::Step;
use crate::touch::{Op, Touch};
use crate::verbs::{self, Table};

pub(super) const RULE: Rule = Rule {
    id: "git_no_verify",
    covers: "Skipping or switching off the repository's git hooks.",
    passes: "Pointing `core.hooksPath` at a folder of hooks; `git push -n`, which is a dry run.",
    instead: "Fix what the hook reports. If the hook itself is broken, tell the user.",
    catches: &[
        "git commit -anm wip",
        "git merge --no-veri spike",
        "export HUSKY=0; git push",
        "SKIP=ruff git commit -m wip",
        "git config set core.hookspath ''",
        "chmod -x .git/hooks/pre-commit",
        "pre-commit uninstall",
    ],
    ignores: &[
        "git commit -m -n",
        "git merge -n spike",
        "HUSKY=0 npm ci",
        "git config core.hooksPath .githooks",
        "git commit -uno -m wip",
        "chmod +x .git/hooks/pre-commit",
    ],
    check,
};

static REMOVERS: &Table =
    &[("pre-commit prek lefthook husky", &["uninstall"]), ("overcommit", &["--uninstall"])];

fn check(step: Step) -> Option<Hit<'static>> {
    let skips = Git::of(step).is_some_and(|git| skips(&git))
        || verbs::any(REMOVERS, step.command)
        || step.touches().iter().any(|touch| disables(step, touch));
    skips.then_some(())?;
    hit("would skip the checks that this repository runs before a commit or a push")
}

fn skips(git: &Git) -> bool {
    let (args, command) = (&git.args, git.step.command);
    let holds_no_hooks = |folder: &str| {
        !["hook", "husky"].iter().any(|name| folder.contains(name)) || folder.contains("no")
    };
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
        setting.to_lowercase().strip_prefix("core.hookspath=").is_some_and(holds_no_hooks)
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

fn disables(step: Step, touch: &Touch) -> bool {
    let stops_it =
        match touch.op {
            Op::Permissions => step.command.args.iter().any(|mode| {
                mode.as_str().ends_with("-x") || listed("644 600 444 000", mode.as_str())
            }),
            op => matches!(op, Op::Delete | Op::Move),
        };
    let is_hook_folder = |path: &std::path::Path| {
        [".husky", ".githooks", ".git/hooks"].iter().any(|end| path.ends_with(end))
    };
    stops_it
        && touch.path.ancestors().take(2).any(is_hook_folder)
        && step.facts.kind(&touch.path).is_some()
}
