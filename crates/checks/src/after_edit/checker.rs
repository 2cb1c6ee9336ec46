//! Picks and runs the linter or type checker for an edited file. The toolchains list them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_base::{process, text};
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::toolchains::{self, CheckScope, EditCheck, OutputFormat, Sign, Tool};

use super::formats;
use super::problem::Problem;
use crate::running::result::{Cause, CheckKind, CheckResult};
use crate::running::tools::{FILES, Invocation, ToolOutput, ToolRunner, program_in};

/// A kind of check that runs after an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// Runs the package's linter.
    Lint,
    /// Runs the package's type checker.
    Typecheck,
}

impl Job {
    /// Both kinds.
    pub const ALL: [Self; 2] = [Self::Lint, Self::Typecheck];

    /// Its place among all kinds of check.
    pub fn kind(self) -> CheckKind {
        match self {
            Self::Lint => CheckKind::Lint,
            Self::Typecheck => CheckKind::Typecheck,
        }
    }

    /// Its key under `commands` and `timeouts` in the config.
    pub fn name(self) -> &'static str {
        self.kind().name()
    }

    /// Its key under `devHooks` in the config.
    pub fn switch(self) -> &'static str {
        match self {
            Self::Lint => "postEditLint",
            Self::Typecheck => "postEditTypecheck",
        }
    }
}

/// The most files that are checked for importing an edited one, which keeps the command line short.
const MAX_IMPORTERS: usize = 200;
/// An error in such a file is one in the tool's set-up.
const CONFIG_EXTENSIONS: &[&str] = &["json", "jsonc", "toml", "ini", "cfg", "yml", "yaml", "mod"];
/// The time for checking a file or a package, unless the config sets one.
const FILE_LIMIT: Duration = Duration::from_secs(20);
const PACKAGE_LIMIT: Duration = Duration::from_secs(90);

/// The program that runs the tool of this name, if it is one that runs after edits.
pub fn program_of(tool: &str) -> Option<&'static str> {
    toolchains::edit_check(tool).map(|check| program_in(check.command))
}

/// The file's extension in lower case, or nothing.
pub fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether a file of this kind can have a checker at all. It looks at nothing but the name.
pub fn may_check(file: &Path) -> bool {
    detect::is_source(file) || toolchains::standalone_linter(&extension(file)).is_some()
}

/// One tool, ready to run in one package.
pub struct Checker {
    /// The tool's name, or the configured command in backticks.
    pub name: String,
    /// The kind of check that it does.
    pub job: Job,
    /// How much one run checks.
    pub scope: CheckScope,
    /// Where it runs.
    pub tools: ToolRunner,
    /// Not so for mypy, which is given files by name: on a whole tree it often cannot start.
    pub sees_whole_package: bool,
    /// `None` if the tool is not installed.
    invocation: Option<Invocation>,
    /// `None` for a command from the config.
    built_in: Option<&'static EditCheck>,
    /// The time for one run.
    pub limit: Duration,
    /// Messages that start like this are another check's to report.
    ignored_prefix: Option<&'static str>,
}

impl Checker {
    /// The checker that does `job` for the file, if the job is switched on and the file is trusted code that has one.
    pub fn for_file(project: &Project, config: &Config, job: Job, file: &Path) -> Option<Self> {
        if !config.runs(job.switch()) || !may_check(file) || !project.trusts(file) {
            return None;
        }
        if job == Job::Lint && !detect::is_source(file) && file.starts_with(&project.root) {
            return Self::standalone(project, config, file);
        }
        let package = detect::owner(project, config, file)?;
        let tools = ToolRunner::new(project, &package);
        if package.overridden.contains(job.name()) {
            return Some(Self::configured(config, job, package.commands.get(job.name())?, tools));
        }
        let tool = match job {
            Job::Lint => package.linter?,
            Job::Typecheck => package.type_checker?,
        };
        Self::built_in(config, job, tool, file, tools)
    }

    /// The linter for a file that belongs to no package, such as a shell script.
    fn standalone(project: &Project, config: &Config, file: &Path) -> Option<Self> {
        let linter = toolchains::standalone_linter(&extension(file))?;
        let tools = ToolRunner::new(project, &Package::default());
        let checker = Self::built_in(config, Job::Lint, linter.name, file, tools)?;
        // Such a linter needs no config, so its absence is no fault unless the project has one.
        (checker.invocation.is_some() || has_config_file(linter, &project.root)).then_some(checker)
    }

