//! Reads a Makefile's variables, conditionals, includes and rules.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_shell::Word;

use super::files::Files;
use super::lines::{logical_lines, without_prefixes};
use crate::facts::Facts;

/// Variables can refer to each other without end, and double a text at each level.
const MAX_NESTING: usize = 12;
const MAX_EXPANDED_BYTES: usize = 4 << 20;
const MAX_INCLUDE_DEPTH: usize = 3;

pub(super) struct Rule {
    pub(super) file: Rc<Path>,
    pub(super) targets: Vec<String>,
    pub(super) prerequisites: Vec<String>,
    /// Each command as it is written, with its line.
    pub(super) recipe: Vec<(usize, String)>,
}

#[derive(Default)]
pub(super) struct Makefile {
    pub(super) folder: PathBuf,
    pub(super) rules: Vec<Rule>,
    /// Their values are expanded on use.
    pub(super) variables: BTreeMap<String, String>,
    /// Those of the command line, which no assignment changes.
    pub(super) overrides: BTreeMap<String, String>,
    pub(super) exported: Vec<String>,
    /// Assignments that hold for one target, as in `test: ENV = test`.
    pub(super) by_target: BTreeMap<String, Vec<(String, String)>>,
    /// An included file was not read, so any variable may be set.
    is_incomplete: bool,
    /// The bytes that have been charged against [`MAX_EXPANDED_BYTES`].
    expanded: Cell<usize>,
}

/// An open `ifeq` or one of its kin. Where the test is unknown, both of its branches count.
struct Conditional {
    is_active: bool,
    /// No later `else` can be taken.
    is_settled: bool,
}

