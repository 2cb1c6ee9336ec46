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
    Name(Glob),
    Path(Glob),
    Folder,
    File,
    Link,
    /// Stands for a listing that may or may not hold hidden files.
    Visible,
    Prune,
    Act,
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

#[derive(Debug)]
struct Glob {
    pattern: String,
    ignores_case: bool,
}

impl Glob {
    fn matches(&self, text: &str) -> bool {
        if self.ignores_case {
            patterns::matches(&self.pattern.to_lowercase(), &text.to_lowercase())
        } else {
            patterns::matches(&self.pattern, text)
        }
    }
}

/// What the answer is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Symlinks count for nothing, and hidden files only where they are surely listed.
    Verdict,
    /// A snapshot had better hold too much. `is_link` is about the file in question.
    Snapshot { is_link: bool },
}

/// The evaluation of the expression on one file or folder.
struct Visit<'a> {
    /// As `find` would print it.
    path: &'a str,
    is_folder: bool,
    mode: Mode,
    /// An action such as `-delete` may have run on it.
    acted: bool,
    /// `find` surely does not enter it.
    pruned: bool,
}

/// A parsed `find` expression, for one starting point.
#[derive(Debug)]
pub struct Find {
    /// The starting point as typed, which `-path` sees.
    root: String,
    test: Test,
    min_depth: usize,
    max_depth: usize,
    names: Vec<String>,
    is_by_age: bool,
}

impl Find {
    /// Reads the words of `find` that follow its starting points.
    pub(super) fn parse(root: &Word, words: &[Word]) -> Self {
        let mut parser = Parser {
            words,
            min_depth: 0,
            max_depth: usize::MAX,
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
        let Parser { min_depth, max_depth, names, .. } = parser;
        Self { root, test, min_depth, max_depth, names, is_by_age }
    }

    /// Whether it picks files by their age, as a tidy-up does.
    pub fn is_by_age(&self) -> bool {
        self.is_by_age
    }

    /// The name patterns that it looks for, in lower case.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether it selects the file at `path`, or with `recursive` a folder above it.
    pub(super) fn reaches(&self, root: &Path, path: &Path, recursive: bool, mode: Mode) -> bool {
        let Ok(inside) = path.strip_prefix(root) else { return false };
        let last = inside.iter().count();
        let mut spelt = self.root.clone();
        let mut parts = inside.iter();
        for depth in 0..=last.min(self.max_depth) {
            if depth > 0
                && let Some(part) = parts.next()
            {
                spelt = format!("{spelt}/{}", part.to_string_lossy());
            }
            if depth < self.min_depth {
                continue;
            }
            let mut visit =
                Visit { path: &spelt, is_folder: depth < last, mode, acted: false, pruned: false };
            self.test.holds(&mut visit, true);
            // `rm -r .` is refused, so selecting the starting point `.` removes nothing.
            if visit.acted && (depth == last || (recursive && spelt != ".")) {
                return true;
            }
            if visit.pruned {
                break;
            }
        }
        false
    }
}

impl Test {
    /// `None` if only the file itself could tell. `is_reached` says that `find` surely gets here.
    fn holds(&self, visit: &mut Visit, is_reached: bool) -> Option<bool> {
        let path = visit.path;
        Some(match self {
            Self::Maybe => return None,
            Self::Always => true,
            Self::Never => false,
            Self::Name(glob) => glob.matches(path.rsplit('/').next().unwrap_or(path)),
            Self::Path(glob) => glob.matches(path),
            Self::Folder => visit.is_folder,
            Self::File => !visit.is_folder,
            Self::Link => !visit.is_folder && visit.mode == Mode::Snapshot { is_link: true },
            Self::Visible => match visit.mode {
                Mode::Verdict => !path.contains("/."),
                Mode::Snapshot { .. } => !path.contains("/.git/"),
            },
            Self::Prune => {
                visit.pruned |= is_reached;
                true
            }
            Self::Act => {
                visit.acted = true;
                true
            }
            Self::Not(test) => !test.holds(visit, is_reached)?,
            Self::All(tests) | Self::Any(tests) => {
                // The result at which the evaluation short-circuits.
                let decisive = matches!(self, Self::Any(_));
                let mut is_sure = true;
                for test in tests {
                    match test.holds(visit, is_reached && is_sure) {
                        Some(result) if result == decisive => return Some(decisive),
                        Some(_) => {}
                        None => is_sure = false,
                    }
                }
                if !is_sure {
                    return None;
                }
                !decisive
            }
        })
    }
}

struct Parser<'a> {
    words: &'a [Word],
    min_depth: usize,
    max_depth: usize,
    names: Vec<String>,
    /// The expression has an action. Without one, `find` prints all that it selects.
    acts: bool,
    negated: bool,
}

impl<'a> Parser<'a> {
    /// The next word, which is empty at the end.
    fn next(&mut self) -> &'a str {
        self.words.split_off_first().map_or("", Word::as_str)
    }

    /// The branches between `-o`, up to a closing bracket.
    fn any(&mut self, depth: usize) -> Test {
        let mut branches = Vec::new();
        loop {
            let mut tests = Vec::new();
            let names_before = self.names.len();
            while self.words.first().is_some_and(|word| !listed("-o -or , )", word.as_str())) {
                tests.push(self.one(depth));
            }
            // `-name x -prune -o …` names what is left out.
            if matches!(tests.last(), Some(Test::Prune)) {
                self.names.truncate(names_before);
            }
            branches.push(Test::All(tests));
            if self.next() == ")" || self.words.is_empty() {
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
                if !self.negated {
                    self.names.push(name.to_lowercase());
                }
                Test::Name(Glob { pattern: name.into(), ignores_case: test == "-iname" })
            }
            test @ ("-path" | "-ipath" | "-wholename") => {
                Test::Path(Glob { pattern: self.next().into(), ignores_case: test == "-ipath" })
            }
            test @ ("-regex" | "-iregex") => match glob_for_regex(&format!("^{}$", self.next())) {
                Some(pattern) => Test::Path(Glob { pattern, ignores_case: test == "-iregex" }),
                None => Test::Maybe,
            },
            VISIBLE => Test::Visible,
            "-type" => match self.next() {
                "d" => Test::Folder,
                "f" => Test::File,
                kind if kind.contains(['d', 'f']) => Test::Maybe,
                "l" => Test::Link,
                _ => Test::Never,
            },
            "-empty" | "-false" | "-xtype" => Test::Never,
            "-prune" => Test::Prune,
            "-mindepth" => {
                self.min_depth = self.next().parse().unwrap_or(self.min_depth);
                Test::Always
            }
            "-maxdepth" => {
                self.max_depth = self.next().parse().unwrap_or(self.max_depth);
                Test::Always
            }
            "-depth" | "-xdev" | "-mount" | "-true" | "-a" | "-and" => Test::Always,
            "-delete" | "-print" | "-print0" => {
                self.acts = true;
                Test::Act
            }
            "-exec" | "-execdir" | "-ok" => {
                // The command is a step of its own, and is skipped here.
                while !self.words.is_empty() && !listed("; +", self.next()) {}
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
