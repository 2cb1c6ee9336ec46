//! Starts a package's tools: from the project's environment first, then from PATH.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use harnesskit_project::detect::Package;
use harnesskit_project::{Project, process};

const ENVIRONMENTS: &[&str] = &["node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts"];
const RUNNERS: &[&str] = &[
    "uv run ",
    "poetry run ",
    "pipenv run ",
    "pdm run ",
    "pnpm exec ",
    "bundle exec ",
    "npx --no-install ",
];

/// They keep package managers from fetching a tool, and tools from waiting for a person.
const UNATTENDED: &[(&str, &str)] = &[
    ("CI", "true"),
    ("NO_COLOR", "1"),
    ("CARGO_TERM_COLOR", "never"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("npm_config_yes", "false"),
    ("npm_config_offline", "true"),
    ("npm_config_manage_package_manager_versions", "false"),
    ("COREPACK_ENABLE_NETWORK", "0"),
    ("UV_NO_SYNC", "1"),
    ("UV_OFFLINE", "1"),
    ("GOTOOLCHAIN", "local"),
    ("RUSTUP_AUTO_INSTALL", "0"),
];

/// What a runner prints when the tool that it was to run is not installed.
const MISSING: &[&str] = &[
    "no such command: `clippy`",
    "'cargo-clippy' is not installed",
    "Failed to spawn: `",
    "Command not found: ",
    "could not be found within PATH",
    "ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL",
    "npx canceled due to missing packages",
    "ENOTCACHED",
    "Run `bundle install`",
    "Network access disabled by the environment",
];

/// Why a tool gave no result.
#[derive(Debug)]
pub(crate) enum Trouble {
    Missing,
    TimedOut(Duration),
    Broke(String),
}

impl Trouble {
    pub(crate) fn describe(&self, tool: &str, job: &str) -> String {
        match self {
            Self::Missing => format!(
                "HarnessKit: {tool} is not installed in this project or on PATH, so the {job} check is skipped. Install the project's dependencies to get it."
            ),
            Self::TimedOut(limit) => format!(
                "HarnessKit: {tool} timed out after {} s and was stopped, so the {job} check is skipped. Set \"timeouts\": {{\"{job}\": SECONDS}} in the config to give it longer.",
                limit.as_secs()
            ),
            Self::Broke(cause) => {
                format!("HarnessKit: {tool} failed to run, so the {job} check is skipped: {cause}")
            }
        }
    }
}

pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    /// Both streams.
    pub(crate) output: String,
}

/// A package's folder, with the PATH that its tools are found on.
pub(crate) struct Toolbox {
    pub(crate) folder: PathBuf,
    manager: Option<&'static str>,
    own: Vec<PathBuf>,
}

impl Toolbox {
    pub(crate) fn new(project: &Project, package: &Package) -> Self {
        let folder: PathBuf = project.root.join(&package.path).components().collect();
        // A fresh worktree has no environment of its own yet, so the main checkout's comes next.
        let upwards = |root: &Path| {
            Path::new(&package.path).ancestors().map(|it| root.join(it)).collect::<Vec<_>>()
        };
        let folders = [upwards(&project.root), upwards(&project.home)].concat();
        let candidates =
            folders.iter().flat_map(|folder| ENVIRONMENTS.iter().map(|name| folder.join(name)));
        Self {
            folder,
            manager: package.package_manager,
            own: candidates.filter(|it| it.is_dir()).collect(),
        }
    }

    fn path(&self) -> OsString {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        std::env::join_paths(self.own.iter().cloned().chain(std::env::split_paths(&inherited)))
            .unwrap_or(inherited)
    }

    pub(crate) fn has(&self, program: &str) -> bool {
        which::which_in(program, Some(self.path()), &self.folder).is_ok()
    }

    /// The shell text that starts `program`. Some managers keep the environment out of the project.
    pub(crate) fn start(&self, program: &str) -> Option<String> {
        let is_own = self.own.iter().any(|folder| folder.join(program).exists());
        let runner = match self.manager {
            Some("bundler") if self.folder.join("Gemfile.lock").exists() && self.has("bundle") => {
                "bundle exec "
            }
            Some("yarn")
                if !is_own && self.folder.ancestors().any(|it| it.join(".pnp.cjs").exists()) =>
            {
                "yarn run -T "
            }
            Some("poetry") if !is_own && !self.has(program) && self.has("poetry") => "poetry run ",
            Some("pipenv") if !is_own && !self.has(program) && self.has("pipenv") => "pipenv run ",
            _ => self.has(program).then_some("")?,
        };
        Some(format!("{runner}{program}"))
    }

    /// A shell that runs `line` here. A runner is left out where the tool is at hand without it.
    pub(crate) fn shell(&self, line: &str) -> Command {
        let first = |line: &str| line.split(' ').next().unwrap_or_default().to_owned();
        let bare = RUNNERS.iter().find_map(|runner| line.strip_prefix(runner));
        let line =
            bare.filter(|bare| !self.has(&first(line)) && self.has(&first(bare))).unwrap_or(line);
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.folder).env("PATH", self.path());
        shell
    }

    /// Runs `line` unattended, under a deadline.
    pub(crate) fn run(
        &self,
        line: &str,
        input: Option<&str>,
        limit: Duration,
    ) -> Result<Finished, Trouble> {
        let result = process::run(
            self.shell(line).envs(UNATTENDED.iter().copied()).env_remove("FORCE_COLOR"),
            input.map(str::as_bytes),
            limit,
        );
        let done = result.map_err(|error| match error.kind() {
            std::io::ErrorKind::TimedOut => Trouble::TimedOut(limit),
            _ => Trouble::Broke(error.to_string()),
        })?;
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(&anstream::adapter::strip_bytes(bytes).into_vec()).into_owned()
        };
        let stdout = text(&done.stdout);
        let output = format!("{stdout}\n{}", text(&done.stderr));
        let is_missing =
            output.lines().count() < 15 && MISSING.iter().any(|sign| output.contains(sign));
        match done.status.code() {
            Some(127) => Err(Trouble::Missing),
            Some(1..) if is_missing => Err(Trouble::Missing),
            code => Ok(Finished { code, stdout, output }),
        }
    }
}
