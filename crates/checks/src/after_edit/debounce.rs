//! Checks that wait: a whole package once its edits pause, a file that a command has edited until a
//! handler gets to it, and unused names until the turn ends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use chrono::{DateTime, Utc};
use harnesskit_base::files::{self, FileError};
use harnesskit_project::toolchains::CheckScope;
use harnesskit_project::{Project, state};
use harnesskit_timeline::Time;
use serde::{Deserialize, Serialize};

use super::baseline::{Changes, not_among};
use super::checker::{Checker, Job};
use super::open_errors;
use super::others::OthersEdits;
use super::problem::Problem;
use crate::running::result::{Cause, CheckResult};

/// Edits closer together than this share one run.
pub const PAUSE: Duration = Duration::from_millis(1200);
/// A result older than this is checked again before it holds a turn back.
const FRESH_FOR: Duration = Duration::from_secs(5);

/// One session's dealings with one checker in one package, or with one file.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct TurnState {
    /// Each file that this turn edited, as it was before.
    originals: BTreeMap<PathBuf, String>,
    /// Counts edits, so that a waiting run can see that a later one will do its work.
    edits: u64,
    /// A command has edited, and no handler has set out to check that yet.
    is_unclaimed: bool,
    /// A command has edited in this turn, so the model may never have had the errors.
    has_shell_edits: bool,
    /// The turn is ending, so the hook for that makes the last run.
    ending: bool,
    /// The count of edits that the last run covered, and when it ended.
    checked: Option<(u64, SystemTime)>,
    /// The errors that are not this turn's doing. `None` until a run has seen them all.
    old: Option<Vec<Problem>>,
    /// What others have changed since this time, `old` does not account for.
    known_until: Option<Time>,
    /// What the last run found, less the old errors.
    last: CheckResult<Problem>,
}

impl TurnState {
    /// Whether `last` still holds. With `has_time`, an error that may have been mended is looked at again.
    fn is_last_current(&self, has_time: bool) -> bool {
        let Some((edits, time)) = self.checked else { return false };
        let is_untouched = |file: &PathBuf| {
            files::modified(file).is_none_or(|changed| changed <= DateTime::<Utc>::from(time))
        };
        let can_be_mended =
            !matches!(self.last, CheckResult::Clean | CheckResult::NotChecked(Cause::TimedOut(_)));
        edits == self.edits
            && self.originals.keys().all(is_untouched)
            && (!can_be_mended || !has_time || time.elapsed().is_ok_and(|age| age < FRESH_FOR))
    }
}

/// What has made an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditedBy {
    /// One of the client's tools for files.
    FileTool,
    /// A shell command.
    Command,
}

/// A checker's deferred work for one session, kept in a state file between calls.
pub struct DeferredCheck<'a> {
    project: &'a Project,
    session: String,
    /// The tool that runs.
    pub checker: Checker,
    /// The state file, which is the same for all edits that share a run.
    pub file: PathBuf,
}

/// One edited file of each check that waits for this session's turn to end.
pub fn pending(project: &Project, session: &str, job: Job) -> Vec<PathBuf> {
    first_files(states(project, session, job))
}

/// One edited file of each check that waits for a handler to take up a command's edit.
pub fn unclaimed(project: &Project, session: &str, job: Job) -> Vec<PathBuf> {
    first_files(states(project, session, job).filter(|turn| turn.is_unclaimed))
}

fn states(project: &Project, session: &str, job: Job) -> impl Iterator<Item = TurnState> {
    let entries = files::entries_in(&state::folder(project, session));
    let is_state = move |name: &str| name.starts_with(job.name()) && name.ends_with(".json");
    entries
        .filter(move |entry| is_state(&entry.file_name().to_string_lossy()))
        .map(|entry| state::read(&entry.path()))
}

fn first_files(states: impl Iterator<Item = TurnState>) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        states.filter_map(|turn| turn.originals.into_keys().next()).collect();
    files.sort();
    files
}

/// The errors in one file that were not there in `original`. If that does not parse, it tells
/// nothing about its other errors, and the `earlier` text stands in for it.
fn check_file(
    project: &Project,
    checker: &Checker,
    file: &Path,
    original: &str,
    earlier: Option<&str>,
) -> CheckResult<Problem> {
    match files::read(file) {
        Ok(Some(text)) => {
            let found = checker.run(&[file], Some(&text));
            open_errors::update(project, &checker.name, &found, |other| other == file);
            new_since(checker, file, found, original, earlier)
        }
        Ok(None) => CheckResult::Clean,
        Err(error) => CheckResult::NotChecked(Cause::Unseen(format!("cannot be given {error}"))),
    }
}

