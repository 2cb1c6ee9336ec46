//! Keeps the store within its limits on age and size.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::Duration;

use chrono::Utc;

use crate::config::{Config, Limit};
use crate::files;

/// Removes the snapshots that have expired or no longer fit, and the contents that none needs.
/// While another process is saving, it does nothing.
pub fn sweep(config: &Config) {
    let Some(_lock) =
        File::open(super::folder("lock")).ok().filter(|it| files::lock(it, Duration::ZERO))
    else {
        return;
    };
    let (snapshots, unread) = super::all();
    let (mut needed, mut size) = (BTreeSet::new(), 0);
    for (at, snapshot) in snapshots.iter().enumerate() {
        let new: BTreeSet<(&str, u64)> =
            snapshot.objects().filter(|(hash, _)| !needed.contains(hash)).collect();
        let grown = size + new.iter().map(|(_, size)| size).sum::<u64>();
        let fits = at == 0 || grown <= config.limit(Limit::StoreMegabytes) * 1_000_000;
        if (fits && snapshot.expires > Utc::now()) || fs::remove_file(snapshot.file()).is_err() {
            needed.extend(new.into_iter().map(|(hash, _)| hash));
            size = grown;
        }
    }
    // A list that we cannot read may need any of them.
    if unread.is_empty() {
        for entry in fs::read_dir(super::folder("objects")).into_iter().flatten().flatten() {
            if !needed.contains(&*entry.file_name().to_string_lossy()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
