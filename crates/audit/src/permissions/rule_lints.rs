//! What is wrong with one rule, seen by itself.

use std::path::Path;

use harnesskit_base::host;
use harnesskit_shell::{split, words};

use super::rule::{BRACKET, PATH_TOOLS, Pattern, Rule, specifier, tool_and_specifier};
use crate::private_data::personal_path;
use crate::settings::{Entry, List};

const KEYWORDS: &[&str] = &[
    "for", "do", "done", "if", "then", "elif", "else", "fi", "while", "until", "case", "esac",
    "function", "{", "}", "(", ")", ";;", "&&", "||", "|", "EOF",
];
const TOOLS: &[&str] = &[
    "Bash",
    "PowerShell",
    "Read",
    "Edit",
    "Write",
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "Agent",
    "Skill",
    "NotebookEdit",
    "Monitor",
];
/// Names that people give a tool, and the tool that they mean.
const MISNAMED: &[(&[&str], &str)] = &[
    (&["Shell", "Terminal", "Exec", "Execute", "Run", "Command"], "Bash"),
    (&["Delete", "Remove", "Create", "Update", "Modify"], "Edit"),
    (&["View", "Open"], "Read"),
];
/// A command this long is not typed twice.
const ONE_OFF_LENGTH: usize = 120;

/// Why the client never consults a rule.
pub(crate) struct DeadRule {
    /// A clause for the user.
    pub(crate) cause: &'static str,
    /// The rule that was meant, where that is plain.
    pub(crate) meant: Option<String>,
}

impl DeadRule {
    fn because(cause: &'static str) -> Self {
        Self { cause, meant: None }
    }

    fn meaning(self, rule: String) -> Self {
        Self { meant: Some(rule), ..self }
    }
}

pub(crate) fn why_dead(entry: &Entry) -> Option<DeadRule> {
    let Some((tool, body)) = tool_and_specifier(&entry.text) else {
        return Some(DeadRule::because("it is not of the form `Tool` or `Tool(specifier)`"));
    };
    if let Some(dead) = dead_tool(entry, tool) {
        return Some(dead);
    }
    if entry.rule.pattern == Pattern::Any {
        return None;
    }
    let body = body?;
    if PATH_TOOLS.contains(&tool) {
        dead_path(&entry.rule, tool, &body)
    } else if tool == "WebFetch" {
        let lacks_domain = entry.list == List::Allow && !body.starts_with("domain:");
        (lacks_domain || body.contains("://"))
            .then(|| DeadRule::because("it needs `domain:` and a host"))
    } else if entry.rule.is_shell() {
        dead_command(entry, tool, &body)
    } else {
        None
    }
}

fn dead_tool(entry: &Entry, tool: &str) -> Option<DeadRule> {
    let renamed = |name: &str| entry.text.replacen(tool, name, 1);
    if let Some(name) =
        TOOLS.iter().copied().find(|known| known.eq_ignore_ascii_case(tool) && *known != tool)
    {
        return Some(
            DeadRule::because("a tool's name has to be in its own letter case")
                .meaning(renamed(name)),
        );
    }
    if tool != tool.trim() {
        let dead = DeadRule::because("a space beside a tool's name is taken literally");
        return Some(dead.meaning(renamed(tool.trim())));
    }
    if let Some((_, name)) = MISNAMED.iter().find(|(names, _)| names.contains(&tool)) {
        let dead = DeadRule::because("there is no such tool");
        // `Delete(*)` does not mean that nothing may be edited.
        return Some(if *name == "Edit" { dead } else { dead.meaning(renamed(name)) });
    }
    let server = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    if entry.list == List::Allow
        && tool.contains('*')
        && server.is_none_or(|(name, _)| name.contains('*'))
    {
        return Some(DeadRule::because(
            "an allow rule takes `*` in a tool's name only after `mcp__SERVER__`",
        ));
    }
    None
}

