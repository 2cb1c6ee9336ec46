//! One config file, and the checks that keep a slip in it from passing in silence.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::custom::CustomRule;
use super::exception::Exception;
use super::gate::Gate;
use super::preset::Overrides;
use super::values::{Limit, Preset};

/// The `schemaVersion` that new config files get.
///
/// Versions 1 and 2 were written by the shell-script HarnessKit, and read as they are.
pub const SCHEMA_VERSION: &str = "3.0";

const KEYS: &[&str] = &[
    "preset",
    "overrides",
    "protectedBranches",
    "destinations",
    "customRules",
    "gates",
    "exceptions",
    "commands",
    "timeouts",
    "limits",
    "checkpointExclude",
    "locked",
];
const OVERRIDE_KEYS: &[&str] = &[
    "guardrails",
    "devHooks",
    "briefing",
    "claudeMdDetail",
    "featureListGranularity",
    "insightsNudgeThreshold",
    "sessionEndReminder",
];
pub(super) const JOBS: &[&str] = &["test", "lint", "typecheck", "format", "dev"];

/// Whose a config file is, the lowest layer first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd)]
pub(crate) enum Scope {
    Managed,
    User,
    #[default]
    Project,
    Local,
}

/// One config file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a JSON object")]
pub(super) struct Layer {
    #[serde(skip)]
    pub(super) path: PathBuf,
    #[serde(skip)]
    pub(super) scope: Scope,
    #[serde(skip)]
    text: String,
    schema_version: Option<serde_json::Value>,
    pub(super) preset: Option<Preset>,
    pub(super) overrides: Option<Overrides>,
    pub(super) protected_branches: Vec<String>,
    pub(super) destinations: Vec<String>,
    pub(super) custom_rules: Vec<CustomRule>,
    pub(super) gates: Vec<Gate>,
    pub(super) exceptions: Vec<Exception>,
    /// By package path, then by job. `null` switches a job off.
    pub(super) commands: BTreeMap<String, BTreeMap<String, Option<String>>>,
    /// In seconds, by job.
    pub(super) timeouts: BTreeMap<String, u16>,
    pub(super) limits: BTreeMap<Limit, u32>,
    pub(super) checkpoint_exclude: Vec<String>,
    /// The rules that later layers may not loosen.
    pub(super) locked: Vec<String>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

impl Layer {
    /// `None` if there is no such file.
    pub(super) fn read(scope: Scope, path: PathBuf) -> Result<Option<Self>, FileError> {
        let layer = files::read(&path)?.map(|text| Self::parse(path, text)).transpose()?;
        Ok(layer.map(|layer| Self { scope, ..layer }))
    }

    pub(super) fn parse(path: PathBuf, text: String) -> Result<Self, FileError> {
        if text.trim().is_empty() {
            return Err(FileError {
                line: Some(1),
                ..FileError::new(&path, "it is empty; write `{}` into it")
            });
        }
        // Text that is pasted from a web page or a chat has no-break spaces, which look like any other.
        let spaces = ["\u{a0}", "\u{2007}", "\u{202f}", r"\u00a0", r"\u00A0", r"\u2007", r"\u202f"];
        let text = spaces.iter().fold(text, |text, space| text.replace(space, " "));
        let layer: Self = serde_json::from_str(&text).map_err(|error| {
            let mut fault = FileError::json(&path, &error);
            if has_commands_without_package(&text) {
                fault.cause = r#"a command needs its package's path, as in "commands": {".": {"test": "make test"}}"#.into();
            }
            fault
        })?;
        Ok(Self { path, text, ..layer })
    }

