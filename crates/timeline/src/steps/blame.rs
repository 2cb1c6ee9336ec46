//! Which of the open calls may have made a change.
//!
//! A call's roots were scanned before it began. So whatever a later scan finds there, whichever
//! hook makes it, has happened while the call was open.

use std::path::{Path, PathBuf};

use harnesskit_effects::Purpose;
use harnesskit_project::detect;

use super::call::{Call, Phase};
use super::step::StepKind;
use crate::change::{Blame, Change};
use crate::database;
use crate::entry::Rank;
use crate::time::Time;

/// The calls that may have made a change, and how sure it is that the first of them did.
#[derive(Debug, PartialEq)]
pub(crate) struct Suspects {
    /// The times of their steps, the likeliest first. Empty if no call can have made it.
    pub(crate) steps: Vec<Time>,
    pub(crate) blame: Blame,
}

/// `root` is where the change was found, and `ending` the call whose end has caused the scan.
pub(crate) fn suspects(
    change: &Change,
    root: &Path,
    open: &[Call],
    ending: Option<Time>,
) -> Suspects {
    let paths = database::members_of(&change.path);
    let mut calls: Vec<&Call> = open
        .iter()
        .filter(|call| could_change(call, root, &paths) || made_unseen(call, root, change))
        .collect();
    calls.sort_by_key(|call| {
        let is_ending = Some(call.step.time) == ending;
        std::cmp::Reverse((is_ending, call.phase == Phase::Running, call.step.time))
    });
    let mut blame = keep_likeliest(&mut calls, change, root, &paths);
    if let Some(first) = calls.first().copied() {
        // A server that the agent has left running must not put each of its calls in doubt.
        if first.phase == Phase::Running {
            calls.retain(|call| {
                call.phase != Phase::Background || !call.step.has_same_agent(&first.step)
            });
        }
        let is_shared = calls.iter().any(|call| !call.step.has_same_agent(&first.step));
        if is_shared || (blame == Blame::Sole && may_be_the_users(change, first)) {
            blame = Blame::Likely;
        }
    }
    Suspects { steps: calls.iter().map(|call| call.step.time).collect(), blame }
}

fn could_change(call: &Call, root: &Path, paths: &[PathBuf]) -> bool {
    call.is_active()
        && call.all_roots().any(|own| own == root)
        && paths.iter().any(|path| call.can_change(path))
}

/// Whether the change dates from before the call's last scan, which would not have seen it.
fn made_unseen(call: &Call, root: &Path, change: &Change) -> bool {
    call.may_have_missed(root, change)
        && change.new_file().is_some_and(|file| file.stat.changed <= call.scanned)
}

/// Keeps the calls that come closest to naming one of `paths`, and says how close that is.
fn keep_likeliest(
    calls: &mut Vec<&Call>,
    change: &Change,
    root: &Path,
    paths: &[PathBuf],
) -> Blame {
    // No call begins during a bisect, so the only other one is that which has started it.
    narrow(calls, |call| call.step.kind == StepKind::Bisect);
    if narrow(calls, |call| {
        call.phase == Phase::Running && paths.iter().any(|path| call.names(path))
    }) {
        return if calls[0].captured.contains(&change.path) { Blame::Swept } else { Blame::Named };
    }
    if narrow(calls, |call| {
        call.phase == Phase::Running && paths.iter().any(|path| call.aims_at(path))
    }) {
        return Blame::Swept;
    }
    narrow(calls, |call| call.roots.iter().any(|own| own == root));
    if change.is_metadata {
        narrow(calls, |call| call.step.says("git"));
    }
    Blame::Sole
}

/// Keeps the calls that `is_likelier` accepts, if there are any, and says whether there are.
fn narrow(calls: &mut Vec<&Call>, is_likelier: impl Fn(&Call) -> bool) -> bool {
    let has_any = calls.iter().any(|call| is_likelier(call));
    if has_any {
        calls.retain(|call| is_likelier(call));
    }
    has_any
}

fn may_be_the_users(change: &Change, call: &Call) -> bool {
    let written = change.new_file().map(|file| file.stat.changed);
    call.phase == Phase::Background
        || call.is_unsure
        || (call.step.purpose == Purpose::Tests && is_hand_made(change))
        || written.zip(call.ran_since).is_some_and(|(written, start)| written < start)
}

