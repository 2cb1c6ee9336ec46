//! One error from a checker, and how errors are reported to the model.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_project::Project;
use serde::{Deserialize, Serialize};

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

    /// Whether it is a syntax error for certain: tsc also has codes below 2000 for errors after which it goes on.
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

/// The problems under `title`, in at most [`MAX_LINES`] lines.
pub fn report(project: &Project, title: &str, problems: &[Problem]) -> String {
    let room = if problems.len() < MAX_LINES { problems.len() } else { MAX_LINES - 2 };
    let mut lines = vec![title.to_owned()];
    lines.extend(problems[..room].iter().map(|problem| problem.shown_from(&project.root)));
    if problems.len() > room {
        lines.push(format!("… and {} more", problems.len() - room));
    }
    lines.join("\n")
}
