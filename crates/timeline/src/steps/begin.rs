//! Begins a session, a turn, or a call.

use std::collections::BTreeSet;
use std::path::PathBuf;

use harnesskit_base::git::Repo;
use harnesskit_effects::{self as effects, Footprint};
use harnesskit_guard::{Finding, Prediction, Worth};
use harnesskit_project::moves;

use super::announced::Announced;
use super::call::{Call, DoomedRef, Phase, Reach};
use super::end::Transition;
use super::loose::Entries;
use super::record::ScanOptions;
use super::state::State;
use super::step::{Step, Turn};
use crate::entry::{Entry, Gap};
use crate::error::Error;
use crate::exact_path::ExactPath;
use crate::id::Id;
use crate::limits::Exclude;
use crate::loss::{LostRef, Quotes};
use crate::scan::{Extent, Loose, Pace, Root, Tree};
use crate::store::{Key, Kind};
use crate::time::Time;
use crate::timeline::Timeline;

/// The worktrees inside a call's own are scanned with it for as long as they have no more files than this.
const MAX_NESTED_FILES: usize = 10_000;
/// Each hook reads the open calls, so only this many predicted paths are kept in one.
const MAX_PREDICTED: usize = 1000;
/// As many as fit into the list of calls when that cannot grow.
const MAX_UNRECORDED: usize = 40;

/// A folder that is to have checkpoints.
#[derive(Clone, Debug)]
pub struct Place {
    /// A worktree's top, or a folder without git.
    pub top: PathBuf,
    /// What must not be saved there.
    pub exclude: Exclude,
}

/// Where a session works.
#[derive(Clone, Debug)]
pub struct Workplace {
    /// The id of the session.
    pub session: String,
    /// Its client, unless that is Claude Code.
    pub client: Option<String>,
    /// The project's root.
    pub project: PathBuf,
    /// Its worktree.
    pub place: Place,
    /// The worktree is the home folder or the like, of which no checkpoint is taken.
    pub is_too_wide: bool,
}

/// A call that the guard has let through.
pub struct NewCall<'a> {
    /// The id that its step gets.
    pub id: Id,
    /// Where its session works.
    pub workplace: &'a Workplace,
    /// The other worktrees and added folders in which it may work.
    pub others: Vec<Place>,
    /// The id of the subagent that makes it.
    pub agent: Option<String>,
    /// The client's id for it.
    pub client_id: Option<String>,
    /// The client's id for its turn.
    pub prompt_id: Option<String>,
    /// The client's process, if that is known.
    pub client_process: Option<u32>,
    /// Cut and masked.
    pub command: String,
    /// The paths that it spells out.
    pub footprint: &'a Footprint,
    /// What its text shows that it will destroy.
    pub prediction: &'a Prediction,
    /// The finding of which a warning or a question tells.
    pub finding: Option<&'a Finding<'a>>,
}

/// What the checkpoint before a call holds, and what it lacks.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Some of the paths in its worktrees of which there is no copy.
    pub gaps: Vec<(PathBuf, Gap)>,
    /// The work that it is predicted to destroy, and of which there is no copy.
    pub unsaved: Vec<(PathBuf, Gap)>,
    /// Something that it is predicted to destroy has a copy.
    pub has_predicted: bool,
}

/// What the reply says about a call that has just begun.
#[derive(Clone, Copy)]
pub struct CallReply {
    /// The user is asked whether it may run.
    pub asks_user: bool,
    /// The session is told the id of its step.
    pub names_step: bool,
}

impl Timeline {
    /// Notes where a session works, and leaves the first copy there to the background.
    pub fn begin_session(&mut self, workplace: &Workplace, added: &[Place]) {
        self.set_added_folders(&workplace.session, added);
        self.enter(workplace);
        if !workplace.is_too_wide {
            self.state.backlog.extend([workplace.place.top.clone(), self.state.git_dir.clone()]);
            self.tree(&workplace.place.top).root.clone().write(&mut self.store);
        }
    }

    /// Whether the session has been here before.
    pub fn knows_session(&self, session: &str) -> bool {
        self.state.sessions.contains_key(session)
    }

