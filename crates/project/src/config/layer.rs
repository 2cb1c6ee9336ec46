//! What one config file sets, and the checks that keep a slip in it from passing in silence.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harnesskit_base::text;
use serde::Deserialize;
use serde_json::Value;

use super::custom::CustomRule;
use super::entry::{Entry, TIGHTENING_LISTS};
use super::exception::Exception;
use super::gate::Gate;
use super::preset::{Overrides, built_in_rules};
use super::values::{Limit, Preset};

/// The `schemaVersion` that new config files get.
///
/// Versions 1 and 2 were written by the shell-script HarnessKit, and read as they are.
pub const SCHEMA_VERSION: &str = "3.0";

const OVERRIDE_KEYS: &[&str] = &[
    "guardrails",
    "devHooks",
    "briefing",
    "claudeMdDetail",
    "featureListGranularity",
    "insightsNudgeThreshold",
    "sessionEndReminder",
];
const JOBS: &[&str] = &["test", "lint", "typecheck", "format", "dev"];

/// Whose a config file is, the lowest layer first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd)]
pub(crate) enum Scope {
    Managed,
    User,
    #[default]
    Project,
    Local,
}

/// What is wrong with one entry.
#[derive(Debug, thiserror::Error)]
pub(super) enum Slip {
    /// It is clear which setting is meant, but not what it is set to.
    #[error("{0}")]
    Value(String),
    /// It may be meant for any setting of this section.
    #[error("{cause}")]
    Name { section: &'static str, cause: String },
}

/// One config file.
#[derive(Debug, Default)]
pub(super) struct Layer {
    pub(super) path: PathBuf,
    pub(super) scope: Scope,
    pub(super) preset: Option<Preset>,
    pub(super) overrides: Overrides,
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
    pub(super) checks_outside_sandbox: Option<bool>,
}

impl Layer {
    /// Takes one entry in. `custom` holds the ids of every layer's own rules.
    pub(super) fn add(&mut self, entry: &Entry, custom: &[String]) -> Result<(), Slip> {
        let key = entry.keys[0].as_str();
        let value = &entry.value;
        let Some(section) = entry.section() else {
            // Other tools' keys may stay.
            return if OVERRIDE_KEYS.contains(&key) {
                misplaced(key, r#""overrides""#)
            } else {
                Ok(())
            };
        };
        let inner: Vec<&str> = entry.keys[1..].iter().map(String::as_str).collect();
        if key != section {
            if TIGHTENING_LISTS.contains(&section) {
                self.add_item(section, value, custom)?;
            }
            let cause = match key.rsplit_once('.') {
                Some((table, _)) => {
                    format!("{section:?} belongs at the top, and not inside {table:?}")
                }
                None => {
                    format!("unknown key {:?}; did you mean {section:?}?", text::one_line(key, 40))
                }
            };
            return Err(Slip::Name { section, cause });
        }
        match (section, &inner[..]) {
            ("commands", [package, job]) => {
                check_name("commands", "job", job, JOBS.iter().copied())?;
                let jobs = self.commands.entry(package.to_string()).or_default();
                jobs.insert(job.to_string(), read(value)?);
            }
            _ if value.is_null() => {}
            ("commands", [_]) => {
                let cause = r#"a command needs its package's path, as in "commands": {".": {"test": "make test"}}"#;
                return Err(Slip::Name { section, cause: cause.into() });
            }
            ("preset", []) => {
                // Whichever was meant, the strictest is not looser.
                self.preset = Some(Preset::Beginner);
                self.preset = read(value)?;
            }
            ("overrides", [_, ..]) => self.add_override(&inner, value, custom)?,
            ("timeouts", [job]) => {
                check_name("timeouts", "job", job, JOBS.iter().copied().chain(["gate"]))?;
                self.timeouts.insert(job.to_string(), read(value)?);
            }
            ("limits", [name]) => {
                let limit = name.parse().map_err(|cause| Slip::Name { section, cause })?;
                self.limits.insert(limit, read(value)?);
            }
            ("commands" | "overrides" | "timeouts" | "limits", _) => {
                return Err(Slip::Name { section, cause: format!("{key:?} has to be an object") });
            }
            ("checksOutsideSandbox", _) if self.scope == Scope::Project => {
                let cause = r#""checksOutsideSandbox" counts only in a config of your own, such as .harnesskit/config.local.json"#;
                return Err(Slip::Value(cause.into()));
            }
            ("checksOutsideSandbox", _) => self.checks_outside_sandbox = read(value)?,
            _ => self.add_item(section, value, custom)?,
        }
        Ok(())
    }

    fn add_override(
        &mut self,
        keys: &[&str],
        value: &Value,
        custom: &[String],
    ) -> Result<(), Slip> {
        let overrides = &mut self.overrides;
        match *keys {
            ["guardrails", rule] => {
                check_name("overrides", "rule", rule, rule_ids(custom))?;
                // Whichever action was meant, that of the strictest preset is a safe guess.
                if let Some(strict) = Preset::Beginner.action(&rule.to_lowercase()) {
                    overrides.guardrails.insert(rule.to_owned(), strict);
                }
                overrides.guardrails.insert(rule.to_owned(), read(value)?);
            }
            ["devHooks", hook] => {
                let hooks = Preset::Beginner.defaults().dev_hooks.keys().map(String::as_str);
                check_name("overrides", "hook", hook, hooks)?;
                overrides.dev_hooks.insert(hook.to_owned(), read(value)?);
            }
            [key @ ("guardrails" | "devHooks")] => {
                let cause = format!("{key:?} has to be an object");
                return Err(Slip::Name { section: "overrides", cause });
            }
            ["briefing"] => overrides.briefing = read(value)?,
            ["claudeMdDetail"] => overrides.claude_md_detail = read(value)?,
            ["featureListGranularity"] => overrides.feature_list_granularity = read(value)?,
            ["insightsNudgeThreshold"] => overrides.insights_nudge_threshold = read(value)?,
            ["sessionEndReminder"] => overrides.session_end_reminder = read(value)?,
            [key] if OVERRIDE_KEYS.iter().any(|known| text::is_near(key, known)) => {
                let cause = text::unknown("key", key, OVERRIDE_KEYS.iter().copied());
                return Err(Slip::Name { section: "overrides", cause });
            }
            [key] if rule_ids(custom).any(|rule| rule == key) => {
                return misplaced(key, r#""overrides"."guardrails""#);
            }
            [key] if rule_ids(custom).any(|rule| value.get(rule).is_some()) => {
                let cause = format!(
                    "unknown key {:?}; did you mean \"guardrails\"?",
                    text::one_line(key, 40)
                );
                return Err(Slip::Name { section: "overrides", cause });
            }
            _ => {}
        }
        Ok(())
    }

    fn add_item(
        &mut self,
        list: &'static str,
        item: &Value,
        custom: &[String],
    ) -> Result<(), Slip> {
        match list {
            "customRules" => self.custom_rules.push(read_rule(item)?),
            "gates" => self.gates.push(read_gate(item)?),
            "exceptions" => {
                let exception: Exception = read(item)?;
                check_name(list, "rule", &exception.rule, rule_ids(custom))?;
                self.exceptions.push(exception);
            }
            "locked" => {
                let rule: String = read(item)?;
                check_name(list, "rule", &rule, rule_ids(custom))?;
                self.locked.push(rule);
            }
            "destinations" => {
                let glob: String = read(item)?;
                check_glob(&glob)?;
                self.destinations.push(glob);
            }
            _ => {
                let glob: String = read(item)?;
                let is_branch = list == "protectedBranches";
                let globs = if is_branch {
                    &mut self.protected_branches
                } else {
                    &mut self.checkpoint_exclude
                };
                // Even a faulty glob matches its own text, and can only tighten.
                globs.push(glob.clone());
                if is_branch && glob.contains(' ') {
                    let cause = format!(
                        "{:?} is no branch's name; give each its own item",
                        text::one_line(&glob, 60)
                    );
                    return Err(Slip::Name { section: list, cause });
                }
                check_glob(&glob)?;
            }
        }
        Ok(())
    }
}

fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, Slip> {
    T::deserialize(value).map_err(|error| Slip::Value(error.to_string()))
}

fn read_rule(item: &Value) -> Result<CustomRule, Slip> {
    let id = text::one_line(item["id"].as_str().unwrap_or_default(), 40);
    let rule: CustomRule = match read(item) {
        Err(slip) if !id.is_empty() => return Err(Slip::Value(format!("the rule {id:?}: {slip}"))),
        rule => rule?,
    };
    if let Some(flaw) = rule.flaw() {
        return Err(Slip::Value(format!("the rule {id:?} {flaw}")));
    }
    if Preset::Beginner.action(&rule.id).is_some() {
        let cause = format!("the rule {id:?} has the id of a built-in rule; choose another");
        return Err(Slip::Value(cause));
    }
    for glob in rule.globs() {
        check_glob(glob)?;
    }
    Ok(rule)
}

fn read_gate(item: &Value) -> Result<Gate, Slip> {
    let gate: Gate = read(item)?;
    if let Some(flaw) = gate.flaw() {
        return Err(Slip::Value(format!("the gate {} {flaw}", text::code(&gate.run, 40))));
    }
    for glob in &gate.paths {
        check_glob(glob)?;
    }
    Ok(gate)
}

fn rule_ids(custom: &[String]) -> impl Iterator<Item = &str> + Clone {
    built_in_rules().chain(custom.iter().map(String::as_str))
}

fn check_glob(glob: &str) -> Result<(), Slip> {
    // As in git, `**` inside a name is two plain stars.
    let Err(error) = glob::Pattern::new(&glob.replace("**", "*")) else { return Ok(()) };
    Err(Slip::Value(format!("{:?} is not a valid glob: {}", text::one_line(glob, 60), error.msg)))
}

fn check_name<'a>(
    section: &'static str,
    kind: &str,
    name: &str,
    valid: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Slip> {
    if valid.clone().any(|known| known.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    Err(Slip::Name { section, cause: text::unknown(kind, name, valid) })
}

fn misplaced(key: &str, place: &str) -> Result<(), Slip> {
    Err(Slip::Name { section: "overrides", cause: format!("{key:?} belongs inside {place}") })
}
