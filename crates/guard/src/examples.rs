//! Tries a custom rule on its own examples.

use harnesskit_base::patterns;
use harnesskit_effects::line::{Line, Step};
use harnesskit_hook::{Edit, Operation};
use harnesskit_project::config::{CustomRule, Requirement};

use crate::custom;
use crate::guard::Guard;

impl Guard<'_> {
    /// Whether the rule matches the example, on whatever branch.
    ///
    /// An example is a line of shell, or `Write PATH <<< TEXT`. It may also be just what the rule is
    /// about: a message, a name, a path, a text, or a tool's name with a text after it.
    pub fn catches(&self, rule: &CustomRule, example: &str) -> bool {
        let (first_word, rest) = example.split_once(' ').unwrap_or((example, ""));
        if let Some(glob) = &rule.tool {
            let names = [first_word, first_word.rsplit("__").next().unwrap_or_default()];
            return names
                .iter()
                .any(|it| patterns::matches(&glob.to_lowercase(), &it.to_lowercase()))
                && rule.content.iter().all(|content| content.is_in(rest));
        }
        if rule.is_about_names() && !["git", "gh", "glab"].contains(&first_word) {
            let breaks = |it: &Requirement| it.breach_by(example, true).is_some();
            return [&rule.commit_message, &rule.branch_name, &rule.pr_title]
                .into_iter()
                .flatten()
                .any(breaks);
        }
        let is_about_files = rule.command.is_empty() && !rule.is_about_names();
        let write = |path: &str, text: &str| Operation::Change {
            path: self.facts.project().root.join(path.trim()).to_string_lossy().into_owned(),
            edit: Edit::Replace { old: String::new(), new: text.to_owned(), all: false },
        };
        let operation = match first_word {
            "Write" | "Edit" => {
                let (path, text) = rest.split_once(" <<< ").unwrap_or((rest, ""));
                write(path, text)
            }
            _ if is_about_files && rule.content.is_none() && rest.is_empty() => write(example, ""),
            _ => Operation::Run { command: example.to_owned(), background: false },
        };
        let Some((script, typed, file_tool)) = self.read(&operation) else { return false };
        let mut line = Line::new(self.facts, self.config, self.start, typed, &script.commands);
        line.file_tool = file_tool;
        // Code may have a `>` in it too.
        let writes = |step: Step| step.effects().iter().any(|it| it.edit.is_some());
        match &rule.content {
            Some(content) if !line.steps().any(writes) => content.is_in(example),
            _ => line.steps().any(|step| custom::breach(rule, step).is_some()),
        }
    }
}
