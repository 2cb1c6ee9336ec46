//! The times in which calls ran.

use std::collections::BTreeSet;

use harnesskit_hook::{HookEvent, Trigger};
use harnesskit_project::files;
use serde::{Deserialize, Serialize};

use crate::checkpoint::store::{CLOCK_LAG, OpenCall, Window, now};

const SECOND: i64 = 1_000_000_000;
/// More than the store remembers.
const MAX_SEEN: usize = 256;

/// The calls that have been looked at, by their start.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Seen(BTreeSet<i64>);

/// Whether a file with this time of change was written while the call ran.
pub(super) fn covers(window: &Window, written: i64) -> bool {
    // Some disks keep whole seconds, or even only every second one.
    let lag = if written % SECOND == 0 { 2 * SECOND } else { CLOCK_LAG };
    (window.start - lag..=window.end).contains(&written)
}

/// The windows of all calls but the file tools', each with whether it is over. The hook that closes
/// the event's own call runs beside this one, and may not have got to it yet.
pub(super) fn all(
    event: &HookEvent,
    session: &str,
    label: &str,
    finished: &[Window],
    open: &[OpenCall],
) -> Vec<(Window, bool)> {
    let has_ended = |call: &OpenCall| {
        event.trigger == Trigger::AfterCall && call.is_that_of(event, session, label)
    };
    // A call that was refused stays open while the user works, so only its own end makes one count.
    let active = open.iter().filter(|call| !call.is_file_tool && call.is_active());
    let until_now =
        |call: &OpenCall| Window { start: call.started, end: now(), author: call.author(true) };
    let active = active.map(|call| (until_now(call), has_ended(call)));
    finished.iter().map(|window| (window.clone(), true)).chain(active).collect()
}

impl Seen {
    /// The session's calls that are over and new, the earliest first. They count as seen from here on.
    pub(super) fn take_new(&mut self, windows: &[(Window, bool)], session: &str) -> Vec<Window> {
        let session = files::digest(session.as_bytes());
        let own =
            windows.iter().filter(|(window, is_over)| *is_over && window.author.session == session);
        let mut new: Vec<Window> = own
            .map(|(window, _)| window.clone())
            .filter(|window| self.0.insert(window.start))
            .collect();
        new.sort_by_key(|window| window.start);
        while self.0.len() > MAX_SEEN {
            self.0.pop_first();
        }
        new
    }
}
