//! Files of statements that are handed to a database client.

use std::path::PathBuf;

use harnesskit_shell::{Caller, Word};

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
    database::is_client(step.command).then_some(())?;
    let piece = |file: PathBuf| {
        let text = files.read(step.facts, &file)?;
        let first_line = database::destructive(step.command, &text).map_or(1, |found| found.line);
        let mut command = Box::new(step.command.clone());
        // Only the file is new. The rest has been judged, and must not be followed again.
        let is_spent = |word: &Word| {
            included(word.as_str()).next().is_some()
                || database::destructive(step.command, word.as_str()).is_some()
        };
        command.args.retain(|word| !is_spent(word));
        command.stdin = Some(Word::new(&*text));
        (command.follows, command.condition, command.run_by) = (None, None, None);
        (command.origin, command.redirects) = (Default::default(), Vec::new());
        Some(Piece {
            file,
            first_line,
            content: Content::Command(command),
            caller: Caller::default(),
        })
    };
    Some(named_files(step).into_iter().filter_map(piece).collect())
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
        let is_script = |word: &&Word| step.is("mongosh mongo") && word.as_str().ends_with(".js");
        names.extend(command.args.iter().filter(is_script).cloned());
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
