//! Saves what a command is predicted to destroy, and says what could not be saved.

use std::path::PathBuf;

use harnesskit_guard::{Prediction, Worth};
use harnesskit_project::config::Config;
use harnesskit_project::snapshot::{self, Snapshot, SnapshotWriter};
use harnesskit_project::{Project, text};

use crate::checkpoint;

/// After a snapshot of this many bytes, the store's limit cannot wait for the session's end.
const LARGE: u64 = 20_000_000;

pub(super) enum Saved {
    Nothing,
    All,
    /// What is missing, and why.
    Partly(String),
}

/// `describe` gives the snapshot its id and says whose it is.
pub(super) fn save(
    project: &Project,
    config: &Config,
    command: String,
    predicted: &Prediction,
    describe: impl FnOnce(&mut Snapshot),
) -> Saved {
    let size =
        |path: &PathBuf| path.symlink_metadata().ok().filter(|it| !it.is_dir()).map(|it| it.len());
    // Within the limits, as many of the user's own files as possible.
    let (excluded, mut paths): (Vec<_>, Vec<_>) = predicted
        .paths
        .iter()
        .map(|(path, worth)| (*worth, size(path), path))
        .partition(|(.., path)| checkpoint::is_excluded(project, config, path));
    paths.sort();
    let mut cause = predicted.gap.map(str::to_owned);
    if predicted.refs.is_empty() && paths.iter().all(|(_, size, _)| size.is_none()) {
        return cause.map_or(Saved::Nothing, |cause| {
            Saved::Partly(format!("all that it would destroy ({cause})"))
        });
    }
    let is_work = |(worth, size, _): &&(Worth, Option<u64>, &PathBuf)| {
        *worth == Worth::Work && size.is_some()
    };
    let mut missing: Vec<String> = Vec::new();
    let refs = || predicted.refs.iter().map(|it| it.name.clone());
    let taken = SnapshotWriter::new(project, config, command).and_then(|mut writer| {
        describe(writer.list());
        let files = excluded.iter().filter(|(_, size, _)| size.is_some());
        let names: Vec<String> = files.map(|(.., path)| project.name(path)).collect();
        let uncovered = (!names.is_empty()).then(|| format!("{} (excluded)", text::few(&names)));
        writer.list().uncovered.extend(uncovered);
        if let Err(error) = writer.add_refs(&predicted.refs) {
            missing.extend(refs());
            cause.get_or_insert(error.to_string());
        }
        for entry in &paths {
            if let (Err(error), true) = (writer.add(entry.2), is_work(&entry)) {
                missing.push(project.name(entry.2));
                cause.get_or_insert(error.to_string());
            }
        }
        writer.finish()
    });
    if let Err(error) = &taken {
        missing = paths.iter().filter(is_work).map(|it| project.name(it.2)).chain(refs()).collect();
        cause = missing.first().map(|_| error.to_string());
    }
    if paths.iter().filter_map(|(_, size, _)| *size).sum::<u64>() > LARGE {
        snapshot::sweep(project, config);
    }
    let what =
        if missing.is_empty() { "all that it would destroy".into() } else { text::few(&missing) };
    match (cause, taken) {
        (Some(cause), _) => Saved::Partly(format!("{what} ({})", text::one_line(&cause, 100))),
        (None, Ok(Some(_))) => Saved::All,
        (None, _) => Saved::Nothing,
    }
}
