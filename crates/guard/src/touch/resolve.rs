//! From a word to the paths that it stands for.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use harnesskit_hook::Edit;
use harnesskit_project::patterns;
use harnesskit_shell::{Place, Word};

use super::{Op, Search, Site, Touch, listing};
use crate::step::Step;
use crate::zone::{self, Zone};
use crate::{Facts, FileKind};

/// How far `**` is followed. Deeper matches add nothing that a verdict needs.
const MAX_GLOB_DEPTH: usize = 8;

/// A touch that lacks only its path.
#[derive(Clone)]
pub(crate) struct Plan(pub(super) Touch);

impl Plan {
    pub(crate) fn new(op: Op) -> Self {
        Self(Touch {
            op,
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
        Self(Touch { recursive, ..self.0 })
    }

    pub(crate) fn writing(self, edit: Option<Edit>) -> Self {
        Self(Touch { edit: edit.map(Rc::new), ..self.0 })
    }

    pub(super) fn appending(self, appends: bool) -> Self {
        Self(Touch { appends, ..self.0 })
    }

    pub(super) fn searching(self, search: Search) -> Self {
        Self(Touch { search: Some(Rc::new(search)), in_bulk: true, ..self.0 })
    }

    pub(crate) fn on_all<'w>(
        &self,
        step: Step,
        words: impl IntoIterator<Item = &'w Word>,
    ) -> Vec<Touch> {
        words.into_iter().flat_map(|word| self.on(step, word)).collect()
    }

    pub(crate) fn on(&self, step: Step, word: &Word) -> Vec<Touch> {
        if word == "" || step.command.place == Place::Throwaway || step.facts.is_late() {
            return Vec::new();
        }
        if let Some(found) = listing::touches(self, step, word) {
            return found;
        }
        let path = step.cwd().join(word);
        let mut touches = self.at(step, &path);
        if let Some((variable, bare)) = path.if_unset().filter(|(_, bare)| bare != "")
            && matches!(self.0.op, Op::Delete | Op::Permissions)
        {
            let plan = Self(Touch { unset: Some(variable.to_owned()), ..self.0.clone() });
            touches.extend(plan.at(step, &step.cwd().join(&bare)));
        }
        touches
    }

    pub(super) fn at(&self, step: Step, word: &Word) -> Vec<Touch> {
        let (facts, path) = (step.facts, Path::new(word.as_str()));
        if word.starts_unknown() || !step.is_local() {
            let site = if word.starts_unknown() { Site::Unknown } else { Site::Remote };
            let path = without_dots(path);
            return vec![Touch { site, named: path.clone(), path, ..self.0.clone() }];
        }
        // `rm link` removes the link, but `rm -r link/` empties what it points to.
        let enters = word.as_str().ends_with('/') || word.as_str().ends_with("/.");
        let follows = enters || !matches!(self.0.op, Op::Delete | Op::Move);
        let touch = |path: &Path, in_bulk: bool| {
            let named = match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) => facts.real(folder).join(name),
                _ => facts.real(path),
            };
            let is_link = follows && facts.kind(&named) == Some(FileKind::Link);
            let path = if is_link { facts.real(&named) } else { named.clone() };
            Touch { path, named, in_bulk: in_bulk || self.0.in_bulk, ..self.0.clone() }
        };
        if !word.is_glob() {
            return vec![touch(path, false)];
        }
        let matches = expand(facts, path);
        let wanted =
            matches.iter().filter(|path| !enters || facts.kind(path) != Some(FileKind::File));
        let pattern = Touch { is_pattern: true, ..touch(path, true) };
        [pattern].into_iter().chain(wanted.map(|path| touch(path, true))).collect()
    }
}

impl Touch {
    /// The project's files that it may hit, where a part of its path is unknown.
    pub(crate) fn guesses(&self, step: Step) -> Vec<Touch> {
        let word = Word::new(self.named.to_string_lossy());
        let is_likely = |glob: &Word| {
            // An unknown start could be any folder, unless it is only the start of a file's name.
            let is_placed =
                self.site == Site::Here || (glob != "*" && !glob.as_str().contains('/'));
            let is_fresh =
                word.if_unset().is_some() || step.sources(&word).any(|it| it.is("date uuidgen"));
            is_placed && !(is_fresh && self.op == Op::Write)
        };
        let is_inside =
            |glob: &Word| zone::of(step.facts, Path::new(glob.as_str())) == Zone::Project;
        let glob =
            word.loosely().filter(is_likely).map(|it| step.cwd().join(&it)).filter(is_inside);
        let plan =
            || Plan(Touch { site: Site::Here, is_pattern: true, source: None, ..self.clone() });
        // The first stands for the glob itself.
        glob.into_iter().flat_map(|glob| plan().at(step, &glob)).skip(1).collect()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut kept, part| {
        match part {
            Component::ParentDir => drop(kept.pop()),
            _ => kept.push(part),
        }
        kept
    })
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
                    && !crate::names::is_generated(name)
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
