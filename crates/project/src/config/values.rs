//! The values that a config file gives by name.

use serde::Deserialize;

/// An enum that is written as a name, in any letter case.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $kind:literal: $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
        #[serde(try_from = "String")]
        pub enum $type {
            $($(#[$variant_doc])* #[serde(rename = $name)] $variant),+
        }

        impl $type {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that a config file uses.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|value| value.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| harnesskit_base::text::unknown($kind, text, [$($name),+]))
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
    Action, "action":
    /// The call goes on, and nothing is said.
    Pass = "PASS",
    /// The call goes on, and the model is warned.
    Warn = "WARN",
    /// The user is asked first.
    Ask = "ASK",
    /// The call is refused.
    Block = "BLOCK",
}

named! {
    /// A built-in set of defaults, strictest first.
    Preset, "preset":
    /// The strictest. It also holds while nothing is known of a broken config file.
    Beginner = "beginner",
    /// The default.
    Intermediate = "intermediate",
    /// The mildest.
    Advanced = "advanced",
}

named! {
    /// How much a session is told at its start.
    Briefing, "briefing":
    /// At most 4,000 characters.
    Detailed = "detailed",
    /// At most 1,200 characters.
    Summary = "summary",
    /// One line.
    Minimal = "minimal",
}

named! {
    /// How much `init` writes into `CLAUDE.md`.
    Detail, "claudeMdDetail":
    /// The commands, and the long list of rules.
    Full = "full",
    /// The commands, and the short list of rules.
    Concise = "concise",
    /// The commands, and only the rules about HarnessKit itself.
    Minimal = "minimal",
}

named! {
    /// The size of feature that the project's instructions ask for.
    Granularity, "featureListGranularity":
    /// One behaviour that one test can show.
    Small = "small",
    /// What one session can finish.
    Medium = "medium",
    /// No limit is asked for.
    Large = "large",
}

named! {
    /// How a turn that changed code is asked for progress notes.
    Reminder, "sessionEndReminder":
    /// The session is held back, once.
    Force = "force",
    /// The user is told.
    Notify = "notify",
    /// Nothing is said.
    Silent = "silent",
}

named! {
    /// A number that the config can set under `limits`.
    Limit, "limit":
    /// The days for which raw session logs are kept. 0 keeps them for good.
    LogDays = "logDays",
    /// The days without a matching call after which the audit calls an allow rule unused.
    UnusedDays = "unusedDays",
    /// The most that is saved for one command. 0 switches snapshots off.
    SnapshotMegabytes = "snapshotMegabytes",
    /// The time that saving one snapshot may take.
    SnapshotSeconds = "snapshotSeconds",
    /// The days for which a snapshot is kept.
    SnapshotDays = "snapshotDays",
    /// The size past which a project's oldest snapshots are removed.
    StoreMegabytes = "storeMegabytes",
}
