//! Tries the custom rules on their examples, and looks whether the gates can run.

use harnesskit_base::text;
use harnesskit_checks::test_line;
use harnesskit_checks::tools::Toolbox;
use harnesskit_project::config::Config;

use super::diagnosis::Diagnosis;
use crate::cli::rule_checks;
use crate::setup::minimal;

pub(super) fn examine(diagnosis: &mut Diagnosis, config: &Config) {
    let project = diagnosis.project;
    let examples: usize = config.custom_rules().map(|it| it.catches.len() + it.ignores.len()).sum();
    let wrong = rule_checks::wrong_examples(project, config);
    if wrong.is_empty() && examples > 0 {
        diagnosis.ok(format!("custom rules: right on {}", text::count(examples, "example")));
    }
    for sentence in wrong {
        diagnosis.fail(
            sentence,
            "Mend the rule or the example. `harnesskit check` shows how a command is read.",
        );
    }
    if config.gates().next().is_some() && minimal::is_set_in(&project.config_file()) {
        diagnosis.fail(
            "the gates never run, since this set-up has no checks",
            "Run `harnesskit init --full`.",
        );
    }
    let tools = Toolbox::at(project, ".");
    for gate in config.gates() {
        let script = test_line::read_in(&gate.run, &project.root);
        let first = script
            .commands
            .first()
            .filter(|it| !it.is_local_file && !harnesskit_shell::is_basic(&it.program));
        if let Some(missing) = first.filter(|it| tools.start(&it.program).is_none()) {
            let message = format!(
                "the gate {} cannot run, since {} is not installed",
                text::code(&gate.run, 80),
                missing.program
            );
            diagnosis.warn(message, "Install the project's dependencies, or mend the gate.");
        }
    }
}
