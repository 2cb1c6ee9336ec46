//! One proposed change to one file.

use harnesskit_base::text;
use harnesskit_project::Project;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const CONFIG: &str = ".harnesskit/config.json";
pub(super) const LOCAL_CONFIG: &str = ".harnesskit/config.local.json";
pub(super) const SETTINGS: &str = ".claude/settings.json";
pub(super) const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// The types of proposal that this release makes. A stored [`Identity`] may name others.
#[derive(Clone, Copy)]
pub(super) enum ProposalKind {
    RuleAddition,
    Exception,
    PermissionChange,
    HookAdjustment,
    HookCreation,
    PresetChange,
    PluginRecommendation,
    SkillCreation,
    AgentCreation,
}

impl ProposalKind {
    const ALL: [Self; 9] = [
        Self::RuleAddition,
        Self::Exception,
        Self::PermissionChange,
        Self::HookAdjustment,
        Self::HookCreation,
        Self::PresetChange,
        Self::PluginRecommendation,
        Self::SkillCreation,
        Self::AgentCreation,
    ];

    /// The name in [`Identity::kind`].
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::RuleAddition => "rule_addition",
            Self::Exception => "exception",
            Self::PermissionChange => "permission_change",
            Self::HookAdjustment => "hook_adjustment",
            Self::HookCreation => "hook_creation",
            Self::PresetChange => "preset_change",
            Self::PluginRecommendation => "plugin_recommendation",
            Self::SkillCreation => "skill_creation",
            Self::AgentCreation => "agent_creation",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

/// What a proposal is about.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Identity {
    /// Such as `ins-001`. It is empty until the command line gives it one.
    pub id: String,
    /// Its type, such as `rule_addition` or `preset_change`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The file to change, as a path from the project's top.
    pub target: String,
    /// What tells it from others of the same type and target.
    pub subject: String,
    /// The change, in one line for the user.
    pub summary: String,
}

/// A change to one file, with the evidence for it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Proposal {
    /// What it is about.
    #[serde(flatten)]
    pub identity: Identity,
    /// The evidence.
    pub reason: String,
    /// The edit itself.
    pub change: ProposedChange,
    /// Corrections to the target's own lines. Where there are any, they are made in the place of
    /// `change`, which then only serves a release that does not know this field.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) edits: Vec<LineEdit>,
}

/// One line of a text file, and what it becomes.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct LineEdit {
    pub(crate) old: String,
    pub(crate) new: String,
}

/// What to do to the target.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "do", rename_all = "camelCase")]
pub enum ProposedChange {
    /// Adds a line to a Markdown file, at the end of the section with this heading.
    AddLine {
        /// The section's heading, with its `#` signs.
        heading: String,
        /// The line to add.
        line: String,
    },
    /// Creates the file.
    Create {
        /// Its content.
        text: String,
    },
    /// Sets a value in a JSON file.
    Set {
        /// The keys that lead to the value, the outermost first.
        keys: Vec<String>,
        /// The new value.
        value: Value,
    },
    /// Adds an item to a list in a JSON file.
    Append {
        /// The keys that lead to the list, the outermost first.
        keys: Vec<String>,
        /// The new item.
        value: Value,
    },
    /// Puts `rules` in the place of the permission rule with this digest; the rule may hold a secret.
    ReplaceRule {
        /// `allow`, `ask` or `deny`.
        list: String,
        /// The digest of the old rule's text.
        digest: u64,
        /// The new rules. With none, the old one is just removed.
        rules: Vec<String>,
    },
}

impl Proposal {
    /// The target's file. A worktree may use the main checkout's config.
    pub fn file(&self, project: &Project) -> std::path::PathBuf {
        match self.identity.target.as_str() {
            CONFIG => project.config_file(),
            LOCAL_CONFIG => project.local_config_file(),
            target => project.root.join(target),
        }
    }

    /// The target's `text` with its lines corrected, if the proposal is a correction.
    pub fn corrected(&self, text: &str) -> Option<String> {
        if self.edits.is_empty() {
            return None;
        }
        Some(text.split_inclusive('\n').map(|line| self.corrected_line(line)).collect())
    }

    /// Keeps the line's ending, and any byte order mark.
    fn corrected_line(&self, line: &str) -> String {
        let content = text::without_bom(line).trim_end_matches(['\r', '\n']);
        match self.edits.iter().find(|edit| edit.old == content) {
            Some(edit) => line.replacen(content, &edit.new, 1),
            None => line.to_owned(),
        }
    }

    pub(super) fn new(
        kind: ProposalKind,
        target: &str,
        subject: &str,
        summary: String,
        reason: String,
        change: ProposedChange,
    ) -> Self {
        let identity = Identity {
            id: String::new(),
            kind: kind.name().into(),
            target: target.into(),
            subject: subject.into(),
            summary,
        };
        Self { identity, reason, change, edits: Vec::new() }
    }
}

pub(super) fn keys(path: &[&str]) -> Vec<String> {
    path.iter().map(|&key| key.to_owned()).collect()
}
