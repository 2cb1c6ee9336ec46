//! Finds a project's packages, and the tools that each one uses. What no file shows is `None`.
//!
//! The manifests, tools and signs come from the tables in `toolchains`. `manifest` reads the files,
//! `evidence` looks for the signs in a package's folder and those above it, and `commands` spells
//! each job's command. The config's `commands` have the last word.

mod commands;
mod evidence;
mod manifest;
mod package;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use commands::builds_projects;
use evidence::{Evidence, Levels};
use harnesskit_base::files::FileError;
pub use package::Package;

use crate::Project;
use crate::config::Config;
use crate::toolchains::{self, Toolchain};

/// Folders whose manifests are not the project's own packages.
const NOT_PACKAGES: &[&str] = &[
    "node_modules",
    "bower_components",
    "vendor",
    "third_party",
    "venv",
    "site-packages",
    "target",
    "dist",
    "fixtures",
    "__fixtures__",
    "testdata",
    "__pycache__",
];
/// A list of requirements in one of these makes no package.
const SIDE_FOLDERS: &[&str] = &["doc", "docs", "test", "tests", "requirements"];

/// Every package at or below `folder`, and the manifests that could not be read.
pub fn all(project: &Project, config: &Config, folder: &Path) -> (Vec<Package>, Vec<FileError>) {
    let is_own = |entry: &ignore::DirEntry| {
        !NOT_PACKAGES.iter().any(|name| entry.file_name() == *name) || is_namesake(entry.path())
    };
    let mut found = BTreeSet::new();
    // Inside a repository, the `.gitignore` of a folder around it has no say.
    let mut walk = ignore::WalkBuilder::new(folder);
    for entry in walk.require_git(project.repo.is_some()).filter_entry(is_own).build().flatten() {
        let name = entry.file_name().to_string_lossy();
        let Some(index) = toolchains::ALL.iter().position(|toolchain| toolchain.is_manifest(&name))
        else {
            continue;
        };
        let is_side_list = |parent: &Path| {
            name.ends_with(".txt")
                && parent != project.root
                && SIDE_FOLDERS.iter().any(|side| parent.ends_with(side))
        };
        if let Some(parent) = entry.path().parent().filter(|parent| !is_side_list(parent)) {
            found.insert((parent.to_owned(), index));
        }
    }
    let (mut packages, mut unread) = (Vec::new(), Vec::new());
    let mut known = Levels::default();
    for (folder, index) in found {
        let toolchain = toolchains::ALL[index];
        let mut evidence =
            Evidence::gather_with(&mut known, toolchain, &project.root, &folder, &folder);
        packages.push(package(toolchain, &evidence, project, config));
        unread.append(&mut evidence.unread);
    }
    // Loose scripts beside a tool's config file get its checks, so they count where nothing else does.
    if packages.is_empty() && folder == project.root {
        let loose = toolchains::with_packages()
            .map(|toolchain| package_at(toolchain, project, config, folder));
        packages.extend(loose.filter(|package| {
            package.linter.or(package.test_framework).or(package.type_checker).is_some()
        }));
    }
    // The config may give commands to a folder that has no manifest we know.
    for (path, ..) in config.commands() {
        let path = normal(path);
        if project.root.join(path).starts_with(folder)
            && !packages.iter().any(|package| package.path == path)
        {
            packages.push(configured(
                Package { path: path.into(), language: "other", ..Package::default() },
                config,
            ));
        }
    }
    (packages, unread)
}

/// Whether the folder is a package that only has such a name, as `apps/vendor` in a shop. A folder
/// of vendored code or of build output has no manifest of its own, or lies in the package it serves.
fn is_namesake(folder: &Path) -> bool {
    let has_manifest = |folder: &Path| {
        let mut names = evidence::names_in(folder);
        names.retain(|name| !name.ends_with(".txt"));
        with_manifest_among(&names, None).next().is_some()
    };
    ["vendor", "target"].iter().any(|name| folder.ends_with(name))
        && has_manifest(folder)
        && !folder.parent().is_some_and(has_manifest)
}

/// Whether the file is written in a language that has packages.
pub fn is_source(file: &Path) -> bool {
    toolchains::with_packages().any(|toolchain| toolchain.is_source(file))
}

