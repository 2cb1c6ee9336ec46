//! How likely a path is to be someone's work, from git's word on it and from the names on the way.

use std::path::Path;

use harnesskit_base::git::StatusEntry;
use harnesskit_effects::paths::names;
use harnesskit_project::Project;

/// How deep below the top of ignored build output a secret is looked for.
const OUTPUT_DEPTH: usize = 2;
/// Names of generated folders that people also give to their own.
const AMBIGUOUS: &[&str] = &["venv", "test-results", "htmlcov", "deriveddata"];

/// What git says about a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitState {
    /// It is tracked, and differs from the last commit.
    Edited,
    /// Git neither tracks nor ignores it.
    Untracked,
    /// Git ignores it.
    Ignored,
    /// There is no repository to ask, so only names can tell.
    NoRepository,
    /// It is part of a repository whose commits no remote has.
    History,
}

/// The surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WorkLikelihood {
    /// Worth stopping a call for.
    Work,
    /// It has to be saved, but lies in a folder with a name such as `dist`, so it stops no call.
    Possible,
    /// More likely a tool's output. It is saved while there is room.
    Doubtful,
}

/// What holds for all that lies in a folder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context {
    pub(super) git_state: GitState,
    /// The value of an ordinary file here.
    pub(super) value: WorkLikelihood,
    /// The value of a secret or a database here. Nothing has a higher one.
    pub(super) best: WorkLikelihood,
    /// In ignored build output, where only secrets count: the levels that are left to search.
    pub(super) output_levels: Option<usize>,
}

impl Context {
    pub(super) fn new(git_state: GitState, best: WorkLikelihood) -> Self {
        Self { git_state, value: best, best, output_levels: None }
    }

    /// The context of one entry of `git status`.
    pub(super) fn of(entry: &StatusEntry, best: WorkLikelihood) -> Self {
        let is_folder = entry.path.ends_with('/');
        let git_state = if entry.is_tracked() && !is_folder {
            GitState::Edited
        } else if entry.is_tracked() || entry.is_untracked() {
            GitState::Untracked
        } else {
            GitState::Ignored
        };
        Self::of_listed(&entry.file, is_folder, git_state, best)
    }

    /// The context of a path that git lists in this state.
    fn of_listed(path: &Path, is_folder: bool, git_state: GitState, best: WorkLikelihood) -> Self {
        let name = names::file_name(path);
        let best = if is_folder && names::is_build_output(&name) {
            best.max(WorkLikelihood::Possible)
        } else {
            best
        };
        let ignored = Self::new(GitState::Ignored, best);
        if git_state != GitState::Ignored {
            Self::new(git_state, best)
        } else if names::is_worth_keeping(path) {
            ignored
        } else if is_folder && is_output(&name) {
            Self { value: WorkLikelihood::Doubtful, output_levels: Some(OUTPUT_DEPTH), ..ignored }
        } else {
            Self { value: WorkLikelihood::Doubtful, ..ignored }
        }
    }

    /// The context inside the folder of this name; `None` if nothing in it counts. `is_tools_own`
    /// says whether a tool has marked it as its own.
    pub(super) fn enter(self, name: &str, is_tools_own: impl Fn() -> bool) -> Option<Self> {
        if self.git_state == GitState::History {
            return Some(self);
        }
        let is_fetched = self.is_merely_ignored() && matches!(name, "vendor" | "deps");
        let best = if names::is_build_output(name) || is_fetched {
            self.best.max(WorkLikelihood::Possible)
        } else {
            self.best
        };
        let inside = Self { best, value: self.value.max(best), ..self };
        match self.output_levels {
            // Git's word beats a name that a folder of source can have too.
            _ if self.git_state == GitState::Untracked && AMBIGUOUS.contains(&name) => {
                (!is_tools_own()).then_some(inside)
            }
            _ if names::is_generated(name) => None,
            Some(levels) => Some(Self { output_levels: Some(levels.checked_sub(1)?), ..inside }),
            None if !is_output(name) => Some(inside),
            None if self.is_merely_ignored() => {
                Some(Self { output_levels: Some(OUTPUT_DEPTH - 1), ..inside })
            }
            // Git would have been told to ignore it if it were output.
            None if matches!(self.git_state, GitState::Untracked | GitState::Edited) => {
                Some(inside)
            }
            None => Some(Self { value: WorkLikelihood::Doubtful, ..inside }),
        }
    }

    /// The value of a file or a symlink here; `None` if it has none.
    pub(super) fn value_of(self, path: &Path) -> Option<WorkLikelihood> {
        let is_litter = names::is_litter(&names::file_name(path));
        match self.git_state {
            GitState::History | GitState::Edited => Some(self.value),
            _ if names::is_secret(path) => Some(self.best),
            _ if self.output_levels.is_some() || (is_litter && self.is_merely_ignored()) => None,
            _ if is_litter => Some(WorkLikelihood::Doubtful),
            GitState::Ignored if names::is_worth_keeping(path) => Some(self.best),
            _ => Some(self.value),
        }
    }

    /// Ignored, and under no name that says it is kept all the same.
    fn is_merely_ignored(self) -> bool {
        self.git_state == GitState::Ignored && self.value == WorkLikelihood::Doubtful
    }
}

/// The value of the file at `path`, for which git lists `listed` in this state. `None` if it has none.
pub fn value_of(listed: &Path, git_state: GitState, path: &Path) -> Option<WorkLikelihood> {
    let mut context = Context::of_listed(listed, listed != path, git_state, WorkLikelihood::Work);
    let mut folders: Vec<&Path> =
        path.ancestors().skip(1).take_while(|folder| folder.starts_with(listed)).collect();
    while let Some(folder) = folders.pop() {
        context = context.enter(&names::file_name(folder), || false)?;
    }
    context.value_of(path)
}

/// Whether only a package manager or another tool makes a folder of this name, which is in lower case.
pub fn is_surely_generated(name: &str) -> bool {
    names::is_generated(name) && !AMBIGUOUS.contains(&name) && !matches!(name, ".cache" | ".output")
}

/// Whether every name on the way that says "generated" is one that a folder of source can have too.
pub(super) fn may_be_source(path: &Path) -> bool {
    let mut parts = path.iter().map(|part| part.to_string_lossy().to_lowercase());
    parts.all(|name| !names::is_generated(&name) || AMBIGUOUS.contains(&name.as_str()))
}

/// People keep notes in a project's `tmp` too.
fn is_output(folder: &str) -> bool {
    (names::is_build_output(folder) && folder != "tmp") || folder == "vendor"
}

/// What the hooks write by themselves is never the user's work.
pub fn is_ours(path: &str) -> bool {
    let inside = path.rsplit_once(".harnesskit/").map(|(_, inside)| inside);
    let first = inside.and_then(|inside| inside.split('/').next());
    let mut own = Project::OWN_FILES.lines().filter(|file| !file.starts_with("config"));
    first.is_some_and(|name| {
        name == ".gitignore" || own.any(|file| file.trim_end_matches('/') == name)
    })
}
