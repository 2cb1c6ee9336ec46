//! `harnesskit check`

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_base::text;
use harnesskit_effects::Reach;
use harnesskit_guard::{Finding, Guard, Verdict};
use harnesskit_hook::{Call, Operation, clients};
use harnesskit_project::config::{Action, Config};
use harnesskit_project::{Project, shell};
use harnesskit_shell::{Command, Place};
use harnesskit_timeline::{ProjectLocation, is_on};
use serde_json::{Value, json};

use super::describe::{config_source, exception_terms};
use super::output::{self, Report, say};
use crate::system::facts::SystemFacts;

const MAX_SHOWN: usize = 40;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    report: Report,
    /// Read it as PowerShell, and not as your own bash or zsh
    #[arg(long)]
    powershell: bool,
    /// The shell command, in quotes
    #[arg(required = true, num_args = 1..)]
    command: Vec<String>,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let command = match &options.command[..] {
        [line] => line.clone(),
        words => shlex::try_join(words.iter().map(String::as_str))?,
    };
    let call = if options.powershell {
        Call::of(Operation::RunPowerShell { command, background: false })
    } else {
        Call::shell(command)
    };
    let config = output::config(project);
    // Outside a client there is no session, and an empty id is that of no other.
    let session = clients::DEFAULT.session_id(project.environment()).unwrap_or_default();
    let facts = SystemFacts::new(project, Some(session));
    let start = shell::start(project);
    let verdict = Guard::new(&facts, &config, &start).explaining().predicting().judge_call(&call);
    if options.report.json {
        output::json(&verdict_json(project, &verdict));
    } else {
        show_verdict(project, &config, &verdict);
        show_commands(project, &verdict.script.commands);
        show_findings(project, &verdict.findings);
    }
    Ok(ExitCode::SUCCESS)
}

/// The files and refs that would be saved before the call.
fn saved_names(project: &Project, verdict: &Verdict) -> Vec<String> {
    let files = verdict.prediction.paths.keys().filter(|path| !path.is_dir());
    let refs = verdict.prediction.refs.iter().map(|saved| saved.name.clone());
    files.map(|path| project.name(path)).chain(refs).collect()
}

fn verdict_json(project: &Project, verdict: &Verdict) -> Value {
    let commands = verdict.script.commands.iter().map(|command| {
        json!({
            "command": text::excerpt(&command.to_string(), 2000),
            "where": place(project, command),
        })
    });
    let matches = verdict.findings.iter().map(|finding| {
        json!({
            "rule": finding.rule,
            "action": finding.action,
            "setBy": config_source(project, finding.source),
            "exception": exception(project, finding),
            "reason": finding.loss(),
        })
    });
    json!({
        "verdict": verdict.action(),
        "message": verdict.message(),
        "saves": saved_names(project, verdict),
        "commands": commands.collect::<Value>(),
        "matches": matches.collect::<Value>(),
    })
}

fn show_verdict(project: &Project, config: &Config, verdict: &Verdict) {
    say!("{}", verdict.action());
    if let Some(message) = verdict.message() {
        say!("{message}");
    }
    let saved = saved_names(project, verdict);
    if !saved.is_empty() {
        say!("It would first save, for `harnesskit undo`: {}", text::few(&saved));
    } else if verdict.footprint.reach != Reach::Nothing
        && verdict.action() != Action::Block
        && is_on(config)
    {
        if ProjectLocation::of(project).is_too_wide {
            say!(
                "It may write, and no checkpoint would come first: this folder is too wide to be a project."
            );
        } else {
            say!("It may write, so a checkpoint of your files would come first.");
        }
    }
}

fn show_commands(project: &Project, commands: &[Command]) {
    say!("\nRead as:");
    for command in commands.iter().take(MAX_SHOWN) {
        let line = text::one_line(&command.to_string(), 160);
        match place(project, command).as_str() {
            "." => say!("  {line}"),
            place => say!("  {line}   (in {place})"),
        }
    }
    if let Some(more) = output::more(commands.len(), MAX_SHOWN) {
        say!("  {more}");
    }
}

fn show_findings(project: &Project, findings: &[Finding]) {
    say!("{}", if findings.is_empty() { "\nNo rule matched." } else { "\nMatched:" });
    for finding in findings.iter().take(MAX_SHOWN) {
        say!(
            "  {}: {}, set by {}\n    {}",
            finding.rule,
            finding.action,
            config_source(project, finding.source),
            text::one_line(&finding.loss(), 400)
        );
        if let Some(exception) = exception(project, finding) {
            say!("    Lifted by {exception}");
        }
    }
}

fn place(project: &Project, command: &Command) -> String {
    match command.place {
        Place::Local => {
            let folder = project.name(command.cwd.to_string().as_ref());
            if folder.is_empty() { ".".into() } else { folder }
        }
        Place::Remote => "another machine or a container".into(),
        Place::Throwaway => "a throw-away container".into(),
    }
}

fn exception(project: &Project, finding: &Finding) -> Option<String> {
    let (exception, file) = finding.exception?;
    Some(format!("an exception in {} ({})", project.name(file), exception_terms(exception)))
}
