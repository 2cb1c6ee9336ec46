//! Calls that reach a database or an HTTP API.

use super::tokens::Token::{self, Mark, Name, Text};
use super::tokens::owner;
use super::variables::Variables;
use crate::listed;

/// They hand their first argument to a database as SQL.
const QUERIES: &str = "execute executescript executemany exec_driver_sql exec_query exec query run \
    prepare raw unsafe sql command executeRaw executeRawUnsafe queryRawUnsafe execAsync statement";
/// They drop every table, or the whole database.
const DROPS: &str = "drop_all dropAllTables dropDatabase drop_database drop_collection drop_tables";
const HTTP_CLIENTS: &str = "requests httpx axios got ky superagent HTTParty Faraday RestClient";
/// Code that names one of these has a database of its own, which ends with the run.
const THROWAWAY: &[&str] = &[
    ":memory:",
    "sqlite://\"",
    "sqlite://'",
    "mongodb-memory-server",
    "mongomock",
    "fakeredis",
    "pg-mem",
    "testcontainers",
];

/// What the code has connected to so far.
pub(super) struct Services {
    uses_sqlite: bool,
    is_throwaway: bool,
    /// The SQLite file that it has opened, as a shell word.
    file: Option<String>,
}

impl Services {
    pub(super) fn new(code: &str) -> Self {
        Self {
            uses_sqlite: code.contains("sqlite") || code.contains("duckdb"),
            is_throwaway: THROWAWAY.iter().any(|sign| code.contains(sign)),
            file: None,
        }
    }

    /// The shell command for a call of `name`, if it is one of these.
    pub(super) fn call(
        &mut self,
        variables: &Variables,
        name: &str,
        before: &[Token],
        args: &[&[Token]],
    ) -> Option<String> {
        if self.uses_sqlite && matches!(name, "connect" | "Database" | "DatabaseSync") {
            let file = args.first().and_then(|file| variables.path(file));
            self.file = Some(file.unwrap_or(":memory:".into()));
            return None;
        }
        if let Some(method) = changing_method(name, before, args) {
            // `request` takes the method first.
            let url = args.get(if name == "request" { 1 } else { 0 })?;
            return Some(format!("curl -X {method} {}", variables.text(url, "\"$(_)\"")?));
        }
        let sql = match empties(name, before, args) {
            Some(sql) => format!("'{sql}'"),
            // `?` is what SQL itself has for a part that comes later.
            None if listed(QUERIES, name) => variables.text(args.first()?, "'?'")?,
            None if listed("flushall flushdb flushAll flushDb", name) && !self.is_throwaway => {
                return Some(format!("redis-cli {name}"));
            }
            None => return None,
        };
        match &self.file {
            Some(file) => Some(format!("sqlite3 {file} {sql}")),
            None => (!self.is_throwaway).then(|| format!("psql -c {sql}")),
        }
    }
}

/// The method of a call that sends an HTTP request, unless it only reads.
fn changing_method(name: &str, before: &[Token], args: &[&[Token]]) -> Option<&'static str> {
    match name {
        "fetch" | "Request" => args.iter().skip(1).find_map(|arg| method_in_options(arg)),
        _ if !listed(HTTP_CLIENTS, owner(before)) => None,
        "request" => args.first()?.iter().find_map(method_in_string),
        _ => method_named(name),
    }
}

fn method_named(name: &str) -> Option<&'static str> {
    ["DELETE", "POST", "PUT", "PATCH"].into_iter().find(|method| method.eq_ignore_ascii_case(name))
}

fn method_in_string(token: &Token) -> Option<&'static str> {
    match token {
        Text(text) => method_named(text),
        _ => None,
    }
}

/// As in `{ method: "POST" }` or `method="POST"`.
fn method_in_options(options: &[Token]) -> Option<&'static str> {
    options.windows(3).find_map(|setting| match setting {
        [Name("method") | Text("method"), _, value] => method_in_string(value),
        _ => None,
    })
}

/// The SQL that a framework's call amounts to, if it drops or empties tables.
fn empties(name: &str, before: &[Token], args: &[&[Token]]) -> Option<&'static str> {
    const DROP: &str = "DROP TABLE every_table";
    const DELETE: &str = "DELETE FROM the_table";
    /// Django's `Model.objects.all().`
    const ALL_OBJECTS: &[Token] =
        &[Name("objects"), Mark(b'.'), Name("all"), Mark(b'('), Mark(b')'), Mark(b'.')];
    let is_unfiltered = matches!(args, [] | [[Mark(b'{'), Mark(b'}')]]);
    let on_model = match before {
        [.., Name(model), Mark(b'.')] | [.., Name(model), Mark(b':'), Mark(b':')] => {
            model.starts_with(char::is_uppercase)
        }
        _ => false,
    };
    match name {
        "sync" if is_set(args, "force") => Some(DROP),
        "synchronize" if matches!(args, [[Name("true")]]) => Some(DROP),
        "deleteMany" | "delete_many" if is_unfiltered => Some(DELETE),
        "delete_all" | "destroy_all" | "truncate" if on_model && is_unfiltered => Some(DELETE),
        "destroy" if is_set(args, "truncate") => Some(DELETE),
        "delete" if before.ends_with(ALL_OBJECTS) => Some(DELETE),
        _ if listed(DROPS, name) && before.ends_with(&[Mark(b'.')]) => Some(DROP),
        _ => None,
    }
}

/// Whether the arguments hold `option: true`.
fn is_set(args: &[&[Token]], option: &str) -> bool {
    let setting = [Name(option), Mark(b':'), Name("true")];
    args.iter().any(|arg| arg.windows(3).any(|three| three == setting))
}
