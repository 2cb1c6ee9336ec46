//! The findings about instruction files, skills and agents.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::{files, text};
use harnesskit_project::{Project, instructions};
use yaml_rust2::{Yaml, YamlLoader};

use crate::finding::{Finding, FindingKind};
use crate::private_data;

/// The vendor's advice: past this, instructions are followed less well.
const MAX_LINES: usize = 200;

pub(crate) fn examine(project: &Project) -> Vec<Finding> {
    let (root, mut all) = (&project.root, instructions(project));
    let tracked = project.repo.as_ref().and_then(|repo| {
        repo.run(&["ls-files", "--", "*.claude/settings.local.json"], Duration::from_secs(5)).ok()
    });
    for file in tracked.unwrap_or_default().lines() {
        let message = "It is committed, so one person's approvals become everyone's.".into();
        all.push(Finding::new(
            FindingKind::CommittedLocal,
            file,
            "",
            message,
            "Take it out with `git rm --cached`, and ignore it.",
        ));
    }
    let skills = children(&root.join(".claude/skills")).map(|skill| skill.join("SKILL.md"));
    for file in skills.chain(markdown(&root.join(".claude/commands"))) {
        all.extend(definition(project, &file, false));
    }
    all.extend(
        markdown(&root.join(".claude/agents"))
            .iter()
            .flat_map(|file| definition(project, file, true)),
    );
    all
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = files::links::check(folder).ok().and_then(|()| fs::read_dir(folder).ok());
    let mut all: Vec<PathBuf> =
        entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort();
    all.into_iter()
}

/// The Markdown files in a folder and in those right below it.
fn markdown(folder: &Path) -> Vec<PathBuf> {
    let all = children(folder).flat_map(|child| children(&child).chain([child]));
    all.filter(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
            && path.file_stem().is_some_and(|stem| !stem.eq_ignore_ascii_case("readme"))
    })
    .collect()
}

fn instructions(project: &Project) -> Vec<Finding> {
    let read = |name: &str| files::read(&project.root.join(name)).ok().flatten();
    let mut all = Vec::new();
    for (name, text) in ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]
        .iter()
        .filter_map(|name| Some((name, read(name)?)))
    {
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
        if let Some(home) =
            text.lines().find_map(private_data::personal_path).filter(|_| !name.contains("local"))
        {
            all.push(Finding::new(
                FindingKind::PersonalPath,
                name,
                &home,
                "Teammates do not have this folder.".into(),
                "Use a path in the project, or move it to CLAUDE.local.md.",
            ));
        }
    }
    let own = read("CLAUDE.md").or_else(|| read(".claude/CLAUDE.md")).unwrap_or_default();
    if read("AGENTS.md").is_some_and(|other| {
        instructions::has_claude_file(&project.root)
            && other != own
            && !own.contains("AGENTS.md")
            && (own.is_empty() || !other.contains("CLAUDE.md"))
    }) {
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
    all
}

fn definition(project: &Project, file: &Path, is_agent: bool) -> Option<Finding> {
    let (name, text) = (project.name(file), files::read(file).ok()??.replace("\r\n", "\n"));
    let (head, body) = match front_matter(&text, is_agent) {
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
    let ships = super::shipping::command_in(body);
    let own =
        if file.ends_with("SKILL.md") { file.parent()?.file_name() } else { file.file_stem() }?
            .to_str()?;
    let action = ships.or(own
        .split('-')
        .next()
        .filter(|verb| ["deploy", "publish"].contains(verb) || own == "push"))?;
    let message =
        format!("The model may start it by itself, and it does {}.", text::code(action, 40));
    (!is_agent && !is_for_user).then(|| {
        Finding::new(
            FindingKind::ModelMayShip,
            &name,
            "",
            message,
            "Add `disable-model-invocation: true` to its front matter.",
        )
    })
}

fn front_matter(text: &str, is_agent: bool) -> Result<(Yaml, &str), String> {
    let Some(rest) =
        text.strip_prefix("---").filter(|rest| rest.trim_start_matches(' ').starts_with('\n'))
    else {
        let is_late = text.trim_start().starts_with("---");
        return if is_agent || is_late {
            Err("has to start on the first line, with `---`".into())
        } else {
            Ok((Yaml::Null, text))
        };
    };
    let (head, body) = rest.split_once("\n---").ok_or("has no closing `---`")?;
    // The client puts up with a colon in a plain value, which strict YAML does not.
    let quoted = |line: &str| match line.split_once(": ") {
        Some((key, value))
            if !key.starts_with(' ')
                && (value.contains(": ") || key == "argument-hint")
                && !value.starts_with(['"', '\'']) =>
        {
            format!("{key}: '{}'", value.replace('\'', "''"))
        }
        _ => line.to_owned(),
    };
    let lenient =
        || YamlLoader::load_from_str(&head.lines().map(quoted).collect::<Vec<_>>().join("\n"));
    let documents = YamlLoader::load_from_str(head)
        .or_else(|_| lenient())
        .map_err(|error| format!("is not valid YAML (line {})", error.marker().line()))?;
    let head = documents.into_iter().next().unwrap_or(Yaml::Null);
    let is_name = |name: &str| {
        name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
    };
    match (head["name"].as_str(), head["description"].as_str()) {
        _ if !head.is_hash() && !head.is_null() => {
            Err("is not a list of `key: value` lines".into())
        }
        (None, _) if is_agent => Err("has no `name`".into()),
        (_, None) if is_agent => Err("has no `description`".into()),
        (Some(name), _) if is_agent && !is_name(name) => {
            Err("has a `name` that is not in lower case with hyphens".into())
        }
        _ => Ok((head, body)),
    }
}
