//! Where secrets are kept, and what a command would show of them.

pub(crate) mod search;
pub(crate) mod settings;
pub(crate) mod stores;
