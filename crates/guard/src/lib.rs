//! Judges a tool call by what would be lost.
//!
//! The `effects` crate turns a call into steps, and says what each does. Every rule then looks at each
//! step and says what it saw, and the configuration turns that into a [`Verdict`].
//!
//! | Module | What it holds |
//! |---|---|
//! | `guard` | [`Guard`], which runs the rules over a call |
//! | `operation` | How one operation of a call becomes commands |
//! | `verdict` | The findings, and the messages that are made of them |
//! | `rules` | The built-in rules, one file each, with their examples |
//! | `custom` | The user's own rules and exceptions |
//! | [`unsaved`] | The one inventory of what git cannot restore |
//! | `secrets` | Where secrets are kept, and what a command would show of them |
//! | [`test_code`] | The tests in source code, and the markers that skip them |
//!
//! Rules ask the inventory whether a deletion would cost any work, and the [`Prediction`] asks it what
//! to save first.
//!
//! Nothing here does I/O. What a rule needs to know comes through `Facts`, on first use, so the
//! rules are tested on a fake of it and a harmless call asks nothing at all.
//!
//! ```
//! let rule = harnesskit_guard::RULES.iter().find(|rule| rule.id == "sudo").unwrap();
//! assert!(rule.catches.contains(&"sudo make install"));
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod custom;

#[cfg(test)]
mod fake;
mod guard;
mod operation;
mod rules;
mod secrets;
pub mod test_code;
#[cfg(test)]
mod tests;
pub mod unsaved;
mod verdict;

pub use guard::Guard;
pub use rules::{Basis, RULES, Rule};
pub use unsaved::{Prediction, Worth};
pub use verdict::{Finding, Verdict};
