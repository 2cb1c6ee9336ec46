//! Where a session's notes are kept.

use std::path::PathBuf;

use harnesskit_base::Environment;

use crate::call::HookEvent;

/// The folder for this kind of note in the event's session.
pub(super) fn path(environment: Environment, kind: &str, event: &HookEvent) -> PathBuf {
    let session = format!("{:016x}", HookEvent::digest_of(&event.session_id));
    environment.state_folder().join(kind).join(session)
}
