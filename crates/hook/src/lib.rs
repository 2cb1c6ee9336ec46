//! Claude Code's formats: the events that a hook reads, the replies that it gives, the
//! settings files that register it, and the transcripts of past sessions.

mod event;
mod reply;
mod run;
pub mod settings;
pub mod transcript;

pub use event::{Edit, Event, EventError, Tool};
pub use reply::Reply;
pub use run::Hook;
