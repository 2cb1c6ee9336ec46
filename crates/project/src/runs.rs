//! Notes each run of a hook, so that two copies handle a call once, and `status` can show the last.
//!
//! The client runs a handler once however many settings files hold it, but again for the plugin, and
//! again for one with no shell. What is registered does not say what was loaded, so a copy steps
//! aside only for one that has really taken the same event.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_hook::HookEvent;
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler;

use crate::{Project, moves};

/// The number is the format's version.
const FOLDER: &str = "runs-1";
/// The client starts all copies of a hook together.
const TOGETHER_SECONDS: u64 = 10;
/// Copilot starts them one after the other, and the first may run the tests.
const IN_TURN_SECONDS: u64 = 1800;
/// More events than one project has in flight.
const MAX_CLAIMS: usize = 64;
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

/// The bits of [`Claim::copies`].
const PLUGIN_COPY: u64 = 0b001;
const SHELL_COPY: u64 = 0b010;
const NO_SHELL_COPY: u64 = 0b100;

/// An event that some copy of the hook has taken. It is stored as three little-endian numbers,
/// since every call reads and writes all claims.
struct Claim {
    /// The event's.
    digest: u64,
    /// A bit for each copy that has seen the event.
    copies: u64,
    /// When the first did, as Unix time.
    seconds: u64,
}

impl Claim {
    fn parse_all(bytes: &[u8]) -> Vec<Self> {
        let (numbers, _) = bytes.as_chunks::<8>();
        let (claims, _) = numbers.as_chunks::<3>();
        claims.iter().map(Self::from_bytes).collect()
    }

    fn from_bytes(bytes: &[[u8; 8]; 3]) -> Self {
        let [digest, copies, seconds] = bytes.map(u64::from_le_bytes);
        Self { digest, copies, seconds }
    }

    fn to_bytes(&self) -> [[u8; 8]; 3] {
        [self.digest, self.copies, self.seconds].map(u64::to_le_bytes)
    }
}

/// The bit of the copy that this process is.
fn own_bit(project: &Project) -> u64 {
    if settings::is_plugin_hook(project.environment()) {
        PLUGIN_COPY
    } else if handler::has_no_shell() {
        NO_SHELL_COPY
    } else {
        SHELL_COPY
    }
}

fn file(project: &Project, hook: &str) -> PathBuf {
    let all = project.environment().state_folder().join(FOLDER);
    moves::adopt(project.main_root(), |root| {
        all.join(format!("{}.{hook}", files::safe_name(&root.to_string_lossy())))
    })
}

/// Removes what is noted of these hooks in the project.
pub fn forget(project: &Project, hooks: &[&str]) {
    for hook in hooks {
        // A hook that has never run has no file.
        let _ = std::fs::remove_file(file(project, hook));
    }
}

/// When the hook last ran in this project.
pub fn last(project: &Project, hook: &str) -> Option<DateTime<Utc>> {
    files::modified(&file(project, hook))
}

/// Says whether this copy is to handle the event. In any doubt it is: twice is better than never.
pub fn claim(project: &Project, hook: &str, event: &HookEvent) -> bool {
    try_claim(project, hook, event).unwrap_or(true)
}

fn try_claim(project: &Project, hook: &str, event: &HookEvent) -> io::Result<bool> {
    let mut runs = open(&file(project, hook))?;
    files::try_lock(&runs, LOCK_PATIENCE)?;
    let mut old = Vec::new();
    runs.read_to_end(&mut old)?;
    let mut claims = Claim::parse_all(&old);
    let is_first = add_claim(&mut claims, event, own_bit(project));

    let kept = &claims[claims.len().saturating_sub(MAX_CLAIMS)..];
    let mut new = Vec::new();
    for claim in kept {
        new.extend_from_slice(claim.to_bytes().as_flattened());
    }
    // Padded, not truncated: on some file systems a truncation waits for the disk.
    new.resize(new.len().max(old.len()), 0);
    runs.rewind()?;
    runs.write_all(&new)?;
    Ok(is_first)
}

/// Notes that the copy with the bit `own` has seen the event, and says whether it is the first to.
fn add_claim(claims: &mut Vec<Claim>, event: &HookEvent, own: u64) -> bool {
    let now = Utc::now().timestamp().cast_unsigned();
    let lifetime = if event.may_come_twice { IN_TURN_SECONDS } else { TOGETHER_SECONDS };
    claims.retain(|claim| now.abs_diff(claim.seconds) <= lifetime);
    // A copy that has seen the event before is looking at a new one of the same content.
    let by_other_copy = claims.iter_mut().find(|claim| {
        claim.digest == event.digest && (claim.copies & own == 0 || event.may_come_twice)
    });
    if let Some(claim) = by_other_copy {
        claim.copies |= own;
        return false;
    }
    claims.push(Claim { digest: event.digest, copies: own, seconds: now });
    true
}

/// The folder is nearly always there, so it is made only after a failure.
fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    if let Ok(file) = options.open(path) {
        return Ok(file);
    }
    if let Some(folder) = path.parent() {
        // If this fails, so does the second try.
        let _ = files::create_private(folder);
    }
    options.open(path)
}
