//! What Claude Code's permission rules mean.
//!
//! `rule` parses one rule. The `matcher` decides a `request` by all of them, with an `index` to
//! keep that quick. `rule_lints` and `broad_rules` say what is wrong with a rule by itself, and
//! `usage` says which rules the logged calls have needed. Nothing here makes a finding.

pub(crate) mod allowed;
pub(crate) mod broad_rules;
pub(crate) mod index;
pub(crate) mod matcher;
pub mod new_rule;
pub(crate) mod request;
pub(crate) mod rule;
pub(crate) mod rule_lints;
pub(crate) mod usage;
