//! The regular expressions in a rule. Each is checked when it is read, and compiled only when it may match.

use harnesskit_base::text;
use regex::{Regex, RegexBuilder};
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

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let shown = || text::code(&pattern, 60);
        let syntax = regex_syntax::parse(&pattern).map_err(|error| {
            let text = error.to_string();
            let cause = text.rsplit("error: ").next().unwrap_or_default();
            format!("{} is not a valid regular expression: {cause}", shown())
        })?;
        if syntax.properties().minimum_len().is_none() {
            return Err(format!("{} can never match", shown()));
        }
        // JSON reads `\b` as a backspace.
        if pattern.contains('\u{8}') {
            return Err(format!("{} can never match; in JSON, write `\\\\b` for `\\b`", shown()));
        }
        let text = |literal: &Literal| {
            literal.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned()
        };
        let starts = Extractor::new().extract(&syntax);
        Ok(Self { prefixes: starts.literals().map(|all| all.iter().map(text).collect()), pattern })
    }
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let forbidden = text.strip_prefix('!');
        let expression = Expression::try_from(forbidden.unwrap_or(&text).to_owned())?;
        Ok(Self { expression, is_forbidden: forbidden.is_some() })
    }
}

impl Expression {
    fn compiled(&self, by_line: bool) -> Option<Regex> {
        RegexBuilder::new(&self.pattern).multi_line(by_line).crlf(true).build().ok()
    }

    /// Whether `after` has more matches than `before`.
    pub fn is_added(&self, before: &str, after: &str) -> bool {
        if self.prefixes.as_ref().is_some_and(|all| !all.iter().any(|start| after.contains(start)))
        {
            return false;
        }
        // One that is too large to compile matches, so that the rule is not lost in silence.
        self.compiled(true).is_none_or(|regex| {
            regex.find_iter(after).nth(regex.find_iter(before).count()).is_some()
        })
    }

    /// Whether the text has a match.
    pub fn is_in(&self, text: &str) -> bool {
        self.is_added("", text)
    }
}

impl Requirement {
    /// How the text falls short, as in ``must match `^feat` ``. Only what is forbidden can be told
    /// of a text that is not `whole`.
    pub fn breach_by(&self, text: &str, is_whole: bool) -> Option<String> {
        let pattern = text::code(&self.expression.pattern, 120);
        if self.is_forbidden {
            return self.expression.is_in(text).then(|| format!("must not match {pattern}"));
        }
        // `^` and `$` are about the first line, or else about all of it.
        let first_line = text.lines().next().unwrap_or_default();
        let regex = self.expression.compiled(false);
        let is_met = regex.is_some_and(|regex| regex.is_match(first_line) || regex.is_match(text));
        (is_whole && !is_met).then(|| format!("must match {pattern}"))
    }
}
