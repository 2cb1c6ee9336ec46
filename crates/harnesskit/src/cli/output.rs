//! How the commands talk to the user: text or JSON.

use std::io::Write;

use clap::Args;
use harnesskit_base::files::FileError;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use serde_json::Value;

/// Prints a line that cannot steer the terminal. A closed pipe is no failure.
macro_rules! say {
    ($($format:tt)*) => { $crate::cli::output::line(&format!($($format)*)) };
}
pub(super) use say;

pub(super) fn line(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", text::printable(line));
}

pub(super) fn warn(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", text::printable(line));
}

pub(super) fn json(value: &Value) {
    let _ = writeln!(std::io::stdout(), "{value:#}");
}

/// Rows in columns that are as wide as they need to be.
pub(super) fn table<const N: usize>(rows: &[[String; N]]) {
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    for row in rows {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        line(cells.join("  ").trim_end());
    }
}

/// The configuration, after a word about any file of it that is not in use.
pub(super) fn config(project: &Project) -> Config {
    let config = project.config();
    if let Some(notice) = crate::hooks::config_faults(project, &config) {
        warn(&notice);
    }
    config
}

/// The line that stands for what lies past the first `shown` of `all`.
pub(super) fn more(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("… and {} more", all - shown))
}

/// Names the files that a command had to do without.
pub(super) fn skipped(project: &Project, errors: &[FileError]) -> Vec<String> {
    let all: Vec<String> =
        errors.iter().map(|error| error.relative_to(project.main_root()).to_string()).collect();
    all.iter().for_each(|error| warn(&format!("harnesskit: skipped {error}")));
    all
}

/// Rows under one title each; a title with no lines says `none`.
pub(super) fn sections<const N: usize>(sections: [(&str, Vec<String>); N]) {
    let mut rows = Vec::new();
    for (title, lines) in sections {
        let lines = if lines.is_empty() { vec!["none".to_owned()] } else { lines };
        let titles = [title].into_iter().chain(std::iter::repeat(""));
        rows.extend(
            titles.zip(lines).map(|(title, line)| [title.to_owned(), text::one_line(&line, 110)]),
        );
    }
    table(&rows);
}

#[derive(Args, Clone, Copy)]
pub(super) struct Report {
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

/// Takes in what an earlier release has saved for undo, and tells of anything that has to be left.
pub(super) fn migrate(project: &Project) {
    for error in harnesskit_timeline::migrate(&project.root) {
        warn(&format!("harnesskit: skipped {error}"));
    }
}
