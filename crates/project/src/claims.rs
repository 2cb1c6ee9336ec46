//! Which features are being worked on in other worktrees or sessions, so that no two sessions take the same one.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::{files, text};

use crate::Project;
use crate::log::Record;
use crate::progress::{self, CURRENT_FEATURE, Feature};
use crate::sessions::{self, Session};

const GIT_PATIENCE: Duration = Duration::from_secs(3);
/// The lists of this many branches are read, the latest first.
const MAX_BRANCHES: usize = 200;

/// Why a feature is not free.
#[derive(Debug, PartialEq)]
pub enum Claim {
    /// The worktree with this root has started it.
    Started(PathBuf),
    /// It is done in the worktree with this root, and not merged into this one.
    Done(PathBuf),
    /// Another live session in this very worktree has started it.
    StartedHere,
}

impl Claim {
    /// As in "it is started in the worktree ~/app-search".
    pub fn describe(&self, project: &Project) -> String {
        match self {
            Self::Started(root) => format!("started in {}", worktree_name(project, root)),
            Self::Done(root) => {
                format!("done in {}, and not merged yet", worktree_name(project, root))
            }
            Self::StartedHere => "started by another live session here".into(),
        }
    }
}

fn worktree_name(project: &Project, root: &Path) -> String {
    let name = project.name(root);
    if name.is_empty() {
        "the main checkout".into()
    } else {
        format!("the worktree {}", text::one_line(&name, 100))
    }
}

/// The same project in each of the repository's other worktrees.
fn other_worktrees(project: &Project) -> Vec<Project> {
    let Some(repo) = &project.repo else { return Vec::new() };
    let Ok(inside) = project.root.strip_prefix(&repo.top) else { return Vec::new() };
    let mut others = Vec::new();
    for (top, _) in repo.worktrees() {
        if top != repo.top {
            let mut other = project.clone();
            other.root = top.iter().chain(inside).collect();
            others.push(other);
        }
    }
    others
}

/// The claims on the open ones of `features`, by id. `session` is the one that asks, if any does.
///
/// A start holds until the sessions that have worked on it in that worktree have all ended.
pub fn on(
    project: &Project,
    features: &[Feature],
    session: Option<&str>,
) -> BTreeMap<String, Claim> {
    let open: BTreeMap<&str, &Feature> = features
        .iter()
        .filter(|feature| !feature.passes)
        .map(|feature| (&*feature.id, feature))
        .collect();
    let mut claims = BTreeMap::new();
    if open.is_empty() {
        return claims;
    }
    let sessions = LazyCell::new(|| sessions::recent(project, session.unwrap_or("")));
    for other in &other_worktrees(project) {
        let started = progress::current_feature(other);
        // A list that cannot be read claims nothing.
        let Ok(their_features) = progress::features(other) else { continue };
        for theirs in their_features {
            // Two branches of an earlier release may have given one id to different features.
            if open.get(&*theirs.id).is_none_or(|ours| ours.description != theirs.description) {
                continue;
            }
            if theirs.passes {
                claims.insert(theirs.id, Claim::Done(other.root.clone()));
            } else if started.as_ref() == Some(&theirs.id)
                && !is_given_up(project, other, &sessions)
            {
                claims.insert(theirs.id, Claim::Started(other.root.clone()));
            }
        }
    }
    if let Some(id) = progress::current_feature(project)
        && open.contains_key(id.as_str())
    {
        claims.remove(&id);
        if let Some(own) = session
            && !sessions::is_alone(project, own)
            && let Some(starter) = starter(project, &sessions)
            && starter.is_live
            && !starter.is_own
        {
            claims.insert(id, Claim::StartedHere);
        }
    }
    claims
}

/// Whether sessions have worked in `other` since its feature was started, and none still does.
fn is_given_up(project: &Project, other: &Project, sessions: &[Session]) -> bool {
    let started = files::modified(&other.root.join(CURRENT_FEATURE));
    let is_there = |record: &Record| record.root(project) == other.root;
    let mut records = sessions.iter().flat_map(|session| &session.records);
    let mut live = sessions.iter().filter(|session| session.is_live);
    records.any(|record| is_there(record) && Some(record.time) >= started)
        && !live.any(|session| session.records.last().is_some_and(is_there))
}

/// The session that was the last to start a feature in this worktree.
fn starter<'a>(project: &Project, sessions: &'a [Session]) -> Option<&'a Session> {
    sessions
        .iter()
        .filter_map(|session| Some((last_start(project, session)?, session)))
        .max_by_key(|(time, _)| *time)
        .map(|(_, session)| session)
}

fn last_start(project: &Project, session: &Session) -> Option<DateTime<Utc>> {
    let start = session.records.iter().rfind(|record| {
        record.ok == Some(true)
            && record.root(project) == project.root
            && record.command.as_ref().is_some_and(|line| line.contains("feature start"))
    })?;
    Some(start.time)
}

/// The highest number in an id of the other worktrees' lists and of the branches', as far as they
/// can be read.
pub fn highest_number_in_other_lists(project: &Project) -> u64 {
    let mut ids = Vec::new();
    for other in other_worktrees(project) {
        if let Ok(features) = progress::features(&other) {
            ids.extend(features.into_iter().map(|feature| feature.id));
        }
    }
    if let Some(on_branches) = ids_on_branches(project) {
        ids.extend(on_branches);
    }
    ids.iter().filter_map(|id| number_in(id)).max().unwrap_or(0)
}

/// The 3 of `feat-003`.
pub fn number_in(id: &str) -> Option<u64> {
    id.rsplit('-').next()?.parse::<u32>().ok().map(u64::from)
}

fn ids_on_branches(project: &Project) -> Option<Vec<String>> {
    let repo = project.repo.as_ref()?;
    let list = project.root.strip_prefix(&repo.top).ok()?.join(progress::FEATURES);
    let list = list.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let count = format!("--count={MAX_BRANCHES}");
    let tips = [
        "for-each-ref",
        "--sort=-committerdate",
        &count,
        "--format=%(objectname)",
        "refs/heads",
        "refs/remotes",
        "refs/stash",
    ];
    let names: String =
        repo.run(&tips, GIT_PATIENCE).ok()?.lines().map(|tip| format!("{tip}:{list}\n")).collect();
    let all = repo.exchange(&["cat-file", "--batch"], Some(names.as_bytes()), GIT_PATIENCE).ok()?;
    // Read as text, so that a list which does not parse on some branch still keeps its ids.
    Some(String::from_utf8_lossy(&all).split("\"id\"").skip(1).filter_map(string_value).collect())
}

/// The `text` in `: "text"`.
fn string_value(after_key: &str) -> Option<String> {
    Some(after_key.trim_start().strip_prefix(':')?.split('"').nth(1)?.to_owned())
}
