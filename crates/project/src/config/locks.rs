//! What a later layer may not loosen, and what a private layer does loosen.

use std::path::Path;

use harnesskit_base::text;

use super::layer::{Layer, Scope};
use super::preset::built_in_rules;
use super::{Action, Completeness, Config, Source, action_under};

/// A rule that is milder for this user than for the team.
#[derive(Debug)]
pub struct Loosened<'a> {
    /// Its id.
    pub rule: &'a str,
    /// The private file that does it.
    pub file: &'a Path,
    /// What the file does, such as `lowers it from BLOCK to PASS`.
    pub how: String,
}

impl Layer {
    fn locks(&self, rule: &str) -> bool {
        self.locked.iter().any(|id| id.eq_ignore_ascii_case(rule))
    }

    fn defines(&self, rule: &str) -> bool {
        self.custom_rules.iter().any(|own| own.id == rule)
    }

    fn is_private(&self) -> bool {
        matches!(self.scope, Scope::User | Scope::Local)
    }
}

impl Config {
    /// The first file that locks the rule.
    pub fn locked_by(&self, rule: &str) -> Option<&Path> {
        self.layers.iter().find(|layer| layer.locks(rule)).map(|layer| layer.path.as_path())
    }

    /// The file whose lock on the rule would void an exception in the config file `target`.
    pub fn locked_against(&self, rule: &str, target: &Path) -> Option<&Path> {
        let scope = match target.file_name() {
            _ if super::user_file().is_some_and(|user| user == target) => Scope::User,
            Some(name) if name == "config.local.json" => Scope::Local,
            _ => Scope::Project,
        };
        let locking = self.layers.iter().find(|layer| layer.scope < scope && layer.locks(rule));
        locking.map(|layer| layer.path.as_path())
    }

    /// The mildest action that the locks on the rule leave, with the file that locks it.
    pub(super) fn floor(&self, rule: &str) -> Option<(Action, Source<'_>)> {
        let locks = self.layers.iter().enumerate().filter(|(_, layer)| layer.locks(rule));
        let at_lock = locks.map(|(locked_at, layer)| {
            // A lock may name a custom rule that only a later layer defines.
            let defined_at = self.layers.iter().position(|layer| layer.defines(rule)).unwrap_or(0);
            let layers = self.layers[..=locked_at.max(defined_at)].iter();
            let (action, _) = action_under(layers, Completeness::Complete, rule);
            (action, Source::File(&layer.path))
        });
        at_lock.max_by_key(|(action, _)| *action)
    }

    /// Whether a layer before the one at `index` locks the rule.
    pub(super) fn is_locked_before(&self, index: usize, rule: &str) -> bool {
        self.layers[..index].iter().any(|layer| layer.locks(rule))
    }

    /// Each rule that the user's own files lower or except, where a shared file sets the team's rules.
    pub fn loosened(&self) -> Vec<Loosened<'_>> {
        if self.layers.iter().all(Layer::is_private) {
            return Vec::new();
        }
        let mut loosened = self.lowered();
        for (exception, file) in self.exceptions() {
            let is_private =
                self.layers.iter().any(|layer| layer.path == file && layer.is_private());
            if is_private && !exception.has_expired() {
                let how = format!("lifts it for `{}`", text::one_line(&exception.command, 100));
                loosened.push(Loosened { rule: &exception.rule, file, how });
            }
        }
        loosened
    }

    /// The rules whose action is milder than under the shared layers alone.
    fn lowered(&self) -> Vec<Loosened<'_>> {
        let shared = self.layers.iter().filter(|layer| !layer.is_private());
        let custom =
            shared.clone().flat_map(|layer| &layer.custom_rules).map(|rule| rule.id.as_str());
        let mut lowered = Vec::new();
        for rule in built_in_rules().chain(custom) {
            let (team, _) = action_under(shared.clone(), Completeness::Complete, rule);
            let (own, source) = self.action(rule);
            if own < team
                && let Source::File(file) | Source::Preset(_, Some(file)) = source
            {
                lowered.push(Loosened {
                    rule,
                    file,
                    how: format!("lowers it from {team} to {own}"),
                });
            }
        }
        lowered
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(layers: &[(Scope, &str)]) -> Config {
        let mut config = Config::default();
        for (scope, text) in layers {
            let path = format!("{scope:?}");
            config = config.with_text(*scope, path.as_ref(), text.to_string()).unwrap();
        }
        config
    }

    #[test]
    fn a_managed_lock_holds_against_every_later_layer() {
        let loose = r#"{"preset": "advanced", "overrides": {"guardrails": {"sudo": "PASS"}},
            "exceptions": [{"rule": "SUDO", "command": "sudo *"}]}"#;
        for scope in [Scope::User, Scope::Project, Scope::Local] {
            let managed = r#"{"overrides": {"guardrails": {"sudo": "ASK"}}, "locked": ["Sudo"]}"#;
            let config = config(&[(Scope::Managed, managed), (scope, loose)]);
            assert_eq!(config.action("sudo").0, Action::Ask);
            assert_eq!(config.exceptions().count(), 0);
            assert!(config.loosened().iter().all(|it| it.rule != "sudo"));
        }
    }

    #[test]
    fn a_lock_lets_a_later_layer_tighten_and_its_own_layer_except() {
        let team = r#"{"overrides": {"guardrails": {"sudo": "WARN"}}, "locked": ["sudo"],
            "exceptions": [{"rule": "sudo", "command": "sudo true"}]}"#;
        let own = r#"{"overrides": {"guardrails": {"sudo": "BLOCK"}}}"#;
        let config = config(&[(Scope::Project, team), (Scope::Local, own)]);
        assert_eq!((config.action("sudo").0, config.exceptions().count()), (Action::Block, 1));
    }
}
