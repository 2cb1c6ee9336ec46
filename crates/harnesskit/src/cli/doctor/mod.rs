//! `harnesskit doctor`

mod claude_code;
mod diagnosis;
mod git;
mod handlers;
mod instructions;
mod mods;
mod other_clients;
mod own_rules;
mod settings_files;
mod storage;
mod surroundings;
mod team;
mod trial;

use std::process::ExitCode;

use anyhow::Result;
use claude_code::ClaudeCode;
use diagnosis::Diagnosis;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use serde_json::json;

use super::describe::config_source;
use super::output::{self, Report, say};
use crate::setup::health;

pub(super) fn run(project: &Project, report: Report) -> Result<ExitCode> {
    let mut diagnosis = Diagnosis::new(project);
    let config = project.config();
    examine_config(&mut diagnosis, &config);
    let others = health::of_other_clients(project);
    let uses_claude = others.is_empty() || health::has_claude(project);
    let client = if uses_claude { ClaudeCode::find(project) } else { None };
    if uses_claude {
        settings_files::examine(&mut diagnosis, client.as_ref());
        mods::examine(&mut diagnosis, client.as_ref());
        instructions::examine(&mut diagnosis);
    }
    instructions::examine_agents_file(&mut diagnosis, &others);
    if uses_claude && !diagnosis.is_shut_out {
        handlers::examine(&mut diagnosis)?;
    }
    let unproven = other_clients::examine(&mut diagnosis, &others)?;
    storage::examine(&mut diagnosis);
    own_rules::examine(&mut diagnosis, &config);
    team::examine(&mut diagnosis, &config);
    git::examine(&mut diagnosis);
    surroundings::examine(&mut diagnosis, &config);
    if uses_claude {
        surroundings::examine_client(&mut diagnosis, client.as_ref(), &config);
    }

    let is_sound = diagnosis.failures() == 0;
    if report.json {
        output::json(&json!({"ok": is_sound, "checks": diagnosis.checks}));
    } else {
        show(&diagnosis, &unproven);
    }
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn examine_config(diagnosis: &mut Diagnosis, config: &Config) {
    let project = diagnosis.project;
    for fault in config.faults() {
        let fix = format!("Mend it. {}", crate::hooks::cost_of(fault.reach));
        diagnosis.fail(fault.error.relative_to(&project.root), &fix);
    }
    if config.faults().is_empty() {
        diagnosis.ok(format!("config: {}", config_source(project, config.preset_source())));
    }
}

/// `unproven` are the clients that have not yet shown that they trust the hooks.
fn show(diagnosis: &Diagnosis, unproven: &[&str]) {
    for check in &diagnosis.checks {
        say!("{}  {}", check.status.label(), check.message);
        if !check.fix.is_empty() {
            say!("      {}", check.fix);
        }
    }
    let failures = diagnosis.failures();
    if failures > 0 {
        say!("\n{} to mend.", text::count(failures, "problem"));
    } else if unproven.is_empty() {
        say!("\nThe hooks work.");
    } else {
        say!(
            "\nThe hooks are in place, but have not been seen to run in {}.",
            unproven.join(" or ")
        );
    }
}
