//! Parses the output of each linter and type checker.

use harnesskit_project::toolchains::OutputFormat;
use serde_json::Value;

use super::problem::Problem;

/// The problems in a tool's output, with their files as the tool spelt them. `output` is both
/// streams. `None` if it is not in that format.
pub fn parse(format: OutputFormat, stdout: &str, output: &str) -> Option<Vec<Problem>> {
    Some(match format {
        OutputFormat::Lines => output.lines().filter_map(located_line).collect(),
        OutputFormat::GithubAnnotations => output.lines().filter_map(annotation).collect(),
        OutputFormat::SvelteMachine => output.lines().filter_map(svelte_line).collect(),
        OutputFormat::RuffJson => json_report(stdout)?.iter().map(ruff_problem).collect(),
        OutputFormat::EslintJson => json_report(stdout)?.iter().flat_map(eslint_problems).collect(),
    })
}

/// A config or a plugin may print a word of its own before the report.
fn json_report(stdout: &str) -> Option<Vec<Value>> {
    let later_starts = stdout.match_indices("\n[").map(|(at, _)| at).take(20);
    [0].into_iter()
        .chain(later_starts)
        .find_map(|at| serde_json::Deserializer::from_str(&stdout[at..]).into_iter().next()?.ok())
}

fn ruff_problem(entry: &Value) -> Problem {
    from_json(&entry["filename"], &entry["location"]["row"], &entry["code"], &entry["message"])
}

/// One file's errors. Severity 1 is a warning.
fn eslint_problems(file: &Value) -> impl Iterator<Item = Problem> {
    let entries = file["messages"].as_array().into_iter().flatten();
    entries.filter(|entry| entry["severity"] == 2).map(|entry| {
        // A parser that fails at no line has been given a tsconfig that it cannot use.
        let is_in_setup =
            entry["fatal"] == true && entry["line"].as_u64().is_none_or(|line| line == 0);
        Problem {
            is_in_setup,
            ..from_json(&file["filePath"], &entry["line"], &entry["ruleId"], &entry["message"])
        }
    })
}

fn from_json(file: &Value, line: &Value, code: &Value, message: &Value) -> Problem {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Problem {
        file: text(file).into(),
        line: line.as_u64().unwrap_or(0) as usize,
        message: format!("{} {}", text(code), text(message)).trim().to_owned(),
        is_in_setup: false,
    }
}

/// Reads `FILE:LINE:COLUMN: MESSAGE`, or `FILE(LINE,COLUMN): MESSAGE`.
fn located_line(text: &str) -> Option<Problem> {
    // What go vet and pyrefly put in front of the place.
    let text = text.trim().trim_start_matches("vet: ").trim_start_matches("ERROR ");
    let (file, line, rest) = text.match_indices([':', '(']).find_map(|(at, _)| {
        let after = &text[at + 1..];
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let rest = Some(&after[digits..]).filter(|rest| rest.starts_with([':', ',']))?;
        Some((&text[..at], after[..digits].parse().ok()?, rest))
    })?;
    let message = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":,) -".contains(c));
    // The last two are how Ruby spells a frame of a stack trace.
    let is_aside = ["note:", "help:", "information:", "warning[", "info[", "in `", "in '"]
        .iter()
        .any(|start| message.starts_with(start));
    (!message.is_empty() && !is_aside && !file.contains(": ")).then(|| Problem {
        file: file.into(),
        line,
        message: message.into(),
        is_in_setup: false,
    })
}

fn svelte_line(text: &str) -> Option<Problem> {
    let (file, rest) = text.split_once(" ERROR \"")?.1.split_once("\" ")?;
    let (place, message) = rest.split_once(' ')?;
    Some(Problem {
        file: file.into(),
        line: place.split(':').next()?.parse().ok()?,
        message: serde_json::from_str(message).ok()?,
        is_in_setup: false,
    })
}

fn annotation(text: &str) -> Option<Problem> {
    let (fields, message) = text.strip_prefix("::error ")?.split_once("::")?;
    let field = |name: &str| fields.split(',').find_map(|field| field.strip_prefix(name));
    let message = format!("{} {message}", field("title=").unwrap_or_default());
    Some(Problem {
        file: field("file=")?.into(),
        line: field("line=")?.parse().ok()?,
        message,
        is_in_setup: false,
    })
}
