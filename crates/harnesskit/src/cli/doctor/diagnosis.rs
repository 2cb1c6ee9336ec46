//! What the doctor's examinations have found so far.

use std::path::{Path, PathBuf};

use harnesskit_base::text;
use harnesskit_project::Project;
use serde::Serialize;
use serde_json::Value;

use crate::setup::git_files;
use crate::setup::scope::Scope;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Ok,
    Warn,
    Fail,
}

impl Status {
    /// All are equally wide.
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Ok => "ok  ",
            Self::Warn => "warn",
            Self::Fail => "FAIL",
        }
    }
}

/// One line of the doctor's report.
#[derive(PartialEq, Serialize)]
pub(super) struct Check {
    pub(super) status: Status,
    pub(super) message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) fix: String,
}

/// The findings so far, and the settings files that the client would load.
pub(super) struct Diagnosis<'a> {
    pub(super) project: &'a Project,
    pub(super) settings: Vec<(PathBuf, Value)>,
    /// A managed policy keeps the hooks of the user's plugins from running.
    pub(super) has_no_plugins: bool,
    /// It keeps all of ours from running, so `init` would not help.
    pub(super) is_shut_out: bool,
    pub(super) checks: Vec<Check>,
}

impl<'a> Diagnosis<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self {
            project,
            settings: Vec::new(),
            has_no_plugins: false,
            is_shut_out: false,
            checks: Vec::new(),
        }
    }

    pub(super) fn failures(&self) -> usize {
        self.checks.iter().filter(|check| check.status == Status::Fail).count()
    }

    fn note(&mut self, status: Status, message: impl ToString, fix: &str) {
        let check = Check {
            status,
            message: text::one_line(&message.to_string(), 400),
            fix: text::one_line(fix, 400),
        };
        if !self.checks.contains(&check) {
            self.checks.push(check);
        }
    }

    /// The advice to set up again. It keeps to the present scope, so that no private set-up is shared.
    pub(super) fn reinstall(&self) -> String {
        let scopes = Scope::set_up(self.project);
        format!("Run `harnesskit init{}`.", scopes.first().map_or("", |scope| scope.flag()))
    }

    pub(super) fn ok(&mut self, message: impl ToString) {
        self.note(Status::Ok, message, "");
    }

    pub(super) fn warn(&mut self, message: impl ToString, fix: &str) {
        self.note(Status::Warn, message, fix);
    }

    /// Warns if git keeps this file from the team.
    pub(super) fn warn_if_ignored(&mut self, file: &Path) {
        if git_files::is_ignored(self.project, file) {
            let name = self.project.name(file);
            self.warn(
                format!("git ignores {name}, so your team will not get it"),
                &format!("To share it, run `git add -f {name}`."),
            );
        }
    }

    pub(super) fn fail(&mut self, message: impl ToString, fix: &str) {
        self.note(Status::Fail, message, fix);
    }
}
