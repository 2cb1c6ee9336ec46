//! Tries the custom rules on their examples, and looks whether the gates can run.

use harnesskit_base::text;
use harnesskit_checks::test_line;
use harnesskit_checks::tools::ToolRunner;
use harnesskit_project::config::Config;

use super::diagnosis::Diagnosis;
use crate::cli::rule_checks;
use crate::setup::minimal;

pub(super) fn examine(diagnosis: &mut Diagnosis, config: &Config) {
    examine_examples(diagnosis, config);
    examine_gates(diagnosis, config);
}

fn examine_examples(diagnosis: &mut Diagnosis, config: &Config) {
    let project = diagnosis.project;
    let examples: usize =
        config.custom_rules().map(|rule| rule.catches.len() + rule.ignores.len()).sum();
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
}

fn examine_gates(diagnosis: &mut Diagnosis, config: &Config) {
    let project = diagnosis.project;
    if config.gates().next().is_some() && minimal::is_set_in(&project.config_file()) {
        diagnosis.fail(
            "the gates never run, since this set-up has no checks",
            "Run `harnesskit init --full`.",
        );
    }
    let tools = ToolRunner::at(project, ".");
    for gate in config.gates() {
        let script = test_line::read_in(&gate.run, &project.root);
        if let Some(first) = script.commands.first()
            && !first.is_local_file
            && !harnesskit_shell::is_basic(&first.program)
            && tools.start(&first.program).is_none()
        {
            let message = format!(
                "the gate {} cannot run, since {} is not installed",
                text::code(&gate.run, 80),
                first.program
            );
            diagnosis.warn(message, "Install the project's dependencies, or mend the gate.");
        }
    }
}
