//! Drafts a skill or an agent from the sequence of commands that recurs most.

use std::cmp::Reverse;

use harnesskit_base::text;

use super::evidence::Evidence;
use super::inert;
use super::proposal::{Proposal, ProposalKind, ProposedChange};
use crate::attempt::Attempt;
use crate::sessions::analysis::{Tally, totals};
use crate::work::Work;

const MAX_STEP: usize = 160;
/// The most letters that one step gives to a draft's name.
const MAX_NAME_PART: usize = 16;

/// A new file for the client.
struct Draft {
    kind: ProposalKind,
    /// What the user calls such a file.
    noun: &'static str,
    target: String,
    text: String,
}

impl Draft {
    fn agent(name: &str, steps: &[String]) -> Self {
        let head = format!(
            "name: {name}\ndescription: Runs this project's usual checks and reports only what failed. Use it after a change.\ntools: Bash, Read"
        );
        let task = "Run these commands. For each one that fails, report the file, the line and the likely cause. Change nothing.";
        Self {
            kind: ProposalKind::AgentCreation,
            noun: "agent",
            target: format!(".claude/agents/{name}.md"),
            text: markdown(&head, task, steps),
        }
    }

    fn skill(name: &str, steps: &[String]) -> Self {
        let head = format!(
            "name: {name}\ndescription: Runs this project's usual steps {name}.\ndisable-model-invocation: true"
        );
        let task = "Do these steps in order. Stop at the first that fails, and say why.";
        Self {
            kind: ProposalKind::SkillCreation,
            noun: "skill",
            target: format!(".claude/skills/{name}/SKILL.md"),
            text: markdown(&head, task, steps),
        }
    }
}

fn markdown(front_matter: &str, task: &str, steps: &[String]) -> String {
    let mut markdown = format!("---\n{front_matter}\n---\n\n{task}\n\n");
    for (at, step) in steps.iter().enumerate() {
        markdown += &format!("{}. {}\n", at + 1, text::code(step, MAX_STEP));
    }
    markdown
}

/// An agent if the steps are all checks and checking takes much of the time, or else a skill.
pub(super) fn skill_or_agent(evidence: &Evidence) -> Option<Proposal> {
    let (steps, Tally { sum: count, sessions }) = commonest_sequence(evidence)?;
    let name = name_for(steps)?;
    let share =
        evidence.analysis.toolkit_use.time_share.get(&Work::Debugging).copied().unwrap_or(0);
    let mut reason =
        format!("These steps ran in this order {count} times, in {sessions} sessions.");
    let draft = if share >= evidence.needed.agent_share
        && steps.iter().all(|step| Work::of_command(step) == Work::Debugging)
    {
        reason += &format!(" Checking and debugging took {share}% of the time.");
        Draft::agent(&name, steps)
    } else {
        Draft::skill(&name, steps)
    };
    if evidence.project.root.join(&draft.target).exists() {
        return None;
    }
    let summary = format!("Add the {} {name}, drafted from a repeated sequence", draft.noun);
    let change = ProposedChange::Create { text: draft.text };
    Some(Proposal::new(draft.kind, &draft.target, &name, summary, reason, change))
}

fn commonest_sequence<'a>(evidence: &Evidence<'a>) -> Option<(&'a Vec<String>, Tally)> {
    let sequences = totals(evidence.window, |session| {
        session.sequences.iter().map(|sequence| (&sequence.steps, sequence.count))
    });
    sequences
        .into_iter()
        .filter(|(steps, tally)| {
            tally.sessions >= evidence.needed.pattern_sessions
                && !steps.is_empty()
                && steps.iter().all(|step| is_fit_for_a_draft(step))
        })
        .min_by_key(|(_, tally)| Reverse((tally.sessions, tally.sum)))
}

fn is_fit_for_a_draft(step: &str) -> bool {
    // The model commits and opens pull requests well enough without a skill.
    let is_version_control =
        Attempt::of(step).commands.iter().any(|words| ["git", "gh"].contains(&words[0].as_str()));
    text::is_whole(step)
        && !is_version_control
        && !step.contains('\n')
        && inert::in_skill(&text::code(step, MAX_STEP))
}

/// Such as `lint-test-build`.
fn name_for(steps: &[String]) -> Option<String> {
    let mut parts: Vec<String> = steps.iter().filter_map(|step| name_part(step)).collect();
    parts.dedup();
    (!parts.is_empty()).then(|| parts.join("-"))
}

fn name_part(step: &str) -> Option<String> {
    // The subcommand or script says more than the program that runs it.
    let words = step.split_whitespace().take(3);
    let significant =
        words.filter(|word| !word.starts_with('-') && !["run", "exec", "compose"].contains(word));
    let plain = significant.take(2).last()?;
    let letters = plain
        .rsplit('/')
        .next()?
        .split(|c: char| !c.is_ascii_alphanumeric())
        .find(|piece| !piece.is_empty())?;
    Some(letters[..letters.len().min(MAX_NAME_PART)].to_lowercase())
}
