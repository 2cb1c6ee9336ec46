//! `harnesskit audit --ledger` and `--accept`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use harnesskit_audit::{Audit, Entry, Scope, ledger};
use harnesskit_base::text;
use harnesskit_project::Project;
use serde_json::{Value, json};

use crate::cli::consent::Consent;
use crate::cli::output::{self, say};
use crate::setup::plan::Plan;

pub(super) fn show_ledger(audit: &Audit, as_json: bool) {
    let described = |entry: &Entry| {
        let id = ledger::rule_id(&audit.settings, entry);
        let mut json = json!(audit.ledger.origin(&audit.settings, entry));
        (json["reason"], json["id"], json["list"]) =
            (json!(audit.ledger.reason(&id)), json!(id), json!(entry.list));
        json
    };
    let all: Vec<Value> = audit.settings.entries.iter().map(described).collect();
    if as_json {
        return output::json(&json!({"rules": all}));
    }
    for rule in &all {
        let field =
            |key: &str| rule[key].as_str().map(|it| text::clip(&it.replace('\n', " "), 100));
        let [id, list, entry, file] =
            ["id", "list", "entry", "file"].map(|key| field(key).unwrap_or_default());
        let facts =
            [("since", "since"), ("by", "by"), ("session", "in session"), ("command", "for")];
        let known: Vec<String> = facts
            .iter()
            .filter_map(|(key, label)| Some(format!("{label} {}", field(key)?)))
            .collect();
        say!(
            "{id}  {list:5} {entry}  in {file}\n            {}",
            if known.is_empty() {
                "unknown: older than the ledger".into()
            } else {
                known.join(", ")
            }
        );
        rule["reason"]["why"].as_str().iter().for_each(|why| say!("            reason: {why}"));
    }
}

pub(super) fn accept(
    project: &Project,
    audit: &Audit,
    id: &str,
    why: &str,
    consent: Consent,
) -> Result<ExitCode> {
    ensure!(!why.trim().is_empty(), "--why needs a reason");
    let (id, settings) = (&id.to_lowercase(), &audit.settings);
    let finding = audit
        .findings
        .iter()
        .find(|it| it.id == *id)
        .map(|it| (it.file.clone(), format!("{} {}", it.kind.name(), it.entry)));
    let rule = || {
        settings
            .entries
            .iter()
            .find(|it| ledger::rule_id(settings, it) == *id)
            .map(|it| (settings.source(it).name.clone(), it.shown()))
    };
    let (file, about) = finding.or_else(rule).with_context(|| format!("no finding or rule has the id {id:?}; `harnesskit audit` and `audit --ledger` show them"))?;
    // What is said about a shared file is for the team and its CI.
    let is_shared = !file.contains(".local.")
        && !file.starts_with('~')
        && settings.sources.iter().all(|it| it.name != file || it.scope == Scope::Project);
    let (mut plan, path) = (Plan::default(), ledger::file(project, is_shared));
    plan.edit(&path, |_| Ok(Some(audit.ledger.with_reason(project, is_shared, id, &about, why))));
    let applied = Consent { yes: true, ..consent }.review(project, &plan)?;
    if applied {
        plan.write()?;
    }
    Ok(consent.conclude(project, &plan, applied, json!({"id": id})))
}
