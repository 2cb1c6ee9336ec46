//! Checks that wait: a whole package once its edits pause, a file that a command has edited until a
//! handler gets to it, and unused names until the turn ends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_project::toolchains::CheckScope;
use harnesskit_project::{Project, state};
use harnesskit_timeline::Time;
use serde::{Deserialize, Serialize};

use crate::baseline::Changes;
use crate::checker::{Checker, Job};
use crate::open_errors;
use crate::others::Others;
use crate::outcome::{Cause, Outcome};
use crate::problem::Problem;

/// Edits closer together than this share one run.
pub const PAUSE: Duration = Duration::from_millis(1200);
/// A result older than this is checked again before it holds a turn back.
const FRESH_FOR: Duration = Duration::from_secs(5);

/// One session's dealings with one checker in one package, or with one file.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Turn {
    /// Each file that this turn edited, as it was before.
    originals: BTreeMap<PathBuf, String>,
    /// Counts edits, so that a waiting run can see that a later one will do its work.
    edits: u64,
    /// A command has edited, and no handler has set out to check that yet.
    is_unclaimed: bool,
    /// A command has edited in this turn, so the model may never have had the errors.
    has_shell_edits: bool,
    ending: bool,
    /// The count of edits that the last run covered, and when it ended.
    checked: Option<(u64, SystemTime)>,
    /// The errors that are not this turn's doing. `None` until a run has seen them all.
    old: Option<Vec<Problem>>,
    /// What others have changed since this time, `old` does not account for.
    known_until: Option<Time>,
    /// What the last run found, less the old errors.
    last: Outcome<Problem>,
}

/// A checker's deferred work for one session, kept in a state file between calls.
pub struct Waiting<'a> {
    project: &'a Project,
    session: String,
    /// The tool that runs.
    pub checker: Checker,
    /// The edited file.
    pub file: PathBuf,
}

/// One edited file of each check that waits for this session's turn to end, or only of each that
/// waits for a handler.
pub fn pending(project: &Project, session: &str, job: Job, only_unclaimed: bool) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(state::folder(project, session)).into_iter().flatten().flatten();
    let is_turn = |name: &str| name.starts_with(job.name()) && name.ends_with(".json");
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| is_turn(&entry.file_name().to_string_lossy()))
        .map(|entry| state::read::<Turn>(&entry.path()))
        .filter(|turn| turn.is_unclaimed || !only_unclaimed)
        .filter_map(|turn| turn.originals.into_keys().next())
        .collect();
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
) -> Outcome<Problem> {
    match files::read(file) {
        Ok(Some(text)) => {
            let found = checker.run(&[file], Some(&text));
            open_errors::update(project, &checker.name, &found, |other| other == file);
            new_since(checker, file, found, original, earlier)
        }
        Ok(None) => Outcome::Clean,
        Err(error) => Outcome::NotChecked(Cause::Unseen(format!("cannot be given {error}"))),
    }
}

fn new_since(
    checker: &Checker,
    file: &Path,
    found: Outcome<Problem>,
    original: &str,
    earlier: Option<&str>,
) -> Outcome<Problem> {
    let doubt = checker.doubt(found.problems());
    let found = checker.in_code(found);
    if found.problems().is_empty() || original.is_empty() {
        return found.unless(doubt);
    }
    let takes_text = checker.scope == CheckScope::Text;
    let before = if takes_text { checker.run(&[file], Some(original)) } else { Outcome::Clean };
    if let Outcome::NotChecked(_) = before {
        return before;
    }
    let is_broken = before.problems().iter().any(Problem::is_syntax_error);
    if let Some(earlier) = earlier.filter(|_| is_broken) {
        return new_since(checker, file, found, earlier, None);
    }
    let changes = Changes::since(&BTreeMap::from([(file.to_owned(), original.to_owned())]));
    let new = found.narrowed(|problems| {
        let unknown = changes.compare(problems, before.problems()).0;
        if takes_text && !is_broken { unknown } else { changes.guess(unknown).0 }
    });
    new.unless(doubt)
}

impl<'a> Waiting<'a> {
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
    pub fn now(&self, file: &Path, original: &str) -> Outcome<Problem> {
        let turn: Turn = state::read(&self.file);
        check_file(
            self.project,
            &self.checker,
            file,
            original,
            turn.originals.get(file).map(String::as_str),
        )
    }

    /// Notes an edit to these files, each given with its text before, and returns its number.
    pub fn add(&self, edited: Vec<(PathBuf, String)>, by_shell: bool) -> Result<u64, FileError> {
        state::update(&self.file, |turn: &mut Turn| {
            for (file, original) in edited {
                turn.originals.entry(file).or_insert(original);
            }
            (turn.ending, turn.is_unclaimed) = (false, by_shell);
            turn.has_shell_edits |= by_shell;
            turn.known_until.get_or_insert_with(Time::now);
            turn.edits += 1;
            turn.edits
        })
    }

    /// The number of a command's edit, for the one handler that is to check it.
    pub fn claim(&self) -> Result<Option<u64>, FileError> {
        state::update(&self.file, |turn: &mut Turn| {
            std::mem::take(&mut turn.is_unclaimed).then_some(turn.edits)
        })
    }

