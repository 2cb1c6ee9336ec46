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

impl<'a> Gate<'a> {
    fn function(self) -> Option<&'a str> {
        match self {
            Self::Function(name) => Some(name),
            Self::Open | Self::Closed => None,
        }
    }
}

impl<'a> Program<'a> {
    fn reachable(&self) -> String {
        let lines: Vec<&str> = self.code.lines().collect();
        let gates = self.gates(&lines);
        let in_string = in_long_string(&lines);
        let defined: BTreeSet<&str> = gates.iter().filter_map(|gate| gate.function()).collect();
        let mut used: BTreeSet<&str> = self.importer.into_iter().flat_map(identifiers).collect();
        let mut runs = vec![false; lines.len()];
        for _ in 0..MAX_ROUNDS {
            let used_before = used.len();
            let mut at = 0;
            while at < lines.len() {
                if !self.is_open(gates[at], &used) {
                    at = block_end(&lines, &in_string, at);
                    continue;
                }
                if !runs[at] && !in_string[at] && uses_names(lines[at]) {
                    let outside_strings = lines[at].split(['"', '\'']).step_by(2);
                    used.extend(
                        outside_strings.flat_map(identifiers).filter(|name| defined.contains(name)),
                    );
                }
                runs[at] = true;
                at += 1;
            }
            if used.len() == used_before {
                break;
            }
        }
        let kept = lines.iter().zip(runs).map(|(line, runs)| if runs { line } else { "" });
        kept.collect::<Vec<_>>().join("\n")
    }

    fn is_open(&self, gate: Gate, used: &BTreeSet<&str>) -> bool {
        match gate {
            Gate::Open => true,
            Gate::Closed => false,
            Gate::Function(name) => used.contains(name) || self.is_given(name),
        }
    }

    fn is_given(&self, word: &str) -> bool {
        self.given.contains(&plain(word))
    }

    /// Whether there are words, and the command gives none of them.
    fn lacks_all(&self, words: &[&str]) -> bool {
        !words.is_empty() && !words.iter().any(|word| self.is_given(word))
    }

    fn gates(&self, lines: &[&'a str]) -> Vec<Gate<'a>> {
        // The head of the function that the line is in.
        let mut function = "";
        let texts = [self.code].into_iter().chain(self.importer);
        let with_arguments: BTreeSet<&str> = texts.flat_map(called_with_arguments).collect();
        let mut gates = Vec::new();
        for line in lines.iter().map(|line| line.trim()) {
            if let Some(name) = defined_function(line) {
                function = line;
                gates.push(Gate::Function(name));
            } else if is_handler(line)
                || self.is_for_other_arguments(line)
                || self.is_off_by_default(line, function, &with_arguments)
            {
                gates.push(Gate::Closed);
            } else {
                gates.push(Gate::Open);
            }
        }
        gates
    }

    fn is_for_other_arguments(&self, line: &str) -> bool {
        let line = line.trim_start_matches(['}', ' ']).trim_start_matches("else ");
        // A subcommand, as Commander and yargs declare one.
        if line.contains(".command(") {
            let name = strings(line).next().and_then(|usage| usage.split(' ').next());
            return !line.starts_with('@') && name.is_some_and(|name| !self.is_given(name));
        }
        match identifiers(line).next().filter(|keyword| line.starts_with(keyword)) {
            Some("case" | "when") => self.lacks_all(&strings(line).collect::<Vec<_>>()),
            Some("if" | "elif" | "elsif") => self.is_false_condition(line),
            _ => false,
        }
    }

    /// Whether the `if` on this line asks for a way of being started that is not the command's.
    fn is_false_condition(&self, line: &str) -> bool {
        if line.contains("__main__") || line.contains("require.main") {
            return self.importer.is_some() && !line.contains("!=");
        }
        let may_hold_without = [" not ", "!", " or ", "||"].iter().any(|sign| line.contains(sign));
        let test = line.split(['{', ':']).next().unwrap_or(line);
        let mut names = identifiers(test).skip_while(|name| !ARGUMENT_NAMES.contains(name));
        if may_hold_without || names.next().is_none() {
            return false;
        }
        let words: Vec<&str> = strings(test).collect();
        if !words.is_empty() {
            return self.lacks_all(&words);
        }
        // As in `if args.force:`.
        names.next().is_some_and(|option| {
            !matches!(option, "length" | "size")
                && option.parse::<u32>().is_err()
                && !self.is_given(option)
        })
    }

    /// `if drop:` in `def setup(drop=False)`, when no call of `setup` has arguments.
    fn is_off_by_default(&self, line: &str, head: &str, with_arguments: &BTreeSet<&str>) -> bool {
        let test =
            line.strip_prefix("if ").map(|test| test.trim_matches(['(', ')', '{', ':', ' ']));
        let Some((parameter, name)) = test.zip(defined_function(head)) else { return false };
        let head = head.replace(' ', "").replace(":bool", "").to_lowercase();
        head.contains(&format!("{}=false", parameter.to_lowercase()))
            && !self.is_given(parameter)
            && !with_arguments.contains(name)
    }
}

/// The names of the functions that some call hands an argument.
fn called_with_arguments(code: &str) -> impl Iterator<Item = &str> {
    code.match_indices('(').filter_map(|(at, _)| {
        if code[at + 1..].starts_with(')') {
            return None;
        }
        let before = code[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        let is_definition = before.ends_with("def ") || before.ends_with("function ");
        (!is_definition).then(|| &code[before.len()..at])
    })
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
            if is_arrow || value.starts_with("function") { words.next() } else { None }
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
    let mut starts_inside = Vec::new();
    let mut open: Option<&str> = None;
    for line in lines {
        starts_inside.push(open.is_some());
        let is_unpaired = |quote: &str| line.matches(quote).count() % 2 == 1;
        let is_comment = ["#", "//", "*"].iter().any(|start| line.trim_start().starts_with(start));
        match open {
            Some(quote) if is_unpaired(quote) => open = None,
            None if !is_comment => {
                open = ["\"\"\"", "'''", "`"].into_iter().find(|quote| is_unpaired(quote))
            }
            _ => {}
        }
    }
    starts_inside
}

/// The index of the first line after the block that starts at `start`.
fn block_end(lines: &[&str], in_string: &[bool], start: usize) -> usize {
    let depth = indentation(lines[start]);
    for at in start + 1..lines.len() {
        let text = lines[at].trim_start();
        // The lines of a long string, and the end of a long head, are indented as they please.
        let has_free_indentation = in_string[at] || text.is_empty() || text.starts_with([')', '#']);
        if !has_free_indentation && indentation(lines[at]) <= depth {
            return at;
        }
    }
    lines.len()
}
