//! Which paths a `find` expression selects. It is tested on the few files at risk, so that no
//! tree has to be walked.

use std::path::Path;

use harnesskit_base::patterns;
use harnesskit_shell::{Word, glob_for_regex, listed};

/// Brackets and `!` past this depth are taken to select everything.
const MAX_DEPTH: usize = 32;
const TESTS_WITH_VALUE: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -perm \
    -user -group -regextype -links -inum -samefile -lname";

/// A test of our own, for a listing that is read as a `find`.
pub(super) const VISIBLE: &str = "-visible";

#[derive(Debug)]
enum Test {
    /// One that we cannot evaluate, such as `-mtime`: it may hold, and so may its opposite.
    Maybe,
    /// An option, such as `-depth`.
    Always,
    /// Holds only for what has no content to lose.
    Never,
    /// A glob, and whether it ignores letter case.
    Name(String, bool),
    Path(String, bool),
    Folder(bool),
    Link,
    /// Stands for a listing that may or may not hold hidden files.
    Visible,
    Prune,
    Act,
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

#[derive(Default)]
struct Outcome {
    /// Set for a snapshot, which had better hold too much: whether the file is a symlink.
    saves: Option<bool>,
    acted: bool,
    pruned: bool,
}

#[derive(Debug)]
pub struct Find {
    /// The starting point as typed, which `-path` sees.
    root: String,
    test: Test,
    depths: (usize, usize),
    names: Vec<String>,
    is_by_age: bool,
}

impl Find {
    /// Reads the words of `find` that follow its starting points.
    pub(super) fn parse(root: &Word, words: &[Word]) -> Self {
        let mut parser = Parser {
            words,
            depths: (0, usize::MAX),
            names: Vec::new(),
            acts: false,
            negated: false,
        };
        let test = parser.any(0);
        let test = if parser.acts { test } else { Test::All(vec![test, Test::Act]) };
        let root = root.as_str().trim_end_matches('/').to_owned();
        let is_by_age = words.iter().any(|word| {
            listed("-mtime -mmin -atime -amin -ctime -cmin -newer -newermt", word.as_str())
        });
        Self { root, test, depths: parser.depths, names: parser.names, is_by_age }
    }

    /// Whether it picks files by their age, as a tidy-up does.
    pub fn is_by_age(&self) -> bool {
        self.is_by_age
    }