fn new_since(
    checker: &Checker,
    file: &Path,
    found: CheckResult<Problem>,
    original: &str,
    earlier: Option<&str>,
) -> CheckResult<Problem> {
    let doubt = checker.doubt(found.problems());
    let found = checker.in_code(found);
    if found.problems().is_empty() || original.is_empty() {
        return found.unless(doubt);
    }
    let takes_text = checker.scope == CheckScope::Text;
    let before = if takes_text { checker.run(&[file], Some(original)) } else { CheckResult::Clean };
    if let CheckResult::NotChecked(_) = before {
        return before;
    }
    let is_broken = before.problems().iter().any(Problem::is_syntax_error);
    if is_broken && let Some(earlier) = earlier {
        return new_since(checker, file, found, earlier, None);
    }
    let changes = Changes::since(&BTreeMap::from([(file.to_owned(), original.to_owned())]));
    let new = found.narrowed(|problems| {
        let unknown = changes.compare(problems, before.problems()).new;
        if takes_text && !is_broken { unknown } else { changes.guess(unknown).new }
    });
    new.unless(doubt)
}

impl<'a> DeferredCheck<'a> {
    /// The work on `edited`, or on its package if the checker checks whole packages.
    pub fn new(project: &'a Project, session: &str, checker: Checker, edited: &Path) -> Self {
        let subject =
            if checker.scope == CheckScope::Package { &checker.tools.folder } else { edited };
        let digest = files::digest(format!("{} {}", checker.name, subject.display()).as_bytes());
        let file =
            state::folder(project, session).join(format!("{}-{digest:x}.json", checker.job.name()));
        Self { project, session: session.to_owned(), checker, file }
    }

    /// Whether one run checks a whole package, and so is worth waiting for more edits.
    pub fn is_for_package(&self) -> bool {
        self.checker.scope == CheckScope::Package
    }

    /// Checks one file at once. `original` is its text before the last edit.
    pub fn check_now(&self, file: &Path, original: &str) -> CheckResult<Problem> {
        let turn: TurnState = state::read(&self.file);
        check_file(
            self.project,
            &self.checker,
            file,
            original,
            turn.originals.get(file).map(String::as_str),
        )
    }

    /// Notes an edit to these files, each given with its text before, and returns its number.
    pub fn add(&self, edited: Vec<(PathBuf, String)>, by: EditedBy) -> Result<u64, FileError> {
        state::update(&self.file, |turn: &mut TurnState| {
            for (file, original) in edited {
                turn.originals.entry(file).or_insert(original);
            }
            turn.ending = false;
            turn.is_unclaimed = by == EditedBy::Command;
            turn.has_shell_edits |= by == EditedBy::Command;
            turn.known_until.get_or_insert_with(Time::now);
            turn.edits += 1;
            turn.edits
        })
    }

    /// The number of a command's edit, for the one handler that is to check it.
    pub fn claim(&self) -> Result<Option<u64>, FileError> {
        state::update(&self.file, |turn: &mut TurnState| {
            std::mem::take(&mut turn.is_unclaimed).then_some(turn.edits)
        })
    }

    /// Runs the check if edit `number` is still the last, and returns the errors that have not been
    /// told yet. `None` if another hook is going to report.
    pub fn unless_superseded(
        &self,
        number: u64,
    ) -> Result<Option<CheckResult<Problem>>, FileError> {
        let lock = self.wait_for_others(|| self.state_if_last(number).is_some())?;
        let (Some(_lock), Some(before)) = (lock, self.state_if_last(number)) else {
            return Ok(None);
        };
        let result = self.run(&before)?;
        if self.state_if_last(number).is_none() {
            return Ok(None);
        }
        Ok(Some(result.narrowed(|new| not_among(new, before.last.problems()))))
    }

    /// The state, if edit `number` is still the last and the turn goes on.
    fn state_if_last(&self, number: u64) -> Option<TurnState> {
        let turn: TurnState = state::read(&self.file);
        (turn.edits == number && !turn.ending).then_some(turn)
    }

