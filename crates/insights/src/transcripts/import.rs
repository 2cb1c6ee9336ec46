//! Turns the calls of a transcript into the summaries that the hooks would have written.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_hook::clients::claude::transcript::{self, Entry, Item};
use harnesskit_hook::{Call, HookEvent};
use harnesskit_project::Project;
use harnesskit_project::config::Action;
use harnesskit_project::log::{Effects, Record, RecordKind};
use harnesskit_shell::Script;
use serde::{Deserialize, Serialize};

use super::costs::{self, MAX_WAITING, SessionCost};
use crate::record;
use crate::sessions::history::HistoryWriter;
use crate::sessions::{Summary, SummaryBuilder};

const VERSION: u32 = 1;
/// It lies among the summaries, so that it goes when they do.
const OWNERS: &str = "summaries/imported.calls";

/// Which session each imported call and request belongs to. A forked session's transcript repeats
/// its parent's, and they count once even when the two are imported on different days.
#[derive(Default, Deserialize, Serialize)]
struct Owners {
    v: u32,
    /// By session: the digests of its ids.
    sessions: BTreeMap<String, Vec<u64>>,
}

#[derive(Default)]
struct Session {
    builder: SummaryBuilder,
    cost: SessionCost,
    transcript_bytes: Option<u64>,
    has_calls: bool,
}

impl Session {
    fn finish(self) -> Summary {
        let mut summary = self.builder.finish();
        // Only Claude Code's token counts are read.
        summary.cost = summary.client.is_none().then(|| self.cost.finish(self.transcript_bytes));
        summary
    }
}

/// What came of judging one call.
pub struct Judged {
    /// The project that it has run in.
    pub project: &'static Project,
    /// What this project's own config does about it, and under which rule, unless that is PASS.
    pub verdict: Option<(Action, String)>,
}

/// The sessions of the transcripts that have been read so far.
pub struct Import<'a> {
    project: &'a Project,
    /// The transcript that is being read.
    file: PathBuf,
    /// By id: each call without a result yet, and its effects.
    waiting: BTreeMap<String, (Record, Effects)>,
    sessions: BTreeMap<String, Session>,
    /// By the digest of an id: the session that had it first.
    owners: HashMap<u64, String>,
    /// The calls that this run has taken in, and the requests of the files that it has finished.
    taken: HashSet<u64>,
    requests_in_file: HashSet<u64>,
}

fn digest(id: &str) -> u64 {
    files::digest(id.as_bytes())
}

impl<'a> Import<'a> {
    /// Starts from what earlier imports have taken in.
    pub fn new(project: &'a Project) -> Self {
        // Without it, the worst that happens is that a fork's calls count twice.
        let known: Option<Owners> =
            files::read_versioned(&project.data(OWNERS), VERSION).ok().flatten();
        let sessions = known.unwrap_or_default().sessions;
        let owners =
            sessions.iter().flat_map(|(session, ids)| ids.iter().map(|id| (*id, session.clone())));
        Self {
            project,
            file: PathBuf::new(),
            waiting: BTreeMap::new(),
            sessions: BTreeMap::new(),
            owners: owners.collect(),
            taken: HashSet::new(),
            requests_in_file: HashSet::new(),
        }
    }

    /// Notes that the rows to come are from this transcript.
    pub fn open(&mut self, file: &Path) {
        file.clone_into(&mut self.file);
    }

    /// Notes that the open transcript has been read to its end.
    pub fn close(&mut self) {
        self.taken.extend(self.requests_in_file.drain());
        let name = self.file.file_stem().unwrap_or_default().to_string_lossy();
        if let Some(session) = self.sessions.get_mut(&*name) {
            session.transcript_bytes = self.file.metadata().ok().map(|found| found.len());
        }
    }

