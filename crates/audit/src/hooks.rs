//! Hooks that would not run, here or for a teammate.

use std::path::PathBuf;

use harnesskit_base::text;
use harnesskit_hook::clients::claude::settings::{Handler, handlers};
use harnesskit_project::Project;
use harnesskit_shell::Start;

use crate::finding::{Finding, FindingKind, Severity};
use crate::private_data;
use crate::settings::{Scope, SettingsSource};

/// They run a script that a later word names.
fn is_runner(program: &str) -> bool {
    const INTERPRETERS: &str =
        "sh bash zsh node python python3 ruby perl php pwsh deno tsx ts-node";
    harnesskit_shell::listed(INTERPRETERS, program) || harnesskit_shell::is_launcher(program)
}

/// What follows these is a package or a module.
const VALUED_OPTIONS: &[&str] =
    &["-r", "-p", "--require", "--import", "--loader", "--package", "--from", "--with"];
const SCRIPT_ENDINGS: &[&str] = &[".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php"];

/// What keeps a handler from running.
pub struct HookFault {
    /// A clause such as `runs a.sh, which is missing`.
    pub cause: String,
    /// What to do about it.
    pub fix: String,
    /// The program itself is at fault, and not a word that is only taken for its script.
    pub is_certain: bool,
}

/// The file that a handler starts by its path.
pub struct HookFile {
    /// Absolute.
    pub path: PathBuf,
    /// It is run as a program, and not as an interpreter's script.
    pub is_program: bool,
}

pub(crate) fn examine(project: &Project, source: &SettingsSource) -> Vec<Finding> {
    let mut all = Vec::new();
    for handler in handlers(&source.json).filter(|handler| handler.our_binary().is_none()) {
        if source.scope == Scope::Project
            && let Some(home) = private_data::personal_path(handler.command())
        {
            all.push(Finding::new(
                FindingKind::PersonalPath,
                &source.name,
                handler.command(),
                format!("This hook names {home}, which teammates do not have."),
                "Start from `$CLAUDE_PROJECT_DIR` or `$HOME`.",
            ));
        }
        if let Some(fault) = hook_fault(project, &handler) {
            all.push(dead_hook(source, &handler, &fault));
        }
    }
    all
}

fn dead_hook(source: &SettingsSource, handler: &Handler, fault: &HookFault) -> Finding {
    // A check before each call that never runs protects nothing.
    let is_serious = fault.is_certain && handler.event == "PreToolUse";
    let message = format!("This hook {}.", fault.cause);
    Finding {
        severity: if is_serious { Severity::Serious } else { Severity::Warning },
        ..Finding::new(FindingKind::DeadHook, &source.name, handler.command(), message, &fault.fix)
    }
}

/// `None` if nothing is known to keep the handler from running.
pub fn hook_fault(project: &Project, handler: &Handler) -> Option<HookFault> {
    if handler.command().contains("CLAUDE_PLUGIN_ROOT") {
        let fix = "Only a plugin's own hooks have that variable. Give the real path; `harnesskit init` replaces old HarnessKit entries.";
        return Some(HookFault {
            cause: "uses ${CLAUDE_PLUGIN_ROOT}, so it never runs".into(),
            fix: fix.into(),
            is_certain: true,
        });
    }
    let HookFile { path, is_program } = hook_file(project, handler)?;
    let name = text::one_line(&project.name(&path), 300);
    if !path.exists() {
        return Some(HookFault {
            cause: format!("runs {name}, which is missing"),
            fix: "Mend the path, or remove the entry.".into(),
            is_certain: is_program,
        });
    }
    if is_program && which::which(&path).is_err() {
        return Some(HookFault {
            cause: format!("runs {name}, which is not executable"),
            fix: format!("Run `chmod +x {name}`."),
            is_certain: true,
        });
    }
    None
}

/// `None` if the handler names no file by its path.
pub fn hook_file(project: &Project, handler: &Handler) -> Option<HookFile> {
    let root = project.root.to_string_lossy().into_owned();
    let words: Vec<String> = match handler.json["args"].as_array() {
        Some(args) => {
            let all =
                [handler.command()].into_iter().chain(args.iter().filter_map(|arg| arg.as_str()));
            all.map(|word| word.replace("${CLAUDE_PROJECT_DIR}", &root)).collect()
        }
        None => words_of(project, &root, handler.command())?,
    };
    let (path, is_program) = script_among(&words)?;
    Some(HookFile { path: project.root.join(path).components().collect(), is_program })
}

