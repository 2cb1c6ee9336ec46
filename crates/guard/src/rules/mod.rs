//! The built-in rules, one file each.

mod database_destroy;
mod disk_destroy;
mod env_write;
#[cfg(test)]
mod examples;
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
mod process_kill;
mod protected_branch;
mod remote_delete;
mod remote_exec;
mod remote_write;
mod rm_rf_dangerous;
mod rule;
mod secret_read;
mod secret_write;
mod sudo;
mod test_skip;
mod unanalysed;
mod unsaved_delete;

pub(crate) use rule::Hit;
pub use rule::{Basis, Rule};
pub(crate) use unanalysed::RULE as UNANALYSED;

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
    process_kill::RULE,
    secret_write::RULE,
    remote_delete::RULE,
    remote_write::RULE,
];
