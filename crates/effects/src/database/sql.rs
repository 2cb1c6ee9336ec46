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
pub(super) fn destructive_statement(sql: &str) -> Option<Statement> {
    let code = without_strings_and_comments(sql).to_uppercase();
    let statements = statements(&code);
    // A table that the text itself makes, or replaces by a copy, is not lost.
    let replaced: BTreeSet<&str> =
        statements.iter().filter_map(|(_, words)| renamed_to(words)).collect();
    let mut expendable: BTreeSet<&str> = BTreeSet::new();
    let mut first: Option<Statement> = None;
    let mut only_drops_databases = true;
    for (line, words) in &statements {
        match words[..] {
            ["CREATE", "TEMP" | "TEMPORARY", "TABLE", ..] => expendable.extend(object(&words[3..])),
            ["CREATE", "TABLE" | "DATABASE" | "SCHEMA", name, ..] if name != "IF" => {
                expendable.insert(name);
            }
            ["INSERT", .., "FROM", name] if replaced.contains(name) => {
                expendable.insert(name);
            }
            ["DROP" | "DELETE", _, ..] | ["TRUNCATE", ..]
                if sole_object(words).is_some_and(|name| expendable.contains(name)) => {}
            _ => {
                let Some(what) = destructive(words) else { continue };
                only_drops_databases &= what == "DROP DATABASE";
                if first.is_none() {
                    let database = sole_object(words).map(str::to_owned);
                    first = Some(Statement { what, line: *line, database });
                }
            }
        }
    }
    let mut first = first?;
    if !only_drops_databases {
        first.database = None;
    }
    Some(first)
}

/// The new name that a statement gives to a table.
fn renamed_to<'a>(words: &[&'a str]) -> Option<&'a str> {
    match words {
        ["ALTER", "TABLE", _, "RENAME", "TO", name] => Some(name),
        _ => None,
    }
}

/// Whether a statement changes data or its schema, and is not rolled back.
pub(super) fn changes(sql: &str) -> bool {
    let code = without_strings_and_comments(sql).to_uppercase();
    let statements = statements(&code);
    let is_trial = statements.last().is_some_and(|(_, words)| words[0] == "ROLLBACK");
    !is_trial && statements.iter().any(|(_, words)| is_change(words))
}

fn is_change(words: &[&str]) -> bool {
    const CHANGES: &str =
        "INSERT UPDATE DELETE MERGE REPLACE UPSERT ALTER CREATE DROP TRUNCATE GRANT REVOKE CALL";
    match words {
        ["CREATE", "TEMP" | "TEMPORARY", ..] => false,
        ["WITH", rest @ ..] => rest.iter().any(|word| listed("INSERT UPDATE DELETE", word)),
        ["COPY", _, rest @ ..] => rest.contains(&"FROM") && !rest.contains(&"TO"),
        [first, _, ..] => listed(CHANGES, first),
        _ => false,
    }
}

/// Whether every statement is one that only reads.
pub(super) fn only_queries(sql: &str) -> bool {
    let code = without_strings_and_comments(sql).to_uppercase();
    sql.lines().map(str::trim).all(|line| !line.contains('\\') || is_harmless_meta_command(line))
        && statements(&code).iter().all(|(_, words)| is_query(words))
}

/// One of psql's own commands that lists things, sets the display or connects.
fn is_harmless_meta_command(line: &str) -> bool {
    ["\\d", "\\l", "\\x", "\\c "].iter().any(|command| line.starts_with(command))
}

fn is_query(words: &[&str]) -> bool {
    listed("SELECT SHOW EXPLAIN DESCRIBE WITH TABLE USE", words[0])
        && !words.iter().any(|word| {
            listed("INSERT UPDATE DELETE INTO SETVAL", word)
                || word.starts_with("PG_TERMINATE")
                || word.starts_with("PG_DROP")
        })
}

/// The words of each statement, with the line that it starts on.
fn statements(code: &str) -> Vec<(usize, Vec<&str>)> {
    let mut all = Vec::new();
    let mut line = 1;
    for statement in code.split(';') {
        let words = statement
            .split(|c: char| c.is_whitespace() || "(),=".contains(c))
            .filter(|word| !word.is_empty());
        let words: Vec<&str> =
            words.skip_while(|word| listed("BEGIN DO $$ GO THEN", word)).collect();
        let blank = &statement[..statement.len() - statement.trim_start().len()];
        if !words.is_empty() {
            all.push((line + blank.matches('\n').count(), words));
        }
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
            deletes_all_rows(words).then(|| "DELETE without WHERE".into())
        }
        _ => None,
    }
}

fn deletes_all_rows(words: &[&str]) -> bool {
    let Some(deletion) = words_after(words, "DELETE") else { return false };
    if let Some(condition) = words_after(words, "WHERE") {
        return matches!(condition, ["1"] | ["1", "1"] | ["TRUE"]);
    }
    // In a query that code puts together, what follows the table may be the WHERE.
    let is_complete = !deletion.iter().skip(2).any(|word| word.contains('?'));
    is_complete && !words.contains(&"LIMIT")
}

fn words_after<'a>(words: &'a [&'a str], keyword: &str) -> Option<&'a [&'a str]> {
    words.iter().position(|word| *word == keyword).map(|at| &words[at + 1..])
}

/// A string, a quoted name or a comment, which is left out of the code.
struct Skipped<'a> {
    /// The bytes that open it.
    opener_len: usize,
    closer: &'a str,
    /// What the code has in its place.
    stand_in: &'static str,
}

impl<'a> Skipped<'a> {
    /// The one that `rest` starts with, if any. `before` is the code so far.
    fn at(before: &str, rest: &'a str) -> Option<Self> {
        let starts_line = before.is_empty() || before.ends_with('\n');
        let to_line_end = Self { opener_len: 1, closer: "\n", stand_in: "" };
        Some(match rest.as_bytes() {
            [b'\'', ..] => Self { opener_len: 1, closer: "'", stand_in: " '' " },
            [b'"', ..] => Self { opener_len: 1, closer: "\"", stand_in: " NAME " },
            [b'/', b'*', ..] => Self { opener_len: 2, closer: "*/", stand_in: " " },
            [b'-', b'-', ..] | [b'\\', ..] => to_line_end,
            [b'.' | b'#', ..] if starts_line => to_line_end,
            [b'$', ..] => {
                let quote = function_quote(before, rest)?;
                Self { opener_len: quote.len(), closer: quote, stand_in: " '' " }
            }
            _ => return None,
        })
    }
}

/// A client's own commands, such as `\c app` and `.mode csv`, go too, and so do the bodies of
/// functions. The line breaks stay.
fn without_strings_and_comments(sql: &str) -> String {
    let mut code = String::new();
    let mut rest = sql;
    while let Some(first) = rest.chars().next() {
        let Some(Skipped { opener_len, closer, stand_in }) = Skipped::at(&code, rest) else {
            code.push(first);
            rest = &rest[first.len_utf8()..];
            continue;
        };
        let opened = &rest[opener_len..];
        let (inside, after) = opened.split_once(closer).unwrap_or((opened, ""));
        let is_plain_name = first == '"'
            && !inside.is_empty()
            && inside.chars().all(|c| c.is_alphanumeric() || c == '_');
        // A quoted name keeps a mark, so that it is never taken for a keyword.
        if is_plain_name {
            code.extend(["\"", inside, "\""]);
        } else {
            code.push_str(stand_in);
        }
        code.extend(inside.matches('\n').chain(closer.matches('\n')));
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
