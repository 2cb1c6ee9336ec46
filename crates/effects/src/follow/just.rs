//! The recipes that `just` would run, with their dependencies and parameters.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_shell::{Args, Caller, Word};

use super::files::Files;
use super::lines::{as_one_script, logical_lines, without_prefixes};
use super::piece::{self, Content, Piece};
use super::shell_script::interpreter;
use crate::facts::Facts;
use crate::line::Step;

const NAMES: &[&str] = &["justfile", "Justfile", ".justfile", "JUSTFILE"];
const RUNS_NOTHING: &str = "-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt \
    --variables --choose --init -e --edit -h --help -V --version";
const MAX_RECIPES: usize = 64;
const MAX_IMPORT_DEPTH: usize = 3;
/// `a := b + b` doubles a value with each line.
const MAX_VALUE_BYTES: usize = 4096;

type Variables = BTreeMap<String, String>;

struct Recipe {
    file: PathBuf,
    name: String,
    /// As written: `name`, `name="default"`, `*rest` or `$exported`.
    parameters: Vec<String>,
    /// As written: `name` or `(name "argument")`.
    dependencies: Vec<String>,
    body: Vec<(usize, String)>,
}

#[derive(Default)]
struct Justfile {
    recipes: Vec<Recipe>,
    aliases: BTreeMap<String, String>,
    variables: Variables,
    overrides: Variables,
    exported: Vec<String>,
}

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    if !step.is("just") {
        return None;
    }
    let (options, mut words) = Args::leading(
        &step.command.args,
        "-f --justfile -d --working-directory --dotenv-path --shell",
    );
    if options.has(RUNS_NOTHING) {
        return None;
    }
    let path = match options.value("-f --justfile") {
        Some(file) => step.path(file)?,
        None => files.nearest(step.facts, &step.path(&Word::new("."))?, NAMES)?.0,
    };
    let mut justfile = Justfile::default();
    while let Some((name, value)) = words.first().and_then(|word| word.as_str().split_once('=')) {
        justfile.overrides.insert(name.into(), value.into());
        words = &words[1..];
    }
    justfile.read(step.facts, files, &path, 0);
    let folder = options.value("-d --working-directory").and_then(|folder| step.path(folder));
    let mut caller = Caller {
        cwd: piece::word(folder.as_deref().or(path.parent())?),
        ..Caller::of(step.command)
    };
    for name in &justfile.exported {
        if let Some(value) = justfile.variables.get(name) {
            caller.env.push((name.clone(), Word::new(value)));
        }
    }
    let mut plan = Plan { justfile: &justfile, caller, seen: BTreeSet::new(), pieces: Vec::new() };
    if words.is_empty() {
        plan.add(justfile.recipes.first()?, &[]);
    }
    // Each recipe takes as many words as it has parameters, and the next word is a recipe again.
    while let Some(recipe) = words.first().and_then(|name| justfile.recipe(name.as_str())) {
        let takes_all = recipe.parameters.last().is_some_and(|last| last.starts_with(['*', '+']));
        let end =
            if takes_all { words.len() } else { words.len().min(1 + recipe.parameters.len()) };
        plan.add(recipe, &words[1..end]);
        words = &words[end..];
    }
    Some(plan.pieces)
}

impl Justfile {
    fn read(&mut self, facts: &dyn Facts, files: &mut Files, path: &Path, depth: usize) {
        let Some(text) = files.read(facts, path) else { return };
        if depth > MAX_IMPORT_DEPTH {
            return;
        }
        // The index of the recipe that indented lines belong to.
        let mut open: Option<usize> = None;
        for (number, line) in logical_lines(&text) {
            if line.starts_with([' ', '\t']) || line.is_empty() {
                if let Some(recipe) = open
                    && !line.trim().is_empty()
                {
                    self.recipes[recipe].body.push((number, line));
                }
                continue;
            }
            open = None;
            let words = words(&line);
            match words[..] {
                ["alias", name, ":", "=", target] => {
                    self.aliases.insert(name.into(), target.into());
                }
                ["import" | "import?", file] => {
                    let file = path.with_file_name(value(&[file], &self.variables));
                    self.read(facts, files, &facts.real(&file), depth + 1);
                }
                ["export", name, ":", "=", ref expression @ ..]
                | [name, ":", "=", ref expression @ ..] => {
                    let given = self.overrides.get(name).cloned();
                    self.variables.insert(
                        name.into(),
                        given.unwrap_or_else(|| value(expression, &self.variables)),
                    );
                    if words[0] == "export" {
                        self.exported.push(name.to_owned());
                    }
                }
                ["set", _, ":", "=", ..] => {}
                [name, ref rest @ ..] => {
                    let Some(colon) = rest.iter().position(|word| *word == ":") else { continue };
                    let owned =
                        |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
                    open = Some(self.recipes.len());
                    self.recipes.push(Recipe {
                        file: path.to_owned(),
                        name: name.trim_start_matches('@').into(),
                        parameters: owned(&rest[..colon]),
                        dependencies: owned(&rest[colon + 1..]),
                        body: Vec::new(),
                    });
                }
                [] => {}
            }
        }
    }

