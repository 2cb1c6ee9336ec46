//! Keeps a warning for the end of its call, where a client would drop it before the call.

use std::fs;
use std::io::Write;
use std::path::Path;

use harnesskit_base::{Environment, files};

use super::session_folder;
use crate::call::{HookEvent, Reply, Trigger};

/// The number is the format's version.
const FOLDER: &str = "postponed-1";

/// `reply` without the model's text if that is too early, or with the text that has waited for it.
pub(crate) fn defer_or_deliver(
    environment: Environment,
    event: &HookEvent,
    mut reply: Reply,
) -> Reply {
    let folder = session_folder::path(environment, FOLDER, event);
    // Not every client gives a call an id.
    let paths: Vec<&str> = event.call.edits().map(|(path, _)| path).collect();
    let call = (&event.call.id, &event.call.tool, event.call.command(), paths);
    let file = folder.join(format!("{:016x}", HookEvent::digest_of(call)));
    match event.trigger {
        Trigger::BeforeCall if reply.decision.is_none() => {
            if let Some(text) = &reply.for_model
                && files::create_private(&folder).is_ok()
                && append(&file, text).is_ok()
            {
                reply.for_model = None;
            }
        }
        // Of the hooks that run together, the one that removes the file tells.
        Trigger::AfterCall => {
            if let Ok(text) = fs::read_to_string(&file)
                && fs::remove_file(&file).is_ok()
            {
                reply = reply.tell_model(text.trim_end());
            }
        }
        // What is left belongs to calls that never ran.
        Trigger::TurnEnd | Trigger::SessionEnd => {
            let _ = fs::remove_dir_all(folder);
        }
        _ => {}
    }
    reply
}

fn append(file: &Path, text: &str) -> std::io::Result<()> {
    fs::File::options()
        .create(true)
        .append(true)
        .open(file)?
        .write_all(format!("{text}\n").as_bytes())
}
