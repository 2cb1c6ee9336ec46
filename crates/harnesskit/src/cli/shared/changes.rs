//! Words for changed files.

use dialoguer::console::style;
use harnesskit_base::text;
use harnesskit_timeline::patch::{FileStat, LineCount};

/// Such as `+12 -3`, in colour on a terminal. Empty if no line has changed.
pub(crate) fn line_counts(stats: &[FileStat]) -> String {
    let LineCount { added, removed } = FileStat::total(stats);
    if added + removed == 0 {
        return String::new();
    }
    format!("{} {}", style(format!("+{added}")).green(), style(format!("-{removed}")).red())
}

/// Such as `3 files +40 -12`.
pub(crate) fn summary(stats: &[FileStat]) -> String {
    format!("{} {}", text::count(stats.len(), "file"), line_counts(stats)).trim_end().to_owned()
}

/// Such as `modified src/a.py +12 -3`.
pub(crate) fn file_line(stat: &FileStat) -> String {
    let path = text::printable_line(&stat.path, 200);
    let counts = line_counts(std::slice::from_ref(stat));
    format!("{:8} {path} {counts}", stat.change.name()).trim_end().to_owned()
}
