//! From a word to the paths that it stands for.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_hook::Edit;
use harnesskit_shell::{Place, Word};

use super::effect::{Access, FileEffect, Site};
use super::find::Find;
use super::listing::{self, Listing};
use crate::facts::{Facts, FileKind};
use crate::line::Step;
use crate::paths::location::{self, Location};
use crate::paths::names;

/// How far `**` is followed. Deeper matches add nothing that a verdict needs.
const MAX_GLOB_DEPTH: usize = 8;

/// How a command comes by a path.
#[derive(Clone, Copy, PartialEq)]
enum Picked {
    ByName,
    ByGlob,
}

/// An effect that lacks only its path.
#[derive(Clone)]
pub struct Template(FileEffect);

impl Template {
    /// An effect of this kind, with no file yet.
    pub fn new(access: Access) -> Self {
        Self(FileEffect {
            access,
            site: Site::Here,
            path: PathBuf::new(),
            named: PathBuf::new(),
            recursive: false,
            in_bulk: false,
            is_pattern: false,
            search: None,
            unset: None,
            source: None,
            edit: None,
            spares_existing: false,
            appends: false,
        })
    }

    pub(super) fn recursive(self, recursive: bool) -> Self {
        Self(FileEffect { recursive, ..self.0 })
    }

    pub(crate) fn writing(self, edit: Option<Edit>) -> Self {
        Self(FileEffect { edit: edit.map(Rc::new), ..self.0 })
    }

    pub(super) fn appending(self, appends: bool) -> Self {
        Self(FileEffect { appends, ..self.0 })
    }

    pub(super) fn copying(self, source: Option<PathBuf>) -> Self {
        Self(FileEffect { source, ..self.0 })
    }

    pub(super) fn sparing_existing(self, spares_existing: bool) -> Self {
        Self(FileEffect { spares_existing, ..self.0 })
    }

    pub(super) fn searching(self, search: Find) -> Self {
        Self(FileEffect { search: Some(Rc::new(search)), in_bulk: true, ..self.0 })
    }

    /// The effects on all files that these words name.
    pub fn on_all<'w>(
        &self,
        step: Step,
        words: impl IntoIterator<Item = &'w Word>,
    ) -> Vec<FileEffect> {
        words.into_iter().flat_map(|word| self.on(step, word)).collect()
    }

    /// The effects on the files that one word names.
    pub fn on(&self, step: Step, word: &Word) -> Vec<FileEffect> {
        if word == "" || step.command.place == Place::Throwaway || step.facts.is_late() {
            return Vec::new();
        }
        if let Some(listing) = listing::behind(step, word) {
            return self.on_listed(step, listing);
        }
        let path = step.cwd().join(word);
        let mut effects = self.at(step, &path);
        if let Some((variable, bare)) = path.if_unset().filter(|(_, bare)| bare != "")
            && matches!(self.0.access, Access::Delete | Access::Permissions)
        {
            let template = Self(FileEffect { unset: Some(variable.to_owned()), ..self.0.clone() });
            effects.extend(template.at(step, &step.cwd().join(&bare)));
        }
        effects
    }

    /// The effects on the files that a listing would print.
    pub(super) fn on_listed(&self, step: Step, listing: Listing) -> Vec<FileEffect> {
        match listing {
            Listing::Names(names) => self.on_all(step, &names),
            Listing::Find { lister, roots, tests } if roots.is_empty() => {
                self.on_found(lister, &Word::new("."), &tests)
            }
            Listing::Find { lister, roots, tests } => roots
                .iter()
                .filter(|root| root.sources().next().is_none())
                .flat_map(|root| self.on_found(lister, root, &tests))
                .collect(),
        }
    }

    /// The effects on what `find ROOT TESTS` would print in place of `lister`.
    fn on_found(&self, lister: Step, root: &Word, tests: &[Word]) -> Vec<FileEffect> {
        let search = Find::parse(root, tests);
        if matches!(self.0.access, Access::Delete | Access::Permissions) {
            return self.clone().searching(search).on(lister, root);
        }
        // For the rest only the name matters, so each pattern stands for one such file.
        let mut effects = Vec::new();
        for pattern in search.names() {
            let name = Word::new(pattern.trim_end_matches('*').trim_end_matches('.'));
            effects.extend(self.at(lister, &lister.cwd().join(root).join(&name)));
        }
        // Only a snapshot needs the real files.
        if self.0.access == Access::Write {
            let pattern = Self(FileEffect { is_pattern: true, edit: None, ..self.0.clone() });
            effects.extend(pattern.searching(search).on(lister, root));
        }
        effects
    }

    /// The effects at an absolute path. For a glob, the first stands for the glob itself.
    pub(super) fn at(&self, step: Step, word: &Word) -> Vec<FileEffect> {
        if word.starts_unknown() || !step.is_local() {
            let site = if word.starts_unknown() { Site::Unknown } else { Site::Remote };
            let path = spelling::without_dots(Path::new(word.as_str()));
            return vec![FileEffect { site, named: path.clone(), path, ..self.0.clone() }];
        }
        let facts = step.facts;
        let path = step.native(word.as_str());
        // `rm link` removes the link, but `rm -r link/` empties what it points to.
        let enters = word.as_str().ends_with('/') || word.as_str().ends_with("/.");
        let follows_link = enters || !matches!(self.0.access, Access::Delete | Access::Move);
        if !word.is_glob() {
            return vec![self.resolved(facts, &path, Picked::ByName, follows_link)];
        }
        let pattern = self.resolved(facts, &path, Picked::ByGlob, follows_link);
        let mut effects = vec![FileEffect { is_pattern: true, ..pattern }];
        for found in expand(facts, &path) {
            if !enters || facts.kind(&found) != Some(FileKind::File) {
                effects.push(self.resolved(facts, &found, Picked::ByGlob, follows_link));
            }
        }
        effects
    }

    /// The effect on one path on this machine. `follows_link` is about a symlink at its end.
    fn resolved(
        &self,
        facts: &dyn Facts,
        path: &Path,
        picked: Picked,
        follows_link: bool,
    ) -> FileEffect {
        let named = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => {
                let folder = facts.real(folder);
                let on_disk = match picked {
                    Picked::ByName => facts.name_on_disk(&folder, name),
                    // What a glob has found is already spelt as the disk spells it.
                    Picked::ByGlob => None,
                };
                folder.join(on_disk.as_deref().unwrap_or(name))
            }
            _ => facts.real(path),
        };
        let is_link = follows_link && facts.kind(&named) == Some(FileKind::Link);
        let path = if is_link { facts.real(&named) } else { named.clone() };
        let in_bulk = picked == Picked::ByGlob || self.0.in_bulk;
        FileEffect { path, named, in_bulk, ..self.0.clone() }
    }
}

