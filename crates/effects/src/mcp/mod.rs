//! Says what a call of an MCP tool does, in the terms that the rules already know.
//!
//! `servers` has the tools whose names mislead. For any other, `meaning` goes by the words of the
//! tool's name and by its arguments.

mod call;
mod meaning;
mod servers;

pub use call::McpCall;
pub use meaning::{Meaning, of as meanings};
