//! The three presets, and the settings that a preset holds and a config may override.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::values::{Action, Briefing, Detail, Granularity, Preset, Reminder};

/// A preset file, or the `overrides` of a config, which has the same shape.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Overrides {
    pub(super) guardrails: BTreeMap<String, Action>,
    pub(super) dev_hooks: BTreeMap<String, bool>,
    pub(super) briefing: Option<Briefing>,
    pub(super) claude_md_detail: Option<Detail>,
    pub(super) feature_list_granularity: Option<Granularity>,
    pub(super) insights_nudge_threshold: Option<u32>,
    pub(super) session_end_reminder: Option<Reminder>,
}

impl Preset {
    pub(super) fn defaults(self) -> &'static Overrides {
        fn parse(json: &str) -> Overrides {
            serde_json::from_str(json).expect("the tests load every preset")
        }
        static BEGINNER: LazyLock<Overrides> =
            LazyLock::new(|| parse(include_str!(concat!(env!("PRESETS"), "/beginner.json"))));
        static INTERMEDIATE: LazyLock<Overrides> =
            LazyLock::new(|| parse(include_str!(concat!(env!("PRESETS"), "/intermediate.json"))));
        static ADVANCED: LazyLock<Overrides> =
            LazyLock::new(|| parse(include_str!(concat!(env!("PRESETS"), "/advanced.json"))));
        match self {
            Self::Beginner => &BEGINNER,
            Self::Intermediate => &INTERMEDIATE,
            Self::Advanced => &ADVANCED,
        }
    }

    /// The `guardrails` of its file, which `build.rs` has read.
    fn actions(self) -> &'static [(&'static str, Action)] {
        match self {
            Self::Beginner => include!(concat!(env!("OUT_DIR"), "/beginner.rs")),
            Self::Intermediate => include!(concat!(env!("OUT_DIR"), "/intermediate.rs")),
            Self::Advanced => include!(concat!(env!("OUT_DIR"), "/advanced.rs")),
        }
    }

    /// What this preset does about a built-in rule.
    pub fn action(self, rule: &str) -> Option<Action> {
        let (_, action) = self.actions().iter().find(|(id, _)| *id == rule)?;
        Some(*action)
    }
}

/// The ids of the built-in rules.
pub(super) fn built_in_rules<'a>() -> impl Iterator<Item = &'a str> + Clone {
    Preset::Beginner.actions().iter().map(|(id, _)| *id)
}
