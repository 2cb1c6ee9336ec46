//! Where each rule came from, how long each finding has been open, and the reasons that people gave.
//!
//! What the hooks observe stays out of git. Reasons that concern shared files are kept apart, for git.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::{Project, log};
use serde::{Deserialize, Serialize};

pub use super::reason::Reason;
use crate::finding::Finding;
use crate::id::short_id;
use crate::matcher::Matcher;
use crate::request::PermissionRequest;
use crate::settings::{Entry, Settings};

const VERSION: u32 = 1;
/// How many of the latest sessions are searched for the call that a new rule was saved for.
const RECENT_LOGS: usize = 5;

/// Where a rule came from. Of one that is older than the ledger, only `entry` and `file` are known.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Origin {
    /// The rule, with any secret masked.
    pub entry: String,
    /// The settings file, as the user would name it.
    pub file: String,
    /// When the rule was first seen.
    pub since: Option<DateTime<Utc>>,
    /// The id of the session in which it appeared.
    pub session: Option<String>,
    /// The logged call that it was probably saved for.
    pub command: Option<String>,
    /// The git name of the user under whom it appeared.
    pub by: Option<String>,
}

/// The content of either of the two files.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct LedgerFile {
    v: u32,
    /// By rule id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    rules: BTreeMap<String, Origin>,
    /// By finding id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    open_since: BTreeMap<String, DateTime<Utc>>,
    /// By either.
    reasons: BTreeMap<String, Reason>,
}

/// What the audit remembers between runs, from the private file and the shared one.
pub struct AuditLedger {
    own: LedgerFile,
    as_read: LedgerFile,
    shared: LedgerFile,
}

/// The file for private reasons and all observations, or the one for shared reasons.
pub fn file(project: &Project, is_shared: bool) -> PathBuf {
    match (is_shared, project.is_set_up()) {
        (true, _) => project.root.join(".claude/settings.reasons.json"),
        (false, true) => project.data("audit/ledger.json"),
        (false, false) => project.state().join("audit/ledger.json"),
    }
}

/// The id by which the ledger and `--accept` know a rule.
pub fn rule_id(settings: &Settings, entry: &Entry) -> String {
    short_id(&[&settings.source(entry).name, entry.list.name(), &entry.shown()])
}

impl AuditLedger {
    /// Reads both files. One that is missing counts as empty.
    pub fn read(project: &Project) -> Result<Self, FileError> {
        let read = |path: &PathBuf| files::read_versioned::<LedgerFile>(path, VERSION);
        // An audit from before `init` kept its ledger outside the project.
        let earlier = || read(&project.state().join("audit/ledger.json")).ok().flatten();
        let own = read(&file(project, false))?.or_else(earlier).unwrap_or_default();
        Ok(Self {
            as_read: own.clone(),
            own,
            shared: read(&file(project, true))?.unwrap_or_default(),
        })
    }

    /// Where a rule came from, if the ledger has seen it.
    pub fn origin(&self, settings: &Settings, entry: &Entry) -> Option<&Origin> {
        self.own.rules.get(&rule_id(settings, entry))
    }

    /// The reason given for the rule or finding with this id. A private one comes first.
    pub fn reason(&self, id: &str) -> Option<&Reason> {
        self.own.reasons.get(id).or(self.shared.reasons.get(id))
    }

