//! Takes the checkpoint before a call. What goes wrong is told, and stops no call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_base::{debug, text};
use harnesskit_effects::Reach;
use harnesskit_guard::{Prediction, Verdict, Worth};
use harnesskit_hook::HookEvent;
use harnesskit_insights::record;
use harnesskit_project::config::{Action, Config};
use harnesskit_project::{Project, log, state};
use harnesskit_timeline::{
    CallReply, Coverage, Error, Gap, Id, Limits, NewCall, PATIENCE, Place, ProjectLocation,
    Recipient, Timeline, is_on,
};

use super::words::{self, Message};
use super::{after, background, places};

/// How many other worktrees get a checkpoint for one call.
const MAX_VISITED: usize = 8;
/// Of more files in one folder, a checkpoint does not say how many it lacks.
const MAX_NAMED: usize = 3;

/// How much is saved of what a call is predicted to destroy.
#[derive(Default, PartialEq)]
pub(crate) enum Saved {
    /// There is no such thing.
    #[default]
    Nothing,
    All,
    /// What is missing, and why.
    Partly(String),
}

/// What came of the checkpoint before a call.
#[derive(Default)]
pub(crate) struct Checkpoint {
    /// The id that takes the call back.
    pub(crate) id: Id,
    pub(crate) saved: Saved,
    /// What it lacks, and the losses of earlier calls that it has found.
    pub(crate) messages: Vec<Message>,
    /// Why the call must not run now.
    pub(crate) refusal: Option<String>,
}

/// A call that may write.
struct WritingCall<'a> {
    event: &'a HookEvent,
    project: &'a Project,
    config: &'a Config,
    verdict: &'a Verdict<'a>,
    session: String,
    here: ProjectLocation<'a>,
}

pub(crate) fn before_call(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    verdict: &Verdict,
) -> Checkpoint {
    let may_write = verdict.footprint.reach != Reach::Nothing && verdict.action() != Action::Block;
    if !may_write || !is_on(config) {
        debug!("no checkpoint: the call only reads or is blocked, or snapshots are off");
        return Checkpoint::default();
    }
    let session = log::session_id(event);
    let call = WritingCall {
        event,
        project,
        config,
        verdict,
        session,
        here: ProjectLocation::of(project),
    };
    let mut checkpoint = Checkpoint { id: Id::fresh(), ..Checkpoint::default() };
    let opened = call.open(&mut checkpoint);
    if let Err(error @ Error::Bisecting(_)) = opened {
        checkpoint.refusal = Some(format!(
            "HarnessKit blocked this: {error}, and would overwrite what this call writes. Try again once it has ended."
        ));
    } else if let Err(error) = opened {
        harnesskit_timeline::await_end_of_call(&call.here.home(), &call.session);
        checkpoint.saved = call.unsaved_because(&error);
        // Unlike a gap, this is told for as long as it lasts.
        if checkpoint.saved == Saved::Nothing {
            checkpoint.messages.push(words::no_checkpoint(&format!("anything new ({error})")));
        }
    }
    checkpoint
}

