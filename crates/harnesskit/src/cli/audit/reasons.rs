//! `harnesskit audit --ledger` and `--accept`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use harnesskit_audit::ledger::{self, Visibility};
use harnesskit_audit::{Audit, Entry, Scope, Settings};
use harnesskit_base::text;
use harnesskit_project::Project;
use serde_json::{Value, json};

use crate::cli::consent::Consent;
use crate::cli::output::{self, say};
use crate::setup::plan::Plan;

pub(super) fn show_ledger(audit: &Audit, as_json: bool) {
    let rules: Vec<Value> =
        audit.settings.entries.iter().map(|entry| rule_json(audit, entry)).collect();
    if as_json {
        output::json(&json!({"rules": rules}));
        return;
    }
    for rule in &rules {
        show_rule(rule);
    }
}

fn rule_json(audit: &Audit, entry: &Entry) -> Value {
    let id = ledger::rule_id(&audit.settings, entry);
    let mut json = json!(audit.ledger.origin(&audit.settings, entry));
    json["reason"] = json!(audit.ledger.reason(&id));
    json["id"] = json!(id);
    json["list"] = json!(entry.list);
    json
}

/// Shows what [`rule_json`] has made, so that both forms spell a time alike.
fn show_rule(rule: &Value) {
    let [id, list, entry, file] =
        ["id", "list", "entry", "file"].map(|key| field(rule, key).unwrap_or_default());
    let mut known = Vec::new();
    for (key, label) in
        [("since", "since"), ("by", "by"), ("session", "in session"), ("command", "for")]
    {
        if let Some(value) = field(rule, key) {
            known.push(format!("{label} {value}"));
        }
    }
    let origin =
        if known.is_empty() { "unknown: older than the ledger".into() } else { known.join(", ") };
    say!("{id}  {list:5} {entry}  in {file}\n            {origin}");
    if let Some(why) = rule["reason"]["why"].as_str() {
        say!("            reason: {why}");
    }
}

fn field(rule: &Value, key: &str) -> Option<String> {
    rule[key].as_str().map(|value| text::clip(&value.replace('\n', " "), 100))
}

pub(super) fn accept(
    project: &Project,
    audit: &Audit,
    id: &str,
    why: &str,
    consent: Consent,
) -> Result<ExitCode> {
    ensure!(!why.trim().is_empty(), "--why needs a reason");
    let id = &id.to_lowercase();
    let (file, about) = find(audit, id).with_context(|| {
        format!(
            "no finding or rule has the id {id:?}; `harnesskit audit` and `audit --ledger` show them"
        )
    })?;
    // What is said about a shared file is for the team and its CI.
    let visibility =
        if is_shared(&audit.settings, file) { Visibility::Shared } else { Visibility::Private };
    let mut plan = Plan::default();
    let path = ledger::file(project, visibility);
    plan.edit(&path, |_| Ok(Some(audit.ledger.with_reason(project, visibility, id, &about, why))));
    let applied = Consent { yes: true, ..consent }.review(project, &plan)?;
    if applied {
        plan.write()?;
    }
    Ok(consent.conclude(project, &plan, applied, json!({"id": id})))
}

/// The file of the finding or rule with this id, and a few words on it.
fn find<'a>(audit: &'a Audit, id: &str) -> Option<(&'a str, String)> {
    if let Some(finding) = audit.findings.iter().find(|finding| finding.id == id) {
        return Some((&finding.file, format!("{} {}", finding.kind.name(), finding.entry)));
    }
    let settings = &audit.settings;
    let entry = settings.entries.iter().find(|entry| ledger::rule_id(settings, entry) == id)?;
    Some((&settings.source(entry).name, entry.shown()))
}

fn is_shared(settings: &Settings, file: &str) -> bool {
    !file.contains(".local.")
        && !file.starts_with('~')
        && settings
            .sources
            .iter()
            .all(|source| source.name != file || source.scope == Scope::Project)
}
