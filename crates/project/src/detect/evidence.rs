//! What a package's folder, and those above it, show: file names, dependencies and scripts.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_base::files::{FileError, entries_in};

use super::manifest::Declared;
use crate::toolchains::{Reader, Sign, Tool, Toolchain, is_named};

/// All that shows which tools one package uses.
pub(super) struct Evidence {
    /// The package's folder.
    pub(super) folder: PathBuf,
    /// From the folder that the search started in up to the root.
    levels: Vec<Rc<Level>>,
    /// The index of the package's own level.
    own: usize,
    has_manifest: bool,
    /// The package's manifests that could not be read.
    pub(super) unread: Vec<FileError>,
}

/// One folder's evidence.
struct Level {
    folder: PathBuf,
    files: Vec<String>,
    declared: Declared,
    /// By glob: whether a file has such a name. Thousands of packages may ask one parent.
    has_file: RefCell<BTreeMap<&'static str, bool>>,
}

/// The folders that have been read, by language.
#[derive(Default)]
pub(super) struct Levels(BTreeMap<(&'static str, PathBuf), Rc<Level>>);

/// The names of a folder's entries, or none if it cannot be read.
pub(super) fn names_in(folder: &Path) -> Vec<String> {
    entries_in(folder).filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

impl Evidence {
    /// `start` is `folder` or lies below it: a linter's config may be nearer to a file than its manifest.
    pub(super) fn gather(toolchain: &Toolchain, root: &Path, folder: &Path, start: &Path) -> Self {
        Self::gather_with(&mut Levels::default(), toolchain, root, folder, start)
    }

    /// The same, without reading again the folders above that are `known`.
    pub(super) fn gather_with(
        known: &mut Levels,
        toolchain: &Toolchain,
        root: &Path,
        folder: &Path,
        start: &Path,
    ) -> Self {
        let mut evidence = Self {
            folder: folder.to_owned(),
            levels: Vec::new(),
            own: 0,
            has_manifest: false,
            unread: Vec::new(),
        };
        let is_inside = |above: &&Path| above.starts_with(root) || above.starts_with(folder);
        for above in start.ancestors().take_while(is_inside) {
            let key = (toolchain.language, above.to_owned());
            if above != folder
                && let Some(level) = known.0.get(&key)
            {
                evidence.levels.push(level.clone());
                continue;
            }
            let (level, unread) = Level::read(toolchain, above);
            if above == folder {
                evidence.own = evidence.levels.len();
                evidence.unread = unread;
                evidence.has_manifest = level.files.iter().any(|name| toolchain.is_manifest(name));
            }
            evidence.levels.push(known.0.entry(key).or_insert(Rc::new(level)).clone());
        }
        evidence
    }

    /// The text of the package's own script of this name.
    pub(super) fn script(&self, name: &str) -> Option<&str> {
        self.levels[self.own].declared.scripts.get(name).map(String::as_str)
    }

    /// Whether the package's own folder shows the sign.
    pub(super) fn shows(&self, sign: Sign) -> bool {
        self.levels[self.own].shows(sign)
    }

    /// The first tool that the package's own folder shows.
    pub(super) fn own_tool<'t>(&self, tools: &'t [Tool]) -> Option<&'t Tool> {
        self.levels[self.own].first(tools)
    }

    /// The first tool of the nearest folder that shows any, so that a workspace's root speaks for
    /// a package that shows none. Failing that, the table's fallback.
    pub(super) fn nearest_tool<'t>(&self, tools: &'t [Tool]) -> Option<&'t Tool> {
        let is_fallback = |tool: &&Tool| self.has_manifest && tool.signs.contains(&Sign::Fallback);
        let shown = self.levels.iter().find_map(|level| level.first(tools));
        shown.or_else(|| tools.iter().find(is_fallback))
    }

    /// The first tool that the package's script of this name runs.
    pub(super) fn tool_in_script<'t>(&self, tools: &'t [Tool], name: &str) -> Option<&'t Tool> {
        let script = self.script(name)?;
        // `"test": "npm run test:unit"` names its tool one step further.
        let called = script.split(' ').filter_map(|word| self.script(word));
        let mut text = " ".to_owned();
        for part in [script].into_iter().chain(called) {
            text += &part.replace(['/', ';', '"'], " ");
            text.push(' ');
        }
        let mentions = |words: &str| text.contains(&format!(" {words} "));
        tools.iter().find(|tool| {
            mentions(tool.name)
                || tool
                    .signs
                    .iter()
                    .any(|sign| matches!(sign, Sign::Script(words) if mentions(words)))
        })
    }

    /// The package's folder, then those above it up to the root.
    pub(super) fn folders_upwards(&self) -> impl Iterator<Item = &Path> {
        self.levels[self.own..].iter().map(|level| level.folder.as_path())
    }

    /// How many folders up the nearest file of this name lies.
    pub(super) fn levels_up_to(&self, name: &str) -> Option<usize> {
        self.levels[self.own..].iter().position(|level| level.files.iter().any(|file| file == name))
    }
}

impl Level {
    /// The folder's evidence, and the manifests in it that could not be read.
    fn read(toolchain: &Toolchain, folder: &Path) -> (Self, Vec<FileError>) {
        let files = names_in(folder);
        let mut declared = Declared::default();
        let mut unread = Vec::new();
        for (path, reader) in manifests(toolchain, folder, &files) {
            if let Err(error) = declared.read(&path, reader) {
                unread.push(error);
            }
        }
        (Self { folder: folder.to_owned(), files, declared, has_file: RefCell::default() }, unread)
    }

    fn first<'t>(&self, tools: &'t [Tool]) -> Option<&'t Tool> {
        tools.iter().find(|tool| tool.signs.iter().any(|sign| self.shows(*sign)))
    }

    fn shows(&self, sign: Sign) -> bool {
        let declared = &self.declared;
        match sign {
            Sign::Name(glob) if glob.contains('*') => {
                declared.names.iter().any(|name| is_named(glob, name))
            }
            Sign::Name(name) => declared.names.contains(name),
            Sign::Section(tool) => declared.sections.contains(tool),
            Sign::PackageManager(name) => declared.package_manager.as_deref() == Some(name),
            Sign::File(glob) => {
                let search = || self.files.iter().any(|name| is_named(glob, name));
                *self.has_file.borrow_mut().entry(glob).or_insert_with(search)
            }
            Sign::Subpath(path) => self.folder.join(path).exists(),
            // These are about the package, not about one folder.
            Sign::Script(_) | Sign::Fallback => false,
        }
    }
}

/// The manifests among the `files` of `folder`, and the lists in its folders of requirements.
fn manifests(toolchain: &Toolchain, folder: &Path, files: &[String]) -> Vec<(PathBuf, Reader)> {
    let mut manifests = Vec::new();
    for name in files {
        if let Some(reader) = toolchain.reader_for(name) {
            manifests.push((folder.join(name), reader));
        }
    }
    for lists in files.iter().filter(|name| toolchain.requirement_folders.contains(&name.as_str()))
    {
        let lists = folder.join(lists);
        for name in names_in(&lists) {
            if [".txt", ".in", ".pip"].iter().any(|end| name.ends_with(end)) {
                let reader = toolchain.reader_for(&name).unwrap_or(Reader::Requirements);
                manifests.push((lists.join(name), reader));
            }
        }
    }
    manifests
}
