//! Opens a call before it runs, with a look at each worktree in which it works.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_guard::effects::{Footprint, Reach};

use harnesskit_hook::{Edit, HookEvent, Reply, debug};
use harnesskit_project::config::{Config, Limit};
use harnesskit_project::files::{FileError, identity};
use harnesskit_project::snapshot::exact_path::ExactPath;
use harnesskit_project::{Project, moves};

use super::gaps::left_out;
use super::look::Look;
use super::prune::prune_store;
use super::store::{OpenCall, Phase, Store, Workplace, now};
use super::take::{self, Limits};
use crate::system_facts::SystemFacts;
use crate::{record, state};

/// The client kills the guard after 20 s.
pub(super) const BEFORE_CALL: Duration = Duration::from_secs(15);
/// How long a hook waits for another's look, which has the same deadline.
pub(super) const LOCK_PATIENCE: Duration = Duration::from_secs(3);
/// After this many stored bytes, the store's limit cannot wait for the session's end.
const PRUNE_AFTER: u64 = 20_000_000;
/// How many other worktrees get a checkpoint for one call. Each costs a `git status`.
const MAX_VISITED: usize = 8;

/// A call that the guard has let through.
pub(crate) struct Planned<'a> {
    /// The id that its snapshot has, or would get.
    pub(crate) id: String,
    pub(crate) footprint: &'a Footprint,
    pub(crate) is_asked: bool,
    pub(crate) is_predicted: bool,
    /// The reply already says that something cannot be saved.
    pub(crate) has_told_of_gap: bool,
    /// When the hook began.
    pub(crate) started: Instant,
}

/// Takes the checkpoint before a call that may write. What goes wrong is told, and stops no call.
pub(crate) fn before_call(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    facts: &SystemFacts,
    call: &Planned,
    mut reply: Reply,
) -> Reply {
    if call.footprint.reach == Reach::Nothing || config.limit(Limit::SnapshotMegabytes) == 0 {
        debug!("no checkpoint: the call only reads, or snapshots are off");
        return reply;
    }
    let Footprint { reach, named, worktrees, .. } = call.footprint;
    let session = record::session_id(event);
    let failed = |error: FileError| vec![format!("anything ({error})")];
    let own = Opening { event, call, facts, visits_from: None };
    let mut gaps = match take::top_of(facts, project) {
        None if *reach == Reach::AnyFile => {
            vec![format!(
                "{}, which is too wide to be a project; start the session in the project's own folder",
                project.root.display()
            )]
        }
        // A file tool whose files lie in another worktree needs only that one's store.
        Some(top)
            if *reach == Reach::NamedFiles
                && !worktrees.is_empty()
                && !named.iter().any(|path| path.starts_with(&top)) =>
        {
            Vec::new()
        }
        top => {
            let top = top.unwrap_or_else(|| project.root.clone());
            own.open(project, config, &top, &mut reply).unwrap_or_else(failed)
        }
    };
    for (at, top) in worktrees.iter().enumerate() {
        let own_top = project.repo.as_ref().map_or(&project.root, |repo| &repo.top);
        let from =
            Workplace { root: ExactPath(project.root.clone()), top: ExactPath(own_top.clone()) };
        let visit = Opening { visits_from: Some(&from), ..own };
        // The project may be one folder of the repository, and its config lies there.
        let twin = moves::rebased(&project.root, own_top, top);
        let host = Project::find(if twin.is_dir() { &twin } else { top });
        let lacking = match at < MAX_VISITED {
            true => visit.open(&host, &host.config(), top, &mut reply).unwrap_or_else(failed),
            false => vec!["anything (the call works in too many worktrees)".into()],
        };
        gaps.extend(lacking.iter().map(|gap| format!("{}: {gap}", project.name(top))));
    }
    for gap in gaps.iter().filter(|_| !call.has_told_of_gap) {
        debug!("no checkpoint of {gap}");
        // Told once for each cause, however the list of files changes.
        let cause = gap.rsplit_once(" (").map_or(gap.as_str(), |(_, cause)| cause);
        if state::is_first(project, &session, &format!("checkpoint {cause}")) {
            reply = reply.tell_user(&format!("HarnessKit has no checkpoint of {gap}. If a program destroys that, `harnesskit undo` cannot bring it back."));
        }
    }
    reply
}

