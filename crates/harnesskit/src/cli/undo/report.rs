//! What the user is told about an undo: its plan, and how far it got.

use std::path::Path;
use std::process::ExitCode;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::{Caveat, Outcome, Plan, Problem, Renamed, Staying, Timeline};
use serde_json::json;

use super::choose::Chosen;
use super::list::heading;
use super::preview;
use crate::cli::consent::Consent;
use crate::cli::history::prompt_of;
use crate::cli::{output, when};
use crate::timeline::words;

const MAX_LISTED: usize = 20;

pub(super) struct Report<'a> {
    project: &'a Project,
    consent: Consent,
    chosen: &'a Chosen,
    /// What it writes, which of those with later edits merged in, and what it removes.
    paths: Vec<String>,
    merged: Vec<String>,
    removed: Vec<String>,
    diffs: Vec<String>,
    was_due: bool,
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
            was_due: !plan.is_empty(),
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
        (&self.chosen.id, &self.paths, &self.removed)
            == (&other.chosen.id, &other.paths, &other.removed)
    }

    fn tell(&self, line: &str) {
        if !self.consent.json {
            output::line(line);
        }
    }

    pub(super) fn show_plan(&self) {
        let Chosen { id, time, title, turns, begun, .. } = self.chosen;
        self.tell(&heading(id, time.to_utc(), title));
        if turns.len() > 1 {
            for turn in turns.iter().take(MAX_LISTED) {
                let prompt = text::one_line(prompt_of(turn), 100);
                let note = if begun.contains(&turn.id) { " (only its end)" } else { "" };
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
        let path = spelling::for_shell(path.strip_prefix(&self.project.cwd).unwrap_or(path));
        format!(" {option} {}", shlex::try_quote(&path).unwrap_or_default())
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

    pub(super) fn finish(&self, outcome: &Outcome, applied: bool) -> ExitCode {
        let name = |path: &Path| self.project.name(path);
        let alone = |path: &Path| self.chosen.command.clone() + &self.option_for("--path", path);
        let word = |problem| words::problem(problem, &name, &alone);
        let errors: Vec<String> = outcome.problems.iter().map(word).collect();
        let (uncovered, left) = caveats(&outcome.caveats, &name);
        let conflicts: Vec<&Path> = outcome.problems.iter().filter_map(conflict).collect();

        if applied && self.chosen.selection.has_moved_head {
            self.tell("HEAD has moved since, and stays where it is. So no commit is lost, and what is restored is uncommitted.");
        }
        for Renamed { name, spare_name } in &outcome.renamed {
            self.tell(&format!(
                "The branch {name} has moved on, so its old state is now the branch {spare_name}. `git merge {spare_name}` brings those commits back."
            ));
        }
        for what in &left {
            self.tell(&format!("It leaves {what}."));
        }
        for error in errors.iter().take(MAX_LISTED) {
            output::warn(&format!("harnesskit: not restored: {error}"));
        }
        if let Some(more) = output::more(errors.len(), MAX_LISTED) {
            output::warn(&format!("harnesskit: {more}"));
        }
        self.tell(&self.last_line(outcome, applied, &uncovered));
        if self.is_blocked {
            let keep: String = conflicts.iter().map(|it| self.option_for("--keep", it)).collect();
            self.tell(&format!(
                "Restore those whole and run this again, or leave them as they are with `{}{keep}`.",
                self.chosen.command
            ));
        }
        match &outcome.saved_as {
            Some(_) if matches!(&self.chosen.selection.steps[..], [only] if only.goes_back()) => {}
            Some(id) => self.tell(&format!(
                "What it overwrote is saved too: `harnesskit redo` brings that back, and so does `harnesskit undo {id}`."
            )),
            None => {}
        }
        if self.consent.json {
            let skipped: Vec<String> = conflicts.into_iter().map(name).collect();
            let prompts: Vec<_> = self.chosen.turns.iter().map(|turn| &turn.prompt).collect();
            output::json(&json!({
                "id": self.chosen.id, "title": self.title(), "prompts": prompts, "applied": applied,
                "paths": self.paths, "merged": self.merged, "removed": self.removed,
                "diff": self.diffs.concat(), "savedAs": outcome.saved_as, "errors": errors,
                "skipped": skipped, "uncovered": uncovered, "left": left,
            }));
        }
        ExitCode::from(u8::from(!errors.is_empty() && !self.consent.dry_run))
    }

    fn last_line(&self, outcome: &Outcome, applied: bool, uncovered: &[String]) -> String {
        let has_problems = !outcome.problems.is_empty();
        let gaps = format!("The checkpoint did not cover {}.", uncovered.join(", nor "));
        match applied {
            true if outcome.is_complete() => "Restored.".into(),
            true if has_problems => "Not all of it is back: see above.".into(),
            true if uncovered.is_empty() => "Restored the rest.".into(),
            true => format!("Restored what was saved. {gaps}"),
            false if self.was_due || has_problems => "\nNothing was changed.".into(),
            false if self.chosen.is_range && self.chosen.selection.steps.is_empty() => {
                "No call has changed a file there, so there is nothing to take back.".into()
            }
            false if outcome.is_complete() => {
                "All of it is in place already. `harnesskit timeline` shows the other steps.".into()
            }
            false if uncovered.is_empty() => "The rest is in place already.".into(),
            false => format!("What was saved is in place already. {gaps}"),
        }
    }
}

fn conflict(problem: &Problem) -> Option<&Path> {
    match problem {
        Problem::WorkedOn(path) => Some(path),
        _ => None,
    }
}

/// What the checkpoint did not cover, and what the undo leaves on purpose: one line for each reason.
fn caveats(all: &[Caveat], name: &dyn Fn(&Path) -> String) -> (Vec<String>, Vec<String>) {
    let (mut not_saved, mut unwatched) = (Vec::new(), Vec::new());
    let (mut unsure, mut staying) = (Vec::new(), Vec::new());
    let (mut unstaged, mut uncovered) = (Vec::new(), Vec::new());
    let mut deleted = Vec::new();
    for caveat in all {
        match caveat {
            Caveat::NotSaved(path, _) => not_saved.push(name(path)),
            Caveat::Unwatched(path) => unwatched.push(name(path)),
            Caveat::Unsure(path) => unsure.push(name(path)),
            Caveat::Stays(path, why) => staying.push((name(path), *why)),
            Caveat::Deleted(path) => deleted.push(name(path)),
            Caveat::Unstaged(path) => unstaged.push(name(path)),
            Caveat::AfterLastCall => uncovered.push("what was changed after the last call".into()),
            Caveat::Noted(text) => uncovered.push(text.clone()),
        }
    }
    let line = |names: &[String], why: &str| {
        (!names.is_empty()).then(|| format!("{} ({why})", text::few(names)))
    };
    uncovered.extend(line(&not_saved, "excluded, or output for which there was no room"));
    uncovered.extend(line(&unwatched, "too many files, so see for yourself whether any are gone"));
    let mut left = vec![
        line(&unstaged, "what was staged for that is not staged again; `--list --path` shows it"),
        line(&unsure, "you or another agent may have made that change; `--path` takes it back"),
        line(&deleted, "that has been deleted since; `--path` brings back its older version"),
    ];
    for (reason, words) in [
        (Staying::Changed, "it has changed since"),
        (Staying::Moved, "it has been moved there since"),
        (Staying::NoCopy, "there is no copy of it"),
        (Staying::Repository, "it is a repository"),
    ] {
        let names = staying.iter().filter(|(_, why)| *why == reason).map(|(name, _)| name.clone());
        left.push(line(&names.collect::<Vec<_>>(), &format!("a call made that, but {words}")));
    }
    (uncovered, left.into_iter().flatten().collect())
}
