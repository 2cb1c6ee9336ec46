//! Changes to env files, private keys and credential files.

use std::path::Path;

use harnesskit_base::{env_file, text};
use harnesskit_effects::facts::UsersPart;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_project::config::Action;
use harnesskit_shell::{Word, listed};

use super::rule::{Basis, Hit, Rule, hit};
use crate::unsaved;

pub(super) const RULE: Rule = Rule {
    id: "env_write",
    actions: [Action::Block, Action::Block, Action::Warn],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Changing or removing a value in a `.env*` file. Writing, moving or deleting private keys and credential files.",
    passes: "A new env file, added keys, a value for a key that had none, and what this turn has made. \
        `.env.example` and its kin, a `.env.test` or `.env.development` that git tracks, source files, and files in temp folders.",
    instead: "Put the variable's name in `.env.example`, and ask the user to fill in the real file.",
    catches: &[
        "echo A=2 >> .env",
        "echo B=1 > .env",
        "sed -i 's/^A=.*/A=2/' .env",
        "rm .env*",
        "cp .env.example .env",
        "mv certs/server.key /tmp/",
        "perl -pi -e 's/1/2/' .env",
        "curl -o .env https://example.com/env",
        "echo x > ~/.npmrc",
        "node -e \"require('fs').writeFileSync('.env', '')\"",
        "Write .env <<< A=",
        "Write certs/new.key <<< secret",
        "PS> 'A=2' | Out-File .env",
    ],
    ignores: &[
        "cp .env.example .env.local",
        "Write .env.local <<< A=1",
        "echo PORT=3000 >> .env",
        "echo \"KEY=$(openssl rand -hex 16)\" >> .env",
        "sed -i '$a PORT=3000' .env",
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
    let file = step.show(&effect.named);
    if effect.access != Access::Write {
        return hit(format!("would remove {file}, a file of secrets"));
    }
    match changed_keys(step, effect) {
        Some(keys) => hit(format!("would drop the value of {} from {file}", text::few(&keys))),
        None => hit(format!("would write to {file}, a file of secrets")),
    }
}

fn harms(step: Step, effect: &FileEffect) -> bool {
    if !effect.changes_content() || effect.search.is_some() || !effect.is_secret(step.facts) {
        return false;
    }
    if effect.site != Site::Here {
        return true;
    }
    let exists = step.facts.kind(&effect.path).is_some();
    let is_harmless = if effect.access != Access::Write {
        !exists
    } else if exists {
        effect.spares_existing
            || runs_only_if_missing(step, effect)
            || changed_keys(step, effect).is_some_and(|keys| keys.is_empty())
    } else {
        effect.source.is_some() || is_env(effect)
    };
    !is_harmless
        && location::of(step.facts, &effect.path) != Location::Scratch
        && !holds_shared_defaults(step, &effect.path)
        && !unsaved::is_scratch(step, &effect.path)
}

fn is_env(effect: &FileEffect) -> bool {
    names::is_env(&names::file_name(&effect.named))
}

/// The keys whose values a write to an env file changes or removes, if that can be told.
fn changed_keys(step: Step, effect: &FileEffect) -> Option<Vec<String>> {
    if !is_env(effect) {
        return None;
    }
    let mut before = step.facts.read(&effect.path)?;
    for earlier in step.earlier() {
        for own in earlier.effects().iter().filter(|own| own.path == effect.path && own.appends) {
            before += &appended(earlier, own);
        }
    }

    let after = match &effect.edit {
        // Without a last line break, what is added runs into the last value.
        _ if effect.appends => Some(before.clone() + &appended(step, effect)),
        Some(edit) => edit.applied_to(&before),
        None => copied(step, effect),
    };
    let after = match after {
        Some(after) => after,
        None if step.is("sed") => {
            env_file::after_sed(&before, step.command.args.iter().map(Word::as_str))?
        }
        None => return None,
    };
    let mut keys = env_file::changed_keys(&before, &after);
    // What this turn has added, it may change or take out again.
    if !keys.is_empty()
        && let Some(UsersPart::Text(users)) = step.facts.users_part(&effect.path)
    {
        let users_keys = env_file::changed_keys(&users, &after);
        keys.retain(|key| users_keys.contains(key));
    }
    Some(keys)
}

fn copied(step: Step, effect: &FileEffect) -> Option<String> {
    step.facts.read(effect.source.as_ref()?)
}

fn appended(step: Step, effect: &FileEffect) -> String {
    let spelt = effect.edit.as_ref().map(|edit| edit.new_text().to_owned());
    spelt.or_else(|| copied(step, effect)).unwrap_or_else(|| words_of(step))
}

/// What a line may add where a part of it is only known when it runs, as in `echo "KEY=$(…)"`.
fn words_of(step: Step) -> String {
    let redirected = step.command.redirects.iter().filter_map(|redirect| redirect.text.as_ref());
    let words: Vec<&str> = redirected.chain(&step.command.stdin).map(Word::as_str).collect();
    words.join("\n")
}

/// Whether it is a file of settings for tests or development that the project has put into git.
fn holds_shared_defaults(step: Step, file: &Path) -> bool {
    const STAGES: &str = ".env.test .env.testing .env.e2e .env.ci .env.dev .env.development";
    if !listed(STAGES, &names::file_name(file)) {
        return false;
    }
    let args = ["ls-files", "--error-unmatch", "--", &file.to_string_lossy()];
    step.facts.repo(file).is_some_and(|repo| step.facts.git(&repo, &args).is_ok())
}

/// As in `[ -f .env ] || …`.
fn runs_only_if_missing(step: Step, effect: &FileEffect) -> bool {
    let Some(condition) = step.command.condition else { return false };
    let test = step.line.step(condition.test);
    let words = &test.command.args;
    let tests_existence = test.is("test [")
        && words.windows(2).any(|pair| {
            listed("-f -e -s -r", pair[0].as_str())
                && test.path(&pair[1]).as_ref() == Some(&effect.path)
        });
    let is_negated = words.iter().any(|word| word == "!");
    tests_existence && condition.needs_success == is_negated
}
