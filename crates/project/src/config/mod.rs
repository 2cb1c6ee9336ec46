//! The configuration: a built-in preset under the managed, the user's, the project's and the local file.
//!
//! Each file is a layer. For a single value the last layer that sets it wins, and lists add up.
//! A slip costs one entry, and a file that cannot be read keeps its last good state.
//! [`Config::faults`] names both.

mod custom;
mod entry;
mod exception;
mod expression;
mod gate;
mod last_good;
mod layer;
mod list;
mod load;
mod locks;
mod preset;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use custom::{ChangedFile, CustomRule};
pub use exception::Exception;
pub use expression::{Expression, Known, PatternError, Requirement};
pub use gate::{Gate, Handover};
use harnesskit_base::files::FileError;
pub(crate) use last_good::FOLDER as COPIES;
use layer::Layer;
pub use layer::SCHEMA_VERSION;
pub(crate) use layer::Scope;
pub(crate) use load::ConfigFile;
use load::ReadFile;
pub use load::{Fault, Reach};
pub use locks::Loosened;
use preset::Overrides;
pub use values::{Action, Briefing, Detail, Granularity, Limit, Preset, Reminder};

/// The config that applies to all of this user's projects.
pub fn user_file() -> Option<PathBuf> {
    Some(harnesskit_base::Environment::Process.home()?.join(".config/harnesskit/config.json"))
}

/// The config that an administrator sets for all users. No variable moves it, as a user could set one.
pub(crate) fn managed_file() -> PathBuf {
    let system = match std::env::consts::OS {
        "macos" => "/Library/Application Support",
        "windows" => r"C:\Program Files",
        _ => "/etc",
    };
    Path::new(system).join("harnesskit/config.json")
}

