//! Whether the audit would accept an allow rule that is not there yet.

use std::path::Path;

use super::matcher::{Matcher, Verdict};
use super::request::PermissionRequest;
use super::rule::{Effect, PathBases, Rule};
use super::{broad_rules, rule_lints};
use crate::settings::Settings;

/// The rule that allows commands with this start, if the client asks about them today, no rule
/// says that it should, and the audit would find no fault with it.
pub fn allowing(settings: &Settings, root: &Path, start: &str) -> Option<String> {
    let text = format!("Bash({start} *)");
    let rule = Rule::parse(&text, &PathBases { slash: root, cwd: root }, Effect::Allow);
    let request = PermissionRequest { tool: rule.tool.clone(), subject: start.to_owned() };
    let is_sound = !broad_rules::runs_anything(&rule)
        && !rule_lints::is_fragment(&rule)
        && rule_lints::why_one_off(&rule, &text).is_none();
    (is_sound && Matcher::new(settings, root).evaluate(&request).verdict == Verdict::Prompt)
        .then_some(text)
}
