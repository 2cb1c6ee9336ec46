//! How the commands talk to the user: text or JSON.

use std::io::Write;
use std::process::ExitCode;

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
pub(crate) use say;

pub(crate) fn line(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", text::printable(line));
}

pub(crate) fn warn(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", text::printable(line));
}

pub(crate) fn json(value: &Value) {
    let _ = writeln!(std::io::stdout(), "{value:#}");
}

/// Prints the bytes as they are, for another program to read.
pub(crate) fn raw(bytes: &[u8]) {
    let _ = std::io::stdout().write_all(bytes);
}

pub(crate) fn failure_if(has_failed: bool) -> ExitCode {
    if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Rows in columns that are as wide as they need to be.
pub(crate) fn table<const N: usize>(rows: &[[String; N]]) {
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    for row in rows {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        line(cells.join("  ").trim_end());
    }
}

/// The configuration, after a word about any file of it that is not in use.
pub(crate) fn config(project: &Project) -> Config {
    let config = project.config();
    if let Some(notice) = crate::hooks::config_faults(project, &config) {
        warn(&notice);
    }
    config
}

/// The line that stands for what lies past the first `shown` of `all`.
pub(crate) fn more(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("… and {} more", all - shown))
}

/// Names the files that a command had to do without.
pub(crate) fn skipped(project: &Project, errors: &[FileError]) -> Vec<String> {
    let all: Vec<String> =
        errors.iter().map(|error| error.relative_to(project.main_root()).to_string()).collect();
    for error in &all {
        warn(&format!("harnesskit: skipped {error}"));
    }
    all
}

pub(crate) fn unreadable(project: &Project, error: &FileError) {
    warn(&format!("harnesskit: could not read {}", error.relative_to(&project.root)));
}

/// Rows under one title each; a title with no lines says `none`.
pub(crate) fn sections<const N: usize>(sections: [(&str, Vec<String>); N]) {
    let mut rows = Vec::new();
    for (title, lines) in sections {
        for (title, line) in titled(title, lines) {
            rows.push([title.to_owned(), text::one_line(&line, 110)]);
        }
    }
    table(&rows);
}

/// Each line with what stands to its left: the title for the first, and nothing for the others.
pub(crate) fn titled(title: &str, lines: Vec<String>) -> impl Iterator<Item = (&str, String)> {
    let lines = if lines.is_empty() { vec!["none".to_owned()] } else { lines };
    std::iter::once(title).chain(std::iter::repeat("")).zip(lines)
}

/// Indented lines under a heading, or nothing if there are none.
pub(crate) fn list(heading: &str, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        if index == 0 {
            say!("\n{heading}:");
        }
        say!("  {line}");
    }
}

#[derive(Args, Clone, Copy)]
pub(crate) struct Report {
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

/// Takes in what an earlier release has saved for undo, and tells of anything that has to be left.
pub(crate) fn migrate(project: &Project) {
    for error in harnesskit_timeline::migrate(&project.root) {
        warn(&format!("harnesskit: skipped {error}"));
    }
}
