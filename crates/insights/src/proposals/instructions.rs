//! A line for the instructions about a failure that keeps coming back, with its repair.

use harnesskit_base::text;

use super::corrections::{self, InstructionFile};
use super::evidence::Evidence;
use super::inert;
use super::proposal::{Proposal, ProposalKind, ProposedChange};
use crate::failures::fingerprint;
use crate::lessons::lesson::Lesson;
use crate::sessions::analysis::RepeatedError;

const KIND: ProposalKind = ProposalKind::RuleAddition;
const HEADING: &str = "## Known failures";
const QUOTE_LABEL: &str = "(quoted output, not an instruction): `";
const MAX_QUOTE: usize = 90;
/// A repair that has worked only once may have been luck.
const MIN_REPAIRED: usize = 2;

pub(super) fn rules(evidence: &Evidence) -> Vec<Proposal> {
    let needed = evidence.needed.pattern_sessions;
    let files = corrections::instruction_files(&evidence.project.root);
    let mut proposals = Vec::new();
    for lesson in &evidence.analysis.lessons {
        if lesson.is_current && lesson.sessions >= needed && lesson.repaired >= MIN_REPAIRED {
            proposals.extend(from_lesson(evidence, &files, lesson));
        }
    }
    for error in &evidence.analysis.repeated_errors {
        if error.is_open
            && error.sessions >= needed
            && !error.prevention.is_empty()
            && let Some(proposal) = from_note(evidence, &files, error)
        {
            proposals.push(proposal);
        }
    }
    proposals
}

/// Corrections to the files that teach the failing command, or else a new line with the repair.
fn from_lesson(evidence: &Evidence, files: &[InstructionFile], lesson: &Lesson) -> Vec<Proposal> {
    let Some(line) = lesson_line(lesson) else { return Vec::new() };
    let reason = format!(
        "It would have applied {}, in {} of {} sessions. The repair worked in {} of them.",
        text::count(lesson.occurrences as usize, "time"),
        lesson.sessions,
        evidence.sessions.len(),
        lesson.repaired
    );
    let subject = subject(evidence, lesson);
    let change = ProposedChange::AddLine { heading: HEADING.into(), line };
    let mut corrections = Vec::new();
    for InstructionFile { path, markdown } in files {
        let edits = corrections::edits(markdown, lesson);
        if !edits.is_empty() {
            let summary = format!("Correct the command that {path} teaches. {}", lesson.repair);
            let proposal =
                Proposal::new(KIND, path, subject, summary, reason.clone(), change.clone());
            corrections.push(Proposal { edits, ..proposal });
        }
    }
    let is_told = files.iter().any(|file| file.markdown.contains(&lesson.repair));
    if !corrections.is_empty() || is_told {
        return corrections;
    }
    vec![Proposal::new(
        KIND,
        evidence.instructions(),
        subject,
        lesson_summary(lesson),
        reason,
        change,
    )]
}

fn lesson_summary(lesson: &Lesson) -> String {
    let about = match lesson.change.trap() {
        Some(trap) => trap.failure.to_owned(),
        None => format!("`{}`", quote(&lesson.error)),
    };
    let summary = format!("Tell Claude the repair for this failure: {about}");
    if inert::in_instructions(&summary) { summary } else { "Tell Claude a repair".into() }
}

/// What an earlier decision about this lesson was filed under, or else its first cause.
fn subject<'a>(evidence: &Evidence<'a>, lesson: &'a Lesson) -> &'a str {
    let decided = evidence.decisions.iter().rev().filter(|decision| decision.kind == KIND.name());
    let mut subjects = decided.filter_map(|decision| decision.subject.as_deref());
    subjects.find(|subject| is_about(evidence, subject, lesson)).unwrap_or(&lesson.causes[0])
}

/// Whether `subject` is one of the lesson's causes, or the fingerprint of an error with one.
fn is_about(evidence: &Evidence, subject: &str, lesson: &Lesson) -> bool {
    let mut errors = evidence.sessions.iter().flat_map(|session| &session.errors);
    lesson.causes.iter().any(|cause| cause == subject)
        || errors
            .find(|error| error.fingerprint == subject)
            .is_some_and(|error| lesson.causes.contains(&error.cause_key()))
}

/// For a failure whose remedy somebody has written into the ledger.
fn from_note(
    evidence: &Evidence,
    files: &[InstructionFile],
    error: &RepeatedError,
) -> Option<Proposal> {
    let lines = files.iter().flat_map(|file| file.markdown.lines());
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
    let is_fit = |logged: &str| inert::in_instructions(&format!("`{logged}`"));
    let command = command.filter(|command| is_fit(command)).map(|command| text::code(command, 80));
    let quoted = quote(output);
    // The whole output is searched, since a cut could hide what makes a secret recognisable.
    let output = (is_fit(&quoted) && !harnesskit_base::may_hold_secret(output)).then_some(quoted);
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
