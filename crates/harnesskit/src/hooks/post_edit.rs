//! Gives the model the new errors that its edits brought.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use harnesskit_base::files::{FileError, spelling};
use harnesskit_base::{debug, files, text};
use harnesskit_checks::checker::{self, Checker, Job};
use harnesskit_checks::debounce::{self, Waiting};
use harnesskit_checks::notices::{self, Notice};
use harnesskit_checks::open_errors;
use harnesskit_checks::outcome::Outcome;
use harnesskit_checks::problem::{self, Problem};
use harnesskit_checks::timing::timed;
use harnesskit_hook::clients::handler;
use harnesskit_hook::{Edit, Hook, HookEvent, Reply, Trigger};
use harnesskit_project::config::Config;
use harnesskit_project::{Project, log};

use super::{Answer, shell_edits};

/// At the end of a turn, no single file's check is started after this. A command may have edited hundreds.
const TIME_FOR_FILES: Duration = Duration::from_secs(20);

pub(super) const LINT: Hook = Hook::on(
    Trigger::AfterCall,
    "post-edit-lint",
    "Runs the project's linter on an edited file, and reports the new errors.",
);
pub(super) const TYPECHECK: Hook = Hook::on(
    Trigger::AfterCall,
    "post-edit-typecheck",
    "Type-checks a package once its edits pause, and reports the new errors.",
);

/// The `main` of `post-edit-lint`.
pub fn lint() -> ExitCode {
    super::run(LINT, |event, project| answer(Job::Lint, event, project))
}

/// The `main` of `post-edit-typecheck`.
pub fn typecheck() -> ExitCode {
    super::run(TYPECHECK, |event, project| answer(Job::Typecheck, event, project))
}

pub(super) fn answer(job: Job, event: &HookEvent, project: &Project) -> Answer {
    let call = event.call.readable()?;
    let is_after_call = event.trigger == Trigger::AfterCall;
    let is_checked =
        |path: &str| is_after_call && !event.outcome.failed && checker::may_check(Path::new(path));
    // A patch has an edit for each hunk.
    let mut edits: BTreeMap<PathBuf, Vec<&Edit>> = BTreeMap::new();
    for (path, edit) in call.edits().filter(|(path, _)| is_checked(path)) {
        if let Ok(file) = spelling::real(project.cwd.join(path)) {
            edits.entry(file).or_default().push(edit);
        }
    }
    let is_after_command = is_after_call && call.tool.is_some() && call.edits().next().is_none();
    if edits.is_empty() && !is_after_command && event.trigger != Trigger::TurnEnd {
        return Ok(Reply::default());
    }
    let mut checks = Checks {
        job,
        event,
        project,
        config: project.config(),
        session: log::session_id(event),
        found: BTreeMap::new(),
        reply: Reply::default(),
    };
    // A command's edit has to be noted before a later one to the same file, but never while a call waits.
    if edits.is_empty() || checks.is_in_background() {
        checks.reply = shell_edits::catch_up(event, project, &checks.config)?;
    }
    Ok(match event.trigger {
        Trigger::TurnEnd => checks.at_turn_end()?,
        _ if is_after_command => checks.after_command()?,
        _ => checks.after_edits(&edits)?,
    })
}

/// One hook's checks, and what they have come to so far.
struct Checks<'a> {
    job: Job,
    event: &'a HookEvent,
    project: &'a Project,
    config: Config,
    session: String,
    /// The new errors, by tool.
    found: BTreeMap<String, Vec<Problem>>,
    reply: Reply,
}

impl<'a> Checks<'a> {
    /// The linter has two handlers for a file tool: the client waits for the one that checks a file,
    /// and not for the one that checks a package.
    fn handler(&self) -> Option<String> {
        handler::checks(self.project.environment())
    }

    fn is_in_background(&self) -> bool {
        self.job == Job::Typecheck || self.handler().as_deref() == Some("package")
    }

