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
use harnesskit_base::files::{FileError, spelling};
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
    let mut packages = Vec::new();
    let mut unread = Vec::new();
    let mut known = Levels::default();
    for (folder, index) in package_folders(project, folder) {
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
            packages.push(only_configured(path.into(), config));
        }
    }
    (packages, unread)
}

/// Each folder at or below `top` that has a manifest, with its toolchain's index in [`toolchains::ALL`].
fn package_folders(project: &Project, top: &Path) -> BTreeSet<(PathBuf, usize)> {
    let walk = ignore::WalkBuilder::new(top)
        // Inside a repository, the `.gitignore` of a folder around it has no say.
        .require_git(project.repo.is_some())
        .filter_entry(may_hold_packages)
        .build();
    let mut found = BTreeSet::new();
    for entry in walk.flatten() {
        let name = entry.file_name().to_string_lossy();
        let Some(index) = toolchains::ALL.iter().position(|toolchain| toolchain.is_manifest(&name))
        else {
            continue;
        };
        let Some(parent) = entry.path().parent() else { continue };
        let is_side_list = name.ends_with(".txt")
            && parent != project.root
            && SIDE_FOLDERS.iter().any(|side| parent.ends_with(side));
        if !is_side_list {
            found.insert((parent.to_owned(), index));
        }
    }
    found
}

fn may_hold_packages(entry: &ignore::DirEntry) -> bool {
    !NOT_PACKAGES.iter().any(|name| entry.file_name() == *name) || is_namesake(entry.path())
}

/// Whether the folder is a package that only has such a name, as `apps/vendor` in a shop. A folder
/// of vendored code or of build output has no manifest of its own, or lies in the package it serves.
fn is_namesake(folder: &Path) -> bool {
    ["vendor", "target"].iter().any(|name| folder.ends_with(name))
        && has_manifest(folder)
        && !folder.parent().is_some_and(has_manifest)
}

/// A list of requirements does not count.
fn has_manifest(folder: &Path) -> bool {
    let mut names = evidence::names_in(folder);
    names.retain(|name| !name.ends_with(".txt"));
    with_manifest_among(&names, None).next().is_some()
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
        let mut toolchain = with_manifest_among(&names, own).next();
        let path = relative(project, folder);
        let is_configured = config.commands().any(|(configured, ..)| normal(configured) == path);
        // Loose scripts beside a linter's config file still get that linter.
        if folder == project.root || is_configured {
            toolchain = toolchain.or(own);
        }
        if let Some(toolchain) = toolchain {
            let evidence = Evidence::gather(toolchain, &project.root, folder, start);
            return Some(package(toolchain, &evidence, project, config));
        }
        if is_configured {
            return Some(only_configured(path, config));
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
    let language = toolchain_of(file);
    let mut all = vec![own];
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

/// The package of a folder that only the config names.
fn only_configured(path: String, config: &Config) -> Package {
    configured(Package { path, language: "other", ..Package::default() }, config)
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
            if job == "test" {
                package.test_script = None;
            }
            package.overridden.insert(job);
        }
    }
    package
}

/// A package's path as [`Package::path`] spells it.
fn normal(path: &str) -> &str {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    if path.is_empty() { "." } else { path }
}

fn relative(project: &Project, folder: &Path) -> String {
    normal(&spelling::for_shell(project.short(folder))).to_owned()
}
