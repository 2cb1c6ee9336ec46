//! `harnesskit audit --explain`

use std::process::ExitCode;

use harnesskit_audit::{Evaluation, Matcher, Part, PermissionRequest, Settings, Verdict};
use harnesskit_base::text;
use harnesskit_project::Project;
use serde_json::{Value, json};

use crate::cli::output::{self, say};

pub(super) fn run(project: &Project, typed: &str, as_json: bool) -> ExitCode {
    let request = parse_request(project, typed);
    let settings = Settings::load(project);
    output::skipped(project, &settings.unread);
    let Evaluation { verdict, parts } = Matcher::new(&settings, &project.root).evaluate(&request);
    if as_json {
        let parts: Value = parts.iter().map(|part| part_json(&settings, part)).collect();
        output::json(&json!({"decision": verdict.name(), "mode": settings.mode(), "parts": parts}));
        return ExitCode::SUCCESS;
    }
    say!("{}", verdict.name());
    for part in &parts {
        let subject = if request.tool == "Bash" {
            part.text.clone()
        } else {
            project.name(part.text.as_ref())
        };
        say!("  {}\n    {}", text::one_line(&subject, 160), reason(&settings, part));
    }
    if verdict == Verdict::Prompt
        && let Some(mode) = settings.mode()
        && mode != "default"
    {
        say!("The settings choose the mode {mode}, which may answer this prompt by itself.");
    }
    ExitCode::SUCCESS
}

/// Reads `Tool(subject)` or a tool's bare name. Anything else is a shell command.
fn parse_request(project: &Project, typed: &str) -> PermissionRequest {
    let (tool, subject) = match typed.strip_suffix(')').and_then(|call| call.split_once('(')) {
        Some(("Read", path)) => ("Read", harnesskit_audit::absolute(&project.cwd, path)),
        Some(("Edit" | "Write", path)) => ("Edit", harnesskit_audit::absolute(&project.cwd, path)),
        Some((tool @ ("Bash" | "WebFetch" | "Agent" | "Skill"), subject)) => (tool, subject.into()),
        _ if typed.starts_with("mcp__") || typed == "WebSearch" => (typed, String::new()),
        _ => ("Bash", typed.into()),
    };
    PermissionRequest { tool: tool.into(), subject }
}

fn part_json(settings: &Settings, part: &Part) -> Value {
    json!({
        "command": text::excerpt(&part.text, 2000),
        "allowed": part.is_allowed,
        "list": part.entry.map(|entry| entry.list),
        "rule": part.entry.map(|entry| entry.shown()),
        "file": part.entry.map(|entry| &settings.source(entry).name),
        "note": part.note,
    })
}

/// The rule that decides the part, or why none does.
fn reason(settings: &Settings, part: &Part) -> String {
    let Some(entry) = part.entry else { return part.note.into() };
    let rule = text::clip(&entry.shown(), 120);
    format!("the {} rule {rule} in {}", entry.list.name(), settings.source(entry).name)
}