    fn recipe(&self, name: &str) -> Option<&Recipe> {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        self.recipes.iter().find(|recipe| recipe.name == name)
    }
}

struct Plan<'a> {
    justfile: &'a Justfile,
    caller: Caller,
    seen: BTreeSet<String>,
    pieces: Vec<Piece>,
}

impl Plan<'_> {
    fn add(&mut self, recipe: &Recipe, args: &[Word]) {
        if self.seen.len() >= MAX_RECIPES || !self.seen.insert(format!("{} {args:?}", recipe.name))
        {
            return;
        }
        let mut variables = self.justfile.variables.clone();
        let mut caller = Caller { args: args.to_vec(), ..self.caller.clone() };
        for (at, parameter) in recipe.parameters.iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, "''"));
            let count = if name.starts_with(['*', '+']) { args.len() } else { 1 };
            let given: Vec<&str> = args.iter().skip(at).take(count).map(Word::as_str).collect();
            let text =
                if given.is_empty() { value(&[default], &variables) } else { given.join(" ") };
            let bare = name.trim_start_matches(['*', '+', '$']).to_owned();
            if name.contains('$') {
                caller.env.push((bare.clone(), Word::new(&text)));
            }
            variables.insert(bare, text);
        }
        for dependency in &recipe.dependencies {
            let inside = dependency.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            if let [name, given @ ..] = &words(inside.unwrap_or(dependency))[..]
                && let Some(needed) = self.justfile.recipe(name)
            {
                let given: Vec<Word> =
                    given.iter().map(|word| Word::new(value(&[word], &variables))).collect();
                self.add(needed, &given);
            }
        }
        self.add_body(recipe, &variables, caller);
    }

    fn add_body(&mut self, recipe: &Recipe, variables: &Variables, caller: Caller) {
        let indent =
            recipe.body.first().map_or(0, |(_, line)| line.len() - line.trim_start().len());
        let mut body = Vec::new();
        for (number, line) in &recipe.body {
            body.push((*number, interpolated(line.get(indent..).unwrap_or(line), variables)));
        }
        let Some(interpreter) = body.first().and_then(|(_, line)| interpreter(line)) else {
            for (number, line) in &body {
                let command = without_prefixes(line).to_owned();
                self.pieces.push(Piece::shell(&recipe.file, *number, command, caller.clone()));
            }
            return;
        };
        // With a first line such as `#!/bin/bash`, the body is one script.
        let is_shell = interpreter.ends_with("sh");
        if let Some((first_line, text)) = as_one_script(body) {
            let content = if is_shell { Content::Shell(text) } else { Content::Code(text) };
            self.pieces.push(Piece { file: recipe.file.clone(), first_line, content, caller });
        }
    }
}

fn interpolated(line: &str, variables: &Variables) -> String {
    let mut parts = line.split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (expression, after) = part.split_once("}}").unwrap_or(("", part));
        text.extend([&value(&words(expression), variables), after]);
    }
    text
}

/// Strings and variables, joined by `+` or `/`. Anything else is unknown.
fn value(expression: &[&str], variables: &Variables) -> String {
    let text: Option<String> = expression.iter().map(|word| term(word, variables)).collect();
    text.filter(|text| text.len() <= MAX_VALUE_BYTES)
        .unwrap_or_else(|| Word::unknown().as_str().to_owned())
}

/// The text that one word of an expression adds to its value.
fn term(word: &str, variables: &Variables) -> Option<String> {
    match word {
        "+" => Some(String::new()),
        "/" => Some("/".into()),
        _ if word.starts_with(['"', '\'']) => Some(word.get(1..word.len() - 1)?.to_owned()),
        // `env("NAME", "default")` is taken to be its default.
        _ if word.starts_with("env") && word.contains(',') => {
            Some(word.rsplit(',').next()?.trim_matches([' ', ')', '"', '\'']).to_owned())
        }
        name => variables.get(name).cloned(),
    }
}

/// Splits at spaces outside quotes and brackets, up to a comment. `:` is a word of its own.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut depth = 0_usize;
    let mut quote = None;
    let mut start = 0;
    let mut end = line.len();
    for (at, c) in line.char_indices() {
        match c {
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            '"' | '\'' | '`' => quote = Some(c),
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '#' => {
                end = at;
                break;
            }
            ' ' | '\t' | ':' => {
                words.extend([&line[start..at], line[at..=at].trim()]);
                start = at + 1;
            }
            '=' if line[..at].ends_with(':') => {
                words.push("=");
                start = at + 1;
            }
            _ => {}
        }
    }
    words.push(&line[start..end]);
    words.retain(|word| !word.is_empty());
    words
}
