//! The clients that HarnessKit serves, one module each.

mod answer;
pub mod claude;
mod client;
pub mod codex;
mod copilot;
mod cursor;
mod field;
pub mod folder_option;
mod gemini;
pub mod handler;
mod opencode;
mod operations;
mod patch;
mod payload;
pub mod setup;

pub use client::{Answer, Client};
pub use folder_option::FolderOption;
use harnesskit_base::Environment;
use payload::Payload;
use setup::Setup;

/// The client that is assumed where nothing names one.
pub static DEFAULT: &dyn Client = &claude::Claude;

/// Every client, the default first.
pub static ALL: [&dyn Client; 6] = [
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &opencode::OpenCode,
    &cursor::Cursor,
];

/// The client of this name.
pub fn named(name: &str) -> Option<&'static dyn Client> {
    ALL.into_iter().find(|client| client.name().eq_ignore_ascii_case(name))
}

/// The clients that `init` can set up.
pub fn with_setup() -> impl Iterator<Item = (&'static dyn Client, &'static Setup)> {
    ALL.into_iter().filter_map(|client| Some((client, client.setup()?)))
}

/// The client whose event this is. An event that is piped by hand counts as Claude Code's.
pub fn sender(json: &str, environment: Environment) -> &'static dyn Client {
    /// Each of the others sends one of these, so Claude Code's events are seldom parsed twice.
    const SIGNS: [&str; 4] = ["\"timestamp\"", "\"cursor_version\"", "\"turn_id\"", "rollout-"];
    let by_handler = || named(&environment.text(handler::CLIENT_VARIABLE)?);
    // Copilot and Cursor also run the handlers that were registered for Claude Code.
    let by_payload = || -> Option<&'static dyn Client> {
        let has_sign = SIGNS.iter().any(|sign| json.contains(sign));
        match has_sign.then(|| Payload::parse(json))?.ok()? {
            payload if cursor::has_sent(&payload) => Some(&cursor::Cursor),
            payload if codex::has_sent(&payload) => Some(&codex::Codex),
            payload if copilot::has_sent(&payload) => Some(&copilot::Copilot),
            payload if gemini::has_sent(&payload) => Some(&gemini::Gemini),
            _ => None,
        }
    };
    by_handler().or_else(by_payload).unwrap_or(DEFAULT)
}
