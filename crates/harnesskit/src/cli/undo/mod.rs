//! `harnesskit undo`

mod choose;
mod forget;
mod list;
mod preview;
mod restore;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use harnesskit_guard::Facts;
use harnesskit_project::Project;
use search::Search;

use super::consent::Consent;
use super::output;
use crate::system_facts::SystemFacts;
use crate::timeline::Whereabouts;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A snapshot's or a version's id, or the start of one [default: the latest loss]
    id: Option<String>,
    /// Restore only this file or folder, even if it has been worked on since
    #[arg(long)]
    path: Option<PathBuf>,
    /// Show the snapshots: when, which command and which files. With --path, that file's versions
    #[arg(long)]
    list: bool,
    /// Take in the snapshots of all projects, also of those that are gone
    #[arg(long)]
    all: bool,
    /// Erase every saved version of this file or folder
    #[arg(long, value_name = "PATH", conflicts_with_all = ["id", "path", "list"])]
    forget: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    output::migrate(project);
    let facts = SystemFacts::of_files(project);
    // The last part may be a symlink, which is restored as one.
    let real = |path: &PathBuf| {
        let path = project.cwd.join(path);
        path.parent()
            .zip(path.file_name())
            .map_or_else(|| facts.real(&path), |(folder, name)| facts.real(folder).join(name))
    };
    let only = options.path.as_ref().or(options.forget.as_ref()).map(real);
    let search = Search {
        project,
        here: Whereabouts::of(project),
        id: options.id.as_deref(),
        only: only.as_deref(),
        all: options.all,
    };
    match &only {
        Some(path) if options.forget.is_some() => forget::run(&search, path, options.consent),
        _ if options.list => list::show(&search, options.consent.json),
        _ => restore::run(&search, options.consent),
    }
}
