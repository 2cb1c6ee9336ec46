//! Whether this process must run nothing of the project's.
//!
//! A client starts its hooks outside its sandbox. A linter's config, a build script or a git filter
//! that the agent has written would run there with all of the user's rights.

use std::sync::{LazyLock, OnceLock};

type Question = Box<dyn FnOnce() -> bool + Send>;

static IS_ON: OnceLock<LazyLock<bool, Question>> = OnceLock::new();

/// Says how to find that out. It is asked once at most, and only when a program is about to run.
pub fn decide_by(question: impl FnOnce() -> bool + Send + 'static) {
    IS_ON.get_or_init(|| LazyLock::new(Box::new(question)));
}

/// Whether the user has the client's commands confined. It never is for a command of the user's own.
pub fn is_on() -> bool {
    IS_ON.get().is_some_and(|answer| **answer)
}
