//! Offers the gates that detection supports.

use anyhow::Result;
use harnesskit_checks::suites;
use harnesskit_project::config::{Config, Gate, Handover};
use harnesskit_project::detect::Package;

use crate::cli::output::say;
use crate::cli::{describe, prompt};

/// With more packages than this, a project has its own way to check them all.
const MAX_PACKAGES: usize = 4;

/// Each package's checks, the quickest first.
fn supported(packages: &[Package]) -> Vec<Gate> {
    let mut gates = Vec::new();
    for package in
        packages.iter().filter(|package| !is_run_by_root(package, packages)).take(MAX_PACKAGES)
    {
        let lines =
            ["lint", "typecheck", "test"].into_iter().filter_map(|job| package.commands.get(job));
        for line in lines.filter(|line| !line.contains('{')) {
            let run = suites::from_root(&package.path, line);
            let is_at_root = run == *line;
            let paths = if is_at_root { Vec::new() } else { vec![format!("/{}/", package.path)] };
            gates.push(Gate { before: vec![Handover::Push, Handover::Pr], run, paths, why: None });
        }
    }
    gates
}

/// Whether the commands of a workspace at the root run this member's too.
fn is_run_by_root(member: &Package, packages: &[Package]) -> bool {
    member.path != "."
        && packages.iter().any(|root| {
            root.path == "." && root.runs_members && root.package_manager == member.package_manager
        })
}

/// The gates that the user agrees to. None is offered where the config has some.
pub(super) fn ask(config: &Config, packages: &[Package]) -> Result<Vec<Gate>> {
    let gates = supported(packages);
    if gates.is_empty() || config.gates().next().is_some() {
        return Ok(Vec::new());
    }
    for gate in &gates {
        say!("  {}", describe::gate(gate));
    }
    let agrees =
        prompt::confirm("Add these gates, which have to pass before the agent pushes?", false)?;
    Ok(if agrees { gates } else { Vec::new() })
}
