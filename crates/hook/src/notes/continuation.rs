//! Tells a typed prompt from our own reason for holding a turn back, where a client sends both alike.

use std::fs;

use harnesskit_base::{Environment, files};

use super::session_folder;
use crate::call::{Decision, HookEvent, Reply, Trigger};

/// The number is the format's version.
const FOLDER: &str = "continuations-1";

/// Notes the reason with which `reply` holds a turn back. The notes end with the session.
pub(crate) fn note(environment: Environment, event: &HookEvent, reply: &Reply) {
    let folder = session_folder::path(environment, FOLDER, event);
    // Without the note, the continuation counts as typed. That must not fail the hook.
    match (event.trigger, &reply.decision) {
        (Trigger::TurnEnd, Some(Decision::Block(reason) | Decision::Ask(reason))) => {
            let first_line = reason.trim().lines().next().unwrap_or("");
            if files::create_private(&folder).is_ok() {
                let _ = fs::write(folder.join(name(first_line)), "");
            }
        }
        (Trigger::SessionEnd, _) => {
            let _ = fs::remove_dir_all(folder);
        }
        _ => {}
    }
}

/// Whether the event's prompt repeats a noted reason. That uses the note up.
pub(crate) fn consume(environment: Environment, event: &HookEvent) -> bool {
    let Some(prompt) = &event.prompt else { return false };
    let mut is_continuation = false;
    // A client may join the reasons of several hooks.
    for note in files::entries_in(&session_folder::path(environment, FOLDER, event)) {
        if prompt.lines().any(|line| note.file_name() == *name(line)) {
            is_continuation = true;
            let _ = fs::remove_file(note.path());
        }
    }
    is_continuation
}

fn name(line: &str) -> String {
    format!("{:016x}", HookEvent::digest_of(line.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_prompt_that_repeats_our_reason_is_a_continuation() {
        let environment = Environment::Fixed(|name| {
            let folder = std::env::temp_dir().join(format!("continuations-{}", std::process::id()));
            (name == "XDG_STATE_HOME").then(|| folder.to_string_lossy().into_owned())
        });
        let is_continuation = |text: &str| {
            consume(environment, &HookEvent { prompt: Some(text.into()), ..HookEvent::default() })
        };
        let end = HookEvent { trigger: Trigger::TurnEnd, ..HookEvent::default() };
        note(environment, &end, &Reply::block("Two errors:\na.py\nb.py".into()));
        assert!(!is_continuation("Mend a.py"));
        assert!(is_continuation("Another hook's reason.\nTwo errors:\na.py\nb.py"));
        assert!(!is_continuation("Two errors:\na.py\nb.py"));
        fs::remove_dir_all(environment.path("XDG_STATE_HOME").unwrap()).unwrap();
    }
}
