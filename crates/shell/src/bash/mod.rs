//! Bash and the other POSIX shells: walks the parser's tree, and expands each word as the shell would.

pub(crate) mod braces;
pub(crate) mod branches;
pub(crate) mod builtins;
pub(crate) mod compound;
pub(crate) mod condition;
pub(crate) mod course;
pub(crate) mod expand;
pub(crate) mod flow;
pub(crate) mod output;
pub(crate) mod parameter;
pub(crate) mod scan;
pub(crate) mod scope;
pub(crate) mod shell_options;
pub(crate) mod simple;
pub(crate) mod status;
pub(crate) mod walk;
