//! `harnesskit rules`

mod commits;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use harnesskit_base::text;
use harnesskit_guard::RULES;
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Loosened, Preset, Source};
use serde_json::{Value, json};

use super::describe::{self, config_source, exception_terms};
use super::output::{self, Report, say};
use super::rule_checks;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Apply the rules on messages, branch names, content and existing files to these commits, such as origin/main..HEAD
    #[arg(long, value_name = "RANGE")]
    check: Option<String>,
    #[command(flatten)]
    draft: Draft,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
pub(super) struct Draft {
    /// Add the rules and gates in this file, to try them before they go into the config
    #[arg(long, value_name = "FILE")]
    with: Option<PathBuf>,
}

impl Draft {
    /// The project's config with the draft on top. A slip in the draft or in its examples is an error.
    pub(super) fn config(&self, project: &Project) -> Result<Config> {
        let config = output::config(project);
        let Some(file) = &self.with else { return Ok(config) };
        let config = config.with_draft(file)?;
        let wrong = rule_checks::wrong_examples(project, &config);
        ensure!(wrong.is_empty(), "{}", wrong.join("; "));
        Ok(config)
    }
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let config = options.draft.config(project)?;
    if let Some(range) = &options.check {
        return commits::run(project, &config, range, options.report.json);
    }
    if options.report.json {
        output::json(&as_json(project, &config));
    } else {
        show(project, &config);
    }
    Ok(ExitCode::SUCCESS)
}

/// Each built-in and custom rule: its id, and what it covers.
fn all(config: &Config) -> impl Iterator<Item = (&str, &str)> {
    let custom =
        config.custom_rules().map(|rule| (rule.id.as_str(), rule.why.as_deref().unwrap_or("")));
    RULES.iter().map(|rule| (rule.id, rule.covers)).chain(custom)
}

/// The id of the built-in or custom rule that the user means.
pub(super) fn named(config: &Config, given: &str) -> Result<String> {
    let ids: Vec<&str> = all(config).map(|(id, _)| id).collect();
    match ids.iter().find(|id| id.eq_ignore_ascii_case(given)) {
        Some(id) => Ok(id.to_string()),
        None => bail!(text::unknown("rule", given, ids)),
    }
}

fn as_json(project: &Project, config: &Config) -> Value {
    let rules = all(config).map(|(id, covers)| rule_json(project, config, id, covers));
    let loosened = config.loosened().into_iter().map(|Loosened { rule, file, how }| {
        json!({"rule": rule, "file": project.name(file), "how": how})
    });
    let exceptions = config.exceptions().map(|(exception, file)| {
        json!({
            "rule": exception.rule,
            "command": text::excerpt(&exception.command, 2000),
            "why": exception.why,
            "by": exception.by,
            "until": exception.until,
            "expired": exception.has_expired(),
            "file": project.name(file),
        })
    });
    json!({
        "preset": config.preset(),
        "rules": rules.collect::<Value>(),
        "gates": config.gates().collect::<Vec<_>>(),
        "protectedBranches": config.protected_branches().collect::<Vec<_>>(),
        "loosened": loosened.collect::<Value>(),
        "exceptions": exceptions.collect::<Value>(),
    })
}

fn rule_json(project: &Project, config: &Config, id: &str, covers: &str) -> Value {
    let (action, set_by) = config.action(id);
    let presets: serde_json::Map<String, Value> =
        Preset::ALL.iter().map(|preset| (preset.name().into(), json!(preset.action(id)))).collect();
    json!({
        "id": id,
        "action": action,
        "setBy": config_source(project, set_by),
        "lockedBy": config.locked_by(id).map(|file| project.name(file)),
        "covers": covers,
        "presets": presets,
    })
}

fn show(project: &Project, config: &Config) {
    say!("Under {}:\n", config_source(project, config.preset_source()));
    let mut rows =
        vec![["rule", "here", "beginner", "intermediate", "advanced", ""].map(String::from)];
    rows.extend(all(config).map(|(id, _)| rule_row(project, config, id)));
    output::table(&rows);

    output::list("Gates", config.gates().map(describe::gate));
    let protected: Vec<&str> = config.protected_branches().collect();
    if !protected.is_empty() {
        say!("\nProtected branches: {}", protected.join(", "));
    }
    let exceptions = config.exceptions().map(|(exception, _)| {
        let command = text::one_line(&exception.command, 100);
        format!("{} for `{command}` ({})", exception.rule, exception_terms(exception))
    });
    output::list("Exceptions", exceptions);
    let loosened = config.loosened().into_iter().map(|Loosened { rule, file, how }| {
        format!("{}: {} {how}", text::one_line(rule, 40), project.name(file))
    });
    output::list("Milder for you than for the team", loosened);
}

fn rule_row(project: &Project, config: &Config, id: &str) -> [String; 6] {
    let (action, set_by) = config.action(id);
    // No preset knows a custom rule.
    let [beginner, intermediate, advanced] =
        [Preset::Beginner, Preset::Intermediate, Preset::Advanced]
            .map(|preset| preset.action(id).map_or_else(String::new, |action| action.to_string()));
    let origin = if let Some(file) = config.locked_by(id) {
        format!("locked by {}", project.name(file))
    } else if matches!(set_by, Source::File(_)) {
        format!("set by {}", config_source(project, set_by))
    } else {
        String::new()
    };
    [text::one_line(id, 40), action.to_string(), beginner, intermediate, advanced, origin]
}
