//! The built-in rules, one file each.

mod database_destroy;
mod disk_destroy;
mod env_write;
mod feature_unproven;
mod git_dir_write;
mod git_no_verify;
mod git_push_force;
mod git_reset_hard;
mod harness_tamper;
mod ignored_read;
mod infra_destroy;
mod npm_publish;
mod other_session;
mod protected_branch;
mod remote_exec;
mod rm_rf_dangerous;
mod secret_read;
mod sudo;
mod test_skip;
pub(crate) mod unanalysed;
mod unsaved_delete;

use crate::step::Step;

/// Every built-in rule. Among equally strict matches, the earlier one speaks.
pub static RULES: &[Rule] = &[
    sudo::RULE,
    rm_rf_dangerous::RULE,
    git_dir_write::RULE,
    env_write::RULE,
    git_push_force::RULE,
    git_reset_hard::RULE,
    npm_publish::RULE,
    test_skip::RULE,
    unsaved_delete::RULE,
    secret_read::RULE,
    git_no_verify::RULE,
    remote_exec::RULE,
    disk_destroy::RULE,
    database_destroy::RULE,
    infra_destroy::RULE,
    protected_branch::RULE,
    harness_tamper::RULE,
    unanalysed::RULE,
    ignored_read::RULE,
    other_session::RULE,
    feature_unproven::RULE,
];

/// A built-in rule: what it is for, its examples and its check.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub covers: &'static str,
    /// What looks alike but is let through.
    pub passes: &'static str,
    /// The safer route.
    pub instead: &'static str,
    /// Calls that must match, in the repository that `docs/rules.md` describes.
    pub catches: &'static [&'static str],
    /// Near misses that must not.
    pub ignores: &'static [&'static str],
    pub(crate) check: fn(Step) -> Option<Hit<'static>>,
}

/// What a rule saw.
pub(crate) struct Hit<'a> {
    /// Completes a sentence whose subject is the command.
    pub(crate) loss: String,
    /// Empty where the rule's usual advice holds.
    pub(crate) instead: &'a str,
}

fn hit(loss: impl Into<String>) -> Option<Hit<'static>> {
    Some(Hit { loss: loss.into(), instead: "" })
}
