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

/// Has two branches' notes and features merge without a conflict.
pub(crate) fn add_merging(plan: &mut Plan, project: &Project) {
    let Some(repo) = &project.repo else { return };
    let attributes = format!("{PROGRESS} merge=union\n{FEATURES} merge=harnesskit");
    set_block(plan, &project.root.join(".gitattributes"), Some(&attributes));
    // Git takes a driver that it cannot start for a conflict, and then keeps only our side.
    let folder = if binaries::is_on_path() { String::new() } else { format!("~/{BIN_FOLDER}/") };
    let driver = format!(
        "[merge \"harnesskit\"]\n\tname = HarnessKit's list of features\n\tdriver = {folder}harnesskit feature merge %O %A %B"
    );
    set_block(plan, &repo.common_dir.join("config"), Some(&driver));
}

pub(crate) fn remove_merging(plan: &mut Plan, project: &Project) {
    let Some(repo) = &project.repo else { return };
    set_block(plan, &project.root.join(".gitattributes"), None);
    set_block(plan, &repo.common_dir.join("config"), None);
}

/// Whether it is one of git's own files, such as its config.
pub(crate) fn is_in_git_folder(project: &Project, path: &Path) -> bool {
    project.repo.as_ref().is_some_and(|repo| path.starts_with(&repo.common_dir))
}

pub(crate) fn is_tracked(project: &Project, path: &Path) -> bool {
    let Some(repo) = &project.repo else { return false };
    let pathspec = format!(":(literal){}", path.display());
    repo.run(&["ls-files", "--", &pathspec], PATIENCE).is_ok_and(|listed| !listed.is_empty())
}

/// Whether git ignores the file and does not track it, so that no commit takes it along.
pub(crate) fn is_ignored(project: &Project, path: &Path) -> bool {
    let Some(repo) = &project.repo else { return false };
    path.exists()
        && repo.run(&["check-ignore", "-q", "--", &path.to_string_lossy()], PATIENCE).is_ok()
}

/// Our block in the repository's own ignore file, which is never committed.
pub(crate) struct Excludes<'a> {
    repo: &'a Repo,
    lines: Vec<String>,
}

impl<'a> Excludes<'a> {
    pub(crate) fn of(project: &'a Project) -> Option<Self> {
        let mut excludes = Self { repo: project.repo.as_ref()?, lines: Vec::new() };
        if let Ok(Some(text)) = files::read(&excludes.file()) {
            excludes.lines = IGNORE_FILE.body(&text).map(str::to_owned).collect();
        }
        Some(excludes)
    }

    fn file(&self) -> PathBuf {
        self.repo.common_dir.join("info/exclude")
    }

    /// The line that matches this path alone. No line can hold a line break.
    fn pattern(&self, path: &Path) -> String {
        let mut pattern = String::new();
        for part in path.strip_prefix(&self.repo.top).unwrap_or(path) {
            pattern.push('/');
            for character in part.to_string_lossy().chars() {
                match character {
                    '*' | '?' | '[' | '\\' => pattern.extend(['\\', character]),
                    '\n' | '\r' => pattern.push('?'),
                    _ => pattern.push(character),
                }
            }
        }
        pattern
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.lines.contains(&self.pattern(path))
    }

    /// Whether a local set-up keeps this file of the project out of git.
    pub(crate) fn has_in(project: &Project, path: &Path) -> bool {
        Excludes::of(project).is_some_and(|excludes| excludes.has(path))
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
