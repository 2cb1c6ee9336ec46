//! Tells the errors that the user, another session or a generator has brought from a turn's own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_base::{debug, files};
use harnesskit_project::Project;
use harnesskit_timeline::{Access, Error, OthersEdit, PATIENCE, Time, Timeline, Whereabouts};

use crate::baseline::Changes;
use crate::checker::may_check;
use crate::problem::Problem;

/// What others have changed in a project since some time.
#[derive(Default)]
pub(crate) struct Others {
    /// Each file as it was before.
    originals: BTreeMap<PathBuf, String>,
    /// The lines that they have added, without their indentation.
    lines: BTreeSet<(PathBuf, String)>,
}

fn edits(project: &Project, session: &str, since: Time) -> Result<Vec<OthersEdit>, Error> {
    match Timeline::of(&Whereabouts::of(project).home(), Access::Read, PATIENCE)? {
        Some(mut timeline) => timeline.edits_by_others(session, &project.root, since, may_check),
        None => Ok(Vec::new()),
    }
}

impl Others {
    pub(crate) fn since(project: &Project, session: &str, time: Time) -> Self {
        let edits = edits(project, session, time).inspect_err(|error| debug!("no steps: {error}"));
        let mut others = Self::default();
        for OthersEdit { path, before, after } in edits.unwrap_or_default() {
            let old: BTreeSet<&str> = before.lines().map(str::trim).collect();
            for line in after.lines().map(str::trim).filter(|line| !old.contains(line)) {
                others.lines.insert((path.clone(), line.to_owned()));
            }
            // The latest edit comes first, so the earliest text stays.
            others.originals.insert(path, before);
        }
        others
    }

    /// Splits new errors into the turn's own and theirs. `own` is what the turn has changed.
    pub(crate) fn split(
        &self,
        problems: Vec<Problem>,
        own: &Changes,
    ) -> (Vec<Problem>, Vec<Problem>) {
        if self.originals.is_empty() {
            return (problems, Vec::new());
        }
        let mut texts = BTreeMap::new();
        let (mut theirs, rest): (Vec<Problem>, Vec<Problem>) =
            problems.into_iter().partition(|problem| self.is_on_their_line(problem, &mut texts));
        let (mut ours, unexplained) = own.guess(rest);
        let (mut explained, unexplained) = Changes::since(&self.originals).guess(unexplained);
        theirs.append(&mut explained);
        for problem in unexplained {
            if self.originals.contains_key(&problem.file) {
                theirs.push(problem);
            } else {
                ours.push(problem);
            }
        }
        (ours, theirs)
    }

    fn is_on_their_line(
        &self,
        problem: &Problem,
        texts: &mut BTreeMap<PathBuf, Vec<String>>,
    ) -> bool {
        if !self.originals.contains_key(&problem.file) {
            return false;
        }
        let lines =
            texts.entry(problem.file.clone()).or_insert_with_key(|file| trimmed_lines(file));
        let line = lines.get(problem.line.wrapping_sub(1)).cloned().unwrap_or_default();
        self.lines.contains(&(problem.file.clone(), line))
    }
}

fn trimmed_lines(file: &Path) -> Vec<String> {
    let text = files::read(file).ok().flatten().unwrap_or_default();
    text.lines().map(|line| line.trim().to_owned()).collect()
}
