//! The types that a caller gives and gets. They are the same for every dialect.

mod args;
mod caller;
mod command;
mod dialect;
mod start;
mod word;

pub use args::{Args, LooseArgs, LooseOperand};
pub use caller::Caller;
pub use command::{Command, Condition, Place, Redirect, RunAs, Script, ScriptFile, SourceLine};
pub use dialect::Dialect;
pub use start::Start;
pub use word::Word;
