//! One call of an MCP tool, and its arguments.

use serde_json::Value;

use crate::resources;

/// A tool of a server, with its arguments.
pub struct McpCall<'a> {
    /// As messages, exceptions and custom rules spell it: `mcp__SERVER__TOOL`.
    pub name: String,
    /// Without its server.
    pub tool: &'a str,
    /// As the client sent them.
    pub arguments: &'a Value,
    pub(super) server_words: Vec<String>,
    pub(super) tool_words: Vec<String>,
}

impl<'a> McpCall<'a> {
    /// Takes the names apart into words.
    pub fn new(server: &str, tool: &'a str, arguments: &'a Value) -> Self {
        let server_words = resources::words(server);
        let tool_words = resources::words(tool);
        Self { name: format!("mcp__{server}__{tool}"), tool, arguments, server_words, tool_words }
    }

    /// Whether the tool's name has one of these words.
    pub(super) fn says(&self, words: &[&str]) -> bool {
        self.tool_words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// Whether the server's name has one of these words. Users choose that name, and add to it.
    pub(super) fn is_on(&self, words: &[&str]) -> bool {
        self.server_words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// The first of these arguments that is given. Names are in lower case, without `_` and `-`.
    pub(super) fn argument(&self, names: &[&str]) -> Option<&'a Value> {
        let all = self.arguments.as_object()?;
        for name in names {
            for (key, value) in all {
                if !value.is_null() && resources::words(key).concat() == *name {
                    return Some(value);
                }
            }
        }
        None
    }

    pub(super) fn text(&self, names: &[&str]) -> Option<&'a str> {
        self.argument(names)?.as_str()
    }

    /// The words in the first of these arguments. There are none if it is no string.
    pub(super) fn words_in(&self, names: &[&str]) -> Vec<String> {
        self.text(names).map_or_else(Vec::new, resources::words)
    }

    /// Every string in the first of these arguments.
    pub(super) fn texts(&self, names: &[&str]) -> Vec<&'a str> {
        self.argument(names).map(strings).unwrap_or_default()
    }

    /// The title that it gives something.
    pub fn title(&self) -> Option<&'a str> {
        self.text(&["title"])
    }

    /// The repository at a host that it names, as `host/owner/name`.
    pub(crate) fn repository(&self) -> Option<String> {
        let site = if self.is_on(&["gitlab"]) { "gitlab.com" } else { "github.com" };
        match (self.text(&["owner"]), self.text(&["repo", "repository", "repofullname"])?) {
            (Some(owner), name) => Some(format!("{site}/{owner}/{name}")),
            (None, path) => (path.matches('/').count() == 1).then(|| format!("{site}/{path}")),
        }
    }

    /// Whether its server's database is a file, or is said to be on this machine.
    pub(crate) fn has_local_database(&self) -> bool {
        self.is_on(&["sqlite", "duckdb", "local", "localhost"])
    }

    /// Every string in any argument.
    pub fn all_texts(&self) -> Vec<&'a str> {
        strings(self.arguments)
    }

    /// The contents of the files that it commits to a repository at a host.
    pub fn committed_texts(&self) -> Vec<&'a str> {
        let commits = self.names_repository() && self.says(&["file", "files", "commit"]);
        if commits { self.texts(&["content", "files", "actions"]) } else { Vec::new() }
    }

    /// Whether it works on a repository at a host, and not on this machine.
    pub(super) fn names_repository(&self) -> bool {
        self.argument(&["repo", "repository", "projectid", "branch"]).is_some()
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
