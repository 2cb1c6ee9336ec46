//! The lessons in one small file, so that a hook need not read the history.
//!
//! It is a cache of what the summaries say, and lies in the user's state folder, where no
//! repository can put one.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::slice;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_project::Project;
use harnesskit_project::log::Record;
use serde::{Deserialize, Serialize};

use super::lesson::{Lesson, candidates};
use crate::attempt::Attempt;
use crate::failures::cause::Cause;
use crate::failures::pattern::pattern_of;
use crate::sessions::summary::Summary;

const VERSION: u32 = 1;
const MAX_LESSONS: usize = 100;

#[derive(Default, PartialEq, Deserialize, Serialize)]
struct Stored {
    v: u32,
    lessons: Vec<Lesson>,
}

/// All worktrees share one history, and so the main checkout's file.
fn file(project: &Project) -> PathBuf {
    project.main_state().join("lessons.json")
}

fn read(project: &Project) -> Result<Option<Stored>, FileError> {
    files::read_versioned(&file(project), VERSION)
}

fn write(project: &Project, mut lessons: Vec<Lesson>) -> Result<(), FileError> {
    lessons.truncate(MAX_LESSONS);
    let path = file(project);
    let new = Stored { v: VERSION, lessons };
    match read(project) {
        Ok(Some(old)) if old == new => Ok(()),
        // A later release's file is left alone. A damaged one is made again.
        Err(error) if !error.is_damaged() => Err(error),
        _ => {
            if let Some(folder) = path.parent() {
                files::create_private(folder)?;
            }
            files::write_json(&path, &new)
        }
    }
}

/// Stores the lessons of the whole history, which has the latest session last.
pub fn rebuild(project: &Project, sessions: &[Summary]) -> Result<(), FileError> {
    write(project, candidates(sessions))
}

/// How [`add`] ended.
pub(crate) enum Update {
    Done,
    /// There is no usable file to add to, so it takes a [`rebuild`].
    NeedsRebuild,
}

/// Adds what a session has taught since it was summed up as `before`.
pub(crate) fn add(
    project: &Project,
    session: &Summary,
    before: Option<&Summary>,
) -> Result<Update, FileError> {
    let Ok(Some(Stored { mut lessons, .. })) = read(project) else {
        return Ok(Update::NeedsRebuild);
    };
    let now = candidates(slice::from_ref(session));
    let counted = candidates(before.map_or(&[], slice::from_ref));
    if now == counted {
        return Ok(Update::Done);
    }
    for new in now {
        let is_counted = counted.iter().any(|old| old.change == new.change);
        let lesson = match lessons.iter().position(|old| old.change == new.change) {
            Some(at) => {
                let mut known = lessons.remove(at);
                known.add_causes(&new.causes);
                if !is_counted {
                    known.sessions += 1;
                    known.repaired += 1;
                }
                known
            }
            None => new,
        };
        lessons.insert(0, lesson);
    }
    // Among equals the latest comes first, and is the last to be dropped.
    lessons.sort_by_key(|lesson| Reverse(lesson.repaired));
    write(project, lessons)?;
    Ok(Update::Done)
}

/// The lesson for a call that has just failed, with the shell text that its repair leads to.
pub fn lesson_for(project: &Project, record: &Record) -> Option<(Lesson, String)> {
    if !record.has_failed() {
        return None;
    }
    let command = record.command.as_deref()?;
    let cause = Cause::of(&pattern_of(record)?, Some(command)).key;
    let folder = record.folder.as_deref().unwrap_or("");
    let attempt = Attempt::in_folder(command, folder, Some(record.root(project)));
    // A lesson is only a hint, so a file that cannot be read is not worth an error.
    let Ok(Some(stored)) = read(project) else { return None };
    let mut lessons = stored.lessons.into_iter();
    let mut lesson =
        lessons.find(|lesson| lesson.covers(&cause, &attempt) && lesson.is_proven())?;
    // The stored sentence has not been checked for safety, so it is made again from the change.
    lesson.repair = lesson.change.sentence();
    let repaired = lesson.change.applied_to(&attempt)?;
    Some((lesson, repaired))
}
