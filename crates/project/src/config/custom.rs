//! The rules and exceptions that users write.

use chrono::NaiveDate;
use regex_syntax::hir::literal::Extractor;
use serde::{Deserialize, Serialize};

use super::values::Action;

/// A rule of the user's own. Every condition that it gives has to hold.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomRule {
    /// The name by which overrides, exceptions and messages refer to it.
    pub id: String,
    /// A pattern for the commands that it matches.
    pub command: Option<String>,
    /// A `.gitignore` glob for the files whose changes it matches.
    pub path: Option<String>,
    /// A glob for the MCP tools that it matches, such as `mcp__stripe__*` or `delete_*`.
    pub tool: Option<String>,
    /// Matches an edit that adds this, or with `tool` an argument that has it.
    pub content: Option<Content>,
    /// Globs for the branches on which it holds. With none, it holds on all.
    #[serde(default)]
    pub branches: Vec<String>,
    #[serde(default = "block")]
    pub(super) action: Action,
    /// The reason, which is shown when it matches.
    pub why: Option<String>,
    /// The safer route, which is shown when it matches.
    pub instead: Option<String>,
}

fn block() -> Action {
    Action::Block
}

/// A regular expression that is checked when it is read, and compiled only when it may match.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Content {
    pattern: String,
    /// Every match starts with one of these. `None` if nothing is known about its start.
    prefixes: Option<Vec<String>>,
}

impl TryFrom<String> for Content {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let syntax = regex_syntax::parse(&pattern).map_err(|error| {
            let text = error.to_string();
            let cause = text.rsplit("error: ").next().unwrap_or_default();
            format!("`content` is not a valid regular expression: {cause}")
        })?;
        let text = |literal: &regex_syntax::hir::literal::Literal| {
            literal.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned()
        };
        let starts = Extractor::new().extract(&syntax);
        Ok(Self { prefixes: starts.literals().map(|all| all.iter().map(text).collect()), pattern })
    }
}

impl Content {
    /// Whether `after` has more matches than `before`. `^` and `$` match at each line.
    pub fn is_added(&self, before: &str, after: &str) -> bool {
        if self.prefixes.as_ref().is_some_and(|all| !all.iter().any(|start| after.contains(start)))
        {
            return false;
        }
        // One that is too large to compile matches, so that the rule is not lost in silence.
        let regex = regex::RegexBuilder::new(&self.pattern).multi_line(true).crlf(true).build();
        regex.map_or(true, |regex| {
            regex.find_iter(after).nth(regex.find_iter(before).count()).is_some()
        })
    }
}

/// Lifts one rule for one simple command.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The id of the rule.
    pub rule: String,
    /// A pattern for the command.
    pub command: String,
    /// The reason for it.
    #[serde(default)]
    pub why: String,
    /// Who made it.
    #[serde(default)]
    pub by: String,
    /// The last day on which it holds, in UTC.
    #[serde(default, deserialize_with = "date", skip_serializing_if = "Option::is_none")]
    pub until: Option<NaiveDate>,
}

impl Exception {
    /// How long one holds unless the user says otherwise.
    pub const USUAL_TERM: chrono::Days = chrono::Days::new(90);

    /// An exception that holds through the day `until`, or for good.
    pub fn new(
        rule: String,
        command: String,
        why: String,
        by: String,
        until: Option<NaiveDate>,
    ) -> Self {
        Self { rule, command, why, by, until }
    }

    /// Whether its last day has passed.
    pub fn has_expired(&self) -> bool {
        self.until.is_some_and(|until| until < chrono::Utc::now().date_naive())
    }
}

fn date<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<NaiveDate>, D::Error> {
    let invalid = |_| serde::de::Error::custom("`until` must be a date such as \"2027-03-01\"");
    Option::<String>::deserialize(json)?.map(|text| text.parse().map_err(invalid)).transpose()
}
