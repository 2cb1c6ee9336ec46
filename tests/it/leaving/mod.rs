//! What leaves the machine. Each command that would reach out is only text for a hook's input.

mod destinations;
mod launchers;
mod masking;

/// It has no vendor's format, so only its place in a file makes it a secret.
const KEY: &str = "q7Zk2LmW9xRt4VbN8cYs";