impl WritingCall<'_> {
    fn open(&self, checkpoint: &mut Checkpoint) -> Result<(), Error> {
        let Self { event, project, config, verdict, session, .. } = self;
        let limits = Limits::of(config);
        let mut timeline = Timeline::create(&self.here.home(), limits.time.max(PATIENCE))?;
        timeline.set_limits(limits);
        if !timeline.knows_session(session) {
            timeline.set_added_folders(session, &places::added(&self.here, event));
        }
        let coverage = timeline.begin_call(NewCall {
            id: checkpoint.id.clone(),
            workplace: &places::workplace(&self.here, config, event),
            others: self.other_places(&timeline),
            agent: event.agent_id.clone(),
            client_id: event.call.id.clone(),
            prompt_id: event.prompt_id.clone(),
            client_process: record::client_process(event, project),
            command: record::label(event, project),
            footprint: &verdict.footprint,
            prediction: &verdict.prediction,
            finding: verdict.leading(),
        })?;
        checkpoint.saved = self.saved(&coverage);
        let notices = timeline.take_notices(session, Recipient::agent(event.agent_id.as_deref()));

        let lacks_copy = matches!(checkpoint.saved, Saved::Partly(_));
        let committed = timeline.commit_call(CallReply {
            asks_user: verdict.action() == Action::Ask || lacks_copy,
            names_step: verdict.action() == Action::Warn && checkpoint.saved == Saved::All,
        });
        checkpoint.messages = after::messages(event, project, &notices, &committed);
        committed?;
        if !lacks_copy {
            for gap in self.new_gaps(&coverage) {
                checkpoint.messages.push(words::no_checkpoint(&gap));
            }
        }
        background::release(timeline);
        Ok(())
    }

    fn other_places(&self, timeline: &Timeline) -> Vec<Place> {
        let mut tops = timeline.added_folders(&self.session);
        tops.extend(self.verdict.footprint.worktrees.iter().take(MAX_VISITED).cloned());
        tops.sort();
        tops.dedup();
        tops.retain(|top| *top != self.here.top);
        tops.iter().map(|top| places::other(&self.here, top)).collect()
    }

    fn saved(&self, coverage: &Coverage) -> Saved {
        if let Some((_, gap)) = coverage.unsaved.first() {
            let names: Vec<String> =
                coverage.unsaved.iter().map(|(path, _)| self.project.name(path)).collect();
            return Saved::Partly(format!("{} ({})", text::few(&names), words::cause(*gap)));
        }
        match self.verdict.prediction.gap {
            Some(cause) => Saved::Partly(format!("all that it would destroy ({cause})")),
            None if coverage.has_predicted => Saved::All,
            None => Saved::Nothing,
        }
    }

    /// What the prediction comes to while the store cannot be used.
    fn unsaved_because(&self, error: &Error) -> Saved {
        let Prediction { paths, refs, gap } = &self.verdict.prediction;
        let exclude = self.here.place(self.config).exclude;
        let mut names: Vec<String> = Vec::new();
        for (path, worth) in paths {
            let is_file = path.symlink_metadata().is_ok_and(|found| !found.is_dir());
            if *worth == Worth::Work && is_file && !exclude.covers_file(path) {
                names.push(self.project.name(path));
            }
        }
        names.extend(refs.iter().map(|doomed| doomed.name.clone()));
        if gap.is_some() {
            names.push("all that it would destroy".to_owned());
        }
        if names.is_empty() {
            return Saved::Nothing;
        }
        Saved::Partly(format!(
            "{} ({})",
            text::few(&names),
            text::one_line(&error.to_string(), 200)
        ))
    }

    fn is_first(&self, key: &str) -> bool {
        state::is_first(self.project, &self.session, key)
    }

    /// The files that the checkpoint lacks, once in a session for each cause and folder.
    fn new_gaps_in_files(&self, coverage: &Coverage) -> Vec<String> {
        let mut by_cause: BTreeMap<Gap, BTreeMap<PathBuf, Vec<String>>> = BTreeMap::new();
        for (path, gap) in &coverage.gaps {
            let in_folder = by_cause.entry(*gap).or_default().entry(self.outer_folder(path));
            in_folder.or_default().push(self.project.name(path));
        }
        let mut gaps = Vec::new();
        for (gap, mut by_folder) in by_cause {
            by_folder.retain(|folder, _| self.is_first(&format!("gap {gap:?} {folder:?}")));
            let mut names = Vec::new();
            for (folder, mut in_folder) in by_folder {
                if in_folder.len() > MAX_NAMED {
                    names.push(format!("many files in {}", self.folder_name(&folder)));
                } else {
                    names.append(&mut in_folder);
                }
            }
            if !names.is_empty() {
                let part = if gap == Gap::Busy { "the latest changes to " } else { "" };
                gaps.push(format!("{part}{} ({})", text::few(&names), words::cause(gap)));
            }
        }
        gaps
    }

    /// What the checkpoint lacks, and the session has to be told of.
    fn new_gaps(&self, coverage: &Coverage) -> Vec<String> {
        let mut gaps = self.new_gaps_in_files(coverage);
        let footprint = &self.verdict.footprint;
        if self.here.is_too_wide && footprint.reach == Reach::AnyFile && self.is_first("too wide") {
            gaps.push(format!(
                "{}, which is too wide to be a project; start the session in the project's own folder",
                self.project.root.display()
            ));
        }
        let unvisited: Vec<String> = footprint
            .worktrees
            .iter()
            .skip(MAX_VISITED)
            .map(|top| self.project.name(top))
            .collect();
        if !unvisited.is_empty() {
            gaps.push(format!("{} (the call works in too many worktrees)", text::few(&unvisited)));
        }
        gaps
    }

    fn folder_name(&self, folder: &Path) -> String {
        if folder == self.project.root {
            "the project's root".into()
        } else {
            self.project.name(folder) + "/"
        }
    }

    /// The folder at the worktree's top that holds `path`, or else the one that it lies in.
    fn outer_folder(&self, path: &Path) -> PathBuf {
        let folder = path.parent().unwrap_or(path);
        let outer = folder.ancestors().find(|above| above.parent() == Some(&self.here.top));
        outer.unwrap_or(folder).to_owned()
    }
}
