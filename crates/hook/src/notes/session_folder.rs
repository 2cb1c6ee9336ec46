//! Where one hook of a session leaves a note for a later one.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use harnesskit_base::Environment;

use crate::call::HookEvent;

/// The folder for this kind of note in the event's session.
pub(crate) fn path(environment: Environment, kind: &str, event: &HookEvent) -> PathBuf {
    let session = format!("{:016x}", HookEvent::digest_of(&event.session_id));
    environment.state_folder().join(kind).join(session)
}

/// Creates it, for this user alone.
pub(crate) fn create(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
