//! Words for what an undo leaves as it is, or cannot know of.

use std::collections::BTreeMap;

use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::{Caveat, Staying};

/// An undo's caveats, with one line for each reason.
#[derive(Default)]
pub(super) struct Caveats {
    /// What the checkpoint did not cover.
    pub(super) uncovered: Vec<String>,
    /// What the undo leaves on purpose.
    pub(super) left: Vec<String>,
}

/// Why a path is not restored, in the order in which the lines come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NotSaved,
    Unwatched,
    Unstaged,
    Unsure,
    Deleted,
    Changed,
    Moved,
    NoCopy,
    Repository,
}

impl Caveats {
    pub(super) fn of(project: &Project, all: &[Caveat]) -> Self {
        let mut caveats = Self::default();
        let mut names: BTreeMap<Reason, Vec<String>> = BTreeMap::new();
        for caveat in all {
            let (reason, path) = match caveat {
                Caveat::NotSaved(path, _) => (Reason::NotSaved, path),
                Caveat::Unwatched(path) => (Reason::Unwatched, path),
                Caveat::Unstaged(path) => (Reason::Unstaged, path),
                Caveat::Unsure(path) => (Reason::Unsure, path),
                Caveat::Deleted(path) => (Reason::Deleted, path),
                Caveat::Stays(path, Staying::Changed) => (Reason::Changed, path),
                Caveat::Stays(path, Staying::Moved) => (Reason::Moved, path),
                Caveat::Stays(path, Staying::NoCopy) => (Reason::NoCopy, path),
                Caveat::Stays(path, Staying::Repository) => (Reason::Repository, path),
                Caveat::AfterLastCall => {
                    caveats.uncovered.push("what was changed after the last call".into());
                    continue;
                }
                Caveat::Noted(text) => {
                    caveats.uncovered.push(text.clone());
                    continue;
                }
            };
            names.entry(reason).or_default().push(project.name(path));
        }
        for (reason, names) in names {
            let line = format!("{} ({})", text::few(&names), reason.words());
            match reason {
                Reason::NotSaved | Reason::Unwatched => caveats.uncovered.push(line),
                _ => caveats.left.push(line),
            }
        }
        caveats
    }
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Self::NotSaved => "excluded, or output for which there was no room",
            Self::Unwatched => "too many files, so see for yourself whether any are gone",
            Self::Unstaged => {
                "what was staged for that is not staged again; `--list --path` shows it"
            }
            Self::Unsure => {
                "you or another agent may have made that change; `--path` takes it back"
            }
            Self::Deleted => "that has been deleted since; `--path` brings back its older version",
            Self::Changed => "a call made that, but it has changed since",
            Self::Moved => "a call made that, but it has been moved there since",
            Self::NoCopy => "a call made that, but there is no copy of it",
            Self::Repository => "a call made that, but it is a repository",
        }
    }
}
