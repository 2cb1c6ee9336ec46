//! What the background keeps and clears away, in a store whose steps are days old.

use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::work_in_background;
use crate::change::Change;
use crate::entry::{Content, Entry, File, Stat};
use crate::limits::Limits;
use crate::steps::step::{Delta, Step};
use crate::store::{Access, Key};
use crate::time::{DAY, Time};
use crate::timeline::Timeline;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Deletion {
    Loss,
    Routine,
    /// An earlier release has left such versions.
    WithNoStep,
}

fn open(folder: &TempDir) -> Timeline {
    Timeline::open_as(folder.path(), folder.path(), Access::Write, Duration::ZERO).unwrap()
}

/// One that keeps losses for 14 days.
fn timeline_of(folder: &TempDir, store_bytes: u64) -> Timeline {
    let mut timeline = open(folder);
    timeline.set_limits(Limits { kept_for: DAY * 14, store_bytes, ..Limits::default() });
    timeline
}

/// Records that a file of 100 KB was deleted, and returns the key of its copy.
fn record(timeline: &mut Timeline, deletion: Deletion, days_ago: u32) -> Key {
    let time = Time::now() - DAY * days_ago;
    // These do not compress.
    let blocks = (0..3125).flat_map(|n| Sha256::digest(format!("{time:?}{n}")));
    let bytes: Vec<u8> = blocks.collect();
    let (key, size) = timeline.store.add_file(&mut &bytes[..]).unwrap();
    let file =
        File { content: Content::Saved(key), ..File::unread(Stat { size, ..Stat::default() }) };
    let changes = vec![Change::new("/p/a".into(), Some(Entry::File(file)), None)];
    let steps = if deletion == Deletion::WithNoStep { Vec::new() } else { vec![time] };
    Delta { time, steps, changes, listed_as: None }.write(&mut timeline.store);
    if deletion != Deletion::WithNoStep {
        let is_loss = deletion == Deletion::Loss;
        Step { time, deltas: vec![time], is_loss, ..Step::default() }.write(&mut timeline.store);
    }
    key
}

fn after_background(mut timeline: Timeline, folder: &TempDir) -> Timeline {
    timeline.commit().unwrap();
    drop(timeline);
    work_in_background(folder.path()).unwrap();
    open(folder)
}

#[test]
fn a_loss_is_kept_for_all_of_its_days_and_the_rest_for_half() {
    let cases = [
        (Deletion::Loss, 15, false),
        (Deletion::Loss, 13, true),
        (Deletion::Routine, 8, false),
        (Deletion::Routine, 6, true),
        (Deletion::WithNoStep, 8, false),
        (Deletion::WithNoStep, 6, true),
    ];
    let folder = tempfile::tempdir().unwrap();
    let mut timeline = timeline_of(&folder, u64::MAX);
    let keys = cases.map(|(deletion, days, _)| record(&mut timeline, deletion, days));
    timeline.state.cleaned = Time::now() - DAY * 2;
    let timeline = after_background(timeline, &folder);
    for (key, (deletion, days, is_kept)) in keys.into_iter().zip(cases) {
        assert_eq!(timeline.store.holds(key), is_kept, "{deletion:?} of {days} days ago");
    }
    assert!(timeline.store.bytes() < 350_000 && !timeline.needs_cleaning());
}

#[test]
fn a_nearly_full_store_gives_up_its_oldest_routine_steps_and_no_loss() {
    let folder = tempfile::tempdir().unwrap();
    let mut timeline = timeline_of(&folder, 650_000);
    let loss = record(&mut timeline, Deletion::Loss, 6);
    let routine = [5, 4, 3, 2, 1].map(|days| record(&mut timeline, Deletion::Routine, days));
    timeline.commit().unwrap();
    assert!(timeline.needs_background() && !timeline.is_full());
    let timeline = after_background(timeline, &folder);
    assert!(timeline.store.holds(loss) && !timeline.needs_background());
    assert_eq!(routine.map(|key| timeline.store.holds(key)), [false, false, true, true, true]);
}

#[test]
fn the_daily_check_finds_a_copy_that_has_rotted() {
    let folder = tempfile::tempdir().unwrap();
    let mut timeline = timeline_of(&folder, u64::MAX);
    let keys = [2, 1].map(|days| record(&mut timeline, Deletion::Loss, days));
    timeline.state.checked = Time::now() - DAY * 2;
    timeline.commit().unwrap();
    // The size and the time stay as they are, so only reading the pack can tell.
    let pack = folder.path().join("packs/00000001.pack");
    let written = pack.metadata().unwrap().modified().unwrap();
    let mut bytes = std::fs::read(&pack).unwrap();
    bytes[50_000] ^= 1;
    std::fs::write(&pack, bytes).unwrap();
    std::fs::File::options().write(true).open(&pack).unwrap().set_modified(written).unwrap();
    let timeline = after_background(timeline, &folder);
    assert_eq!(keys.map(|key| timeline.store.holds(key)), [false, true]);
}
