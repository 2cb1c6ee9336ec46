//! Where our block for Claude Code goes, so that it hides no `AGENTS.md` and is loaded once.

use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_base::files::spelling;
use harnesskit_project::Project;
use harnesskit_project::instructions::{
    self, AGENTS, CLAUDE_FILES, LOCAL, LOCAL_RULES, SHARED, SHARED_RULES,
};

use super::marks::MARKDOWN;

/// The line that makes Claude Code load the root's `AGENTS.md` from a `CLAUDE.md` beside it.
pub(crate) const IMPORT: &str = "@AGENTS.md";

/// The two files that can hold the block of one scope.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    pub(crate) usual: &'static str,
    /// It hides nothing.
    pub(crate) rules: &'static str,
}

pub(crate) const FOR_TEAM: Places = Places { usual: SHARED, rules: SHARED_RULES };
pub(crate) const FOR_USER: Places = Places { usual: LOCAL, rules: LOCAL_RULES };

impl Places {
    /// The one that is to hold the block.
    pub(crate) fn choose(self, project: &Project) -> &'static str {
        let root = &project.root;
        // One person's private file must not decide what the team gets.
        let mut deciding =
            CLAUDE_FILES.iter().filter(|name| **name != LOCAL || self.usual == LOCAL);
        if deciding.any(|name| is_users(&root.join(name))) {
            return self.usual;
        }
        // A teammate may lack the `AGENTS.md` above the project, and must not move the block back.
        // OpenCode reads a `CONTEXT.md` only while there is no `CLAUDE.md`.
        let hides_context = self.usual == SHARED && root.join("CONTEXT.md").exists();
        if has_block(&root.join(self.rules))
            || hides_context
            || written_agents_file(project).is_some()
        {
            self.rules
        } else {
            self.usual
        }
    }
}

/// Whether Claude Code loads the root's `AGENTS.md` once the block is in the file `chosen`.
pub(crate) fn loads_agents_file(root: &Path, chosen: &str) -> bool {
    !CLAUDE_FILES.contains(&chosen) || is_imported(root) || needs_import(&root.join(chosen))
}

/// Whether the user's own text loads the root's `AGENTS.md`.
fn is_imported(root: &Path) -> bool {
    let Ok(agents) = spelling::real(root.join(AGENTS)) else { return false };
    CLAUDE_FILES.iter().any(|name| loads(&root.join(name), &agents))
}

/// Whether `file` imports `target` outside of our block, or is a link to it. `target` is a real path.
fn loads(file: &Path, target: &Path) -> bool {
    let is_target = |path: &Path| spelling::real(path).is_ok_and(|real| real == target);
    let text = own_text(file).unwrap_or_default();
    let mut imports = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
    imports.any(|name| is_target(&file.with_file_name("").join(name))) || is_target(file)
}

/// Whether `init` made this file beside an `AGENTS.md`, and text that was added since keeps it there.
/// In a file that was there before, the block follows the user's text.
pub(crate) fn needs_import(file: &Path) -> bool {
    let root = file.parent().unwrap_or(file);
    MARKDOWN.opens(&text(file))
        && own_text(file).is_some()
        && own_text(&root.join(AGENTS)).is_some()
        && !is_users(&root.join(".claude/CLAUDE.md"))
        && (file.ends_with(SHARED) || !is_users(&root.join(SHARED)))
        && !is_imported(root)
}

/// The `AGENTS.md` that our file `places.usual` hides, if `init` would mend that.
pub(crate) fn hidden_by(project: &Project, places: Places) -> Option<PathBuf> {
    let file = project.root.join(places.usual);
    if needs_import(&file) {
        let imports = MARKDOWN.body(&text(&file)).any(|line| line == IMPORT);
        return (!imports).then(|| project.root.join(AGENTS));
    }
    if has_block(&file) && places.choose(project) == places.rules {
        return written_agents_file(project);
    }
    None
}

/// The first `AGENTS.md` that has more in it than our block.
fn written_agents_file(project: &Project) -> Option<PathBuf> {
    instructions::agents_files(project).find(|file| is_users(file))
}

/// Whether the file would be there without us.
pub(super) fn is_users(file: &Path) -> bool {
    file.is_symlink() || (file.exists() && (!has_block(file) || own_text(file).is_some()))
}

/// Another tool's file may be anything, such as a link or not UTF-8, and is then none of our business.
pub(crate) fn has_block(file: &Path) -> bool {
    MARKDOWN.is_in(&text(file))
}

/// Whether the file has a block that does more than import `AGENTS.md`.
pub(crate) fn has_instructions(file: &Path) -> bool {
    MARKDOWN.body(&text(file)).any(|line| line != IMPORT)
}

/// What the file has beside our block. All of it, if the marks do not pair up.
pub(crate) fn own_text(file: &Path) -> Option<String> {
    let text = files::read(file).ok().flatten();
    MARKDOWN.set(file, text.as_deref(), None).unwrap_or(text)
}

/// Empty for a file that is missing or cannot be read, since we can have no block there.
fn text(file: &Path) -> String {
    files::read(file).ok().flatten().unwrap_or_default()
}
