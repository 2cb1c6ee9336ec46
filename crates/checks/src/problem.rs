//! One error from a checker, and how each tool's output is read.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::toolchains::OutputFormat;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A report is at most this many lines, its title included.
pub const MAX_LINES: usize = 20;

/// One error that a checker reported.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Problem {
    /// The file that it is in.
    pub file: PathBuf,
    /// From 1; 0 where the tool names no line.
    pub line: usize,
    /// The tool's text, after its rule's code if it has one.
    pub message: String,
    /// It is about the tool's config or the tool itself, and not about the code.
    #[serde(skip)]
    pub is_in_setup: bool,
}

impl Problem {
    /// A tool's complaint that has no place.
    pub fn in_setup(message: &str) -> Self {
        Self { message: message.into(), is_in_setup: true, ..Self::default() }
    }

    /// On one line, with its file named from `folder`.
    pub fn shown_from(&self, folder: &Path) -> String {
        let file = spelling::name_in(folder, &self.file);
        let place = if self.file.as_os_str().is_empty() {
            String::new()
        } else {
            format!("{file}:{}: ", self.line)
        };
        text::one_line(&format!("{place}{}", self.message), 300)
    }

    /// Whether the next edit may well put to use what this says is unused.
    pub fn is_unused_name(&self) -> bool {
        const SIGNS: &[&str] = &[
            "F401",
            "no-unused-vars",
            "noUnusedImports",
            "noUnusedVariables",
            "unused-imports",
            "TS6133",
            "TS6192",
            "unused import",
            "and not used",
        ];
        SIGNS.iter().any(|sign| self.message.contains(sign))
    }

    /// Whether the file could not be parsed, so that its other errors went unseen.
    pub fn is_syntax_error(&self) -> bool {
        const SIGNS: &[&str] = &[
            "syntax",
            "parsing error",
            "[parse-error]",
            "e999",
            "couldn't parse",
            "[sc1072]",
            "unclosed delimiter",
            "closing delimiter",
            "was not closed",
        ];
        const LOOK_ALIKES: &[&str] = &["restricted", "forward annotation"];
        // How rustc, pyright and Go begin. Their other errors that begin so have a code or a rule.
        const STARTS: &[&str] = &["expected ", "unexpected ", "unterminated ", "unindent "];
        let message = self.message.to_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        let words = message.trim_start_matches("error: ");
        let is_bare =
            !has(&["(report", " ["]) && STARTS.iter().any(|start| words.starts_with(start));
        // Biome calls the rule `parse`, and oxlint names none.
        let has_no_rule = message.starts_with("parse ") || message.ends_with(" [error]");
        match self.tsc_code() {
            Some(code) => code < 2000,
            None => is_bare || has_no_rule || (has(SIGNS) && !has(LOOK_ALIKES)),
        }
    }

    /// The same for certain: tsc also has codes below 2000 for errors after which it goes on.
    pub fn stops_parser(&self) -> bool {
        let is_parsers =
            ["expected", "Unterminated"].iter().any(|sign| self.message.contains(sign));
        self.is_syntax_error() && (self.tsc_code().is_none() || is_parsers)
    }

    fn tsc_code(&self) -> Option<u32> {
        self.message.strip_prefix("error TS")?.split(':').next()?.parse().ok()
    }

    /// The part of the message that stays the same when lines move.
    pub fn gist(&self) -> String {
        let is_position =
            |word: &&str| word.trim_matches(|c: char| !c.is_alphanumeric()).parse::<u32>().is_ok();
        self.message.split(' ').filter(|word| !is_position(word)).collect()
    }
}

/// The problems in a tool's output, with their files as the tool spelt them. `output` is both
/// streams. `None` if it is not in that format.
pub fn parse(format: OutputFormat, stdout: &str, output: &str) -> Option<Vec<Problem>> {
    // A config or a plugin may print a word of its own before the report.
    let json = || {
        let starts = stdout.match_indices("\n[").map(|(at, _)| at).take(20);
        [0].into_iter().chain(starts).find_map(|at| {
            serde_json::Deserializer::from_str(&stdout[at..]).into_iter::<Vec<Value>>().next()?.ok()
        })
    };
    Some(match format {
        OutputFormat::Lines => output.lines().filter_map(located_line).collect(),
        OutputFormat::GithubAnnotations => output.lines().filter_map(annotation).collect(),
        OutputFormat::SvelteMachine => output.lines().filter_map(svelte_line).collect(),
        OutputFormat::RuffJson => json()?.iter().map(ruff_problem).collect(),
        OutputFormat::EslintJson => json()?.iter().flat_map(eslint_problems).collect(),
    })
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

/// The problems under `title`, in at most [`MAX_LINES`] lines.
pub fn report(project: &Project, title: &str, problems: &[Problem]) -> String {
    let room = if problems.len() < MAX_LINES { problems.len() } else { MAX_LINES - 2 };
    let line = |problem: &Problem| problem.shown_from(&project.root);
    let more = (problems.len() > room).then(|| format!("… and {} more", problems.len() - room));
    [title.to_owned()]
        .into_iter()
        .chain(problems[..room].iter().map(line))
        .chain(more)
        .collect::<Vec<_>>()
        .join("\n")
}
