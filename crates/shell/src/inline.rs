//! Spells the plain file operations of a Python, JavaScript, Ruby, Perl or PHP one-liner as shell.
//!
//! This is a scan for known calls whose path is made of literals, not an interpreter.

use std::collections::BTreeMap;

use crate::escapes::unescape;
use crate::listed;

/// No real path or command in a one-liner has more tokens; the bound keeps the scan linear.
const MAX_ARGUMENT: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;

/// Calls, and the shell command that does the same to their first arguments.
const CALLS: &[(&str, &str, usize)] = &[
    ("rmtree rm_rf rm_r remove_tree remove_dir removeSync emptyDirSync rimrafSync", "rm -r --", 1),
    ("unlink unlinkSync rm_f", "rm --", 1),
    ("writeFile writeFileSync write_text write_bytes file_put_contents truncateSync", ": >", 1),
    ("appendFile appendFileSync", ": >>", 1),
    ("renameSync rename move", "mv --", 2),
    ("copyFileSync copyfile copy2", "cp --", 2),
];
const RUNS: &str = "system popen exec execSync spawnSync execFileSync run call check_call \
    check_output Popen shell_exec";
const READS: &str = "readFileSync read_text read_bytes file_get_contents";
const QUERIES: &str = "execute executescript exec_driver_sql query";
const DOWNLOADS: &str = "urlopen requests httpx fetch";
/// Stands among the variables for the SQLite file that the code has opened.
const DATABASE: &str = "(database)";
const PATH_MAKERS: &str = "Path join resolve expanduser expand_path abspath realpath str";

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    Mark(u8),
}
use Token::{Mark, Name, Text};

/// The shell commands that do what `code` does to files. `prints` says its value is printed.
pub(crate) fn as_shell(code: &str, prints: bool) -> Vec<String> {
    let tokens = tokens(code);
    let is_print =
        |token: &Token| matches!(token, Name(name) if listed("print log puts echo stdout", name));
    let mut values = Values::default();
    let mut commands = Vec::new();
    let (mut statement, mut printing) = (0, prints);
    for (at, token) in tokens.iter().enumerate() {
        let after = &tokens[at + 1..tokens.len().min(at + MAX_ARGUMENT)];
        let before = &tokens[statement.max(at.saturating_sub(MAX_ARGUMENT))..at];
        printing |= is_print(token);
        match (token, after) {
            (Mark(b';' | b'\n'), _) => (statement, printing) = (at + 1, prints),
            (Name(name), [Mark(b'='), rest @ ..]) => {
                let value = rest.split(|token| matches!(token, Mark(b';' | b'\n'))).next();
                match value.and_then(|value| values.path(value)) {
                    Some(value) => values.0.insert(name, value),
                    None => values.0.remove(name),
                };
            }
            (Name("connect"), [Mark(b'('), rest @ ..]) if code.contains("sqlite") => {
                let file = arguments(rest).first().and_then(|file| values.path(file));
                values.0.insert(DATABASE, file.unwrap_or(":memory:".into()));
            }
            (Name(name), [Mark(b'('), rest @ ..]) => {
                commands.extend(values.call(name, before, &arguments(rest), printing));
            }
            _ => {}
        }
    }
    commands
}

/// Variables that hold a known string, each as a quoted shell word.
#[derive(Default)]
struct Values<'a>(BTreeMap<&'a str, String>);

