//! What restoring one path would change, for `harnesskit undo --dry-run`.

use harnesskit_base::files;
use harnesskit_project::Project;
use harnesskit_timeline::{Action, Entry, Timeline};

use crate::setup::plan::diff;

const MAX_DIFF_BYTES: u64 = 1 << 20;

pub(super) fn of(project: &Project, timeline: &Timeline, action: &Action) -> String {
    let name = project.name(&action.path);
    let note = match &action.meant {
        Some(Entry::Link(target)) => format!("a symlink to {}", target.display()),
        Some(Entry::Folder { .. } | Entry::Unwatched(_)) => "a folder".into(),
        _ if harnesskit_effects::paths::names::may_hold_secrets(&action.path) => {
            "a file of secrets, so its contents are not shown".into()
        }
        meant => match (texts(timeline, action), meant.as_ref().and_then(Entry::file)) {
            (Some((now, meant)), _) if now != meant => return diff(&name, &now, &meant),
            (_, Some(file)) => format!("{} bytes, mode {:o}", file.stat.size, file.stat.mode),
            (_, None) => "removed".into(),
        },
    };
    format!("{name}: {note}\n")
}

/// What the path holds now and what it is meant to, if both are short texts or nothing.
fn texts(timeline: &Timeline, action: &Action) -> Option<(String, String)> {
    let now = match &action.now {
        Some(Entry::File(file)) if file.stat.size <= MAX_DIFF_BYTES => {
            files::read_bytes(&action.path).ok()??
        }
        Some(_) => return None,
        None => Vec::new(),
    };
    let meant = match &action.meant {
        Some(entry) => timeline.bytes_of(&action.path, entry.file()?, MAX_DIFF_BYTES)?,
        None => Vec::new(),
    };
    as_text(now).zip(as_text(meant))
}

fn as_text(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}
