//! `harnesskit rules --check RANGE`

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use harnesskit_base::git::Repo;
use harnesskit_base::text;
use harnesskit_checks::breaches::{self, Breach};
use harnesskit_checks::tree::GIT_LIMIT;
use harnesskit_project::Project;
use harnesskit_project::config::{Action, Config};
use serde_json::{Value, json};

use crate::cli::output::{self, say};

pub(super) fn run(
    project: &Project,
    config: &Config,
    range: &str,
    as_json: bool,
) -> Result<ExitCode> {
    ensure!(config.faults().is_empty(), "nothing was checked, since a config file is broken");
    ensure!(
        project.ignored_config().is_none(),
        "nothing was checked, since the config here is not trusted; run this from its own folder"
    );
    let repo = project.repo.as_ref().context("this is no git repository")?;
    let (base, tip) = match range.split_once("..") {
        Some((base, tip)) => (Some(or_head(base)), or_head(tip.trim_start_matches('.'))),
        None => (None, range),
    };
    if let Some(base) = base {
        ensure_commit(repo, base)?;
    }
    ensure_commit(repo, tip)?;
    let breaches = breaches::of_range(project, config, repo, breaches::Revisions { base, tip }).map_err(|_| {
        anyhow!(
            "git could not compare {range:?}; in a shallow clone, run `git fetch --unshallow` first"
        )
    })?;
    if as_json {
        let rows: Value = breaches.iter().map(|breach| breach_json(config, breach)).collect();
        output::json(&json!({"breaches": rows}));
    } else if breaches.is_empty() {
        let checked =
            config.custom_rules().filter(|rule| rule.is_about_diffs() || rule.is_about_names());
        let rules = text::count(checked.count(), "rule");
        say!("No breach of {rules} in {}.", text::one_line(range, 100));
    } else {
        for breach in &breaches {
            output::line(describe(config, breach).trim_end());
        }
    }
    Ok(output::failure_if(breaches.iter().any(|breach| action(config, breach) > Action::Warn)))
}

/// As in git, an end of a range that is left out is HEAD.
fn or_head(name: &str) -> &str {
    if name.is_empty() { "HEAD" } else { name }
}

fn ensure_commit(repo: &Repo, name: &str) -> Result<()> {
    let commit = format!("{name}^{{commit}}");
    let known =
        repo.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit], GIT_LIMIT);
    ensure!(
        known.is_ok(),
        "git knows no commit {name:?}; give a range such as origin/main..HEAD, and in CI fetch its history first"
    );
    Ok(())
}

fn action(config: &Config, breach: &Breach) -> Action {
    config.action(&breach.rule.id).0
}

fn breach_json(config: &Config, breach: &Breach) -> Value {
    json!({
        "rule": breach.rule.id,
        "action": action(config, breach),
        "commit": breach.commit,
        "path": breach.path,
        "text": breach.what,
    })
}

fn describe(config: &Config, breach: &Breach) -> String {
    let action = action(config, breach).name();
    let commit = breach.commit.as_deref().unwrap_or("branch");
    let id = text::one_line(&breach.rule.id, 40);
    let why = text::one_line(breach.rule.why.as_deref().unwrap_or(""), 200);
    format!("{action:5} {commit:7}  {id}: {}. {why}", breach.what)
}
