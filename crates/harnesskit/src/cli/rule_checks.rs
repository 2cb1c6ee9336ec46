//! Tries the project's own rules: on their examples, and on a range of commits.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use harnesskit_base::text;
use harnesskit_checks::breaches::{self, Breach};
use harnesskit_checks::tree::GIT_LIMIT;
use harnesskit_guard::Guard;
use harnesskit_project::Project;
use harnesskit_project::config::{Action, Config};
use serde_json::{Value, json};

use super::output::{self, say};
use crate::system_facts::{self, SystemFacts};

/// A sentence for each example that its rule gets wrong.
pub(super) fn wrong_examples(project: &Project, config: &Config) -> Vec<String> {
    // The examples hold for the project, wherever in it the command runs.
    let project = &Project::find(&project.root);
    let (facts, start) = (SystemFacts::new(project, None), system_facts::shell_start(project));
    let guard = Guard::new(&facts, config, &start);
    let mut wrong = Vec::new();
    for rule in config.custom_rules() {
        for (examples, is_caught, verb) in
            [(&rule.catches, true, "does not catch"), (&rule.ignores, false, "catches")]
        {
            for example in examples {
                facts.restart();
                if guard.catches(rule, example) != is_caught {
                    wrong.push(format!(
                        "the rule {} {verb} {}",
                        text::one_line(&rule.id, 40),
                        text::code(example, 120)
                    ));
                }
            }
        }
    }
    wrong
}

/// `harnesskit rules --check RANGE`
pub(super) fn of_range(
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
    let or_head = |name| if str::is_empty(name) { "HEAD" } else { name };
    let (base, tip) = match range.split_once("..") {
        Some((base, tip)) => (Some(or_head(base)), or_head(tip.trim_start_matches('.'))),
        None => (None, range),
    };
    for name in base.into_iter().chain([tip]) {
        let known = repo.run(
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ],
            GIT_LIMIT,
        );
        ensure!(
            known.is_ok(),
            "git knows no commit {name:?}; give a range such as origin/main..HEAD, and in CI fetch its history first"
        );
    }
    let breaches = breaches::of_range(project, config, repo, (base, tip)).map_err(|_| {
        anyhow!(
            "git could not compare {range:?}; in a shallow clone, run `git fetch --unshallow` first"
        )
    })?;
    let action = |breach: &Breach| config.action(&breach.rule.id).0;
    if as_json {
        let row = |it: &Breach| json!({"rule": it.rule.id, "action": action(it), "commit": it.commit, "path": it.path, "text": it.what});
        output::json(&json!({"breaches": breaches.iter().map(row).collect::<Value>()}));
    } else if breaches.is_empty() {
        let counts =
            config.custom_rules().filter(|rule| rule.is_about_diffs() || rule.is_about_names());
        say!(
            "No breach of {} in {}.",
            text::count(counts.count(), "rule"),
            text::one_line(range, 100)
        );
    } else {
        for breach in &breaches {
            let (id, commit) =
                (text::one_line(&breach.rule.id, 40), breach.commit.as_deref().unwrap_or("branch"));
            let why = text::one_line(breach.rule.why.as_deref().unwrap_or_default(), 200);
            say!(
                "{}",
                format!("{:5} {commit:7}  {id}: {}. {why}", action(breach).name(), breach.what)
                    .trim_end()
            );
        }
    }
    Ok(ExitCode::from(u8::from(breaches.iter().any(|breach| action(breach) > Action::Warn))))
}