impl Makefile {
    pub(super) fn read(&mut self, facts: &dyn Facts, files: &mut Files, path: &Path, depth: usize) {
        let text = match files.read(facts, path) {
            Some(text) if depth <= MAX_INCLUDE_DEPTH => text,
            _ => {
                self.is_incomplete = true;
                return;
            }
        };
        let file: Rc<Path> = path.into();
        let mut open: Vec<Conditional> = Vec::new();
        // The index of the rule that lines with a tab belong to.
        let mut rule: Option<usize> = None;
        let mut lines = logical_lines(&text).into_iter();
        while let Some((number, line)) = lines.next() {
            let is_active = open.last().is_none_or(|conditional| conditional.is_active);
            if let Some((command, rule)) = line.strip_prefix('\t').zip(rule) {
                if is_active {
                    self.rules[rule].recipe.push((number, command.to_owned()));
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (keyword, rest) = first_word(line);
            match keyword {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    let holds = self.holds(line);
                    open.push(Conditional {
                        is_active: is_active && holds != Some(false),
                        is_settled: !is_active || holds == Some(true),
                    });
                }
                "else" => {
                    let holds = if rest.is_empty() { Some(true) } else { self.holds(rest) };
                    if let Some(last) = open.last_mut() {
                        last.is_active = !last.is_settled && holds != Some(false);
                        last.is_settled |= holds == Some(true);
                    }
                }
                "endif" => {
                    open.pop();
                }
                "define" => {
                    let body = lines
                        .by_ref()
                        .map(|(_, line)| line)
                        .take_while(|line| line.trim() != "endef");
                    let body: Vec<String> =
                        body.map(|line| without_prefixes(&line).to_owned()).collect();
                    if is_active {
                        self.variables.insert(first_word(rest).0.to_owned(), body.join("\n"));
                    }
                }
                _ if !is_active => {}
                "include" | "-include" | "sinclude" => {
                    for name in self.expand(rest, &[]).split_whitespace() {
                        self.read(facts, files, &facts.real(&self.folder.join(name)), depth + 1);
                    }
                }
                _ => rule = self.statement(&file, number, line),
            }
        }
    }

    /// Takes in an assignment or the head of a rule, and returns the rule's index.
    fn statement(&mut self, file: &Rc<Path>, number: usize, line: &str) -> Option<usize> {
        let at = outside_references(line, &[':', '='])?;
        let (left, right) = line.split_at(at);
        if let Some(value) = right.trim_start_matches(':').strip_prefix('=') {
            self.assign(left.trim(), right.starts_with(':'), value.trim());
            return None;
        }
        let targets: Vec<String> =
            self.expand(left, &[]).split_whitespace().map(str::to_owned).collect();
        let right = right.trim_start_matches(':');
        let (needs, command) =
            right.split_at(outside_references(right, &[';']).unwrap_or(right.len()));
        if let Some(at) = outside_references(needs, &['=']) {
            let name =
                needs[..at].trim_end_matches([':', '?', '+', ' ']).split_whitespace().last()?;
            let value = needs[at + 1..].trim();
            for target in targets {
                self.by_target.entry(target).or_default().push((name.to_owned(), value.to_owned()));
            }
            return None;
        }
        let prerequisites = self.expand(needs, &[]).split_whitespace().map(str::to_owned).collect();
        let recipe = command.strip_prefix(';').map(|command| (number, command.to_owned()));
        self.rules.push(Rule {
            file: file.clone(),
            targets,
            prerequisites,
            recipe: recipe.into_iter().collect(),
        });
        Some(self.rules.len() - 1)
    }

    fn assign(&mut self, left: &str, is_immediate: bool, value: &str) {
        let name = left
            .trim_end_matches(['?', '+', '!', ' '])
            .split_whitespace()
            .last()
            .unwrap_or_default();
        let value = match (left.chars().last(), self.variables.get(name)) {
            (Some('?'), Some(old)) => old.clone(),
            (Some('+'), Some(old)) if self.spend(old.len()) => format!("{old} {value}"),
            (Some('!'), _) => unknown(),
            _ if is_immediate => self.expand(value, &[]).replace('$', "$$"),
            _ => value.to_owned(),
        };
        if left.starts_with("export ") {
            self.exported.push(name.to_owned());
        }
        self.variables.insert(name.to_owned(), value);
    }

    /// The result of a test such as `ifeq (a, b)`. `None` if it is unknown.
    fn holds(&self, test: &str) -> Option<bool> {
        let (keyword, rest) = first_word(test);
        let holds = match keyword {
            "ifdef" | "ifndef" => !self.known_value(&format!("$({rest})"))?.is_empty(),
            _ => {
                let inside = rest.strip_prefix('(')?.strip_suffix(')')?;
                let comma = outside_references(inside, &[','])?;
                self.known_value(&inside[..comma])? == self.known_value(&inside[comma + 1..])?
            }
        };
        Some(if keyword.starts_with("ifn") { !holds } else { holds })
    }

    /// `text` expanded and without its quotes, unless a part of it is unknown.
    fn known_value(&self, text: &str) -> Option<String> {
        let value = Word::new(self.expand(text, &[]));
        Some(value.literal()?.trim().trim_matches(['"', '\'']).to_owned())
    }

    /// Charges one expansion against the limit, and says whether it is still within it.
    fn spend(&self, bytes: usize) -> bool {
        /// Even an empty text takes time.
        const BASE_COST: usize = 16;
        self.expanded.set(self.expanded.get() + bytes + BASE_COST);
        self.expanded.get() <= MAX_EXPANDED_BYTES
    }

    /// `text` with its references filled in. `locals` are variables such as `$@`, which come first.
    pub(super) fn expand(&self, text: &str, locals: &[(String, String)]) -> String {
        self.expand_within(text, locals, MAX_NESTING)
    }

    fn expand_within(&self, mut text: &str, locals: &[(String, String)], room: usize) -> String {
        if room == 0 || !self.spend(text.len()) {
            return unknown();
        }
        let mut done = String::new();
        while let Some((before, after)) = text.split_once('$') {
            done += before;
            let (inside, length) = match after.chars().next() {
                Some('(' | '{') => match outside_references(&after[1..], &[')', '}']) {
                    Some(end) => (&after[1..=end], end + 2),
                    None => return done,
                },
                Some(letter) => (&after[..letter.len_utf8()], letter.len_utf8()),
                None => ("$", 0),
            };
            if inside == "$" {
                done.push('$');
            } else {
                done += &self.reference(inside, locals, room - 1);
            }
            text = &after[length..];
        }
        done + text
    }

    fn variable<'a>(&'a self, name: &str, locals: &'a [(String, String)]) -> Option<&'a String> {
        self.overrides
            .get(name)
            .or_else(|| locals.iter().rfind(|(known, _)| known == name).map(|(_, value)| value))
            .or_else(|| self.variables.get(name))
    }

    /// The value of `$(inside)`. Of the functions, only those that choose a command are worked out.
    fn reference(&self, inside: &str, locals: &[(String, String)], room: usize) -> String {
        let expand = |text: &str| self.expand_within(text, locals, room);
        let (function, mut rest) = first_word(inside);
        if rest.is_empty() {
            let name = expand(inside);
            if let Some(value) = self.variable(&name, locals) {
                return expand(value);
            }
            let is_plain_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            return if is_plain_name && !self.is_incomplete { String::new() } else { unknown() };
        }
        let mut args = Vec::new();
        while let Some(comma) = outside_references(rest, &[',']) {
            args.push(&rest[..comma]);
            rest = &rest[comma + 1..];
        }
        args.push(rest);
        match (function, &args[..]) {
            ("strip", [text]) => expand(text).trim().to_owned(),
            // It ends the run, as `exit` ends a script.
            ("error", _) => "exit 1".into(),
            ("if", [test, then, otherwise @ ..]) => {
                match Word::new(expand(test)).literal().map(str::trim) {
                    Some("") => otherwise.first().map(|text| expand(text)).unwrap_or_default(),
                    Some(_) => expand(then),
                    None => unknown(),
                }
            }
            ("call", [name, values @ ..]) if room > 0 => {
                let mut locals = locals.to_vec();
                for (index, value) in values.iter().enumerate() {
                    locals.push(((index + 1).to_string(), expand(value).replace('$', "$$")));
                }
                self.reference(name.trim(), &locals, room - 1)
            }
            _ => unknown(),
        }
    }
}

fn unknown() -> String {
    Word::unknown().as_str().to_owned()
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once([' ', '\t']).map_or((line, ""), |(word, rest)| (word, rest.trim()))
}

/// The first of `marks` that stands in no brackets.
fn outside_references(text: &str, marks: &[char]) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match c {
            _ if depth == 0 && marks.contains(&c) => return Some(at),
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}
