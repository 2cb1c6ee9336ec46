//! Asks the guard whether a command may be recommended.

use harnesskit_guard::{Basis, Guard, RULES};
use harnesskit_hook::Call;
use harnesskit_project::config::Config;
use harnesskit_project::{Project, shell};
use harnesskit_shell::Start;

use super::facts::SystemFacts;

pub(crate) struct Recommender<'a> {
    facts: SystemFacts<'a>,
    config: &'a Config,
    start: Start,
}

impl<'a> Recommender<'a> {
    pub(crate) fn new(project: &'a Project, config: &'a Config) -> Self {
        Self { facts: SystemFacts::new(project, None), config, start: shell::start(project) }
    }

    /// Whether no rule matches. A rule that this preset lets pass counts too, since a teammate's
    /// may not, and so does one that an exception lifts.
    pub(crate) fn allows(&self, command: &str) -> bool {
        self.facts.restart();
        let guard = Guard::new(&self.facts, self.config, &self.start).explaining();
        let is_about_sessions =
            |id: &str| RULES.iter().any(|rule| rule.id == id && rule.basis == Basis::Sessions);
        let verdict = guard.judge_call(&Call::shell(command));
        verdict.findings.iter().all(|finding| is_about_sessions(finding.rule))
    }
}
