//! Checks that the hooks can write what they keep, and read it back.

use std::io::{self, Write};
use std::path::Path;

use harnesskit_audit::ledger::AuditLedger;
use harnesskit_base::files::{FaultKind, FileError, links};
use harnesskit_hook::clients;
use harnesskit_hook::clients::claude::settings;
use harnesskit_insights::failures::FailureLedger;
use harnesskit_insights::proposals::decisions;
use harnesskit_project::progress;
use harnesskit_timeline::{Access, Damage, PATIENCE, ProjectLocation, Timeline};

use super::diagnosis::Diagnosis;

/// An empty file can be made even on a full disk.
const PROBE_BYTES: usize = 256 << 10;

pub(super) fn examine(diagnosis: &mut Diagnosis) {
    examine_folders(diagnosis);
    examine_timeline(diagnosis);
    examine_files(diagnosis);
}

/// Tries to write where each folder is, or would be made.
fn examine_folders(diagnosis: &mut Diagnosis) {
    let project = diagnosis.project;
    let state = project.environment().state_folder();
    let mut folders = vec![
        (state.join("undo"), "no checkpoint or snapshot is taken"),
        (project.state(), "the checks remember nothing, and no backup is made"),
    ];
    if project.is_set_up() {
        folders.push((project.data("sessions"), "no session is logged"));
        folders.push((project.data("summaries"), "no session is summed up"));
    }
    let mut tried = Vec::new();
    for (folder, effect) in folders.iter().filter(|(folder, _)| links::check(folder).is_ok()) {
        let nearest = folder.ancestors().find(|above| above.exists()).unwrap_or(folder);
        if !tried.contains(&nearest)
            && let Err(error) = probe(nearest)
        {
            if is_in_sandbox(diagnosis)
                && FileError::io(nearest, &error).kind == FaultKind::Forbidden
            {
                let message =
                    "inside the agent's sandbox, it cannot be tried whether the hooks can write";
                diagnosis.warn(message, "Run `harnesskit doctor` in a terminal of your own.");
                continue;
            }
            let fix = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "Free some space on that disk."
                }
                _ => "Make it a folder that you may write to.",
            };
            diagnosis.fail(
                format!("{} cannot be written ({}), so {effect}", nearest.display(), error.kind()),
                fix,
            );
        }
        tried.push(nearest);
    }
}

fn is_in_sandbox(diagnosis: &Diagnosis) -> bool {
    let switch = diagnosis.settings.iter().find_map(|(_, json)| settings::sandbox_switch(json));
    switch == Some(true) && clients::DEFAULT.session_id(diagnosis.project.environment()).is_some()
}

/// Tries to read each of the project's records.
fn examine_files(diagnosis: &mut Diagnosis) {
    let project = diagnosis.project;
    project.check_links();
    let unread = [
        (progress::progress_tail(project).err(), "sessions get no progress notes"),
        (FailureLedger::read(project).err(), "no failure is counted"),
        (decisions::read(project).err(), "no proposal can be applied"),
        (AuditLedger::read(project).err(), "the audit cannot run"),
        (progress::features(project).err(), "sessions are told of no feature"),
    ];
    let refused = links::refused();
    for (error, effect) in unread {
        if let Some(error) = error
            && refused.iter().all(|link| link.path != error.path)
        {
            diagnosis.fail(
                error.relative_to(&project.root),
                &format!("Mend the file or delete it. Until then {effect}."),
            );
        }
    }
    for link in &refused {
        diagnosis.fail(link.relative_to(&project.root), "");
    }
}

/// Reads all of the project's store, which mends itself as far as it can.
fn examine_timeline(diagnosis: &mut Diagnosis) {
    let home = ProjectLocation::of(diagnosis.project).home();
    let folder = harnesskit_timeline::folder_of(&home);
    let checked = Timeline::of(&home, Access::Write, PATIENCE)
        .and_then(|timeline| timeline.map_or(Ok(()), |mut timeline| timeline.check()));
    if let Err(error) = checked {
        diagnosis.warn(format!("The store for undo could not be checked: {error}"), "");
    }
    if let Some(Damage { time, files }) = Damage::of(&folder) {
        diagnosis.warn(
            format!(
                "The store for undo was found damaged on {} ({}). Your present files are saved again, but some older versions may be gone",
                time.to_utc().format("%Y-%m-%d"),
                harnesskit_base::text::few(&files)
            ),
            &format!("If this repeats, check that disk. Delete {} to hear no more of it.", Damage::note(&folder).display()),
        );
    }
}

fn probe(folder: &Path) -> io::Result<()> {
    let mut file = tempfile::tempfile_in(folder)?;
    file.write_all(&vec![1; PROBE_BYTES])?;
    file.sync_all()
}
