//! The text that `init` makes for a project: marked blocks, permission rules and plugin advice.

use std::collections::BTreeSet;

use harnesskit_base::text;
use harnesskit_project::config::{Detail, Granularity};
use harnesskit_project::detect::Package;
use harnesskit_project::toolchains::{self, Advice};

/// With the other sections at their longest, this keeps the block under 60 lines.
const MAX_PACKAGES: usize = 20;

const SECRET_FILES: &[&str] =
    &[".env", ".env.local", ".env.*.local", ".env.production", "~/.ssh/id_*", "~/.aws/credentials"];

/// The template's sections, each under a line `# name`, whose name `is_wanted` accepts.
fn sections(template: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut kept = Vec::new();
    let mut is_in_wanted = false;
    for line in template.lines() {
        if let Some(name) = line.strip_prefix("# ") {
            is_in_wanted = is_wanted(name);
        } else if is_in_wanted && !line.is_empty() {
            kept.push(line);
        }
    }
    kept
}

fn is_for_a_language(advice: &Advice, packages: &[Package]) -> bool {
    packages.iter().any(|package| advice.used_with.contains(&package.language))
}

/// Whether the advice is for a project with these packages.
fn applies(advice: &Advice, packages: &[Package]) -> bool {
    let mut frameworks = packages.iter().filter_map(|package| package.framework);
    advice.used_with.is_empty()
        || is_for_a_language(advice, packages)
        || frameworks.any(|framework| advice.used_with.contains(&framework))
}

/// The toolchains' rules for these packages, as list items.
fn toolchain_rules(packages: &[Package]) -> impl Iterator<Item = String> {
    let mut ranked = toolchains::ALL.to_vec();
    ranked.sort_by_key(|toolchain| toolchain.instructions_rank);
    ranked
        .into_iter()
        .flat_map(|toolchain| toolchain.instructions)
        .filter(|advice| applies(advice, packages))
        .flat_map(|advice| advice.lines)
        .map(|rule| format!("- {rule}"))
}

/// Whether one of its commands names a program in a folder that git does not bring along.
fn needs_environment(package: &Package) -> bool {
    package.commands.values().any(|command| {
        toolchains::rows(|toolchain| toolchain.environment_folders)
            .any(|folder| command.trim_start_matches("../").starts_with(folder))
    })
}

/// A command as someone can type it. Only HarnessKit fills in the placeholders of a configured one.
fn as_typed(job: &str, command: &str) -> String {
    let has_placeholder = command.contains("{projects}") || command.contains("{file}");
    if has_placeholder && job != "format" {
        format!("harnesskit {job}")
    } else {
        command.replace("{file}", ".")
    }
}

/// The block's list of commands, with the blank line after it. Empty if no package has any.
fn command_lines(packages: &[Package]) -> Vec<String> {
    let packages: Vec<&Package> =
        packages.iter().filter(|package| !package.commands.is_empty()).collect();
    if packages.is_empty() {
        return Vec::new();
    }
    let mut lines = vec!["Commands, each run in its package's folder:".to_owned()];
    for package in packages.iter().take(MAX_PACKAGES) {
        let commands: Vec<String> = package
            .commands
            .iter()
            .map(|(job, command)| format!("{job} {}", text::code(&as_typed(job, command), 160)))
            .collect();
        let folder = text::code(&package.path, 160);
        lines.push(format!("- {folder} ({}): {}", package.language, commands.join(", ")));
    }
    if packages.len() > MAX_PACKAGES {
        lines.push("- For the other packages, run `harnesskit detect`.".to_owned());
    }
    if packages.iter().any(|package| needs_environment(package)) {
        lines.push("- In a worktree without that environment, `harnesskit test`, `lint`, `typecheck` and `dev` use the main checkout's.".to_owned());
    }
    lines.push(String::new());
    lines
}

/// The block for `CLAUDE.md`: each package's commands, then the rules.
pub(crate) fn instructions(packages: &[Package], detail: Detail, size: Granularity) -> String {
    let mut lines = vec!["## Working in this project".to_owned(), String::new()];
    lines.extend(command_lines(packages));
    let is_wanted = |name: &str| {
        let extra = name == format!("detail: {detail}") || name == format!("size: {size}");
        name == "base" || (extra && detail != Detail::Minimal)
    };
    lines.push("Rules:".into());
    lines.extend(
        sections(include_str!(concat!(env!("TEMPLATES"), "/instructions.md")), is_wanted)
            .into_iter()
            .map(str::to_owned),
    );
    if detail != Detail::Minimal {
        lines.extend(toolchain_rules(packages));
    }
    lines.join("\n")
}

/// The block for `.claudeignore`.
pub(crate) fn ignored(packages: &[Package]) -> String {
    let fitting = toolchains::rows(|toolchain| toolchain.ignore_lines)
        .filter(|advice| applies(advice, packages));
    fitting.flat_map(|advice| advice.lines).copied().collect::<Vec<_>>().join("\n")
}

/// Allows the detected test and lint commands exactly as they are, and denies reading secrets.
pub(crate) fn permission_rules(packages: &[Package]) -> Vec<(String, String)> {
    let commands = packages.iter().flat_map(|package| {
        package.commands.iter().filter(|(job, _)| !package.overridden.contains(*job))
    });
    let checks: BTreeSet<String> = commands
        .filter(|(job, _)| ["test", "lint", "typecheck"].contains(&job.as_str()))
        .map(|(_, command)| format!("Bash({command})"))
        .collect();
    let secrets = SECRET_FILES.iter().map(|file| ("deny".to_owned(), format!("Read({file})")));
    checks.into_iter().map(|rule| ("allow".to_owned(), rule)).chain(secrets).collect()
}

/// The commands that install the fitting plugins: those for languages, then those for frameworks.
pub(crate) fn plugin_commands(packages: &[Package]) -> Vec<String> {
    let mut fitting: Vec<&Advice> = toolchains::rows(|toolchain| toolchain.plugins)
        .filter(|advice| applies(advice, packages))
        .collect();
    fitting.sort_by_key(|advice| !is_for_a_language(advice, packages));
    let plugins = fitting.into_iter().flat_map(|advice| advice.lines);
    plugins
        .map(|plugin| format!("claude plugin install {plugin}@claude-plugins-official"))
        .collect()
}
