//! Picks each job's tool, and spells its command.

use std::path::{Path, PathBuf};

use harnesskit_base::{Environment, files};

use super::evidence::Evidence;
use super::package::Package;
use crate::toolchains::{Tool, Toolchain};

/// What a package's commands are for.
#[derive(Clone, Copy)]
enum Job {
    Test,
    Lint,
    Typecheck,
    Format,
    Dev,
}

impl Job {
    const ALL: [Self; 5] = [Self::Test, Self::Lint, Self::Typecheck, Self::Format, Self::Dev];

    /// Its key in [`Package::commands`].
    fn name(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Lint => "lint",
            Self::Typecheck => "typecheck",
            Self::Format => "format",
            Self::Dev => "dev",
        }
    }

    /// The name of the package's script for it.
    fn script(self, evidence: &Evidence) -> Option<&'static str> {
        let usual: &[&str] = match self {
            Self::Test => &["test", "test:unit"],
            Self::Lint => &["lint"],
            Self::Typecheck => &["typecheck", "type-check", "check-types", "check:types", "tsc"],
            Self::Format => &["format", "fmt"],
            Self::Dev => &["dev", "start:dev", "serve", "start"],
        };
        // `npm init` writes a test script that only fails.
        usual.iter().copied().find(|name| {
            evidence.script(name).is_some_and(|text| !text.contains("no test specified"))
        })
    }

    /// The tool that its script runs comes before any that the files show.
    fn tool(self, toolchain: &Toolchain, evidence: &Evidence) -> Option<&'static Tool> {
        let tools = match self {
            Self::Test => toolchain.testers,
            Self::Lint => toolchain.linters,
            Self::Typecheck => toolchain.type_checkers,
            Self::Format => toolchain.formatters,
            Self::Dev => return evidence.own_tool(toolchain.frameworks),
        };
        if let Some(tool) = evidence.tool_in_script(tools, self.name()) {
            return Some(tool);
        }
        let inherits =
            matches!(self, Self::Lint | Self::Format) || toolchain.inherits_test_and_typecheck;
        if inherits { evidence.nearest_tool(tools) } else { evidence.own_tool(tools) }
    }
}

/// Sets the package's tools, and the command for each job.
pub(super) fn fill(
    package: &mut Package,
    toolchain: &Toolchain,
    evidence: &Evidence,
    environment: Environment,
) {
    let manager = evidence.nearest_tool(toolchain.managers);
    for job in Job::ALL {
        let tool = job.tool(toolchain, evidence);
        let script = job.script(evidence);
        let tool_name = tool.map(|tool| tool.name);
        match job {
            Job::Test => {
                package.test_framework = tool_name;
                package.test_script =
                    script.and_then(|name| script_that_runs_alone(name, evidence));
            }
            Job::Lint => package.linter = tool_name,
            Job::Typecheck => package.type_checker = tool_name,
            Job::Format => package.formatter = tool_name,
            Job::Dev => {}
        }
        let command = if let Some(script) = script
            && let Some(manager) = manager
        {
            script_command(manager.name, script)
        } else if let Some(tool) = tool
            && let Some(command) = spell(tool, manager, evidence)
        {
            as_it_runs(command, toolchain, evidence, environment)
        } else {
            continue;
        };
        package.commands.insert(job.name().to_owned(), command);
    }
}

/// The script's text, unless the manager runs another script before or after it.
fn script_that_runs_alone(name: &str, evidence: &Evidence) -> Option<String> {
    if ["pre", "post"].iter().any(|when| evidence.script(&format!("{when}{name}")).is_some()) {
        return None;
    }
    evidence.script(name).map(str::to_owned)
}

fn script_command(manager: &str, script: &str) -> String {
    if script == "test" && matches!(manager, "npm" | "pnpm" | "yarn") {
        format!("{manager} test")
    } else {
        format!("{manager} run {script}")
    }
}

