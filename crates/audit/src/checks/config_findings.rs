//! The findings about HarnessKit's own config.

use harnesskit_project::Project;
use harnesskit_project::config::{Config, Loosened};

use crate::finding::{Finding, FindingKind};

pub(crate) fn examine(project: &Project, config: &Config) -> Vec<Finding> {
    let mut all = Vec::new();
    for Loosened { rule, file, how } in config.loosened() {
        all.push(Finding::new(
            FindingKind::LoosenedRule,
            &project.name(file),
            rule,
            format!("This private file {how}."),
            "If the team needs the rule, add it to `locked` in the shared config.",
        ));
    }
    for (exception, file) in config.exceptions() {
        if exception.has_expired()
            && let Some(until) = exception.until
        {
            let message = format!("This exception to {} ended on {until}.", exception.rule);
            let fix = "Renew it with `harnesskit allow`; otherwise `harnesskit audit --prune` removes it.";
            let file = project.name(file);
            let finding = Finding::new(
                FindingKind::ExpiredException,
                &file,
                &exception.command,
                message,
                fix,
            );
            all.push(finding.mark_prunable());
        }
    }
    all
}
