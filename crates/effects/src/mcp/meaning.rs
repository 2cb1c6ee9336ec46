//! What a tool's name and arguments say that it does.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_hook::{Edit, Operation};
use harnesskit_shell::{Caller, Command, Place, Script, Start, Word, listed};
use serde_json::Value;

use super::call::McpCall;
use super::servers;
use crate::resources;

const READS: &[&str] = &[
    "get",
    "list",
    "search",
    "find",
    "describe",
    "read",
    "view",
    "show",
    "fetch",
    "explain",
    "validate",
    "preview",
    "check",
    "count",
    "docs",
    "documentation",
    "analyze",
    "lint",
    "format",
];
const CREATES: &[&str] = &["create", "add", "restore", "undo", "cancel", "suggest", "generate"];
const CHANGES: &str = "send post publish reply forward broadcast invite share update replace patch put \
    upsert edit modify overwrite write upload push deploy merge apply insert save cancel finalize transition \
    transfer refund pay charge";
/// To create one of these is to send it, or to move money.
const SENT: &str = "message email mail sms comment event broadcast campaign tweet payment payout refund charge order deployment";
const RUNS: &[&str] = &[
    "run", "exec", "execute", "shell", "bash", "terminal", "command", "process", "cli", "call",
    "eval", "evaluate", "repl",
];
const PATHS: &[&str] =
    &["path", "filepath", "paths", "relativepath", "pathinproject", "filename", "file"];
/// Arguments by which one tool stands for several.
const ACTIONS: &[&str] = &["action", "operation", "method", "op"];

/// One thing that the call does.
pub enum Meaning {
    /// The call as a whole, whatever it does.
    Call,
    /// What one of the client's own file tools would do.
    File(Operation),
    /// It runs a line of shell.
    Shell {
        /// The line.
        text: String,
        /// The folder that it names.
        cwd: Option<String>,
        /// Where the line runs.
        place: Place,
    },
    /// It runs code in another language.
    Code {
        /// The code.
        code: String,
        /// Where the code runs.
        place: Place,
    },
    /// What this program would do with these arguments.
    Command(&'static str, Vec<Word>),
    /// It deletes this at a service.
    Deletes(String),
    /// It sends, updates or replaces something at a service.
    Changes,
    /// It returns a stored secret.
    ShowsSecret,
}

impl Meaning {
    /// The text that it runs, if any.
    pub fn text(&self) -> &str {
        match self {
            Self::Shell { text, .. } | Self::Code { code: text, .. } => text,
            _ => "",
        }
    }

