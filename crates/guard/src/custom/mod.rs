//! Applies the user's own rules and exceptions.
//!
//! A rule is about `commands`, `files`, `names` or an MCP tool. `spellings` knows the other ways to
//! type a command.

mod commands;
mod exceptions;
mod files;
mod names;
mod spellings;

pub(crate) use exceptions::lifts;
use harnesskit_base::patterns;
use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_effects::mcp::Meaning;
use harnesskit_project::config::CustomRule;
use harnesskit_shell::Word;

use crate::rules::Hit;

pub(crate) fn check<'a>(rule: &'a CustomRule, step: Step) -> Option<Hit<'a>> {
    let detail = breach(rule, step).filter(|_| rule.holds_on(|| branch_of(step)))?;
    let why = rule.why.as_deref().unwrap_or_default();
    let loss = format!("breaks a rule of this project{detail}. {why}");
    Some(Hit::new(loss.trim().into(), rule.instead.as_deref().unwrap_or_default()))
}

/// Whether the step breaks the rule on any branch. It gives what more there is to say, with a colon before it.
pub(crate) fn breach(rule: &CustomRule, step: Step) -> Option<String> {
    if rule.is_about_names() {
        let breach = names::breach(rule, step).filter(|_| commands::is_in_scope(rule, step))?;
        return Some(format!(": {breach}"));
    }
    let is_broken = match &rule.tool {
        Some(glob) => calls(rule, glob, step),
        None if rule.command.is_empty() => files::changes(rule, step),
        None => commands::runs(rule, step),
    };
    is_broken.then(String::new)
}

fn calls(rule: &CustomRule, glob: &str, step: Step) -> bool {
    let Some(call) = step.line.mcp.filter(|_| matches!(step.line.meaning, Some(Meaning::Call)))
    else {
        return false;
    };
    // The glob may name the tool alone, or with its server.
    let is_named = |name: &str| patterns::matches(&glob.to_lowercase(), &name.to_lowercase());
    (is_named(&call.name) || is_named(call.tool))
        && rule.content.iter().all(|it| call.all_texts().iter().any(|text| it.is_in(text)))
}

fn branch_of(step: Step) -> Option<String> {
    let repo = match Git::of(step) {
        Some(git) => git.repo(),
        None => step.facts.repo(&step.path(&Word::new("."))?),
    };
    harnesskit_effects::git::branch(step, &repo?)
}
