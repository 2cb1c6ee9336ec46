//! Keeps the checkpoints within the limits on age and size.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use harnesskit_project::config::{Config, Limit};
use harnesskit_project::{Project, snapshot};

use super::store::{self, Store, journal, now};
use super::take;
use crate::system_facts::SystemFacts;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// At a session's end: prunes this worktree's store and the snapshots, and deletes expired stores.
pub(crate) fn prune(project: &Project, config: &Config) {
    let top = take::top_of(&SystemFacts::of_files(project), project)
        .unwrap_or_else(|| project.root.clone());
    let store = Store::open(&store::folder_of(&top), Duration::from_millis(100))
        .ok()
        .filter(|store| store.calls.top == top);
    match store.and_then(|mut store| store.load().ok().map(|()| store)) {
        Some(mut store) => {
            prune_store(&mut store, project, config);
            let _ = store.save_calls(None);
        }
        None => snapshot::sweep(project, config),
    }
    let is_expired =
        |folder: &&PathBuf| store::peek(folder).is_some_and(|calls| calls.expires <= now());
    for folder in store::all_stores().iter().filter(is_expired) {
        if Store::open(folder, Duration::ZERO).is_ok_and(|store| store.calls.expires <= now()) {
            let _ = fs::remove_dir_all(folder);
        }
    }
    Store::remove_old_marks(2 * DAY);
}

/// The present state always stays. Snapshots get the room after it, and older checkpoints what is left.
pub(super) fn prune_store(store: &mut Store, project: &Project, config: &Config) {
    store.calls.unpruned = 0;
    let entries = fs::read_dir(&store.packs.0).into_iter().flatten().flatten();
    let sizes: BTreeMap<String, u64> = entries
        .filter_map(|entry| {
            Some((
                entry.file_name().into_string().ok()?,
                entry.metadata().ok()?.len().next_multiple_of(4096),
            ))
        })
        .collect();
    let size_of =
        |packs: &BTreeSet<String>| packs.iter().filter_map(|pack| sizes.get(pack)).sum::<u64>();
    let mut needed: BTreeSet<String> =
        store.state.whole().contents().map(|stored| stored.pack.clone()).collect();
    // A broken config may be the one that sets higher limits.
    let limit = if config.broken().is_empty() {
        config.limit(Limit::StoreMegabytes) * 1_000_000
    } else {
        u64::MAX
    };
    let whole = serde_json::to_vec(&store.state.whole()).map_or(0, |json| json.len() as u64);
    let room = limit.saturating_sub(size_of(&needed) + whole);
    let mut room = room.saturating_sub(snapshot::sweep_to(project, config, room));
    // Losses outlive routine checkpoints.
    let kept_for = if config.broken().is_empty() {
        DAY * config.limit(Limit::SnapshotDays).min(36_500) as u32 / 2
    } else {
        Duration::MAX
    };

    let mut is_full = false;
    for (place, file) in journal::files(&store.folder).iter().rev().enumerate() {
        let mut packs = BTreeSet::new();
        journal::read(file, &store.calls.top, |record| {
            packs.extend(record.delta.contents().map(|stored| stored.pack.clone()))
        });
        packs.retain(|pack| !needed.contains(pack));
        let Ok(found) = file.metadata() else { continue };
        let is_old =
            found.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > kept_for));
        let size = size_of(&packs) + found.len();
        is_full |= is_old || size > room;
        let is_removed = match (is_full, place) {
            (false, _) => false,
            // The current file gives way to one that holds only the present state.
            (true, 0) => {
                store.rotate().is_ok()
                    && journal::files(&store.folder)
                        .iter()
                        .rev()
                        .nth(1)
                        .is_some_and(|older| fs::remove_file(older).is_ok())
            }
            (true, _) => fs::remove_file(file).is_ok(),
        };
        if !is_removed {
            room = room.saturating_sub(size);
            needed.append(&mut packs);
        }
    }
    for pack in sizes.keys().filter(|pack| !needed.contains(*pack)) {
        let _ = fs::remove_file(store.packs.file(pack));
    }
}
