//! `harnesskit feature`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_base::text;
use harnesskit_hook::clients;
use harnesskit_project::claims::{self, Claim};
use harnesskit_project::progress::{self, CURRENT_FEATURE, FEATURES, Feature};
use harnesskit_project::{Project, state};
use jsonc_parser::cst::CstArray;
use serde_json::json;

use super::consent::Consent;
use super::feature_merge;
use super::output::{self, say};
use crate::setup::json;
use crate::setup::plan::Plan;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the features, the next one first [default]
    List,
    /// Add a feature to the list
    Add {
        /// What a user can do once it is done
        description: String,
        /// A step that shows it working; give it once for each
        #[arg(long = "step", value_name = "TEXT")]
        steps: Vec<String>,
        /// 1 comes first
        #[arg(long)]
        priority: Option<u32>,
        /// Any label of your own, such as "api"
        #[arg(long)]
        category: Option<String>,
    },
    /// Make a feature the one that this worktree works on
    Start {
        id: String,
        /// Start it although another worktree or session has
        #[arg(long)]
        force: bool,
    },
    /// Mark a feature as passing
    #[command(visible_alias = "finish")]
    Done { id: String },
    /// Merge two versions of the list by feature; git runs this as a merge driver
    Merge {
        /// The version that both come from (%O)
        base: PathBuf,
        /// This branch's version, which gets the result (%A)
        ours: PathBuf,
        /// The other branch's version (%B)
        theirs: PathBuf,
    },
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    // In the middle of a merge, the project's own list may not be readable.
    if let Some(Action::Merge { base, ours, theirs }) = &options.action {
        return feature_merge::run(base, ours, theirs);
    }
    // Parallel calls, also in other worktrees, would otherwise take the same id or feature.
    // Without a state folder there is no lock to take, and that is no reason to refuse.
    let guarded = state::across_worktrees(project, "features");
    let writes = !matches!(options.action, None | Some(Action::List));
    let needs_lock = writes && state::lock_file(&guarded).is_ok();
    let _lock = needs_lock.then(|| state::lock(&guarded)).transpose()?;
    let (features, current) = (progress::features(project)?, progress::current_feature(project));
    let (current_file, consent) = (project.root.join(CURRENT_FEATURE), options.consent);
    let mut plan = Plan::default();
    let claims = || {
        claims::on(
            project,
            &features,
            clients::DEFAULT.session_id(project.environment()).as_deref(),
        )
    };
    let (id, done) = match options.action.as_ref().unwrap_or(&Action::List) {
        Action::List | Action::Merge { .. } => {
            return Ok(list(project, &features, current.as_deref(), &claims(), consent.json));
        }
        Action::Add { description, steps, priority, category } => {
            ensure!(!description.trim().is_empty(), "a feature needs a description");
            let taken = features.iter().filter_map(|feature| claims::number_in(&feature.id));
            let id = format!(
                "feat-{:03}",
                taken.fold(claims::highest_number_elsewhere(project), u64::max) + 1
            );
            let steps = Some(steps).filter(|it| !it.is_empty());
            let mut new = json!({"id": id, "description": description.trim(), "category": category, "priority": priority, "steps": steps, "passes": false});
            new.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
            edit(&mut plan, project, |list| drop(list.append(json::input(&new))));
            (id, "Added")
        }
        Action::Start { id, force } => {
            let feature = named(&features, id)?;
            ensure!(
                !feature.passes,
                "{} is done already; to work on it again, set its `passes` to false in {FEATURES}",
                feature.id
            );
            let claims = claims();
            if let Some(claim) = claims.get(&feature.id).filter(|_| !force) {
                let is_free = |other: &&Feature| !other.passes && !claims.contains_key(&other.id);
                let free = features
                    .iter()
                    .find(is_free)
                    .map(|free| format!("start {}, which is free", text::one_line(&free.id, 40)));
                bail!(
                    "{} is taken: it is {}; {}, or add --force to start it anyway",
                    feature.id,
                    claim.describe(project),
                    free.unwrap_or("add another feature".into())
                );
            }
            plan.edit(&current_file, |_| Ok(Some(format!("{}\n", feature.id))));
            (feature.id.clone(), "Started")
        }
        Action::Done { id } => {
            let id = named(&features, id)?.id.clone();
            let evidence = super::feature_evidence::now(project);
            edit(&mut plan, project, |list| {
                let all = list.elements().into_iter().filter_map(|it| it.as_object());
                let own = all.filter(|it| {
                    it.to_serde_value().is_some_and(|it| progress::text(&it["id"]) == id)
                });
                for feature in own {
                    json::set(&feature, "passes", &true.into());
                    json::set(&feature, "evidence", &evidence);
                }
            });
            if current.as_ref() == Some(&id) {
                plan.edit(&current_file, |_| Ok(None));
            }
            (id, "Finished")
        }
    };
    let applied =
        if consent.dry_run { consent.review(project, &plan)? } else { plan.refused.is_empty() };
    if applied {
        plan.write()?;
        if current_file.exists() {
            project.ignore_own_files();
        }
        if !consent.json {
            say!("{done} {id}.");
        }
    }
    Ok(consent.conclude(project, &plan, applied, json!({"id": id})))
}

fn edit(plan: &mut Plan, project: &Project, change: impl FnOnce(&CstArray)) {
    let path = project.root.join(FEATURES);
    plan.edit(&path, |text| {
        let text = text.filter(|it| !it.trim().is_empty()).unwrap_or(progress::NO_FEATURES);
        json::edit_list(&path, text, "features", change).map(Some)
    });
}

/// `3` stands for `feat-003`.
fn named<'a>(features: &'a [Feature], id: &str) -> Result<&'a Feature> {
    let long = format!("feat-{id:0>3}");
    let found = [id, &long]
        .into_iter()
        .find_map(|id| features.iter().find(|it| it.id.eq_ignore_ascii_case(id)));
    found.with_context(|| format!("there is no feature {id:?}; `harnesskit feature` lists them"))
}

fn list(
    project: &Project,
    features: &[Feature],
    current: Option<&str>,
    claims: &BTreeMap<String, Claim>,
    as_json: bool,
) -> ExitCode {
    let row = |feature: &Feature| {
        let claim = claims.get(&feature.id);
        let state = match claim {
            _ if feature.passes => "done",
            Some(_) => "taken",
            None if Some(feature.id.as_str()) == current => "started",
            None => "open",
        };
        let whose =
            claim.map(|claim| format!(" ({})", claim.describe(project))).unwrap_or_default();
        [
            text::one_line(&feature.id, 20),
            state.into(),
            text::one_line(&feature.description, 100) + &whose,
        ]
    };
    let mut sorted: Vec<&Feature> = features.iter().collect();
    sorted.sort_by_key(|feature| (feature.passes, claims.contains_key(&feature.id)));
    let taken: Vec<&String> = claims.keys().collect();
    match features {
        _ if as_json => {
            output::json(&json!({"features": features, "current": current, "taken": taken}))
        }
        [] => say!("There are no features yet. Add one with `harnesskit feature add DESCRIPTION`."),
        _ => output::table(&sorted.into_iter().map(row).collect::<Vec<_>>()),
    }
    ExitCode::SUCCESS
}