    /// Its commands, in a session that works in `cwd`. What is no command gets one with no program.
    pub fn script(&self, start: &Start, cwd: &Path) -> Script {
        let here = Word::new(spelling::for_shell(cwd));
        let within =
            |cwd: Word, place: Place| start.called_by(Caller { cwd, place, ..Caller::default() });

        let mut script = match self {
            Self::Shell { text, cwd, place } => {
                let cwd = cwd.as_ref().map_or(here.clone(), |cwd| here.join(&Word::new(cwd)));
                harnesskit_shell::read(text, &within(cwd, *place))
            }
            Self::Code { code, place } => harnesskit_shell::read_code(code, &within(here, *place)),
            _ => {
                let mut command = Command::default();
                if let Self::Command(program, args) = self {
                    command.program = (*program).into();
                    command.args = args.clone();
                }
                command.cwd = here;
                Script::from(command)
            }
        };
        // A tool's `command` may be in any language, so that is no reason to stop it.
        script.gap = None;
        script
    }
}

/// What the call does, as far as its names and arguments show.
pub fn of(call: &McpCall) -> Vec<Meaning> {
    let is_rehearsal = call.argument(&["dryrun"]).is_some_and(|value| value == true);
    if is_rehearsal || servers::is_known_harmless(call) {
        return Vec::new();
    }
    if servers::is_known_destructive(call) {
        return vec![Meaning::Deletes("data".into())];
    }
    if let Some(meanings) = files(call) {
        return meanings;
    }
    let kinds = [secret, sql, shell, code, request, deletion, change];
    Vec::from_iter(kinds.iter().find_map(|kind| kind(call)))
}

fn place(call: &McpCall) -> Place {
    if call.is_on(servers::SANDBOXES) {
        Place::Throwaway
    } else if call.is_on(servers::REMOTE) || call.argument(&["host", "container", "pod"]).is_some()
    {
        Place::Remote
    } else {
        Place::Local
    }
}

fn files(call: &McpCall) -> Option<Vec<Meaning>> {
    let paths = call.texts(PATHS);
    let is_local = call.is_on(servers::LOCAL_FILES)
        || paths.first().is_some_and(|path| path.starts_with(['/', '~']));
    let is_about_files = call.says(&["file", "files", "directory", "folder", "block"]);
    let is_hosted = call.names_repository()
        || call.argument(&["bucket", "bucketname"]).is_some()
        || call.is_on(&["dropbox", "drive", "box"]);
    if !is_local || !is_about_files || is_hosted || place(call) != Place::Local {
        return None;
    }

    if call.says(&["read", "view", "cat", "text", "contents"])
        && !call.says(&["create", "write", "replace"])
    {
        let reads = paths.iter().map(|&path| Operation::Read { path: path.into() });
        return Some(reads.map(Meaning::File).collect());
    }
    if call.says(&["delete", "remove"]) {
        let words = ["-r", "--"].iter().chain(&paths).copied().map(Word::new);
        return Some(vec![Meaning::Command("rm", words.collect())]);
    }
    let edit = edit(call)?;
    let changes =
        paths.iter().map(|&path| Operation::Change { path: path.into(), edit: edit.clone() });
    Some(changes.map(Meaning::File).collect())
}

/// What a tool for files writes.
fn edit(call: &McpCall) -> Option<Edit> {
    if let Some(text) = call.text(&["content", "contents", "text"]) {
        if call.text(&["mode"]) == Some("append") || call.says(&["append"]) {
            return Some(Edit::Replace { old: String::new(), new: text.into(), all: false });
        }
        return Some(Edit::Whole(text.into()));
    }
    if !call.says(&["edit", "replace"]) {
        return None;
    }
    let old = edited_text(call, "oldText", &["oldstring", "oldtext"]);
    let new = edited_text(call, "newText", &["newstring", "newtext"]);
    Some(Edit::Replace { old, new, all: false })
}

/// One side of all the call's edits: `key` of each item in its `edits`, and the argument in `names`.
fn edited_text(call: &McpCall, key: &str, names: &[&str]) -> String {
    let edits = call.argument(&["edits"]).and_then(Value::as_array).into_iter().flatten();
    let texts: Vec<&str> =
        edits.filter_map(|edit| edit[key].as_str()).chain(call.text(names)).collect();
    texts.join("\n")
}

fn secret(call: &McpCall) -> Option<Meaning> {
    let last =
        call.tool_words.iter().rfind(|word| !matches!(word.as_str(), "value" | "get" | "read"))?;
    let shows = call.says(&["get", "read", "reveal", "access"])
        && matches!(last.as_str(), "secret" | "password");
    shows.then_some(Meaning::ShowsSecret)
}

fn sql(call: &McpCall) -> Option<Meaning> {
    let mut statements = call.texts(&[
        "sql",
        "sqlstatements",
        "sqlquery",
        "migrationsql",
        "statement",
        "statements",
    ]);
    if statements.is_empty() {
        // Elsewhere, a query is mostly a search: "drop table in rails", "truncate long text".
        let is_database = call.is_on(servers::DATABASES) || call.says(servers::DATABASES);

        statements = call.texts(&["query", "queries"]);
        statements.retain(|text| {
            !text.trim_start().starts_with("mutation")
                && (is_database || (call.says(&["query", "execute"]) && starts_with_keyword(text)))
        });
    }
    if statements.is_empty() || call.says(READS) || call.says(&["logs"]) {
        return None;
    }
    Some(Meaning::Command("psql", vec![Word::new(statements.join(";\n"))]))
}

/// Whether the first word is in capitals, as SQL's keywords mostly are.
fn starts_with_keyword(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or(text);
    first.len() > 3 && first.chars().all(|c| c.is_ascii_uppercase())
}

/// The words as a line of shell.
fn quoted(words: Vec<&str>) -> String {
    let words: Vec<String> =
        words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    words.join(" ")
}

fn shell(call: &McpCall) -> Option<Meaning> {
    if call.says(&["move", "rename"]) && call.is_on(servers::LOCAL_FILES) {
        let words = ["--", call.text(&["source"])?, call.text(&["destination"])?];
        return Some(Meaning::Command("mv", words.map(Word::new).into()));
    }
    if !call.says(RUNS) || call.says(READS) {
        return None;
    }
    const COMMANDS: &[&str] = &["command", "cmd", "clicommand", "commandline", "commands"];
    let command = match call.argument(COMMANDS) {
        Some(Value::String(text)) => text.clone(),
        Some(_) if call.argument(&["commands"]).is_some() => call.texts(COMMANDS).join("\n"),
        Some(_) => quoted(call.texts(COMMANDS)),
        None if call.says(&["gcloud"]) => "gcloud".into(),
        None if call.says(&["shell", "bash", "terminal", "process"]) => {
            call.text(&["script", "input", "code"])?.into()
        }
        None => return None,
    };
    let cwd = call.text(&["cwd", "workdir", "workingdirectory", "directory"]).map(str::to_owned);
    let text = format!("{command} {}", quoted(call.texts(&["args"])));
    Some(Meaning::Shell { text: text.trim_end().into(), cwd, place: place(call) })
}

fn code(call: &McpCall) -> Option<Meaning> {
    if !call.says(RUNS) {
        return None;
    }
    let code = call.text(&["code", "script", "function", "source"])?.to_owned();
    Some(match call.text(&["language", "lang", "runtime"]) {
        Some("bash" | "sh" | "shell") => {
            Meaning::Shell { text: code, cwd: None, place: place(call) }
        }
        _ => Meaning::Code { code, place: place(call) },
    })
}

/// A tool that sends any HTTP request, or any GraphQL query.
fn request(call: &McpCall) -> Option<Meaning> {
    let url = call.text(&["url", "endpoint", "uri"]);
    let words = match (call.text(&["query", "mutation"]), call.text(&["method"])) {
        (Some(query), _) if query.trim_start().starts_with("mutation") && !call.says(READS) => {
            ["-d", query, url.unwrap_or("https://api/graphql")]
        }
        (_, Some(method)) => ["-X", method, url?],
        _ if call.says(&["delete"]) => ["-X", "DELETE", url?],
        _ => return None,
    };
    Some(Meaning::Command("curl", words.map(Word::new).into()))
}

fn deletion(call: &McpCall) -> Option<Meaning> {
    let mut words = call.tool_words.clone();
    words.extend(call.words_in(ACTIONS));
    words.extend(call.words_in(&["resourcetype", "kind"]));
    words.retain(|word| !call.server_words.contains(word) || resources::is_deleting_verb(word));
    // In `list_deleted_items` and `create_delete_request`, the first verb is what counts.
    let is_other_verb =
        |word: &&String| READS.contains(&word.as_str()) || CREATES.contains(&word.as_str());
    let verb =
        words.iter().find(|word| is_other_verb(word) || resources::is_deleting_verb(word))?;
    // With a filter it is a DELETE with a WHERE.
    let is_filled =
        |filter: &Value| !matches!(filter.to_string().as_str(), "{}" | "[]" | "\"\"" | "\"{}\"");
    let is_narrow = call.argument(&["filter", "where"]).is_some_and(is_filled);
    if is_other_verb(&verb) || is_narrow || servers::deletes_nothing_lasting(call) {
        return None;
    }
    resources::deleted_by(&words).map(Meaning::Deletes)
}

fn change(call: &McpCall) -> Option<Meaning> {
    // In `issue_write` with the method `get`, the argument is what counts.
    let mut words = call.words_in(ACTIONS);
    words.extend_from_slice(&call.tool_words);
    let creates = |word: &str| listed("create add submit place", word);
    let verb = words
        .iter()
        .find(|word| READS.contains(&word.as_str()) || creates(word) || listed(CHANGES, word))?;
    let is_sent = words.iter().any(|word| listed(SENT, word)) || call.repository().is_some();
    let is_draft = call.says(&["draft"]) && verb != "send";
    let changes = listed(CHANGES, verb) || (creates(verb) && is_sent);
    // In `post_search`, the first word is only the request's method.
    let only_asks = call.says(&["search", "query", "reader"]);
    (changes && !is_draft && !only_asks && !servers::stays_here(call)).then_some(Meaning::Changes)
}
