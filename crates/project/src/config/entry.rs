//! Cuts a config file into entries, so that a slip in one costs no other.

use std::path::Path;

use harnesskit_base::files::FileError;
use harnesskit_base::{json, text};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The keys at the top of a config.
pub(super) const KEYS: &[&str] = &[
    "preset",
    "overrides",
    "protectedBranches",
    "destinations",
    "customRules",
    "gates",
    "exceptions",
    "commands",
    "timeouts",
    "limits",
    "checkpointExclude",
    "locked",
    "checksOutsideSandbox",
];
/// The lists that only tighten. One of them is read even under a key that is slightly misspelt.
pub(super) const TIGHTENING_LISTS: &[&str] =
    &["protectedBranches", "customRules", "checkpointExclude", "locked"];
const OTHER_LISTS: &[&str] = &["destinations", "gates", "exceptions"];

/// One setting, or one item of a list.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Entry {
    /// The keys that lead to it, the outermost first. There is always one.
    pub(super) keys: Vec<String>,
    pub(super) value: Value,
    /// Where it starts in the file, from 1.
    #[serde(skip)]
    pub(super) line: usize,
}

impl Entry {
    /// The key of ours that it stands under, or nearly does.
    pub(super) fn section(&self) -> Option<&'static str> {
        section_of(&self.keys[0])
    }

    /// What tells it from the others under the same keys. `None` for an item that has lost its name.
    pub(super) fn name(&self) -> Option<&str> {
        match self.section()? {
            "customRules" => self.value["id"].as_str(),
            "gates" => self.value["run"].as_str(),
            section if is_list(section) => self.value.as_str(),
            _ => self.keys.last().map(String::as_str),
        }
    }

    /// Whether both are versions of one setting or item.
    pub(super) fn is_version_of(&self, other: &Self) -> bool {
        self.section() == other.section()
            && self.keys[1..] == other.keys[1..]
            && self.name() == other.name()
    }
}

/// A key that has slid into a table is written with its place, as in `overrides.locked`.
fn section_of(key: &str) -> Option<&'static str> {
    let name = key.rsplit('.').next()?;
    if let Some(exact) = KEYS.iter().find(|known| **known == name) {
        return Some(exact);
    }
    if let Some(near) = KEYS.iter().find(|known| text::is_near(name, known)) {
        return Some(near);
    }
    // People also write `rules` for `customRules`, or `lockedRules` for `locked`.
    let name = name.to_lowercase();
    TIGHTENING_LISTS.iter().copied().find(|list| {
        let list = list.to_lowercase();
        name.len() >= 4
            && (list.starts_with(&name) || list.ends_with(&name) || name.starts_with(&list))
    })
}

fn is_list(section: &str) -> bool {
    TIGHTENING_LISTS.contains(&section) || OTHER_LISTS.contains(&section)
}

/// Whether the object under these keys is a table of settings.
fn is_table(keys: &[String]) -> bool {
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    matches!(
        keys[..],
        ["overrides" | "timeouts" | "limits" | "commands"]
            | ["overrides", "guardrails" | "devHooks"]
            | ["commands", _]
    )
}

/// All entries of a file. It fails only if the file cannot be read at all.
pub(super) fn all_in(path: &Path, text: &str) -> Result<Vec<Entry>, FileError> {
    // Text that is pasted from a web page or a chat has no-break spaces, which look like any other.
    let mut text = text.replace(['\u{a0}', '\u{2007}', '\u{202f}'], " ");
    for escape in [r"\u00a0", r"\u00A0", r"\u2007", r"\u202f"] {
        text = text.replace(escape, " ");
    }
    let object = match json::tree(path, &text)? {
        Some(ast::Value::Object(object)) => object,
        Some(_) => return Err(FileError::damaged(path, 1, "it has to be a JSON object")),
        None => return Err(FileError::damaged(path, 1, "it is empty; write `{}` into it")),
    };
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut reader = Reader { line_ends, entries: Vec::new() };
    reader.add_table(&[], object);
    if let Some(version) = reader.entries.iter().find(|entry| is_for_newer_release(entry)) {
        let cause = "it is for a newer HarnessKit; upgrade this one";
        return Err(FileError::damaged(path, version.line, cause));
    }
    reader.entries.retain(|entry| entry.keys[0] != "schemaVersion");
    Ok(reader.entries)
}

/// The items of each list that only tightens, as far as it is whole in a text that does not parse.
pub(super) fn salvaged(path: &Path, text: &str) -> Vec<Entry> {
    /// Each try parses the list so far.
    const MAX_TRIES: usize = 200;
    let mut entries = Vec::new();
    for list in TIGHTENING_LISTS {
        // Each side of a merge conflict may have its own.
        for (start, _) in text.match_indices(&format!("\"{list}\"")).take(2) {
            let rest = &text[start..];
            let mut ends = rest.match_indices(']').take(MAX_TRIES);
            let whole =
                ends.find_map(|(end, _)| all_in(path, &format!("{{{}}}", &rest[..=end])).ok());
            if let Some(mut items) = whole {
                entries.append(&mut items);
            }
        }
    }
    entries
}

fn is_for_newer_release(entry: &Entry) -> bool {
    /// That of `SCHEMA_VERSION`.
    const MAJOR_VERSION: u32 = 3;
    if entry.keys[0] != "schemaVersion" {
        return false;
    }
    let version = entry.value.to_string();
    let major = version.trim_matches('"').split('.').next();
    major.and_then(|number| number.parse::<u32>().ok()) > Some(MAJOR_VERSION)
}

struct Reader {
    line_ends: Vec<usize>,
    entries: Vec<Entry>,
}

impl Reader {
    fn add_table(&mut self, above: &[String], table: ast::Object) {
        for property in table.properties {
            let name = property.name.as_str();
            let ours = KEYS.iter().find(|key| above.is_empty() && key.eq_ignore_ascii_case(name));
            let mut keys = above.to_vec();
            keys.push(ours.map_or(name, |key| key).to_owned());
            // A brace that closes too late. Under `commands`, any name may be a package's.
            if !above.is_empty()
                && KEYS.contains(&name)
                && (above != ["commands"] || property.value.as_array().is_some())
            {
                keys = vec![keys.join(".")];
            }
            match property.value {
                ast::Value::Object(inner) if is_table(&keys) => self.add_table(&keys, inner),
                ast::Value::Array(list) if section_of(&keys[0]).is_some_and(is_list) => {
                    for item in list.elements {
                        self.add(keys.clone(), item);
                    }
                }
                value => self.add(keys, value),
            }
        }
    }

    fn add(&mut self, keys: Vec<String>, value: ast::Value) {
        let line = self.line_ends.partition_point(|end| *end < value.start()) + 1;
        self.entries.push(Entry { keys, value: value.into(), line });
    }
}
