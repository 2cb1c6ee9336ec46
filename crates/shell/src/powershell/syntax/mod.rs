//! From PowerShell text to our own syntax tree. No other folder knows the parser crate.

mod arguments;
mod expressions;
mod frame;
mod lexing;
mod names;
mod outline;
mod parse;
mod strings;
mod tokens;
mod tree;

pub use outline::outline_powershell;
pub(super) use parse::Parser;
pub(super) use tree::{Argument, ArgumentStyle, Block, Call, Node, Parameter};
