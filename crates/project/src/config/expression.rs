//! The regular expressions in a rule. Each is checked when it is read, and compiled only when it may match.

use harnesskit_base::text;
use regex::RegexBuilder;
use regex_syntax::hir::literal::{Extractor, Literal};
use serde::Deserialize;

/// What a rule looks for in a text. `^` and `$` match at each line.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Expression {
    pattern: String,
    /// Every match starts with one of these. `None` if nothing is known about its start.
    prefixes: Option<Vec<String>>,
}

/// What a name or a message must match, or after a `!` must not.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Requirement {
    expression: Expression,
    is_forbidden: bool,
}

/// Why a pattern is refused.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    /// It does not parse.
    #[error("{} is not a valid regular expression: {cause}", text::code(.pattern, 60))]
    Syntax {
        /// As the config has it.
        pattern: String,
        /// The parser's words.
        cause: String,
    },
    /// No text matches it.
    #[error("{} can never match", text::code(.0, 60))]
    Unmatchable(String),
    /// It has a backspace, which is how JSON reads `\b`.
    #[error("{} can never match; in JSON, write `\\\\b` for `\\b`", text::code(.0, 60))]
    Backspace(String),
}

impl TryFrom<String> for Expression {
    type Error = PatternError;

    fn try_from(pattern: String) -> Result<Self, PatternError> {
        let syntax = match regex_syntax::parse(&pattern) {
            Ok(syntax) => syntax,
            Err(error) => {
                // The lines before that repeat the pattern.
                let report = error.to_string();
                let cause = report.rsplit_once("error: ").map_or(&*report, |(_, cause)| cause);
                return Err(PatternError::Syntax { pattern, cause: cause.to_owned() });
            }
        };
        if syntax.properties().minimum_len().is_none() {
            return Err(PatternError::Unmatchable(pattern));
        }
        if pattern.contains('\u{8}') {
            return Err(PatternError::Backspace(pattern));
        }
        let starts = Extractor::new().extract(&syntax);
        let prefixes = starts.literals().map(|all| all.iter().map(whole_characters).collect());
        Ok(Self { pattern, prefixes })
    }
}

/// The extractor may cut a literal in the middle of a character.
fn whole_characters(literal: &Literal) -> String {
    literal.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned()
}

impl TryFrom<String> for Requirement {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        let forbidden = text.strip_prefix('!');
        let expression = Expression::try_from(forbidden.unwrap_or(&text).to_owned())?;
        Ok(Self { expression, is_forbidden: forbidden.is_some() })
    }
}

impl Expression {
    fn builder(&self) -> RegexBuilder {
        let mut builder = RegexBuilder::new(&self.pattern);
        builder.crlf(true);
        builder
    }

    /// Whether `after` has more matches than `before`.
    pub fn is_added(&self, before: &str, after: &str) -> bool {
        if self.prefixes.as_ref().is_some_and(|all| !all.iter().any(|start| after.contains(start)))
        {
            return false;
        }
        // One that is too large to compile matches, so that the rule is not lost in silence.
        let Ok(regex) = self.builder().multi_line(true).build() else { return true };
        let matches_before = regex.find_iter(before).count();
        regex.find_iter(after).nth(matches_before).is_some()
    }

    /// Whether the text has a match.
    pub fn is_in(&self, text: &str) -> bool {
        self.is_added("", text)
    }
}

/// How much of a text is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// All of it.
    Whole,
    /// The shell has yet to fill some of it in.
    Partly,
}

impl Requirement {
    /// How the text falls short, as in ``must match `^feat` ``. Only what is forbidden can be told
    /// of a text that is only partly known.
    pub fn breach_by(&self, text: &str, known: Known) -> Option<String> {
        let pattern = text::code(&self.expression.pattern, 120);
        if self.is_forbidden {
            return self.expression.is_in(text).then(|| format!("must not match {pattern}"));
        }
        // `^` and `$` are about the first line, or else about all of it.
        let first_line = text.lines().next().unwrap_or("");
        let regex = self.expression.builder().build();
        let is_met = regex.is_ok_and(|regex| regex.is_match(first_line) || regex.is_match(text));
        (known == Known::Whole && !is_met).then(|| format!("must match {pattern}"))
    }
}
