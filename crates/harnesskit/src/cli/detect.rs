//! `harnesskit detect`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_base::files::FileError;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::detect::{self, Package};
use serde_json::json;

use super::output::{self, Report, say};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The folder to look in [default: the whole project]
    dir: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(here: &Project, options: &Options) -> Result<ExitCode> {
    if let Some(dir) = &options.dir {
        ensure!(dir.is_dir(), "{} is not a folder", dir.display());
    }
    let project = options.dir.as_deref().map_or_else(|| here.clone(), Project::find);
    let folder = if options.dir.is_some() { &project.cwd } else { &project.root };
    let (packages, unread) = detect::all(&project, &output::config(&project), folder);
    if options.report.json {
        let errors: Vec<String> =
            unread.iter().map(|error| error.relative_to(&project.root).to_string()).collect();
        output::json(&json!({"packages": packages, "errors": errors}));
    } else {
        show(&project, &packages, &unread);
    }
    Ok(ExitCode::SUCCESS)
}

/// Such as `typescript, nextjs, pnpm`.
pub(super) fn stack(package: &Package) -> String {
    let parts = [Some(package.language), package.framework, package.package_manager];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub(super) fn show(project: &Project, packages: &[Package], unread: &[FileError]) {
    if packages.is_empty() {
        say!("No package was found. To run checks all the same, set \"commands\" in the config.");
    }
    for package in packages {
        say!("{} ({})", package.path, stack(package));
        let tools = [
            ("test", package.test_framework),
            ("lint", package.linter),
            ("typecheck", package.type_checker),
            ("format", package.formatter),
            ("dev", None),
        ];
        let rows: Vec<[String; 3]> =
            tools.into_iter().filter_map(|(job, tool)| job_row(package, job, tool)).collect();
        output::table(&rows);
    }
    for error in unread {
        output::unreadable(project, error);
    }
}

/// The job, its command, and where that comes from. `None` for a job that nobody would miss.
fn job_row(package: &Package, job: &str, tool: Option<&str>) -> Option<[String; 3]> {
    let origin = if package.overridden.contains(job) { Some("from the config") } else { tool };
    let command = match package.commands.get(job) {
        Some(command) => text::one_line(command, 120),
        None if job == "test" || job == "lint" || origin.is_some() => "none".into(),
        None => return None,
    };
    let origin = origin.map_or_else(String::new, |origin| format!("({origin})"));
    Some([format!("  {job}"), command, origin])
}
