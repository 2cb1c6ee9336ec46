//! Tries the project's own rules on their examples.

use harnesskit_base::text;
use harnesskit_guard::Guard;
use harnesskit_project::config::Config;
use harnesskit_project::{Project, shell};

use crate::system::facts::SystemFacts;

/// A sentence for each example that its rule gets wrong.
pub(crate) fn wrong_examples(project: &Project, config: &Config) -> Vec<String> {
    // The examples hold for the project, wherever in it the command runs.
    let project = &Project::find(&project.root);
    let facts = SystemFacts::new(project, None);
    let start = shell::start(project);
    let guard = Guard::new(&facts, config, &start);
    let mut wrong = Vec::new();
    for rule in config.custom_rules() {
        let id = text::one_line(&rule.id, 40);
        for example in &rule.catches {
            facts.restart();
            if !guard.catches(rule, example) {
                wrong.push(format!("the rule {id} does not catch {}", text::code(example, 120)));
            }
        }
        for example in &rule.ignores {
            facts.restart();
            if guard.catches(rule, example) {
                wrong.push(format!("the rule {id} catches {}", text::code(example, 120)));
            }
        }
    }
    wrong
}
