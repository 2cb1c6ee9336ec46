//! Edits a JSON file and leaves the rest of it as it is: keys, order, layout, line endings, BOM.

use std::path::Path;

use harnesskit_hook::settings;
use harnesskit_project::files::FileError;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

/// The text of a JSON object after `change`. A missing or blank file counts as `{}`.
pub(crate) fn edit(
    path: &Path,
    text: Option<&str>,
    change: impl FnOnce(&CstObject, &Value),
) -> Result<String, FileError> {
    let text = text.unwrap_or_default();
    let (bom, body) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    let body = if body.trim().is_empty() { "{}\n" } else { body };
    let json = settings::parse(body).map_err(|error| FileError::json(path, &error))?;
    let root = CstRootNode::parse(body, &ParseOptions::default())
        .map_err(|error| FileError::new(path, error))?;
    change(&root.object_value_or_set(), &json);
    Ok(format!("{bom}{root}"))
}

pub(crate) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(it) => CstInputValue::Bool(*it),
        Value::Number(it) => CstInputValue::Number(it.to_string()),
        Value::String(it) => CstInputValue::String(it.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}

pub(crate) fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(field) => field.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

/// Removes `key` if its list or object has nothing left in it.
pub(crate) fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty = object.array_value(key).is_some_and(|list| list.elements().is_empty())
        || object.object_value(key).is_some_and(|it| it.properties().is_empty());
    if let Some(field) = object.get(key).filter(|_| is_empty) {
        field.remove();
    }
}
