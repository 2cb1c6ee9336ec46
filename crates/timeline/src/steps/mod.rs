//! Turns what scans find into steps.
//!
//! `begin` opens a call after a scan of the places in which it works, and `end` closes it after
//! another. In between, any hook may scan: `record` gives each change to the calls that `blame` says
//! could have made it, or else to a step outside calls. When a call ends, `judge` classifies all of
//! its changes, and `notice` is what its session then hears. In a large worktree, `deferred` finishes
//! a step at the next full scan. `call` and `state` hold what one hook leaves for the next.
//!
//! The rest only reads steps: `history`, `turns`, `find`, `versions` and `edits`. `undos` keeps track
//! of which steps have been taken back, and `wording` names them for people.

mod announced;
mod begin;
mod blame;
pub(crate) mod call;
mod deferred;
mod edits;
pub(crate) mod end;
mod find;
mod history;
mod jobs;
mod judge;
pub(crate) mod loose;
mod notice;
pub(crate) mod record;
mod staged;
pub(crate) mod state;
pub(crate) mod step;
mod turns;
mod undos;
mod versions;
mod wording;

pub use begin::{CallReply, Coverage, NewCall, Place, Workplace};
pub use edits::{CommandEdits, Edited, may_have_edits};
pub use end::{CallEnd, CallRef, Interrupt};
pub use find::{AmbiguousId, StepOrTurn, start_of_latest_work};
pub use history::was_told_of;
pub use notice::{Notice, Recipient};
pub use step::{Step, StepKind, Turn};
pub use turns::{Commit, Work};
pub use undos::WentBack;
pub use versions::{Version, VersionSource};
