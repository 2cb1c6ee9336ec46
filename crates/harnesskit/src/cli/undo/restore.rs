//! Shows an undo, asks, carries it out, and says how far it got.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_project::files::spelling;
use harnesskit_project::{Project, log, text};
use harnesskit_timeline::{Access, Caveat, Id, Outcome, Plan, Problem, Renamed, Timeline, Undoing};
use serde_json::json;

use super::choose::Chosen;
use super::list::heading;
use super::preview;
use super::search::Search;
use crate::cli::consent::Consent;
use crate::cli::{output, prompt};
use crate::timeline::words;

const MAX_LISTED: usize = 20;

/// What the user is told about one undo.
struct Report<'a> {
    project: &'a Project,
    consent: Consent,
    id: Id,
    /// What it writes, and what it removes.
    paths: Vec<String>,
    removed: Vec<String>,
    diffs: Vec<String>,
    was_due: bool,
}

pub(super) fn run(search: &Search, consent: Consent) -> Result<ExitCode> {
    let must_wait = consent.dry_run || consent.can_ask();
    let (mut timeline, mut chosen) =
        search.find(if must_wait { Access::Read } else { Access::Write })?;
    let mut plan = timeline.plan(&chosen.selection);
    let report = Report::new(search.project, consent, &timeline, &chosen, &plan);
    report.show_plan(&chosen);
    if plan.is_empty() || consent.dry_run {
        return Ok(report.finish(&plan.into_outcome(), false));
    }
    if consent.can_ask() {
        // The hooks must not wait for the answer.
        drop(timeline);
        if !agrees(&chosen)? {
            return Ok(report.finish(&plan.into_outcome(), false));
        }
        (timeline, chosen) = search.find(Access::Write)?;
        plan = timeline.plan(&chosen.selection);
        let now = Report::new(search.project, consent, &timeline, &chosen, &plan);
        ensure!(
            (&now.id, &now.paths, &now.removed) == (&report.id, &report.paths, &report.removed),
            "files have changed while you were asked, so nothing was restored; run it again"
        );
    } else if chosen.needs_yes && !consent.yes {
        bail!(
            "no loss is on record for the latest session; this is the latest call that changed files. Add --yes to take it back"
        );
    }
    let outcome = apply(search, &mut timeline, &chosen, plan)?;
    if chosen.selection.has_moved_head {
        report.tell(
            "The call has also moved HEAD, and that stays. So what is restored is uncommitted.",
        );
    }
    Ok(report.finish(&outcome, true))
}

fn agrees(chosen: &Chosen) -> Result<bool> {
    if chosen.needs_yes {
        let question =
            "No loss is on record for the latest session. Take back this change instead?";
        prompt::confirm(question, false)
    } else {
        prompt::confirm("Restore these?", true)
    }
}

fn apply(search: &Search, timeline: &mut Timeline, chosen: &Chosen, plan: Plan) -> Result<Outcome> {
    let project = search.project;
    let undoing = Undoing {
        project: &project.root,
        worktree: &search.here.top,
        around_write: &|path, write| log::keeping_records(project, path, write),
    };
    timeline
        .restore(&chosen.selection, plan, &undoing)
        .context("the undo could not be recorded. What was saved is still there: if the disk is full, free some space, then run it again")
}

impl<'a> Report<'a> {
    fn new(
        project: &'a Project,
        consent: Consent,
        timeline: &Timeline,
        chosen: &Chosen,
        plan: &Plan,
    ) -> Self {
        let mut report = Self {
            project,
            consent,
            id: chosen.selection.id.clone(),
            paths: plan.repositories().iter().map(|path| project.name(path)).collect(),
            removed: Vec::new(),
            diffs: Vec::new(),
            was_due: !plan.is_empty(),
        };
        for action in plan.shown_actions() {
            let names =
                if action.meant.is_some() { &mut report.paths } else { &mut report.removed };
            names.push(project.name(&action.path));
            if consent.dry_run {
                report.diffs.push(preview::of(project, timeline, action));
            }
        }
        let dropped = plan.histories.iter().filter(|history| !history.is_harmed());
        report.paths.extend(dropped.flat_map(|history| &history.refs).map(words::ref_name));
        report
    }

    fn tell(&self, line: &str) {
        if !self.consent.json {
            output::line(line);
        }
    }

    fn show_plan(&self, chosen: &Chosen) {
        self.tell(&heading(&self.id, chosen.selection.time.to_utc(), &chosen.title));
        for (verb, names) in [("restore", &self.paths), ("remove", &self.removed)] {
            for name in names.iter().take(MAX_LISTED) {
                self.tell(&format!("  {verb} {}", text::one_line(name, 200)));
            }
            if let Some(more) = output::more(names.len(), MAX_LISTED) {
                self.tell(&format!("  {more}"));
            }
        }
        for diff in &self.diffs {
            self.tell(&format!("\n{}", diff.trim_end()));
        }
    }

    /// The command that restores `path` alone, when it is typed in the present folder.
    fn command_for(&self, path: &Path) -> String {
        let path = spelling::for_shell(path.strip_prefix(&self.project.cwd).unwrap_or(path));
        format!(
            "harnesskit undo {} --path {}",
            self.id,
            shlex::try_quote(&path).unwrap_or_default()
        )
    }

    fn finish(&self, outcome: &Outcome, applied: bool) -> ExitCode {
        let name = |path: &Path| self.project.name(path);
        let word = |problem| words::problem(problem, &name, &|path| self.command_for(path));
        let errors: Vec<String> = outcome.problems.iter().map(word).collect();
        let (uncovered, left) = caveats(&outcome.caveats, &name);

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
        if let Some(id) = &outcome.saved_as {
            self.tell(&format!("What it overwrote is saved too: `harnesskit undo {id}`."));
        }
        if self.consent.json {
            let skipped = outcome.problems.iter().filter_map(|problem| match problem {
                Problem::WorkedOn(path) => Some(name(path)),
                _ => None,
            });
            output::json(&json!({
                "id": self.id, "applied": applied, "paths": self.paths, "removed": self.removed,
                "diff": self.diffs.concat(), "savedAs": outcome.saved_as, "errors": errors,
                "skipped": skipped.collect::<Vec<String>>(), "uncovered": uncovered, "left": left,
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
            false if outcome.is_complete() => {
                "All of it is in place already. `harnesskit undo --list` shows the older snapshots."
                    .into()
            }
            false if uncovered.is_empty() => "The rest is in place already.".into(),
            false => format!("What was saved is in place already. {gaps}"),
        }
    }
}

/// What the checkpoint did not cover, and what the undo leaves on purpose: one line for each reason.
fn caveats(all: &[Caveat], name: &dyn Fn(&Path) -> String) -> (Vec<String>, Vec<String>) {
    let (mut not_saved, mut unwatched) = (Vec::new(), Vec::new());
    let (mut unsure, mut staying) = (Vec::new(), Vec::new());
    let (mut unstaged, mut uncovered) = (Vec::new(), Vec::new());
    for caveat in all {
        match caveat {
            Caveat::NotSaved(path, _) => not_saved.push(name(path)),
            Caveat::Unwatched(path) => unwatched.push(name(path)),
            Caveat::Unsure(path) => unsure.push(name(path)),
            Caveat::Stays(path) => staying.push(name(path)),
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
    let left = [
        line(&unstaged, "what was staged for that is not staged again; `--list --path` shows it"),
        line(&unsure, "you or another agent may have made that change; `--path` takes it back"),
        line(
            &staying,
            "the call made that, but it has changed since, has no copy or is a repository",
        ),
    ];
    (uncovered, left.into_iter().flatten().collect())
}