    /// A tool from the toolchains' tables, if it checks files of this kind.
    fn built_in(
        config: &Config,
        job: Job,
        name: &str,
        file: &Path,
        tools: ToolRunner,
    ) -> Option<Self> {
        let check = toolchains::edit_check(name)
            .filter(|check| check.extensions.contains(&extension(file).as_str()))?;
        let program = program_in(check.command);
        let args = &check.command[program.len()..];
        let leaves_to_typecheck =
            if config.runs(Job::Typecheck.switch()) { check.leaves_to_typecheck } else { None };
        Some(Self {
            name: name.to_owned(),
            job,
            scope: check.scope,
            sees_whole_package: check.scope != CheckScope::Package || !args.contains(FILES),
            invocation: tools.start(program).map(|start| Invocation::words(&(start + args))),
            built_in: Some(check),
            limit: time_limit(config, job, check.scope),
            ignored_prefix: check.leaves_to_lint.or(leaves_to_typecheck),
            tools,
        })
    }

    /// A command that the config gives for the job.
    fn configured(config: &Config, job: Job, line: &str, tools: ToolRunner) -> Self {
        let scope = if line.contains(FILES) { CheckScope::File } else { CheckScope::Package };
        Self {
            name: format!("`{}`", text::one_line(line, 60)),
            job,
            scope,
            sees_whole_package: true,
            invocation: Some(Invocation::Line(line.to_owned())),
            built_in: None,
            limit: time_limit(config, job, scope),
            ignored_prefix: None,
            tools,
        }
    }

    /// The result with only the problems in the code that are this check's to report.
    pub fn in_code(&self, result: CheckResult<Problem>) -> CheckResult<Problem> {
        result.filtered(|problem| {
            !problem.is_in_setup
                && !self.ignored_prefix.is_some_and(|start| problem.message.starts_with(start))
        })
    }

    /// Why a run that found these problems may have overlooked others.
    pub fn doubt(&self, problems: &[Problem]) -> Option<Cause> {
        let folder = &self.tools.folder;
        if let Some(fault) = problems.iter().find(|problem| problem.is_in_setup) {
            return Some(Cause::Failed(fault.shown_from(folder)));
        }
        let check = self.built_in?;
        let has_stopped = (check.stops_at_syntax_error || self.scope == CheckScope::Text)
            && problems.iter().all(Problem::is_syntax_error)
            && problems.iter().any(Problem::stops_parser);
        if !has_stopped {
            return None;
        }
        let first = problems.first()?.shown_from(folder);
        Some(Cause::Unseen(format!("stops at an older syntax error: {first}")))
    }

    /// Runs a [`CheckScope::Package`] tool. One that needs files named also gets those that import `edited`.
    pub fn run_package(&self, edited: &[&Path]) -> CheckResult<Problem> {
        let users = if self.sees_whole_package { Vec::new() } else { self.importers(edited) };
        let all: Vec<&Path> =
            edited.iter().copied().chain(users.iter().map(PathBuf::as_path)).collect();
        match self.run(&all, None) {
            // Two modules of one name keep mypy from starting.
            CheckResult::NotChecked(Cause::Failed(_)) if !users.is_empty() => {
                self.run(edited, None)
            }
            result => result,
        }
    }

    /// The Python files that import one of `edited`.
    fn importers(&self, edited: &[&Path]) -> Vec<PathBuf> {
        let modules: Vec<&str> = edited.iter().filter_map(|file| python_module(file)).collect();
        let import =
            format!("^ *(from|import) (.*[ .,(])?({})([^[:alnum:]_]|$)", modules.join("|"));
        let folder = &self.tools.folder;
        let Some(repo) = Repo::containing(folder) else { return Vec::new() };
        let mut search = repo.command(&["grep", "-lzE", "--untracked", &import, "--", "*.py"]);
        let Ok(found) = process::run(search.current_dir(folder), None, self.limit) else {
            return Vec::new();
        };
        let names = String::from_utf8_lossy(&found.stdout);
        let files = names.split_terminator('\0').map(|name| folder.join(name));
        files.filter(|file| !edited.contains(&file.as_path())).take(MAX_IMPORTERS).collect()
    }

