//! Parses the front matter of a skill or an agent as leniently as the client does.

use yaml_rust2::{Yaml, YamlLoader};

/// What a Markdown file defines.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Definition {
    /// A skill or a command, which needs no front matter.
    Skill,
    Agent,
}

/// Each message goes on from "Its front matter".
#[derive(Debug, thiserror::Error)]
pub(super) enum FrontMatterError {
    #[error("has to start on the first line, with `---`")]
    NotAtStart,
    #[error("has no closing `---`")]
    Unclosed,
    #[error("is not valid YAML (line {line})")]
    InvalidYaml { line: usize },
    #[error("is not a list of `key: value` lines")]
    NotAMapping,
    #[error("has no `name`")]
    NoName,
    #[error("has no `description`")]
    NoDescription,
    #[error("has a `name` that is not in lower case with hyphens")]
    InvalidName,
}

/// The front matter, which is null if there is none, and the text after it.
pub(super) fn parse(text: &str, definition: Definition) -> Result<(Yaml, &str), FrontMatterError> {
    let Some(rest) =
        text.strip_prefix("---").filter(|rest| rest.trim_start_matches(' ').starts_with('\n'))
    else {
        let is_late = text.trim_start().starts_with("---");
        if definition == Definition::Agent || is_late {
            return Err(FrontMatterError::NotAtStart);
        }
        return Ok((Yaml::Null, text));
    };
    let (head, body) = rest.split_once("\n---").ok_or(FrontMatterError::Unclosed)?;
    let head = load_yaml(head)?;
    if !head.is_hash() && !head.is_null() {
        return Err(FrontMatterError::NotAMapping);
    }
    if definition == Definition::Agent {
        check_agent(&head)?;
    }
    Ok((head, body))
}

fn load_yaml(head: &str) -> Result<Yaml, FrontMatterError> {
    let documents = YamlLoader::load_from_str(head)
        .or_else(|_| {
            let lines: Vec<String> = head.lines().map(with_quoted_value).collect();
            YamlLoader::load_from_str(&lines.join("\n"))
        })
        .map_err(|error| FrontMatterError::InvalidYaml { line: error.marker().line() })?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

/// The client puts up with a colon in a plain value, which strict YAML does not.
fn with_quoted_value(line: &str) -> String {
    match line.split_once(": ") {
        Some((key, value))
            if !key.starts_with(' ')
                && (value.contains(": ") || key == "argument-hint")
                && !value.starts_with(['"', '\'']) =>
        {
            format!("{key}: '{}'", value.replace('\'', "''"))
        }
        _ => line.to_owned(),
    }
}

fn check_agent(head: &Yaml) -> Result<(), FrontMatterError> {
    let name = head["name"].as_str().ok_or(FrontMatterError::NoName)?;
    if head["description"].as_str().is_none() {
        return Err(FrontMatterError::NoDescription);
    }
    if !name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-') {
        return Err(FrontMatterError::InvalidName);
    }
    Ok(())
}
