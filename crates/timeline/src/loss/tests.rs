//! The judgement of a loss, on evidence that is simply given.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_guard::unsaved::{GitState, WorkLikelihood};

use super::diff_facts::PathStatus;
use super::{Audience, Evidence, LossKind, PossibleLoss, Quotes, Side, classify};
use crate::change::{Change, Diff};
use crate::entry::File;
use crate::fake::{call, change, file};
use crate::owner::{Author, Base, Layer, Provenance};
use crate::steps::call::Call;
use crate::time::Time;

const PATH: &str = "/p/a";

/// One file, which is untracked work of the user's unless a field says otherwise.
#[derive(Default)]
struct Given {
    /// Each version with the one who wrote it, the earliest first.
    versions: Vec<(Author, String)>,
    in_git: Option<String>,
    after: Option<String>,
    has_copy: bool,
}

impl Given {
    fn by(author: Author, text: &str) -> Self {
        Self::default().then(author, text)
    }

    fn committed(text: &str) -> Self {
        Self { in_git: Some(text.into()), ..Self::default() }
    }

    fn then(mut self, author: Author, text: &str) -> Self {
        self.versions.push((author, text.into()));
        self
    }

    fn becomes(self, text: &str) -> Self {
        Self { after: Some(text.into()), ..self }
    }

    fn before(&self) -> Option<&str> {
        self.versions.last().map(|(_, text)| text.as_str()).or(self.in_git.as_deref())
    }

    fn lost_in(&self, call: &Call) -> Option<(LossKind, Audience)> {
        let diff = Diff::of([change(PATH, self.before(), self.after.as_deref())]);
        classify(&diff, call, &[], self).lost.first().map(|lost| (lost.kind, lost.audience))
    }
}

fn program() -> Call {
    call(2, "A", "make")
}

fn naming() -> Call {
    Call { named: [PATH.into()].into(), ..program() }
}

fn sweep() -> Call {
    Call { is_sweep: true, predicted: [PATH.into()].into(), ..program() }
}

impl Evidence for Given {
    fn bytes(&self, _: &Change, side: Side) -> Option<Vec<u8>> {
        match side {
            Side::Before => self.before().map(Vec::from),
            Side::After => self.after.clone().map(Vec::from),
        }
    }

    fn bytes_of(&self, version: &File) -> Option<Vec<u8>> {
        let mut texts = self.versions.iter().map(|(_, text)| text).chain(&self.in_git);
        texts.find(|text| file(text).file() == Some(version)).cloned().map(Vec::from)
    }

    fn bytes_in_git(&self, _: &Change) -> Option<Vec<u8>> {
        self.in_git.clone().map(Vec::from)
    }

    fn has_lost_rows(&self, _: &Change) -> Option<bool> {
        None
    }

    fn was_committed(&self, _: &Change) -> bool {
        self.versions.is_empty()
    }

    fn is_reverted(&self, _: &Change) -> bool {
        self.after == self.in_git
    }

    fn status(&self, path: &Path) -> PathStatus {
        PathStatus {
            git_state: GitState::Untracked,
            value: Some(WorkLikelihood::Work),
            listed: path.to_owned(),
        }
    }

    fn provenance(&self, _: &Change) -> Rc<Provenance> {
        let base = if self.in_git.is_some() { Base::Saved } else { Base::Nothing };
        let mut layers = Vec::new();
        let mut before = self.in_git.as_ref();
        for (author, text) in &self.versions {
            let old = before.replace(text).and_then(|text| file(text).file().cloned());
            layers.insert(0, Layer { author: *author, before: old });
        }
        Rc::new(Provenance { layers, base, ..Provenance::default() })
    }

    fn neighbours(&self, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn merge_time(&self, _: &Path) -> Option<RangeInclusive<Time>> {
        None
    }

    fn is_late(&self) -> bool {
        false
    }

    fn drop_kept(&self, gone: &mut Vec<PossibleLoss>) -> Vec<PathBuf> {
        gone.retain(|_| !self.has_copy);
        Vec::new()
    }
}

fn text(word: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("{word} number{n} of {word}{n}\n")).collect()
}