    /// Runs it after edits to `files`. `text` is what a [`CheckScope::Text`] tool is to check.
    pub fn run(&self, files: &[&Path], text: Option<&str>) -> CheckResult<Problem> {
        let Some(invocation) = &self.invocation else {
            return CheckResult::NotChecked(Cause::Missing);
        };
        let input = if self.scope == CheckScope::Text { text } else { None };
        match self.tools.run(invocation, files, input, self.limit) {
            Ok(done) => self.read(&done, files),
            Err(cause) => CheckResult::NotChecked(cause),
        }
    }

    fn read(&self, done: &ToolOutput, files: &[&Path]) -> CheckResult<Problem> {
        let ignored_file = self.built_in.and_then(|check| check.ignored_file);
        if ignored_file.is_some_and(|message| done.output.contains(message)) {
            return CheckResult::Clean;
        }
        let format = self.built_in.map_or(OutputFormat::Lines, |check| check.format);
        let found = formats::parse(format, &done.stdout, &done.output);
        let is_readable = found.is_some();
        let mut problems: Vec<Problem> = found
            .into_iter()
            .flatten()
            .filter_map(|problem| self.located(problem, files))
            .collect();
        // A file that is built for several targets is reported for each.
        let mut seen = BTreeSet::new();
        problems.retain(|problem| {
            seen.insert((problem.file.clone(), problem.line, problem.message.clone()))
        });
        let went_through = done.code.is_some_and(|code| {
            self.built_in.is_none_or(|check| check.exit_codes.contains(&code))
                && (code == 0 || !problems.is_empty())
        });
        if !went_through || !is_readable {
            let cause = if done.lacks_tool() { Cause::Missing } else { done.failure() };
            if problems.is_empty() {
                return CheckResult::NotChecked(cause);
            }
            problems.push(Problem::in_setup(&format!("it ended early: {}", last_line(done))));
        }
        if let Some(complaint) = self.config_complaint(&done.output) {
            problems.push(Problem::in_setup(complaint));
        }
        CheckResult::of(problems)
    }

    /// The line in which the tool says that it could not read its config.
    fn config_complaint<'a>(&self, output: &'a str) -> Option<&'a str> {
        let starts = self.built_in?.unread_config;
        output.lines().find(|line| {
            starts.iter().any(|start| line.starts_with(start)) && !line.contains(": note: ")
        })
    }

    /// Gives the problem its real path. Cargo spells paths from the workspace's root.
    fn located(&self, problem: Problem, files: &[&Path]) -> Option<Problem> {
        let file = match (self.scope, files) {
            (CheckScope::Text, [file]) if problem.file.file_name() == file.file_name() => {
                file.to_path_buf()
            }
            // A place in any other file is part of the tool's own stack trace.
            (CheckScope::Text, [_]) => return None,
            _ => self
                .tools
                .folder
                .ancestors()
                .find_map(|folder| spelling::real(folder.join(&problem.file)).ok())?,
        };
        let starts = self.built_in.map_or(&[][..], |check| check.setup_errors);
        let is_config = CONFIG_EXTENSIONS.contains(&extension(&file).as_str())
            && !problem.message.starts_with("warning");
        let is_in_setup = problem.is_in_setup
            || is_config
            || starts.iter().any(|start| problem.message.starts_with(start));
        Some(Problem { file, is_in_setup, ..problem })
    }
}

/// The name by which the file is imported, if that is a valid one.
fn python_module(file: &Path) -> Option<&str> {
    let folder = file.parent()?.file_name();
    let stem = file.file_stem().filter(|stem| *stem != "__init__");
    let name = stem.or(folder)?.to_str()?;
    name.chars().all(|c| c.is_alphanumeric() || c == '_').then_some(name)
}

fn last_line(done: &ToolOutput) -> &str {
    done.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default()
}

fn time_limit(config: &Config, job: Job, scope: CheckScope) -> Duration {
    let default = if scope == CheckScope::Package { PACKAGE_LIMIT } else { FILE_LIMIT };
    config.timeout(job.name()).unwrap_or(default)
}

fn has_config_file(tool: &Tool, folder: &Path) -> bool {
    tool.signs.iter().any(|sign| matches!(sign, Sign::File(name) if folder.join(name).exists()))
}
