//! Bash and the other POSIX shells: walks the parser's tree, and expands each word.
//!
//! | Files | Job |
//! |---|---|
//! | `flow`, `compound` | Lists, pipes, `if` and loops |
//! | `simple`, `redirects` | One simple command |
//! | `builtins`, `shell_options`, `output` | Builtins such as `cd` and `set`, and what `echo` and the like print |
//! | `branches`, `condition`, `arithmetic`, `getopts` | Which branches a script takes for its arguments |
//! | `syntax`, `scan`, `braces`, `expand`, `parameter` | From a word as typed to its value |

mod arithmetic;
mod braces;
mod branches;
mod builtins;
mod compound;
mod condition;
pub(crate) mod expand;
mod flow;
mod getopts;
mod output;
pub(crate) mod parameter;

mod redirects;
pub(crate) mod scan;
pub(crate) mod shell_options;
mod simple;
pub(crate) mod syntax;
