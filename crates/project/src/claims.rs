//! Which features are being worked on elsewhere, so that no two sessions take the same one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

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
        let name = |root: &PathBuf| {
            let name = project.name(root);
            if name.is_empty() {
                "the main checkout".into()
            } else {
                format!("the worktree {}", text::one_line(&name, 100))
            }
        };
        match self {
            Self::Started(root) => format!("started in {}", name(root)),
            Self::Done(root) => format!("done in {}, and not merged yet", name(root)),
            Self::StartedHere => "started by another live session here".into(),
        }
    }
}

/// The same project in each of the repository's other worktrees.
fn other_worktrees(project: &Project) -> Vec<Project> {
    let Some(repo) = &project.repo else { return Vec::new() };
    let Ok(inside) = project.root.strip_prefix(&repo.top) else { return Vec::new() };
    let twin = |top: PathBuf| {
        let mut twin = project.clone();
        twin.root = top.iter().chain(inside).collect();
        twin
    };
    repo.worktrees()
        .into_iter()
        .map(|(top, _)| top)
        .filter(|top| *top != repo.top)
        .map(twin)
        .collect()
}

/// The claims on the open ones of `features`, by id. `session` is the one that asks, if any does.
///
/// A start holds until the sessions that have worked on it in that worktree have all ended.
pub fn on(
    project: &Project,
    features: &[Feature],
    session: Option<&str>,
) -> BTreeMap<String, Claim> {
    let (others, current) = (other_worktrees(project), progress::current_feature(project));
    let open: BTreeMap<&str, &Feature> = features
        .iter()
        .filter(|feature| !feature.passes)
        .map(|feature| (&*feature.id, feature))
        .collect();
    let loaded = std::cell::OnceCell::new();
    let sessions = || loaded.get_or_init(|| sessions::recent(project, session.unwrap_or_default()));
    let mut claims = BTreeMap::new();
    for other in others.iter().filter(|_| !open.is_empty()) {
        let started = progress::current_feature(other);
        for theirs in progress::features(other).unwrap_or_default() {
            // Two branches of an earlier release may have given one id to different features.
            if open.get(&*theirs.id).is_none_or(|ours| ours.description != theirs.description) {
                continue;
            }
            if theirs.passes {
                claims.insert(theirs.id, Claim::Done(other.root.clone()));
            } else if started.as_ref() == Some(&theirs.id)
                && !is_given_up(project, other, sessions())
            {
                claims.insert(theirs.id, Claim::Started(other.root.clone()));
            }
        }
    }
    if let Some(id) = current.filter(|id| open.contains_key(id.as_str())) {
        claims.remove(&id);
        let is_shared = session.is_some_and(|own| !sessions::is_alone(project, own));
        if is_shared
            && starter(project, sessions())
                .is_some_and(|starter| starter.is_live && !starter.is_own)
        {
            claims.insert(id, Claim::StartedHere);
        }
    }
    claims
}

fn is_given_up(project: &Project, other: &Project, sessions: &[Session]) -> bool {
    let started = files::modified(&other.root.join(CURRENT_FEATURE));
    let is_there = |record: &Record| record.root(project) == other.root;
    let has_worked_on_it = |session: &Session| {
        session.records.iter().any(|record| is_there(record) && Some(record.time) >= started)
    };
    let is_at_work =
        |session: &Session| session.is_live && session.records.last().is_some_and(is_there);
    sessions.iter().any(has_worked_on_it) && !sessions.iter().any(is_at_work)
}

/// The session that was the last to start a feature in this worktree.
fn starter<'a>(project: &Project, sessions: &'a [Session]) -> Option<&'a Session> {
    let starts = |record: &&Record| {
        record.ok == Some(true)
            && record.root(project) == project.root
            && record.command.as_ref().is_some_and(|line| line.contains("feature start"))
    };
    let timed = |session: &'a Session| Some((session.records.iter().rfind(starts)?.time, session));
    sessions.iter().filter_map(timed).max_by_key(|(time, _)| *time).map(|(_, session)| session)
}

/// The highest number in an id of the other worktrees' lists and of the branches'.
pub fn highest_number_elsewhere(project: &Project) -> u64 {
    let in_worktrees = other_worktrees(project)
        .into_iter()
        .flat_map(|other| progress::features(&other).unwrap_or_default());
    let ids =
        in_worktrees.map(|feature| feature.id).chain(ids_on_branches(project).unwrap_or_default());
    ids.filter_map(|id| number_in(&id)).max().unwrap_or(0)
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
    let id = |after_key: &str| {
        Some(after_key.trim_start().strip_prefix(':')?.split('"').nth(1)?.to_owned())
    };
    Some(String::from_utf8_lossy(&all).split("\"id\"").skip(1).filter_map(id).collect())
}
