//! Applies the user's own rules and exceptions.
//!
//! A rule is about `commands`, `files`, `names` or an MCP tool. `spellings` knows the other ways to
//! type a command, and `examples` tries a rule on its own examples.

mod commands;
mod examples;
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
    let breach = breach(rule, step)?;
    if !rule.holds_on(|| branch_of(step)) {
        return None;
    }
    let why = rule.why.as_deref().unwrap_or("");
    let loss = match breach {
        Breach::Match => format!("breaks a rule of this project. {why}"),
        Breach::Name(flaw) => format!("breaks a rule of this project: {flaw}. {why}"),
    };
    Some(Hit::new(loss.trim().into(), rule.instead.as_deref().unwrap_or("")))
}

/// How a step breaks a rule.
enum Breach {
    /// It is what the rule forbids.
    Match,
    /// It gives a name that the rule does not accept, for the reason in this clause.
    Name(String),
}

/// How the step breaks the rule, on whatever branch.
fn breach(rule: &CustomRule, step: Step) -> Option<Breach> {
    if rule.is_about_names() {
        let flaw = names::breach(rule, step)?;
        return commands::is_in_scope(rule, step).then_some(Breach::Name(flaw));
    }
    let is_broken = match &rule.tool {
        Some(glob) => calls(rule, glob, step),
        None if rule.command.is_empty() => files::changes(rule, step),
        None => commands::runs(rule, step),
    };
    is_broken.then_some(Breach::Match)
}

fn calls(rule: &CustomRule, glob: &str, step: Step) -> bool {
    let (Some(call), Some(Meaning::Call)) = (step.line.mcp, step.line.meaning) else {
        return false;
    };
    // The glob may name the tool alone, or with its server.
    (names_tool(glob, &call.name) || names_tool(glob, call.tool))
        && rule
            .content
            .iter()
            .all(|content| call.all_texts().iter().any(|text| content.is_in(text)))
}

fn names_tool(glob: &str, name: &str) -> bool {
    patterns::matches(&glob.to_lowercase(), &name.to_lowercase())
}

fn branch_of(step: Step) -> Option<String> {
    let repo = match Git::of(step) {
        Some(git) => git.repo(),
        None => step.facts.repo(&step.path(&Word::new("."))?),
    };
    harnesskit_effects::git::branch(step, &repo?)
}