fn dead_path(rule: &Rule, tool: &str, path: &str) -> Option<DeadRule> {
    let is_absolute = is_meant_as_absolute(rule, path);
    if !["Read", "Edit"].contains(&tool) {
        let tool = if tool == "Glob" { "Read" } else { "Edit" };
        let meant = format!("{tool}({}{path})", if is_absolute { "/" } else { "" });
        return Some(
            DeadRule::because("paths are checked against Read and Edit rules only").meaning(meant),
        );
    }
    if is_absolute {
        let dead = DeadRule::because("one `/` starts at the project; an absolute path needs two");
        return Some(dead.meaning(format!("{tool}(/{path})")));
    }
    if let Some(rest) = path.strip_prefix("$HOME/").or_else(|| path.strip_prefix("${HOME}/")) {
        return Some(
            DeadRule::because("a path takes no variables").meaning(format!("{tool}(~/{rest})")),
        );
    }
    let is_list =
        path.contains(", ") || path.split_once('{').is_some_and(|(_, rest)| rest.contains(','));
    is_list.then(|| DeadRule::because("a rule takes one pattern, with no list and no braces"))
}

/// Whether a path with one `/`, which starts at the project, was meant to start at the machine's root.
fn is_meant_as_absolute(rule: &Rule, path: &str) -> bool {
    const SYSTEM_FOLDERS: &[&str] = &["/home/", "/Users/", "/root/", "/etc/", "/tmp/", "/var/"];
    if let Some(folder) = SYSTEM_FOLDERS.iter().find(|folder| path.starts_with(*folder))
        && let Pattern::Path(glob) = &rule.pattern
        && let Some((base, _)) = glob.rsplit_once(path)
    {
        // The project may well have a folder of that name.
        return !Path::new(&base.replace(BRACKET, "[")).join(folder.trim_matches('/')).exists();
    }
    false
}

fn dead_command(entry: &Entry, tool: &str, body: &str) -> Option<DeadRule> {
    if body.starts_with('^') {
        return Some(DeadRule::because("a rule is no regular expression"));
    }
    if let Some(command) = body.strip_prefix("command:")
        && command != "*"
    {
        let dead = DeadRule::because("the command is not named as a parameter");
        return Some(dead.meaning(format!("{tool}({command})")));
    }
    if body.trim_end().ends_with(" :*") || body.ends_with(":* ") {
        let start = body.trim_end().trim_end_matches(":*").trim_end();
        let dead = DeadRule::because("a space beside `:*` is taken literally");
        return Some(dead.meaning(format!("{tool}({start} *)")));
    }
    if body.ends_with("=:*") {
        let dead = DeadRule::because("`:*` needs a space after the `=`");
        return Some(dead.meaning(format!("{tool}({}*)", body.trim_end_matches(":*"))));
    }
    if body.contains(":* ") && !body.contains(['"', '\'']) {
        let dead = DeadRule::because("`:*` counts only at the very end");
        return Some(dead.meaning(format!("{tool}({})", body.replace(":* ", " * "))));
    }
    let allows_a_compound = entry.list == List::Allow
        && matches!(&entry.rule.pattern, Pattern::Prefix(prefix) if split(prefix).len() > 1)
        && !is_fragment(&entry.rule);
    allows_a_compound
        .then(|| DeadRule::because("each part of a compound command is matched by itself"))
}

/// Why a deny or ask rule stops less than it seems to.
pub(crate) fn why_weak(rule: &Rule) -> Option<&'static str> {
    if !rule.is_shell() {
        return None;
    }
    match &rule.pattern {
        Pattern::Prefix(text) if text.contains('*') => Some(
            "before `:*` a `*` is no wildcard, so it stops only a command that has a `*` there",
        ),
        _ if split(&literal(rule)).len() > 1 => Some(
            "it matches only a whole line of this form, and nothing that has more before or after it",
        ),
        _ => None,
    }
}

