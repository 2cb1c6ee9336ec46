//! Claude Code's formats: the events that a hook reads, the replies that it gives, and the
//! settings files that register it.

mod event;
mod reply;
mod run;
pub mod settings;

pub use event::{Edit, Event, EventError, Tool};
pub use reply::Reply;
pub use run::Hook;
