//! The linter and the type checker that run after an edit.
//!
//! A `round` is all that one hook checks. `checker` picks the tool from the toolchain's table, and
//! `formats` parses its output into a list of `problem`s. `baseline` tells the new errors from the
//! old, and `others` the turn's own from someone else's. `debounce` holds slow checks back until the
//! edits pause. `open_errors` remembers those that have not been mended.

mod baseline;
pub mod checker;
pub mod debounce;
pub mod formats;
pub mod open_errors;
mod others;
pub mod problem;
pub mod round;
