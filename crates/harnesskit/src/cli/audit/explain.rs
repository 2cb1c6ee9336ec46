//! `harnesskit audit --explain`

use std::process::ExitCode;

use harnesskit_audit::{Entry, Matcher, Part, PermissionRequest, Settings};
use harnesskit_base::text;
use harnesskit_project::Project;
use serde_json::{Value, json};

use crate::cli::output::{self, say};

pub(super) fn run(project: &Project, typed: &str, as_json: bool) -> ExitCode {
    let named = typed.strip_suffix(')').and_then(|it| it.split_once('(')).filter(|(tool, _)| {
        ["Bash", "Read", "Edit", "Write", "WebFetch", "Agent", "Skill"].contains(tool)
    });
    let (tool, subject) = match named {
        Some((tool @ ("Read" | "Edit" | "Write"), path)) => (
            if tool == "Read" { tool } else { "Edit" },
            harnesskit_audit::absolute(&project.cwd, path),
        ),
        Some((tool, subject)) => (tool, subject.to_owned()),
        None if typed.starts_with("mcp__") || typed == "WebSearch" => (typed, String::new()),
        None => ("Bash", typed.to_owned()),
    };
    let settings = Settings::load(project);
    output::skipped(project, &settings.unread);
    let (decision, parts) = Matcher::new(&settings, &project.root)
        .decide(&PermissionRequest { tool: tool.into(), subject });
    let described = |part: &Part| {
        let (rule, file) = part.entry.map(|it| (it.shown(), &settings.source(it).name)).unzip();
        json!({"command": text::excerpt(&part.text, 2000), "allowed": part.is_allowed, "list": part.entry.map(|it| it.list), "rule": rule, "file": file, "note": part.note})
    };
    if as_json {
        output::json(
            &json!({"decision": decision, "mode": settings.mode(), "parts": parts.iter().map(described).collect::<Value>()}),
        );
        return ExitCode::SUCCESS;
    }
    say!("{decision}");
    for part in &parts {
        let by = |it: &Entry| {
            format!(
                "the {} rule {} in {}",
                it.list.name(),
                text::clip(&it.shown(), 120),
                settings.source(it).name
            )
        };
        say!(
            "  {}\n    {}",
            text::one_line(
                &if tool == "Bash" { part.text.clone() } else { project.name(part.text.as_ref()) },
                160
            ),
            part.entry.map_or(part.note.into(), by)
        );
    }
    if let Some(mode) = settings.mode().filter(|it| decision == "prompt" && *it != "default") {
        say!("The settings choose the mode {mode}, which may answer this prompt by itself.");
    }
    ExitCode::SUCCESS
}
