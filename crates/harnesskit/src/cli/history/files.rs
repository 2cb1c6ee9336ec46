//! What is shown of one changed file: its name, what became of it, and its two versions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use dialoguer::console::style;
use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_effects::facts::Facts;
use harnesskit_project::Project;
use harnesskit_timeline::{Change, Commit, Entry, File, Ignored, Key, Timeline};
use serde::Serialize;

use super::lines::{self, Count};
use crate::system_facts::SystemFacts;

/// Larger files are only named.
const MAX_BYTES: u64 = 8 << 20;
/// How many versions are kept at hand, and up to which size.
const MAX_RECENT: usize = 200;
const MAX_RECENT_BYTES: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::cli) enum Fate {
    Added,
    Modified,
    Deleted,
}

/// Why a file is only named.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::cli) enum Withheld {
    Secret,
    Output,
    TooLarge,
    NoCopy,
    Outside,
}

/// One version of a file or a symlink, as git sees it.
#[derive(PartialEq)]
pub(in crate::cli) struct Side {
    /// Such as `100644`.
    pub(in crate::cli) mode: &'static str,
    pub(in crate::cli) bytes: Vec<u8>,
}

/// A file before and after. `None` where it was not there.
pub(in crate::cli) struct Sides {
    pub(in crate::cli) before: Option<Side>,
    pub(in crate::cli) after: Option<Side>,
}

/// One file in a list.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::cli) struct Row {
    pub(in crate::cli) path: String,
    pub(in crate::cli) change: Fate,
    /// `None` if it is no text, or is not shown.
    lines_added: Option<usize>,
    lines_removed: Option<usize>,
    #[serde(skip)]
    pub(in crate::cli) is_output: bool,
}

/// Reads the changes of a timeline.
pub(in crate::cli) struct Files<'a> {
    pub(in crate::cli) timeline: &'a Timeline,
    pub(in crate::cli) ignored: Ignored<'a>,
    /// What one step leaves, the next starts from.
    recent: RefCell<HashMap<Key, Vec<u8>>>,
    /// By the two versions. A turn's change of a file is often that of one step.
    counts: RefCell<HashMap<(Key, Key), Count>>,
}

impl<'a> Files<'a> {
    pub(in crate::cli) fn of(timeline: &'a Timeline) -> Self {
        let (recent, counts) = Default::default();
        Self { timeline, ignored: timeline.ignored(), recent, counts }
    }

    pub(in crate::cli) fn sides(&self, change: &Change) -> Result<Sides, Withheld> {
        self.ensure_shown(change)?;
        self.read_sides(change)
    }

    fn ensure_shown(&self, change: &Change) -> Result<(), Withheld> {
        if harnesskit_effects::paths::names::may_hold_secrets(&change.path) {
            return Err(Withheld::Secret);
        }
        if self.ignored.is_output(change) {
            return Err(Withheld::Output);
        }
        Ok(())
    }

    fn read_sides(&self, change: &Change) -> Result<Sides, Withheld> {
        let side = |entry: &Option<Entry>| self.side(&change.path, entry.as_ref());
        Ok(Sides { before: side(&change.before)?, after: side(&change.after)? })
    }

    fn side(&self, path: &Path, entry: Option<&Entry>) -> Result<Option<Side>, Withheld> {
        match entry {
            Some(Entry::File(file)) if file.stat.size > MAX_BYTES => Err(Withheld::TooLarge),
            Some(Entry::File(file)) => Ok(Some(Side {
                mode: if file.stat.mode & 0o100 == 0 { "100644" } else { "100755" },
                bytes: self.read(path, file).ok_or(Withheld::NoCopy)?,
            })),
            Some(Entry::Link(target)) => {
                let bytes = target.as_os_str().as_encoded_bytes().to_vec();
                Ok(Some(Side { mode: "120000", bytes }))
            }
            Some(Entry::Folder { .. } | Entry::Unwatched(_)) | None => Ok(None),
        }
    }

    fn read(&self, path: &Path, file: &File) -> Option<Vec<u8>> {
        let mut recent = self.recent.borrow_mut();
        if let Some(bytes) = file.key().and_then(|key| recent.get(&key)) {
            return Some(bytes.clone());
        }
        let bytes = self.timeline.bytes_of(path, file, MAX_BYTES)?;
        if recent.len() == MAX_RECENT {
            recent.clear();
        }
        let key = file.key().filter(|_| bytes.len() <= MAX_RECENT_BYTES);
        recent.extend(key.map(|key| (key, bytes.clone())));
        Some(bytes)
    }