    /// The name patterns that it looks for, in lower case.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether it selects the file at `path`, or with `recursive` a folder above it. For a
    /// snapshot, `saves` says whether that file is a symlink.
    pub(super) fn reaches(
        &self,
        root: &Path,
        path: &Path,
        recursive: bool,
        saves: Option<bool>,
    ) -> bool {
        let Ok(inside) = path.strip_prefix(root) else { return false };
        let last = inside.iter().count();
        let mut spelt = self.root.clone();
        let mut parts = inside.iter();
        for depth in 0..=last.min(self.depths.1) {
            if depth > 0 {
                spelt = format!("{spelt}/{}", parts.next().unwrap_or_default().to_string_lossy());
            }
            let mut outcome = Outcome { saves, ..Outcome::default() };
            if depth >= self.depths.0 {
                self.test.holds(&spelt, depth < last, true, &mut outcome);
            }
            // `rm -r .` is refused, so selecting the starting point `.` removes nothing.
            if outcome.acted && (depth == last || (recursive && spelt != ".")) {
                return true;
            }
            if outcome.pruned {
                break;
            }
        }
        false
    }
}

impl Test {
    /// `None` if only the file itself could tell. `is_reached` says that `find` surely gets here.
    fn holds(
        &self,
        path: &str,
        is_folder: bool,
        is_reached: bool,
        outcome: &mut Outcome,
    ) -> Option<bool> {
        Some(match self {
            Self::Maybe => return None,
            Self::Always => true,
            Self::Never => false,
            Self::Name(glob, folds) => {
                matches(glob, path.rsplit('/').next().unwrap_or(path), *folds)
            }
            Self::Path(glob, folds) => matches(glob, path, *folds),
            Self::Link => !is_folder && outcome.saves == Some(true),
            Self::Visible => !path.contains(if outcome.saves.is_some() { "/.git/" } else { "/." }),
            Self::Folder(wanted) => is_folder == *wanted,
            Self::Prune => {
                outcome.pruned |= is_reached;
                true
            }
            Self::Act => {
                outcome.acted = true;
                true
            }
            Self::Not(test) => !test.holds(path, is_folder, is_reached, outcome)?,
            Self::All(tests) | Self::Any(tests) => {
                let (decisive, mut is_sure) = (matches!(self, Self::Any(_)), true);
                for test in tests {
                    match test.holds(path, is_folder, is_reached && is_sure, outcome) {
                        Some(result) if result == decisive => return Some(decisive),
                        result => is_sure &= result.is_some(),
                    }
                }
                is_sure.then_some(!decisive)?
            }
        })
    }
}

fn matches(glob: &str, text: &str, folds: bool) -> bool {
    if folds {
        patterns::matches(&glob.to_lowercase(), &text.to_lowercase())
    } else {
        patterns::matches(glob, text)
    }
}

struct Parser<'a> {
    words: &'a [Word],
    depths: (usize, usize),
    names: Vec<String>,
    acts: bool,
    negated: bool,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> &'a str {
        let word = self.words.first().map_or("", Word::as_str);
        self.words = self.words.get(1..).unwrap_or_default();
        word
    }

    fn any(&mut self, depth: usize) -> Test {
        let mut branches = Vec::new();
        loop {
            let (mut tests, names) = (Vec::new(), self.names.len());
            while self.words.first().is_some_and(|word| !listed("-o -or , )", word.as_str())) {
                tests.push(self.one(depth));
            }
            // `-name x -prune -o …` names what is left out.
            if matches!(tests.last(), Some(Test::Prune)) {
                self.names.truncate(names);
            }
            branches.push(Test::All(tests));
            if listed(")", self.next()) || self.words.is_empty() {
                return Test::Any(branches);
            }
        }
    }

    fn one(&mut self, depth: usize) -> Test {
        match self.next() {
            "(" if depth < MAX_DEPTH => self.any(depth + 1),
            "!" | "-not" if depth < MAX_DEPTH => {
                self.negated = !self.negated;
                let test = self.one(depth + 1);
                self.negated = !self.negated;
                Test::Not(Box::new(test))
            }
            test @ ("-name" | "-iname") => {
                let name = self.next();
                self.names.extend((!self.negated).then(|| name.to_lowercase()));
                Test::Name(name.into(), test == "-iname")
            }
            test @ ("-path" | "-ipath" | "-wholename") => {
                Test::Path(self.next().into(), test == "-ipath")
            }
            test @ ("-regex" | "-iregex") => {
                let glob = glob_for_regex(&format!("^{}$", self.next()));
                glob.map_or(Test::Maybe, |glob| Test::Path(glob, test == "-iregex"))
            }
            VISIBLE => Test::Visible,
            "-type" => match self.next() {
                kind @ ("d" | "f") => Test::Folder(kind == "d"),
                kind if kind.contains(['d', 'f']) => Test::Maybe,
                "l" => Test::Link,
                _ => Test::Never,
            },
            "-empty" | "-false" | "-xtype" => Test::Never,
            "-prune" => Test::Prune,
            limit @ ("-mindepth" | "-maxdepth") => {
                let bound =
                    if limit == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 };
                *bound = self
                    .words
                    .first()
                    .and_then(|word| word.as_str().parse().ok())
                    .unwrap_or(*bound);
                self.next();
                Test::Always
            }
            "-depth" | "-xdev" | "-mount" | "-true" | "-a" | "-and" => Test::Always,
            action @ ("-delete" | "-print" | "-print0" | "-exec" | "-execdir" | "-ok") => {
                let takes_command = !listed("-delete -print -print0", action);
                while takes_command && !self.words.is_empty() && !listed("; +", self.next()) {}
                self.acts = true;
                Test::Act
            }
            other => {
                if listed(TESTS_WITH_VALUE, other) {
                    self.next();
                }
                Test::Maybe
            }
        }
    }
}
