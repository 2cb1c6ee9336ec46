//! The linters and type checkers that run after an edit. To run one more, add a row.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::{Project, text};
use harnesskit_shell::listed;

use super::problem::{Format, Problem};
use super::tools::{Toolbox, Trouble};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    Lint,
    Typecheck,
}

impl Job {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Lint { "lint" } else { "typecheck" }
    }

    pub(crate) fn switch(self) -> &'static str {
        if self == Self::Lint { "postEditLint" } else { "postEditTypecheck" }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// One file, given on standard input, so that the text before an edit can be checked too.
    Text,
    /// One file on disk.
    File,
    Package,
}

const MAX_IMPORTERS: usize = 200;
const SCRIPT: &str = "js jsx mjs cjs ts tsx mts cts";
const COMPONENT: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro";

/// The name that detection gives it, its extensions, and its command, in which nothing fixes a file.
#[rustfmt::skip]
const CHECKERS: &[(&str, &str, &str, Reach, Format)] = &[
    ("ruff", "py pyi ipynb", "ruff check --no-fix --no-fix-only --no-cache --force-exclude --output-format json --stdin-filename {file} -", Reach::Text, Format::RuffJson),
    ("flake8", "py pyi", "flake8 --format default --stdin-display-name {file} -", Reach::Text, Format::Lines),
    ("eslint", COMPONENT, "eslint --format json --stdin --stdin-filename {file}", Reach::Text, Format::EslintJson),
    ("biome", SCRIPT, "biome lint --reporter=github --no-errors-on-unmatched --max-diagnostics=500 {file}", Reach::File, Format::GithubAnnotations),
    ("oxlint", COMPONENT, "oxlint --format unix {file}", Reach::File, Format::Lines),
    ("rubocop", "rb rake", "rubocop --format emacs --force-exclusion --stdin {file}", Reach::Text, Format::Lines),
    ("standard", "rb rake", "standardrb --no-fix --format emacs --force-exclusion --stdin {file}", Reach::Text, Format::Lines),
    ("shellcheck", "sh bash", "shellcheck --format gcc --severity warning {file}", Reach::File, Format::Lines),
    ("clippy", "rs", "cargo clippy --quiet --all-targets --message-format short", Reach::Package, Format::Lines),
    ("go-vet", "go", "go vet ./...", Reach::Package, Format::Lines),
    ("golangci-lint", "go", "golangci-lint run --fix=false --max-same-issues 0 --max-issues-per-linter 0", Reach::Package, Format::Lines),
    ("tsc", "ts tsx mts cts", "tsc {projects} --noEmit --pretty false", Reach::Package, Format::Lines),
    ("vue-tsc", "ts tsx mts cts vue", "vue-tsc {projects} --noEmit --pretty false", Reach::Package, Format::Lines),
    ("mypy", "py pyi", "mypy --no-pretty --no-error-summary --no-color-output {file}", Reach::Package, Format::Lines),
    ("pyright", "py pyi", "pyright --level error", Reach::Package, Format::Lines),
    ("cargo-check", "rs", "cargo check --quiet --all-targets --message-format short", Reach::Package, Format::Lines),
];

/// The program that runs the tool of this name, if it is one that runs after edits.
pub(crate) fn program_of(tool: &str) -> Option<&'static str> {
    CHECKERS.iter().find(|row| row.0 == tool)?.2.split(' ').next()
}

pub(super) fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether a file of this kind can have a checker at all. It looks at nothing but the name.
pub(crate) fn may_check(file: &Path) -> bool {
    detect::is_source(file) || listed("sh bash", &extension(file))
}

/// One tool, ready to run in one package.
pub(crate) struct Checker {
    pub(crate) name: String,
    pub(crate) job: Job,
    pub(crate) reach: Reach,
    pub(crate) tools: Toolbox,
    /// Not so for mypy, which is given files by name: on a whole tree it often cannot start.
    pub(crate) sees_whole_package: bool,
    /// `None` if the tool is not installed.
    line: Option<String>,
    format: Format,
    pub(crate) limit: Duration,
    /// Messages that start like this are another check's to report.
    leaves: Option<&'static str>,
}

