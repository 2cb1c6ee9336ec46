//! `harnesskit rules`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_base::text;
use harnesskit_guard::RULES;
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Exception, Loosened, Preset, Source};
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
    let (config, report) = (options.draft.config(project)?, options.report);
    if let Some(range) = &options.check {
        return rule_checks::of_range(project, &config, range, report.json);
    }
    let custom = config
        .custom_rules()
        .map(|rule| (rule.id.as_str(), rule.why.as_deref().unwrap_or_default()));
    let rules: Vec<(&str, &str)> =
        RULES.iter().map(|rule| (rule.id, rule.covers)).chain(custom).collect();
    let protected: Vec<&str> = config.protected_branches().collect();
    if report.json {
        let rule = |(id, covers): &(&str, &str)| {
            let (action, set_by) = config.action(id);
            let presets: serde_json::Map<String, Value> =
                Preset::ALL.iter().map(|it| (it.name().into(), json!(it.action(id)))).collect();
            json!({"id": id, "action": action, "setBy": config_source(project, set_by), "lockedBy": config.locked_by(id).map(|file| project.name(file)), "covers": covers, "presets": presets})
        };
        let exception = |(it, file): (&Exception, _)| json!({"rule": it.rule, "command": text::excerpt(&it.command, 2000), "why": it.why, "by": it.by, "until": it.until, "expired": it.has_expired(), "file": project.name(file)});
        output::json(&json!({
            "preset": config.preset(),
            "rules": rules.iter().map(rule).collect::<Value>(),
            "gates": config.gates().collect::<Vec<_>>(),
            "protectedBranches": protected,
            "loosened": config.loosened().iter().map(|it| json!({"rule": it.rule, "file": project.name(it.file), "how": it.how})).collect::<Value>(),
            "exceptions": config.exceptions().map(exception).collect::<Value>(),
        }));
        return Ok(ExitCode::SUCCESS);
    }
    say!("Under {}:\n", config_source(project, config.preset_source()));
    let mut rows =
        vec![["rule", "here", "beginner", "intermediate", "advanced", ""].map(String::from)];
    for (id, _) in rules {
        let (action, set_by) = config.action(id);
        let under =
            |at: usize| Preset::ALL[at].action(id).map(|it| it.to_string()).unwrap_or_default();
        let origin = if let Some(file) = config.locked_by(id) {
            format!("locked by {}", project.name(file))
        } else if matches!(set_by, Source::File(_)) {
            format!("set by {}", config_source(project, set_by))
        } else {
            String::new()
        };
        rows.push([
            text::one_line(id, 40),
            action.to_string(),
            under(0),
            under(1),
            under(2),
            origin,
        ]);
    }
    output::table(&rows);
    for (index, gate) in config.gates().enumerate() {
        say!("{}  {}", if index == 0 { "\nGates:\n" } else { "" }, describe::gate(gate));
    }
    if !protected.is_empty() {
        say!("\nProtected branches: {}", protected.join(", "));
    }
    for (index, (exception, _)) in config.exceptions().enumerate() {
        let title = if index == 0 { "\nExceptions:\n" } else { "" };
        say!(
            "{title}  {} for `{}` ({})",
            exception.rule,
            text::one_line(&exception.command, 100),
            exception_terms(exception)
        );
    }
    for (index, Loosened { rule, file, how }) in config.loosened().into_iter().enumerate() {
        let title = if index == 0 { "\nMilder for you than for the team:\n" } else { "" };
        say!("{title}  {}: {} {how}", text::one_line(rule, 40), project.name(file));
    }
    Ok(ExitCode::SUCCESS)
}

/// The id of the built-in or custom rule that the user means.
pub(super) fn named(config: &Config, given: &str) -> Result<String> {
    let ids = || {
        RULES.iter().map(|rule| rule.id).chain(config.custom_rules().map(|rule| rule.id.as_str()))
    };
    let id = ids().find(|id| id.eq_ignore_ascii_case(given)).map(str::to_owned);
    id.ok_or_else(|| anyhow::anyhow!(harnesskit_base::text::unknown("rule", given, ids())))
}
