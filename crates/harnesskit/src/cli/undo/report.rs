//! What the user is told about an undo: its plan, and how far it got.

use std::path::Path;
use std::process::ExitCode;

use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::{Plan, Problem, Renamed, Timeline, UndoResult};
use serde_json::json;

use super::caveats::Caveats;
use super::choose::Chosen;
use super::list::heading;
use super::preview;
use crate::cli::consent::Consent;
use crate::cli::{output, paths, when};
use crate::timeline::words;

const MAX_LISTED: usize = 20;

/// Whether the undo has been carried out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Applied {
    Yes,
    No,
}

pub(super) struct Report<'a> {
    project: &'a Project,
    consent: Consent,
    chosen: &'a Chosen,
    /// The files, repositories and refs that it restores.
    paths: Vec<String>,
    /// Those of them that have later edits merged in.
    merged: Vec<String>,
    removed: Vec<String>,
    /// In a dry run, what would change in each file.
    diffs: Vec<String>,
    /// The plan has something to write.
    has_work: bool,
    /// A conflict keeps it from writing anything.
    is_blocked: bool,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        project: &'a Project,
        consent: Consent,
        timeline: &Timeline,
        chosen: &'a Chosen,
        plan: &Plan,
    ) -> Self {
        let mut report = Self {
            project,
            consent,
            chosen,
            merged: Vec::new(),
            is_blocked: plan.is_blocked,
            paths: plan.repositories().iter().map(|path| project.name(path)).collect(),
            removed: Vec::new(),
            diffs: Vec::new(),
            has_work: !plan.is_empty(),
        };
        for action in plan.shown_actions() {
            let names =
                if action.meant.is_some() { &mut report.paths } else { &mut report.removed };
            names.push(project.name(&action.path));
            if action.is_merged {
                report.merged.push(project.name(&action.path));
            }
            if consent.dry_run {
                report.diffs.push(preview::of(project, timeline, action));
            }
        }
        let dropped = plan.histories.iter().filter(|history| !history.is_harmed());
        report.paths.extend(dropped.flat_map(|history| &history.refs).map(words::ref_name));
        report
    }

    /// Whether both would change the same files for the same steps.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.chosen.id == other.chosen.id
            && self.paths == other.paths
            && self.removed == other.removed
    }

    fn tell(&self, line: &str) {
        if !self.consent.json {
            output::line(line);
        }
    }

    pub(super) fn show_plan(&self) {
        let Chosen { id, time, title, turns, partial_turns, .. } = self.chosen;
        self.tell(&heading(id, time.to_utc(), title));
        if turns.len() > 1 {
            for turn in turns.iter().take(MAX_LISTED) {
                let prompt = text::one_line(turn.title(), 100);
                let note = if partial_turns.contains(&turn.id) { " (only its end)" } else { "" };
                self.tell(&format!("  take back {}  {prompt}{note}", when::brief(turn.time)));
            }
            if let Some(more) = output::more(turns.len(), MAX_LISTED) {
                self.tell(&format!("  {more}"));
            }
        }
        for (verb, names) in [("restore", &self.paths), ("remove", &self.removed)] {
            for name in names.iter().take(MAX_LISTED) {
                let note = if self.merged.contains(name) { " (later edits stay)" } else { "" };
                self.tell(&format!("  {verb} {}{note}", text::one_line(name, 200)));
            }
            if let Some(more) = output::more(names.len(), MAX_LISTED) {
                self.tell(&format!("  {more}"));
            }
        }
        for diff in &self.diffs {
            self.tell(&format!("\n{}", diff.trim_end()));
        }
    }

    /// An option with `path` as its value, as it is typed in the present folder.
    fn option_for(&self, option: &str, path: &Path) -> String {
        format!(" {option} {}", paths::as_typed(self.project, path))
    }

    /// What the undo takes back, for a sentence about it.
    fn title(&self) -> String {
        let Chosen { title, turns, is_range, selection, .. } = self.chosen;
        let prompts: Vec<&String> = turns.iter().filter_map(|turn| turn.prompt.as_ref()).collect();
        match (&selection.steps[..], words::prompts(&prompts)) {
            ([_], Some(prompt)) if !is_range => {
                format!("{} from {prompt}", text::code(title, 40))
            }
            ([_], None) => text::code(title, 60),
            _ => title.clone(),
        }
    }

    pub(super) fn finish(&self, outcome: &UndoResult, applied: Applied) -> ExitCode {
        let errors: Vec<String> =
            outcome.problems.iter().map(|problem| self.describe(problem)).collect();
        let caveats = Caveats::of(self.project, &outcome.caveats);
        let conflicts: Vec<&Path> = outcome.problems.iter().filter_map(conflict).collect();

        if applied == Applied::Yes && self.chosen.selection.has_moved_head {
            self.tell("HEAD has moved since, and stays where it is. So no commit is lost, and what is restored is uncommitted.");
        }
        for Renamed { name, spare_name } in &outcome.renamed {
            self.tell(&format!(
                "The branch {name} has moved on, so its old state is now the branch {spare_name}. `git merge {spare_name}` brings those commits back."
            ));
        }
        for what in &caveats.left {
            self.tell(&format!("It leaves {what}."));
        }
        for error in errors.iter().take(MAX_LISTED) {
            output::warn(&format!("harnesskit: not restored: {error}"));
        }
        if let Some(more) = output::more(errors.len(), MAX_LISTED) {
            output::warn(&format!("harnesskit: {more}"));
        }
        self.tell(&self.last_line(outcome, applied, &caveats.uncovered));
        self.show_next_steps(outcome, &conflicts);
        if self.consent.json {
            let skipped: Vec<String> =
                conflicts.iter().map(|path| self.project.name(path)).collect();
            let prompts: Vec<_> = self.chosen.turns.iter().map(|turn| &turn.prompt).collect();
            output::json(&json!({
                "id": self.chosen.id,
                "title": self.title(),
                "prompts": prompts,
                "applied": applied == Applied::Yes,
                "paths": self.paths,
                "merged": self.merged,
                "removed": self.removed,
                "diff": self.diffs.concat(),
                "savedAs": outcome.saved_as,
                "errors": errors,
                "skipped": skipped,
                "uncovered": caveats.uncovered,
                "left": caveats.left,
            }));
        }
        output::failure_if(!errors.is_empty() && !self.consent.dry_run)
    }

    fn describe(&self, problem: &Problem) -> String {
        words::problem(problem, &|path| self.project.name(path), &|path| {
            self.chosen.command.clone() + &self.option_for("--path", path)
        })
    }

    fn last_line(&self, outcome: &UndoResult, applied: Applied, uncovered: &[String]) -> String {
        let has_problems = !outcome.problems.is_empty();
        let gaps = format!("The checkpoint did not cover {}.", uncovered.join(", nor "));
        match applied {
            Applied::Yes if outcome.is_complete() => "Restored.".into(),
            Applied::Yes if has_problems => "Not all of it is back: see above.".into(),
            Applied::Yes if uncovered.is_empty() => "Restored the rest.".into(),
            Applied::Yes => format!("Restored what was saved. {gaps}"),
            Applied::No if self.has_work || has_problems => "\nNothing was changed.".into(),
            Applied::No if self.chosen.is_range && self.chosen.selection.steps.is_empty() => {
                "No call has changed a file there, so there is nothing to take back.".into()
            }
            Applied::No if outcome.is_complete() => {
                "All of it is in place already. `harnesskit timeline` shows the other steps.".into()
            }
            Applied::No if uncovered.is_empty() => "The rest is in place already.".into(),
            Applied::No => format!("What was saved is in place already. {gaps}"),
        }
    }

    /// Says how to get past the conflicts, and how to take the undo back.
    fn show_next_steps(&self, outcome: &UndoResult, conflicts: &[&Path]) {
        if self.is_blocked {
            let keep: String =
                conflicts.iter().map(|path| self.option_for("--keep", path)).collect();
            self.tell(&format!(
                "Restore those whole and run this again, or leave them as they are with `{}{keep}`.",
                self.chosen.command
            ));
        }
        let is_redo = matches!(&self.chosen.selection.steps[..], [only] if only.goes_back());
        if !is_redo && let Some(id) = &outcome.saved_as {
            self.tell(&format!(
                "What it overwrote is saved too: `harnesskit redo` brings that back, and so does `harnesskit undo {id}`."
            ));
        }
    }
}

fn conflict(problem: &Problem) -> Option<&Path> {
    match problem {
        Problem::WorkedOn(path) => Some(path),
        _ => None,
    }
}
