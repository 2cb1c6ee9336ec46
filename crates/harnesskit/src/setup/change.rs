//! Turns a proposal's change into the new text of its file.

use std::path::Path;

use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_insights::proposals::ProposedChange;
use jsonc_parser::cst::CstObject;
use serde_json::Value;

use super::json;

pub(crate) fn applied(
    path: &Path,
    text: Option<&str>,
    change: &ProposedChange,
) -> Result<String, FileError> {
    match change {
        ProposedChange::Create { text } => Ok(text.clone()),
        ProposedChange::AddLine { heading, line } => {
            Ok(with_line(text.unwrap_or(""), heading, line))
        }
        ProposedChange::Set { keys, value } => {
            edit_at(path, text, keys, |object, key| json::set(object, key, value))
        }
        ProposedChange::Append { keys, value } => edit_at(path, text, keys, |object, key| {
            json::list(object, key).append(json::input(value));
        }),
        ProposedChange::ReplaceRule { list, digest, rules } => {
            let mut new = quoted(rules);
            json::replace_items(path, text.unwrap_or("{}"), &["permissions", list], |_, rule| {
                if files::digest(rule.as_str()?.as_bytes()) != *digest {
                    return None;
                }
                // The new rules replace the first copy of the old one, and further copies just go.
                Some(std::mem::take(&mut new))
            })
        }
    }
}

/// Calls `change` with the last of `keys`, and the object that the others lead to.
fn edit_at(
    path: &Path,
    text: Option<&str>,
    keys: &[String],
    change: impl FnOnce(&CstObject, &str),
) -> Result<String, FileError> {
    json::edit_either(path, text, |root, _| {
        let Some((last, above)) = keys.split_last() else { return };
        let mut object = root.clone();
        for key in above {
            object = object.object_value_or_set(key);
        }
        change(&object, last);
    })
}

pub(crate) fn quoted(rules: &[String]) -> Vec<String> {
    rules.iter().map(|rule| Value::from(rule.as_str()).to_string()).collect()
}

/// `text` with `line` at the end of the section under `heading`, which is added if it is missing.
fn with_line(text: &str, heading: &str, line: &str) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (at, new) = match end_of_section(&lines, heading) {
        Some(end) => (end, line.to_owned()),
        None => {
            let gap = if text.is_empty() { "" } else { newline };
            (lines.len(), format!("{gap}{heading}{newline}{newline}{line}"))
        }
    };
    let before = lines[..at].concat();
    let after = lines[at..].concat();
    let ending = if before.is_empty() || before.ends_with('\n') { "" } else { newline };
    format!("{before}{ending}{new}{newline}{after}")
}

/// The index after the last line with text under `heading`.
fn end_of_section(lines: &[&str], heading: &str) -> Option<usize> {
    let start = 1 + lines
        .iter()
        .position(|line| text::without_bom(line).trim_end().eq_ignore_ascii_case(heading))?;
    let mut end = start;
    for (index, line) in lines.iter().enumerate().skip(start) {
        if line.starts_with('#') || line.starts_with("<!-- harnesskit") {
            break;
        }
        if !line.trim().is_empty() {
            end = index + 1;
        }
    }
    Some(end)
}
