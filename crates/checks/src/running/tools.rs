//! Starts a package's tools: from the project's environment first, then from PATH.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use harnesskit_base::{Environment, process, text};
use harnesskit_project::Project;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::toolchains::{self, LaunchWhen, Launcher};

use super::result::Cause;

/// What stands for the edited files in a command.
pub(crate) const FILES: &str = "{file}";
/// What stands for tsc's `-b`, where the package needs it.
const PROJECTS: &str = "{projects}";
/// A runner that cannot find its tool says little else.
const MAX_LINES_OF_COMPLAINT: usize = 15;
/// The shell's exit code for a program that it cannot find.
const NOT_FOUND: i32 = 127;

/// A command that a check runs.
#[derive(Clone, Debug)]
pub enum Invocation {
    /// A program and its arguments, from the toolchains' tables. No shell sees them.
    Words(Vec<String>),
    /// A line from the config, for the system's shell.
    Line(String),
}

impl Invocation {
    /// The package's command for a job, if it has one.
    pub fn of(package: &Package, job: &str) -> Option<Self> {
        let line = package.commands.get(job)?;
        Some(if package.overridden.contains(job) {
            Self::Line(line.clone())
        } else {
            Self::words(line)
        })
    }

    /// A command from the tables, whose words hold no spaces.
    pub(crate) fn words(line: &str) -> Self {
        Self::Words(line.split_whitespace().map(str::to_owned).collect())
    }

    /// The same with more arguments for the tool.
    pub fn with(self, extra: &[String]) -> Self {
        if extra.is_empty() {
            return self;
        }
        match self {
            Self::Words(mut words) => {
                // npm keeps what comes before `--` for itself.
                if words[0] == "npm" {
                    words.push("--".to_owned());
                }
                words.extend_from_slice(extra);
                Self::Words(words)
            }
            Self::Line(mut line) => {
                for word in extra {
                    line.push(' ');
                    line.push_str(&quoted(word));
                }
                Self::Line(line)
            }
        }
    }
}

impl std::fmt::Display for Invocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Words(words) => f.write_str(&words.join(" ")),
            Self::Line(line) => f.write_str(line),
        }
    }
}

fn build_mode(folder: &Path) -> &'static str {
    if detect::builds_projects(folder) { "-b" } else { "" }
}

/// One word for the system's shell.
fn quoted(word: &str) -> String {
    if cfg!(windows) {
        // Between its quotes cmd still expands `%`, so that is escaped outside them.
        format!("\"{}\"", word.replace('"', "\"\"").replace('%', "\"^%\""))
    } else {
        // Only a word with a NUL byte cannot be quoted, and no program could be given that.
        shlex::try_quote(word).unwrap_or_default().into_owned()
    }
}

fn without_colours(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&anstream::adapter::strip_bytes(bytes).into_vec()).into_owned()
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut cmd = Command::new("cmd");
    // With `/S`, cmd drops the outer quotes and reads the rest as it was typed.
    std::os::windows::process::CommandExt::raw_arg(&mut cmd, format!("/D /S /C \"{line}\""));
    cmd
}

#[cfg(not(windows))]
fn shell(line: &str) -> Command {
    let mut sh = Command::new("sh");
    sh.args(["-c", line]);
    sh
}

/// What a tool left when it ended, without colour codes.
pub struct ToolOutput {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// Standard output alone.
    pub stdout: String,
    /// Both streams.
    pub output: String,
}

impl ToolOutput {
    /// Whether a shell or a runner could not find what it was to run.
    pub fn lacks_tool(&self) -> bool {
        let says_so = self.output.lines().count() < MAX_LINES_OF_COMPLAINT
            && toolchains::rows(|toolchain| toolchain.missing_tool_messages)
                .any(|message| self.output.contains(message));
        self.code == Some(NOT_FOUND) || (self.code != Some(0) && says_so)
    }

    /// Its own word on why it failed.
    pub fn failure(&self) -> Cause {
        let is_decoration = |c: char| matches!(c, '━' | '│' | '×');
        let lines: Vec<&str> =
            self.output.lines().filter(|line| line.contains(char::is_alphanumeric)).collect();
        let is_traceback = lines.iter().any(|line| line.starts_with("Traceback (most recent"));
        let telling =
            if is_traceback { &lines[lines.len() - 1..] } else { &lines[..lines.len().min(4)] };
        let words = text::one_line(&telling.join(" ").replace(is_decoration, ""), 300);
        Cause::Failed(match self.code {
            None => format!("a signal ended it. {words}").trim_end().to_owned(),
            Some(code) if words.is_empty() => {
                format!("it printed nothing, and exited with {code}.")
            }
            Some(_) => words,
        })
    }
}

/// A package's folder, with the PATH that its tools are found on.
pub struct ToolRunner {
    /// Where its tools run.
    pub folder: PathBuf,
    manager: Option<&'static str>,
    /// The project's environment folders that exist, the nearest first.
    own: Vec<PathBuf>,
    environment: Environment,
}

impl ToolRunner {
    /// Finds the environment folders of the package and of the folders above it.
    pub fn new(project: &Project, package: &Package) -> Self {
        Self { manager: package.package_manager, ..Self::at(project, &package.path) }
    }