    /// Runs the check if edit `number` is still the last, and returns the errors that have not been
    /// told yet. `None` if the next word is another hook's.
    pub fn unless_superseded(&self, number: u64) -> Result<Option<Outcome<Problem>>, FileError> {
        let is_last = || {
            Some(state::read::<Turn>(&self.file))
                .filter(|turn| turn.edits == number && !turn.ending)
        };
        let (Some(_lock), Some(before)) =
            (self.wait_for_others(|| is_last().is_some())?, is_last())
        else {
            return Ok(None);
        };
        let outcome = self.run(&before)?;
        let untold = |new| Changes::default().compare(new, before.last.problems()).0;
        Ok(is_last().map(|_| outcome.narrowed(untold)))
    }

    /// The errors that this turn brought and left. They count as old from here on. Without
    /// `has_time`, only a result that is at hand is used.
    pub fn at_turn_end(&self, has_time: bool) -> Result<Outcome<Problem>, FileError> {
        state::update(&self.file, |turn: &mut Turn| turn.ending = true)?;
        let _lock = self.wait_for_others(|| has_time)?;
        let turn: Turn = state::read(&self.file);
        let is_current = |(edits, time): (u64, SystemTime)| {
            let is_untouched = |file: &PathBuf| {
                files::modified(file)
                    .is_none_or(|changed| changed <= chrono::DateTime::<chrono::Utc>::from(time))
            };
            let can_be_mended =
                !matches!(turn.last, Outcome::Clean | Outcome::NotChecked(Cause::TimedOut(_)));
            edits == turn.edits
                && turn.originals.keys().all(is_untouched)
                && (!can_be_mended || !has_time || time.elapsed().is_ok_and(|age| age < FRESH_FOR))
        };
        let mut outcome = match turn.checked.is_some_and(is_current) {
            true => turn.last.clone(),
            false if has_time => self.run(&turn)?,
            false => Outcome::NotChecked(Cause::Unseen("had no time left for all of this turn's files. Run `harnesskit lint` to check them.".into())),
        };
        // After a file tool's edit, the model has had all other errors at once.
        if !self.is_for_package() && !turn.has_shell_edits {
            outcome =
                outcome.narrowed(|new| new.into_iter().filter(Problem::is_unused_name).collect());
        }
        self.close()?;
        Ok(outcome)
    }

    fn close(&self) -> Result<(), FileError> {
        state::update(&self.file, |turn: &mut Turn| {
            turn.originals.clear();
            if turn.old.is_none() {
                turn.known_until = None;
            }
            (turn.is_unclaimed, turn.has_shell_edits) = (false, false);
            let told = std::mem::take(&mut turn.last);
            turn.old.iter_mut().for_each(|old| old.extend_from_slice(told.problems()));
        })
    }

    /// Takes the package's one place to run in, which all sessions share, while `is_wanted` holds.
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

    fn run(&self, turn: &Turn) -> Result<Outcome<Problem>, FileError> {
        let started = Time::now();
        let (outcome, mut old) = match turn.originals.first_key_value() {
            Some((file, original)) if !self.is_for_package() => {
                (check_file(self.project, &self.checker, file, original, None), None)
            }
            _ => self.check_package(turn),
        };
        let is_clean = outcome == Outcome::Clean;
        let outcome = outcome.narrowed(|new| {
            let others =
                Others::since(self.project, &self.session, turn.known_until.unwrap_or(started));
            let (own, theirs) = others.split(new, &Changes::since(&turn.originals));
            if let Some(old) = &mut old {
                old.extend(theirs);
            }
            own
        });
        state::update(&self.file, |now: &mut Turn| {
            if is_clean && old.is_some() {
                now.known_until = Some(started);
            }
            now.checked = Some((turn.edits, SystemTime::now()));
            now.last.clone_from(&outcome);
            if let Some(old) = old {
                // An error that stops the tool hides others, so none is forgotten for being absent.
                let known = now.old.get_or_insert_default();
                known.extend(Changes::default().compare(old, known).0);
            }
        })?;
        Ok(outcome)
    }

    /// The new errors, and the old ones if they can serve as a baseline.
    fn check_package(&self, turn: &Turn) -> (Outcome<Problem>, Option<Vec<Problem>>) {
        let edited: Vec<&Path> =
            turn.originals.keys().map(PathBuf::as_path).filter(|file| file.exists()).collect();
        if edited.is_empty() {
            return (Outcome::Clean, None);
        }
        let found = self.checker.run_package(&edited);
        let was_checked = |file: &Path| {
            edited.contains(&file)
                || (self.checker.sees_whole_package && file.starts_with(&self.checker.tools.folder))
        };
        open_errors::update(self.project, &self.checker.name, &found, was_checked);
        let doubt = self.checker.doubt(found.problems());
        // After an error that stops the compiler, the later ones go unseen.
        let stops =
            |problem: &Problem| problem.is_syntax_error() || problem.message.starts_with("error[");
        let saw_all = doubt.is_none() && !found.problems().iter().any(stops);
        let (changes, mut old) = (Changes::since(&turn.originals), Vec::new());
        let new = self.checker.in_code(found).narrowed(|problems| {
            let new;
            (new, old) = match &turn.old {
                Some(known) if self.checker.sees_whole_package => changes.compare(problems, known),
                _ => changes.guess(problems),
            };
            new
        });
        let is_baseline = turn.old.is_some() || (saw_all && new == Outcome::Clean);
        (new.unless(doubt), is_baseline.then_some(old))
    }
}
