//! The settings files that a session would load, and the permission rules in them.

use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;
use harnesskit_base::{redact, text};
use harnesskit_hook::clients::claude::settings::Owner;
use harnesskit_project::Project;
use harnesskit_project::client_settings::{ClientSettings, SettingsFile};
use serde::Serialize;
use serde_json::Value;

use crate::permissions::rule::{Effect, PathBases, Pattern, Rule, specifier};
use crate::private_data::holds_secret;

/// Whose settings a file holds, the highest precedence first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The organisation's.
    Managed,
    /// One person's, for this project.
    Local,
    /// The team's, for this project.
    Project,
    /// One person's, for all projects.
    User,
}

impl Scope {
    fn of(owner: Owner) -> Self {
        match owner {
            Owner::Managed => Self::Managed,
            Owner::Local => Self::Local,
            Owner::Project => Self::Project,
            Owner::User => Self::User,
        }
    }

    /// Whether a rule here holds for everyone and everywhere that one in `other` does.
    pub(crate) fn includes(self, other: Self) -> bool {
        self == other || other == Self::Local || (self, other) == (Self::Managed, Self::User)
    }
}

/// The lists under `permissions`, in the order in which the client tries them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum List {
    /// Calls that are refused.
    Deny,
    /// Calls that always prompt.
    Ask,
    /// Calls that run without a prompt.
    Allow,
}

impl List {
    /// The list's key in a settings file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Allow => "allow",
        }
    }

    pub(crate) fn effect(self) -> Effect {
        match self {
            Self::Deny | Self::Ask => Effect::Restrict,
            Self::Allow => Effect::Allow,
        }
    }
}

/// One settings file that could be read.
pub struct SettingsSource {
    /// Where it is.
    pub path: PathBuf,
    /// The path as the user would name it.
    pub name: String,
    /// Whose it is.
    pub scope: Scope,
    pub(crate) json: Value,
}

impl SettingsSource {
    /// In the user's own file, a path with one `/` starts at that file's folder.
    fn path_bases<'a>(&'a self, root: &'a Path) -> PathBases<'a> {
        let slash = match self.path.parent() {
            Some(folder) if self.scope == Scope::User => folder,
            _ => root,
        };
        PathBases { slash, cwd: root }
    }
}

/// One permission rule, and where it stands.
pub struct Entry {
    /// The index of its file in [`Settings::sources`].
    pub source: usize,
    /// The list that holds it.
    pub list: List,
    /// Its index in that list.
    pub index: usize,
    /// As it is written. It may hold a secret.
    pub text: String,
    pub(crate) rule: Rule,
}

impl Entry {
    /// The text with any secret masked.
    pub fn shown(&self) -> String {
        if let Some(body) = specifier(&self.text)
            && holds_secret(&body)
        {
            text::printable(&format!("{}({})", self.rule.tool, redact(&body)))
        } else if self.rule.pattern == Pattern::Broken {
            text::printable(&redact(&self.text))
        } else {
            text::printable(&self.text)
        }
    }
}

/// The client's settings for a project, from all of its files.
pub struct Settings {
    /// The files, the highest precedence first.
    pub sources: Vec<SettingsSource>,
    /// The permission rules: by list, then by scope.
    pub entries: Vec<Entry>,
    /// The files that exist and could not be read.
    pub unread: Vec<FileError>,
}

impl Settings {
    /// Reads the files that a session in this project would load.
    pub fn load(project: &Project) -> Self {
        let ClientSettings { files, unread } = ClientSettings::load(project);
        let mut sources = Vec::new();
        for SettingsFile { owner, path, json } in files {
            sources.push(SettingsSource {
                name: project.name(&path),
                path,
                scope: Scope::of(owner),
                json,
            });
        }
        let is_managed_only = sources.iter().any(|source| {
            source.scope == Scope::Managed && source.json["allowManagedPermissionRulesOnly"] == true
        });
        let mut entries = Vec::new();
        for list in [List::Deny, List::Ask, List::Allow] {
            for (source, file) in sources.iter().enumerate() {
                if is_managed_only && file.scope != Scope::Managed {
                    continue;
                }
                let Some(items) = file.json["permissions"][list.name()].as_array() else {
                    continue;
                };
                let bases = file.path_bases(&project.root);
                for (index, item) in items.iter().enumerate() {
                    let Some(text) = item.as_str() else { continue };
                    let rule = Rule::parse(text, &bases, list.effect());
                    entries.push(Entry { source, list, index, text: text.to_owned(), rule });
                }
            }
        }
        Self { sources, entries, unread }
    }

    /// The file that an entry stands in.
    pub fn source(&self, entry: &Entry) -> &SettingsSource {
        &self.sources[entry.source]
    }

    /// The single value that counts at this JSON pointer.
    pub(crate) fn value(&self, pointer: &str) -> Option<&Value> {
        self.sources.iter().find_map(|source| source.json.pointer(pointer))
    }

    /// The permission mode that the files set.
    pub fn mode(&self) -> Option<&str> {
        self.value("/permissions/defaultMode")?.as_str()
    }
}

/// The value at a key such as `sandbox.enabled`.
pub(crate) fn value_at<'a>(json: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(json, |json, name| json.get(name))
}

/// The strings in a JSON list.
pub(crate) fn items(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}
