//! Which files of instructions Claude Code loads.
//!
//! It loads each `AGENTS.md` and `.claude/AGENTS.md` in the start folder and above it, and those of
//! a subfolder once it works there. A single file of [`CLAUDE_FILES`] in the start folder or above it
//! hides them all. The user's `~/.claude/CLAUDE.md` and the files in `.claude/rules` hide none.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::project::Project;

/// The file that most clients read.
pub const AGENTS: &str = "AGENTS.md";
/// Claude Code's file for the team.
pub const SHARED: &str = "CLAUDE.md";
/// Claude Code's file for one user.
pub const LOCAL: &str = "CLAUDE.local.md";
/// The files that keep Claude Code from loading any `AGENTS.md`.
pub const CLAUDE_FILES: [&str; 3] = [SHARED, ".claude/CLAUDE.md", LOCAL];
/// What HarnessKit writes in the place of [`SHARED`] where that would hide an `AGENTS.md`.
pub const SHARED_RULES: &str = ".claude/rules/harnesskit.md";
/// The same for [`LOCAL`].
pub const LOCAL_RULES: &str = ".claude/rules/harnesskit.local.md";

/// Each `AGENTS.md` that a `CLAUDE.md` at the project's root hides, the root's own first.
/// Git is asked for those in subfolders, but only once the others are used up.
pub fn agents_files(project: &Project) -> impl Iterator<Item = PathBuf> {
    let above = project
        .root
        .ancestors()
        .flat_map(|folder| [folder.join(AGENTS), folder.join(".claude").join(AGENTS)]);
    above
        .chain([AGENTS].into_iter().flat_map(|name| in_subfolders(project, name)))
        .filter(|file| file.is_file())
}

/// The files of this name below the project's root, but for those in folders that git ignores.
pub fn in_subfolders(project: &Project, name: &str) -> Vec<PathBuf> {
    let Some(repo) = &project.repo else { return Vec::new() };
    // A client also loads a file that git ignores by its name.
    let never_ignored = format!("--exclude=!{name}");
    let glob = format!("*/{name}");
    let args =
        ["ls-files", "-z", "--cached", "--others", "--exclude-standard", &never_ignored, &glob];
    let Ok(listed) = repo.run(&args, Duration::from_secs(5)) else { return Vec::new() };
    let files = listed.split_terminator('\0').map(|name| repo.top.join(name));
    files.filter(|file| file.starts_with(&project.root)).collect()
}

/// Whether the root has one of [`CLAUDE_FILES`].
pub fn has_claude_file(root: &Path) -> bool {
    CLAUDE_FILES.iter().any(|name| root.join(name).exists())
}
