//! What is wrong with one rule, seen by itself.

use harnesskit_shell::{split, words};

use crate::private_data::personal_path;
use crate::rule::{BRACKET, PATH_TOOLS, Pattern, Rule, tool_and_specifier};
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

/// Why the client never consults it, and the rule that was meant, where that is plain.
pub(crate) fn why_dead(entry: &Entry) -> Option<(&'static str, Option<String>)> {
    let Some((tool, body)) = tool_and_specifier(&entry.text) else {
        return Some(("it is not of the form `Tool` or `Tool(specifier)`", None));
    };
    let renamed = |name: &str| Some(entry.text.replacen(tool, name, 1));
    if let Some(name) =
        TOOLS.iter().copied().find(|known| known.eq_ignore_ascii_case(tool) && *known != tool)
    {
        return Some(("a tool's name has to be in its own letter case", renamed(name)));
    }
    if tool != tool.trim() {
        return Some(("a space beside a tool's name is taken literally", renamed(tool.trim())));
    }
    if let Some((_, name)) = MISNAMED.iter().find(|(names, _)| names.contains(&tool)) {
        // `Delete(*)` does not mean that nothing may be edited.
        return Some(("there is no such tool", renamed(name).filter(|_| *name != "Edit")));
    }
    let server = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    if entry.list == List::Allow
        && tool.contains('*')
        && server.is_none_or(|(name, _)| name.contains('*'))
    {
        return Some(("an allow rule takes `*` in a tool's name only after `mcp__SERVER__`", None));
    }
    let body = body.filter(|_| entry.rule.pattern != Pattern::Any)?;
    let with = |body: &str| Some(format!("{tool}({body})"));
    let is_absolute = ["/home/", "/Users/", "/root/", "/etc/", "/tmp/", "/var/"]
        .iter()
        .any(|folder| body.starts_with(folder));
    // The project may well have a folder of that name.
    let base = || match &entry.rule.pattern {
        Pattern::Path(glob) => Some(glob.rsplit_once(&body)?.0.replace(BRACKET, "[")),
        _ => None,
    };
    let is_absolute = is_absolute
        && base()
            .zip(body.split('/').nth(1))
            .is_some_and(|(base, first)| !std::path::Path::new(&base).join(first).exists());
    match tool {
        "Glob" | "Write" | "MultiEdit" | "NotebookEdit" => {
            let tool = if tool == "Glob" { "Read" } else { "Edit" };
            let meant = format!("{tool}({}{body})", if is_absolute { "/" } else { "" });
            Some(("paths are checked against Read and Edit rules only", Some(meant)))
        }
        _ if PATH_TOOLS.contains(&tool) && is_absolute => Some((
            "one `/` starts at the project; an absolute path needs two",
            with(&format!("/{body}")),
        )),
        "Read" | "Edit" if body.starts_with("$HOME/") || body.starts_with("${HOME}/") => {
            Some(("a path takes no variables", with(&format!("~/{}", body.split_once('/')?.1))))
        }
        "Read" | "Edit"
            if body.contains(", ")
                || body.split_once('{').is_some_and(|(_, rest)| rest.contains(',')) =>
        {
            Some(("a rule takes one pattern, with no list and no braces", None))
        }
        "WebFetch" if !body.starts_with("domain:") && entry.list == List::Allow => {
            Some(("it needs `domain:` and a host", None))
        }
        "WebFetch" if body.contains("://") => Some(("it needs `domain:` and a host", None)),
        _ if !entry.rule.is_shell() => None,
        _ if body.starts_with('^') => Some(("a rule is no regular expression", None)),
        _ if body.starts_with("command:") && body != "command:*" => {
            Some(("the command is not named as a parameter", with(&body["command:".len()..])))
        }
        _ if body.trim_end().ends_with(" :*") || body.ends_with(":* ") => Some((
            "a space beside `:*` is taken literally",
            with(&format!("{} *", body.trim_end().trim_end_matches(":*").trim_end())),
        )),
        _ if body.ends_with("=:*") => Some((
            "`:*` needs a space after the `=`",
            with(&format!("{}*", body.trim_end_matches(":*"))),
        )),
        _ if body.contains(":* ") && !body.contains(['"', '\'']) => {
            Some(("`:*` counts only at the very end", with(&body.replace(":* ", " * "))))
        }
        _ if entry.list == List::Allow
            && matches!(&entry.rule.pattern, Pattern::Prefix(prefix) if split(prefix).len() > 1)
            && !is_fragment(&entry.rule) =>
        {
            Some(("each part of a compound command is matched by itself", None))
        }
        _ => None,
    }
}

/// Why a deny or ask rule stops less than it seems to.
pub(crate) fn why_weak(rule: &Rule) -> Option<&'static str> {
    match &rule.pattern {
        _ if !rule.is_shell() => None,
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

/// Why no later call is likely to match it.
pub(crate) fn why_one_off(rule: &Rule, as_written: &str) -> Option<&'static str> {
    let text = literal(rule);
    let is_open = matches!(&rule.pattern, Pattern::Prefix(_) | Pattern::Any)
        || matches!(&rule.pattern, Pattern::Wild(pieces) if pieces.last().is_some_and(String::is_empty));
    if let Pattern::Path(_) = &rule.pattern {
        let path = tool_and_specifier(as_written)?.1?;
        // In a project, web frameworks have files such as `$id.tsx`.
        let is_variable = |rest: &str| {
            path.starts_with("//") || rest.starts_with(|c: char| c == '{' || c.is_uppercase())
        };
        return (path.split('$').skip(1).any(is_variable) || path.split('/').any(is_id))
            .then_some("a variable or an id");
    }
    if !rule.is_shell() || (is_open && !text.contains('\n')) {
        return None;
    }
    let all = words(&text);
    let has = |test: &dyn Fn(&str) -> bool| {
        all.iter().skip(1).any(|word| test(word.trim_matches(['"', '\''])))
    };
    let is_number = |word: &str| word.len() >= 3 && word.bytes().all(|b| b.is_ascii_digit());
    let takes_ids = ["kill", "taskkill", "gh", "ps"].contains(&all.first()?);
    Some(match () {
        _ if text.contains('\n') || text.contains("<<") => "a text of several lines",
        _ if all
            .iter()
            .skip(1)
            .any(|word| word.contains(['"', '\'']) && word.contains([' ', '|', '$'])) =>
        {
            "a quoted text"
        }
        _ if ["grep", "rg", "findstr", "echo"].contains(&all[0]) && text.contains(['"', '\'']) => {
            "a quoted text"
        }
        _ if (takes_ids && has(&is_number)) || has(&|word| word.split(['/', '=']).any(is_id)) => {
            "an id"
        }
        _ if has(&|word| {
            let is_local = harnesskit_base::host::is_named_in(word);
            word.contains("://")
                && !is_local
                && word.splitn(4, '/').nth(3).is_some_and(|path| !path.is_empty())
        }) =>
        {
            "a whole address"
        }
        _ if personal_path(&text).is_some() || has(&|word| word.starts_with("/tmp/")) => {
            "a path on one machine"
        }
        _ if has(&|word| {
            word.split('.').count() == 3
                && word
                    .trim_start_matches('v')
                    .split('.')
                    .all(|number| number.parse::<u8>().is_ok())
        }) =>
        {
            "a version"
        }
        _ if text.len() > ONE_OFF_LENGTH => "a very long command",
        _ => return None,
    })
}

fn is_id(word: &str) -> bool {
    word.len() >= 7
        && word.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
        && word.bytes().any(|b| b.is_ascii_digit())
}
