//! One thing that a step does to one path.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_hook::Edit;

use super::find::{Find, Mode};
use crate::facts::{Facts, FileKind};
use crate::paths::names;

/// What is done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is read.
    Read,
    /// It is written.
    Write,
    /// It is deleted.
    Delete,
    /// The file leaves this path.
    Move,
    /// Its mode or its owner is changed.
    Permissions,
}

/// On which machine a path lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// On this machine.
    Here,
    /// On another machine, or in a running container.
    Remote,
    /// Only the end of the path is known.
    Unknown,
}

/// One thing done to one path.
#[derive(Clone, Debug)]
pub struct FileEffect {
    /// What is done.
    pub access: Access,
    /// Where the file lies.
    pub site: Site,
    /// Absolute, with symlinks followed as the program would follow them.
    pub path: PathBuf,
    /// The same path, with a symlink at its end left as it is.
    pub named: PathBuf,
    /// All that lies below the path is affected too.
    pub recursive: bool,
    /// It was picked by a glob or a listing, not by name.
    pub in_bulk: bool,
    /// `path` is the glob itself, which tells where matches would lie even if there are none.
    pub is_pattern: bool,
    /// Only what this search finds below the path is affected.
    pub search: Option<Rc<Find>>,
    /// The variable that has to be empty for this to be the path.
    pub unset: Option<String>,
    /// The file or folder whose content is put here.
    pub source: Option<PathBuf>,
    /// What is written, if that is known.
    pub edit: Option<Rc<Edit>>,
    /// An existing file would be left alone.
    pub spares_existing: bool,
    /// What is written goes after what the file holds.
    pub appends: bool,
}

impl FileEffect {
    /// Whether the file holds something else afterwards, or is gone.
    pub fn changes_content(&self) -> bool {
        matches!(self.access, Access::Write | Access::Delete | Access::Move) && !self.is_pattern
    }

    /// Whether the path, or the symlink that leads to it, is a file of secrets.
    pub fn is_secret(&self, facts: &dyn Facts) -> bool {
        let by_name = names::is_secret(&self.named)
            || (self.path != self.named && names::is_secret(&self.path));
        (by_name || self.is_npmrc_with_token(facts))
            && facts.kind(&self.path) != Some(FileKind::Folder)
    }

    /// A project's `.npmrc` is mostly plain settings, so its text has to tell.
    fn is_npmrc_with_token(&self, facts: &dyn Facts) -> bool {
        if !self.path.ends_with(".npmrc") {
            return false;
        }
        let is_token = |line: &str| line.contains(":_") && !line.contains("${");
        self.path.parent() == facts.home()
            || facts.read(&self.path).is_some_and(|text| text.lines().any(is_token))
    }

    /// Whether the file at `path` is affected, by name or as part of a folder.
    pub fn reaches(&self, path: &Path) -> bool {
        self.reaches_in(Mode::Verdict, path)
    }

    /// The same for a snapshot, which had better hold too much than too little.
    pub fn may_reach(&self, facts: &dyn Facts, path: &Path) -> bool {
        // Only a search tells a symlink from a file.
        let is_link = self.search.is_some() && facts.kind(path) == Some(FileKind::Link);
        self.reaches_in(Mode::Snapshot { is_link }, path)
    }

    fn reaches_in(&self, mode: Mode, path: &Path) -> bool {
        match &self.search {
            Some(search) => search.reaches(&self.path, path, self.recursive, mode),
            None if self.recursive && self.access != Access::Write => path.starts_with(&self.path),
            None => path == self.path || path == self.named,
        }
    }
}