    fn waiting(&self, file: &Path) -> Option<Waiting<'a>> {
        let checker = Checker::for_file(self.project, &self.config, self.job, file);
        let (switch, name) = (self.job.switch(), checker.as_ref().map(|checker| &checker.name));
        debug!("{switch} is on: {}; its tool here: {name:?}", self.config.runs(switch));
        Some(Waiting::new(self.project, &self.session, checker?, file))
    }

    fn add(&mut self, checker: &Checker, outcome: Outcome<Problem>) {
        debug!("{} found new errors: {}", checker.name, outcome.problems().len());
        match outcome {
            Outcome::Clean => {}
            Outcome::Problems(problems) => {
                open_errors::add(self.project, &checker.name, &problems);
                self.found.entry(checker.name.clone()).or_default().extend(problems);
            }
            Outcome::NotChecked(cause) => {
                // At the end of a turn, words for the model would start another.
                let to_model = self.event.trigger != Trigger::TurnEnd;
                let notice = Notice::new(&checker.name, self.job.name(), &cause);
                self.reply = notice.tell(
                    self.project,
                    &self.session,
                    std::mem::take(&mut self.reply),
                    to_model,
                );
            }
        }
    }

    fn after_edits(mut self, edits: &BTreeMap<PathBuf, Vec<&Edit>>) -> Result<Reply, FileError> {
        let handler = self.handler();
        let is_mine = |waiting: &Waiting| match handler.as_deref() {
            Some("file") => !waiting.is_for_package(),
            Some("package") => waiting.is_for_package(),
            _ => true,
        };
        let mut deferred = BTreeMap::new();
        for (file, own) in edits {
            let Some(waiting) = self.waiting(file).filter(is_mine) else { continue };
            let given = self.event.outcome.original_file.clone().filter(|_| edits.len() == 1);
            let original = given.or_else(|| undone(own, file)).unwrap_or_default();
            if waiting.is_for_package() {
                let number = waiting.add(vec![(file.clone(), original)], false)?;
                deferred.insert(waiting.file.clone(), (waiting, number));
                continue;
            }
            let outcome =
                timed(self.event, self.project, self.job.switch(), || waiting.now(file, &original));
            // An import is often added one edit before its use. A whole file has no such excuse.
            let can_wait = |problem: &Problem| {
                matches!(own[0], Edit::Replace { .. }) && problem.is_unused_name()
            };
            // The text before a syntax error is what the mended one has to be compared with.
            if outcome
                .problems()
                .iter()
                .any(|problem| can_wait(problem) || problem.is_syntax_error())
            {
                waiting.add(vec![(file.clone(), original)], false)?;
            }
            self.add(
                &waiting.checker,
                outcome
                    .narrowed(|all| all.into_iter().filter(|problem| !can_wait(problem)).collect()),
            );
        }
        let is_waited_for = !self.is_in_background() && deferred.is_empty();
        self.after_pause(deferred.into_values().collect())?;
        let (project, session) = (self.project, self.session.clone());
        let reply = self.report();
        Ok(if is_waited_for { notices::deliver(project, &session, reply) } else { reply })
    }

    fn after_command(mut self) -> Result<Reply, FileError> {
        let mut claimed = Vec::new();
        for file in debounce::pending(self.project, &self.session, self.job, true) {
            let Some(waiting) = self.waiting(&file) else { continue };
            claimed.extend(waiting.claim()?.map(|number| (waiting, number)));
        }
        self.after_pause(claimed)?;
        Ok(self.report())
    }

    /// Runs each check, unless the edit with its number is followed by another.
    fn after_pause(&mut self, checks: Vec<(Waiting, u64)>) -> Result<(), FileError> {
        if checks.iter().any(|(waiting, _)| waiting.is_for_package()) {
            std::thread::sleep(debounce::PAUSE);
        }
        for (waiting, number) in checks {
            let Some(outcome) = waiting.unless_superseded(number)? else { continue };
            let without_unused = |all: Vec<Problem>| {
                all.into_iter().filter(|problem| !problem.is_unused_name()).collect()
            };
            self.add(&waiting.checker, outcome.narrowed(without_unused));
        }
        Ok(())
    }

    fn report(self) -> Reply {
        let tools: Vec<&str> = self.found.keys().map(String::as_str).collect();
        let problems = self.found.values().flatten().cloned().collect::<Vec<_>>();
        let title = format!(
            "HarnessKit: {} found {}:",
            tools.join(" and "),
            text::count(problems.len(), "new error")
        );
        match problems.is_empty() {
            true => self.reply,
            false => self.reply.tell_model(&problem::report(self.project, &title, &problems)),
        }
    }

    fn at_turn_end(mut self) -> Result<Reply, FileError> {
        let started = Instant::now();
        for file in debounce::pending(self.project, &self.session, self.job, false) {
            let Some(waiting) = self.waiting(&file) else { continue };
            let has_time = waiting.is_for_package() || started.elapsed() < TIME_FOR_FILES;
            let outcome = timed(self.event, self.project, self.job.switch(), || {
                waiting.at_turn_end(has_time)
            })?;
            self.add(&waiting.checker, outcome);
        }
        let left: Vec<Problem> = self.found.into_values().flatten().collect();
        let title = format!(
            "HarnessKit: this turn's edits left {}:",
            text::count(left.len(), &format!("new {} error", self.job.name()))
        );
        let report = problem::report(self.project, &title, &left);
        let reply = match left.is_empty() {
            true => self.reply,
            // A turn is held back once at most; after that it is the user's call.
            false if self.event.was_held_back => self.reply.tell_user(&report),
            false => Reply::block(report),
        };
        Ok(notices::deliver(self.project, &self.session, reply))
    }
}

/// The file before `edits`, for an event that does not carry it.
fn undone(edits: &[&Edit], file: &Path) -> Option<String> {
    edits.iter().rev().try_fold(files::read(file).ok()??, |text, edit| {
        let Edit::Replace { old, new, all } = edit else { return None };
        let reverse = Edit::Replace { old: new.clone(), new: old.clone(), all: *all };
        reverse.applied_to(&text).filter(|_| !new.is_empty())
    })
}
