//! What a call does. It is worked out once, and the rules, the snapshots and the log all use it.

pub(crate) mod bounds;
pub(crate) mod database;
mod file;
mod find;
mod footprint;
mod intent;
mod listing;
mod programs;
mod read_only;
mod resolve;
mod sql;
mod summary;
pub(crate) mod test_run;
mod test_selection;

pub(crate) use file::{Access, FileEffect, Site};
pub use footprint::{Footprint, Reach};
pub use intent::{Intent, Purpose};
pub(crate) use programs::IN_PLACE_EDITORS;
pub(crate) use read_only::only_reads;
pub(crate) use resolve::Template;
pub use summary::{of_record, of_text, summarize, written_files};
pub use test_selection::test_selection;