    /// The folders that the user has added to the session.
    pub fn added_folders(&self, session: &str) -> Vec<PathBuf> {
        self.state.sessions.get(session).map(|session| session.added.clone()).unwrap_or_default()
    }

    /// Notes the folders that the user has added. The background takes the first copy of one that is new.
    pub fn set_added_folders(&mut self, session: &str, added: &[Place]) {
        let known = std::mem::take(&mut self.state.session(session).added);
        for place in added {
            if !known.contains(&place.top) {
                self.watch(place);
                self.tree(&place.top).root.clone().write(&mut self.store);
                self.state.backlog.insert(place.top.clone());
            }
            self.state.session(session).added.push(place.top.clone());
        }
    }

    /// Begins a turn. `prompt` is cut and masked, and `prompt_id` is the client's id for the turn.
    pub fn begin_turn(&mut self, workplace: &Workplace, prompt: String, prompt_id: Option<String>) {
        self.state.session(&workplace.session).client.clone_from(&workplace.client);
        let turn = Turn {
            session: workplace.session.clone(),
            prompt: Some(prompt),
            worktree: workplace.place.top.clone(),
            ..Turn::default()
        };
        self.open_turn(turn, prompt_id);
    }

    fn open_turn(&mut self, turn: Turn, prompt_id: Option<String>) {
        let time = self.store.next_time();
        let session = self.state.session(&turn.session);
        let turn = Turn { id: Id::fresh(), time, client: session.client.clone(), ..turn };
        self.store.put_record(Key::at(Kind::Turn, time), &turn);
        session.turn = Some(turn.id);
        session.prompt_id = prompt_id;
    }

    /// Takes the checkpoint before a call, and opens it. [`Timeline::commit_call`] has to follow.
    pub fn begin_call(&mut self, new: NewCall) -> Result<Coverage, Error> {
        let session = &new.workplace.session;
        self.enter(new.workplace);
        let mut call = self.call_of(&new);
        self.ensure_no_bisect(&call.roots)?;
        let mut named = call.named.clone();
        named.extend(call.swept.iter().chain(new.prediction.paths.keys()).cloned());

        let options =
            ScanOptions { named: &named, ..ScanOptions::full(self.budget(Pace::BeforeCall)) };
        let agent = new.agent.as_deref();
        self.settle(options, |open| match open.phase {
            _ if !open.step.is_by(session, agent) => None,
            Phase::Running => Some(Transition::Sleep),
            Phase::Background => Some(Transition::GoOn),
            Phase::Dormant | Phase::Ended => None,
        })?;
        let extent = if call.is_file_tool { Extent::Named } else { Extent::Full };
        for root in &call.roots {
            self.scan(root, ScanOptions { extent, ..options })?;
        }
        if call.reach == Reach::Anywhere {
            self.scan_nested(&mut call, &new.workplace.place, options)?;
        }

        let mut loose = self.loose_paths(&call, new.prediction);
        let mut excludes = self.excludes();
        excludes.push(new.workplace.place.exclude.clone());
        call.loose = self.save_loose(&mut loose, options.budget, &named, &excludes);
        let coverage = self.coverage(&call, &loose, new.prediction);
        // What has no copy is asked about, whatever the rules say.
        call.announced.add_paths(coverage.unsaved.iter().map(|(path, _)| path));
        self.open_call(call, new.prompt_id);
        Ok(coverage)
    }

    /// Makes the checkpoint durable, and notes what is said about the call that has just begun.
    pub fn commit_call(&mut self, reply: CallReply) -> Result<(), Error> {
        let Some(call) = self.state.calls.last_mut() else { return self.commit_and_sync() };
        call.was_asked = reply.asks_user;
        let mut call = call.clone();
        if reply.names_step
            && let Some(session) = &call.step.session
        {
            self.state.session(session).note_told(&call.step.id);
            call.step.write(&mut self.store);
        }
        let Err(error) = self.commit_and_sync() else { return Ok(()) };
        // The call is opened all the same, so that what it destroys is told.
        call.unrecorded = self.unrecorded_files();
        call.is_unsure = true;
        self.state = State::read(self.folder()).unwrap_or_else(|| State::new(self.home()));
        self.state.calls.push(call);
        let _ = self.save_calls();
        Err(error)
    }

