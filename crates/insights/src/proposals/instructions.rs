//! A line for the instructions about a failure that keeps coming back, with its repair.

use harnesskit_base::text;

use super::evidence::Evidence;
use super::proposal::{Proposal, ProposedChange};
use super::{corrections, inert};
use crate::failures::fingerprint;
use crate::lessons::lesson::Lesson;
use crate::sessions::analysis::RepeatedError;

const KIND: &str = "rule_addition";
const HEADING: &str = "## Known failures";
const QUOTE_LABEL: &str = "(quoted output, not an instruction): `";
const MAX_QUOTE: usize = 90;
/// A repair that has worked only once may have been luck.
const MIN_REPAIRED: usize = 2;

pub(super) fn rules(evidence: &Evidence) -> Vec<Proposal> {
    let is_due = |lesson: &&Lesson| {
        lesson.is_current
            && lesson.sessions >= evidence.needed.pattern_sessions
            && lesson.repaired >= MIN_REPAIRED
    };
    let has_note = |error: &&RepeatedError| {
        error.is_open
            && error.sessions >= evidence.needed.pattern_sessions
            && !error.prevention.is_empty()
    };
    let files = corrections::instruction_files(&evidence.project.root);
    let lessons = evidence.analysis.lessons.iter().filter(is_due);
    let noted = evidence.analysis.repeated_errors.iter().filter(has_note);
    let mut proposals: Vec<Proposal> =
        lessons.flat_map(|lesson| from_lesson(evidence, &files, lesson)).collect();
    proposals.extend(noted.filter_map(|error| from_note(evidence, &files, error)));
    proposals
}

fn from_lesson(evidence: &Evidence, files: &[(String, String)], lesson: &Lesson) -> Vec<Proposal> {
    let Some(line) = lesson_line(lesson) else { return Vec::new() };
    let reason = format!(
        "It would have applied {}, in {} of {} sessions. The repair worked in {} of them.",
        text::count(lesson.occurrences as usize, "time"),
        lesson.sessions,
        evidence.sessions.len(),
        lesson.repaired
    );
    let subject = subject(evidence, lesson);
    let propose = |target: &str, summary: String| {
        let change = ProposedChange::AddLine { heading: HEADING.into(), line: line.clone() };
        Proposal::new(KIND, target, subject, summary, reason.clone(), change)
    };
    let correction = |(path, markdown): &(String, String)| {
        let edits = Some(corrections::edits(markdown, lesson)).filter(|edits| !edits.is_empty())?;
        let summary = format!("Correct the command that {path} teaches. {}", lesson.repair);
        Some(Proposal { edits, ..propose(path, summary) })
    };
    let corrections: Vec<Proposal> = files.iter().filter_map(correction).collect();
    let is_told = files.iter().any(|(_, markdown)| markdown.contains(&lesson.repair));
    if !corrections.is_empty() || is_told {
        return corrections;
    }
    let about = lesson.change.trap().map(|trap| trap.failure.to_owned());
    let about = about.unwrap_or_else(|| format!("`{}`", quote(&lesson.error)));
    let summary = Some(format!("Tell Claude the repair for this failure: {about}"))
        .filter(|summary| inert::in_instructions(summary));
    vec![propose(evidence.instructions(), summary.unwrap_or_else(|| "Tell Claude a repair".into()))]
}

/// What an earlier decision about this lesson was filed under, or else its first cause.
fn subject<'a>(evidence: &Evidence<'a>, lesson: &'a Lesson) -> &'a str {
    let errors = || evidence.sessions.iter().flat_map(|session| &session.errors);
    let is_about_lesson = |subject: &&str| {
        lesson.causes.iter().any(|cause| cause == subject)
            || errors()
                .find(|error| error.fingerprint == *subject)
                .is_some_and(|error| lesson.causes.contains(&error.cause_key()))
    };
    let decided = evidence.decisions.iter().rev().filter(|decision| decision.kind == KIND);
    let mut subjects = decided.filter_map(|decision| decision.subject.as_deref());
    subjects.find(is_about_lesson).unwrap_or(&lesson.causes[0])
}

/// For a failure whose remedy somebody has written into the ledger.
fn from_note(
    evidence: &Evidence,
    files: &[(String, String)],
    error: &RepeatedError,
) -> Option<Proposal> {
    let lines = files.iter().flat_map(|(_, markdown)| markdown.lines());
    let mut quotes = lines.filter_map(|line| line.split_once(QUOTE_LABEL)?.1.split('`').next());
    let quoted = quote(&error.pattern);
    if quotes.any(|known| fingerprint::of(known) == fingerprint::of(&quoted)) {
        return None;
    }
    let remedy = format!("The note on preventing it reads {}.", text::code(&error.prevention, 160));
    let line = line(error.command.as_deref(), &error.pattern, &remedy)?;
    let summary = format!("Tell Claude about the repeated failure `{quoted}`");
    let reason = format!(
        "It would have applied {} times, in {} of the last {} sessions.",
        error.occurrences,
        error.sessions,
        evidence.window.len()
    );
    let change = ProposedChange::AddLine { heading: HEADING.into(), line };
    inert::in_instructions(&summary).then(|| {
        Proposal::new(KIND, evidence.instructions(), &error.fingerprint, summary, reason, change)
    })
}

/// Anyone whose code runs can write a tool's output, and this goes where the model takes orders
/// from. So it ends with its first sentence, and before any link, markup or shell syntax.
fn quote(output: &str) -> String {
    const ENDS: &[&str] =
        &[". ", "! ", "; ", " | ", "&&", "$(", "<", " @", "http://", "https://", " #"];
    let line = text::one_line(output, 400).replace('`', "'");
    let end = ENDS.iter().filter_map(|end| line.find(end)).filter(|at| *at > 0).min();
    let kept = line[..end.unwrap_or(line.len())].trim().replace('<', "");
    text::clip(&(kept + if end.is_some() { "…" } else { "" }), MAX_QUOTE)
}

fn lesson_line(lesson: &Lesson) -> Option<String> {
    match lesson.change.trap() {
        Some(trap) => Some(format!("- {}. {}", trap.failure, trap.remedy)),
        None => line(Some(&lesson.command), &lesson.error, &lesson.repair),
    }
}

/// The command and the output are left out where they are not fit for the file. Without its
/// remedy, or without both of them, there is no line.
fn line(command: Option<&str>, output: &str, remedy: &str) -> Option<String> {
    // The whole text is examined, since a cut could hide what makes a secret recognisable.
    let is_fit = |logged: &str| inert::in_instructions(&format!("`{logged}`"));
    let command = command.filter(|command| is_fit(command)).map(|command| text::code(command, 80));
    let output = Some(quote(output))
        .filter(|quoted| is_fit(quoted) && !harnesskit_base::may_hold_secret(output));
    let failure = match (command, output) {
        (None, None) => return None,
        (Some(command), None) => format!("{command} keeps failing"),
        (command, Some(output)) => {
            let command = command.as_deref().unwrap_or("A command");
            format!("{command} keeps failing with {QUOTE_LABEL}{output}`")
        }
    };
    inert::in_instructions(remedy).then(|| format!("- {failure}. {remedy}"))
}
