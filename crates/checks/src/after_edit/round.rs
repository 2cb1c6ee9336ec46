//! What one hook checks after an edit or at the end of a turn, and its reply.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_base::files::{FileError, spelling};
use harnesskit_base::{debug, files, text};
use harnesskit_hook::clients::handler;
use harnesskit_hook::{Call, Edit, HookEvent, Reply, Trigger};
use harnesskit_project::config::Config;
use harnesskit_project::{Project, log};
use harnesskit_timeline::Edited;

use super::checker::{self, Checker, Job};
use super::debounce::{self, DeferredCheck, EditedBy};
use super::open_errors;
use super::problem::{self, Problem};
use crate::notices::{self, Audience, Notice};
use crate::result::CheckResult;
use crate::timing::timed;

/// At the end of a turn, no single file's check is started after this. A command may have edited hundreds.
const TIME_FOR_FILES: Duration = Duration::from_secs(20);

/// A patch has an edit for each hunk, so a file may have several.
pub type EditsByFile<'a> = BTreeMap<PathBuf, Vec<&'a Edit>>;

/// The edits that a file tool has made to files for which there may be a checker.
pub fn edits_to_check<'a>(event: &HookEvent, call: &'a Call, project: &Project) -> EditsByFile<'a> {
    let mut edits = EditsByFile::new();
    if event.trigger != Trigger::AfterCall || event.outcome.failed {
        return edits;
    }
    for (path, edit) in call.edits() {
        if checker::may_check(Path::new(path))
            && let Ok(file) = spelling::real(project.cwd.join(path))
        {
            edits.entry(file).or_default().push(edit);
        }
    }
    edits
}

/// Notes the files that a command has edited, for the next round of each of their checks.
pub fn defer(
    project: &Project,
    config: &Config,
    session: &str,
    files: &[Edited],
) -> Result<(), FileError> {
    let mut by_check: BTreeMap<PathBuf, (DeferredCheck, Vec<(PathBuf, String)>)> = BTreeMap::new();
    for Edited { path, before, .. } in files {
        let Some(before) = before else { continue };
        for checker in
            Job::ALL.into_iter().filter_map(|job| Checker::for_file(project, config, job, path))
        {
            let check = DeferredCheck::new(project, session, checker, path);
            let (_, edited) = by_check.entry(check.file.clone()).or_insert((check, Vec::new()));
            edited.push((path.clone(), before.clone()));
        }
    }
    for (check, edited) in by_check.into_values() {
        check.add(edited, EditedBy::Command)?;
    }
    Ok(())
}

/// Which checks a handler makes. The linter has two for a file tool: the client waits for the one
/// that checks a file, and not for the one that checks a package.
#[derive(Clone, Copy, PartialEq)]
enum HandlerScope {
    Files,
    Packages,
    Both,
}

impl HandlerScope {
    fn of_this_process(project: &Project) -> Self {
        match handler::checks(project.environment()).as_deref() {
            Some("file") => Self::Files,
            Some("package") => Self::Packages,
            _ => Self::Both,
        }
    }

    fn includes(self, check: &DeferredCheck) -> bool {
        match self {
            Self::Files => !check.is_for_package(),
            Self::Packages => check.is_for_package(),
            Self::Both => true,
        }
    }
}

/// One hook's checks, and what they have come to so far.
pub struct Round<'a> {
    job: Job,
    event: &'a HookEvent,
    project: &'a Project,
    /// The project's.
    pub config: Config,
    session: String,
    /// The new errors, by tool.
    found: BTreeMap<String, Vec<Problem>>,
    /// What is said besides the errors.
    pub reply: Reply,
}

impl<'a> Round<'a> {
    /// One that has checked nothing yet.
    pub fn new(job: Job, event: &'a HookEvent, project: &'a Project) -> Self {
        Self {
            job,
            event,
            project,
            config: project.config(),
            session: log::session_id(event),
            found: BTreeMap::new(),
            reply: Reply::default(),
        }
    }

    /// Whether the client goes on without waiting for this hook.
    pub fn is_in_background(&self) -> bool {
        self.job == Job::Typecheck
            || HandlerScope::of_this_process(self.project) == HandlerScope::Packages
    }

