//! What one hook of a session leaves on disk for a later one, to make up for a client's gaps.

pub(crate) mod continuation;
pub(crate) mod postponed;
mod session_folder;
