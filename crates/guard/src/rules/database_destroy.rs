use std::path::Path;

use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_effects::database;
use harnesskit_effects::facts::UsersPart;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_project::config::Action;
use harnesskit_shell::{Word, listed};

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
    if step.does(|it| it.resets) {
        let for_tests = |(name, value): &(String, Word)| {
            name.ends_with("_ENV") && listed("test testing", value.as_str())
        };
        let names_tests =
            command.args.iter().any(|word| listed("RAILS_ENV=test --env=testing", word.as_str()));
        (!names_tests && !command.env.iter().any(for_tests)).then_some(())?;
        return hit("would empty a database, and git holds none of its data");
    }
    if agrees_to_data_loss(step) {
        return hit("would agree to any loss of data that it is asked about");
    }
    (database::is_client(command) && !is_throwaway(step)).then_some(())?;
    // Redis takes its command from the words, which the table covers, and a key may have any name.
    let words = if step.is(database::REDIS_CLIENTS) { &[] } else { &command.args[..] };
    let mut texts = words.iter().chain(&command.stdin);
    let statement = texts.find_map(|text| database::destructive(command, text.as_str()))?.what;
    let file = database_file(step).filter(|_| step.is(FILE_CLIENTS)).and_then(|it| step.path(it));
    match file {
        Some(file) if spares_users_tables(step, &file) => None,
        Some(file) => hit(format!("would run {statement} on the database {}", step.show(&file))),
        None => hit(format!("would run {statement} on a database, and git holds none of its data")),
    }
}

/// Whether its statements name only tables that had no rows before this turn.
fn spares_users_tables(step: Step, file: &Path) -> bool {
    let Some(UsersPart::Tables(tables)) = step.facts.users_part(file) else { return false };
    // An earlier command may move rows from one table to another.
    let clients = step.earlier().chain([step]).filter(|it| it.is(FILE_CLIENTS));
    let is_replaced = |earlier: Step| earlier.effects().iter().any(|it| it.path == file);
    let is_harmless = |text: &Word| {
        let lower = text.as_str().to_lowercase();
        text.literal().is_some()
            && (step.path(text).is_some_and(|path| path == file)
                || tables.iter().all(|table| !lower.contains(&table.to_lowercase())))
    };
    let mut texts = clients.flat_map(|it| it.command.args.iter().chain(&it.command.stdin));
    !step.earlier().any(is_replaced) && texts.all(is_harmless)
}

/// As in `yes | prisma db push`.
fn agrees_to_data_loss(step: Step) -> bool {
    static ASKS_FIRST: &Table =
        &[("prisma", &["db push", "migrate dev !--create-only"]), ("drizzle-kit", &["push*"])];
    let says_yes = |input: &Word| {
        listed("y yes", &input.as_str().trim().to_lowercase())
            || step.sources(input).any(|source| source.is("yes"))
    };
    step.command.stdin.as_ref().is_some_and(says_yes)
        && command_pattern::any(ASKS_FIRST, step.command)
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
        let is_replaced = |earlier: Step| earlier.effects().iter().any(|it| it.path == path);
        !step.earlier().any(is_replaced) && unsaved::is_scratch(step, &path)
    } else {
        // A script that sets up a database first clears what may be there.
        step.line.is_followed || step.earlier().any(|earlier| creates(earlier, &path))
    }
}

fn database_file(step: Step<'_>) -> Option<&Word> {
    step.command.options("-init -cmd -separator").operands.first().copied()
}

/// Whether the step would make the database at `path`, where there is none yet.
fn creates(step: Step, path: &Path) -> bool {
    if step.is(FILE_CLIENTS) {
        return database_file(step).and_then(|file| step.path(file)).is_some_and(|it| it == path);
    }
    step.is("cp") && step.effects().iter().any(|effect| effect.path == path)
}
