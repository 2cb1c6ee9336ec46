//! Picks each job's tool, and spells its command.

use std::path::Path;

use harnesskit_base::{Environment, files};

use super::evidence::Evidence;
use super::package::Package;
use crate::toolchains::{Tool, Toolchain};

/// The names under which a `package.json` usually has a script for each job.
const SCRIPTS: &[(&str, &[&str])] = &[
    ("test", &["test", "test:unit"]),
    ("lint", &["lint"]),
    ("typecheck", &["typecheck", "type-check", "check-types", "check:types", "tsc"]),
    ("format", &["format", "fmt"]),
    ("dev", &["dev", "start:dev", "serve", "start"]),
];

/// Sets the package's tools, and the command for each job.
pub(super) fn fill(
    package: &mut Package,
    toolchain: &Toolchain,
    evidence: &Evidence,
    environment: Environment,
) {
    // The tool that a job's script runs comes before any that the files show.
    let pick = |tools, script, inherits: bool| {
        evidence.tool_in_script(tools, script).or_else(|| {
            if inherits { evidence.nearest_tool(tools) } else { evidence.own_tool(tools) }
        })
    };
    // In the order of `SCRIPTS`.
    let tools = [
        pick(toolchain.testers, "test", toolchain.inherits_test_and_typecheck),
        pick(toolchain.linters, "lint", true),
        pick(toolchain.type_checkers, "typecheck", toolchain.inherits_test_and_typecheck),
        pick(toolchain.formatters, "format", true),
        evidence.own_tool(toolchain.frameworks),
    ];
    [package.test_framework, package.linter, package.type_checker, package.formatter, _] =
        tools.map(|found| found.map(|tool| tool.name));
    let manager = evidence.nearest_tool(toolchain.managers);
    for ((job, scripts), tool) in SCRIPTS.iter().zip(tools) {
        // `npm init` writes a test script that only fails.
        let script = scripts.iter().find(|name| {
            evidence.script(name).is_some_and(|text| !text.contains("no test specified"))
        });
        if let (&"test", Some(name)) = (job, script) {
            let is_alone = ["pre", "post"]
                .iter()
                .all(|when| evidence.script(&format!("{when}{name}")).is_none());
            package.test_script = evidence.script(name).filter(|_| is_alone).map(str::to_owned);
        }
        let command = match (script, manager.map(|manager| manager.name)) {
            (Some(&"test"), Some(manager @ ("npm" | "pnpm" | "yarn"))) => {
                Some(format!("{manager} test"))
            }
            (Some(script), Some(manager)) => Some(format!("{manager} run {script}")),
            _ => tool
                .and_then(|tool| spell(tool, manager, evidence))
                .map(|command| as_it_runs(command, toolchain, evidence, environment)),
        };
        package.commands.extend(command.map(|command| (job.to_string(), command)));
    }
}

/// The tool's command with its placeholders filled in.
fn spell(tool: &Tool, manager: Option<&Tool>, evidence: &Evidence) -> Option<String> {
    let is_maven = manager.is_some_and(|manager| manager.name == "maven");
    let mut parts = tool.command.split(['{', '}']);
    let mut command = parts.next()?.to_owned();
    while let (Some(placeholder), Some(after)) = (parts.next(), parts.next()) {
        command += &match (placeholder, placeholder.split_once('|')) {
            (_, Some((gradle, maven))) => if is_maven { maven } else { gradle }.to_owned(),
            ("manage.py", _) => {
                evidence.folder.join(placeholder).exists().then(|| placeholder.to_owned())?
            }
            ("app", _) => asgi_app(evidence)?,
            ("tsc mode", _) => tsc_mode(&evidence.folder).to_owned(),
            _ => manager.map(|manager| runner(manager, evidence)).unwrap_or_default(),
        };
        command += after;
    }
    Some(command).filter(|command| !command.is_empty())
}

/// The command as it works in a shell in which no virtual environment has been activated.
fn as_it_runs(
    command: String,
    toolchain: &Toolchain,
    evidence: &Evidence,
    environment: Environment,
) -> String {
    let is_on_path = |program: &str| {
        let path = environment.exact("PATH").unwrap_or_default();
        std::env::split_paths(&path).any(|folder| holds(&folder, program))
    };
    let program_in = |line: &str| line.split(' ').next().unwrap_or_default().to_owned();
    let prefixed = toolchain.runner_prefixes.iter().find_map(|prefix| command.strip_prefix(prefix));
    if prefixed.is_some() && is_on_path(&program_in(&command)) {
        return command;
    }
    let bare = prefixed.unwrap_or(&command);
    let in_virtual_environment = |(levels, above): (usize, &Path)| {
        let has_program = |name: &&&str| {
            let folder = above.join(name);
            folder.with_file_name("pyvenv.cfg").exists() && holds(&folder, &program_in(bare))
        };
        let name = toolchain.environment_folders.iter().find(has_program)?;
        Some(format!("{}{name}/{bare}", "../".repeat(levels)))
    };
    let own = evidence.folders_upwards().enumerate().find_map(in_virtual_environment);
    own.unwrap_or_else(|| match command.strip_prefix("python ") {
        Some(rest) if !is_on_path("python") && is_on_path("python3") => format!("python3 {rest}"),
        _ => command.clone(),
    })
}

fn holds(folder: &Path, program: &str) -> bool {
    ["", ".exe", ".cmd"].iter().any(|suffix| folder.join(format!("{program}{suffix}")).is_file())
}

/// A Java project's own wrapper script comes before the installed tool.
fn runner(manager: &Tool, evidence: &Evidence) -> String {
    let wrapper = format!("{}w", manager.command.trim());
    match evidence.levels_up_to(&wrapper).filter(|_| !manager.command.is_empty()) {
        Some(0) => format!("./{wrapper} "),
        Some(levels) => format!("{}{wrapper} ", "../".repeat(levels)),
        None => manager.command.to_owned(),
    }
}

/// Whether the folder's `tsconfig.json` only refers to others, as Vite's does. Such a file checks
/// nothing unless tsc is in build mode.
pub fn builds_projects(folder: &Path) -> bool {
    let text = without_spaces(&folder.join("tsconfig.json"));
    text.contains("\"references\"") && text.contains("\"files\":[]")
}

/// Where one of the projects refers to another, tsc refuses `--noEmit`: it needs the other's output.
fn tsc_mode(folder: &Path) -> &'static str {
    let refers_on = |after_key: &str| {
        let project = folder.join(after_key.split('"').next().unwrap_or_default());
        let config = if project.is_dir() { project.join("tsconfig.json") } else { project };
        without_spaces(&config).contains("\"references\":[{")
    };
    if !builds_projects(folder) {
        return "--noEmit";
    }
    let own = without_spaces(&folder.join("tsconfig.json"));
    if own.split("\"path\":\"").skip(1).any(refers_on) { "-b" } else { "-b --noEmit" }
}

fn without_spaces(file: &Path) -> String {
    files::read(file).ok().flatten().unwrap_or_default().split_whitespace().collect()
}

/// The FastAPI application, as uvicorn names it: `module:variable`.
fn asgi_app(evidence: &Evidence) -> Option<String> {
    ["main", "app", "app/main", "src/main", "api/main", "server"].iter().find_map(|module| {
        let text = files::read(&evidence.folder.join(format!("{module}.py"))).ok()??;
        let name = text.lines().find_map(|line| line.split_once(" = FastAPI("))?.0;
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
            .then(|| format!("{}:{name}", module.replace('/', ".")))
    })
}
