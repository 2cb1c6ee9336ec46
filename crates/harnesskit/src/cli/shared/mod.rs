//! What several commands use. They reach each module as `cli::NAME`.

// Talking to the user.
pub(super) mod consent;
mod diffs;
pub(super) mod help;
pub(super) mod output;
pub(super) mod pager;
pub(super) mod prompt;
pub(super) mod sandbox;

// Reading and wording values.
pub(super) mod agent_option;
pub(super) mod changes;
pub(super) mod describe;
pub(super) mod paths;
pub(super) mod when;

// Loading what is on record.
pub(super) mod history;
pub(super) mod project_history;
pub(super) mod rule_checks;
pub(super) mod turn_view;
