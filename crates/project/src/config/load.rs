//! Reads the config files into layers, so that no slip loosens anything.

use std::path::PathBuf;

use harnesskit_base::files::{self, FileError};

use super::entry::{self, Entry};
use super::last_good;
use super::layer::{Layer, Scope, Slip};

/// What these keys set only loosens, so an older version never stands in for a faulty one.
const LOOSENING: &[&str] = &["exceptions", "destinations", "checksOutsideSandbox"];

/// One config file that may exist.
pub(crate) struct ConfigFile {
    pub(crate) scope: Scope,
    pub(crate) path: PathBuf,
    /// Where its last good state is kept. `None` for a draft.
    pub(crate) copy: Option<PathBuf>,
}

/// Something that is wrong with a config file.
#[derive(Debug)]
pub struct Fault {
    /// The place and the cause.
    pub error: FileError,
    /// What it costs.
    pub reach: Reach,
}

/// How much of a file a fault takes out of use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// One entry under this key.
    Entry(&'static str),
    /// All of it, and its last good state holds.
    File,
    /// All of it, and no good state is known. The strictest preset holds, and no exception.
    FileWithNoPast,
}

/// A file that has been cut into entries.
pub(super) struct ReadFile {
    file: ConfigFile,
    /// `None` if the entries are those of its last good state.
    text: Option<String>,
    entries: Vec<Entry>,
}

impl ConfigFile {
    /// `None` if there is no such file.
    pub(super) fn read(self, faults: &mut Vec<Fault>) -> Option<ReadFile> {
        match files::read(&self.path) {
            Ok(text) => Some(self.with_text(text?, faults)),
            Err(error) => Some(self.at_last_good(error, "", faults)),
        }
    }

    pub(super) fn with_text(self, text: String, faults: &mut Vec<Fault>) -> ReadFile {
        match entry::all_in(&self.path, &text) {
            Ok(entries) => ReadFile { file: self, text: Some(text), entries },
            Err(error) => self.at_last_good(error, &text, faults),
        }
    }

    fn at_last_good(self, error: FileError, text: &str, faults: &mut Vec<Fault>) -> ReadFile {
        let entries = self.last_good();
        let reach = if entries.is_some() { Reach::File } else { Reach::FileWithNoPast };
        faults.push(Fault { error, reach });
        // What has been excluded since must not be copied, even though the file is broken.
        let mut entries = entries.unwrap_or_default();
        for entry in entry::salvaged(&self.path, text) {
            if !entries.iter().any(|known| known.is_version_of(&entry)) {
                entries.push(entry);
            }
        }
        ReadFile { file: self, text: None, entries }
    }

    fn last_good(&self) -> Option<Vec<Entry>> {
        last_good::entries(self.copy.as_ref()?, &self.path)
    }
}

impl ReadFile {
    /// The ids of its custom rules, whether or not those are sound.
    pub(super) fn rule_ids(&self) -> impl Iterator<Item = String> {
        let rules = self.entries.iter().filter(|entry| entry.section() == Some("customRules"));
        rules.filter_map(Entry::name).map(str::to_owned)
    }

    /// `custom` holds the ids of every layer's own rules.
    pub(super) fn into_layer(self, custom: &[String], faults: &mut Vec<Fault>) -> Layer {
        let Self { file, text, entries } = self;
        let mut layer = Layer { path: file.path.clone(), scope: file.scope, ..Layer::default() };
        let mut good = Vec::new();
        let mut slips = Vec::new();
        for entry in entries {
            match layer.add(&entry, custom) {
                Ok(()) if entry.section().is_some() => good.push(entry),
                Ok(()) => {}
                Err(slip) => slips.push((entry, slip)),
            }
        }
        let Some(text) = text else { return layer };

        if !slips.is_empty() {
            for older in file.last_good().unwrap_or_default() {
                let is_replaced = good.iter().any(|entry| entry.is_version_of(&older));
                let is_lost = slips.iter().any(|(entry, slip)| may_have_been(entry, slip, &older));
                if is_lost && !is_replaced && put_back(&mut layer, &older, custom) {
                    good.push(older);
                }
            }
        }
        if let Some(copy) = &file.copy {
            last_good::keep(copy, &text, &good);
        }
        for (entry, slip) in slips {
            let error = FileError::damaged(&file.path, entry.line, &slip.to_string());
            // A misspelt key is the same slip for each item under it.
            let is_named = faults.last().is_some_and(|last| last.error.cause == error.cause);
            if !is_named {
                faults.push(Fault { error, reach: Reach::Entry(section_of(&entry, &slip)) });
            }
        }
        layer
    }
}

fn section_of(entry: &Entry, slip: &Slip) -> &'static str {
    match slip {
        Slip::Name { section, .. } => section,
        Slip::Value(_) => entry.section().unwrap_or_default(),
    }
}

/// Whether the entry with this slip may be what has become of an `older` one.
fn may_have_been(entry: &Entry, slip: &Slip, older: &Entry) -> bool {
    let section = section_of(entry, slip);
    if LOOSENING.contains(&section) || older.section() != Some(section) {
        return false;
    }
    match slip {
        Slip::Value(_) if entry.name().is_some() => entry.is_version_of(older),
        _ => true,
    }
}

/// Puts an older entry back into the layer, and says whether it is sound.
fn put_back(layer: &mut Layer, older: &Entry, custom: &[String]) -> bool {
    // A list under a misspelt key has been read all the same.
    let is_read = older.section() == Some("customRules")
        && layer.custom_rules.iter().any(|rule| older.name() == Some(&rule.id));
    is_read || layer.add(older, custom).is_ok()
}
