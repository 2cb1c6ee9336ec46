//! JSON as people type it: with comments, trailing commas or a BOM.

use std::path::Path;

use jsonc_parser::ast;
use serde_json::Value;

use crate::files::FileError;

/// The syntax tree, whose nodes know their place in `text`. `None` for a text that holds no value.
pub fn tree<'a>(path: &Path, text: &'a str) -> Result<Option<ast::Value<'a>>, FileError> {
    let text = text.trim_start_matches('\u{feff}');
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
    Ok(tree(path, text)?.map(Value::from).unwrap_or_default())
}

/// The same for a caller to whom a text that does not parse says nothing.
pub fn parse_or_null(text: &str) -> Value {
    parse(Path::new(""), text).unwrap_or_default()
}