/// The package that `file` belongs to: the nearest one of its language. For a file of no language,
/// the nearest of any.
pub fn owner(project: &Project, config: &Config, file: &Path) -> Option<Package> {
    let own = toolchain_of(file);
    let start = file.parent().filter(|start| start.starts_with(&project.root))?;
    for folder in start.ancestors().take_while(|folder| folder.starts_with(&project.root)) {
        let names = evidence::names_in(folder);
        let toolchain = with_manifest_among(&names, own).next();
        let path = relative(project, folder);
        let is_configured = config.commands().any(|(configured, ..)| normal(configured) == path);
        // Loose scripts beside a linter's config file still get that linter.
        match toolchain.or(own.filter(|_| folder == project.root || is_configured)) {
            Some(toolchain) => {
                return Some(package(
                    toolchain,
                    &Evidence::gather(toolchain, &project.root, folder, start),
                    project,
                    config,
                ));
            }
            None if is_configured => {
                return Some(configured(
                    Package { path, language: "other", ..Package::default() },
                    config,
                ));
            }
            None => {}
        }
    }
    None
}

/// The packages whose tests may cover `file`, the nearest first: its owner, others in the same
/// folder if the file is of no language, and the workspace roots above.
pub fn testers(project: &Project, config: &Config, file: &Path) -> Vec<Package> {
    let Some(own) = owner(project, config, file) else { return Vec::new() };
    let start: PathBuf = project.root.join(&own.path).components().collect();
    let is_overridden = own.overridden.contains("test");
    let (mut all, language) = (vec![own], toolchain_of(file));
    let goes_on = |folder: &&Path| !is_overridden && folder.starts_with(&project.root);
    for folder in start.ancestors().take_while(goes_on) {
        let names = evidence::names_in(folder);
        for toolchain in with_manifest_among(&names, language) {
            let other = package_at(toolchain, project, config, folder);
            let covers = folder == start || other.runs_members || toolchain.has_implicit_workspaces;
            let is_known = other.path == all[0].path
                && other.commands.get("test") == all[0].commands.get("test");
            if covers && !is_known {
                all.push(other);
            }
        }
    }
    all.retain(|package| package.commands.contains_key("test"));
    all
}

/// The toolchains that have a manifest among `names`. With `only`, no other is considered.
fn with_manifest_among(
    names: &[String],
    only: Option<&'static Toolchain>,
) -> impl Iterator<Item = &'static Toolchain> {
    toolchains::with_packages()
        .filter(move |toolchain| only.is_none_or(|only| only.language == toolchain.language))
        .filter(|toolchain| names.iter().any(|name| toolchain.is_manifest(name)))
}

/// The toolchain that has this file as source or as a manifest.
fn toolchain_of(file: &Path) -> Option<&'static Toolchain> {
    let name = file.file_name()?.to_string_lossy();
    let by_language = toolchains::with_packages().find(|toolchain| toolchain.is_source(file));
    by_language
        .or_else(|| toolchains::with_packages().find(|toolchain| toolchain.is_manifest(&name)))
}

fn package_at(toolchain: &Toolchain, project: &Project, config: &Config, folder: &Path) -> Package {
    package(toolchain, &Evidence::gather(toolchain, &project.root, folder, folder), project, config)
}

fn package(
    toolchain: &Toolchain,
    evidence: &Evidence,
    project: &Project,
    config: &Config,
) -> Package {
    let mut package = Package {
        path: relative(project, &evidence.folder),
        language: evidence
            .own_tool(toolchain.dialects)
            .map_or(toolchain.language, |tool| tool.name),
        framework: evidence.own_tool(toolchain.frameworks).map(|tool| tool.name),
        package_manager: evidence.nearest_tool(toolchain.managers).map(|tool| tool.name),
        runs_members: toolchains::rows(|any| any.workspace_signs).any(|sign| evidence.shows(*sign)),
        ..Package::default()
    };
    commands::fill(&mut package, toolchain, evidence, project.environment());
    configured(package, config)
}

/// The package with the commands that the config sets for it.
fn configured(mut package: Package, config: &Config) -> Package {
    for (path, job, command) in config.commands() {
        if normal(path) == package.path {
            let job = job.to_lowercase();
            match command.filter(|command| !command.trim().is_empty()) {
                Some(command) => package.commands.insert(job.clone(), command.to_owned()),
                None => package.commands.remove(&job),
            };
            package.test_script.take_if(|_| job == "test");
            package.overridden.insert(job);
        }
    }
    package
}

/// A package's path as [`Package::path`] spells it.
fn normal(path: &str) -> &str {
    Some(path.trim_start_matches("./").trim_end_matches('/'))
        .filter(|path| !path.is_empty())
        .unwrap_or(".")
}

fn relative(project: &Project, folder: &Path) -> String {
    normal(&project.short(folder).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        .to_owned()
}
