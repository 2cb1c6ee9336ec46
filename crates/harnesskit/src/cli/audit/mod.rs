//! `harnesskit audit`

mod explain;
mod findings;
mod prune;
mod reasons;

use std::process::ExitCode;

use anyhow::{Context, Result};
use harnesskit_audit::ledger::AuditLedger;
use harnesskit_audit::{Audit, Severity};
use harnesskit_guard::Guard;
use harnesskit_hook::Call;
use harnesskit_project::config::{Action, Config};
use harnesskit_project::{Project, shell};
use harnesskit_shell::Start;

use super::consent::Consent;
use super::output;
use crate::system::facts::SystemFacts;

/// Whether these lose anything depends on the day, but a standing approval of them does not.
const DISCARDING_COMMANDS: &[&str] = &["git reset --hard", "git clean -f"];
/// What these rules say of a command today may not hold tomorrow.
const RULES_OF_THE_MOMENT: &[&str] = &[
    "git_reset_hard",
    "unsaved_delete",
    "protected_branch",
    "other_session",
    "feature_unproven",
    "unanalysed",
];

#[derive(clap::Args)]
pub(super) struct Options {
    /// Exit 1 if a serious finding is open, and write nothing
    #[arg(long, group = "mode")]
    check: bool,
    /// Say which rule decides a call: a shell command, or a form such as "Read(.env)"
    #[arg(long, group = "mode", value_name = "COMMAND")]
    explain: Option<String>,
    /// Remove the allow rules and exceptions that serve nothing
    #[arg(long, group = "mode")]
    prune: bool,
    /// With --prune: also replace wildcards that run anything with the rules that the log shows in use
    #[arg(long, requires = "prune")]
    narrow: bool,
    /// Take the last --prune back
    #[arg(long, group = "mode")]
    revert: bool,
    /// Show where each rule came from
    #[arg(long, group = "mode")]
    ledger: bool,
    /// Accept a finding, or explain a rule, by its id
    #[arg(long, group = "mode", value_name = "ID", requires = "why")]
    accept: Option<String>,
    /// The reason for --accept
    #[arg(long, requires = "accept", value_name = "REASON")]
    why: Option<String>,
    /// Show every finding, not only the first few of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    consent: Consent,
}

fn audit(project: &Project, config: &Config, ledger: AuditLedger) -> Audit {
    let facts = SystemFacts::new(project, None);
    let start = shell::start(project);
    Audit::run(project, config, ledger, &|command| {
        conflicting_rule(&facts, config, &start, command)
    })
}

/// The guard's rule that is there to catch a command which an allow rule approves.
fn conflicting_rule(
    facts: &SystemFacts,
    config: &Config,
    start: &Start,
    command: &str,
) -> Option<String> {
    facts.restart();
    if DISCARDING_COMMANDS.iter().any(|prefix| command.starts_with(prefix)) {
        let (action, _) = config.action("git_reset_hard");
        return (action != Action::Pass).then(|| "git_reset_hard".to_owned());
    }
    let verdict = Guard::new(facts, config, start).judge_call(&Call::shell(command));
    verdict.rules().into_iter().find(|rule| !RULES_OF_THE_MOMENT.contains(rule)).map(str::to_owned)
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let consent = options.consent;
    if let Some(call) = &options.explain {
        return Ok(explain::run(project, call, consent.json));
    }
    if options.revert {
        return prune::run_revert(project, consent);
    }
    let ledger = AuditLedger::read(project)
        .map_err(|error| error.relative_to(&project.root))
        .context("the ledger cannot be read; mend it or delete it")?;
    let audit = audit(project, &project.config(), ledger);
    if !options.check
        && !consent.dry_run
        && let Err(error) = audit.ledger.write(project)
    {
        output::skipped(project, &[error]);
    }
    if let (Some(id), Some(why)) = (&options.accept, &options.why) {
        return reasons::accept(project, &audit, id, why, consent);
    }
    if options.prune {
        return prune::run(project, &audit, options.narrow, consent);
    }
    if options.ledger {
        reasons::show_ledger(&audit, consent.json);
    } else if consent.json {
        output::json(&findings::as_json(&audit));
    } else {
        findings::show(&audit, options.all);
    }
    let has_serious = audit.open().any(|finding| finding.severity == Severity::Serious);
    Ok(output::failure_if(options.check && has_serious))
}
