//! What a step does to which files.
//!
//! `by_program` and `transfer` know which words of a command name files, and make a [`Template`] for
//! them. `resolve` turns a template and a word into [`FileEffect`]s. A word that is another command's
//! output goes through `listing`, which restates that command as a `find` expression.

mod by_program;
mod effect;
mod find;
mod listing;
mod resolve;
mod transfer;

pub use by_program::IN_PLACE_EDITORS;
pub use effect::{Access, FileEffect, Site};
pub use resolve::Template;
