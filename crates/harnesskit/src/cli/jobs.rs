//! `harnesskit test`, `lint`, `typecheck` and `dev`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_project::detect::{self, Package};
use harnesskit_project::{Project, text};

use super::output;
use crate::checks::tools::Toolbox;

#[derive(clap::Args)]
pub(super) struct Options {
    /// The package, or a file in it [default: where you are]
    path: Option<PathBuf>,
    /// Arguments for the tool
    #[arg(last = true)]
    args: Vec<String>,
}

pub(super) fn run(project: &Project, job: &str, options: &Options) -> Result<ExitCode> {
    let path = options.path.as_deref().unwrap_or(Path::new("."));
    let path = path.canonicalize().with_context(|| {
        format!("cannot find {}; arguments for the tool go after `--`", path.display())
    })?;
    let packages = chosen(project, job, &path);
    ensure!(
        !packages.is_empty(),
        "no {job} command was detected here, or the config switches it off; set one in .harnesskit/config.json: \"commands\": {{\".\": {{\"{job}\": \"…\"}}}}"
    );
    if job == "dev" && packages.len() > 1 {
        let paths: Vec<&str> = packages.iter().map(|package| package.path.as_str()).collect();
        bail!(
            "several packages have a dev server; name one, as in `harnesskit dev {}`: {}",
            paths[0],
            paths.join(", ")
        );
    }
    let extra = shlex::try_join(options.args.iter().map(String::as_str))?;
    let mut code = 0;
    for package in &packages {
        let command = package.commands[job].replace("{file}", ".");
        let dashes = if command.starts_with("npm ") && !extra.is_empty() { " --" } else { "" };
        let line = format!("{command}{dashes} {extra}");
        output::warn(&format!("{}: {}", package.path, text::one_line(&line, 200)));
        let status =
            Toolbox::new(project, package).shell(&line).status().context("cannot start `sh`")?;
        code = code.max(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1));
    }
    Ok(ExitCode::from(code))
}

/// The packages at or below `path`, or else the one around it.
fn chosen(project: &Project, job: &str, path: &Path) -> Vec<Package> {
    let config = output::config(project);
    let mut packages =
        if path.is_dir() { detect::all(project, &config, path).0 } else { Vec::new() };
    if packages.is_empty() {
        packages.extend(detect::owner(
            project,
            &config,
            &if path.is_dir() { path.join("_") } else { path.to_owned() },
        ));
    }
    packages.retain(|package| package.commands.contains_key(job));
    // A workspace's own command covers its members.
    let covers = |outer: &Package, inner: &Package| {
        let is_above = outer.path != inner.path
            && (outer.path == "." || Path::new(&inner.path).starts_with(&outer.path));
        is_above && outer.package_manager == inner.package_manager && outer.runs_members
    };
    packages
        .iter()
        .filter(|inner| !packages.iter().any(|outer| covers(outer, inner)))
        .cloned()
        .collect()
}
