//! Copies of what a call destroys, in the user's state folder.
//!
//! Contents are stored once each, under their SHA-256, and a snapshot is a list of them. The list
//! is written last and in one step, so a snapshot is whole or absent.

mod entry;
#[doc(hidden)]
pub mod exact_path;
mod in_use;
mod list;
mod refs;
mod repository;
mod restore;
mod save;
mod store;
mod sweep;

pub use entry::{Content, Entry};
#[doc(hidden)]
pub use entry::{MAX_HASHED, fingerprint, mode_of, shared_inode};
#[doc(hidden)]
pub use in_use::user_of;
#[doc(hidden)]
pub use list::{Origin, find, new_id};
pub use list::{Snapshot, all};
pub use refs::Ref;
#[doc(hidden)]
pub use repository::{ChangedFile, SavedRepo};
pub use save::SnapshotWriter;
#[doc(hidden)]
pub use store::folder;
pub use store::{SaveError, object};
pub use sweep::sweep;
#[doc(hidden)]
pub use sweep::{forget, sweep_to};
