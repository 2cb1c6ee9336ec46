//! What all checks share.
//!
//! `tools` starts a program under a deadline, and `timing` logs it if it was slow. Each check ends
//! in a `result`, and `notices` tells the user of one that could not be made.

pub mod notices;
pub mod result;
pub mod timing;
pub mod tools;
