//! The types that a caller gives and gets. They are the same for every dialect.

mod args;
mod caller;
mod command;
mod start;
mod word;

pub use args::{Args, LooseArgs};
pub use caller::Caller;
pub use command::{Command, Origin, Place, Redirect, RunAs, Script, ScriptFile};
pub use start::Start;
pub use word::Word;
