//! `harnesskit bisect`

mod reset;
mod run;
mod search;

pub(super) use reset::put_back;
pub(super) use run::{Options, run};
