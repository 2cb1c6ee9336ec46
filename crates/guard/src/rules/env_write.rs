use std::path::Path;

use harnesskit_project::config::Action;
use harnesskit_project::git::Repo;
use harnesskit_shell::listed;

use super::rule::{Basis, Hit, Rule, hit};
use crate::effects::{Access, FileEffect, Site};
use crate::line::Step;
use crate::paths::location::{self, Location};
use crate::paths::names;

pub(super) const RULE: Rule = Rule {
    id: "env_write",
    actions: [Action::Block, Action::Block, Action::Warn],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Writing, moving or deleting `.env*` files, private keys and credential files.",
    passes: "`.env.example` and its kin, a `.env.test` or `.env.development` that git tracks, source files, files in temp folders, and copying the \
        example to a `.env` that is missing.",
    instead: "Put the variable's name in `.env.example`, and ask the user to fill in the real file.",
    catches: &[
        "echo A=1 >> .env",
        "rm .env*",
        "cp .env.example .env",
        "mv certs/server.key /tmp/",
        "perl -pi -e 's/1/2/' .env",
        "curl -o .env.local https://example.com/env",
        "echo x > ~/.npmrc",
        "node -e \"require('fs').writeFileSync('.env', '')\"",
        "Write .ENV.local <<< A=1",
        "PS> 'A=2' | Out-File .env",
    ],
    ignores: &[
        "cp .env.example .env.local",
        "cp -n .env.example .env",
        "[ -f .env ] || cp .env.example .env",
        "if [[ ! -e .env ]]; then echo A=1 > .env; fi",
        "cp .env .env.backup",
        "chmod 600 .env",
        "echo A=1 > /tmp/run/.env",
        "echo save-exact=true >> .npmrc",
        "Write .env.sample <<< A=",
        "PS> Add-Content .env.example 'B='",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let effect = step.effects().iter().find(|effect| harms(step, effect))?;
    let verb = if effect.access == Access::Write { "write to" } else { "remove" };
    hit(format!(
        "would {verb} {}, a file of secrets that git cannot restore",
        step.show(&effect.named)
    ))
}

fn harms(step: Step, effect: &FileEffect) -> bool {
    if !effect.changes_content() || effect.search.is_some() || !effect.is_secret(step.facts) {
        return false;
    }
    if effect.site != Site::Here {
        return true;
    }
    let exists = step.facts.kind(&effect.path).is_some();
    let is_harmless = match (effect.access, exists) {
        (Access::Write, true) => effect.spares_existing || runs_only_if_missing(step, effect),
        (Access::Write, false) => effect.source.is_some(),
        (_, exists) => !exists,
    };
    !is_harmless
        && location::of(step.facts, &effect.path) != Location::Scratch
        && !holds_shared_defaults(step, &effect.path)
}

/// Whether it is a file of settings for tests or development that the project has put into git.
fn holds_shared_defaults(step: Step, file: &Path) -> bool {
    const STAGES: &str = ".env.test .env.testing .env.e2e .env.ci .env.dev .env.development";
    let is_tracked = |repo: Repo| {
        let args = ["ls-files", "--error-unmatch", "--", &file.to_string_lossy()];
        step.facts.git(&repo, &args).is_ok()
    };
    listed(STAGES, &names::file_name(file)) && step.facts.repo(file).is_some_and(is_tracked)
}

/// As in `[ -f .env ] || …`.
fn runs_only_if_missing(step: Step, effect: &FileEffect) -> bool {
    let Some((test, outcome)) =
        step.command.condition.map(|(index, outcome)| (step.line.step(index), outcome))
    else {
        return false;
    };
    let words = &test.command.args;
    let tests_it = |pair: &[harnesskit_shell::Word]| {
        listed("-f -e -s -r", pair[0].as_str())
            && test.path(&pair[1]).as_ref() == Some(&effect.path)
    };
    test.is("test [")
        && words.windows(2).any(tests_it)
        && outcome == words.iter().any(|word| word == "!")
}
