//! What the `effects` crate works out, seen through the guard on fake facts.

mod file_effects;
mod follow;
mod intent;
mod mcp;
