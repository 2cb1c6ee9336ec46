//! Setting HarnessKit up and taking it out again, without losing anything of the user's.

pub(crate) mod agents_md;
pub(crate) mod binaries;
pub(crate) mod change;
pub(crate) mod claude_md;
pub(crate) mod generated;
pub(crate) mod git_files;
pub(crate) mod health;
pub(crate) mod hook_file;
pub(crate) mod json;
pub(crate) mod marks;
pub(crate) mod minimal;
pub(crate) mod plan;
pub(crate) mod purge;
pub(crate) mod receipt;
pub(crate) mod registration;
pub(crate) mod revert;
