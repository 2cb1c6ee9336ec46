//! Picks each job's tool, and spells its command.

use super::Package;
use super::clues::Clues;
use super::stacks::{Stack, Tool};
use crate::files;

/// The names under which a `package.json` usually has a script for each job.
const SCRIPTS: &[(&str, &[&str])] = &[
    ("test", &["test", "test:unit"]),
    ("lint", &["lint"]),
    ("typecheck", &["typecheck", "type-check", "check-types", "check:types", "tsc"]),
    ("format", &["format", "fmt"]),
    ("dev", &["dev", "start:dev", "serve", "start"]),
];

pub(super) fn fill(package: &mut Package, stack: &Stack, clues: &Clues) {
    let is_node = stack.language == "javascript";
    // In a Node workspace, the root's test runner and tsconfig say nothing about one package.
    let pick = |tools, script| {
        if is_node { clues.own_first(tools, script) } else { clues.nearest(tools, script) }
    };
    let tools = [
        pick(stack.testers, "test"),
        clues.nearest(stack.linters, "lint"),
        pick(stack.type_checkers, "typecheck"),
        clues.nearest(stack.formatters, "format"),
        clues.own_first(stack.frameworks, ""),
    ];
    [package.test_framework, package.linter, package.type_checker, package.formatter, _] =
        tools.map(|it| it.map(|tool| tool.name));
    let manager = clues.nearest(stack.managers, "");
    for ((job, scripts), tool) in SCRIPTS.iter().zip(tools) {
        // `npm init` writes a test script that only fails.
        let script = scripts
            .iter()
            .find(|name| clues.script(name).is_some_and(|it| !it.contains("no test specified")));
        let command = match (script, manager.map(|it| it.name)) {
            (Some(&"test"), Some(manager @ ("npm" | "pnpm" | "yarn"))) => {
                Some(format!("{manager} test"))
            }
            (Some(script), Some(manager)) => Some(format!("{manager} run {script}")),
            _ => tool.and_then(|tool| spell(tool, manager, clues)),
        };
        package.commands.extend(command.map(|command| (job.to_string(), command)));
    }
}

fn spell(tool: &Tool, manager: Option<&Tool>, clues: &Clues) -> Option<String> {
    let is_maven = manager.is_some_and(|it| it.name == "maven");
    let mut parts = tool.command.split(['{', '}']);
    let mut command = parts.next()?.to_owned();
    while let (Some(hole), Some(after)) = (parts.next(), parts.next()) {
        command += &match (hole, hole.split_once('|')) {
            (_, Some((gradle, maven))) => if is_maven { maven } else { gradle }.to_owned(),
            ("manage.py", _) => clues.folder.join(hole).exists().then(|| hole.to_owned())?,
            ("app", _) => asgi_app(clues)?,
            ("projects", _) => if builds_projects(&clues.folder) { "-b " } else { "" }.to_owned(),
            _ => manager.map(|manager| runner(manager, clues)).unwrap_or_default(),
        };
        command += after;
    }
    Some(command).filter(|command| !command.is_empty())
}

/// A Java project's own wrapper script comes before the installed tool.
fn runner(manager: &Tool, clues: &Clues) -> String {
    let wrapper = format!("{}w", manager.command.trim());
    match clues.levels_up_to(&wrapper) {
        Some(0) => format!("./{wrapper} "),
        Some(levels) => format!("{}{wrapper} ", "../".repeat(levels)),
        None => manager.command.to_owned(),
    }
}

/// Whether the folder's `tsconfig.json` only refers to others, as Vite's does. Such a file checks
/// nothing unless tsc is in build mode.
pub fn builds_projects(folder: &std::path::Path) -> bool {
    let text = files::read(&folder.join("tsconfig.json")).ok().flatten().unwrap_or_default();
    let text: String = text.split_whitespace().collect();
    text.contains("\"references\"") && text.contains("\"files\":[]")
}

fn asgi_app(clues: &Clues) -> Option<String> {
    ["main", "app", "app/main", "src/main", "api/main", "server"].iter().find_map(|module| {
        let text = files::read(&clues.folder.join(format!("{module}.py"))).ok()??;
        let name = text.lines().find_map(|line| line.split_once(" = FastAPI("))?.0;
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
            .then(|| format!("{}:{name}", module.replace('/', ".")))
    })
}