/// What set a rule's action.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// The preset, with the file that chose it, if one did.
    Preset(Preset, Option<&'a Path>),
    /// An override or a custom rule in this file.
    File(&'a Path),
}

/// Whether the layers that were read tell all.
#[derive(Clone, Copy, PartialEq)]
enum Completeness {
    Complete,
    /// Nothing is known of some file. So the strictest preset holds, and an override may only tighten.
    Incomplete,
}

/// All layers together.
#[derive(Debug, Default)]
pub struct Config {
    layers: Vec<Layer>,
    faults: Vec<Fault>,
}

impl Config {
    /// Reads those of the files that exist, lowest layer first.
    pub(crate) fn load(files: Vec<ConfigFile>) -> Self {
        let mut config = Self::default();
        let files = files.into_iter().filter_map(|file| file.read(&mut config.faults)).collect();
        config.add(files);
        config
    }

    fn add(&mut self, files: Vec<ReadFile>) {
        // A layer may name a custom rule of any other.
        let mut custom: Vec<String> = self.custom_rules().map(|rule| rule.id.clone()).collect();
        custom.extend(files.iter().flat_map(ReadFile::rule_ids));
        for file in files {
            self.layers.push(file.into_layer(&custom, &mut self.faults));
        }
    }

    /// A config of one layer with this text, for tests that have no disk.
    pub fn of_text(text: &str) -> Result<Self, FileError> {
        Self::default().with_text(Scope::Project, Path::new("config.json"), text.into())
    }

    /// The same with one more layer on top, which has to be without fault.
    pub fn with_draft(self, path: &Path) -> Result<Self, FileError> {
        let text = harnesskit_base::files::read(path)?;
        let text = text.ok_or_else(|| FileError::new(path, "there is no such file"))?;
        self.with_text(Scope::Local, path, text)
    }

    fn with_text(mut self, scope: Scope, path: &Path, text: String) -> Result<Self, FileError> {
        let known = self.faults.len();
        let file = ConfigFile { scope, path: path.to_owned(), copy: None };
        let file = file.with_text(text, &mut self.faults);
        self.add(vec![file]);
        if self.faults.len() > known {
            return Err(self.faults.swap_remove(known).error);
        }
        Ok(self)
    }

    /// What is wrong with the files.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Whether no fault may hide a higher limit. While one may, nothing is cleared away.
    pub fn knows_limits(&self) -> bool {
        self.faults.iter().all(|fault| matches!(fault.reach, Reach::Entry(key) if key != "limits"))
    }

    /// Whether nothing at all is known of what some file sets.
    pub fn is_incomplete(&self) -> bool {
        self.faults.iter().any(|fault| fault.reach == Reach::FileWithNoPast)
    }

    /// Whether the user lets the hooks run the project's programs although the client's sandbox is on.
    pub fn checks_outside_sandbox(&self) -> bool {
        self.layers.iter().rev().find_map(|layer| layer.checks_outside_sandbox) == Some(true)
    }

    fn completeness(&self) -> Completeness {
        if self.is_incomplete() { Completeness::Incomplete } else { Completeness::Complete }
    }

    /// The preset, and the file that chose it.
    fn chosen(&self) -> (Preset, Option<&Path>) {
        preset_under(self.layers.iter(), self.completeness())
    }

    /// The preset that the usable files name, whether or not a broken one overrules it.
    pub fn named_preset(&self) -> Preset {
        self.layers.iter().rev().find_map(|layer| layer.preset).unwrap_or(Preset::Intermediate)
    }

    /// The preset in force, with the file that chose it.
    pub fn preset_source(&self) -> Source<'_> {
        let (preset, file) = self.chosen();
        Source::Preset(preset, file)
    }

    /// The preset in force: the strictest while the config is incomplete.
    pub fn preset(&self) -> Preset {
        self.chosen().0
    }

    /// The action for a built-in or custom rule, and what set it.
    pub fn action(&self, rule: &str) -> (Action, Source<'_>) {
        let (action, source) = action_under(self.layers.iter(), self.completeness(), rule);
        match self.floor(rule) {
            Some((floor, lock)) if floor > action => (floor, lock),
            _ => (action, source),
        }
    }

    /// A setting from the last layer that overrides it, or else from the preset.
    fn setting<T>(&self, field: impl Fn(&Overrides) -> Option<T>) -> Option<T> {
        let mut overrides = self.layers.iter().rev().map(|layer| &layer.overrides);
        overrides.find_map(&field).or_else(|| field(self.preset().defaults()))
    }

    /// Whether a check under `devHooks`, such as `postEditLint`, is on.
    pub fn runs(&self, hook: &str) -> bool {
        self.setting(|values| ignoring_case(&values.dev_hooks, hook)).unwrap_or(false)
    }

    /// How much a session is told at its start.
    pub fn briefing(&self) -> Briefing {
        self.setting(|values| values.briefing).unwrap_or(Briefing::Summary)
    }

    /// How a turn that changed code is asked for progress notes.
    pub fn reminder(&self) -> Reminder {
        self.setting(|values| values.session_end_reminder).unwrap_or(Reminder::Silent)
    }

    /// How often a failure has to occur before the user is pointed to `insights`.
    pub fn nudge_threshold(&self) -> u64 {
        self.setting(|values| values.insights_nudge_threshold).map_or(u64::MAX, u64::from)
    }

    /// The number that is set for `limit`, or its default.
    pub fn limit(&self, limit: Limit) -> u64 {
        let set = self.layers.iter().rev().find_map(|layer| layer.limits.get(&limit).copied());
        u64::from(set.unwrap_or(match limit {
            Limit::LogDays => 90,
            Limit::UnusedDays => 30,
            Limit::SnapshotMegabytes => 250,
            Limit::SnapshotSeconds => 5,
            Limit::SnapshotDays => 14,
            Limit::StoreMegabytes => 2000,
        }))
    }

    /// The `claudeMdDetail` and `featureListGranularity` that would hold under `preset`.
    pub fn instructions(&self, preset: Preset) -> (Detail, Granularity) {
        let overrides = self.layers.iter().rev().map(|layer| &layer.overrides);
        let mut all = overrides.chain([preset.defaults()]);
        let detail = all.clone().find_map(|values| values.claude_md_detail);
        let size = all.find_map(|values| values.feature_list_granularity);
        (detail.unwrap_or(Detail::Concise), size.unwrap_or(Granularity::Medium))
    }

    /// The globs for protected branches, from every layer.
    pub fn protected_branches(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().flat_map(|layer| &layer.protected_branches).map(String::as_str)
    }

    /// Globs for the destinations that need no question.
    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().flat_map(|layer| &layer.destinations).map(String::as_str)
    }

    /// The user's own rules, lowest layer first.
    pub fn custom_rules(&self) -> impl Iterator<Item = &CustomRule> {
        self.layers.iter().flat_map(|layer| &layer.custom_rules)
    }

    /// The gates of every layer, the lowest first.
    pub fn gates(&self) -> impl Iterator<Item = &Gate> {
        self.layers.iter().flat_map(|layer| &layer.gates)
    }

    /// The globs of the paths that are never saved, as lines of an ignore file.
    pub fn checkpoint_exclude(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().flat_map(|layer| &layer.checkpoint_exclude).map(String::as_str)
    }

    /// Every exception that no lock overrules, expired ones too, with its file.
    pub fn exceptions(&self) -> impl Iterator<Item = (&Exception, &Path)> {
        // A file of which nothing is known may lock any rule.
        let usable = if self.is_incomplete() { 0 } else { self.layers.len() };
        let layers = self.layers.iter().enumerate().take(usable);
        layers.flat_map(move |(index, layer)| {
            let open = layer
                .exceptions
                .iter()
                .filter(move |exception| !self.is_locked_before(index, &exception.rule));
            open.map(|exception| (exception, layer.path.as_path()))
        })
    }

    /// The deadline that the user has set for a job such as `test`.
    pub fn timeout(&self, job: &str) -> Option<std::time::Duration> {
        let seconds =
            self.layers.iter().rev().find_map(|layer| ignoring_case(&layer.timeouts, job))?;
        Some(std::time::Duration::from_secs(seconds.into()))
    }

    /// The commands that the user has set, lowest layer first: package path, job and command.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
        self.layers.iter().flat_map(|layer| &layer.commands).flat_map(|(package, jobs)| {
            jobs.iter().map(|(job, command)| (package.as_str(), job.as_str(), command.as_deref()))
        })
    }
}

