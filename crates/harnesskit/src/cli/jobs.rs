//! `harnesskit test`, `lint`, `typecheck` and `dev`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_checks::tools::{Invocation, ToolRunner};
use harnesskit_checks::tree::Tree;
use harnesskit_checks::{passes, suites};
use harnesskit_project::Project;
use harnesskit_project::detect::{self, Package};

use super::output;

/// A shell's exit code for a program that it cannot find.
const NOT_FOUND: u8 = 127;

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
    let path = spelling::real(path).with_context(|| {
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
    let mut worst = 0;
    for package in &packages {
        worst = worst.max(run_in(project, package, job, &options.args)?);
    }
    Ok(ExitCode::from(worst))
}

/// Runs one package's command for the job, and returns its exit code.
fn run_in(project: &Project, package: &Package, job: &str, args: &[String]) -> Result<u8> {
    let tools = ToolRunner::new(project, package);
    let tree = if job == "test" { Tree::of(project) } else { None };
    let mut extra: Vec<String> = Vec::new();
    if let Some(tree) = &tree {
        extra.extend(suites::leaving_out(package, &tools.folder, tree));
    }
    extra.extend_from_slice(args);
    let Some(invocation) = Invocation::of(package, job).map(|own| own.with(&extra)) else {
        return Ok(0);
    };
    let shown = text::one_line(&invocation.to_string().replace("{file}", "."), 200);
    output::warn(&format!("{}: {shown}", package.path));
    let Some(mut command) = tools.command(&invocation, &[Path::new(".")]) else {
        output::warn(&format!(
            "harnesskit: the program for `{shown}` is not in this project or on PATH; install the project's dependencies"
        ));
        return Ok(NOT_FOUND);
    };
    let status = command.status().with_context(|| format!("cannot start `{shown}`"))?;
    // The next commit need not run the same tests on the same tree. Arguments may have left
    // tests out, so then only a failure counts.
    if let Some(tree) = tree {
        if !status.success() {
            passes::note_own_failure(project, package);
        } else if args.is_empty() {
            passes::note_own_pass(project, package, &tree);
        }
    }
    // A program that was killed has no code.
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}

/// The packages at or below `path`, or else the one around it.
fn chosen(project: &Project, job: &str, path: &Path) -> Vec<Package> {
    let config = output::config(project);
    let mut packages =
        if path.is_dir() { detect::all(project, &config, path).0 } else { Vec::new() };
    if packages.is_empty() {
        // Only files have owners, so a folder is asked about by a made-up file in it.
        let file = if path.is_dir() { path.join("_") } else { path.to_owned() };
        packages.extend(detect::owner(project, &config, &file));
    }
    packages.retain(|package| package.commands.contains_key(job));
    packages
        .iter()
        .filter(|inner| !packages.iter().any(|outer| covers(outer, inner)))
        .cloned()
        .collect()
}

/// Whether `outer` is a workspace whose own command runs its member `inner` too.
fn covers(outer: &Package, inner: &Package) -> bool {
    let is_above = outer.path != inner.path
        && (outer.path == "." || Path::new(&inner.path).starts_with(&outer.path));
    is_above && outer.package_manager == inner.package_manager && outer.runs_members
}
