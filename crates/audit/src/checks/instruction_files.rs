//! The findings about instruction files, skills and agents.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::{files, text};
use harnesskit_project::{Project, instructions};

use super::front_matter::{self, Definition};
use super::shipping;
use crate::finding::{Finding, FindingKind};
use crate::private_data;

/// The vendor's advice: past this, instructions are followed less well.
const MAX_LINES: usize = 200;
const GIT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) fn examine(project: &Project) -> Vec<Finding> {
    let mut all = Vec::new();
    for name in instructions::CLAUDE_FILES {
        if let Some(text) = read(project, name) {
            all.extend(claude_file(name, &text));
        }
    }
    if are_instructions_split(project) {
        let message =
            "Claude Code does not read it, and it and CLAUDE.md do not refer to each other.".into();
        all.push(Finding::new(
            FindingKind::SplitInstructions,
            "AGENTS.md",
            "",
            message,
            "Add the line `@AGENTS.md` to CLAUDE.md.",
        ));
    }
    all.extend(committed_local_settings(project));
    for (file, definition) in definitions(&project.root) {
        if let Some(finding) = examine_definition(project, &file, definition) {
            all.push(finding);
        }
    }
    all
}

/// A file that cannot be read instructs nobody, and counts as missing.
fn read(project: &Project, name: &str) -> Option<String> {
    files::read(&project.root.join(name)).ok().flatten()
}

fn claude_file(name: &str, text: &str) -> Vec<Finding> {
    let mut all = Vec::new();
    let lines = text.lines().count();
    if lines > MAX_LINES {
        let message =
            format!("It has {lines} lines, which every session loads; aim below {MAX_LINES}.");
        all.push(Finding::new(
            FindingKind::LongInstructions,
            name,
            "",
            message,
            "Move what concerns only some files to .claude/rules/, with `paths:`.",
        ));
    }
    if name != instructions::LOCAL
        && let Some(home) = text.lines().find_map(private_data::personal_path)
    {
        all.push(Finding::new(
            FindingKind::PersonalPath,
            name,
            &home,
            "Teammates do not have this folder.".into(),
            "Use a path in the project, or move it to CLAUDE.local.md.",
        ));
    }
    all
}

/// Whether a `CLAUDE.md` hides an `AGENTS.md` that says something else, and neither names the other.
fn are_instructions_split(project: &Project) -> bool {
    let Some(agents) = read(project, instructions::AGENTS) else { return false };
    let claude = read(project, instructions::SHARED)
        .or_else(|| read(project, ".claude/CLAUDE.md"))
        .unwrap_or_default();
    instructions::has_claude_file(&project.root)
        && agents != claude
        && !claude.contains(instructions::AGENTS)
        && (claude.is_empty() || !agents.contains(instructions::SHARED))
}

fn committed_local_settings(project: &Project) -> Vec<Finding> {
    let Some(repo) = &project.repo else { return Vec::new() };
    let Ok(tracked) = repo.run(&["ls-files", "--", "*.claude/settings.local.json"], GIT_TIMEOUT)
    else {
        return Vec::new();
    };
    let message = "It is committed, so one person's approvals become everyone's.";
    let fix = "Take it out with `git rm --cached`, and ignore it.";
    tracked
        .lines()
        .map(|file| Finding::new(FindingKind::CommittedLocal, file, "", message.into(), fix))
        .collect()
}

/// The files that define the project's skills, commands and agents.
fn definitions(root: &Path) -> impl Iterator<Item = (PathBuf, Definition)> {
    let skills =
        children(&root.join(".claude/skills")).into_iter().map(|skill| skill.join("SKILL.md"));
    let skills = skills.chain(markdown_files(&root.join(".claude/commands")));
    let agents = markdown_files(&root.join(".claude/agents")).into_iter();
    skills.map(|file| (file, Definition::Skill)).chain(agents.map(|file| (file, Definition::Agent)))
}

/// In order. There are none if the folder cannot be read, or lies behind a symlink that is not followed.
fn children(folder: &Path) -> Vec<PathBuf> {
    if files::links::check(folder).is_err() {
        return Vec::new();
    }
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut all: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    all.sort();
    all
}

/// The Markdown files in a folder and in those right below it.
fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let all =
        children(folder).into_iter().flat_map(|child| children(&child).into_iter().chain([child]));
    all.filter(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
            && path.file_stem().is_some_and(|stem| !stem.eq_ignore_ascii_case("readme"))
    })
    .collect()
}

fn examine_definition(project: &Project, file: &Path, definition: Definition) -> Option<Finding> {
    let Ok(Some(text)) = files::read(file) else { return None };
    let text = text.replace("\r\n", "\n");
    let name = project.name(file);
    let (head, body) = match front_matter::parse(&text, definition) {
        Ok(parts) => parts,
        Err(cause) => {
            return Some(Finding::new(
                FindingKind::BrokenFrontMatter,
                &name,
                "",
                format!("Its front matter {cause}."),
                "Mend the lines between the two `---`.",
            ));
        }
    };
    let switch = &head["disable-model-invocation"];
    let is_for_user = switch.as_bool() == Some(true) || switch.as_str() == Some("true");
    if definition == Definition::Agent || is_for_user {
        return None;
    }
    let skill = skill_name(file)?;
    let action = shipping::command_in(body).or_else(|| shipping::verb_in_name(skill))?;
    let message =
        format!("The model may start it by itself, and it does {}.", text::code(action, 40));
    let fix = "Add `disable-model-invocation: true` to its front matter.";
    Some(Finding::new(FindingKind::ModelMayShip, &name, "", message, fix))
}

/// A skill is named after its folder, and a command after its file.
fn skill_name(file: &Path) -> Option<&str> {
    let name =
        if file.ends_with("SKILL.md") { file.parent()?.file_name() } else { file.file_stem() };
    name?.to_str()
}