/// The tool's command with its placeholders filled in.
fn spell(tool: &Tool, manager: Option<&Tool>, evidence: &Evidence) -> Option<String> {
    let mut parts = tool.command.split(['{', '}']);
    let mut command = parts.next()?.to_owned();
    while let Some(placeholder) = parts.next()
        && let Some(after) = parts.next()
    {
        command += &expand(placeholder, manager, evidence)?;
        command += after;
    }
    (!command.is_empty()).then_some(command)
}

/// What a placeholder of [`Tool::command`] stands for. `None` if the package lacks that.
fn expand(placeholder: &str, manager: Option<&Tool>, evidence: &Evidence) -> Option<String> {
    if let Some((gradle, maven)) = placeholder.split_once('|') {
        let is_maven = manager.is_some_and(|manager| manager.name == "maven");
        return Some(if is_maven { maven } else { gradle }.to_owned());
    }
    match placeholder {
        "manage.py" => evidence.folder.join(placeholder).exists().then(|| placeholder.to_owned()),
        "app" => asgi_app(evidence),
        "tsc mode" => Some(tsc_mode(&evidence.folder).to_owned()),
        _ => Some(manager.map_or_else(String::new, |manager| runner(manager, evidence))),
    }
}

/// The command as it works in a shell in which no virtual environment has been activated.
fn as_it_runs(
    command: String,
    toolchain: &Toolchain,
    evidence: &Evidence,
    environment: Environment,
) -> String {
    let prefixed = toolchain.runner_prefixes.iter().find_map(|prefix| command.strip_prefix(prefix));
    if prefixed.is_some() && is_on_path(program_of(&command), environment) {
        return command;
    }
    if let Some(own) = in_virtual_environment(prefixed.unwrap_or(&command), toolchain, evidence) {
        return own;
    }
    if let Some(rest) = command.strip_prefix("python ")
        && !is_on_path("python", environment)
        && is_on_path("python3", environment)
    {
        return format!("python3 {rest}");
    }
    command
}

/// The command with the path to its program, if a virtual environment here or above has that.
fn in_virtual_environment(
    command: &str,
    toolchain: &Toolchain,
    evidence: &Evidence,
) -> Option<String> {
    for (levels, above) in evidence.folders_upwards().enumerate() {
        for name in toolchain.environment_folders {
            let folder = above.join(name);
            if folder.with_file_name("pyvenv.cfg").exists() && holds(&folder, program_of(command)) {
                return Some(format!("{}{name}/{command}", "../".repeat(levels)));
            }
        }
    }
    None
}

fn program_of(command: &str) -> &str {
    command.split_once(' ').map_or(command, |(program, _)| program)
}

fn is_on_path(program: &str, environment: Environment) -> bool {
    let path = environment.exact("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| holds(&folder, program))
}

fn holds(folder: &Path, program: &str) -> bool {
    ["", ".exe", ".cmd"].iter().any(|suffix| folder.join(format!("{program}{suffix}")).is_file())
}

/// A Java project's own wrapper script comes before the installed tool.
fn runner(manager: &Tool, evidence: &Evidence) -> String {
    if manager.command.is_empty() {
        return String::new();
    }
    let wrapper = format!("{}w", manager.command.trim());
    match evidence.levels_up_to(&wrapper) {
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
    if !builds_projects(folder) {
        return "--noEmit";
    }
    let own = without_spaces(&folder.join("tsconfig.json"));
    let mut projects = own.split("\"path\":\"").skip(1).filter_map(|rest| rest.split('"').next());
    if projects.any(|project| has_references(folder.join(project))) { "-b" } else { "-b --noEmit" }
}

/// `project` is a config file of tsc's, or the folder of one.
fn has_references(project: PathBuf) -> bool {
    let config = if project.is_dir() { project.join("tsconfig.json") } else { project };
    without_spaces(&config).contains("\"references\":[{")
}

fn without_spaces(file: &Path) -> String {
    let Ok(Some(text)) = files::read(file) else { return String::new() };
    text.split_whitespace().collect()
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