    /// Checks the names in it. `custom` holds the ids of every layer's own rules.
    pub(super) fn check(&self, custom: &[String]) -> Result<(), FileError> {
        let built_in = || Preset::Beginner.defaults();
        let rules = || built_in().guardrails.keys().chain(custom).map(String::as_str);
        let version = self.schema_version.as_ref().map(ToString::to_string).unwrap_or_default();
        if version.trim_matches('"').split('.').next().and_then(|n| n.parse::<u32>().ok()) > Some(3)
        {
            return Err(self
                .fault("schemaVersion", "it is for a newer HarnessKit; upgrade this one".into()));
        }
        self.check_keys(&self.other, KEYS)?;
        if let Some(key) = self.other.keys().find(|key| OVERRIDE_KEYS.contains(&key.as_str())) {
            return Err(self.fault(key, format!("{key:?} belongs inside \"overrides\"")));
        }
        if let Some(overrides) = &self.overrides {
            self.check_keys(&overrides.other, OVERRIDE_KEYS)?;
            if let Some(key) = overrides.other.keys().find(|key| rules().any(|rule| rule == *key)) {
                return Err(
                    self.fault(key, format!("{key:?} belongs inside \"overrides\".\"guardrails\""))
                );
            }
            overrides.guardrails.keys().try_for_each(|id| self.check_name("rule", id, rules()))?;
            for name in overrides.dev_hooks.keys() {
                self.check_name("hook", name, built_in().dev_hooks.keys().map(String::as_str))?;
            }
        }
        for id in self.exceptions.iter().map(|exception| &exception.rule).chain(&self.locked) {
            self.check_name("rule", id, rules())?;
        }
        for job in self.commands.values().flat_map(BTreeMap::keys) {
            self.check_name("job", job, JOBS.iter().copied())?;
        }
        for job in self.timeouts.keys() {
            self.check_name("job", job, JOBS.iter().copied().chain(["gate"]))?;
        }
        for gate in &self.gates {
            if let Some(flaw) = gate.flaw() {
                return Err(
                    self.fault(&gate.run, format!("the gate {} {flaw}", text::code(&gate.run, 40)))
                );
            }
            gate.paths.iter().try_for_each(|glob| self.check_glob(glob))?;
        }
        self.protected_branches
            .iter()
            .chain(&self.destinations)
            .chain(&self.checkpoint_exclude)
            .try_for_each(|pattern| self.check_glob(pattern))?;
        self.custom_rules.iter().try_for_each(|rule| self.check_rule(rule))
    }

    fn check_rule(&self, rule: &CustomRule) -> Result<(), FileError> {
        let is_built_in = Preset::Beginner.action(&rule.id).is_some();
        match rule.flaw().or(is_built_in.then_some("has the id of a built-in rule; choose another"))
        {
            Some(flaw) => {
                Err(self
                    .fault(&rule.id, format!("the rule {:?} {flaw}", text::one_line(&rule.id, 40))))
            }
            None => rule.globs().try_for_each(|glob| self.check_glob(glob)),
        }
    }

    fn check_glob(&self, pattern: &str) -> Result<(), FileError> {
        let invalid = |error: glob::PatternError| {
            self.fault(
                pattern,
                format!("{:?} is not a valid glob: {}", text::one_line(pattern, 60), error.msg),
            )
        };
        glob::Pattern::new(pattern).map(drop).map_err(invalid)
    }

    fn check_name<'a>(
        &self,
        kind: &str,
        name: &str,
        valid: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), FileError> {
        match valid.clone().any(|known| known.eq_ignore_ascii_case(name)) {
            true => Ok(()),
            false => Err(self.fault(name, text::unknown(kind, name, valid))),
        }
    }

    /// Other tools' keys may stay, but one that nearly spells ours is a slip.
    fn check_keys(
        &self,
        other: &BTreeMap<String, IgnoredAny>,
        ours: &[&str],
    ) -> Result<(), FileError> {
        match other.keys().find(|key| ours.iter().any(|known| text::is_near(key, known))) {
            Some(key) => Err(self.fault(key, text::unknown("key", key, ours.iter().copied()))),
            None => Ok(()),
        }
    }

    /// An error on the first line that has `quoted` as a JSON string.
    fn fault(&self, quoted: &str, cause: String) -> FileError {
        let needle = format!("{quoted:?}");
        let line = self.text.lines().position(|line| line.contains(&needle)).map(|index| index + 1);
        FileError { line, ..FileError::new(&self.path, cause) }
    }
}

fn has_commands_without_package(text: &str) -> bool {
    let json: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    json["commands"].as_object().is_some_and(|all| all.values().any(serde_json::Value::is_string))
}
