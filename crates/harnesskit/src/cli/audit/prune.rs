//! `harnesskit audit --prune` and `--revert`

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use harnesskit_audit::{Audit, FindingKind, Narrowing, Settings};
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::config::Exception;
use serde_json::{Value, json};

use crate::cli::consent::Consent;
use crate::cli::output::{self, say};
use crate::cli::prompt;
use crate::setup::plan::Plan;
use crate::setup::{change, json, revert};

/// The name under which the change is recorded, for `--revert`.
const NAME: &str = "prune";

/// By the index of an allow rule: the rules that take its place. With none, it is just removed.
type Replacements<'a> = BTreeMap<usize, &'a [String]>;

pub(super) fn run(
    project: &Project,
    audit: &Audit,
    narrows: bool,
    consent: Consent,
) -> Result<ExitCode> {
    let mut replacements: Replacements = audit.prunable_rules().map(|at| (at, &[][..])).collect();
    let mut offers = Vec::new();
    for Narrowing { at, shown, rules } in audit.narrowings() {
        let offer = format!("{} with {}", text::clip(shown, 80), rules.join(", "));
        if narrows || (consent.can_ask() && prompt::confirm(&format!("Replace {offer}?"), false)?) {
            replacements.insert(at, rules);
        } else {
            offers.push(offer);
        }
    }
    let mut plan = Plan::default();
    replace_rules(&mut plan, &audit.settings, &replacements);
    remove_expired_exceptions(&mut plan, project, audit);

    if !consent.json {
        // In a dry run, the review shows the diffs.
        if !consent.dry_run {
            for change in &plan.changes {
                output::line(&change.diff(&project.name(&change.path)));
            }
        }
        for offer in &offers {
            say!("With --narrow, this would also replace {offer}.");
        }
    }
    let applied = consent.review(project, &plan)? && !plan.changes.is_empty();
    let backup = if applied { revert::apply(project, NAME, &plan)? } else { None };
    if !consent.json {
        show_result(project, audit, &plan, backup.as_deref());
    }
    Ok(consent.conclude(project, &plan, applied, json!({"offers": offers})))
}

fn show_result(project: &Project, audit: &Audit, plan: &Plan, backup: Option<&Path>) {
    if let Some(folder) = backup {
        say!(
            "Pruned. The files as they were are in {}; `harnesskit audit --revert` takes this back.",
            project.name(folder)
        );
    } else if plan.changes.is_empty() && audit.open().next().is_some() {
        say!("There is nothing to prune. What `harnesskit audit` still lists needs your decision.");
    } else if plan.changes.is_empty() {
        say!("There is nothing to prune.");
    }
}

fn replace_rules(plan: &mut Plan, settings: &Settings, replacements: &Replacements) {
    for (source_index, source) in settings.sources.iter().enumerate() {
        let mut by_index_in_file = BTreeMap::new();
        for (at, rules) in replacements {
            let entry = &settings.entries[*at];
            if entry.source == source_index {
                by_index_in_file.insert(entry.index, (&entry.text, *rules));
            }
        }
        if by_index_in_file.is_empty() {
            continue;
        }
        edit_items(plan, &source.path, &["permissions", "allow"], |index, rule| {
            let (audited, rules) = by_index_in_file.get(&index)?;
            // The file may have changed since the audit read it.
            (rule == *audited).then(|| change::quoted(rules))
        });
    }
}

fn remove_expired_exceptions(plan: &mut Plan, project: &Project, audit: &Audit) {
    let config = project.config();
    let expired = config.exceptions().filter(|(exception, _)| exception.has_expired());
    let files: BTreeSet<&Path> = expired.map(|(_, file)| file).collect();
    for file in files {
        edit_items(plan, file, &["exceptions"], |_, entry| {
            is_reported_as_expired(audit, entry).then(Vec::new)
        });
    }
}

/// Whether the config's entry is an expired exception whose finding nobody has accepted.
fn is_reported_as_expired(audit: &Audit, entry: &Value) -> bool {
    let Ok(exception) = serde_json::from_value::<Exception>(entry.clone()) else { return false };
    let command = text::one_line(&exception.command, 300);
    exception.has_expired()
        && audit.open().any(|finding| {
            finding.kind == FindingKind::ExpiredException && finding.entry == command
        })
}

/// Plans [`json::replace_items`] for a file, if that is still there.
fn edit_items(
    plan: &mut Plan,
    file: &Path,
    keys: &[&str],
    replace: impl FnMut(usize, &Value) -> Option<Vec<String>>,
) {
    plan.edit(file, |text| {
        text.map(|text| json::replace_items(file, text, keys, replace)).transpose()
    });
}

pub(super) fn run_revert(project: &Project, consent: Consent) -> Result<ExitCode> {
    let plan = revert::plan(project, NAME)?
        .context("nothing has been pruned here, so there is nothing to take back")?;
    let applied = consent.review(project, &plan)? && plan.refused.is_empty();
    if applied {
        plan.apply(project)?;
        revert::forget(project, NAME);
    }
    Ok(consent.conclude(project, &plan, applied, json!({})))
}
