//! Whose work a file, a line or a commit is, going by the steps.
//!
//! What the present turn's calls have written is the agent's *scratch*. What the user has written,
//! and what earlier turns have delivered, is the *user's work*. So is all that no step explains.
//!
//! [`Owners`] follows a file back through its changes, which `history` finds, until it comes to a
//! version that git has or to the file's creation. `author` says who made each of those changes,
//! and `cuts` which lines the turn has only moved.
//! The result is a [`Provenance`]. `loss` reads it after a call, and `queries` has what the
//! rules and the checks ask.

mod author;
mod commits;
mod cuts;
mod history;
mod provenance;
mod queries;

pub(crate) use author::{Aim, Author, is_for_tests, is_generated};
#[cfg(test)]
pub(crate) use provenance::Layer;
pub(crate) use provenance::{Base, Owners, Provenance};
pub use queries::{Asker, OthersEdit};