impl FileEffect {
    /// The project's files that it may hit, where a part of its path is unknown.
    pub fn guesses(&self, step: Step) -> Vec<FileEffect> {
        let word = Word::new(spelling::for_shell(&self.named));
        let Some(glob) = word.unknowns_as_glob() else { return Vec::new() };
        // An unknown start could be any folder, unless it is only the start of a file's name.
        let is_placed = self.site == Site::Here || (&glob != "*" && !glob.as_str().contains('/'));
        let is_new_name = word.if_unset().is_some()
            || step.sources(&word).any(|source| source.is("date uuidgen"));
        if !is_placed || (is_new_name && self.access == Access::Write) {
            return Vec::new();
        }
        let glob = step.cwd().join(&glob);
        if location::of(step.facts, &step.native(glob.as_str())) != Location::Project {
            return Vec::new();
        }
        let template = Template(FileEffect {
            site: Site::Here,
            is_pattern: true,
            source: None,
            ..self.clone()
        });
        // The first stands for the glob itself.
        template.at(step, &glob).into_iter().skip(1).collect()
    }
}

/// The existing paths that a glob matches. `**` is read as zsh and `globstar` read it.
fn expand(facts: &dyn Facts, pattern: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    let mut parts = pattern.iter().map(|part| part.to_string_lossy()).peekable();
    while let Some(part) = parts.next() {
        if part == "**" && parts.peek().is_some() {
            let mut level_start = 0;
            for _ in 0..MAX_GLOB_DEPTH {
                let deeper = children(facts, &found[level_start..], &is_entered_by_globstar);
                level_start = found.len();
                found.extend(deeper);
            }
        } else if part.contains(['*', '?', '[']) || part.starts_with("!(") || part.starts_with("@(")
        {
            found = children(facts, &found, &|name, _| patterns::matches_name(&part, name));
        } else {
            for path in &mut found {
                path.push(&*part);
            }
            found.retain(|path| facts.kind(path).is_some());
        }
    }
    found
}

fn is_entered_by_globstar(name: &str, kind: FileKind) -> bool {
    kind == FileKind::Folder && !name.starts_with('.') && !names::is_generated(name)
}

/// The entries of `folders` that `is_wanted` accepts, as far as there is time.
fn children(
    facts: &dyn Facts,
    folders: &[PathBuf],
    is_wanted: &dyn Fn(&str, FileKind) -> bool,
) -> Vec<PathBuf> {
    let mut children = Vec::new();
    for folder in folders {
        if facts.is_late() {
            break;
        }
        for (name, kind) in facts.list(folder) {
            if is_wanted(&name.to_string_lossy(), kind) {
                children.push(folder.join(name));
            }
        }
    }
    children
}
