//! Says what an undo would do, for the question that the user is asked when the model runs it.
//!
//! The command line works that out, so the question cannot differ from what then happens.

use std::path::Path;
use std::time::Duration;

use harnesskit_base::{process, text};
use serde::Deserialize;

/// The guard has little more than this for its whole verdict.
const LIMIT: Duration = Duration::from_secs(2);

/// The part of `harnesskit undo --json` that is needed here.
#[derive(Deserialize)]
struct Preview {
    title: String,
    paths: Vec<String>,
    removed: Vec<String>,
}

/// `args` are those of `harnesskit`, starting with `undo` or `redo`.
pub(crate) fn describe(folder: &Path, args: &[&str]) -> Option<String> {
    let (verb, rest) = args.split_first()?;
    let mut command = process::own_program("harnesskit").ok()?;
    command.current_dir(folder).args([verb, "--dry-run", "--json"]);
    command.args(rest.iter().filter(|word| **word != "--json"));
    let printed = process::run(&mut command, None, LIMIT).ok()?.stdout;
    let Preview { title, paths, removed } = serde_json::from_slice(&printed).ok()?;
    let mut deeds = Vec::new();
    for (verb, names) in [("changes", paths), ("removes", removed)] {
        if !names.is_empty() {
            deeds.push(format!("{verb} {}", text::few(&names)));
        }
    }
    if deeds.is_empty() {
        deeds.push("changes no file, as things stand".into());
    }
    Some(format!("would take back {}. That {}", text::one_line(&title, 130), deeds.join(", and ")))
}
