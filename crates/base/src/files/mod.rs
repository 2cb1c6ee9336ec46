//! Reading files as people save them, and writing them so that a kill loses nothing.

mod entries;
mod error;
mod folder;
pub mod links;
mod lock;
mod names;
mod read;
mod replace;
pub mod spelling;
mod write;

pub use entries::{entries_in, is_older_than};
pub use error::{FaultKind, FileError};
pub use folder::{create_private, identity};
pub use lock::{lock, try_lock};
pub use names::{digest, safe_name};
pub use read::{
    by_age, decode, ensure_not_newer, modified, open, read, read_bytes, read_json, read_jsonc,
    read_versioned,
};
pub use replace::replace;
pub use write::{remove, write, write_json, write_private, write_synced};
