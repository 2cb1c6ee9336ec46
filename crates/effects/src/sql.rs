//! Finds the statements in SQL text that throw data away.

use std::collections::BTreeSet;

use harnesskit_shell::listed;

/// What can be dropped and made again from its definition.
const HOLDS_NO_DATA: &str = "INDEX VIEW MATERIALIZED TRIGGER POLICY FUNCTION PROCEDURE ROUTINE RULE \
    TEMPORARY PUBLICATION";

/// A statement that throws data away.
pub struct Statement {
    /// Its opening keywords.
    pub what: String,
    /// From 1.
    pub line: usize,
    /// The database that it drops, if it is known and no later statement throws anything else away.
    pub database: Option<String>,
}

/// The first such statement.
pub(crate) fn destructive_statement(sql: &str) -> Option<Statement> {
    let code = without_strings_and_comments(sql).to_uppercase();
    let statements = statements(&code);
    // A table that the text itself makes, or replaces by a copy, is not lost.
    let renamed = |(_, words): &(usize, Vec<&'_ str>)| match words[..] {
        ["ALTER", "TABLE", _, "RENAME", "TO", name] => Some(name.to_owned()),
        _ => None,
    };
    let replaced: BTreeSet<String> = statements.iter().filter_map(renamed).collect();
    let mut spare: BTreeSet<&str> = BTreeSet::new();
    let mut found = Vec::new();
    for (line, words) in &statements {
        match words[..] {
            ["CREATE", "TEMP" | "TEMPORARY", "TABLE", ..] => spare.extend(object(&words[3..])),
            ["CREATE", "TABLE" | "DATABASE" | "SCHEMA", name, ..] if name != "IF" => {
                spare.insert(name);
            }
            ["INSERT", .., "FROM", name] if replaced.contains(name) => drop(spare.insert(name)),
            ["DROP" | "DELETE", _, ..] | ["TRUNCATE", ..]
                if sole_object(words).is_some_and(|name| spare.contains(name)) => {}
            _ => found.extend(destructive(words).map(|what| (what, *line, words))),
        }
    }
    let (what, line, words) = found.first()?;
    let database =
        sole_object(words).filter(|_| found.iter().all(|(what, ..)| what == "DROP DATABASE"));
    Some(Statement { what: what.clone(), line: *line, database: database.map(str::to_owned) })
}

/// Whether a statement changes data or its schema, and is not rolled back.
pub(crate) fn changes(sql: &str) -> bool {
    const CHANGES: &str =
        "INSERT UPDATE DELETE MERGE REPLACE UPSERT ALTER CREATE DROP TRUNCATE GRANT REVOKE CALL";
    let code = without_strings_and_comments(sql).to_uppercase();
    let statements = statements(&code);
    let changes = |words: &[&str]| match words {
        ["CREATE", "TEMP" | "TEMPORARY", ..] => false,
        ["WITH", rest @ ..] => rest.iter().any(|word| listed("INSERT UPDATE DELETE", word)),
        ["COPY", _, rest @ ..] => rest.contains(&"FROM") && !rest.contains(&"TO"),
        [first, _, ..] => listed(CHANGES, first),
        _ => false,
    };
    let is_trial = statements.last().is_some_and(|(_, words)| words[0] == "ROLLBACK");
    !is_trial && statements.iter().any(|(_, words)| changes(words))
}

/// Whether every statement is one that only reads.
pub(crate) fn only_queries(sql: &str) -> bool {
    let is_listing =
        |line: &str| ["\\d", "\\l", "\\x", "\\c "].iter().any(|command| line.starts_with(command));
    let code = without_strings_and_comments(sql).to_uppercase();
    let changes = |word: &&str| {
        listed("INSERT UPDATE DELETE INTO SETVAL", word)
            || word.starts_with("PG_TERMINATE")
            || word.starts_with("PG_DROP")
    };
    let is_query = |words: &[&str]| {
        listed("SELECT SHOW EXPLAIN DESCRIBE WITH TABLE USE", words[0])
            && !words.iter().any(changes)
    };
    sql.lines().map(str::trim).all(|line| !line.contains('\\') || is_listing(line))
        && statements(&code).iter().all(|(_, words)| is_query(words))
}

/// The words of each statement, with the line that it starts on.
fn statements(code: &str) -> Vec<(usize, Vec<&str>)> {
    let (mut all, mut line) = (Vec::new(), 1);
    for statement in code.split(';') {
        let words = statement
            .split(|c: char| c.is_whitespace() || "(),=".contains(c))
            .filter(|word| !word.is_empty());
        let words: Vec<&str> =
            words.skip_while(|word| listed("BEGIN DO $$ GO THEN", word)).collect();
        let blank = &statement[..statement.len() - statement.trim_start().len()];
        all.extend((!words.is_empty()).then(|| (line + blank.matches('\n').count(), words)));
        line += statement.matches('\n').count();
    }
    all
}

