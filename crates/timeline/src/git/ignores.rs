//! Which paths git ignored, from the ignore files as they were.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_base::files;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::view::{Checkout, View};
use crate::change::Change;
use crate::entry::Entry;

/// The files that git ignores, and does not track all the same.
pub struct Ignored<'a> {
    view: View<'a>,
    ignores: Ignores,
}

impl<'a> Ignored<'a> {
    pub(crate) fn in_view(view: View<'a>) -> Self {
        Self { view, ignores: Ignores::default() }
    }

    /// Whether the change is to one of them.
    pub fn has(&self, change: &Change) -> bool {
        let Some(checkout) = self.view.checkout_of(&change.path) else { return false };
        // A pattern such as `dist/` shows only in what the folder holds.
        let probe =
            if change.is_of_folder() { change.path.join("\0") } else { change.path.clone() };
        self.ignores.ignored_part(&self.view, &checkout, &probe).is_some()
            && !self.view.tracks(&checkout, &change.path)
    }

    /// Whether it is to one that a build or a program has most likely written, such as a log.
    pub fn is_output(&self, change: &Change) -> bool {
        let mut files = change.entries().filter_map(Entry::file);
        files.any(|file| file.is_output()) && self.has(change)
    }
}

#[derive(Default)]
pub(crate) struct Ignores {
    /// By the file that holds the patterns.
    files: RefCell<BTreeMap<PathBuf, Rc<Gitignore>>>,
    global: OnceCell<Gitignore>,
}

impl Ignores {
    /// The outermost of the file at `path` and its folders that git ignores.
    pub(crate) fn ignored_part(
        &self,
        view: &View,
        checkout: &Checkout,
        path: &Path,
    ) -> Option<PathBuf> {
        let mut parts: Vec<&Path> =
            path.ancestors().take_while(|above| *above != checkout.top).collect();
        parts.reverse();
        let ignored =
            parts.into_iter().find(|part| self.is_ignored(view, checkout, part, *part != path));
        ignored.map(Path::to_owned)
    }

    /// The nearest ignore file with a pattern that matches decides.
    fn is_ignored(&self, view: &View, checkout: &Checkout, path: &Path, is_folder: bool) -> bool {
        let top = checkout.top.as_path();
        let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let own = folders.map(|folder| (folder, folder.join(".gitignore")));
        for (folder, file) in own.chain([(top, checkout.common_dir.join("info/exclude"))]) {
            let patterns = self.patterns(view, &file);
            let answer = patterns.matched(path.strip_prefix(folder).unwrap_or(path), is_folder);
            if !answer.is_none() {
                return answer.is_ignore();
            }
        }
        let global = self.global.get_or_init(|| Gitignore::global().0);
        global.matched(path.strip_prefix(top).unwrap_or(path), is_folder).is_ignore()
    }

    fn patterns(&self, view: &View, file: &Path) -> Rc<Gitignore> {
        let mut files = self.files.borrow_mut();
        files.entry(file.to_owned()).or_insert_with(|| Rc::new(read_patterns(view, file))).clone()
    }
}

/// A file that is missing ignores nothing.
fn read_patterns(view: &View, file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in files::decode(&view.read_or_empty(file)).lines() {
        // Git also passes over a pattern that makes no sense.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
