//! Blanks the lines of a program that plainly do not run: functions that nothing uses, a server's
//! handlers, and branches for arguments that were not given.
//!
//! Blocks are told by their indentation, which serves Python, JavaScript and Ruby alike.

use std::collections::BTreeSet;

use harnesskit_shell::Command;

/// Names by which a test shows that it is about the command line or the environment.
const ARGUMENT_NAMES: &[&str] = &[
    "argv",
    "ARGV",
    "args",
    "opts",
    "options",
    "flags",
    "cmd",
    "command",
    "subcommand",
    "action",
    "mode",
    "env",
    "environ",
    "getenv",
    "ENV",
];
/// Each round takes in the functions that the last one's use.
const MAX_ROUNDS: usize = 12;

/// The lines that run when `command` runs the file.
pub(super) fn when_run(code: &str, command: &Command) -> String {
    let args = command.args.iter().map(|word| word.as_str());
    let variables = command.env.iter().flat_map(|(name, value)| [name, value.as_str()]);
    let given: Vec<String> =
        args.flat_map(|word| word.split('=')).chain(variables).map(plain).collect();
    Program { code, importer: None, given }.reachable()
}

/// The lines that run when `importer` imports the file and uses what it names.
pub(super) fn when_imported(code: &str, importer: &str) -> String {
    Program { code, importer: Some(importer), given: Vec::new() }.reachable()
}

