//! What one session cost.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What one session cost, or several.
///
/// Tokens are weighted by their price, with an uncached input token as the unit. The kinds of waste
/// overlap a little: a large output can also be what makes a context long.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cost {
    /// All tokens.
    pub tokens: u64,
    /// Carrying what was in the context before the first answer.
    pub start_up: u64,
    /// Carrying what lay past 150,000 tokens.
    pub long_context: u64,
    /// Caching a context again after a pause.
    pub expired_cache: u64,
    /// Carrying what outputs had past 10,000 characters.
    pub large_outputs: u64,
    /// Waiting for the user's permission.
    pub permission_ms: u64,
    /// Sleeping and watching in the foreground.
    pub polling_ms: u64,
    /// The size of the context at the first answer, in plain tokens. A sum has the latest session's.
    pub first_context: u64,
    /// The characters past 10,000, by the tool or program that printed them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) large_sources: BTreeMap<String, u64>,
    /// By the start of a harmless command: how the user answered when asked about it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) prompts: BTreeMap<String, Answers>,
    /// The size of the transcript when it was read, which tells whether it has grown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript_bytes: Option<u64>,
}

/// How often the user gave each answer to a permission prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Answers {
    pub(crate) approved: u64,
    pub(crate) refused: u64,
}

impl Cost {
    /// The figures alone, without the name of any program or command.
    #[must_use]
    pub fn figures(&self) -> Self {
        Self {
            large_sources: BTreeMap::new(),
            prompts: BTreeMap::new(),
            transcript_bytes: None,
            ..*self
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        for (sum, more) in [
            (&mut self.tokens, other.tokens),
            (&mut self.start_up, other.start_up),
            (&mut self.long_context, other.long_context),
            (&mut self.expired_cache, other.expired_cache),
            (&mut self.large_outputs, other.large_outputs),
            (&mut self.permission_ms, other.permission_ms),
            (&mut self.polling_ms, other.polling_ms),
        ] {
            *sum = sum.saturating_add(more);
        }
        if other.first_context > 0 {
            self.first_context = other.first_context;
        }
        for (source, characters) in &other.large_sources {
            let sum = self.large_sources.entry(source.clone()).or_default();
            *sum = sum.saturating_add(*characters);
        }
    }
}
