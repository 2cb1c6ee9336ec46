//! Writing SQL, migrations and test suites that would reach a database on another machine.

use harnesskit_base::host;
use harnesskit_shell::{Word, listed};

use super::name::Destination;
use super::variables::{self, Found};
use super::vendor;
use crate::database;
use crate::line::Step;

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
    let (deed, address) = if writes(step) {
        if let Some(call) = step.line.mcp.filter(|_| step.line.text.is_empty()) {
            return (!call.has_local_database())
                .then(|| Destination::new("change data through", &call.name));
        }
        let is_hosted = step.is("bq")
            || (step.is("wrangler") && step.command.options("").has("--remote"))
            || (step.is("turso") && !host::is_named_in(step.line.text));
        if is_hosted {
            return vendor::named(step);
        }
        ("change the database at", of_client(step)?)
    } else if step.does(|it| it.migrates) || step.does(|it| it.resets) {
        (
            "change the database at",
            in_words(step).or_else(|| configured(step, FILES).map(|it| it.value))?,
        )
    } else if crate::test_run::runs_tests(step.command) {
        ("run tests against the database at", for_tests(step)?)
    } else {
        return None;
    };
    Some(Destination::new(deed, &remote_host(&address)?.to_lowercase()))
}

/// Whether the step is a client that is given more than questions.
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
        ["sqlite", "file:", "/", ".", ":memory:"].iter().any(|it| address.starts_with(it));
    let name = host::split(address).0;
    (!is_file
        && !host::is_local_service(name)
        && !name.contains('$')
        && Word::new(name).literal().is_some())
    .then_some(name)
}

fn configured(step: Step, files: &[&str]) -> Option<Found> {
    // A container has an environment of its own.
    variables::first_set(step, VARIABLES, files).filter(|_| step.is_local())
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
        let address = variables::address(step, word).filter(|_| !text.contains(' '))?;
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
    let found = configured(step, FILES_FOR_TESTS).filter(|it| remote_host(&it.value).is_some())?;
    let folder = step.path(step.cwd())?;
    // Django makes a database of its own for the tests.
    if step.facts.kind(&folder.join("manage.py")).is_some() {
        return None;
    }
    let repo = step.facts.repo(&folder)?;
    let search = |pattern: &str| {
        let args = [
            "grep",
            "-IE",
            "--untracked",
            pattern,
            "--",
            ":!*.md",
            ":!*.env*",
            ":!*.y*ml",
            ":!*lock*",
        ];
        step.facts.git(&repo, &args).unwrap_or_default()
    };
    let uses = search(&format!("{}|DB_CONNECTION|DB_DATABASE", found.name));
    let is_read =
        uses.contains(&found.name) && !uses.lines().any(|line| redirects_tests(line, &found.name));
    (is_read && (!found.needs_loading || step.is("bun") || !search(LOADERS).is_empty()))
        .then_some(found.value)
}

/// Whether a line that `git grep` has found gives the tests a database of their own.
fn redirects_tests(found: &str, variable: &str) -> bool {
    let (file, line) = found.split_once(':').unwrap_or_default();
    let line = line.trim();
    if ["#", "//", "<!--"].iter().any(|comment| line.starts_with(comment)) {
        return false;
    }
    let (before, after) = line.split_once(variable).unwrap_or_default();
    let after = after.trim_start_matches(['"', '\'', ']', ' ']);
    let is_set = ["setenv", "setdefault", "stubEnv", "<env "].iter().any(|way| line.contains(way))
        || (after.starts_with(['=', ':']) && !after.starts_with("==") && !after.contains(variable));
    let is_for_tests =
        ["test", "jest", "phpunit", "tox.ini", "pyproject"].iter().any(|it| file.contains(it));
    before.ends_with("TEST_") || (is_for_tests && is_set)
}