    /// The files that this process has found new, the latest first.
    fn unrecorded_files(&self) -> Vec<PathBuf> {
        let since = Time::now() - self.started.elapsed();
        let changes = self.deltas_since(since).flat_map(|delta| delta.changes);
        let new = changes.filter(|change| {
            change.before.is_none() && change.new_file().is_some() && !change.is_metadata
        });
        let mut files: Vec<(Time, PathBuf)> = new
            .filter_map(|change| Some((change.new_file()?.stat.modified, change.path)))
            .collect();
        files.sort();
        files.into_iter().rev().take(MAX_UNRECORDED).map(|(_, path)| path).collect()
    }

    fn enter(&mut self, workplace: &Workplace) {
        self.act_for(&workplace.session);
        self.state.session(&workplace.session).client.clone_from(&workplace.client);
        if workplace.is_too_wide {
            return;
        }
        if let Some(repo) = Repo::at(&workplace.place.top) {
            self.state.git_dir = repo.common_dir;
        }
        self.watch(&workplace.place);
    }

    pub(super) fn watch(&mut self, place: &Place) {
        let root = &self.tree(&place.top).root;
        let mut excludes = root.excludes.clone();
        excludes.retain(|other| other.root != place.exclude.root);
        if !place.exclude.lines.is_empty() {
            excludes.push(place.exclude.clone());
        }
        excludes.sort_by(|one, other| one.root.cmp(&other.root));
        if excludes != root.excludes {
            let root = Root { excludes, ..root.clone() };
            self.trees.insert(place.top.clone(), Tree::load(&self.store, root));
        }
    }

    fn call_of(&mut self, new: &NewCall) -> Call {
        let NewCall { workplace, footprint, .. } = *new;
        let is_file_tool = footprint.reach == effects::Reach::NamedFiles;
        let named: BTreeSet<PathBuf> = footprint.named.iter().cloned().collect();
        let mut roots = self.watch_roots(new);
        if is_file_tool {
            roots = innermost_roots(&roots, &named);
        }
        let intent = &footprint.intent;
        Call {
            step: Step {
                id: new.id.clone(),
                session: Some(workplace.session.clone()),
                agent: new.agent.clone(),
                command: new.command.clone(),
                project: workplace.project.clone(),
                worktree: workplace.place.top.clone(),
                purpose: intent.purpose(),
                ..Step::default()
            },
            client_id: new.client_id.clone(),
            client_process: new.client_process,
            doomed_refs: doomed_refs_outside(&roots, new.prediction),
            roots,
            reach: footprint.bounds.clone().map_or(Reach::Anywhere, Reach::Within),
            named,
            swept: footprint.swept.iter().cloned().collect(),
            predicted: new.prediction.paths.keys().take(MAX_PREDICTED).cloned().collect(),
            copies: footprint
                .copies
                .iter()
                .map(|(from, to)| (ExactPath(from.clone()), ExactPath(to.clone())))
                .collect(),
            is_file_tool,
            is_sweep: intent.is_sweep,
            captured: intent.captured.iter().cloned().collect(),
            exact_edits: intent.exact_edits.iter().cloned().collect(),
            quotes: Quotes::of(&intent.quotes, &intent.patterns),
            announced: new.finding.map(Announced::by).unwrap_or_default(),
            ..Call::default()
        }
    }

