//! Brings a store up to date with the disk.

pub(super) mod blobs;
mod coverage;
mod files;
mod index;
mod limits;
mod refs;
mod repository;
mod scan;

pub(super) use coverage::is_document;
pub(super) use files::{FileRecorder, Wanted};
pub(crate) use limits::is_excluded;
pub(super) use limits::{Limits, has_passed};
pub(super) use refs::Refs;
pub(super) use repository::RepoRecorder;
pub(crate) use scan::top_of;
pub(super) use scan::{is_git_mute, scan};