fn object<'a>(words: &[&'a str]) -> Option<&'a str> {
    words.iter().copied().find(|word| !listed("IF NOT EXISTS", word))
}

/// The one table or database that a DROP, DELETE or TRUNCATE names.
fn sole_object<'a>(words: &[&'a str]) -> Option<&'a str> {
    let is_name =
        |word: &&&str| !listed("TABLE DATABASE SCHEMA FROM IF EXISTS CASCADE WITH FORCE", word);
    match words[1..].iter().filter(is_name).collect::<Vec<_>>()[..] {
        [name] if *name != "NAME" => Some(name),
        _ => None,
    }
}

fn destructive(words: &[&str]) -> Option<String> {
    let after =
        |keyword: &str| words.iter().position(|word| *word == keyword).map(|at| &words[at + 1..]);
    match words {
        ["DROP", what, ..] if listed(HOLDS_NO_DATA, what) => None,
        // Without CASCADE, these are refused while a column uses them.
        ["DROP", "TYPE" | "DOMAIN" | "EXTENSION", ..] if !words.contains(&"CASCADE") => None,
        ["DROP", what, _, ..] => Some(format!("DROP {what}")),
        ["TRUNCATE", _, ..] => Some("TRUNCATE".into()),
        ["ALTER", "TABLE", ..] => {
            let holds_no_data =
                "CONSTRAINT DEFAULT NOT INDEX KEY FOREIGN PRIMARY CHECK IDENTITY EXPRESSION";
            let drops_data = |pair: &[&str]| pair[0] == "DROP" && !listed(holds_no_data, pair[1]);
            words.windows(2).any(drops_data).then(|| "ALTER TABLE … DROP".into())
        }
        ["DELETE", "FROM", ..] | ["WITH", ..] => {
            // In a query that code puts together, what follows the table may be the WHERE.
            let is_complete = !after("DELETE")?.iter().skip(2).any(|word| word.contains('?'));
            let takes_all = after("WHERE")
                .map_or(is_complete && after("LIMIT").is_none(), |test| {
                    matches!(test, ["1"] | ["1", "1"] | ["TRUE"])
                });
            takes_all.then(|| "DELETE without WHERE".into())
        }
        _ => None,
    }
}

/// A client's own commands, such as `\c app` and `.mode csv`, go too, and so do the bodies of
/// functions. The line breaks stay.
fn without_strings_and_comments(sql: &str) -> String {
    let mut code = String::new();
    let mut rest = sql;
    while let Some(first) = rest.chars().next() {
        let starts_line = code.is_empty() || code.ends_with('\n');
        let quote =
            (first == '$').then(|| function_quote(&code, rest)).flatten().unwrap_or_default();
        let (skipped, end, stand_in) = match rest.as_bytes() {
            [b'\'', ..] => (1, "'", " '' "),
            [b'"', ..] => (1, "\"", " NAME "),
            [b'/', b'*', ..] => (2, "*/", " "),
            [b'-', b'-', ..] | [b'\\', ..] => (1, "\n", ""),
            [b'.' | b'#', ..] if starts_line => (1, "\n", ""),
            _ if !quote.is_empty() => (quote.len(), quote, " '' "),
            _ => {
                code.push(first);
                rest = &rest[first.len_utf8()..];
                continue;
            }
        };
        let (inside, after) = rest[skipped..].split_once(end).unwrap_or((&rest[skipped..], ""));
        let is_plain_name = first == '"'
            && !inside.is_empty()
            && inside.chars().all(|c| c.is_alphanumeric() || c == '_');
        // A quoted name keeps a mark, so that it is never taken for a keyword.
        match is_plain_name {
            true => code.extend(["\"", inside, "\""]),
            false => code.push_str(stand_in),
        }
        code.extend(inside.matches('\n').chain(end.matches('\n')));
        rest = after;
    }
    code
}

/// The `$$` or `$tag$` that `rest` starts with, if it opens the body of a function.
fn function_quote<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let length = rest[1..].find(|c: char| !c.is_ascii_alphabetic() && c != '_')?;
    let last_word = before.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    (rest[1 + length..].starts_with('$') && last_word.eq_ignore_ascii_case("as"))
        .then(|| &rest[..length + 2])
}
