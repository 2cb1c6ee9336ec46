//! JSON as people type it: with comments, trailing commas or a BOM.

use std::path::Path;

use jsonc_parser::ast;
use serde_json::Value;

use crate::files::FileError;
use crate::text::without_bom;

/// The syntax tree, whose nodes know their place in `text`. `None` for a text that holds no value.
pub fn tree<'a>(path: &Path, text: &'a str) -> Result<Option<ast::Value<'a>>, FileError> {
    let text = without_bom(text);
    match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
        Ok(parsed) => Ok(parsed.value),
        Err(error) => {
            let cause = if text.lines().any(|line| line.starts_with("<<<<<<<")) {
                "it has a merge conflict".to_owned()
            } else {
                error.kind().to_string().to_lowercase()
            };
            Err(FileError::damaged(path, error.line_display(), &cause))
        }
    }
}

/// The value, or `null` for a text that holds none.
pub fn parse(path: &Path, text: &str) -> Result<Value, FileError> {
    Ok(tree(path, text)?.map_or(Value::Null, Value::from))
}

/// The same for a caller to whom a text that does not parse says nothing.
pub fn parse_or_null(text: &str) -> Value {
    parse(Path::new(""), text).unwrap_or(Value::Null)
}

/// `object` without those of its own fields that are `null`.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
