//! Entries, changes and calls for the tests that need no disk.

use crate::change::Change;
use crate::entry::{Content, Entry, File, Stat};
use crate::steps::call::Call;
use crate::steps::step::Step;
use crate::store::key_of;
use crate::time::Time;

/// A saved file with this text.
pub(crate) fn file(text: &str) -> Entry {
    let stat = Stat { mode: 0o644, size: text.len() as u64, ..Stat::default() };
    let content = Content::Saved(key_of(&mut text.as_bytes()).unwrap());
    Entry::File(File { content, ..File::unread(stat) })
}

pub(crate) fn change(path: &str, before: Option<&str>, after: Option<&str>) -> Change {
    Change::new(path.into(), before.map(file), after.map(file))
}

/// A call that runs in `/p`, and may change anything there.
pub(crate) fn call(time: i64, session: &str, command: &str) -> Call {
    let step = Step {
        time: Time(time),
        session: Some(session.into()),
        command: command.into(),
        worktree: "/p".into(),
        ..Step::default()
    };
    Call { step, roots: vec!["/p".into()], ..Call::default() }
}
