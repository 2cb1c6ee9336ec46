//! The clients that HarnessKit serves, one module each.
//!
//! Each implements [`Client`]. For reading events they share `field` (lenient JSON), `payload` (an
//! event's outer fields), `operations` and `patch` (a tool's input), and for replying `answer`.
//! [`handler`] and [`setup`] say how `init` registers the hooks.

mod answer;
pub mod claude;
pub mod cli_option;
mod client;
pub mod codex;
mod copilot;
mod cursor;
mod field;
mod gemini;
pub mod handler;
mod opencode;
mod operations;
mod patch;
mod payload;
pub mod setup;

pub use cli_option::CliOption;
pub use client::{Answer, Client};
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
    let by_handler = environment.text(handler::CLIENT_VARIABLE).and_then(|name| named(&name));
    // Copilot and Cursor also run the handlers that were registered for Claude Code.
    by_handler.or_else(|| by_payload(json)).unwrap_or(DEFAULT)
}

fn by_payload(json: &str) -> Option<&'static dyn Client> {
    /// Each of the others sends one of these, so Claude Code's events are seldom parsed twice.
    const SIGNS: [&str; 4] = ["\"timestamp\"", "\"cursor_version\"", "\"turn_id\"", "rollout-"];
    if !SIGNS.iter().any(|sign| json.contains(sign)) {
        return None;
    }
    let payload = Payload::parse(json).ok()?;
    if cursor::has_sent(&payload) {
        Some(&cursor::Cursor)
    } else if codex::has_sent(&payload) {
        Some(&codex::Codex)
    } else if copilot::has_sent(&payload) {
        Some(&copilot::Copilot)
    } else if gemini::has_sent(&payload) {
        Some(&gemini::Gemini)
    } else {
        None
    }
}
