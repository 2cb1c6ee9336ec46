//! The configuration: a built-in preset under the user's, the project's and the local file.

mod custom;
mod layer;
mod preset;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use custom::{Content, CustomRule, Exception};
use layer::Layer;
pub use layer::SCHEMA_VERSION;
use preset::Tuning;
pub use preset::{Action, Briefing, Detail, Granularity, Limit, Preset, Reminder};

use crate::files::FileError;

/// The config that applies to all of this user's projects.
pub fn user_file() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".config/harnesskit/config.json"))
}

/// What set a rule's action.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// With the file that chose the preset, if one did.
    Preset(Preset, Option<&'a Path>),
    File(&'a Path),
}

/// All layers together. While one is broken, nothing is milder than the strictest preset.
#[derive(Debug, Default)]
pub struct Config {
    layers: Vec<Layer>,
    broken: Vec<FileError>,
}

impl Config {
    pub(crate) fn load(paths: impl Iterator<Item = PathBuf>) -> Self {
        let mut config = Self::default();
        for path in paths {
            match Layer::read(path) {
                Ok(layer) => config.layers.extend(layer),
                Err(error) => config.broken.push(error),
            }
        }
        let custom: Vec<String> = config.custom_rules().map(|rule| rule.id.clone()).collect();
        config
            .layers
            .retain(|layer| layer.check(&custom).map_err(|e| config.broken.push(e)).is_ok());
        config
    }

    /// The files that are not in use, and why.
    pub fn broken(&self) -> &[FileError] {
        &self.broken
    }

    /// The preset, and the file that chose it.
    fn chosen(&self) -> (Preset, Option<&Path>) {
        let named = self.layers.iter().rev().find_map(|layer| Some((layer.preset?, &layer.path)));
        match named {
            _ if !self.broken.is_empty() => (Preset::Beginner, None),
            Some((preset, path)) => (preset, Some(path)),
            None => (Preset::Intermediate, None),
        }
    }

    /// The preset that the usable files name, whether or not a broken one overrules it.
    pub fn named_preset(&self) -> Preset {
        self.layers.iter().rev().find_map(|layer| layer.preset).unwrap_or(Preset::Intermediate)
    }

    pub fn preset_source(&self) -> Source<'_> {
        let (preset, file) = self.chosen();
        Source::Preset(preset, file)
    }

    pub fn preset(&self) -> Preset {
        self.chosen().0
    }

    /// The action for a built-in or custom rule, and what set it.
    pub fn action(&self, rule: &str) -> (Action, Source<'_>) {
        let (preset, file) = self.chosen();
        let custom = self.layers.iter().rev().find_map(|layer| {
            let own = layer.custom_rules.iter().find(|own| own.id == rule)?;
            Some((own.action, Source::File(&layer.path)))
        });
        let from_preset =
            (preset.action(rule).unwrap_or(Action::Block), Source::Preset(preset, file));
        let base = custom.unwrap_or(from_preset);
        let overridden = self.layers.iter().rev().find_map(|layer| {
            let action = ignoring_case(&layer.overrides.as_ref()?.guardrails, rule)?;
            Some((action, Source::File(&layer.path)))
        });
        overridden.filter(|(action, _)| self.broken.is_empty() || *action > base.0).unwrap_or(base)
    }

    fn tuned<T>(&self, field: impl Fn(&Tuning) -> Option<T>) -> Option<T> {
        let mut overrides = self.layers.iter().rev().filter_map(|layer| layer.overrides.as_ref());
        overrides.find_map(&field).or_else(|| field(self.preset().tuning()))
    }

    /// Whether a check under `devHooks`, such as `postEditLint`, is on.
    pub fn runs(&self, hook: &str) -> bool {
        self.tuned(|tuning| ignoring_case(&tuning.dev_hooks, hook)).unwrap_or(false)
    }

    pub fn briefing(&self) -> Briefing {
        self.tuned(|tuning| tuning.briefing).unwrap_or(Briefing::Summary)
    }

    pub fn reminder(&self) -> Reminder {
        self.tuned(|tuning| tuning.session_end_reminder).unwrap_or(Reminder::Silent)
    }

    /// How often a failure has to occur before the user is pointed to `insights`.
    pub fn nudge_threshold(&self) -> u64 {
        self.tuned(|tuning| tuning.insights_nudge_threshold).map_or(u64::MAX, u64::from)
    }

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
        let overrides = self.layers.iter().rev().filter_map(|layer| layer.overrides.as_ref());
        let mut all = overrides.chain([preset.tuning()]);
        let detail = all.clone().find_map(|tuning| tuning.claude_md_detail);
        let size = all.find_map(|tuning| tuning.feature_list_granularity);
        (detail.unwrap_or(Detail::Concise), size.unwrap_or(Granularity::Medium))
    }

    pub fn protected_branches(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().flat_map(|layer| &layer.protected_branches).map(String::as_str)
    }

    pub fn custom_rules(&self) -> impl Iterator<Item = &CustomRule> {
        self.layers.iter().flat_map(|layer| &layer.custom_rules)
    }

    /// Every exception, expired ones too, with its file.
    pub fn exceptions(&self) -> impl Iterator<Item = (&Exception, &Path)> {
        let layers = self.layers.iter().filter(|_| self.broken.is_empty());
        layers.flat_map(|layer| layer.exceptions.iter().map(|it| (it, layer.path.as_path())))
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

fn ignoring_case<T: Copy>(map: &BTreeMap<String, T>, name: &str) -> Option<T> {
    map.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
}