#[test]
fn each_way_in_which_work_goes_has_its_name() {
    let saved = text("saved", 80);
    let own = text("plan", 20);
    let edited = || Given::committed(&saved).then(Author::User, &(saved.clone() + &own));
    for (given, kind) in [
        (edited(), LossKind::Deleted),
        (edited().becomes(""), LossKind::Emptied),
        (edited().becomes(&saved), LossKind::Reverted),
        (edited().becomes(&text("other", 100)), LossKind::Replaced),
        (edited().becomes(&(saved.clone() + &text("other", 30))), LossKind::Cut),
    ] {
        assert_eq!(given.lost_in(&program()), Some((kind, Audience::Both)));
    }
}

#[test]
fn who_is_told_depends_on_whose_it_is_and_on_whether_the_call_names_it() {
    use Audience::{Both, Model};
    for (author, lines, told) in [
        (Author::Build, 500, [None, None, None]),
        (Author::Program, 500, [None, Some(Model), None]),
        (Author::Turn, 20, [None, Some(Model), Some(Model)]),
        (Author::Turn, 500, [Some(Model); 3]),
        (Author::Scaffold, 20, [None, Some(Both), Some(Both)]),
        (Author::EarlierProgram, 20, [Some(Both); 3]),
        (Author::EarlierTurn, 1, [Some(Both); 3]),
    ] {
        let given = Given::by(author, &text("plan", lines));
        let audience = |call| given.lost_in(&call).map(|(_, audience)| audience);
        assert_eq!([naming(), sweep(), program()].map(audience), told, "{author:?}");
    }
}

#[test]
fn a_file_is_the_users_for_as_long_as_any_of_their_work_is_in_it() {
    let given = Given::by(Author::User, "mine\n").then(Author::Turn, &text("agent", 50));
    assert_eq!(given.lost_in(&naming()), Some((LossKind::Deleted, Audience::Both)));
}

#[test]
fn what_git_or_another_file_has_is_no_loss() {
    assert_eq!(Given::committed("work\n").lost_in(&program()), None);
    let moved = Given { has_copy: true, ..Given::by(Author::User, "work\n") };
    assert_eq!(moved.lost_in(&program()), None);
}

#[test]
fn one_edit_by_hand_is_missed_among_many_lines_of_others() {
    let delivered = text("agent", 100);
    let given = Given::by(Author::EarlierTurn, &delivered)
        .then(Author::User, &(delivered.clone() + "colour = teal\n"))
        .becomes(&(delivered + &text("feature", 10)));
    assert_eq!(given.lost_in(&naming()), Some((LossKind::Cut, Audience::Both)));
}

#[test]
fn a_value_may_be_edited_but_not_put_back_to_what_git_has() {
    let given = || Given::committed("timeout = 10\n").then(Author::User, "timeout = 30\n");
    assert_eq!(given().becomes("timeout = 60\nretries = 2\n").lost_in(&naming()), None);
    assert!(given().becomes("timeout = 10\nretries = 2\n").lost_in(&naming()).is_some());
}

#[test]
fn an_earlier_turns_file_may_be_reworked_but_not_cut_or_swapped() {
    let delivered = || Given::by(Author::EarlierTurn, &text("page", 40));
    let reworked = text("page", 10) + &text("dark", 35);
    assert_eq!(delivered().becomes(&reworked).lost_in(&naming()), None);
    for other in [text("page", 10), text("report", 40)] {
        assert!(delivered().becomes(&other).lost_in(&naming()).is_some());
    }
}

#[test]
fn an_edit_that_names_what_it_replaces_loses_nothing_unawares() {
    let given = Given::by(Author::User, &(text("debug", 20) + "kept\n")).becomes("kept\n");
    assert!(given.lost_in(&naming()).is_some());
    assert_eq!(given.lost_in(&Call { exact_edits: [PATH.into()].into(), ..naming() }), None);
    assert_eq!(given.lost_in(&Call { quotes: Quotes::of("", "/debug/d"), ..naming() }), None);
}
