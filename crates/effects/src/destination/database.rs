//! Writing SQL, migrations and test suites that would reach a database on another machine.

use harnesskit_base::git::Repo;
use harnesskit_base::host;
use harnesskit_shell::{Word, listed};

use super::name::Destination;
use super::variables::{self, Found};
use super::vendor;
use crate::line::Step;
use crate::{database, test_run};

/// The variables that name an application's database, the most telling first.
const VARIABLES: &[&str] = &[
    "DATABASE_URL",
    "DATABASE_URI",
    "DB_URL",
    "SQLALCHEMY_DATABASE_URI",
    "POSTGRES_PRISMA_URL",
    "POSTGRES_URL",
    "MYSQL_URL",
    "MONGODB_URI",
    "MONGO_URI",
    "MONGO_URL",
    "TURSO_DATABASE_URL",
    "DB_HOST",
    "DATABASE_HOST",
    "POSTGRES_HOST",
    "MYSQL_HOST",
    "PGHOST",
];
const FILES: &[&str] = &[".env", ".env.local"];
const FILES_FOR_TESTS: &[&str] =
    &[".env.test.local", ".env.test", ".env.testing", ".env", ".env.local"];
const SCHEMES: &str =
    "postgres postgresql mysql mariadb mongodb redis rediss sqlserver mssql clickhouse libsql";
const HOST_OPTIONS: &str = "-h --host -S";
/// They put a whole dump into a database.
const RESTORERS: &str = "mongorestore mongoimport mysqlimport";
/// A project that has one of these words loads its env file by itself.
const LOADERS: &str = "dotenv|env_file|loadEnv|decouple|@prisma/client|next/jest|laravel/framework";

pub(super) fn of(step: Step) -> Option<Destination> {
    if writes(step) {
        written_by_client(step)
    } else if step.does(|row| row.migrates) || step.does(|row| row.resets) {
        let address = in_words(step).or_else(|| Some(configured(step, FILES)?.value))?;
        at_address("change the database at", &address)
    } else if test_run::runs_tests(step.command) {
        at_address("run tests against the database at", &for_tests(step)?)
    } else {
        None
    }
}

fn written_by_client(step: Step) -> Option<Destination> {
    // With no text, the step stands for an MCP tool's SQL and not for a command that the tool runs.
    if let Some(call) = step.line.mcp
        && step.line.text.is_empty()
    {
        return (!call.has_local_database())
            .then(|| Destination::new("change data through", &call.name));
    }
    let is_hosted = step.is("bq")
        || (step.is("wrangler") && step.command.options("").has("--remote"))
        || (step.is("turso") && !host::is_named_in(step.line.text));
    if is_hosted {
        return vendor::named(step);
    }
    at_address("change the database at", &of_client(step)?)
}

fn at_address(change: &'static str, address: &str) -> Option<Destination> {
    Some(Destination::new(change, &remote_host(address)?.to_lowercase()))
}

/// Whether the step is a client that is given more than queries.
pub(super) fn writes(step: Step) -> bool {
    if step.is(RESTORERS)
        || (step.is("pg_restore") && step.command.options("-d --dbname").has("-d --dbname"))
    {
        return true;
    }
    if !database::is_client(step.command) {
        return false;
    }
    let args = step.command.options("-f --file -i");
    let read = |file: &Word| step.facts.read(&step.path(file)?);
    let piped = step.piped_files().into_iter().filter_map(|file| step.facts.read(&file));
    let mut files = args.values("-f --file -i").filter_map(read).chain(piped);
    let mut texts = step.command.args.iter().chain(&step.command.stdin);
    texts.any(|text| database::changes(step.command, text.as_str()))
        || files.any(|text| database::changes(step.command, &text))
}

fn remote_host(address: &str) -> Option<&str> {
    let is_file =
        ["sqlite", "file:", "/", ".", ":memory:"].iter().any(|start| address.starts_with(start));
    let name = host::split(address).0;
    (!is_file
        && !host::is_local_service(name)
        && !name.contains('$')
        && Word::new(name).literal().is_some())
    .then_some(name)
}

fn configured(step: Step, files: &[&str]) -> Option<Found> {
    // A container has an environment of its own.
    if !step.is_local() {
        return None;
    }
    variables::first_set(step, VARIABLES, files)
}

/// The address among the step's words.
fn in_words(step: Step) -> Option<String> {
    if let Some(given) = step.command.options(HOST_OPTIONS).value(HOST_OPTIONS) {
        return variables::address(step, given);
    }
    step.command.args.iter().find_map(|word| {
        let text = word.as_str();
        if let Some(name) = text.split(' ').find_map(|part| part.strip_prefix("host=")) {
            return Some(name.to_owned());
        }
        if text.contains(' ') {
            return None;
        }
        let address = variables::address(step, word)?;
        let scheme = address.split_once("://")?.0.rsplit(['=', ':']).next()?;
        listed(SCHEMES, scheme.split('+').next()?).then_some(address)
    })
}

fn of_client(step: Step) -> Option<String> {
    if step.is("sqlite3 sqlite litecli duckdb") {
        return None;
    }
    if step.command.in_code.is_some() {
        return configured(step, FILES).map(|found| found.value);
    }
    let own = if step.is("psql pg_restore pgcli") { "PGHOST" } else { "MYSQL_HOST" };
    in_words(step).or_else(|| Some(variables::first_set(step, &[own], &[])?.value))
}

/// The database that the tests would use, if the code reads its variable and no test set-up names another.
fn for_tests(step: Step) -> Option<String> {
    let found =
        configured(step, FILES_FOR_TESTS).filter(|found| remote_host(&found.value).is_some())?;
    let folder = step.path(step.cwd())?;
    // Django makes a database of its own for the tests.
    if step.facts.kind(&folder.join("manage.py")).is_some() {
        return None;
    }
    let repo = step.facts.repo(&folder)?;
    let uses = grep_code(step, &repo, &format!("{}|DB_CONNECTION|DB_DATABASE", found.name));
    let is_read =
        uses.contains(&found.name) && !uses.lines().any(|line| redirects_tests(line, &found.name));
    (is_read
        && (!found.needs_loading || step.is("bun") || !grep_code(step, &repo, LOADERS).is_empty()))
    .then_some(found.value)
}

/// The lines of the project's code that match a regular expression, each as `file:line`.
fn grep_code(step: Step, repo: &Repo, pattern: &str) -> String {
    let args =
        ["grep", "-IE", "--untracked", pattern, "--", ":!*.md", ":!*.env*", ":!*.y*ml", ":!*lock*"];
    // Git also fails where nothing matches.
    step.facts.git(repo, &args).unwrap_or_default()
}

/// Whether a line that `git grep` has found gives the tests a database of their own.
fn redirects_tests(found: &str, variable: &str) -> bool {
    let Some((file, line)) = found.split_once(':') else { return false };
    let line = line.trim();
    if ["#", "//", "<!--"].iter().any(|comment| line.starts_with(comment)) {
        return false;
    }
    // The line may be about `DB_CONNECTION` or `DB_DATABASE` instead.
    let (before, after) = line.split_once(variable).unwrap_or(("", ""));
    let after = after.trim_start_matches(['"', '\'', ']', ' ']);
    let is_set = ["setenv", "setdefault", "stubEnv", "<env "].iter().any(|way| line.contains(way))
        || (after.starts_with(['=', ':']) && !after.starts_with("==") && !after.contains(variable));
    let is_for_tests =
        ["test", "jest", "phpunit", "tox.ini", "pyproject"].iter().any(|sign| file.contains(sign));
    before.ends_with("TEST_") || (is_for_tests && is_set)
}
