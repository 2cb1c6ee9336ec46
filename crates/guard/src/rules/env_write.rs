use harnesskit_shell::listed;

use super::{Hit, Rule, hit};
use crate::step::Step;
use crate::touch::{Op, Site, Touch};
use crate::zone::{self, Zone};

pub(super) const RULE: Rule = Rule {
    id: "env_write",
    covers: "Writing, moving or deleting `.env*` files, private keys and credential files.",
    passes: "`.env.example` and its kin, source files, files in temp folders, and copying the \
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
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let touch = step.touches().iter().find(|touch| harms(step, touch))?;
    let verb = if touch.op == Op::Write { "write to" } else { "remove" };
    hit(format!(
        "would {verb} {}, a file of secrets that git cannot restore",
        step.show(&touch.named)
    ))
}

fn harms(step: Step, touch: &Touch) -> bool {
    if !touch.changes_content() || touch.search.is_some() || !touch.is_secret(step) {
        return false;
    }
    if touch.site != Site::Here {
        return true;
    }
    let exists = step.facts.kind(&touch.path).is_some();
    let is_harmless = match (touch.op, exists) {
        (Op::Write, true) => touch.spares_existing || runs_only_if_missing(step, touch),
        (Op::Write, false) => touch.source.is_some(),
        (_, exists) => !exists,
    };
    !is_harmless && zone::of(step.facts, &touch.path) != Zone::Scratch
}

/// As in `[ -f .env ] || …`.
fn runs_only_if_missing(step: Step, touch: &Touch) -> bool {
    let Some((test, outcome)) =
        step.command.condition.map(|(index, outcome)| (step.line.step(index), outcome))
    else {
        return false;
    };
    let words = &test.command.args;
    let tests_it = |pair: &[harnesskit_shell::Word]| {
        listed("-f -e -s -r", pair[0].as_str()) && test.path(&pair[1]).as_ref() == Some(&touch.path)
    };
    test.is("test [")
        && words.windows(2).any(tests_it)
        && outcome == words.iter().any(|word| word == "!")
}
