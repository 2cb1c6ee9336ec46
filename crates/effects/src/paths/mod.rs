//! What a path's name and place say about it.

pub mod location;
pub mod names;
