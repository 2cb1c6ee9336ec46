//! `harnesskit audit --prune` and `--revert`

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::{Context, Result};
use harnesskit_audit::{Audit, Finding, FindingKind};
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::config::Exception;
use serde_json::{Value, json};

use crate::cli::consent::Consent;
use crate::cli::output::{self, say};
use crate::cli::prompt;
use crate::setup::plan::Plan;
use crate::setup::{change, json, revert};

const NAME: &str = "prune";

pub(super) fn run(
    project: &Project,
    audit: &Audit,
    narrows: bool,
    consent: Consent,
) -> Result<ExitCode> {
    let (settings, mut plan) = (&audit.settings, Plan::default());
    // A rule that somebody gave a reason for stays.
    let accepted: BTreeSet<usize> =
        audit.findings.iter().filter(|it| it.accepted.is_some()).filter_map(|it| it.at).collect();
    let is_free =
        |it: &&Finding| it.at.is_some_and(|at| !accepted.contains(&at) && !audit.is_protected(at));
    let mut changes: BTreeMap<usize, &[String]> = audit
        .open()
        .filter(is_free)
        .filter(|it| it.prunable)
        .filter_map(|it| Some((it.at?, &[][..])))
        .collect();
    let mut offers = Vec::new();
    for finding in audit.open().filter(is_free).filter(|it| it.kind == FindingKind::RunsAnything) {
        let Some((at, rules)) = finding.at.zip(finding.replacement.as_deref()) else { continue };
        let offer = format!("{} with {}", text::clip(&finding.entry, 80), rules.join(", "));
        match narrows
            || (consent.can_ask() && prompt::confirm(&format!("Replace {offer}?"), false)?)
        {
            true => drop(changes.insert(at, rules)),
            false => offers.push(offer),
        }
    }
    for (place, source) in settings.sources.iter().enumerate() {
        let own = changes
            .iter()
            .map(|(at, rules)| (&settings.entries[*at], *rules))
            .filter(|(entry, _)| entry.source == place);
        let own: BTreeMap<usize, _> =
            own.map(|(entry, rules)| (entry.index, (&entry.text, rules))).collect();
        let new = |index, rule: &Value| {
            own.get(&index)
                .filter(|(text, _)| rule == *text)
                .map(|(_, rules)| change::quoted(rules))
        };
        if !own.is_empty() {
            plan.edit(&source.path, |text| {
                text.map(|text| {
                    json::replace_items(&source.path, text, &["permissions", "allow"], new)
                })
                .transpose()
            });
        }
    }
    expired(project, audit, &mut plan);

    if !consent.json {
        plan.changes
            .iter()
            .filter(|_| !consent.dry_run)
            .for_each(|it| output::line(&it.diff(&project.name(&it.path))));
        offers.iter().for_each(|offer| say!("With --narrow, this would also replace {offer}."));
    }
    let applied = consent.review(project, &plan)? && !plan.changes.is_empty();
    let backup = applied.then(|| revert::apply(project, NAME, &plan)).transpose()?.flatten();
    match backup.filter(|_| !consent.json) {
        Some(folder) => say!(
            "Pruned. The files as they were are in {}; `harnesskit audit --revert` takes this back.",
            project.name(&folder)
        ),
        None if plan.changes.is_empty() && !consent.json => match audit.open().next() {
            Some(_) => say!(
                "There is nothing to prune. What `harnesskit audit` still lists needs your decision."
            ),
            None => say!("There is nothing to prune."),
        },
        None => {}
    }
    Ok(consent.conclude(project, &plan, applied, json!({"offers": offers})))
}

fn expired(project: &Project, audit: &Audit, plan: &mut Plan) {
    let config = project.config();
    let files: BTreeSet<_> =
        config.exceptions().filter(|(it, _)| it.has_expired()).map(|(_, file)| file).collect();
    let goes = |_, entry: &Value| {
        let exception: Exception = serde_json::from_value(entry.clone()).ok()?;
        let is_open = audit.open().any(|it| {
            it.kind == FindingKind::ExpiredException
                && it.entry == text::one_line(&exception.command, 300)
        });
        (exception.has_expired() && is_open).then(Vec::new)
    };
    for file in files {
        plan.edit(file, |text| {
            text.map(|text| json::replace_items(file, text, &["exceptions"], goes)).transpose()
        });
    }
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
