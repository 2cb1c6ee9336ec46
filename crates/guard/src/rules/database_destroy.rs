//! Statements and resets that empty a database.

use std::path::{Path, PathBuf};

use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_effects::database;
use harnesskit_effects::facts::UsersPart;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_project::config::Action;
use harnesskit_shell::{Command, Word, listed};

use super::rule::{Basis, Hit, Rule, hit};
use crate::unsaved;

pub(super) const RULE: Rule = Rule {
    id: "database_destroy",
    actions: [Action::Block, Action::Ask, Action::Ask],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "DROP, TRUNCATE, and DELETE without WHERE, given to a database client; their kin in \
        Redis and MongoDB; the resets of frameworks and migration tools.",
    passes: "Such words in strings and comments; dropping what holds no data, such as an index \
        or a view; SQLite in memory or in a temp folder, or made by this turn, and a table that had no rows before this turn; resets under `RAILS_ENV=test` and its kin.",
    instead: "Write a migration or narrow the statement, and let the user run a reset after a backup.",
    catches: &[
        "python3 -c 'import sqlite3; sqlite3.connect(\"app.db\").execute(\"DELETE FROM users\")'",
        "psql app --command='alter table users drop column email'",
        "mysql -e'DELETE FROM users WHERE 1=1'",
        "printf 'TRUNCATE %s;\\n' users | psql app",
        "kubectl exec db-0 -- redis-cli -n 2 flushdb",
        "mongosh --eval 'db.users.deleteMany({ })'",
        "npx prisma db push --force-reset",
        "pnpm exec prisma db push --accept-data-loss",
        "php artisan migrate:fresh --seed",
        "alembic downgrade base",
        "echo y | npx prisma db push",
        "rails runner 'User.delete_all'",
        "PS> 'DROP DATABASE app' | psql -h db.example.com",
    ],
    ignores: &[
        "python3 -c 'import sqlite3; sqlite3.connect(\":memory:\").execute(\"DROP TABLE t\")'",
        "npx prisma db push",
        "psql -c 'ALTER TABLE users ALTER email DROP NOT NULL'",
        "psql -c 'DROP INDEX users_email'",
        "psql -c 'CREATE TEMP TABLE t (a int); DROP TABLE t'",
        "psql -c 'EXPLAIN DELETE FROM users'",
        "sqlite3 :memory: 'DROP TABLE t'",
        "redis-cli GET flushall",
        "mongosh --eval 'db.users.deleteMany({age: 3})'",
        "RAILS_ENV=test rails db:reset",
        "alembic downgrade -1",
    ],
    check,
};

/// Their database is a file.
const FILE_CLIENTS: &str = "sqlite3 sqlite duckdb";

fn check(step: Step) -> Option<Hit<'static>> {
    let command = step.command;
    if step.does(|row| row.resets) {
        if is_for_tests(command) {
            return None;
        }
        return hit("would empty a database, and git holds none of its data");
    }
    if agrees_to_data_loss(step) {
        return hit("would agree to any loss of data that it is asked about");
    }
    if !database::is_client(command) || is_throwaway(step) {
        return None;
    }
    // Redis takes its command from the words, which the table covers, and a key may have any name.
    let words = if step.is(database::REDIS_CLIENTS) { &[] } else { &command.args[..] };
    let mut texts = words.iter().chain(&command.stdin);
    let statement = texts.find_map(|text| database::destructive(command, text.as_str()))?.what;
    if step.is(FILE_CLIENTS)
        && let Some(file) = database_path(step)
    {
        if spares_users_tables(step, &file) {
            return None;
        }
        return hit(format!("would run {statement} on the database {}", step.show(&file)));
    }
    hit(format!("would run {statement} on a database, and git holds none of its data"))
}

fn is_for_tests(command: &Command) -> bool {
    command.args.iter().any(|word| listed("RAILS_ENV=test --env=testing", word.as_str()))
        || command
            .env
            .iter()
            .any(|(name, value)| name.ends_with("_ENV") && listed("test testing", value.as_str()))
}

/// Whether its statements name only tables that had no rows before this turn.
fn spares_users_tables(step: Step, file: &Path) -> bool {
    let Some(UsersPart::Tables(tables)) = step.facts.users_part(file) else { return false };
    if is_changed_earlier(step, file) {
        return false;
    }
    // An earlier command may move rows from one table to another.
    let clients = step.earlier().chain([step]).filter(|client| client.is(FILE_CLIENTS));
    let mut texts =
        clients.flat_map(|client| client.command.args.iter().chain(&client.command.stdin));
    texts.all(|text| {
        let Some(lower) = text.literal().map(str::to_lowercase) else { return false };
        step.path(text).is_some_and(|path| path == file)
            || tables.iter().all(|table| !lower.contains(&table.to_lowercase()))
    })
}

/// Whether an earlier command of the line may put another database there.
fn is_changed_earlier(step: Step, file: &Path) -> bool {
    step.earlier().flat_map(Step::effects).any(|effect| effect.path == file)
}

/// As in `yes | prisma db push`.
fn agrees_to_data_loss(step: Step) -> bool {
    static ASKS_FIRST: &Table =
        &[("prisma", &["db push", "migrate dev !--create-only"]), ("drizzle-kit", &["push*"])];
    let Some(input) = &step.command.stdin else { return false };
    let says_yes = listed("y yes", &input.as_str().trim().to_lowercase())
        || step.sources(input).any(|source| source.is("yes"));
    says_yes && command_pattern::any(ASKS_FIRST, step.command)
}

fn is_throwaway(step: Step) -> bool {
    if !step.is(FILE_CLIENTS) {
        return false;
    }
    let Some(file) = database_file(step).filter(|file| *file != ":memory:") else { return true };
    let Some(path) = step.path(file) else { return false };
    if location::of(step.facts, &path) == Location::Scratch {
        true
    } else if step.facts.kind(&path).is_some() {
        !is_changed_earlier(step, &path) && unsaved::is_scratch(step, &path)
    } else {
        // A script that sets up a database first clears what may be there.
        step.line.is_followed || step.earlier().any(|earlier| creates(earlier, &path))
    }
}

fn database_file(step: Step<'_>) -> Option<&Word> {
    step.command.options("-init -cmd -separator").operands.first().copied()
}

fn database_path(step: Step) -> Option<PathBuf> {
    step.path(database_file(step)?)
}

/// Whether the step would make the database at `path`, where there is none yet.
fn creates(step: Step, path: &Path) -> bool {
    if step.is(FILE_CLIENTS) {
        return database_path(step).is_some_and(|file| file == path);
    }
    step.is("cp") && step.effects().iter().any(|effect| effect.path == path)
}