/// Its text, with `*` for each wildcard but one at the end.
pub(crate) fn literal(rule: &Rule) -> String {
    match &rule.pattern {
        Pattern::Wild(pieces) => pieces.join("*").trim_end_matches('*').to_owned(),
        _ => rule.start().to_owned(),
    }
}

/// A piece of a loop or a script, which the client saved as if it were a command.
pub(crate) fn is_fragment(rule: &Rule) -> bool {
    let text = literal(rule);
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_drive = matches!(text.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
    let is_whole = split(&text)
        .last()
        .is_some_and(|(last, _)| ["done", "fi", "esac"].contains(last) && *last != text);
    rule.is_shell()
        && !is_whole
        && (KEYWORDS.contains(&first)
            || is_drive
            || first.starts_with("__NEW_LINE")
            || first.starts_with(['#', '-']))
}

/// What a rule holds that no later call is likely to match.
pub(crate) fn why_one_off(rule: &Rule, as_written: &str) -> Option<&'static str> {
    let is_open = match &rule.pattern {
        Pattern::Path(_) => {
            return is_one_off_path(&specifier(as_written)?).then_some("a variable or an id");
        }
        Pattern::Prefix(_) | Pattern::Any => true,
        Pattern::Wild(pieces) => pieces.last().is_some_and(String::is_empty),
        Pattern::Exact(_) | Pattern::Broken => false,
    };
    let text = literal(rule);
    if !rule.is_shell() || (is_open && !text.contains('\n')) {
        return None;
    }
    one_off_sign(&text)
}

fn is_one_off_path(path: &str) -> bool {
    // In a project, web frameworks have files such as `$id.tsx`.
    let has_variable = path.split('$').skip(1).any(|rest| {
        path.starts_with("//") || rest.starts_with(|c: char| c == '{' || c.is_uppercase())
    });
    has_variable || path.split('/').any(is_id)
}

fn one_off_sign(command: &str) -> Option<&'static str> {
    let all = words(command);
    let (program, arguments) = all.split_first()?;
    let has =
        |test: fn(&str) -> bool| arguments.iter().any(|word| test(word.trim_matches(['"', '\''])));
    let takes_text = ["grep", "rg", "findstr", "echo"].contains(program);
    let takes_ids = ["kill", "taskkill", "gh", "ps"].contains(program);
    if command.contains('\n') || command.contains("<<") {
        Some("a text of several lines")
    } else if arguments.iter().any(|word| is_quoted_text(word))
        || takes_text && command.contains(['"', '\''])
    {
        Some("a quoted text")
    } else if takes_ids && has(is_number) || has(|word| word.split(['/', '=']).any(is_id)) {
        Some("an id")
    } else if has(is_remote_url_with_path) {
        Some("a whole address")
    } else if personal_path(command).is_some() || has(|word| word.starts_with("/tmp/")) {
        Some("a path on one machine")
    } else if has(is_version) {
        Some("a version")
    } else if command.len() > ONE_OFF_LENGTH {
        Some("a very long command")
    } else {
        None
    }
}

fn is_quoted_text(word: &str) -> bool {
    word.contains(['"', '\'']) && word.contains([' ', '|', '$'])
}

fn is_number(word: &str) -> bool {
    word.len() >= 3 && word.bytes().all(|b| b.is_ascii_digit())
}

fn is_remote_url_with_path(word: &str) -> bool {
    word.contains("://")
        && !host::is_named_in(word)
        && word.splitn(4, '/').nth(3).is_some_and(|path| !path.is_empty())
}

/// As in `1.2.3` or `v1.2.3`.
fn is_version(word: &str) -> bool {
    word.split('.').count() == 3
        && word.trim_start_matches('v').split('.').all(|number| number.parse::<u8>().is_ok())
}

fn is_id(word: &str) -> bool {
    word.len() >= 7
        && word.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
        && word.bytes().any(|b| b.is_ascii_digit())
}