    /// `None` if it is no text, or has no copy.
    fn count(&self, change: &Change) -> Option<Count> {
        let keys = change.old_file().and_then(File::key).zip(change.new_file().and_then(File::key));
        if let Some(count) = keys.and_then(|keys| self.counts.borrow().get(&keys).copied()) {
            return Some(count);
        }
        let sides = self.read_sides(change).ok().filter(Sides::is_text)?;
        let count = lines::count(sides.old_bytes(), sides.new_bytes());
        self.counts.borrow_mut().extend(keys.map(|keys| (keys, count)));
        Some(count)
    }

    /// The changes with their names from `top`. Output comes last.
    pub(in crate::cli) fn rows(&self, top: &Path, changes: &[Change]) -> Vec<Row> {
        let mut rows: Vec<Row> = changes.iter().map(|change| self.row(top, change)).collect();
        rows.sort_by_key(|row| row.is_output);
        rows
    }

    fn row(&self, top: &Path, change: &Change) -> Row {
        let shown = self.ensure_shown(change);
        let count = shown.ok().and_then(|()| self.count(change));
        Row {
            path: spelling::name_in(top, &change.path),
            change: Fate::of(change),
            lines_added: count.map(|count| count.added),
            lines_removed: count.map(|count| count.removed),
            is_output: shown == Err(Withheld::Output),
        }
    }
}

impl Sides {
    pub(in crate::cli) fn old_bytes(&self) -> &[u8] {
        self.before.as_ref().map_or(&[], |side| &side.bytes)
    }

    pub(in crate::cli) fn new_bytes(&self) -> &[u8] {
        self.after.as_ref().map_or(&[], |side| &side.bytes)
    }

    pub(in crate::cli) fn is_text(&self) -> bool {
        self.old_bytes().find_byte(0).is_none() && self.new_bytes().find_byte(0).is_none()
    }
}

impl Fate {
    pub(in crate::cli) fn of(change: &Change) -> Self {
        let is_there = |entry: &Option<Entry>| entry.as_ref().is_some_and(|it| !it.is_folder());
        match (is_there(&change.before), is_there(&change.after)) {
            (false, _) => Self::Added,
            (true, false) => Self::Deleted,
            (true, true) => Self::Modified,
        }
    }

    pub(in crate::cli) fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

impl Withheld {
    pub(in crate::cli) fn words(self) -> &'static str {
        match self {
            Self::Secret => "a file of secrets",
            Self::Output => "output that git ignores",
            Self::TooLarge => "too large to show",
            Self::NoCopy => "there is no copy of it",
            Self::Outside => "outside the worktree",
        }
    }
}

/// Such as `+12 -3`, in colour on a terminal. Empty if no line has changed.
pub(in crate::cli) fn line_counts(rows: &[Row]) -> String {
    let Count { added, removed } = total(rows);
    if added + removed == 0 {
        return String::new();
    }
    format!("{} {}", style(format!("+{added}")).green(), style(format!("-{removed}")).red())
}

pub(in crate::cli) fn total(rows: &[Row]) -> Count {
    Count {
        added: rows.iter().filter_map(|row| row.lines_added).sum(),
        removed: rows.iter().filter_map(|row| row.lines_removed).sum(),
    }
}

/// Such as `3 files +40 -12`.
pub(in crate::cli) fn summary(rows: &[Row]) -> String {
    format!("{} {}", text::count(rows.len(), "file"), line_counts(rows)).trim_end().to_owned()
}

impl Row {
    /// Such as `modified src/a.py +12 -3`.
    pub(in crate::cli) fn line(&self) -> String {
        let (fate, counts) = (self.change.word(), line_counts(std::slice::from_ref(self)));
        format!("{fate:8} {} {counts}", text::printable_line(&self.path, 200)).trim_end().to_owned()
    }
}

/// Such as `4be01c7 Add the cart`.
pub(in crate::cli) fn commit_line(commit: &Commit) -> String {
    format!("{:.7} {}", commit.id, text::one_line(&commit.subject, 100))
}

/// A path that the user has typed, as the timeline names it. Its last part may be a symlink.
pub(in crate::cli) fn real_path(project: &Project, typed: &Path) -> PathBuf {
    let (facts, path) = (SystemFacts::of_files(project), project.cwd.join(typed));
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => facts.real(folder).join(name),
        None => facts.real(&path),
    }
}