    /// Notes the rules that are new since the last look, and forgets those that have gone.
    pub(crate) fn observe(
        &mut self,
        project: &Project,
        settings: &Settings,
        session: Option<&str>,
    ) {
        let ids: Vec<String> =
            settings.entries.iter().map(|entry| rule_id(settings, entry)).collect();
        let is_first = std::mem::replace(&mut self.own.v, VERSION) == 0;
        let has_new_rules = !is_first && ids.iter().any(|id| !self.own.rules.contains_key(id));
        let by = has_new_rules.then(|| project.author());
        let mut calls = BTreeMap::new();
        if has_new_rules {
            let matcher = Matcher::new(settings, &project.root);
            let last_update = files::modified(&file(project, false));
            let logs = log::all(project).into_iter().rev().take(RECENT_LOGS);
            for record in logs
                .flat_map(|(_, log)| log::records(&log))
                .filter(|record| Some(record.time) >= last_update.map(|time| time.trunc_subsecs(0)))
            {
                let Some(request) = PermissionRequest::from_record(project, &record) else {
                    continue;
                };
                for (at, _) in matcher.matching_entries(&request) {
                    calls.entry(at).or_insert_with(|| {
                        (record.session_id.clone(), text::one_line(&request.subject, 200))
                    });
                }
            }
        }
        // A file that cannot be read for now, or that another worktree loads, still has its rules.
        let present: std::collections::BTreeSet<&String> = ids.iter().collect();
        let is_read = |name: &String| {
            project.root == project.main_root()
                && settings.sources.iter().any(|source| source.name == *name)
        };
        self.own.rules.retain(|id, origin| present.contains(id) || !is_read(&origin.file));
        for (at, (entry, id)) in settings.entries.iter().zip(&ids).enumerate() {
            let (in_session, command) = calls.remove(&at).unzip();
            self.own.rules.entry(id.clone()).or_insert_with(|| Origin {
                entry: text::clip(&entry.shown(), 200),
                file: settings.source(entry).name.clone(),
                since: has_new_rules.then(|| Utc::now().trunc_subsecs(0)),
                session: in_session.or(session.filter(|_| has_new_rules).map(str::to_owned)),
                command,
                by: by.clone(),
            });
        }
    }

    /// Gives each finding its age and its reason, and forgets those that are mended.
    pub(crate) fn track(&mut self, findings: &mut [Finding]) {
        let before = std::mem::take(&mut self.own.open_since);
        for finding in findings {
            finding.open_since = before.get(&finding.id).copied().unwrap_or(finding.open_since);
            finding.accepted = self.reason(&finding.id).cloned();
            self.own.open_since.insert(finding.id.clone(), finding.open_since);
        }
    }

    /// The text of [`file()`] with a reason for a rule or a finding in it.
    pub fn with_reason(
        &self,
        project: &Project,
        is_shared: bool,
        id: &str,
        about: &str,
        why: &str,
    ) -> String {
        let mut content = LedgerFile {
            v: VERSION,
            ..if is_shared { self.shared.clone() } else { self.own.clone() }
        };
        let (about, why) = (text::one_line(about, 200), text::one_line(why, 400));
        content.reasons.insert(
            id.into(),
            Reason { about, why, by: project.author(), date: Utc::now().date_naive() },
        );
        format!("{:#}\n", serde_json::json!(content))
    }

    /// Writes the private file, if it has changed or is missing.
    pub fn write(&self, project: &Project) -> Result<(), FileError> {
        let path = file(project, false);
        if self.own == self.as_read && path.exists() {
            return Ok(());
        }
        match project.is_set_up() {
            true => project.private_folder("audit").map(drop)?,
            false => files::create_private(path.parent().unwrap_or(&path))?,
        }
        files::write_json(&path, &self.own)
    }
}

/// Notes the rules that have appeared, as from `session`. Hooks call it, so it reads no settings
/// file unless one has changed since the last time.
pub fn update(project: &Project, session: Option<&str>) -> Result<(), FileError> {
    let path = file(project, false);
    let files = harnesskit_project::client_settings::paths(project);
    let last_update = files::modified(&path);
    if last_update.is_some() && files.iter().all(|(_, file)| files::modified(file) < last_update) {
        return Ok(());
    }
    let mut ledger = AuditLedger::read(project)?;
    ledger.observe(project, &Settings::load(project), session);
    // Written even if it is the same, since its time is that of the last look.
    ledger.as_read.v = 0;
    ledger.write(project)
}