    fn check_for(&self, file: &Path) -> Option<DeferredCheck<'a>> {
        let checker = Checker::for_file(self.project, &self.config, self.job, file);
        let switch = self.job.switch();
        let name = checker.as_ref().map(|checker| &checker.name);
        debug!("{switch} is on: {}; its tool here: {name:?}", self.config.runs(switch));
        Some(DeferredCheck::new(self.project, &self.session, checker?, file))
    }

    fn add(&mut self, checker: &Checker, result: CheckResult<Problem>) {
        debug!("{} found new errors: {}", checker.name, result.problems().len());
        match result {
            CheckResult::Clean => {}
            CheckResult::Problems(problems) => {
                open_errors::add(self.project, &checker.name, &problems);
                self.found.entry(checker.name.clone()).or_default().extend(problems);
            }
            CheckResult::NotChecked(cause) => {
                let notice = Notice::new(&checker.name, self.job.kind(), &cause);
                let reply = std::mem::take(&mut self.reply);
                self.reply =
                    notice.tell(self.project, &self.session, reply, Audience::at(self.event));
            }
        }
    }

    /// Checks what a file tool has edited, and reports the new errors.
    pub fn after_edits(mut self, edits: &EditsByFile) -> Result<Reply, FileError> {
        let scope = HandlerScope::of_this_process(self.project);
        let mut deferred = BTreeMap::new();
        for (file, own) in edits {
            let Some(check) = self.check_for(file).filter(|check| scope.includes(check)) else {
                continue;
            };
            let original = match &self.event.outcome.original_file {
                Some(given) if edits.len() == 1 => given.clone(),
                // Where the earlier text is not known, all errors count as new.
                _ => undone(own, file).unwrap_or_default(),
            };
            if check.is_for_package() {
                let number = check.add(vec![(file.clone(), original)], EditedBy::FileTool)?;
                deferred.insert(check.file.clone(), (check, number));
            } else {
                self.check_file(&check, file, original, own[0])?;
            }
        }
        let is_waited_for = !self.is_in_background() && deferred.is_empty();
        self.after_pause(deferred.into_values().collect())?;
        let project = self.project;
        let session = self.session.clone();
        let reply = self.report();
        Ok(if is_waited_for { notices::deliver(project, &session, reply) } else { reply })
    }

    /// Checks one file at once, and leaves its unused names for the end of the turn.
    fn check_file(
        &mut self,
        check: &DeferredCheck,
        file: &Path,
        original: String,
        edit: &Edit,
    ) -> Result<(), FileError> {
        let result =
            timed(self.event, self.project, self.job.switch(), || check.check_now(file, &original));
        // An import is often added one edit before its use. A whole file has no such excuse.
        let can_wait =
            |problem: &Problem| matches!(edit, Edit::Replace { .. }) && problem.is_unused_name();
        // The text before a syntax error is what the mended one has to be compared with.
        if result.problems().iter().any(|problem| can_wait(problem) || problem.is_syntax_error()) {
            check.add(vec![(file.to_owned(), original)], EditedBy::FileTool)?;
        }
        self.add(&check.checker, result.filtered(|problem| !can_wait(problem)));
        Ok(())
    }

    /// Runs the checks that commands have made due, unless another hook has taken them.
    pub fn after_command(mut self) -> Result<Reply, FileError> {
        let mut claimed = Vec::new();
        for file in debounce::unclaimed(self.project, &self.session, self.job) {
            let Some(check) = self.check_for(&file) else { continue };
            if let Some(number) = check.claim()? {
                claimed.push((check, number));
            }
        }
        self.after_pause(claimed)?;
        Ok(self.report())
    }

    /// Runs each check, unless the edit with its number is followed by another.
    fn after_pause(&mut self, checks: Vec<(DeferredCheck, u64)>) -> Result<(), FileError> {
        if checks.iter().any(|(check, _)| check.is_for_package()) {
            std::thread::sleep(debounce::PAUSE);
        }
        for (check, number) in checks {
            let Some(result) = check.unless_superseded(number)? else { continue };
            self.add(&check.checker, result.filtered(|problem| !problem.is_unused_name()));
        }
        Ok(())
    }

    fn report(self) -> Reply {
        let tools: Vec<&str> = self.found.keys().map(String::as_str).collect();
        let problems = self.found.values().flatten().cloned().collect::<Vec<_>>();
        if problems.is_empty() {
            return self.reply;
        }
        let title = format!(
            "HarnessKit: {} found {}:",
            tools.join(" and "),
            text::count(problems.len(), "new error")
        );
        self.reply.tell_model(&problem::report(self.project, &title, &problems))
    }

    /// Runs the checks that still wait, and holds the turn back for the errors that are left.
    pub fn at_turn_end(mut self) -> Result<Reply, FileError> {
        let started = Instant::now();
        for file in debounce::pending(self.project, &self.session, self.job) {
            let Some(check) = self.check_for(&file) else { continue };
            let has_time = check.is_for_package() || started.elapsed() < TIME_FOR_FILES;
            let result =
                timed(self.event, self.project, self.job.switch(), || check.at_turn_end(has_time))?;
            self.add(&check.checker, result);
        }
        let left: Vec<Problem> = self.found.into_values().flatten().collect();
        let title = format!(
            "HarnessKit: this turn's edits left {}:",
            text::count(left.len(), &format!("new {} error", self.job.name()))
        );
        let report = problem::report(self.project, &title, &left);
        let reply = if left.is_empty() {
            self.reply
        } else if self.event.was_held_back {
            // A turn is held back once at most; after that it is the user's call.
            self.reply.tell_user(&report)
        } else {
            Reply::block(report)
        };
        Ok(notices::deliver(self.project, &self.session, reply))
    }
}

/// The file before `edits`, for an event that does not carry it.
fn undone(edits: &[&Edit], file: &Path) -> Option<String> {
    let mut text = files::read(file).ok()??;
    for edit in edits.iter().rev() {
        let Edit::Replace { old, new, all } = edit else { return None };
        // A deletion leaves nothing to find its place by.
        if new.is_empty() {
            return None;
        }
        let reverse = Edit::Replace { old: new.clone(), new: old.clone(), all: *all };
        text = reverse.applied_to(&text)?;
    }
    Some(text)
}
