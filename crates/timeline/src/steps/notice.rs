//! The facts of a loss that a session is to hear.

use std::path::PathBuf;

use super::state::PendingNotice;
use super::step::Step;
use crate::entry::Entry;
use crate::loss::{Audience, LostHistory};
use crate::restore::{self, Choice, Problem};
use crate::timeline::Timeline;
use crate::{database, git, scan};

/// A loss, as one session is to hear of it.
pub struct Notice {
    /// The step that has the loss.
    pub step: Step,
    /// The session's own call, cut and masked. Another call's step may have the loss.
    pub command: String,
    /// All that is gone is the agent's own scratch.
    pub is_scratch: bool,
    /// Other calls were open too, and may have caused it.
    pub is_shared: bool,
    /// An undo can bring some of it back.
    pub is_restorable: bool,
    /// The files whose changes are no loss, but are taken back with it.
    pub edits: Vec<PathBuf>,
    /// What an undo cannot bring back.
    pub missing: Vec<Problem>,
}

/// Whose notices are wanted, among the agents of one session.
#[derive(Clone, Copy)]
pub enum Recipient<'a> {
    /// Those of every agent.
    Anyone,
    /// Those of the agent that the user talks to.
    MainAgent,
    /// Those of the subagent with this id.
    Subagent(&'a str),
}

impl<'a> Recipient<'a> {
    /// The agent that an event names. The main one has no id.
    pub fn agent(id: Option<&'a str>) -> Self {
        id.map_or(Self::MainAgent, Self::Subagent)
    }

    fn gets(self, notice: &PendingNotice) -> bool {
        match self {
            Self::Anyone => true,
            Self::MainAgent => notice.agent.is_none(),
            Self::Subagent(id) => notice.agent.as_deref() == Some(id),
        }
    }
}

impl Timeline {
    /// The notices that wait for `recipient` in the session. They count as told.
    pub fn take_notices(&mut self, session: &str, recipient: Recipient) -> Vec<Notice> {
        self.touched_sessions.insert(session.to_owned());
        let Some(session) = self.state.sessions.get_mut(session) else { return Vec::new() };

        let due: Vec<PendingNotice> =
            session.notices.extract_if(.., |notice| recipient.gets(notice)).collect();
        due.into_iter().filter_map(|pending| self.notice(pending)).collect()
    }

    fn notice(&self, pending: PendingNotice) -> Option<Notice> {
        let step: Step =
            self.store.record_at(pending.step).filter(|step: &Step| !step.is_undone)?;
        let untold = step.with_untold_losses();
        // It may have been judged again since, with the files back in place.
        if !untold.has_loss() {
            return None;
        }
        let diff = self.diff_of(&step);
        let taken_back =
            restore::taken_back(std::slice::from_ref(&step), diff.changes(), Choice::Step);
        let mut notice = Notice {
            command: pending.command,
            is_scratch: is_scratch(&untold),
            is_shared: !step.overlaps.is_empty() && step.is_shared(&diff),
            is_restorable: !step.histories.is_empty()
                || step.lost.iter().any(|lost| git::is_metadata_folder(&lost.path)),
            edits: Vec::new(),
            missing: Vec::new(),
            step: Step::default(),
        };
        let lost = step.lost_paths();
        for change in taken_back.into_iter().filter(|change| !change.is_metadata) {
            let is_lost = lost.contains(change.path.as_path());
            let problem = self.lack_of_copy(change);
            if is_lost {
                let has_copy = change.old_file().is_some_and(|file| file.last_copy().is_some());
                notice.is_restorable |= problem.is_none() || has_copy;
                notice.missing.extend(problem);
            } else if let Some(Entry::File(file)) = &change.after
                && !file.is_output()
                && database::database_of(&change.path).is_none()
                && !scan::is_unlisted(&change.path)
            {
                notice.edits.push(change.path.clone());
            } else {
                notice.is_restorable |= problem.is_none() && change.old_file().is_some();
            }
        }
        Some(Notice { step: untold, ..notice })
    }
}

fn is_scratch(step: &Step) -> bool {
    step.lost.iter().all(|lost| lost.audience == Audience::Model)
        && step.histories.iter().all(is_scratch_history)
}

fn is_scratch_history(history: &LostHistory) -> bool {
    let mut news = history.refs.iter().filter(|lost| lost.is_news);
    !history.is_harm_news && news.all(|lost| lost.audience == Audience::Model)
}
