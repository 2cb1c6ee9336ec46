//! The client's transcripts: one JSON row a line. This is the only code that knows their format,
//! and it hands out calls, results, token counts and times.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use harnesskit_base::files::entries_in;
use harnesskit_base::text::without_bom;
use serde::Deserialize;

use super::event::Event;
use super::settings;
use crate::clients::field::Field;

/// What a row says about a tool call.
pub enum Item<'a> {
    /// The model made this call.
    Call(Box<Event<'a>>),
    /// How the call with this id ended.
    Result {
        /// The id of the call.
        id: String,
        /// Whether it succeeded.
        ok: bool,
        /// What it printed.
        output: Output<'a>,
    },
}

/// What a call printed, kept as JSON until someone asks for it.
pub struct Output<'a>(Field<'a>);

impl Output<'_> {
    /// The text, with its blocks joined.
    pub fn text(&self) -> String {
        if let Some(text) = self.0.text() {
            return text;
        }
        let blocks: Vec<Block> = self.0.get_or_empty();
        blocks.iter().filter_map(|block| block.text.text()).collect::<Vec<_>>().join("\n")
    }
}

/// All that one row says.
#[derive(Default)]
pub struct Entry<'a> {
    /// Its calls and results, in order.
    pub items: Vec<Item<'a>>,
    /// Its time stamp, as the client wrote it.
    pub time: Option<String>,
    /// The session that it belongs to.
    pub session_id: Option<String>,
    /// Set when the row is a subagent's.
    pub agent_id: Option<String>,
    /// What the request behind this answer took.
    pub usage: Option<Usage>,
    /// The id of a call that has its permission, and begins to run.
    pub started: Option<String>,
    /// Who decided on the call whose result this is.
    pub permission: Permission,
}

/// The tokens of one request to the model.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The same in all rows of one answer.
    pub id: Option<String>,
    /// Given to the model, and neither read from the cache nor written to it.
    pub input: u64,
    /// Read from the cache.
    pub cache_read: u64,
    /// Cached for five minutes.
    pub short_cache_write: u64,
    /// Cached for an hour.
    pub long_cache_write: u64,
    /// Written by the model.
    pub output: u64,
}

impl Usage {
    /// All that was written to the cache, for either span.
    pub fn cache_written(&self) -> u64 {
        self.short_cache_write + self.long_cache_write
    }

    /// All that the model was given.
    pub fn context(&self) -> u64 {
        self.input + self.cache_read + self.cache_written()
    }

    /// Whether both count one request, as the rows of one answer do.
    pub fn is_same_request(&self, other: &Self) -> bool {
        self.id == other.id && self.context() == other.context()
    }
}

/// Who let a call run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Permission {
    /// Older clients do not say.
    #[default]
    Unknown,
    /// A rule, a mode or a hook decided.
    Automatic,
    /// The user was asked, and said yes.
    Approved,
    /// The user was asked, and said no.
    Refused,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    session_id: Field<'a>,
    agent_id: Field<'a>,
    id: Field<'a>,
    usage: Field<'a>,
    tool_use_id: Field<'a>,
    permission_decision: Field<'a>,
    cwd: Field<'a>,
    timestamp: Field<'a>,
    message: Field<'a>,
    content: Field<'a>,
    /// A `progress` row holds a subagent's row in `data.message`.
    data: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    id: Field<'a>,
    name: Field<'a>,
    input: Field<'a>,
    tool_use_id: Field<'a>,
    is_error: Field<'a>,
    content: Field<'a>,
    text: Field<'a>,
}

/// Counts too large for a `u32` are damage, and sums of them cannot overflow.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<CacheCreation>,
    output_tokens: Option<u32>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u32>,
}

/// What one line says. `None` if it is damaged.
pub fn entry(line: &str) -> Option<Entry<'_>> {
    let row: Row = serde_json::from_str(without_bom(line)).ok()?;
    let (message, agent_id) = match row.message.get::<Row>() {
        Some(message) => (message, row.agent_id.text()),
        None => {
            let data: Row = row.data.get_or_empty();
            let nested: Row = data.message.get_or_empty();
            (nested.message.get_or_empty(), data.agent_id.text())
        }
    };
    let blocks: Vec<Block> = message.content.get_or_empty();
    Some(Entry {
        items: blocks.iter().filter_map(|block| block.item(&row)).collect(),
        time: row.timestamp.text(),
        session_id: row.session_id.text(),
        agent_id,
        usage: message.usage(),
        started: if row.kind.get() == Some("call-started") { row.tool_use_id.text() } else { None },
        permission: row.permission(),
    })
}

