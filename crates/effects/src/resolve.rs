//! From a word to the paths that it stands for.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_hook::Edit;
use harnesskit_shell::{Place, Word};

use super::file::{Access, FileEffect, Site};
use super::find::Find;
use super::listing::{self, Listing};
use crate::facts::{Facts, FileKind};
use crate::line::Step;
use crate::paths::location::{self, Location};

/// How far `**` is followed. Deeper matches add nothing that a verdict needs.
const MAX_GLOB_DEPTH: usize = 8;

/// An effect that lacks only its path.
#[derive(Clone)]
pub struct Template(pub(super) FileEffect);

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

    pub(super) fn on_listed(&self, step: Step, listing: Listing) -> Vec<FileEffect> {
        match listing {
            Listing::Names(names) => self.on_all(step, &names),
            Listing::Find { lister, roots, tests } => found(self, lister, &roots, &tests),
        }
    }

    pub(super) fn at(&self, step: Step, word: &Word) -> Vec<FileEffect> {
        if word.starts_unknown() || !step.is_local() {
            let site = if word.starts_unknown() { Site::Unknown } else { Site::Remote };
            let path = spelling::without_dots(Path::new(word.as_str()));
            return vec![FileEffect { site, named: path.clone(), path, ..self.0.clone() }];
        }
        let (facts, path) = (step.facts, &step.native(word.as_str()));
        // `rm link` removes the link, but `rm -r link/` empties what it points to.
        let enters = word.as_str().ends_with('/') || word.as_str().ends_with("/.");
        let follows = enters || !matches!(self.0.access, Access::Delete | Access::Move);
        let effect = |path: &Path, in_bulk: bool| {
            let named = match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) => {
                    let folder = facts.real(folder);
                    // What a glob has found is spelt as the disk spells it.
                    let spelt = (!in_bulk).then(|| facts.name_on_disk(&folder, name)).flatten();
                    folder.join(spelt.as_deref().unwrap_or(name))
                }
                _ => facts.real(path),
            };
            let is_link = follows && facts.kind(&named) == Some(FileKind::Link);
            let path = if is_link { facts.real(&named) } else { named.clone() };
            FileEffect { path, named, in_bulk: in_bulk || self.0.in_bulk, ..self.0.clone() }
        };
        if !word.is_glob() {
            return vec![effect(path, false)];
        }
        let matches = expand(facts, path);
        let wanted =
            matches.iter().filter(|path| !enters || facts.kind(path) != Some(FileKind::File));
        let pattern = FileEffect { is_pattern: true, ..effect(path, true) };
        [pattern].into_iter().chain(wanted.map(|path| effect(path, true))).collect()
    }
}

fn found(template: &Template, lister: Step, roots: &[Word], tests: &[Word]) -> Vec<FileEffect> {
    let here = [Word::new(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    let for_root = |root: &Word| {
        let search = Find::parse(root, tests);
        if matches!(template.0.access, Access::Delete | Access::Permissions) {
            return template.clone().searching(search).on(lister, root);
        }
        // For the rest only the name matters, so each pattern stands for one such file.
        let names =
            search.names().iter().map(|name| name.trim_end_matches('*').trim_end_matches('.'));
        let files = names.map(|name| lister.cwd().join(root).join(&Word::new(name)));
        let mut effects: Vec<FileEffect> =
            files.flat_map(|file| template.at(lister, &file)).collect();
        // Only a snapshot needs the real files.
        if template.0.access == Access::Write {
            let pattern =
                Template(FileEffect { is_pattern: true, edit: None, ..template.0.clone() });
            effects.extend(pattern.searching(search).on(lister, root));
        }
        effects
    };
    roots.iter().filter(|root| root.sources().next().is_none()).flat_map(for_root).collect()
}

impl FileEffect {
    /// The project's files that it may hit, where a part of its path is unknown.
    pub fn guesses(&self, step: Step) -> Vec<FileEffect> {
        let word = Word::new(spelling::for_shell(&self.named));
        let is_likely = |glob: &Word| {
            // An unknown start could be any folder, unless it is only the start of a file's name.
            let is_placed =
                self.site == Site::Here || (glob != "*" && !glob.as_str().contains('/'));
            let is_fresh =
                word.if_unset().is_some() || step.sources(&word).any(|it| it.is("date uuidgen"));
            is_placed && !(is_fresh && self.access == Access::Write)
        };
        let is_inside = |glob: &Word| {
            location::of(step.facts, &step.native(glob.as_str())) == Location::Project
        };
        let glob =
            word.loosely().filter(is_likely).map(|it| step.cwd().join(&it)).filter(is_inside);
        let template = || {
            Template(FileEffect {
                site: Site::Here,
                is_pattern: true,
                source: None,
                ..self.clone()
            })
        };
        // The first stands for the glob itself.
        glob.into_iter().flat_map(|glob| template().at(step, &glob)).skip(1).collect()
    }
}

/// The existing paths that a glob matches. `**` is read as zsh and `globstar` read it.
fn expand(facts: &dyn Facts, pattern: &Path) -> Vec<PathBuf> {
    let children = |folders: &[PathBuf], wanted: &dyn Fn(&str, FileKind) -> bool| -> Vec<PathBuf> {
        let in_time = folders.iter().take_while(|_| !facts.is_late());
        let entries =
            in_time.flat_map(|folder| facts.list(folder).into_iter().map(move |it| (folder, it)));
        entries
            .filter(|(_, (name, kind))| wanted(&name.to_string_lossy(), *kind))
            .map(|(folder, (name, _))| folder.join(name))
            .collect()
    };
    let mut found = vec![PathBuf::new()];
    let mut parts = pattern.iter().map(|part| part.to_string_lossy()).peekable();
    while let Some(part) = parts.next() {
        if part == "**" && parts.peek().is_some() {
            let enters = |name: &str, kind| {
                kind == FileKind::Folder
                    && !name.starts_with('.')
                    && !crate::paths::names::is_generated(name)
            };
            let mut level = 0;
            for _ in 0..MAX_GLOB_DEPTH {
                let deeper = children(&found[level..], &enters);
                level = found.len();
                found.extend(deeper);
            }
        } else if part.contains(['*', '?', '[']) || part.starts_with("!(") || part.starts_with("@(")
        {
            found = children(&found, &|name, _| patterns::matches_name(&part, name));
        } else {
            found.iter_mut().for_each(|path| path.push(&*part));
            found.retain(|path| facts.kind(path).is_some());
        }
    }
    found
}
