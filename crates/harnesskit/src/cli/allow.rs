//! `harnesskit allow`

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use chrono::{NaiveDate, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::redact;
use harnesskit_guard::Guard;
use harnesskit_hook::Call;
use harnesskit_project::config::{Config, Exception, SCHEMA_VERSION};
use harnesskit_project::{Project, shell};
use jsonc_parser::cst::CstNode;
use serde_json::{Value, json};

use super::consent::Consent;
use super::describe::exception_terms;
use super::output::say;
use crate::setup::json;
use crate::setup::plan::Plan;
use crate::setup::scope::Scope;
use crate::system::facts::SystemFacts;

/// How a "command" starts that stands for a call of another tool than the shell.
const TOOL_PREFIXES: &[&str] = &["Read ", "Edit ", "Grep ", "mcp__"];

#[derive(clap::Args)]
pub(super) struct Options {
    /// The rule to lift, as `harnesskit rules` names it
    rule: String,
    /// The one command to lift it for, in quotes; for a file tool, "Read PATH" or "Edit PATH"; for an MCP tool, its name
    command: String,
    /// The reason, for whoever reads the config later
    #[arg(long)]
    why: String,
    /// The last day on which it holds, as YYYY-MM-DD [default: in 90 days]
    #[arg(long, value_parser = super::when::parse_day)]
    until: Option<NaiveDate>,
    /// Who decided it [default: your git name]
    #[arg(long)]
    by: Option<String>,
    /// Whose config it goes into [default: project, or local after `init --scope local` alone]
    #[arg(long, value_enum, ignore_case = true)]
    scope: Option<Scope>,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let config = super::output::config(project);
    ensure!(
        !config.is_incomplete(),
        "no exception holds while a config file cannot be read, so mend that first"
    );
    let rule = super::rules::named(&config, &options.rule)?;
    let command = options.command.trim();
    ensure!(
        harnesskit_shell::is_one_command(command),
        "an exception is for one simple command; leave out `&&`, `;`, `|` and substitutions"
    );
    ensure!(
        redact(command) == command,
        "the command seems to hold a secret, which must not go into a config file; pass it through a variable"
    );
    ensure!(!options.why.trim().is_empty(), "--why needs a reason");
    let until = options.until.unwrap_or(Utc::now().date_naive() + Exception::USUAL_TERM);
    let by = options.by.clone().unwrap_or_else(|| project.author());
    let exception =
        Exception::new(rule.clone(), command.into(), redact(&options.why).into(), by, Some(until));
    ensure!(!exception.has_expired(), "{until} is in the past; give --until a later day");

    let scope = options.scope.unwrap_or_else(|| usual_scope(project));
    let file = scope.config_file(project)?;
    let entry = serde_json::to_value(&exception)?;
    if let Some(lock) = config.locked_against(&rule, &file) {
        bail!(
            "{} locks {rule}, so this exception would have no effect; it has to go into that file",
            project.name(lock)
        );
    }
    let mut plan = Plan::default();
    plan.edit(&file, |old| with_exception(&file, old, &entry).map(Some));
    let applied = options.consent.review(project, &plan)? && plan.refused.is_empty();
    if applied {
        plan.apply(project)?;
        if scope == Scope::Local {
            project.ignore_own_files();
        }
        if !options.consent.json {
            say!("{rule} is lifted for `{command}` ({})", exception_terms(&exception));
            if is_needless(project, &config, &rule, command) {
                say!(
                    "That rule does not match this command at present. `harnesskit check` shows which rules do."
                );
            }
        }
    }
    Ok(options.consent.conclude(project, &plan, applied, json!({"exception": entry})))
}

/// The config's text with `entry` in it. That replaces an earlier one for the same rule and command.
fn with_exception(file: &Path, old: Option<&str>, entry: &Value) -> Result<String, FileError> {
    json::edit_with_comments(file, old, |root, _| {
        if old.is_none() {
            json::set(root, "schemaVersion", &SCHEMA_VERSION.into());
        }
        let list = json::list(root, "exceptions");
        let earlier = list.elements().into_iter().find(|node| lifts_the_same(node, entry));
        if let Some(earlier) = earlier.and_then(|node| node.as_object()) {
            earlier.replace_with(json::input(entry));
        } else {
            list.append(json::input(entry));
        }
    })
}

fn lifts_the_same(node: &CstNode, entry: &Value) -> bool {
    node.to_serde_value()
        .is_some_and(|other| other["rule"] == entry["rule"] && other["command"] == entry["command"])
}

/// A local set-up leaves nothing for git, and an exception must not be the first thing.
fn usual_scope(project: &Project) -> Scope {
    let is_local = project.local_config_file().exists() && !project.config_file().exists();
    if is_local { Scope::Local } else { Scope::Project }
}

/// Whether this is a shell command that the rule lets through as it is.
fn is_needless(project: &Project, config: &Config, rule: &str, command: &str) -> bool {
    if TOOL_PREFIXES.iter().any(|tool| command.starts_with(tool)) {
        return false;
    }
    let facts = SystemFacts::new(project, None);
    let start = shell::start(project);
    let call = Call::shell(command.to_owned());
    let verdict = Guard::new(&facts, config, &start).explaining().judge_call(&call);
    !verdict.findings.iter().any(|finding| finding.rule == rule)
}
