//! `harnesskit undo`

mod choose;
mod list;
mod plan;
mod restore;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use harnesskit_guard::Facts;
use harnesskit_project::snapshot::{self, SnapshotWriter};
use harnesskit_project::{Project, text};
use serde_json::json;

use super::consent::Consent;
use super::output::{self, say};
use super::prompt;
use crate::checkpoint::{self, History};
use crate::system_facts::SystemFacts;
use choose::Search;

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
    let (config, facts) = (project.config(), SystemFacts::of_files(project));
    let history =
        History::of(&checkpoint::top_of(&facts, project).unwrap_or_else(|| project.root.clone()));
    // A refused or killed call has sent no after-event, and its damage may be what the user is after.
    let is_near = |top: &Path, main_root: &Path| {
        options.all
            || project.cwd.starts_with(top)
            || main_root == project.main_root()
            || (top.starts_with(&project.cwd) && !top.exists())
    };
    let unchecked = checkpoint::catch_up(project, &config, is_near);
    let wants_latest =
        options.id.is_none() && options.path.is_none() && options.forget.is_none() && !options.list;
    if let Some(error) = unchecked.first().filter(|_| wants_latest) {
        bail!(
            "the latest call's damage could not be recorded ({error}). Its checkpoint is still there: if the disk is full, free some space, then run `harnesskit undo` again"
        );
    }
    output::skipped(project, &unchecked);
    // The last part may be a symlink, which is restored as one.
    let real = |path: &PathBuf| {
        let path = project.cwd.join(path);
        path.parent()
            .zip(path.file_name())
            .map_or_else(|| facts.real(&path), |(folder, name)| facts.real(folder).join(name))
    };
    if let Some(path) = options.forget.as_ref().map(real) {
        return forget(project, &history, &path, options.consent);
    }
    let only = options.path.as_ref().map(real);
    // The path may lie in another project, or in one that is gone.
    let is_unknown = |path: &&Path| history.versions(path).is_empty();
    let history = only.as_deref().filter(is_unknown).and_then(History::holding).unwrap_or(history);
    for gone in checkpoint::vanished(|top| only.as_ref().is_some_and(|path| path.starts_with(top)))
    {
        checkpoint::note_vanished(project, &config, &gone)?;
    }
    let (mut snapshots, unread) = snapshot::all();
    output::skipped(project, &unread);
    snapshots.iter_mut().for_each(|snapshot| snapshot.follow_move(project));
    let search = Search {
        project,
        history: &history,
        id: options.id.as_deref(),
        only: only.as_deref(),
        all: options.all,
    };
    if options.list {
        list::show(&search, snapshots, options.consent.json);
        return Ok(ExitCode::SUCCESS);
    }
    // It holds the contents that come from checkpoints and from git, and keeps a sweep away from them.
    let mut staging = SnapshotWriter::new(project, &config, String::new())?.unlimited();
    let chosen = search.choose(snapshots, &mut staging)?;
    restore::run(project, &chosen, &staging, only.as_deref(), options.consent)
}

fn forget(project: &Project, history: &History, path: &Path, consent: Consent) -> Result<ExitCode> {
    let name = text::one_line(&project.name(path), 200);
    ensure!(
        !project.root.starts_with(path),
        "that is the whole project; name a file or a folder in it"
    );
    ensure!(
        consent.yes || consent.dry_run || consent.can_ask(),
        "there is no terminal to ask on; add --yes to erase them"
    );
    let question = format!("Erase every saved version of {name}? That cannot be undone.");
    let applied = !consent.dry_run && (consent.yes || prompt::confirm(&question, false)?);
    let count = match applied {
        true => checkpoint::forget(project, path)?,
        false => {
            let entries = snapshot::all().0.into_iter().flat_map(|snapshot| snapshot.entries);
            history.versions(path).len()
                + entries.filter(|entry| entry.path.starts_with(path)).count()
        }
    };
    let versions = text::count(count, "saved version");
    match (consent.json, applied) {
        (true, _) => output::json(&json!({"path": name, "applied": applied, "versions": count})),
        (false, false) => say!("{name} has {versions}. Nothing was changed."),
        (false, true) => {
            say!("Erased {versions} of {name}.");
            if path.exists() {
                say!(
                    "The next checkpoint saves it again, unless \"checkpointExclude\" in the config lists it."
                );
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