    /// The roots in which the call may work. Those beside its own worktree are watched from now on.
    fn watch_roots(&mut self, new: &NewCall) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        if !new.workplace.is_too_wide {
            roots.push(new.workplace.place.top.clone());
        }
        for place in &new.others {
            self.watch(place);
            roots.push(place.top.clone());
        }
        if !new.workplace.is_too_wide {
            roots.push(self.state.git_dir.clone());
        }
        roots
    }

    /// A program that runs in one worktree may also destroy those that lie inside it.
    fn scan_nested(
        &mut self,
        call: &mut Call,
        own: &Place,
        options: ScanOptions,
    ) -> Result<(), Error> {
        let nested = self.trees.get(&own.top).map(|tree| tree.worktrees()).unwrap_or_default();
        let mut files = 0;
        for top in nested.into_iter().filter(|top| !call.roots.contains(top)) {
            let is_new = !self.store.contains(Root::key(&self.store, &top));
            if is_new {
                let root = moves::rebased(&own.exclude.root, &own.top, &top);
                self.watch(&Place {
                    top: top.clone(),
                    exclude: Exclude { root, ..own.exclude.clone() },
                });
            } else if files <= MAX_NESTED_FILES {
                files += self.tree(&top).file_count();
            }
            if is_new || files <= MAX_NESTED_FILES {
                self.scan(&top, options)?;
                call.nested_roots.push(top);
            }
        }
        Ok(())
    }

    /// The paths that the call names or is predicted to destroy, and that no root's scan sees.
    fn loose_paths(&self, call: &Call, prediction: &Prediction) -> Loose {
        let mut loose = Loose::default();
        for path in call.named.iter().chain(prediction.paths.keys()) {
            if self.watching_root(call, path).is_none() {
                loose.add(path);
            }
        }
        for folder in &call.swept {
            if !call.all_roots().any(|root| folder.starts_with(root)) {
                loose.add_all_in(folder);
            }
        }
        // A folder may hold one of the roots.
        loose.0.retain(|path, _| self.watching_root(call, path).is_none());
        loose
    }

    fn coverage(&self, call: &Call, loose: &Loose, prediction: &Prediction) -> Coverage {
        let mut coverage =
            Coverage { has_predicted: !prediction.refs.is_empty(), ..Coverage::default() };
        if !call.is_file_tool {
            for tree in call.roots.iter().filter_map(|root| self.trees.get(root)) {
                coverage.gaps.extend(tree.gaps());
            }
        }
        let mut entries = Entries::new(self, call, loose);
        for (path, worth) in &prediction.paths {
            let Some(Entry::File(file)) = entries.get(path) else { continue };
            match file.gap() {
                None => coverage.has_predicted = true,
                Some(gap) if *worth == Worth::Work && gap != Gap::Excluded => {
                    coverage.unsaved.push((path.clone(), gap));
                }
                Some(_) => {}
            }
        }
        coverage
    }

    /// Adds the call to the open ones. From here on, a change in its roots may be its doing.
    pub(crate) fn open_call(&mut self, mut call: Call, prompt_id: Option<String>) -> Step {
        if let Some(id) = call.step.session.clone() {
            let session = self.state.session(&id);
            // The prompt's own event may not be registered. A subagent may outlast its turn.
            let is_new_turn =
                call.step.agent.is_none() && session.is_past_turn(prompt_id.as_deref());
            if session.turn.is_none() || is_new_turn {
                let worktree = call.step.worktree.clone();
                self.open_turn(
                    Turn { session: id.clone(), worktree, ..Turn::default() },
                    prompt_id,
                );
            }
            let session = self.state.session(&id);
            session.last_call = Time::now();
            session.worktree.clone_from(&call.step.worktree);
            call.step.turn.clone_from(&session.turn);
        }
        call.files =
            call.all_roots().filter_map(|root| self.trees.get(root)).map(Tree::file_count).sum();
        call.step.time = self.store.next_time();
        call.scanned = call.step.time;
        let step = call.step.clone();
        self.state.calls.push(call);
        self.scanned.clear();
        step
    }
}

/// For each of `paths` the innermost of `roots` that it lies in, sorted and each once.
fn innermost_roots(roots: &[PathBuf], paths: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let innermost: BTreeSet<&PathBuf> = paths
        .iter()
        .filter_map(|path| roots.iter().filter(|root| path.starts_with(root)).max())
        .collect();
    innermost.into_iter().cloned().collect()
}

/// The refs that are predicted to go from repositories which no scan of `roots` sees.
fn doomed_refs_outside(roots: &[PathBuf], prediction: &Prediction) -> Vec<DoomedRef> {
    let mut refs = Vec::new();
    for doomed in &prediction.refs {
        if !roots.iter().any(|root| doomed.common_dir.starts_with(root)) {
            refs.push(DoomedRef {
                common_dir: doomed.common_dir.clone(),
                saved: LostRef::predicted(doomed),
            });
        }
    }
    refs
}
