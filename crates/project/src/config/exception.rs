//! An exception to a rule.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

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
    let Some(text) = Option::<String>::deserialize(json)? else { return Ok(None) };
    text.parse()
        .map(Some)
        .map_err(|_| serde::de::Error::custom("`until` must be a date such as \"2027-03-01\""))
}