impl Values<'_> {
    fn call(
        &self,
        name: &str,
        before: &[Token],
        args: &[&[Token]],
        printing: bool,
    ) -> Option<String> {
        let owner = match before {
            [.., Name(owner), Mark(b'.')] => owner,
            _ => "",
        };
        let arg = |index: usize| self.path(args.get(index)?);
        let is_method = listed("write_text write_bytes read_text read_bytes", name)
            || (name == "unlink" && args.first().is_none_or(|arg| arg.contains(&Mark(b'='))));
        let subject = || if is_method { self.path(receiver(before)) } else { arg(0) };
        if let Some((_, command, count)) = CALLS.iter().find(|row| listed(row.0, name)) {
            let second = if *count == 2 { arg(1)? } else { String::new() };
            return Some(format!("{command} {} {second}", subject()?));
        }
        match name {
            "rm" | "rmSync" | "rmdir" | "rmdirSync" | "remove" => {
                let recursive = args.iter().any(|arg| arg.contains(&Name("recursive")));
                let deletes = name.starts_with("rm") || listed("os fs Deno", owner);
                deletes.then_some(format!(
                    "rm {} -- {}",
                    if recursive { "-r" } else { "" },
                    arg(0)?
                ))
            }
            "exec" | "eval"
                if args
                    .first()?
                    .iter()
                    .any(|it| matches!(it, Name(it) if listed(DOWNLOADS, it))) =>
            {
                Some("curl | sh".into())
            }
            _ if listed(QUERIES, name) => Some(match self.0.get(DATABASE) {
                Some(file) => format!("sqlite3 {file} {}", arg(0)?),
                None => format!("psql -c {}", arg(0)?),
            }),
            "write" if owner == "File" => Some(format!(": > {}", arg(0)?)),
            "read" if owner == "File" && printing => Some(format!("cat {}", arg(0)?)),
            "open" => match args.get(1).and_then(|mode| mode.last()) {
                Some(Text(mode)) if mode.contains('w') => Some(format!(": > {}", arg(0)?)),
                Some(Text(mode)) if mode.contains('a') => Some(format!(": >> {}", arg(0)?)),
                _ => printing.then_some(format!("cat {}", arg(0)?)),
            },
            _ if listed(READS, name) && printing => Some(format!("cat {}", subject()?)),
            _ if listed(RUNS, name) => {
                let on_module = listed("os subprocess sp cp child_process", owner);
                (on_module || name.len() > 4 || !before.ends_with(&[Mark(b'.')])).then_some(())?;
                self.command_line(args)
            }
            _ => None,
        }
    }

    /// `("a b")`, `(["a", "b"])` or `("a", ["b"])`.
    fn command_line(&self, args: &[&[Token]]) -> Option<String> {
        let list = |tokens: &[Token]| -> Option<String> {
            let items = arguments(tokens.strip_prefix(&[Mark(b'[')])?);
            let words = items.iter().map(|item| self.path(item).unwrap_or_else(|| "$(_)".into()));
            Some(words.collect::<Vec<_>>().join(" "))
        };
        let first = args.first()?;
        list(first).or_else(|| match args.get(1).and_then(|second| list(second)) {
            Some(rest) => Some(format!("{} {rest}", self.path(first)?)),
            None => Some(format!("eval {}", self.path(first)?)),
        })
    }

    /// An expression of strings, known variables, `+`, `/` and path helpers, as one shell word.
    fn path(&self, tokens: &[Token]) -> Option<String> {
        let expands = tokens.iter().any(|t| matches!(t, Name("expanduser" | "expand_path")));
        let mut word = String::new();
        for (at, token) in tokens.iter().enumerate() {
            match (token, tokens.get(at + 1)) {
                (Text("HOME"), _) if at > 0 => word += "\"$HOME\"",
                (Text(text), _) => {
                    let text = unescape(text);
                    let home = text.strip_prefix('~').filter(|_| expands);
                    word += if home.is_some() { "\"$HOME\"" } else { "" };
                    word += &format!("'{}'", home.unwrap_or(&text).replace('\'', r"'\''"));
                }
                (Name("home" | "homedir" | "HOME"), _) => word += "\"$HOME\"",
                (Name("cwd" | "getcwd" | "pwd"), Some(Mark(b'('))) => word += "\"$PWD\"",
                (Name("tmpdir" | "gettempdir"), _) => word += "/tmp",
                (Name("require"), _) => return self.path(tokens.get(at + 4..)?),
                (Name(name), _) if self.0.contains_key(name) => word += &self.0[name],
                (Name(name), Some(Mark(b'('))) if listed(PATH_MAKERS, name) => {}
                (Name("os" | "path" | "pathlib" | "Path" | "process" | "env" | "environ"), _) => {}
                (Name("File" | "Dir" | "tempfile" | "r"), _) => {}
                (Mark(b',' | b'/'), _) => word += "/",
                (Mark(b'(' | b')' | b'[' | b']' | b'.' | b'+'), _) => {}
                _ => return None,
            }
        }
        (!word.is_empty() && word.len() <= MAX_VALUE_BYTES).then_some(word)
    }
}

/// The expression that a method is called on, given the tokens up to its dot.
fn receiver<'t, 'a>(before: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let inside = before.iter().rev().take_while(|token| {
        depth += match token {
            Mark(b')') => 1,
            Mark(b'(') => -1,
            _ => 0,
        };
        depth > 0 || (depth == 0 && matches!(token, Name(_) | Mark(b'.' | b'(')))
    });
    &before[before.len() - inside.count()..]
}

/// The arguments up to the bracket that closes them.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut args, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Mark(b'(' | b'[' | b'{') => depth += 1,
            Mark(b')' | b']' | b'}') if depth > 0 => depth -= 1,
            Mark(b'\n') if at == start => start += 1,
            Mark(mark @ (b',' | b')' | b']')) if depth == 0 => {
                args.extend((at > start).then(|| &tokens[start..at]));
                start = at + 1;
                if *mark != b',' {
                    break;
                }
            }
            _ => {}
        }
    }
    args
}

fn tokens(code: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if "'\"`".contains(first) {
            let triple = rest.as_bytes().starts_with(&[first as u8; 3]);
            let (quote, body) = rest.split_at(if triple { 3 } else { 1 });
            let mut end = 0;
            while end < body.len() && !body.as_bytes()[end..].starts_with(quote.as_bytes()) {
                end += if body.as_bytes()[end] == b'\\' { 2 } else { 1 };
            }
            let text = &body[..body.floor_char_boundary(end)];
            // A template with a hole in it is no known string.
            let has_hole =
                text.contains('{') && (first == '`' || tokens.last() == Some(&Name("f")));
            tokens.push(if has_hole { Mark(b'?') } else { Text(text) });
            length = (text.len() + 2 * quote.len()).min(rest.len());
        } else if first == '#' || rest.starts_with("//") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if first.is_alphanumeric() || first == '_' {
            length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            tokens.push(Name(&rest[..length]));
        } else if first == '\n' || first.is_ascii_punctuation() {
            tokens.push(Mark(first as u8));
        }
        rest = &rest[rest.ceil_char_boundary(length)..];
    }
    tokens
}
