//! Keeps a warning for the end of its call, where a client would drop it before the call.

use std::fs;
use std::io::Write;
use std::path::Path;

use harnesskit_base::Environment;

use crate::call::{HookEvent, Reply, Trigger};
use crate::session_folder;

/// The number is the format's version.
const FOLDER: &str = "postponed-1";

/// `reply` without the model's text if that is too early, or with the text that has waited for it.
pub(crate) fn exchange(environment: Environment, event: &HookEvent, mut reply: Reply) -> Reply {
    let folder = session_folder::path(environment, FOLDER, event);
    // Not every client gives a call an id.
    let paths: Vec<&str> = event.call.edits().map(|(path, _)| path).collect();
    let call = (&event.call.id, &event.call.tool, event.call.command(), paths);
    let file = folder.join(format!("{:016x}", HookEvent::digest_of(call)));
    match event.trigger {
        Trigger::BeforeCall if reply.decision.is_none() => {
            reply.for_model.take_if(|text| keep(&folder, &file, text).is_ok());
        }
        // Of the hooks that run together, the one that removes the file tells.
        Trigger::AfterCall => {
            if let Some(text) =
                fs::read_to_string(&file).ok().filter(|_| fs::remove_file(&file).is_ok())
            {
                reply = reply.tell_model(text.trim_end());
            }
        }
        // What is left belongs to calls that never ran.
        Trigger::TurnEnd | Trigger::SessionEnd => drop(fs::remove_dir_all(folder)),
        _ => {}
    }
    reply
}

fn keep(folder: &Path, file: &Path, text: &str) -> std::io::Result<()> {
    session_folder::create(folder)?;
    fs::File::options()
        .create(true)
        .append(true)
        .open(file)?
        .write_all(format!("{text}\n").as_bytes())
}
