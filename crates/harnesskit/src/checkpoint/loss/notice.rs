//! The one line that tells of a loss.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_hook::Reply;
use harnesskit_project::files::spelling;
use harnesskit_project::snapshot::Snapshot;
use harnesskit_project::text;

use super::commits::LostHistory;
use super::fate::{Changed, Fate};
use crate::checkpoint::database::database_of;
use crate::checkpoint::store::{Notice, OpenCall};

/// How many of the files that a notice has to mention are remembered.
const MAX_KEPT: usize = 20;

/// The notice of the loss that `snapshot` takes back. Files are named from `top`.
pub(crate) fn notice_of(
    snapshot: Snapshot,
    top: &Path,
    gone: &[(&Changed, Fate)],
    histories: &BTreeMap<PathBuf, LostHistory>,
) -> Notice {
    let files = || snapshot.entries.iter().filter(|entry| !entry.is_folder());
    let unsaved = files().filter(|entry| entry.left.as_ref().is_some_and(|left| !left.is_empty()));
    let committed = snapshot.repos.iter().flat_map(|repo| {
        let edited = repo.changed.iter().flatten().filter(|file| !file.left.is_empty());
        edited.map(|file| repo.top.join(&file.path))
    });
    let lost: BTreeSet<&PathBuf> = gone.iter().map(|(change, _)| &change.path).collect();
    let edited = unsaved
        .filter(|entry| !entry.is_in_place())
        .map(|entry| entry.path.clone())
        .chain(committed);
    let edits = edited.filter(|path| !lost.contains(path) && database_of(path).is_none());
    Notice {
        what: describe(top, gone, histories),
        is_restorable: files().next().is_some()
            || !snapshot.repos.is_empty()
            || !snapshot.refs.is_empty(),
        edits: edits.take(MAX_KEPT).map(|path| spelling::name_in(top, &path)).collect(),
        missing: snapshot.missing.into_iter().take(MAX_KEPT).collect(),
        snapshot: snapshot.id,
        is_uncertain: false,
    }
}

/// What went, as in `deleted a.md, b.md; reverted c.py`.
fn describe(
    top: &Path,
    gone: &[(&Changed, Fate)],
    histories: &BTreeMap<PathBuf, LostHistory>,
) -> String {
    let name = |path: &Path| spelling::name_in(top, path);
    let verbs = [
        (Fate::Deleted, "deleted"),
        (Fate::Emptied, "emptied"),
        (Fate::Reverted, "reverted"),
        (Fate::Replaced, "overwrote"),
        (Fate::Wiped, "deleted most of the data in"),
        (Fate::Thinned, "deleted files in"),
    ];
    let of_files = verbs.map(|(fate, verb)| {
        let names =
            gone.iter().filter(|(_, its)| *its == fate).map(|(change, _)| name(&change.path));
        (verb, names.collect::<Vec<_>>())
    });
    let news = || histories.iter().filter(|(_, lost)| lost.is_news);
    let repos = news().filter(|(_, lost)| lost.is_gone).map(|(top, _)| name(&top.join(".git")));
    let branches = news()
        .flat_map(|(_, lost)| &lost.branches)
        .map(|(branch, _)| branch.trim_start_matches("refs/heads/").to_owned());
    let stashes =
        news().flat_map(|(_, lost)| &lost.stashes).map(|(message, _)| format!("\"{message}\""));
    let of_git = [
        ("removed the repository", repos.collect()),
        ("dropped commits of", branches.collect()),
        ("dropped the stash", stashes.collect()),
    ];
    let parts = of_files.into_iter().chain(of_git).filter(|(_, names)| !names.is_empty());
    parts
        .map(|(verb, names)| format!("{verb} {}", text::few(&names)))
        .collect::<Vec<_>>()
        .join("; ")
}

/// Adds the notice to `reply`. `is_at_hand` says that the event is the end of that very call.
pub(crate) fn tell(
    reply: Reply,
    notice: &Notice,
    call: &OpenCall,
    is_at_hand: bool,
    for_model: bool,
) -> Reply {
    let Notice { snapshot, what, missing, is_restorable, edits, is_uncertain } = notice;
    let command = text::code(&call.command, 60);
    let opening = match (is_at_hand, is_uncertain) {
        (true, false) => "this call".to_owned(),
        (true, true) => "while this call and other work ran, something".to_owned(),
        (false, _) => format!("since {command} started, something"),
    };
    let mut line = format!("HarnessKit: unsaved work is gone: {opening} {what}.");
    if *is_restorable {
        line += &format!(" If that was not meant, `harnesskit undo {snapshot}` brings it back.");
    }
    if let [first, more @ ..] = &edits[..] {
        let more = if more.is_empty() { "" } else { " and other files" };
        line += &format!(
            " That also takes back the changes to {}{more}, unless you pick files with `--path`.",
            text::one_line(first, 100)
        );
    }
    if !missing.is_empty() {
        line += &format!(
            " There is no copy of {}{}.",
            missing[0],
            if missing.len() > 1 {
                format!(", nor of {} more", missing.len() - 1)
            } else {
                String::new()
            }
        );
    }
    // The user has approved it, so the model has nothing to reconsider.
    let reply = if call.was_asked && !is_uncertain && is_at_hand || !for_model {
        reply
    } else {
        reply.tell_model(&line)
    };
    reply.tell_user(&line)
}
