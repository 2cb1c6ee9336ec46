//! `harnesskit destinations`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_base::{host, text};
use harnesskit_project::{Project, destinations};
use serde_json::{Value, json};

use super::output::{self, say};
use super::when;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the known destinations
    List,
    /// Say yes to one beforehand
    Add {
        /// As the question names it, such as api.example.com
        name: String,
    },
    /// Have the next change there asked about again
    Forget {
        /// As the list names it
        #[arg(required_unless_present = "all")]
        name: Option<String>,
        /// All of them
        #[arg(long, conflicts_with = "name")]
        all: bool,
    },
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    match &options.action {
        Some(Action::Add { name }) => destinations::approve(project, &[as_stored(name)?])?,
        Some(Action::Forget { name: Some(name), .. }) => {
            let name = as_stored(name)?;
            ensure!(
                destinations::approved(project)?.contains_key(&name),
                "you have not approved {name}; `harnesskit destinations` lists those that you have"
            );
            destinations::update(project, |all| all.retain(|known, _| *known != name))?;
        }
        Some(Action::Forget { name: None, .. }) => {
            destinations::update(project, |all| all.clear())?
        }
        Some(Action::List) | None => {}
    }
    list(project, options.json)
}

/// People paste whole addresses, of which only the host counts.
fn as_stored(name: &str) -> Result<String> {
    let name = if name.starts_with("http") && name.contains("://") {
        host::split(name).0
    } else {
        name.trim()
    };
    ensure!(
        !name.is_empty()
            && !name.contains(|c: char| c == '*' || c.is_whitespace() || c.is_control()),
        "give one destination as the question names it; a glob belongs under \"destinations\" in the config"
    );
    Ok(name.to_lowercase())
}

fn list(project: &Project, as_json: bool) -> Result<ExitCode> {
    let approved = destinations::approved(project)?;
    let config = project.config();
    let configured: Vec<&str> = config.destinations().collect();
    if as_json {
        let rows = approved.iter().map(|(name, time)| json!({"name": name, "time": time}));
        output::json(&json!({"destinations": rows.collect::<Value>(), "configured": configured}));
        return Ok(ExitCode::SUCCESS);
    }
    for (name, time) in &approved {
        say!("{}  {}", when::local_of(*time, "%F"), text::one_line(name, 200));
    }
    for glob in &configured {
        say!("{:10}  {}", "config", text::one_line(glob, 200));
    }
    if approved.is_empty() && configured.is_empty() {
        say!("No destination is known, so the first change at each is asked about.");
    }
    Ok(ExitCode::SUCCESS)
}