impl Checker {
    pub(crate) fn for_file(
        project: &Project,
        config: &Config,
        job: Job,
        file: &Path,
    ) -> Option<Self> {
        let is_shell =
            !detect::is_source(file) && job == Job::Lint && file.starts_with(&project.root);
        let mut package =
            if is_shell { Package::default() } else { detect::owner(project, config, file)? };
        package.linter = if is_shell { Some("shellcheck") } else { package.linter };
        let (name, line, reach, format) = if package.overridden.contains(job.name()) {
            let line = package.commands.get(job.name())?;
            let reach = if line.contains("{file}") { Reach::File } else { Reach::Package };
            (format!("`{}`", text::one_line(line, 60)), line.as_str(), reach, Format::Lines)
        } else {
            let tool = if job == Job::Lint { package.linter } else { package.type_checker }?;
            let (_, _, line, reach, format) =
                CHECKERS.iter().find(|row| row.0 == tool && listed(row.1, &extension(file)))?;
            (tool.to_owned(), *line, *reach, *format)
        };
        let tools = Toolbox::new(project, &package);
        let line = match line.split_once(' ').filter(|_| !package.overridden.contains(job.name())) {
            Some((program, args)) => tools.start(program).map(|start| format!("{start} {args}")),
            None => Some(line.to_owned()),
        };
        // ShellCheck needs no config, so its absence is no fault unless the project has one.
        if is_shell && line.is_none() && !project.root.join(".shellcheckrc").exists() {
            return None;
        }
        let line = line.map(|line| {
            line.replace(
                "{projects}",
                if detect::builds_projects(&tools.folder) { "-b" } else { "" },
            )
        });
        let limit = config
            .timeout(job.name())
            .unwrap_or(Duration::from_secs(if reach == Reach::Package { 90 } else { 20 }));
        let leaves = match name.as_str() {
            "clippy" if config.runs(Job::Typecheck.switch()) => Some("error["),
            "cargo-check" => Some("warning"),
            _ => None,
        };
        let sees_whole_package = name != "mypy";
        Some(Self { sees_whole_package, name, job, reach, tools, line, format, limit, leaves })
    }

    /// Whether the problem is this check's to report.
    pub(crate) fn tells(&self, problem: &Problem) -> bool {
        !self.leaves.is_some_and(|start| problem.message.starts_with(start))
    }

    /// Runs a [`Reach::Package`] tool. One that needs files named also gets those that import `edited`.
    pub(crate) fn run_package(&self, edited: &[&Path]) -> Result<Vec<Problem>, Trouble> {
        let users = if self.sees_whole_package { Vec::new() } else { self.importers(edited) };
        let all: Vec<&Path> =
            edited.iter().copied().chain(users.iter().map(PathBuf::as_path)).collect();
        match self.run(&all, None) {
            // Two modules of one name keep mypy from starting.
            Err(Trouble::Broke(_)) if !users.is_empty() => self.run(edited, None),
            outcome => outcome,
        }
    }

    fn importers(&self, edited: &[&Path]) -> Vec<PathBuf> {
        let module = |file: &&Path| {
            let stem = file.file_stem().filter(|it| *it != "__init__");
            let name = stem.or(file.parent()?.file_name())?.to_str()?;
            name.chars().all(|c| c.is_alphanumeric() || c == '_').then(|| name.to_owned())
        };
        let modules = edited.iter().filter_map(module).collect::<Vec<_>>().join("|");
        let search = format!(
            "git -c core.quotePath=false grep -lE --untracked '^ *(from|import) (.*[ .,(])?({modules})([^[:alnum:]_]|$)' -- '*.py'"
        );
        let found =
            self.tools.run(&search, None, self.limit).map(|it| it.stdout).unwrap_or_default();
        let files = found.lines().map(|name| self.tools.folder.join(name));
        files.filter(|file| !edited.contains(&file.as_path())).take(MAX_IMPORTERS).collect()
    }

    /// Runs it after edits to `files`. `text` is what a [`Reach::Text`] tool is to check.
    pub(crate) fn run(&self, files: &[&Path], text: Option<&str>) -> Result<Vec<Problem>, Trouble> {
        let quoted = |file: &&Path| {
            shlex::try_quote(&file.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let names = files.iter().map(quoted).collect::<Vec<_>>().join(" ");
        let line = self.line.as_ref().ok_or(Trouble::Missing)?.replace("{file}", &names);
        let done = self.tools.run(&line, text.filter(|_| self.reach == Reach::Text), self.limit)?;
        let found = self.format.read(&done.stdout, &done.output);
        let mut problems: Vec<Problem> =
            found.into_iter().filter_map(|it| self.located(it, files)).collect();
        if problems.is_empty() && done.code != Some(0) {
            let lines: Vec<&str> =
                done.output.lines().filter(|line| !line.trim().is_empty()).take(4).collect();
            return Err(Trouble::Broke(text::one_line(&lines.join(" "), 300)));
        }
        // A file that is built for several targets is reported for each.
        let mut seen = std::collections::BTreeSet::new();
        problems.retain(|it| seen.insert((it.file.clone(), it.line, it.message.clone())));
        Ok(problems)
    }

    /// Gives the problem its real path. Cargo spells paths from the workspace's root.
    fn located(&self, problem: Problem, files: &[&Path]) -> Option<Problem> {
        let file = match (self.reach, files) {
            (Reach::Text, [file]) => file.to_path_buf(),
            _ => self
                .tools
                .folder
                .ancestors()
                .find_map(|folder| folder.join(&problem.file).canonicalize().ok())?,
        };
        Some(Problem { file, ..problem })
    }
}