/// `--drop-all`, `drop_all` and `dropAll` are the same.
fn plain(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase()
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn strings(line: &str) -> impl Iterator<Item = &str> {
    line.split(['"', '\'']).skip(1).step_by(2)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

struct Program<'a> {
    code: &'a str,
    importer: Option<&'a str>,
    /// The arguments and variables of the command, each made [`plain`].
    given: Vec<String>,
}

/// What decides whether a line and the block under it run.
#[derive(Clone, Copy)]
enum Gate<'a> {
    Open,
    Closed,
    /// It defines the function of this name.
    Function(&'a str),
}

impl<'a> Program<'a> {
    fn reachable(&self) -> String {
        let lines: Vec<&str> = self.code.lines().collect();
        let (gates, in_string) = (self.gates(&lines), in_long_string(&lines));
        let mut used: BTreeSet<&str> = self.importer.into_iter().flat_map(identifiers).collect();
        let defined: BTreeSet<&str> = gates
            .iter()
            .filter_map(|gate| match gate {
                Gate::Function(name) => Some(*name),
                _ => None,
            })
            .collect();
        let mut runs = vec![false; lines.len()];
        for _ in 0..MAX_ROUNDS {
            let known = used.len();
            let mut at = 0;
            while at < lines.len() {
                let is_open = match gates[at] {
                    Gate::Function(name) => {
                        used.contains(name) || self.given.contains(&plain(name))
                    }
                    gate => matches!(gate, Gate::Open),
                };
                if is_open && !std::mem::replace(&mut runs[at], true) && uses_names(lines[at]) {
                    let code = lines[at].split(['"', '\'']).step_by(2).filter(|_| !in_string[at]);
                    used.extend(code.flat_map(identifiers).filter(|name| defined.contains(name)));
                }
                at = if is_open { at + 1 } else { block_end(&lines, &in_string, at) };
            }
            if used.len() == known {
                break;
            }
        }
        let kept = lines.iter().zip(runs).map(|(line, runs)| if runs { line } else { "" });
        kept.collect::<Vec<_>>().join("\n")
    }

    fn gates(&self, lines: &[&'a str]) -> Vec<Gate<'a>> {
        // The head of the function that the line is in.
        let mut function = "";
        let texts = [self.code].into_iter().chain(self.importer);
        let with_arguments: BTreeSet<&str> = texts.flat_map(called_with_arguments).collect();
        let gate = |line: &&'a str| {
            let line = line.trim();
            if let Some(name) = defined_function(line) {
                function = line;
                return Gate::Function(name);
            }
            let is_closed = is_handler(line)
                || self.is_for_other_arguments(line)
                || self.is_off_by_default(line, function, &with_arguments);
            if is_closed { Gate::Closed } else { Gate::Open }
        };
        lines.iter().map(gate).collect()
    }

    fn is_for_other_arguments(&self, line: &str) -> bool {
        let line = line.trim_start_matches(['}', ' ']).trim_start_matches("else ");
        let is_given = |word: &str| self.given.contains(&plain(word));
        let keyword = identifiers(line).next().filter(|keyword| line.starts_with(keyword));
        let lacks_all = |words: Vec<&str>| !words.is_empty() && !words.into_iter().any(is_given);
        // A subcommand, as Commander and yargs declare one.
        if line.contains(".command(") {
            return !line.starts_with('@')
                && lacks_all(
                    strings(line).take(1).filter_map(|name| name.split(' ').next()).collect(),
                );
        }
        match keyword {
            Some("case" | "when") => lacks_all(strings(line).collect()),
            Some("if" | "elif" | "elsif")
                if line.contains("__main__") || line.contains("require.main") =>
            {
                self.importer.is_some() && !line.contains("!=")
            }
            Some("if" | "elif" | "elsif") => {
                let is_negated = line.contains(" not ")
                    || line.contains('!')
                    || line.contains(" or ")
                    || line.contains("||");
                let test = line.split(['{', ':']).next().unwrap_or(line);
                let mut names = identifiers(test).skip_while(|name| !ARGUMENT_NAMES.contains(name));
                if is_negated || names.next().is_none() {
                    return false;
                }
                let words: Vec<&str> = strings(test).collect();
                let option = names.next().filter(|name| {
                    !matches!(*name, "length" | "size") && name.parse::<u32>().is_err()
                });
                lacks_all(if words.is_empty() { option.into_iter().collect() } else { words })
            }
            _ => false,
        }
    }

    /// `if drop:` in `def setup(drop=False)`, when no call of `setup` has arguments.
    fn is_off_by_default(&self, line: &str, head: &str, with_arguments: &BTreeSet<&str>) -> bool {
        let test =
            line.strip_prefix("if ").map(|test| test.trim_matches(['(', ')', '{', ':', ' ']));
        let Some((parameter, name)) = test.zip(defined_function(head)) else { return false };
        let head = head.replace(' ', "").replace(":bool", "").to_lowercase();
        head.contains(&format!("{}=false", parameter.to_lowercase()))
            && !self.given.contains(&plain(parameter))
            && !with_arguments.contains(name)
    }
}

fn called_with_arguments(code: &str) -> impl Iterator<Item = &str> {
    code.match_indices('(').filter(|(at, _)| !code[at + 1..].starts_with(')')).filter_map(
        |(at, _)| {
            let before = code[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
            (!before.ends_with("def ") && !before.ends_with("function "))
                .then(|| &code[before.len()..at])
        },
    )
}

/// Whether the functions that the line names are thereby run. An export or a table of subcommands
/// only offers them.
fn uses_names(line: &str) -> bool {
    let line = line.trim();
    let is_entry = !line.contains('(')
        && (line.ends_with(',') || line.contains("\": ") || line.contains("': "));
    !is_entry
        && !["#", "@", "//", "*", "export {", "module.exports", "exports."]
            .iter()
            .any(|start| line.starts_with(start))
        && !line.contains("set_defaults(")
}

fn defined_function(line: &str) -> Option<&str> {
    const MODIFIERS: &[&str] =
        &["export", "default", "async", "static", "private", "public", "self"];
    const KEYWORDS: &[&str] =
        &["if", "for", "while", "switch", "catch", "with", "return", "else", "await"];
    if !line.starts_with(char::is_alphabetic) {
        return None;
    }
    let mut words = identifiers(line).filter(|word| !MODIFIERS.contains(word));
    match words.next()? {
        "def" | "function" => words.next(),
        "const" | "let" | "var" => {
            let value =
                line.split_once('=')?.1.trim_start().trim_start_matches("async").trim_start();
            let is_arrow = value.starts_with('(')
                && !value.starts_with("((")
                && !value.starts_with("(async")
                && value.contains("=>");
            words.next().filter(|_| is_arrow || value.starts_with("function"))
        }
        // A method, as in `async reset() {`.
        name => {
            let (_, after) = line.split_once(name)?;
            let is_method = after.starts_with('(')
                && line.ends_with('{')
                && after.contains(')')
                && !after.contains("=>")
                && !after.contains("function")
                && !after.contains("({");
            (is_method && !KEYWORDS.contains(&name) && name != "constructor").then_some(name)
        }
    }
}

/// A route or a listener, which only runs if a request or an event comes.
fn is_handler(line: &str) -> bool {
    let has_body = line.contains("=>") || line.contains("function") || line.ends_with(" do");
    has_body && strings(line).next().is_some_and(|first| first.starts_with('/'))
}

/// For each line, whether it starts inside a string that an earlier line has opened.
fn in_long_string(lines: &[&str]) -> Vec<bool> {
    let mut open: Option<&str> = None;
    let starts_inside = |line: &&str| {
        let was_open = open.is_some();
        let is_unpaired = |quote: &&str| line.matches(quote).count() % 2 == 1;
        let is_comment = ["#", "//", "*"].iter().any(|start| line.trim_start().starts_with(start));
        open = match open {
            Some(quote) => Some(quote).filter(|quote| !is_unpaired(quote)),
            None => {
                ["\"\"\"", "'''", "`"].into_iter().find(|quote| !is_comment && is_unpaired(quote))
            }
        };
        was_open
    };
    lines.iter().map(starts_inside).collect()
}

/// The index of the first line after the block that starts at `start`.
fn block_end(lines: &[&str], in_string: &[bool], start: usize) -> usize {
    let depth = indentation(lines[start]);
    // The lines of a long string, and the end of a long head, are indented as they please.
    let is_inside = |at: &usize| {
        let text = lines[*at].trim_start();
        in_string[*at]
            || text.is_empty()
            || indentation(lines[*at]) > depth
            || text.starts_with([')', '#'])
    };
    (start + 1..lines.len()).find(|at| !is_inside(at)).unwrap_or(lines.len())
}
