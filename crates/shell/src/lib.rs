//! Reads shell text as the simple commands that it would run.
//!
//! [`read`] follows control flow, `cd`, variables, substitutions and wrappers. It runs nothing and
//! opens no file: what only a run could tell stays an unknown part of a [`Word`].

mod args;
mod braces;
mod builtins;
mod command;
mod escapes;
mod expand;
mod flow;
mod inline;
mod interpreters;
mod limits;
mod outline;
mod output;
mod parameter;
mod scan;
mod scope;
mod simple;
mod split;
mod unwrap;
mod walk;
mod word;
mod wrappers;

pub use args::{Args, listed};
pub use command::{Command, Place, Redirect, Script};
pub use limits::{Gap, is_one_command, read};
pub use outline::outline;
pub use scope::Start;
pub use split::{split, substitutions, without_redirects, words};
pub use word::Word;