    /// The same for any folder, which is named from the project's root.
    pub fn at(project: &Project, path: &str) -> Self {
        let folder: PathBuf = project.root.join(path).components().collect();
        // A fresh worktree has no environment of its own yet, so the main checkout's comes next.
        let mut folders = Vec::new();
        for root in [&project.root, project.main_root()] {
            folders.extend(Path::new(path).ancestors().map(|above| root.join(above)));
        }
        let candidates = folders.iter().flat_map(|folder| {
            toolchains::rows(|toolchain| toolchain.environment_folders)
                .map(|name| folder.join(name))
        });
        Self {
            folder,
            environment: project.environment(),
            manager: None,
            own: candidates.filter(|folder| folder.is_dir()).collect(),
        }
    }

    fn path(&self) -> OsString {
        let inherited = self.environment.exact("PATH").unwrap_or_default();
        std::env::join_paths(self.own.iter().cloned().chain(std::env::split_paths(&inherited)))
            .unwrap_or(inherited)
    }

    /// The program's file, in the environment or on PATH. On Windows that may be a `.cmd` shim.
    fn find(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, Some(self.path()), &self.folder).ok()
    }

    fn has(&self, program: &str) -> bool {
        self.find(program).is_some()
    }

    /// The words that start `program`. Some managers keep the environment out of the project.
    pub fn start(&self, program: &str) -> Option<String> {
        let launcher = toolchains::rows(|toolchain| toolchain.launchers).find(|launcher| {
            self.manager == Some(launcher.manager) && self.needs(launcher, program)
        });
        match launcher {
            Some(launcher) => Some(format!("{}{program}", launcher.prefix)),
            None => self.has(program).then(|| program.to_owned()),
        }
    }

    /// Whether `program` has to be started through the launcher.
    fn needs(&self, launcher: &Launcher, program: &str) -> bool {
        let manager = program_in(launcher.prefix);
        match launcher.when {
            LaunchWhen::Locked(file) => self.folder.join(file).exists() && self.has(manager),
            LaunchWhen::LoaderFile(file) => {
                !self.is_in_own_environment(program)
                    && self.folder.ancestors().any(|above| above.join(file).exists())
            }
            LaunchWhen::NotFound => !self.has(program) && self.has(manager),
        }
    }

    fn is_in_own_environment(&self, program: &str) -> bool {
        self.find(program).is_some_and(|file| self.own.iter().any(|own| file.starts_with(own)))
    }

    /// The runner in front of the line, if it is not installed and the tool is at hand without it.
    fn needless_runner(&self, line: &str) -> Option<&'static str> {
        toolchains::rows(|toolchain| toolchain.runner_prefixes).copied().find(|prefix| {
            line.strip_prefix(prefix)
                .is_some_and(|bare| !self.has(program_in(line)) && self.has(program_in(bare)))
        })
    }

    /// The process that runs `invocation` here, for `files`. `None` if its program is not installed.
    pub fn command(&self, invocation: &Invocation, files: &[&Path]) -> Option<Command> {
        let runner = self.needless_runner(&invocation.to_string()).unwrap_or_default();
        let mut command = match invocation {
            Invocation::Words(words) => {
                let (program, args) =
                    words.get(runner.split_whitespace().count()..)?.split_first()?;
                let mut command = Command::new(self.find(program)?);
                for word in args {
                    match word.as_str() {
                        FILES => command.args(files),
                        PROJECTS => command.args(build_mode(&self.folder).split_whitespace()),
                        _ => command.arg(word),
                    };
                }
                command
            }
            Invocation::Line(line) => {
                let names: Vec<String> =
                    files.iter().map(|file| quoted(&file.to_string_lossy())).collect();
                let projects = if line.contains(PROJECTS) { build_mode(&self.folder) } else { "" };
                shell(
                    &line[runner.len()..]
                        .replace(PROJECTS, projects)
                        .replace(FILES, &names.join(" ")),
                )
            }
        };
        command.current_dir(&self.folder).env("PATH", self.path());
        Some(command)
    }

    /// Runs `invocation` unattended, under a deadline.
    pub fn run(
        &self,
        invocation: &Invocation,
        files: &[&Path],
        input: Option<&str>,
        limit: Duration,
    ) -> Result<ToolOutput, Cause> {
        if harnesskit_base::sandbox::is_on() {
            return Err(Cause::Sandbox);
        }
        let mut command = self.command(invocation, files).ok_or(Cause::Missing)?;
        let unattended = toolchains::rows(|toolchain| toolchain.unattended_variables).copied();
        command.envs(unattended).env_remove("FORCE_COLOR");
        let result = process::run_tool(&mut command, input.map(str::as_bytes), limit);
        let done = result.map_err(|error| match error.kind() {
            ErrorKind::TimedOut => Cause::TimedOut(limit),
            // The program is there, and its interpreter is not.
            ErrorKind::NotFound => Cause::Missing,
            _ => Cause::Failed(error.to_string()),
        })?;
        let stdout = without_colours(&done.stdout);
        let output = format!("{stdout}\n{}", without_colours(&done.stderr));
        Ok(ToolOutput { code: done.status.code(), stdout, output })
    }
}

/// The first word of a command line.
pub(crate) fn program_in(line: &str) -> &str {
    line.split(' ').next().unwrap_or_default()
}
