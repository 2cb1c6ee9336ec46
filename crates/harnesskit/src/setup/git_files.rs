//! What `init` tells git: which files are one user's own, and how to merge notes and features.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files;
use harnesskit_base::git::Repo;
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_project::Project;
use harnesskit_project::progress::{FEATURES, PROGRESS};

use super::binaries;
use super::marks::IGNORE_FILE;
use super::plan::Plan;

const PATIENCE: Duration = Duration::from_secs(5);

/// What a local set-up has in every project of the repository.
const ALWAYS_LOCAL: [&str; 4] = [
    "CLAUDE.local.md",
    "**/.claude/settings.local.json",
    "**/.harnesskit/config.local.json",
    "**/.harnesskit/failures.json",
];

/// Sets our block in a file of git's to `body`, or takes it out.
pub(crate) fn set_block(plan: &mut Plan, path: &Path, body: Option<&str>) {
    plan.edit(path, |text| IGNORE_FILE.set(path, text, body));
}

/// Has two branches' notes and features merge without a conflict, or ends that.
pub(crate) fn set_merging(plan: &mut Plan, project: &Project, is_wanted: bool) {
    let Some(repo) = &project.repo else { return };
    let attributes = format!("{PROGRESS} merge=union\n{FEATURES} merge=harnesskit");
    set_block(plan, &project.root.join(".gitattributes"), is_wanted.then_some(&attributes));
    // Git takes a driver that it cannot start for a conflict, and then keeps only our side.
    let folder = if binaries::is_on_path() { String::new() } else { format!("~/{BIN_FOLDER}/") };
    let driver = format!(
        "[merge \"harnesskit\"]\n\tname = HarnessKit's list of features\n\tdriver = {folder}harnesskit feature merge %O %A %B"
    );
    set_block(plan, &repo.common_dir.join("config"), is_wanted.then_some(&driver));
}

pub(crate) fn is_tracked(project: &Project, path: &Path) -> bool {
    let pathspec = format!(":(literal){}", path.display());
    let listed = project
        .repo
        .as_ref()
        .and_then(|repo| repo.run(&["ls-files", "--", &pathspec], PATIENCE).ok());
    listed.is_some_and(|listed| !listed.is_empty())
}

/// Those of `paths` that git ignores and does not track, so that no commit takes them along.
pub(crate) fn ignored(project: &Project, paths: &[PathBuf]) -> Vec<PathBuf> {
    let is_ignored = |path: &&PathBuf| {
        let ask = |repo: &Repo| {
            repo.run(&["check-ignore", "-q", "--", &path.to_string_lossy()], PATIENCE)
        };
        path.exists() && project.repo.as_ref().is_some_and(|repo| ask(repo).is_ok())
    };
    paths.iter().filter(is_ignored).cloned().collect()
}

/// Our block in the repository's own ignore file, which is never committed.
pub(crate) struct Excludes<'a> {
    repo: &'a Repo,
    lines: Vec<String>,
}

impl<'a> Excludes<'a> {
    pub(crate) fn of(project: &'a Project) -> Option<Self> {
        let mut excludes = Self { repo: project.repo.as_ref()?, lines: Vec::new() };
        let text = files::read(&excludes.file()).ok().flatten().unwrap_or_default();
        excludes.lines = IGNORE_FILE.body(&text).map(str::to_owned).collect();
        Some(excludes)
    }

    fn file(&self) -> PathBuf {
        self.repo.common_dir.join("info/exclude")
    }

    /// The line that matches this path alone. No line can hold a line break.
    fn pattern(&self, path: &Path) -> String {
        let escaped = |character: char| match character {
            '*' | '?' | '[' | '\\' => format!("\\{character}"),
            '\n' | '\r' => "?".into(),
            _ => character.into(),
        };
        let parts = path.strip_prefix(&self.repo.top).unwrap_or(path).iter();
        parts
            .map(|part| {
                format!("/{}", part.to_string_lossy().chars().map(escaped).collect::<String>())
            })
            .collect()
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.lines.contains(&self.pattern(path))
    }

    /// Keeps these files out of git.
    pub(crate) fn add(mut self, plan: &mut Plan, paths: &[PathBuf]) {
        let patterns: Vec<String> = paths.iter().map(|path| self.pattern(path)).collect();
        for line in ALWAYS_LOCAL.map(str::to_owned).into_iter().chain(patterns) {
            if !self.lines.contains(&line) {
                self.lines.push(line);
            }
        }
        set_block(plan, &self.file(), Some(&self.lines.join("\n")));
    }

    /// Lets git see these files again.
    pub(crate) fn remove(mut self, plan: &mut Plan, paths: &[PathBuf]) {
        let patterns: Vec<String> = paths.iter().map(|path| self.pattern(path)).collect();
        if self.lines.extract_if(.., |line| patterns.contains(line)).count() > 0 {
            set_block(plan, &self.file(), Some(&self.lines.join("\n")));
        }
    }
}
