//! Has the guard judge past calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_guard::{Basis, Finding, Guard};
use harnesskit_hook::{Call, HookEvent, Operation};
use harnesskit_insights::transcripts::import::Judged;
use harnesskit_project::config::{Action, Config};
use harnesskit_project::{Project, shell};
use harnesskit_shell::Start;

use super::tally::{JudgedCall, Tally, basis};
use crate::system::facts::SystemFacts;

/// Calls in further folders are judged as if they had run at the project's root.
const MAX_FOLDERS: usize = 500;

/// Where a session started.
pub(super) struct StartFolder {
    pub(super) path: PathBuf,
    /// Deleted, or on another machine. This project then stands in for it.
    is_gone: bool,
}

impl StartFolder {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), is_gone: !path.is_dir() }
    }
}

/// Where and when a call ran.
pub(super) struct PastCall<'a> {
    pub(super) start: &'a StartFolder,
    pub(super) cwd: &'a Path,
    pub(super) time: Option<&'a str>,
    /// No earlier transcript has had it, so it is counted.
    pub(super) is_new: bool,
}

/// A folder that calls ran in. It keeps git's answers from one call to the next.
struct Folder {
    project: &'static Project,
    facts: SystemFacts<'static>,
    start: Start,
}

impl Folder {
    fn new(path: &Path) -> Self {
        // There are few of them, and they are needed until the program ends.
        let project: &Project = Box::leak(Box::new(Project::find(path)));
        let facts = SystemFacts::new(project, None);
        Self { project, facts, start: shell::start(project) }
    }
}

pub(super) struct Verdicts<'a> {
    project: &'a Project,
    config: &'a Config,
    folders: BTreeMap<PathBuf, Folder>,
    /// Those that have been asked about.
    destinations: BTreeSet<String>,
    pub(super) tally: Tally,
}

impl<'a> Verdicts<'a> {
    pub(super) fn new(project: &'a Project, config: &'a Config) -> Self {
        Self {
            project,
            config,
            folders: BTreeMap::new(),
            destinations: BTreeSet::new(),
            tally: Tally::default(),
        }
    }

    /// Judges a call. If its project is gone, the event is changed to name this one.
    pub(super) fn judge(&mut self, event: &mut HookEvent, past: &PastCall) -> Judged {
        let typed = event.call.command().map(str::to_owned);
        if past.start.is_gone {
            relocate(&mut event.call, past, &self.project.root);
        }
        let cwd = self.folder_for(past);
        let folder = self.folders.entry(cwd).or_insert_with_key(|cwd| Folder::new(cwd));
        folder.facts.restart();
        let verdict = Guard::new(&folder.facts, self.config, &folder.start)
            .explaining()
            .judge_call(&event.call);
        let mut findings: Vec<&Finding> = Vec::new();
        for finding in &verdict.findings {
            if finding.exception.is_some() || basis(finding.rule) == Basis::Sessions {
                continue;
            }
            // The call has run, so its destination would be known from then on.
            if finding
                .destination
                .as_ref()
                .is_none_or(|name| self.destinations.insert(name.clone()))
            {
                findings.push(finding);
            }
        }
        if past.is_new {
            self.tally.add(&JudgedCall {
                findings: &findings,
                has_asked_git: folder.facts.restart(),
                typed: typed.as_deref(),
                session_id: event.session_id.as_deref(),
                time: past.time,
            });
        }
        let spoken = findings.iter().filter(|finding| finding.action != Action::Pass);
        // Of several that are as strict, this takes the first.
        let strictest = spoken.min_by_key(|finding| Reverse(finding.action));
        let verdict = strictest.map(|finding| (finding.action, finding.rule.to_owned()));
        Judged { project: folder.project, verdict }
    }

    /// The folder in which the call is judged.
    fn folder_for(&self, past: &PastCall) -> PathBuf {
        let root = &self.project.root;
        let cwd = match past.cwd.strip_prefix(&past.start.path) {
            Ok(inside) if past.start.is_gone => root.join(inside),
            _ => past.cwd.to_owned(),
        };
        let has_room = self.folders.len() < MAX_FOLDERS || self.folders.contains_key(&cwd);
        if has_room { cwd } else { root.clone() }
    }
}

/// Makes a call name `root` in the place of the folder in which its session started.
fn relocate(call: &mut Call, past: &PastCall, root: &Path) {
    let old = past.start.path.to_string_lossy();
    let root = root.to_string_lossy();
    // A space would split a word of a command, and the way up from its folder has none.
    let in_commands = match past.cwd.strip_prefix(&past.start.path) {
        Ok(inside) if root.contains(' ') => "./".to_owned() + &"../".repeat(inside.iter().count()),
        _ => root.to_string(),
    };
    for operation in &mut call.operations {
        match operation {
            Operation::Run { command, .. } | Operation::RunPowerShell { command, .. } => {
                *command = command.replace(&*old, in_commands.trim_end_matches('/'));
            }
            Operation::Change { path, .. }
            | Operation::Read { path }
            | Operation::Search { path, .. } => {
                *path = path.replace(&*old, root.trim_end_matches('/'));
            }
            _ => {}
        }
    }
}
