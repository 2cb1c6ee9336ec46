//! Finds a project's packages, and the tools that each one uses. What no file shows is `None`.

mod clues;
mod commands;
mod stacks;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Project;
use crate::config::Config;
use crate::files::FileError;
use clues::Clues;
pub use commands::builds_projects;
use stacks::{STACKS, Stack};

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

/// One language's package in one folder.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Package {
    /// From the project's root, which is `.`.
    pub path: String,
    pub language: &'static str,
    pub framework: Option<&'static str>,
    pub package_manager: Option<&'static str>,
    pub test_framework: Option<&'static str>,
    pub linter: Option<&'static str>,
    pub formatter: Option<&'static str>,
    pub type_checker: Option<&'static str>,
    /// By job: `test`, `lint`, `typecheck`, `format`, `dev`. They run in the package's folder.
    pub commands: BTreeMap<String, String>,
    /// The jobs that the config has set or switched off.
    #[serde(skip)]
    pub overridden: BTreeSet<String>,
    /// Whether it is the root of a workspace, whose commands take in the packages below it.
    #[serde(skip)]
    pub runs_members: bool,
}

/// Every package at or below `folder`, and the manifests that could not be read.
pub fn all(project: &Project, config: &Config, folder: &Path) -> (Vec<Package>, Vec<FileError>) {
    let is_own =
        |entry: &ignore::DirEntry| !NOT_PACKAGES.iter().any(|name| entry.file_name() == *name);
    let mut found = BTreeSet::new();
    for entry in
        ignore::WalkBuilder::new(folder).require_git(false).filter_entry(is_own).build().flatten()
    {
        let name = entry.file_name().to_string_lossy();
        let stack = STACKS.iter().position(|stack| stack.is_manifest(&name));
        // A list of requirements for building the docs makes no package.
        let is_for_docs =
            name.ends_with(".txt") && entry.path().parent().is_some_and(|it| it.ends_with("docs"));
        found.extend(
            stack
                .zip(entry.path().parent())
                .filter(|_| !is_for_docs)
                .map(|(stack, it)| (it.to_owned(), stack)),
        );
    }
    let (mut packages, mut unread) = (Vec::new(), Vec::new());
    for (folder, stack) in found {
        let mut clues = Clues::gather(&STACKS[stack], &project.root, &folder, &folder);
        packages.push(package(&STACKS[stack], &clues, project, config));
        unread.append(&mut clues.unread);
    }
    // Loose scripts beside a tool's config file get its checks, so they count where nothing else does.
    if packages.is_empty() && folder == project.root {
        let loose = STACKS.iter().map(|stack| at(stack, project, config, folder));
        packages.extend(
            loose.filter(|it| it.linter.or(it.test_framework).or(it.type_checker).is_some()),
        );
    }
    // The config may give commands to a folder that has no manifest we know.
    for (path, ..) in config.commands() {
        let path = normal(path);
        if project.root.join(path).starts_with(folder) && !packages.iter().any(|it| it.path == path)
        {
            packages.push(configured(
                Package { path: path.into(), language: "other", ..Package::default() },
                config,
            ));
        }
    }
    (packages, unread)
}

/// Whether the file is written in a language that has packages.
pub fn is_source(file: &Path) -> bool {
    STACKS.iter().any(|stack| stack.is_source(file))
}

/// The package that `file` belongs to: the nearest one of its language. For a file of no language,
/// the nearest of any.
pub fn owner(project: &Project, config: &Config, file: &Path) -> Option<Package> {
    let own = stack_of(file);
    let start = file.parent().filter(|start| start.starts_with(&project.root))?;
    for folder in start.ancestors().take_while(|folder| folder.starts_with(&project.root)) {
        let names = clues::names_in(folder);
        let candidates = own.map_or(STACKS, std::slice::from_ref);
        let stack =
            candidates.iter().find(|stack| names.iter().any(|name| stack.is_manifest(name)));
        let path = relative(project, folder);
        let is_configured = config.commands().any(|(configured, ..)| normal(configured) == path);
        // Loose scripts beside a linter's config file still get that linter.
        match stack.or(own.filter(|_| folder == project.root || is_configured)) {
            Some(stack) => {
                return Some(package(
                    stack,
                    &Clues::gather(stack, &project.root, folder, start),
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
    let (mut all, stacks) = (vec![own], stack_of(file).map_or(STACKS, std::slice::from_ref));
    let goes_on = |folder: &&Path| !is_overridden && folder.starts_with(&project.root);
    for folder in start.ancestors().take_while(goes_on) {
        let names = clues::names_in(folder);
        for stack in stacks.iter().filter(|it| names.iter().any(|name| it.is_manifest(name))) {
            let other = at(stack, project, config, folder);
            // Python has no one way to declare a workspace.
            let covers = folder == start || other.runs_members || other.language == "python";
            let is_known = other.path == all[0].path
                && other.commands.get("test") == all[0].commands.get("test");
            if covers && !is_known {
                all.push(other);
            }
        }
    }
    all.retain(|it| it.commands.contains_key("test"));
    all
}

fn stack_of(file: &Path) -> Option<&'static Stack> {
    let name = file.file_name()?.to_string_lossy();
    let by_language = STACKS.iter().find(|stack| stack.is_source(file));
    by_language.or_else(|| STACKS.iter().find(|stack| stack.is_manifest(&name)))
}

fn at(stack: &Stack, project: &Project, config: &Config, folder: &Path) -> Package {
    package(stack, &Clues::gather(stack, &project.root, folder, folder), project, config)
}

fn package(stack: &Stack, clues: &Clues, project: &Project, config: &Config) -> Package {
    let mut package = Package {
        path: relative(project, &clues.folder),
        language: clues.own_first(stack.dialects, "").map_or(stack.language, |it| it.name),
        framework: clues.own_first(stack.frameworks, "").map(|it| it.name),
        package_manager: clues.nearest(stack.managers, "").map(|it| it.name),
        runs_members: clues.own_first(stacks::WORKSPACES, "").is_some(),
        ..Package::default()
    };
    commands::fill(&mut package, stack, clues);
    configured(package, config)
}

fn configured(mut package: Package, config: &Config) -> Package {
    for (path, job, command) in config.commands() {
        if normal(path) == package.path {
            let job = job.to_lowercase();
            match command.filter(|command| !command.trim().is_empty()) {
                Some(command) => package.commands.insert(job.clone(), command.to_owned()),
                None => package.commands.remove(&job),
            };
            package.overridden.insert(job);
        }
    }
    package
}

fn normal(path: &str) -> &str {
    Some(path.trim_start_matches("./").trim_end_matches('/'))
        .filter(|it| !it.is_empty())
        .unwrap_or(".")
}

fn relative(project: &Project, folder: &Path) -> String {
    normal(&project.short(folder).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        .to_owned()
}