fn preset_under<'a>(
    layers: impl DoubleEndedIterator<Item = &'a Layer>,
    completeness: Completeness,
) -> (Preset, Option<&'a Path>) {
    if completeness == Completeness::Incomplete {
        return (Preset::Beginner, None);
    }
    match layers.rev().find_map(|layer| Some((layer.preset?, &layer.path))) {
        Some((preset, path)) => (preset, Some(path)),
        None => (Preset::Intermediate, None),
    }
}

/// The action that these layers give a rule, locks aside.
fn action_under<'a>(
    layers: impl DoubleEndedIterator<Item = &'a Layer> + Clone,
    completeness: Completeness,
    rule: &str,
) -> (Action, Source<'a>) {
    let (preset, file) = preset_under(layers.clone(), completeness);
    let custom = layers.clone().rev().find_map(|layer| {
        let own = layer.custom_rules.iter().find(|own| own.id == rule)?;
        Some((own.action, Source::File(&layer.path)))
    });
    let from_preset = (preset.action(rule).unwrap_or(Action::Block), Source::Preset(preset, file));
    let (base, source) = custom.unwrap_or(from_preset);
    let overridden = layers.rev().find_map(|layer| {
        let action = ignoring_case(&layer.overrides.guardrails, rule)?;
        Some((action, Source::File(&layer.path)))
    });
    match overridden {
        Some((action, file)) if completeness == Completeness::Complete || action > base => {
            (action, file)
        }
        _ => (base, source),
    }
}

fn ignoring_case<T: Copy>(map: &BTreeMap<String, T>, name: &str) -> Option<T> {
    map.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
}
