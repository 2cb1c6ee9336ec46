//! Files of statements that are handed to a database client.

use std::path::PathBuf;

use harnesskit_shell::{Caller, Command, Word};

use super::files::Files;
use super::piece::{Content, Piece};
use crate::database;
use crate::line::Step;

/// Clients, and their options that name a file to run.
const FILE_OPTIONS: &[(&str, &str)] = &[
    ("psql cockroach cqlsh usql trino wrangler prisma mongosh", "-f --file"),
    ("snowsql", "-f --filename"),
    ("sqlcmd", "-i"),
    ("sqlite3 sqlite duckdb", "-init -f"),
    ("clickhouse clickhouse-client", "--queries-file"),
];
/// The clients' own commands that run a file.
const INCLUDES: &[&str] =
    &["\\i ", "\\ir ", "\\include ", ".read ", "source ", "SOURCE ", "\\. ", "@"];

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    if !database::is_client(step.command) {
        return None;
    }
    let mut pieces = Vec::new();
    for file in named_files(step) {
        let Some(text) = files.read(step.facts, &file) else { continue };
        let first_line = database::destructive(step.command, &text).map_or(1, |found| found.line);
        let content = Content::Command(Box::new(with_input(step.command, &text)));
        pieces.push(Piece { file, first_line, content, caller: Caller::default() });
    }
    Some(pieces)
}

/// The client's command by itself, with `text` as its input.
fn with_input(client: &Command, text: &str) -> Command {
    let mut command = client.clone();
    // Only the text is new. The rest has been judged, and must not be followed again.
    command.args.retain(|word| {
        included(word.as_str()).next().is_none()
            && database::destructive(client, word.as_str()).is_none()
    });
    command.stdin = Some(Word::new(text));
    command.follows = None;
    command.condition = None;
    command.run_by = None;
    command.origin = Default::default();
    command.redirects.clear();
    command
}

fn named_files(step: Step) -> Vec<PathBuf> {
    let command = step.command;
    let texts = command.args.iter().chain(&command.stdin);
    let mut names: Vec<Word> =
        texts.flat_map(|text| included(text.as_str())).map(Word::new).collect();
    // A piece of our own has no text, and its options name the file that it came from.
    if !step.line.text.is_empty() {
        if let Some((_, options)) = FILE_OPTIONS.iter().find(|(clients, _)| step.is(clients)) {
            names.extend(command.options(options).values(options).cloned());
        }
        if step.is("mongosh mongo") {
            names
                .extend(command.args.iter().filter(|word| word.as_str().ends_with(".js")).cloned());
        }
    }
    let mut paths = step.existing(&names);
    paths.extend(step.piped_files());
    paths.dedup();
    paths
}

fn included(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let file = INCLUDES.iter().find_map(|command| line.trim_start().strip_prefix(command))?;
        Some(file.trim().trim_end_matches(';').trim_matches(['\'', '"']))
    })
}
