//! The database clients, and what in their input throws data away.

use harnesskit_shell::{Command, is_basic, listed};

use super::sql;
pub use super::sql::Statement;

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
    let find: fn(&str) -> Option<&'static str> = match client.program.as_str() {
        program if listed(MONGO_CLIENTS, program) => mongo_call,
        program if listed(REDIS_CLIENTS, program) => {
            |line| line.trim_start().to_uppercase().starts_with("FLUSH").then_some("FLUSH")
        }
        program => {
            return listed(SQL_CLIENTS, program).then(|| sql::destructive_statement(text))?;
        }
    };
    let statement = |(text, line): (&str, usize)| {
        Some(Statement { what: find(text)?.into(), line, database: None })
    };
    // A call may be spread over several lines.
    text.lines().zip(1..).chain([(text, 1)]).find_map(statement)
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
            let verb = |line: &str| line.split(' ').next().unwrap_or_default().to_lowercase();
            text.lines().any(|line| listed(REDIS, &verb(line)))
        }
        _ => sql::changes(text),
    }
}

/// Whether all that the client is given are questions.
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
