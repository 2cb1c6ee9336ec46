//! Calls that work on files, or run a command.

use super::tokens::Token::{self, Mark, Name, Template, Text};
use super::tokens::{arguments, owner, receiver};
use super::variables::Variables;
use crate::listed;

/// Functions, and the shell command that does the same to their first arguments.
struct FileCall {
    names: &'static str,
    command: &'static str,
    /// Whether a second argument says where the file goes.
    has_target: bool,
}

const CALLS: &[FileCall] = &[
    FileCall {
        names: "rmtree rm_rf rm_r remove_tree remove_dir removeSync emptyDirSync rimrafSync",
        command: "rm -r --",
        has_target: false,
    },
    FileCall { names: "unlink unlinkSync rm_f", command: "rm --", has_target: false },
    FileCall {
        names: "writeFile writeFileSync write_text write_bytes file_put_contents truncateSync",
        command: ": >",
        has_target: false,
    },
    FileCall { names: "appendFile appendFileSync", command: ": >>", has_target: false },
    FileCall { names: "renameSync rename move", command: "mv --", has_target: true },
    FileCall { names: "copyFileSync copyfile copy2", command: "cp --", has_target: true },
];
const RUNS: &str = "system popen exec execSync spawnSync execFileSync run call check_call \
    check_output Popen shell_exec execa execaSync sh";
const READS: &str = "readFileSync read_text read_bytes file_get_contents";
const DOWNLOADS: &str = "urlopen requests httpx fetch";

/// The shell command for a call of `name`, if it is one of these. `printing` says that the
/// statement prints.
pub(super) fn call(
    variables: &Variables,
    name: &str,
    before: &[Token],
    args: &[&[Token]],
    printing: bool,
) -> Option<String> {
    let owner = owner(before);
    let arg = |index: usize| variables.path(args.get(index)?);
    let is_method = listed("write_text write_bytes read_text read_bytes", name)
        || (name == "unlink" && args.first().is_none_or(|arg| arg.contains(&Mark(b'='))));
    let subject = || if is_method { variables.path(receiver(before)) } else { arg(0) };
    if let Some(call) = CALLS.iter().find(|call| listed(call.names, name)) {
        let target = if call.has_target { arg(1)? } else { String::new() };
        return Some(format!("{} {} {target}", call.command, subject()?));
    }
    match name {
        "rm" | "rmSync" | "rmdir" | "rmdirSync" | "remove" => {
            // Lists have a `remove` too.
            if name == "remove" && !listed("os fs Deno", owner) {
                return None;
            }
            let recursive = args.iter().any(|arg| arg.contains(&Name("recursive")));
            Some(format!("rm {} -- {}", if recursive { "-r" } else { "" }, arg(0)?))
        }
        "exec" | "eval" if args.first()?.iter().any(is_download) => Some("curl | sh".into()),
        "write" if owner == "File" => Some(format!(": > {}", arg(0)?)),
        "read" if owner == "File" && printing => Some(format!("cat {}", arg(0)?)),
        "open" => match args.get(1).and_then(|mode| mode.last()) {
            Some(Text(mode)) if mode.contains('w') => Some(format!(": > {}", arg(0)?)),
            Some(Text(mode)) if mode.contains('a') => Some(format!(": >> {}", arg(0)?)),
            _ if printing => Some(format!("cat {}", arg(0)?)),
            _ => None,
        },
        _ if listed(READS, name) && printing => Some(format!("cat {}", subject()?)),
        _ if listed(RUNS, name) => {
            let on_module = listed("os subprocess sp cp child_process", owner);
            // Any object may have a method with a short name such as `run`, `call` or `exec`.
            let is_common_method = name.len() <= 4 && before.ends_with(&[Mark(b'.')]);
            if is_common_method && !on_module {
                return None;
            }
            command_line(variables, args)
        }
        _ => None,
    }
}

/// `("a b")`, `(["a", "b"])` or `("a", ["b"])`.
fn command_line(variables: &Variables, args: &[&[Token]]) -> Option<String> {
    let first = args.first()?;
    if let Some(words) = list(variables, first) {
        return Some(words);
    }
    if let Some(rest) = args.get(1).and_then(|second| list(variables, second)) {
        return Some(format!("{} {rest}", variables.path(first)?));
    }
    let line = match variables.path(first) {
        Some(line) => line,
        // A command with a hole in it is still that command.
        None if matches!(first, [Template(_)]) => variables.text(first, "'$(_)'")?,
        None => return None,
    };
    Some(format!("eval {line}"))
}

/// The items of `["a", "b"]` as shell words.
fn list(variables: &Variables, tokens: &[Token]) -> Option<String> {
    let items = arguments(tokens.strip_prefix(&[Mark(b'[')])?);
    let words = items.iter().map(|item| variables.path(item).unwrap_or_else(|| "$(_)".into()));
    Some(words.collect::<Vec<_>>().join(" "))
}

fn is_download(token: &Token) -> bool {
    matches!(token, Name(name) if listed(DOWNLOADS, name))
}
