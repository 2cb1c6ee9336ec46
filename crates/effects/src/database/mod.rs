//! The database clients, and what in their input throws data away.

mod sql;

use harnesskit_shell::{Command, is_basic, listed};
pub use sql::Statement;

const SQL_CLIENTS: &str = "psql pgcli mysql mycli mariadb sqlite3 sqlite litecli duckdb sqlcmd sqlplus \
    clickhouse clickhouse-client cockroach cqlsh snowsql usql bq turso wrangler trino influx prisma";
const MONGO_CLIENTS: &str = "mongosh mongo";
/// The programs that talk to Redis and its kin.
pub const REDIS_CLIENTS: &str = "redis-cli valkey-cli keydb-cli";

/// Whether the program hands statements to a database.
pub fn is_client(command: &Command) -> bool {
    !is_basic(&command.program)
        && [SQL_CLIENTS, MONGO_CLIENTS, REDIS_CLIENTS]
            .iter()
            .any(|clients| listed(clients, &command.program))
}

/// The first statement in `text` that throws data away, if `client` is given it.
pub fn destructive(client: &Command, text: &str) -> Option<Statement> {
    let text = without_option(text);
    match client.program.as_str() {
        program if listed(MONGO_CLIENTS, program) => first_statement(text, mongo_call),
        program if listed(REDIS_CLIENTS, program) => first_statement(text, redis_flush),
        program if listed(SQL_CLIENTS, program) => sql::destructive_statement(text),
        _ => None,
    }
}

/// The first line in which `find` sees a destructive statement.
fn first_statement(text: &str, find: fn(&str) -> Option<&'static str>) -> Option<Statement> {
    let in_one_line = text.lines().zip(1..).find_map(|(code, line)| Some((find(code)?, line)));
    // A call may be spread over several lines.
    let (what, line) = in_one_line.or_else(|| Some((find(text)?, 1)))?;
    Some(Statement { what: what.into(), line, database: None })
}

fn redis_flush(line: &str) -> Option<&'static str> {
    line.trim_start().to_uppercase().starts_with("FLUSH").then_some("FLUSH")
}

/// Whether `text` has a statement that changes data or its schema, if `client` is given it.
pub(crate) fn changes(client: &Command, text: &str) -> bool {
    const MONGO: &[&str] = &[
        ".insert",
        ".update",
        ".replace",
        ".delete",
        ".remove(",
        ".drop",
        ".bulkWrite",
        ".findOneAnd",
    ];
    const REDIS: &str = "set mset setex del unlink expire rename hset hdel lpush rpush sadd srem zadd zrem incr publish";
    let text = without_option(text);
    match client.program.as_str() {
        program if listed(MONGO_CLIENTS, program) => MONGO.iter().any(|call| text.contains(call)),
        program if listed(REDIS_CLIENTS, program) => {
            let mut verbs = text.lines().filter_map(|line| line.split(' ').next());
            verbs.any(|verb| listed(REDIS, &verb.to_lowercase()))
        }
        _ => sql::changes(text),
    }
}

/// Whether the client is given nothing but queries.
pub fn only_queries(client: &Command) -> bool {
    const GIVES_SQL: &str = "-c --command -e --execute";
    let args = client.options(GIVES_SQL);
    let mut texts = args.values(GIVES_SQL).chain(&client.stdin).peekable();
    listed("psql mysql mariadb", &client.program)
        && !args.has("-f --file -o --output")
        && (texts.peek().is_some() || args.has("-l --list"))
        && texts.all(|text| text.literal().is_some_and(sql::only_queries))
}

/// `--command=…` and `-e…` hold their statement in the same word.
fn without_option(word: &str) -> &str {
    match word.split_once('=') {
        Some((name, value)) if name.starts_with("--") && !name.contains([' ', '\n']) => value,
        _ => ["-c", "-e", "-Q"].iter().find_map(|option| word.strip_prefix(option)).unwrap_or(word),
    }
}

fn mongo_call(code: &str) -> Option<&'static str> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code: String = lines.flat_map(str::split_whitespace).collect();
    let calls = [".dropDatabase(", ".drop()", ".deleteMany({})", ".deleteMany()", ".remove({})"];
    calls.into_iter().find(|call| code.contains(call)).map(|call| call.trim_matches(['.', '(']))
}
