//! The records that are about a session, and not about a call.

use harnesskit_base::text;
use harnesskit_hook::HookEvent;

use super::record::{Record, RecordKind};
use crate::project::Project;

const MAX_FIELD: usize = 200;

/// The id under which a session's records are kept.
pub fn session_id(event: &HookEvent) -> String {
    text::clip(event.session_id.as_deref().unwrap_or("unknown"), MAX_FIELD)
}

impl Record {
    /// A record with who and where, which all share.
    pub fn of_session(
        event: &HookEvent,
        project: &Project,
        kind: RecordKind,
        name: Option<&str>,
    ) -> Self {
        let mut record = Self::new(session_id(event), kind);
        record.client = event.client.map(str::to_owned);
        record.agent_id = event.agent_id.as_deref().map(|id| text::clip(id, MAX_FIELD));
        let is_linked = project.root != project.main_root();
        record.worktree = is_linked.then(|| text::clip(&project.root.to_string_lossy(), MAX_FIELD));
        record.name = name.map(|name| text::excerpt(name, MAX_FIELD));
        record
    }
}
