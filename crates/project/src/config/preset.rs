//! The three presets, and the named values that they and a config are made of.

use std::collections::BTreeMap;

use once_cell::sync::Lazy;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// An enum that is written as a name, in any letter case.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $kind:literal: $($variant:ident = $name:literal),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
        #[serde(try_from = "String")]
        pub enum $type {
            $(#[serde(rename = $name)] $variant),+
        }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| crate::text::unknown($kind, text, [$($name),+]))
            }
        }

        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

named! {
    /// What happens when a rule matches, mildest first.
    Action, "action": Pass = "PASS", Warn = "WARN", Ask = "ASK", Block = "BLOCK"
}
named! {
    /// Strictest first.
    Preset, "preset": Beginner = "beginner", Intermediate = "intermediate", Advanced = "advanced"
}
named! {
    /// How much a session is told at its start.
    Briefing, "briefing": Detailed = "detailed", Summary = "summary", Minimal = "minimal"
}
named! {
    /// How much `init` writes into `CLAUDE.md`.
    Detail, "claudeMdDetail": Full = "full", Concise = "concise", Minimal = "minimal"
}
named! {
    /// The size of feature that the project's instructions ask for.
    Granularity, "featureListGranularity": Small = "small", Medium = "medium", Large = "large"
}

named! {
    /// How a turn that changed code is asked for progress notes.
    Reminder, "sessionEndReminder": Force = "force", Notify = "notify", Silent = "silent"
}
named! {
    /// A number that the config can set under `limits`.
    Limit, "limit": LogDays = "logDays", UnusedDays = "unusedDays",
    SnapshotMegabytes = "snapshotMegabytes", SnapshotSeconds = "snapshotSeconds",
    SnapshotDays = "snapshotDays", StoreMegabytes = "storeMegabytes"
}

/// A preset file, or the `overrides` of a config, which has the same shape.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Tuning {
    pub(super) guardrails: BTreeMap<String, Action>,
    pub(super) dev_hooks: BTreeMap<String, bool>,
    pub(super) briefing: Option<Briefing>,
    pub(super) claude_md_detail: Option<Detail>,
    pub(super) feature_list_granularity: Option<Granularity>,
    pub(super) insights_nudge_threshold: Option<u32>,
    pub(super) session_end_reminder: Option<Reminder>,
    #[serde(flatten)]
    pub(super) other: BTreeMap<String, IgnoredAny>,
}

impl Preset {
    pub(super) fn tuning(self) -> &'static Tuning {
        fn parse(json: &str) -> Tuning {
            serde_json::from_str(json).expect("the tests load every preset")
        }
        static BEGINNER: Lazy<Tuning> =
            Lazy::new(|| parse(include_str!("../../presets/beginner.json")));
        static INTERMEDIATE: Lazy<Tuning> =
            Lazy::new(|| parse(include_str!("../../presets/intermediate.json")));
        static ADVANCED: Lazy<Tuning> =
            Lazy::new(|| parse(include_str!("../../presets/advanced.json")));
        match self {
            Self::Beginner => &BEGINNER,
            Self::Intermediate => &INTERMEDIATE,
            Self::Advanced => &ADVANCED,
        }
    }

    /// What this preset does about a built-in rule.
    pub fn action(self, rule: &str) -> Option<Action> {
        self.tuning().guardrails.get(rule).copied()
    }
}
