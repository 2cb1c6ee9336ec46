//! Tells the errors that the user, another session or a generator has brought from a turn's own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use harnesskit_base::debug;
use harnesskit_project::Project;
use harnesskit_timeline::{Access, Error, OthersEdit, PATIENCE, ProjectLocation, Time, Timeline};

use super::baseline::{Changes, Split};
use super::checker::may_check;
use super::problem::Problem;
use crate::source::LineCache;

/// What others have changed in a project since some time.
#[derive(Default)]
pub(crate) struct OthersEdits {
    /// Each file as it was before.
    originals: BTreeMap<PathBuf, String>,
    /// The lines that they have added, without their indentation.
    lines: BTreeSet<(PathBuf, String)>,
}

fn edits(project: &Project, session: &str, since: Time) -> Result<Vec<OthersEdit>, Error> {
    match Timeline::of(&ProjectLocation::of(project).home(), Access::Read, PATIENCE)? {
        Some(mut timeline) => timeline.edits_by_others(session, &project.root, since, may_check),
        None => Ok(Vec::new()),
    }
}

impl OthersEdits {
    pub(crate) fn since(project: &Project, session: &str, time: Time) -> Self {
        let mut others = Self::default();
        let edits = match edits(project, session, time) {
            Ok(edits) => edits,
            Err(error) => {
                debug!("no steps: {error}");
                return others;
            }
        };
        for OthersEdit { path, before, after } in edits {
            let old: BTreeSet<&str> = before.lines().map(str::trim).collect();
            for line in after.lines().map(str::trim).filter(|line| !old.contains(line)) {
                others.lines.insert((path.clone(), line.to_owned()));
            }
            // The latest edit comes first, so the earliest text stays.
            others.originals.insert(path, before);
        }
        others
    }

    /// Leaves the turn's own errors as new, and counts theirs as old. `own` is what the turn has changed.
    pub(crate) fn split(&self, problems: Vec<Problem>, own: &Changes) -> Split {
        if self.originals.is_empty() {
            return Split { new: problems, old: Vec::new() };
        }
        let mut sources = LineCache::default();
        let (mut theirs, rest): (Vec<Problem>, Vec<Problem>) =
            problems.into_iter().partition(|problem| self.is_on_their_line(problem, &mut sources));
        let Split { new: mut ours, old: rest } = own.guess(rest);
        let Split { new: explained, old: rest } = Changes::since(&self.originals).guess(rest);
        theirs.extend(explained);
        for problem in rest {
            if self.originals.contains_key(&problem.file) {
                theirs.push(problem);
            } else {
                ours.push(problem);
            }
        }
        Split { new: ours, old: theirs }
    }

    fn is_on_their_line(&self, problem: &Problem, sources: &mut LineCache) -> bool {
        if !self.originals.contains_key(&problem.file) {
            return false;
        }
        let line = sources.line(&problem.file, problem.line).map_or("", str::trim);
        self.lines.contains(&(problem.file.clone(), line.to_owned()))
    }
}