/// The words of the first command that a line of shell starts, with their variables filled in.
fn words_of(project: &Project, root: &str, line: &str) -> Option<Vec<String>> {
    let (assignments, command) = line.split_at(start_of_command(line));
    // As arguments, the words come back whole.
    let root_word = root.replace('\'', "'\\''");
    let line = format!("CLAUDE_PROJECT_DIR='{root_word}'; {assignments}\n: {command}");
    let start = Start::new(root.to_owned(), None, project.environment().lookup());
    let script = harnesskit_shell::read(&line, &start);
    let words = &script.commands.iter().find(|command| command.program == ":")?.args;
    Some(words.iter().map_while(|word| Some(word.literal()?.to_owned())).collect())
}

/// Where the line goes on after such words as `A=1`, `export B="x y";` or `env C=2`.
fn start_of_command(line: &str) -> usize {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';', '&']);
        let word = &rest[..end_of_word(rest)];
        let name = word.split_once('=').map_or("", |(name, _)| name);
        let is_assignment =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_assignment && word != "export" && word != "env" {
            return line.len() - rest.len();
        }
        rest = &rest[word.len()..];
    }
}

fn end_of_word(text: &str) -> usize {
    let mut closers = Vec::new();
    for (at, c) in text.char_indices() {
        match c {
            _ if closers.last() == Some(&c) => closers.truncate(closers.len() - 1),
            _ if closers.last() == Some(&'\'') => {}
            '"' | '\'' | '`' => closers.push(c),
            '(' => closers.push(')'),
            ' ' | '\t' | '\n' | ';' | '&' if closers.is_empty() => return at,
            _ => {}
        }
    }
    text.len()
}

/// The word of a command that is the path of what runs, and whether that is the program itself.
fn script_among(words: &[String]) -> Option<(&str, bool)> {
    let is_program = !is_runner(words.first()?);
    // The others may look a bare name up in a registry or on the PATH.
    let takes_names = !["python", "python3", "node", "ruby", "php"].contains(&&*words[0]);
    let is_shell = words[0].ends_with("sh");
    let mut words = words.iter().map(String::as_str);
    loop {
        match words.next()? {
            // The code follows, or a module.
            "-c" | "-e" | "-m" | "--eval" | "-Command" => return None,
            flags if is_shell && flags.starts_with('-') && flags.ends_with('c') => return None,
            option if VALUED_OPTIONS.contains(&option) => {
                words.next();
            }
            "run" | "exec" => {}
            word if word.starts_with('-') || is_runner(word) => {}
            // Past a tool that the runner starts, as in `npx eslint src/a.js`, a path is no script.
            word => {
                // One letter before the colon is a drive.
                let is_address = word.find(':').is_some_and(|at| at > 1) || word.starts_with('@');
                let is_script =
                    !takes_names && SCRIPT_ENDINGS.iter().any(|end| word.ends_with(end));
                let is_path = (word.contains('/') || is_script) && !word.contains('=');
                return (is_path && !is_address).then_some((word, is_program));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_path_is_taken_for_a_hooks_file() {
        for (command, file) in [
            ("python3 check.py", Some("check.py")),
            ("node -r ts-node/register hooks/a.ts", Some("hooks/a.ts")),
            ("bash hooks/a.sh -c x", Some("hooks/a.sh")),
            ("C:/hooks/a.exe", Some("C:/hooks/a.exe")),
            ("bash -lc ./a.sh&&./b.sh", None),
            ("npx github:acme/hook", None),
            ("npx hook.js", None),
            ("uvx --from git+https://user:word@example.com/a hook", None),
            ("deno run https://example.com/hook.ts", None),
        ] {
            let words: Vec<String> = command.split(' ').map(Into::into).collect();
            assert_eq!(super::script_among(&words).map(|(file, _)| file), file, "{command}");
        }
    }
}
