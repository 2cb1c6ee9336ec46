//! Edits a JSON file and leaves the rest of it as it is: keys, order, layout, line endings, BOM.

use std::path::Path;

use harnesskit_base::files::FileError;
use harnesskit_base::text;
use harnesskit_hook::clients::claude::settings;
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, ast};
use serde_json::Value;

/// The text of a JSON object after `change`. A missing or blank file counts as `{}`.
pub(crate) fn edit(
    path: &Path,
    text: Option<&str>,
    change: impl FnOnce(&CstObject, &Value),
) -> Result<String, FileError> {
    let text = text.filter(|text| !text::without_bom(text).trim().is_empty()).unwrap_or("{}\n");
    let json = settings::parse(text).map_err(|error| FileError::json(path, &error))?;
    edit_tree(path, text, |root| change(&root.object_value_or_set(), &json))
}

/// The same for a file that may have comments, which stay.
pub(crate) fn edit_with_comments(
    path: &Path,
    text: Option<&str>,
    change: impl FnOnce(&CstObject, &Value),
) -> Result<String, FileError> {
    let text = text.unwrap_or_default();
    match harnesskit_base::json::parse(path, text)? {
        json @ Value::Object(_) => {
            edit_tree(path, text, |root| change(&root.object_value_or_set(), &json))
        }
        Value::Null => edit_tree(
            path,
            if text::without_bom(text).trim().is_empty() { "{}\n" } else { text },
            |root| change(&root.object_value_or_set(), &Value::Null),
        ),
        _ => Err(FileError::damaged(path, 1, "it has to be a JSON object")),
    }
}

/// Edits a config or a client's settings, each by the syntax that its reader accepts.
pub(crate) fn edit_either(
    path: &Path,
    text: Option<&str>,
    change: impl FnOnce(&CstObject, &Value),
) -> Result<String, FileError> {
    if path.parent().is_some_and(|folder| folder.ends_with(".harnesskit")) {
        edit_with_comments(path, text, change)
    } else {
        edit(path, text, change)
    }
}

/// The same for the list under `key`, or for a file that is a bare list.
pub(crate) fn edit_list(
    path: &Path,
    text: &str,
    key: &str,
    change: impl FnOnce(&CstArray),
) -> Result<String, FileError> {
    edit_tree(path, text, |root| {
        change(
            &root
                .array_value()
                .unwrap_or_else(|| root.object_value_or_set().array_value_or_set(key)),
        )
    })
}

fn edit_tree(
    path: &Path,
    text: &str,
    change: impl FnOnce(&CstRootNode),
) -> Result<String, FileError> {
    let (bom, body) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    let root = CstRootNode::parse(body, &ParseOptions::default())
        .map_err(|error| FileError::new(path, error))?;
    change(&root);
    Ok(format!("{bom}{root}"))
}

pub(crate) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, field)| (key.clone(), input(field))).collect(),
        ),
    }
}

pub(crate) fn set(object: &CstObject, key: &str, value: &Value) {
    // Of two equal keys, the last counts.
    let mut fields = object.properties().into_iter();
    match fields.rfind(|field| field.decoded_name().as_deref() == Some(key)) {
        Some(field) => field.set_value(input(value)),
        None => {
            object.append(key, input(value));
        }
    }
}

/// The list under `key`. An item that stands there alone becomes its first.
pub(crate) fn list(object: &CstObject, key: &str) -> CstArray {
    let present = object.get(key).and_then(|field| field.to_serde_value());
    let list = object.array_value_or_set(key);
    if let Some(item @ (Value::Object(_) | Value::String(_))) = present {
        list.append(input(&item));
    }
    list
}

/// Removes `key` if its list or object has nothing left in it.
pub(crate) fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty = object.array_value(key).is_some_and(|list| list.elements().is_empty())
        || object.object_value(key).is_some_and(|inner| inner.properties().is_empty());
    if is_empty && let Some(field) = object.get(key) {
        field.remove();
    }
}

/// The text with each item of the list at `keys` replaced by what `new` makes of its place and
/// value: JSON texts, or `None` to leave it. Every other byte stays, and the cost is linear.
pub(crate) fn replace_items(
    path: &Path,
    text: &str,
    keys: &[&str],
    mut new: impl FnMut(usize, &Value) -> Option<Vec<String>>,
) -> Result<String, FileError> {
    let body = text::without_bom(text);
    settings::parse(body).map_err(|error| FileError::json(path, &error))?;
    let tree = jsonc_parser::parse_to_ast(body, &Default::default(), &Default::default())
        .map_err(|error| FileError::new(path, error))?;
    let Some(list) = list_at(tree.value.as_ref(), keys) else { return Ok(text.to_owned()) };
    let Some(first) = list.elements.first() else { return Ok(text.to_owned()) };
    // The white space between the bracket and the first item.
    let opening = &body[list.range.start + 1..first.start()];
    let mut items = String::new();
    let mut end = list.range.start + 1;
    for (index, item) in list.elements.iter().enumerate() {
        let own = &body[item.start()..item.end()];
        let separator =
            if index == 0 { format!(",{opening}") } else { body[end..item.start()].to_owned() };
        let value = serde_json::from_str(own).unwrap_or(Value::Null);
        for text in new(index, &value).unwrap_or_else(|| vec![own.to_owned()]) {
            items += if items.is_empty() { opening } else { &separator };
            items += &text;
        }
        end = item.end();
    }
    let rest = &body[if items.is_empty() { list.range.end - 1 } else { end }..];
    Ok(format!("{}{items}{rest}", &text[..=text.len() - body.len() + list.range.start]))
}

fn list_at<'a>(root: Option<&'a ast::Value<'a>>, keys: &[&str]) -> Option<&'a ast::Array<'a>> {
    let mut value = root?;
    for key in keys {
        // As in the client, the last of two equal keys counts.
        value =
            &value.as_object()?.properties.iter().rfind(|field| field.name.as_str() == *key)?.value;
    }
    value.as_array()
}
