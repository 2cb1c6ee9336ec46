//! Turns a proposal's change into the new text of its file.

use std::path::Path;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_insights::proposals::ProposedChange;
use jsonc_parser::cst::CstObject;
use serde_json::Value;

use super::json;

pub(crate) fn applied(
    path: &Path,
    text: Option<&str>,
    change: &ProposedChange,
) -> Result<String, FileError> {
    let at = |keys: &[String], act: &dyn Fn(&CstObject, &str)| {
        json::edit_either(path, text, |root, _| {
            let Some((last, above)) = keys.split_last() else { return };
            act(
                &above.iter().fold(root.clone(), |object, key| object.object_value_or_set(key)),
                last,
            );
        })
    };
    match change {
        ProposedChange::Create { text } => Ok(text.clone()),
        ProposedChange::AddLine { heading, line } => {
            Ok(with_line(text.unwrap_or_default(), heading, line))
        }
        ProposedChange::Set { keys, value } => {
            at(keys, &|object, key| json::set(object, key, value))
        }
        ProposedChange::Append { keys, value } => {
            at(keys, &|object, key| drop(object.array_value_or_set(key).append(json::input(value))))
        }
        ProposedChange::ReplaceRule { list, digest, rules } => {
            let mut new = Some(quoted(rules));
            let replace = |_, rule: &Value| {
                (files::digest(rule.as_str()?.as_bytes()) == *digest)
                    .then(|| new.take().unwrap_or_default())
            };
            json::replace_items(path, text.unwrap_or("{}"), &["permissions", list], replace)
        }
    }
}

pub(crate) fn quoted(rules: &[String]) -> Vec<String> {
    rules.iter().map(|rule| Value::from(rule.as_str()).to_string()).collect()
}

fn with_line(text: &str, heading: &str, line: &str) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let start = lines
        .iter()
        .position(|it| it.trim_start_matches('\u{feff}').trim_end().eq_ignore_ascii_case(heading));
    let (at, new) = match start {
        Some(start) => {
            let section = lines[start + 1..]
                .iter()
                .take_while(|it| !it.starts_with('#') && !it.starts_with("<!-- harnesskit"));
            let last = section.enumerate().filter(|(_, it)| !it.trim().is_empty()).last();
            (start + 1 + last.map_or(0, |(at, _)| at + 1), line.to_owned())
        }
        None => (
            lines.len(),
            format!(
                "{}{heading}{newline}{newline}{line}",
                if text.is_empty() { "" } else { newline }
            ),
        ),
    };
    let (before, after) = (lines[..at].concat(), lines[at..].concat());
    let ending = if before.is_empty() || before.ends_with('\n') { "" } else { newline };
    format!("{before}{ending}{new}{newline}{after}")
}