/// A call that is about to be opened in one worktree's store.
#[derive(Clone, Copy)]
struct Opening<'a> {
    event: &'a HookEvent,
    call: &'a Planned<'a>,
    facts: &'a SystemFacts<'a>,
    /// Where the session works, if the store is another worktree's.
    visits_from: Option<&'a Workplace>,
}

impl Opening<'_> {
    /// Returns what the checkpoint lacks. `project` is the one at `top`.
    fn open(
        &self,
        project: &Project,
        config: &Config,
        top: &Path,
        reply: &mut Reply,
    ) -> Result<Vec<String>, FileError> {
        let Self { event, call, facts, .. } = *self;
        let session = record::session_id(event);
        let mut limits = Limits::new(project, config, call.started, BEFORE_CALL);
        let mut store = Store::create(top, limits.time_left().max(LOCK_PATIENCE))?;
        limits.are_new = std::mem::replace(&mut store.calls.limits, limits.digest) != limits.digest;
        if store.calls.latest_session != session || store.calls.roots[0].0 != project.root {
            [top, &project.root].into_iter().for_each(moves::note);
        }
        // A visitor must not hide the losses of the session that is at home here.
        if self.visits_from.is_none() {
            store.calls.latest_session.clone_from(&session);
        }
        store.calls.roots = [project.root.clone(), project.main_root().to_owned()].map(ExactPath);
        store.calls.expires = now().saturating_add(
            (config.limit(Limit::SnapshotDays).min(36_500) * 86_400_000_000_000).cast_signed(),
        );
        store.load()?;
        let mut look = Look { store, project, config, limits };
        let is_own = |other: &OpenCall| other.is_by(&session, event.agent_id.as_deref());
        look.close(None, |other| {
            (is_own(other) && other.phase == Phase::Running).then_some(Phase::Abandoned)
        })?;
        look.store.calls.identity = identity(top);
        let gap = match call.footprint.reach {
            Reach::AnyFile => look.scan(facts),
            _ => {
                look.save_files(&call.footprint.named);
                None
            }
        };
        let committed = look.store.commit();
        look.deliver(reply, &is_own, None, true);
        look.store.calls.open.push(self.open_call(project));
        if look.store.calls.unpruned
            > PRUNE_AFTER.min(config.limit(Limit::StoreMegabytes) * 100_000)
        {
            prune_store(&mut look.store, project, config);
        }
        look.store.save_calls(Some(&session))?;
        committed?;
        Ok(gap
            .map(|gap| format!("all of the project ({gap})"))
            .into_iter()
            .chain(left_out(&look.store))
            .collect())
    }

    fn open_call(&self, project: &Project) -> OpenCall {
        let Self { event, call, .. } = *self;
        let Footprint { reach, named, swept, copies, .. } = call.footprint;
        let exact = |path: &PathBuf| ExactPath(path.clone());
        OpenCall {
            id: call.id.clone(),
            client_id: event.call.id.clone(),
            session: record::session_id(event),
            agent: event.agent_id.clone(),
            visits_from: self.visits_from.cloned(),
            command: record::label(event, project),
            started: now(),
            is_file_tool: *reach == Reach::NamedFiles,
            is_exact_edit: event.call.edits().any(|(_, edit)| matches!(edit, Edit::Replace { .. })),
            was_asked: call.is_asked,
            is_predicted: call.is_predicted,
            named: named.iter().map(exact).collect(),
            creates: named
                .iter()
                .filter(|path| path.symlink_metadata().is_err())
                .map(exact)
                .collect(),
            swept: swept.iter().map(exact).collect(),
            copies: copies.iter().map(|(from, to)| (exact(from), exact(to))).collect(),
            ..OpenCall::default()
        }
    }
}
