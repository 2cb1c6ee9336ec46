//! The entry points of `just fuzz` for the readers that this crate does not export.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::database::Rows;
use crate::git::objects::{self, ObjectFormat};
use crate::git::{Index, reflog};
use crate::store::frame::{self, Frame};
use crate::{Access, Timeline};

/// Reads the bytes as each of git's files, and as a SQLite database and its log.
pub fn read_foreign_files(bytes: &[u8]) {
    for format in [ObjectFormat::Sha1, ObjectFormat::Sha256] {
        if let Some(index) = Index::parse(bytes.to_vec(), format) {
            index.get(b"src/a.py");
            index.blobs_within(b"src");
        }
    }
    for entry in reflog::parse(bytes) {
        entry.subject();
    }
    objects::inflate(bytes, 1 << 16);
    objects::lists(&mut std::io::Cursor::new(bytes), &"5".repeat(40));
    Rows::count(&mut { bytes }, &mut &bytes[..0]);
    let (database, log) = bytes.split_at(bytes.len() / 2);
    Rows::count(&mut { database }, &mut { log });
}

/// The `pack` with `patch` written into the value of one frame, whose checksum is right again.
/// Otherwise the checksum would keep each input from the readers behind it.
pub fn patched_pack(pack: &[u8], frame_number: usize, at: usize, patch: &[u8]) -> Vec<u8> {
    let frames = frame::all(pack);
    let (key, place) = &frames[frame_number % frames.len()];
    let mut value = Frame::read(&pack[place.clone()]).and_then(|frame| frame.value()).unwrap();
    let start = at % (value.len() + 1);
    value.splice(start..value.len().min(start + patch.len()), patch.iter().copied());
    [&pack[..place.start], &frame::encode(*key, &value), &pack[place.end..]].concat()
}

/// Reads all that the store in `folder` holds.
pub fn read_store(folder: &Path) {
    let _ = fs::remove_dir_all(folder.join("cache"));
    let Ok(Some(timeline)) = Timeline::open(folder, Access::Read, Duration::ZERO) else { return };
    let steps = timeline.steps();
    timeline.turns();
    for change in timeline.work_of(&steps).files {
        if let Some(file) = change.old_file() {
            timeline.bytes_of(&change.path, file, 1 << 16);
        }
    }
    for step in &steps {
        timeline.diff_of(step);
        timeline.changes_since(&step.worktree, step.time);
    }
}