/// Whether the change leaves source or a document, which no test run writes.
fn is_hand_made(change: &Change) -> bool {
    let is_source = change.new_file().is_some_and(|file| file.rank <= Rank::Committed)
        && (detect::is_source(&change.path)
            || change.path.extension().is_some_and(|extension| extension == "md"));
    // A report on coverage brings its own scripts.
    let may_be_report = change.before.is_none()
        && change.path.extension().is_some_and(|extension| extension == "js");
    is_source && !may_be_report && !change.is_metadata
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entry::Entry;
    use crate::fake::{call, change};
    use crate::steps::call::Reach;

    fn blamed(path: &str, open: &[Call]) -> (Vec<i64>, Blame) {
        let found = suspects(&change(path, Some("1"), Some("2")), Path::new("/p"), open, None);
        (found.steps.iter().map(|time| time.0).collect(), found.blame)
    }

    fn removing(time: i64, session: &str, path: &str) -> Call {
        let named: std::collections::BTreeSet<_> = [path.into()].into();
        Call { reach: Reach::Within(named.clone()), named, ..call(time, session, "rm") }
    }

    #[test]
    fn a_change_while_no_call_is_open_is_nobodys() {
        let dormant = Call { phase: Phase::Dormant, ..call(1, "A", "make") };
        let elsewhere = Call { roots: vec!["/other".into()], ..call(2, "B", "make") };
        assert_eq!(blamed("/p/a", &[dormant, elsewhere]).0, [0; 0]);
    }

    #[test]
    fn a_call_that_is_understood_changes_only_what_it_names() {
        let open = [removing(1, "A", "/p/notes.md")];
        assert_eq!(blamed("/p/notes.md", &open), (vec![1], Blame::Named));
        assert_eq!(blamed("/p/a.py", &open).0, [0; 0]);
    }

    #[test]
    fn a_call_that_names_a_path_clears_the_others() {
        let open = [removing(1, "A", "/p/notes"), call(2, "B", "make")];
        assert_eq!(blamed("/p/notes/plan.md", &open), (vec![1], Blame::Swept));
        assert_eq!(blamed("/p/a.py", &open), (vec![2], Blame::Sole));
    }

    #[test]
    fn all_calls_that_could_have_made_it_get_it_and_the_one_that_ends_comes_first() {
        let open = [call(1, "A", "make"), call(2, "B", "make")];
        assert_eq!(blamed("/p/a", &open), (vec![2, 1], Blame::Likely));
        let found =
            suspects(&change("/p/a", Some("1"), None), Path::new("/p"), &open, Some(Time(1)));
        assert_eq!(found.steps, [Time(1), Time(2)]);
    }

    #[test]
    fn a_job_shares_its_time_with_the_user_but_not_with_its_agents_calls() {
        let job = Call { phase: Phase::Background, ..call(1, "A", "serve") };
        assert_eq!(blamed("/p/a", std::slice::from_ref(&job)), (vec![1], Blame::Likely));
        assert_eq!(blamed("/p/a", &[job, call(2, "A", "make")]), (vec![2], Blame::Sole));
    }

    #[test]
    fn an_edit_made_while_a_call_waited_for_approval_is_unsure() {
        let waited = Call { ran_since: Some(Time(100)), ..call(1, "A", "make") };
        assert_eq!(blamed("/p/a", &[waited]).1, Blame::Likely);
    }

    #[test]
    fn a_call_that_has_ended_gets_the_edits_of_committed_files_from_its_time() {
        let ended = [Call {
            phase: Phase::Ended,
            unswept: vec!["/p".into()],
            scanned: Time(50),
            ..call(1, "A", "make")
        }];
        let steps_of_edit_at = |time: i64| {
            let mut edit = change("/p/a", Some("1"), Some("2"));
            if let (Some(Entry::File(old)), Some(Entry::File(new))) =
                (&mut edit.before, &mut edit.after)
            {
                old.rank = Rank::Committed;
                new.stat.changed = Time(time);
            }
            suspects(&edit, Path::new("/p"), &ended, None).steps
        };
        assert_eq!([steps_of_edit_at(50), steps_of_edit_at(51)], [vec![Time(1)], vec![]]);
    }

    #[test]
    fn the_session_at_home_in_a_worktree_comes_before_the_one_around_it() {
        let outer = Call {
            roots: vec!["/".into()],
            nested_roots: vec!["/p".into()],
            ..call(2, "B", "make")
        };
        assert_eq!(blamed("/p/a", &[call(1, "A", "make"), outer.clone()]), (vec![1], Blame::Sole));
        assert_eq!(blamed("/p/a", &[outer]).0, [2]);
    }
}