    /// The errors that this turn brought and left. They count as old from here on. Without
    /// `has_time`, only a result that is at hand is used.
    pub fn at_turn_end(&self, has_time: bool) -> Result<CheckResult<Problem>, FileError> {
        state::update(&self.file, |turn: &mut TurnState| turn.ending = true)?;
        let _lock = self.wait_for_others(|| has_time)?;
        let turn: TurnState = state::read(&self.file);
        let mut result = if turn.is_last_current(has_time) {
            turn.last.clone()
        } else if has_time {
            self.run(&turn)?
        } else {
            let reason = "had no time left for all of this turn's files. Run `harnesskit lint` to check them.";
            CheckResult::NotChecked(Cause::Unseen(reason.into()))
        };
        // After a file tool's edit, the model has had all other errors at once.
        if !self.is_for_package() && !turn.has_shell_edits {
            result = result.filtered(Problem::is_unused_name);
        }
        self.close()?;
        Ok(result)
    }

    fn close(&self) -> Result<(), FileError> {
        state::update(&self.file, |turn: &mut TurnState| {
            turn.originals.clear();
            if turn.old.is_none() {
                turn.known_until = None;
            }
            turn.is_unclaimed = false;
            turn.has_shell_edits = false;
            let told = std::mem::take(&mut turn.last);
            if let Some(old) = &mut turn.old {
                old.extend_from_slice(told.problems());
            }
        })
    }

    /// Waits for the package's lock, which all sessions share, for as long as `is_wanted` holds.
    fn wait_for_others(
        &self,
        is_wanted: impl Fn() -> bool,
    ) -> Result<Option<std::fs::File>, FileError> {
        let name = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let lock = state::lock_file(&state::shared(self.project, &name))?;
        let start = Instant::now();
        while is_wanted() && start.elapsed() < self.checker.limit + PAUSE {
            match files::try_lock(&lock, Duration::from_millis(100)) {
                Err(error) if error.kind() == std::io::ErrorKind::TimedOut => {}
                // On a file system without locks there is nothing to wait for.
                _ => return Ok(Some(lock)),
            }
        }
        Ok(None)
    }

    fn run(&self, turn: &TurnState) -> Result<CheckResult<Problem>, FileError> {
        let started = Time::now();
        let (mut result, mut old) = match turn.originals.first_key_value() {
            Some((file, original)) if !self.is_for_package() => {
                (check_file(self.project, &self.checker, file, original, None), None)
            }
            _ => self.check_package(turn),
        };
        let is_clean = result == CheckResult::Clean;
        if let CheckResult::Problems(new) = result {
            let since = turn.known_until.unwrap_or(started);
            let others = OthersEdits::since(self.project, &self.session, since);
            let split = others.split(new, &Changes::since(&turn.originals));
            if let Some(old) = &mut old {
                old.extend(split.old);
            }
            result = CheckResult::of(split.new);
        }
        state::update(&self.file, |now: &mut TurnState| {
            if is_clean && old.is_some() {
                now.known_until = Some(started);
            }
            now.checked = Some((turn.edits, SystemTime::now()));
            now.last.clone_from(&result);
            if let Some(old) = old {
                // An error that stops the tool hides others, so none is forgotten for being absent.
                let known = now.old.get_or_insert_default();
                known.extend(not_among(old, known));
            }
        })?;
        Ok(result)
    }

    /// The new errors, and the old ones if they can serve as a baseline.
    fn check_package(&self, turn: &TurnState) -> (CheckResult<Problem>, Option<Vec<Problem>>) {
        let edited: Vec<&Path> =
            turn.originals.keys().map(PathBuf::as_path).filter(|file| file.exists()).collect();
        if edited.is_empty() {
            return (CheckResult::Clean, None);
        }
        let found = self.checker.run_package(&edited);
        let was_checked = |file: &Path| {
            edited.contains(&file)
                || (self.checker.sees_whole_package && file.starts_with(&self.checker.tools.folder))
        };
        open_errors::update(self.project, &self.checker.name, &found, was_checked);
        let doubt = self.checker.doubt(found.problems());
        let saw_all = doubt.is_none() && !found.problems().iter().any(hides_later_errors);
        let changes = Changes::since(&turn.originals);
        let mut new = self.checker.in_code(found);
        let mut old = Vec::new();
        if let CheckResult::Problems(problems) = new {
            let split = match &turn.old {
                Some(known) if self.checker.sees_whole_package => changes.compare(problems, known),
                _ => changes.guess(problems),
            };
            new = CheckResult::of(split.new);
            old = split.old;
        }
        let is_baseline = turn.old.is_some() || (saw_all && new == CheckResult::Clean);
        (new.unless(doubt), is_baseline.then_some(old))
    }
}

/// After an error that stops the compiler, the later ones go unseen.
fn hides_later_errors(problem: &Problem) -> bool {
    problem.is_syntax_error() || problem.message.starts_with("error[")
}
