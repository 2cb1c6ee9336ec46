//! `harnesskit feature`

mod merge_driver;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_base::text;
use harnesskit_checks::evidence;
use harnesskit_hook::clients;
use harnesskit_project::claims::{self, Claim};
use harnesskit_project::progress::{self, CURRENT_FEATURE, FEATURES, Feature};
use harnesskit_project::{Project, state};
use serde_json::json;

use super::consent::Consent;
use super::output::{self, say};
use crate::setup::feature_list;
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
        return merge_driver::run(base, ours, theirs);
    }
    // Parallel calls, also in other worktrees, would otherwise take the same id or feature.
    // Without a state folder there is no lock to take, and that is no reason to refuse.
    let guarded = state::across_worktrees(project, "features");
    let writes = !matches!(options.action, None | Some(Action::List));
    let needs_lock = writes && state::lock_file(&guarded).is_ok();
    let _lock = if needs_lock { Some(state::lock(&guarded)?) } else { None };
    let features = progress::features(project)?;
    let current = progress::current_feature(project);
    let consent = options.consent;
    let mut plan = Plan::default();
    let (id, verb) = match options.action.as_ref().unwrap_or(&Action::List) {
        Action::List | Action::Merge { .. } => {
            list(project, &features, current.as_deref(), consent.json);
            return Ok(ExitCode::SUCCESS);
        }
        Action::Add { description, steps, priority, category } => {
            ensure!(!description.trim().is_empty(), "a feature needs a description");
            let id = next_id(project, &features);
            let new = json!({
                "id": id,
                "description": description.trim(),
                "category": category,
                "priority": priority,
                "steps": (!steps.is_empty()).then_some(steps),
                "passes": false,
            });
            feature_list::add(&mut plan, project, new);
            (id, "Added")
        }
        Action::Start { id, force } => {
            let feature = named(&features, id)?;
            ensure!(
                !feature.passes,
                "{} is done already; to work on it again, set its `passes` to false in {FEATURES}",
                feature.id
            );
            if !force {
                ensure_unclaimed(project, &features, &feature.id)?;
            }
            plan.edit(&current_file(project), |_| Ok(Some(format!("{}\n", feature.id))));
            (feature.id.clone(), "Started")
        }
        Action::Done { id } => {
            let id = named(&features, id)?.id.clone();
            feature_list::mark_passing(&mut plan, project, &id, &evidence::now(project));
            if current.as_ref() == Some(&id) {
                plan.edit(&current_file(project), |_| Ok(None));
            }
            (id, "Finished")
        }
    };
    let applied =
        if consent.dry_run { consent.review(project, &plan)? } else { plan.refused.is_empty() };
    if applied {
        plan.write()?;
        if current_file(project).exists() {
            project.ignore_own_files();
        }
        if !consent.json {
            say!("{verb} {id}.");
        }
    }
    Ok(consent.conclude(project, &plan, applied, json!({"id": id})))
}

fn current_file(project: &Project) -> PathBuf {
    project.root.join(CURRENT_FEATURE)
}

/// By feature: which other worktree or session works on it.
fn claims_of_others(project: &Project, features: &[Feature]) -> BTreeMap<String, Claim> {
    let session = clients::DEFAULT.session_id(project.environment());
    claims::on(project, features, session.as_deref())
}

/// An id that no worktree's list has.
fn next_id(project: &Project, features: &[Feature]) -> String {
    let here = features.iter().filter_map(|feature| claims::number_in(&feature.id));
    let highest = here.fold(claims::highest_number_in_other_lists(project), u64::max);
    format!("feat-{:03}", highest + 1)
}

fn ensure_unclaimed(project: &Project, features: &[Feature], id: &str) -> Result<()> {
    let claims = claims_of_others(project, features);
    let Some(claim) = claims.get(id) else { return Ok(()) };
    let free = features.iter().find(|other| !other.passes && !claims.contains_key(&other.id));
    let advice = match free {
        Some(free) => format!("start {}, which is free", text::one_line(&free.id, 40)),
        None => "add another feature".into(),
    };
    bail!(
        "{id} is taken: it is {}; {advice}, or add --force to start it anyway",
        claim.describe(project)
    )
}

/// `3` stands for `feat-003`.
fn named<'a>(features: &'a [Feature], id: &str) -> Result<&'a Feature> {
    let long = format!("feat-{id:0>3}");
    let found = [id, &long]
        .into_iter()
        .find_map(|id| features.iter().find(|feature| feature.id.eq_ignore_ascii_case(id)));
    found.with_context(|| format!("there is no feature {id:?}; `harnesskit feature` lists them"))
}

fn list(project: &Project, features: &[Feature], current: Option<&str>, as_json: bool) {
    let claims = claims_of_others(project, features);
    if as_json {
        let taken: Vec<&String> = claims.keys().collect();
        output::json(&json!({"features": features, "current": current, "taken": taken}));
        return;
    }
    if features.is_empty() {
        say!("There are no features yet. Add one with `harnesskit feature add DESCRIPTION`.");
        return;
    }
    let mut sorted: Vec<&Feature> = features.iter().collect();
    sorted.sort_by_key(|feature| (feature.passes, claims.contains_key(&feature.id)));
    let mut rows = Vec::new();
    for feature in sorted {
        let claim = claims.get(&feature.id);
        let state = match claim {
            _ if feature.passes => "done",
            Some(_) => "taken",
            None if Some(feature.id.as_str()) == current => "started",
            None => "open",
        };
        let mut description = text::one_line(&feature.description, 100);
        if let Some(claim) = claim {
            description += &format!(" ({})", claim.describe(project));
        }
        rows.push([text::one_line(&feature.id, 20), state.into(), description]);
    }
    output::table(&rows);
}
