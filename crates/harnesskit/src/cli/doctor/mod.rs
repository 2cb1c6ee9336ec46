//! `harnesskit doctor`

mod handlers;
mod surroundings;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use harnesskit_hook::settings;
use harnesskit_project::files::{self, FileError};
use harnesskit_project::{Project, text};
use serde::Serialize;
use serde_json::{Value, json};

use super::output::{self, Report, say};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warn,
    Fail,
}

#[derive(PartialEq, Serialize)]
struct Check {
    status: Status,
    message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    fix: String,
}

/// The findings so far, and the settings files that the client would load.
struct Doctor<'a> {
    project: &'a Project,
    settings: Vec<(PathBuf, Value)>,
    checks: Vec<Check>,
}

pub(super) fn run(project: &Project, report: Report) -> Result<ExitCode> {
    let mut doctor = Doctor { project, settings: Vec::new(), checks: Vec::new() };
    let config = project.config();
    for error in config.broken() {
        doctor.fail(
            error.relative_to(&project.root),
            "Mend the file. Until then its rules are off and the beginner preset applies.",
        );
    }
    if config.broken().is_empty() {
        doctor.ok(format!("config: {}", super::check::source(project, config.preset_source())));
    }
    doctor.read_settings();
    handlers::examine(&mut doctor)?;
    surroundings::examine(&mut doctor, &config);

    let failures = doctor.checks.iter().filter(|check| check.status == Status::Fail).count();
    if report.json {
        output::json(&json!({"ok": failures == 0, "checks": doctor.checks}));
    } else {
        for check in &doctor.checks {
            say!("{}  {}", ["ok  ", "warn", "FAIL"][check.status as usize], check.message);
            if !check.fix.is_empty() {
                say!("      {}", check.fix);
            }
        }
        say!(
            "\n{}",
            if failures == 0 {
                "The hooks work.".into()
            } else {
                format!("{} to mend.", text::count(failures, "problem"))
            }
        );
    }
    Ok(ExitCode::from(u8::from(failures > 0)))
}

impl Doctor<'_> {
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

    fn ok(&mut self, message: impl ToString) {
        self.note(Status::Ok, message, "");
    }

    fn warn(&mut self, message: impl ToString, fix: &str) {
        self.note(Status::Warn, message, fix);
    }

    fn fail(&mut self, message: impl ToString, fix: &str) {
        self.note(Status::Fail, message, fix);
    }

    fn read_settings(&mut self) {
        let project = self.project;
        for file in settings::loaded_files(&project.root, project.checkout()) {
            let parse = |bytes: Vec<u8>| {
                let text = String::from_utf8_lossy(&bytes);
                let json = settings::parse(if text.trim().is_empty() { "{}" } else { &text })
                    .map_err(|error| FileError::json(&file, &error))?;
                settings::flaw(&json).map_or(Ok(json), |flaw| Err(FileError::new(&file, flaw)))
            };
            match files::read_bytes(&file).and_then(|bytes| bytes.map(parse).transpose()) {
                Ok(json) => self.settings.extend(json.map(|json| (file, json))),
                Err(error) => self.fail(
                    error.relative_to(&project.root),
                    "Mend the file: Claude Code drops it, with all its hooks, and may not say so.",
                ),
            }
        }
        // The highest file that has the key decides.
        let deciding = self.settings.iter().find(|(_, json)| json.get("disableAllHooks").is_some());
        if let Some((file, _)) = deciding.filter(|(_, json)| settings::disables_hooks(json)) {
            self.fail(
                format!("{} sets disableAllHooks, so no hook runs", project.name(file)),
                "Remove that key.",
            );
        }
    }
}
