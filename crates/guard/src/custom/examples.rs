//! Tries a custom rule on its own examples.

use harnesskit_effects::line::Step;
use harnesskit_hook::{Edit, Operation};
use harnesskit_project::config::{CustomRule, Known};

use super::{breach, names_tool};
use crate::guard::Guard;
use crate::operation::Parsed;

impl Guard<'_> {
    /// Whether the rule matches the example, on whatever branch.
    ///
    /// An example is a line of shell, or `Write PATH <<< TEXT`. It may also be just what the rule is
    /// about: a message, a name, a path, a text, or a tool's name with a text after it.
    pub fn catches(&self, rule: &CustomRule, example: &str) -> bool {
        let (first_word, rest) = example.split_once(' ').unwrap_or((example, ""));
        if let Some(glob) = &rule.tool {
            let without_server = first_word.rsplit("__").next().unwrap_or(first_word);
            return (names_tool(glob, first_word) || names_tool(glob, without_server))
                && rule.content.iter().all(|content| content.is_in(rest));
        }
        if rule.is_about_names() && !["git", "gh", "glab"].contains(&first_word) {
            return [&rule.commit_message, &rule.branch_name, &rule.pr_title]
                .into_iter()
                .flatten()
                .any(|requirement| requirement.breach_by(example, Known::Whole).is_some());
        }
        let is_about_files = rule.command.is_empty() && !rule.is_about_names();
        let operation = match first_word {
            "Write" | "Edit" => {
                let (path, text) = rest.split_once(" <<< ").unwrap_or((rest, ""));
                self.addition(path, text)
            }
            _ if is_about_files && rule.content.is_none() && rest.is_empty() => {
                self.addition(example, "")
            }
            _ => Operation::Run { command: example.to_owned(), background: false },
        };
        let Some(parsed) = Parsed::operation(self.facts, self.start, &operation) else {
            return false;
        };
        let line = parsed.line(self.facts, self.config, self.start);
        // Code may have a `>` in it too.
        let writes = |step: Step| step.effects().iter().any(|effect| effect.edit.is_some());
        match &rule.content {
            Some(content) if !line.steps().any(writes) => content.is_in(example),
            _ => line.steps().any(|step| breach(rule, step).is_some()),
        }
    }

    /// An edit that adds `text` to a file of the project.
    fn addition(&self, path: &str, text: &str) -> Operation {
        Operation::Change {
            path: self.facts.project().root.join(path.trim()).to_string_lossy().into_owned(),
            edit: Edit::Replace { old: String::new(), new: text.to_owned(), all: false },
        }
    }
}
