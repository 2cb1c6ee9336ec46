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
use harnesskit_project::Project;
use harnesskit_project::config::{Action, Config};

use super::consent::Consent;
use super::output;
use crate::system_facts::{self, SystemFacts};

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

pub(super) fn audit(project: &Project, config: &Config, ledger: AuditLedger) -> Audit {
    let (facts, start) = (SystemFacts::new(project, None), system_facts::shell_start(project));
    let conflict = |command: &str| {
        facts.restart();
        // Whether this loses anything depends on the day, and a standing approval does not.
        if ["git reset --hard", "git clean -f"].iter().any(|it| command.starts_with(it)) {
            return (config.action("git_reset_hard").0 != Action::Pass)
                .then(|| "git_reset_hard".to_owned());
        }
        let verdict = Guard::new(&facts, config, &start).judge_call(&Call::shell(command));
        let is_lasting = |rule: &&str| {
            ![
                "git_reset_hard",
                "unsaved_delete",
                "protected_branch",
                "other_session",
                "feature_unproven",
                "unanalysed",
            ]
            .contains(rule)
        };
        verdict.rules().into_iter().find(is_lasting).map(str::to_owned)
    };
    Audit::run(project, config, ledger, &conflict)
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
    if !options.check && !consent.dry_run {
        output::skipped(project, audit.ledger.write(project).err().as_slice());
    }
    match options.accept.as_ref().zip(options.why.as_ref()) {
        Some((id, why)) => return reasons::accept(project, &audit, id, why, consent),
        None if options.prune => return prune::run(project, &audit, options.narrow, consent),
        None if options.ledger => reasons::show_ledger(&audit, consent.json),
        None if consent.json => output::json(&findings::as_json(&audit)),
        None => findings::show(&audit, options.all),
    }
    Ok(ExitCode::from(u8::from(
        options.check && audit.open().any(|it| it.severity == Severity::Serious),
    )))
}
