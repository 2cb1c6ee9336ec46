//! `harnesskit check`

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_base::text;
use harnesskit_effects::Reach;
use harnesskit_guard::{Finding, Guard};
use harnesskit_hook::{Call, Operation, clients};
use harnesskit_project::Project;
use harnesskit_project::config::Action;
use harnesskit_shell::{Command, Place};
use harnesskit_timeline::{Whereabouts, is_on};
use serde_json::{Value, json};

use super::describe::{config_source, exception_terms};
use super::output::{self, Report, say};
use crate::system_facts::{self, SystemFacts};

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
    let call = match options.powershell {
        true => Call::of(Operation::RunPowerShell { command, background: false }),
        false => Call::shell(command),
    };
    let (config, facts, start) = (
        output::config(project),
        SystemFacts::new(
            project,
            Some(clients::DEFAULT.session_id(project.environment()).unwrap_or_default()),
        ),
        system_facts::shell_start(project),
    );
    let verdict =
        Guard::new(&facts, &config, &start).explaining().predicting(true).judge_call(&call);
    let commands = &verdict.script.commands;
    let files =
        verdict.rescue.paths.keys().filter(|path| !path.is_dir()).map(|path| project.name(path));
    let saved: Vec<String> =
        files.chain(verdict.rescue.refs.iter().map(|it| it.name.clone())).collect();
    if options.report.json {
        let read = |it: &Command| json!({"command": text::excerpt(&it.to_string(), 2000), "where": place(project, it)});
        let matched = |it: &Finding| json!({"rule": it.rule, "action": it.action, "setBy": config_source(project, it.source), "exception": exception(project, it), "reason": it.loss()});
        output::json(&json!({
            "verdict": verdict.action(),
            "message": verdict.message(),
            "saves": saved,
            "commands": commands.iter().map(read).collect::<Value>(),
            "matches": verdict.findings.iter().map(matched).collect::<Value>(),
        }));
        return Ok(ExitCode::SUCCESS);
    }
    say!("{}", verdict.action());
    verdict.message().iter().for_each(|message| say!("{message}"));
    if !saved.is_empty() {
        say!("It would first save, for `harnesskit undo`: {}", text::few(&saved));
    } else if verdict.footprint.reach != Reach::Nothing
        && verdict.action() != Action::Block
        && is_on(&config)
    {
        if Whereabouts::of(project).is_too_wide {
            say!(
                "It may write, and no checkpoint would come first: this folder is too wide to be a project."
            );
        } else {
            say!("It may write, so a checkpoint of your files would come first.");
        }
    }
    say!("\nRead as:");
    for command in commands.iter().take(MAX_SHOWN) {
        let place =
            Some(place(project, command)).filter(|it| it != ".").map(|it| format!("   (in {it})"));
        say!("  {}{}", text::one_line(&command.to_string(), 160), place.unwrap_or_default());
    }
    output::more(commands.len(), MAX_SHOWN).iter().for_each(|more| say!("  {more}"));
    say!("{}", if verdict.findings.is_empty() { "\nNo rule matched." } else { "\nMatched:" });
    for finding in verdict.findings.iter().take(MAX_SHOWN) {
        say!(
            "  {}: {}, set by {}\n    {}",
            finding.rule,
            finding.action,
            config_source(project, finding.source),
            text::one_line(&finding.loss(), 400)
        );
        exception(project, finding).iter().for_each(|exception| say!("    Lifted by {exception}"));
    }
    Ok(ExitCode::SUCCESS)
}

fn place(project: &Project, command: &Command) -> String {
    match command.place {
        Place::Local => Some(project.name(command.cwd.to_string().as_ref()))
            .filter(|it| !it.is_empty())
            .unwrap_or(".".into()),
        Place::Remote => "another machine or a container".into(),
        Place::Throwaway => "a throw-away container".into(),
    }
}

fn exception(project: &Project, finding: &Finding) -> Option<String> {
    let (exception, file) = finding.exception?;
    Some(format!("an exception in {} ({})", project.name(file), exception_terms(exception)))
}