impl Row<'_> {
    fn usage(&self) -> Option<Usage> {
        let tokens: Tokens = self.usage.get()?;
        let count = |tokens: Option<u32>| u64::from(tokens.unwrap_or(0));
        let written = count(tokens.cache_creation_input_tokens);
        let long = count(tokens.cache_creation.and_then(|cache| cache.ephemeral_1h_input_tokens));
        let usage = Usage {
            id: self.id.text(),
            input: count(tokens.input_tokens),
            cache_read: count(tokens.cache_read_input_tokens),
            short_cache_write: written.saturating_sub(long),
            long_cache_write: long.min(written),
            output: count(tokens.output_tokens),
        };
        // The client writes its own notices as answers that took no tokens.
        (usage.context() > 0).then_some(usage)
    }

    fn permission(&self) -> Permission {
        #[derive(Deserialize)]
        struct Decision<'a> {
            decision: &'a str,
            source: &'a str,
        }
        match self.permission_decision.get::<Decision>() {
            None => Permission::Unknown,
            Some(Decision { source, .. }) if !source.starts_with("user") => Permission::Automatic,
            Some(Decision { decision: "accept", .. }) => Permission::Approved,
            Some(_) => Permission::Refused,
        }
    }
}

impl<'a> Block<'a> {
    fn item(&self, row: &Row<'a>) -> Option<Item<'a>> {
        match self.kind.get()? {
            "tool_use" => {
                let event = Event::of_call(row.session_id, row.cwd, self.id, self.name, self.input);
                Some(Item::Call(Box::new(event)))
            }
            "tool_result" => Some(Item::Result {
                id: self.tool_use_id.text()?,
                ok: !self.is_error.is_true(),
                output: Output(self.content),
            }),
            _ => None,
        }
    }
}

/// The client's folders for sessions that started in `top` or below it. A sibling whose name
/// starts alike has such a folder too, so each call's `cwd` still has to be checked.
pub fn folders(environment: Environment, top: &Path) -> Vec<PathBuf> {
    let Some(settings) = settings::user_file(environment) else { return Vec::new() };
    let name = folder_name(top);
    let mut folders = Vec::new();
    for entry in entries_in(&settings.with_file_name("projects")) {
        if let Some(rest) = entry.file_name().to_string_lossy().strip_prefix(&name)
            && (rest.is_empty() || rest.starts_with('-'))
        {
            folders.push(entry.path());
        }
    }
    folders
}

/// The client's name for a start folder: a `-` for each UTF-16 unit that is no ASCII letter or digit.
fn folder_name(start: &Path) -> String {
    /// The client cuts a longer name here, and adds a hash.
    const MAX_NAME: usize = 200;
    let path = start.to_string_lossy();
    let characters = path.encode_utf16().take(MAX_NAME).map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    });
    characters.collect()
}

/// The files and folders that hold the subagents of the session whose transcript is `file`.
pub fn subagents(file: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let folder = file.with_extension("");
    if folder.is_dir() {
        found.push(folder);
    }
    // Older clients kept them beside the session's file.
    let session = file.file_stem().and_then(|name| name.to_str());
    for sibling in entries_in(&file.with_file_name(".")).map(|entry| entry.path()) {
        if is_subagents(&sibling) && sibling.is_file() && belongs_to(&sibling, session) {
            found.push(sibling);
        }
    }
    found
}

/// Whether the transcript's first row names this session.
fn belongs_to(transcript: &Path, session: Option<&str>) -> bool {
    /// The first row holds the subagent's whole prompt.
    const MAX_FIRST_ROW: u64 = 1 << 20;
    let Ok(file) = std::fs::File::open(transcript) else { return false };
    let mut first = String::new();
    BufReader::new(file.take(MAX_FIRST_ROW)).read_line(&mut first).is_ok()
        && entry(&first).is_some_and(|entry| entry.session_id.as_deref() == session)
}

/// Whether the transcript at this path is a subagent's.
pub fn is_subagents(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"))
}

/// The transcript of this session, if it lies in `folder`.
pub fn file(folder: &Path, session_id: &str) -> PathBuf {
    folder.join(format!("{session_id}.jsonl"))
}

/// Each line with a call, a result, a start or a token count holds one of these.
pub const ENTRY_SIGNS: &[&str] = &[CALL_OR_RESULT_SIGN, "\"usage\"", "\"call-started\""];
/// Text that every line with a call holds, so that other lines need not be parsed.
pub const CALL_SIGN: &str = "\"tool_use\"";
/// The same for lines with a call or a result.
const CALL_OR_RESULT_SIGN: &str = "\"tool_use";

/// Whether a failed call's output says that the call never ran, so that no hook saw its end.
pub fn is_refusal(output: &str) -> bool {
    const SIGNS: &[&str] = &[
        "<tool_use_error>",
        "hook error",
        "doesn't want to",
        "[Request interrupted",
        "requires approval",
        "require approval",
        "needs approval",
        "Permission to use",
        "Permission for this",
        "haven't granted",
        "HarnessKit ",
        "is temporarily unavailable",
    ];
    !output.starts_with("Exit code") && SIGNS.iter().any(|sign| output.contains(sign))
}

/// Whether the output says that the user was asked about the call, and said no.
pub fn is_users_refusal(output: &str) -> bool {
    output.starts_with("The user doesn't want to")
}

/// Whether the client wrote this error, and no program that it ran.
pub fn is_clients_error(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "API Error",
        "Command timed out",
        "Command was aborted",
        "EISDIR: illegal operation on a directory, read",
        "File content (",
        "File does not exist",
        "InputValidationError",
        "Path does not exist",
        "Request failed with status code",
        "Ripgrep search timed out",
        "Tool permission",
    ];
    is_refusal(line) || STARTS.iter().any(|start| line.starts_with(start))
}
