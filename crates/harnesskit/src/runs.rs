//! Notes each run of a hook, so that two copies handle a call once, and `status` can show the last.
//!
//! The client runs a handler once however many settings files hold it, but again for the plugin, and
//! again for one with no shell. What is registered does not say what was loaded, so a copy steps
//! aside only for one that has really taken the same event.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_hook::HookEvent;
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler;
use harnesskit_project::{Project, moves};

use crate::setup::binaries::NAMES;

/// The number is the format's version.
const FOLDER: &str = "runs-1";
/// The client starts all copies of a hook together.
const TOGETHER_SECONDS: u64 = 10;
/// Copilot starts them one after the other, and the first may run the tests.
const IN_TURN_SECONDS: u64 = 1800;
/// More events than one project has in flight.
const MAX_CLAIMS: usize = 64;
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

/// An event's digest, a bit for each copy that has seen it, and the time in seconds. They are stored
/// as little-endian numbers, since every call reads and writes all of them.
type Claim = [u64; 3];

/// The bit of the copy that this process is.
fn own_bit(project: &Project) -> u64 {
    match (settings::is_plugin_hook(project.environment()), handler::has_no_shell()) {
        (true, _) => 0b001,
        (_, false) => 0b010,
        (_, true) => 0b100,
    }
}

fn file(project: &Project, hook: &str) -> PathBuf {
    let all = project.environment().state_folder().join(FOLDER);
    moves::adopt(project.main_root(), |root| {
        all.join(format!("{}.{hook}", files::safe_name(&root.to_string_lossy())))
    })
}

/// Removes what is noted of the project's hooks.
pub(crate) fn forget(project: &Project) {
    NAMES.iter().for_each(|hook| drop(std::fs::remove_file(file(project, hook))));
}

/// When the hook last ran in this project.
pub(crate) fn last(project: &Project, hook: &str) -> Option<DateTime<Utc>> {
    files::modified(&file(project, hook))
}

/// Says whether this copy is to handle the event. In any doubt it is: twice is better than never.
pub(crate) fn claim(project: &Project, hook: &str, event: &HookEvent) -> bool {
    try_claim(project, hook, event).unwrap_or(true)
}

fn try_claim(project: &Project, hook: &str, event: &HookEvent) -> io::Result<bool> {
    let path = file(project, hook);
    let open = || File::options().read(true).write(true).create(true).truncate(false).open(&path);
    let mut runs = open().or_else(|_| {
        let _ = path.parent().map(files::create_private);
        open()
    })?;
    files::try_lock(&runs, LOCK_PATIENCE)?;
    let mut old = Vec::new();
    runs.read_to_end(&mut old)?;
    let numbers: Vec<u64> = old.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let mut claims: Vec<Claim> = numbers.as_chunks().0.to_vec();

    let own = own_bit(project);
    let now = Utc::now().timestamp().cast_unsigned();
    let lifetime = if event.may_come_twice { IN_TURN_SECONDS } else { TOGETHER_SECONDS };
    claims.retain(|[.., time]| now.abs_diff(*time) <= lifetime);
    // A copy that has seen the event before is looking at a new one of the same content.
    let by_other_copy = |[digest, copies, _]: &Claim| {
        *digest == event.digest && (copies & own == 0 || event.may_come_twice)
    };
    let taken = claims.iter().position(by_other_copy);
    match taken {
        Some(at) => claims[at][1] |= own,
        None => claims.push([event.digest, own, now]),
    }

    // Padded, not truncated: on some file systems a truncation waits for the disk.
    let kept = claims[claims.len().saturating_sub(MAX_CLAIMS)..].as_flattened();
    let mut new = kept.iter().map(|number| number.to_le_bytes()).collect::<Vec<_>>().concat();
    new.resize(new.len().max(old.len()), 0);
    runs.rewind()?;
    runs.write_all(&new)?;
    Ok(taken.is_none())
}
