//! Where each rule came from, how long each finding has been open, and the reasons that people gave.
//!
//! What the hooks observe stays out of git. Reasons that concern shared files are kept apart, for git.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::{Project, log};
use serde::{Deserialize, Serialize};

pub use super::reason::Reason;
use crate::finding::Finding;
use crate::id::short_id;
use crate::permissions::matcher::Matcher;
use crate::permissions::request::PermissionRequest;
use crate::settings::{Entry, Settings};

const VERSION: u32 = 1;
/// How many of the latest sessions are searched for the call that a new rule was saved for.
const RECENT_LOGS: usize = 5;

/// Where a rule came from. Of one that is older than the ledger, only `entry` and `file` are known.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct RuleOrigin {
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
    rules: BTreeMap<String, RuleOrigin>,
    /// By finding id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    open_since: BTreeMap<String, DateTime<Utc>>,
    /// By either.
    reasons: BTreeMap<String, Reason>,
}

/// What the audit remembers between runs, from the private file and the shared one.
pub struct AuditLedger {
    private: LedgerFile,
    /// `private` as it was read, which tells whether it has to be written.
    as_read: LedgerFile,
    shared: LedgerFile,
}

/// Which of the ledger's two files is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// The one for private reasons and all observations.
    Private,
    /// The one for reasons that go into git.
    Shared,
}

/// Where that file is.
pub fn file(project: &Project, visibility: Visibility) -> PathBuf {
    match visibility {
        Visibility::Private => private_file(project),
        Visibility::Shared => shared_file(project),
    }
}

fn shared_file(project: &Project) -> PathBuf {
    project.root.join(".claude/settings.reasons.json")
}

fn private_file(project: &Project) -> PathBuf {
    if project.is_set_up() { project.data("audit/ledger.json") } else { file_before_init(project) }
}

/// Until `init` has run, the ledger is kept outside the project.
fn file_before_init(project: &Project) -> PathBuf {
    project.state().join("audit/ledger.json")
}

fn read_file(path: &Path) -> Result<Option<LedgerFile>, FileError> {
    files::read_versioned(path, VERSION)
}

/// The id by which the ledger and `--accept` know a rule.
pub fn rule_id(settings: &Settings, entry: &Entry) -> String {
    short_id(&[&settings.source(entry).name, entry.list.name(), &entry.shown()])
}

/// The logged call that a rule was probably saved for.
struct FirstUse {
    session: String,
    command: String,
}

/// By the index of each rule: a call since the ledger was last written that matches it.
fn first_uses(project: &Project, settings: &Settings) -> BTreeMap<usize, FirstUse> {
    let matcher = Matcher::new(settings, &project.root);
    let last_update = files::modified(&private_file(project)).map(|time| time.trunc_subsecs(0));
    let logs = log::all(project).into_iter().rev().take(RECENT_LOGS);
    let records = logs.flat_map(|(_, log)| log::records(&log));
    let mut uses = BTreeMap::new();
    for record in records.filter(|record| Some(record.time) >= last_update) {
        let Some(request) = PermissionRequest::from_record(project, &record) else {
            continue;
        };
        for (at, _) in matcher.matching_entries(&request) {
            uses.entry(at).or_insert_with(|| FirstUse {
                session: record.session_id.clone(),
                command: text::one_line(&request.subject, 200),
            });
        }
    }
    uses
}

impl AuditLedger {
    /// Reads both files. One that is missing counts as empty.
    pub fn read(project: &Project) -> Result<Self, FileError> {
        let private = match read_file(&private_file(project))? {
            Some(private) => private,
            // An audit from before `init` may have left one. If that is unusable, start afresh.
            None => read_file(&file_before_init(project)).ok().flatten().unwrap_or_default(),
        };
        let shared = read_file(&shared_file(project))?.unwrap_or_default();
        Ok(Self { as_read: private.clone(), private, shared })
    }

    /// Where a rule came from, if the ledger has seen it.
    pub fn origin(&self, settings: &Settings, entry: &Entry) -> Option<&RuleOrigin> {
        self.private.rules.get(&rule_id(settings, entry))
    }

    /// The reason given for the rule or finding with this id. A private one comes first.
    pub fn reason(&self, id: &str) -> Option<&Reason> {
        self.private.reasons.get(id).or(self.shared.reasons.get(id))
    }