    fn session_id(&self, entry: &Entry) -> String {
        match &entry.session_id {
            Some(id) => text::clip(id, 200),
            None => self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    fn session(&mut self, id: String) -> &mut Session {
        self.sessions.entry(id).or_insert_with(|| Session {
            builder: SummaryBuilder::in_project(self.project.main_root()),
            ..Session::default()
        })
    }

    fn add_record(&mut self, record: Record) {
        let session = self.session(record.session_id.clone());
        session.builder.add(record);
        session.has_calls = true;
    }

    /// Whether the entry's session is the first to have had this id.
    fn owns(&mut self, entry: &Entry, id: u64) -> bool {
        let session = self.session_id(entry);
        *self.owners.entry(id).or_insert_with(|| session.clone()) == session
    }

    /// Whether the call is this session's own, and has not been taken in yet.
    pub fn claims(&mut self, entry: &Entry, event: &HookEvent) -> bool {
        let id = event.call.id.as_deref().map(digest);
        id.is_some_and(|id| self.owns(entry, id) && self.taken.insert(id))
    }

    fn time(&self, entry: &Entry) -> DateTime<Utc> {
        costs::time_of(entry).or_else(|| files::modified(&self.file)).unwrap_or_else(Utc::now)
    }

    /// Takes in a call and its verdict. `read_call` reads its shell text, if it has any.
    pub fn add_call(
        &mut self,
        entry: &Entry,
        mut event: HookEvent,
        judged: Judged,
        read_call: impl FnOnce(&Call) -> Script,
    ) {
        let project = judged.project;
        let time = self.time(entry);
        event.session_id = Some(self.session_id(entry));
        event.agent_id = entry.agent_id.clone();
        if let Some((action, rule)) = judged.verdict {
            let mut verdict = record::of_call(&event, project, RecordKind::Verdict);
            verdict.time = time;
            verdict.action = Some(action);
            verdict.rules = vec![rule];
            verdict.verdict_for = verdict.tool_use_id.take();
            self.add_record(verdict);
        }
        let mut record = record::of_call(&event, project, RecordKind::Tool);
        record.time = time;
        if self.waiting.len() >= MAX_WAITING {
            self.waiting.clear();
        }
        let effects = event.call.command().map_or_else(Effects::default, |command| {
            let script = read_call(&event.call);
            record::add_effects(&mut record, &project.root, command, &script)
        });
        if let Some(id) = event.call.id {
            self.waiting.insert(id, (record, effects));
        }
    }

    /// Takes in a row's results and cost, after its calls. `root` is where the session started.
    pub fn add_cost_and_results(&mut self, entry: &Entry, root: &Path) {
        let request = entry.usage.as_ref().and_then(|usage| usage.id.as_deref()).map(digest);
        let is_repeated =
            request.is_some_and(|id| !self.owns(entry, id) || self.taken.contains(&id));
        if !is_repeated {
            self.requests_in_file.extend(request);
            let project = self.project;
            self.session(self.session_id(entry)).cost.add(project, entry);
        }
        for item in &entry.items {
            let Item::Result { id, ok, output } = item else { continue };
            if *ok || !transcript::is_refusal(&output.text()) {
                self.add_result(id, !ok, || Some(output.text()), root);
            }
            self.waiting.remove(id);
        }
    }

    /// Takes in how the call with this id has ended.
    pub fn add_result(
        &mut self,
        id: &str,
        failed: bool,
        output: impl FnOnce() -> Option<String>,
        root: &Path,
    ) {
        let Some((mut record, effects)) = self.waiting.remove(id) else { return };
        record::add_outcome(&mut record, root, &effects, failed, output);
        self.add_record(record);
    }

    /// How many sessions have been read. Some may be in the history already.
    pub fn session_count(&self) -> usize {
        self.sessions.values().filter(|session| session.has_calls).count()
    }

    /// Writes the summaries, and returns how many were new. Files that it leaves go into `unread`.
    pub fn write(self, unread: &mut Vec<FileError>) -> Result<usize, FileError> {
        let with_calls = self.sessions.into_values().filter(|session| session.has_calls);
        let mut summaries: Vec<Summary> = with_calls.map(Session::finish).collect();
        summaries.sort_by_key(|summary| summary.started_at);
        let mut owners = Owners { v: VERSION, ..Owners::default() };
        for (id, session) in self.owners {
            owners.sessions.entry(session).or_default().push(id);
        }
        let mut writer = HistoryWriter::new(self.project)?;
        let mut new = 0;
        for summary in summaries {
            new += usize::from(writer.import(summary));
        }
        unread.extend(writer.finish()?);
        let path = self.project.data(OWNERS);
        let json = serde_json::to_vec(&owners).map_err(|error| FileError::new(&path, error))?;
        match files::read_versioned::<Owners>(&path, VERSION) {
            // A later release's file is left alone. A damaged one is made again.
            Err(error) if !error.is_damaged() => unread.push(error),
            _ => files::write_private(&path, &json)?,
        }
        Ok(new)
    }
}