    /// Notes the rules that are new since the last time, and forgets those that have gone.
    pub(crate) fn observe(
        &mut self,
        project: &Project,
        settings: &Settings,
        session: Option<&str>,
    ) {
        let ids: Vec<String> =
            settings.entries.iter().map(|entry| rule_id(settings, entry)).collect();
        // The rules of a first run are older than the ledger, so nothing is known of their origin.
        let is_first_run = self.private.v == 0;
        self.private.v = VERSION;
        let has_new_rules =
            !is_first_run && ids.iter().any(|id| !self.private.rules.contains_key(id));
        let by = has_new_rules.then(|| project.author());
        let mut uses = if has_new_rules { first_uses(project, settings) } else { BTreeMap::new() };
        self.forget_removed_rules(project, settings, &ids);
        for (at, (entry, id)) in settings.entries.iter().zip(ids).enumerate() {
            if self.private.rules.contains_key(&id) {
                continue;
            }
            let mut origin = RuleOrigin {
                entry: text::clip(&entry.shown(), 200),
                file: settings.source(entry).name.clone(),
                ..RuleOrigin::default()
            };
            if has_new_rules {
                origin.since = Some(Utc::now().trunc_subsecs(0));
                origin.session = session.map(str::to_owned);
                origin.by.clone_from(&by);
            }
            if let Some(first_use) = uses.remove(&at) {
                origin.session = Some(first_use.session);
                origin.command = Some(first_use.command);
            }
            self.private.rules.insert(id, origin);
        }
    }

    /// A file that cannot be read for now, or that another worktree loads, still has its rules.
    fn forget_removed_rules(&mut self, project: &Project, settings: &Settings, ids: &[String]) {
        if project.root != project.main_root() {
            return;
        }
        let present: BTreeSet<&String> = ids.iter().collect();
        self.private.rules.retain(|id, origin| {
            present.contains(id)
                || !settings.sources.iter().any(|source| source.name == origin.file)
        });
    }

    /// Gives each finding its age and its reason, and forgets those that are mended.
    pub(crate) fn track(&mut self, findings: &mut [Finding]) {
        let before = std::mem::take(&mut self.private.open_since);
        for finding in findings {
            finding.open_since = before.get(&finding.id).copied().unwrap_or(finding.open_since);
            finding.accepted = self.reason(&finding.id).cloned();
            self.private.open_since.insert(finding.id.clone(), finding.open_since);
        }
    }

    /// The text of [`file()`] with a reason for a rule or a finding in it.
    pub fn with_reason(
        &self,
        project: &Project,
        visibility: Visibility,
        id: &str,
        about: &str,
        why: &str,
    ) -> String {
        let mut content = match visibility {
            Visibility::Private => self.private.clone(),
            Visibility::Shared => self.shared.clone(),
        };
        content.v = VERSION;
        let reason = Reason {
            about: text::one_line(about, 200),
            why: text::one_line(why, 400),
            by: project.author(),
            date: Utc::now().date_naive(),
        };
        content.reasons.insert(id.into(), reason);
        format!("{:#}\n", serde_json::json!(content))
    }

    /// Writes the private file, if it has changed or is missing.
    pub fn write(&self, project: &Project) -> Result<(), FileError> {
        if self.private == self.as_read && private_file(project).exists() {
            return Ok(());
        }
        self.write_anyway(project)
    }

    fn write_anyway(&self, project: &Project) -> Result<(), FileError> {
        let path = private_file(project);
        if project.is_set_up() {
            project.private_folder("audit")?;
        } else {
            files::create_private(path.parent().unwrap_or(&path))?;
        }
        files::write_json(&path, &self.private)
    }
}

/// Notes the rules that have appeared, as from `session`. Hooks call it, so it reads no settings
/// file unless one has changed since the last time.
pub fn update(project: &Project, session: Option<&str>) -> Result<(), FileError> {
    let path = private_file(project);
    let files = harnesskit_project::client_settings::paths(project);
    let last_update = files::modified(&path);
    if last_update.is_some() && files.iter().all(|(_, file)| files::modified(file) < last_update) {
        return Ok(());
    }
    let mut ledger = AuditLedger::read(project)?;
    ledger.observe(project, &Settings::load(project), session);
    // Written even if it is the same, since its time says when the settings were last read.
    ledger.write_anyway(project)
}
