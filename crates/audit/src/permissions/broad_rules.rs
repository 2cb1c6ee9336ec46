//! Allow rules that look narrow and let any program run.

use harnesskit_shell::words;

use super::rule::{Pattern, Rule};

/// They run whatever code they are given.
const INTERPRETERS: &[&str] = &[
    "sh",
    "bash",
    "zsh",
    "dash",
    "fish",
    "python",
    "pypy",
    "py",
    "node",
    "ruby",
    "perl",
    "php",
    "lua",
    "awk",
    "gawk",
    "mawk",
    "deno",
    "bun",
    "tsx",
    "ts-node",
    "pwsh",
    "powershell",
    "cmd",
    "osascript",
    "rscript",
    "source",
    ".",
    "eval",
];
const CODE_OPTIONS: &[&str] =
    &["-c", "-e", "-p", "--eval", "-command", "-encodedcommand", "/c", "//c", "eval"];
/// With one of these first, the program is not handed any code to run.
const HARMLESS_OPTIONS: &[&str] = &["--version", "-v", "--help", "-h", "--check", "--test", "-n"];
/// With these, an interpreter only checks a file's syntax.
const SYNTAX_CHECKS: &[(&str, &str)] = &[("php", "-l"), ("ruby", "-c"), ("node", "-c")];
/// By program, in lower case: the options whose value is neither a command nor a script.
const VALUED_OPTIONS: &[(&[&str], &[&str])] = &[
    (
        &["uv", "uvx"],
        &["--with", "--from", "--python", "--project", "--directory", "--extra", "--group"],
    ),
    (&["conda"], &["-n", "--name", "-p", "--prefix"]),
    (&["npx", "bunx"], &["-p", "--package"]),
    (&["xargs", "nice"], &["-n"]),
    (&["sudo", "env"], &["-u"]),
    (&["python"], &["-w", "-x"]),
    (&["awk", "gawk", "mawk"], &["-v"]),
];
/// Besides the launchers that the `shell` crate knows, these run whatever is named next. The last word
/// of each may be left open too.
const RUNNERS: &[&str] =
    &["xargs", "timeout", "gtimeout", "nix-shell", "bun run", "deno run", "go run", "nix run"];
/// The same, with a name or a setting in between.
const REMOTE_RUNNERS: &[&str] = &["kubectl run", "git -c"];

/// Values of PowerShell's `-ExecutionPolicy`, which stand among its options.
const EXECUTION_POLICIES: &[&str] = &["bypass", "unrestricted", "remotesigned"];

/// What stands between a launcher and the command that it runs, apart from options.
#[derive(Clone, Copy, PartialEq)]
enum Between {
    Nothing,
    /// A host, a container or a setting.
    Operand,
}

/// Whether the rule, as an allow rule, lets any program run.
pub(crate) fn runs_anything(rule: &Rule) -> bool {
    rule.is_shell()
        && is_open_ended(&rule.pattern)
        && can_run_any_program(&words(&rule.start().to_lowercase()))
}

/// Whether the caller is free to choose what follows the pattern's start.
fn is_open_ended(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Any | Pattern::Prefix(_) => true,
        Pattern::Wild(pieces) => {
            // A closing quote after the wildcard does not close it off, as in `node -e "*"`.
            let is_quoted_code = pieces[0].ends_with([' ', '"', '\''])
                && pieces[1..].concat().trim_matches(['"', '\'']).is_empty();
            pieces[0].is_empty()
                || pieces.last().is_some_and(String::is_empty)
                || words(&pieces[0]).len() == 1
                || is_quoted_code
        }
        _ => false,
    }
}

/// Whether any program can run by adding words to these.
pub(crate) fn can_run_any_program(given: &[&str]) -> bool {
    let Some((program, rest)) = given.split_first() else { return true };
    if program.contains('=') {
        return can_run_any_program(rest);
    }
    let program = program.rsplit(['/', '\\']).next().unwrap_or(program).trim_end_matches(".exe");
    let language = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = &without_valued_options(language, rest)[..];
    let is_harmless = rest.first().is_some_and(|first| {
        HARMLESS_OPTIONS.contains(first) || SYNTAX_CHECKS.contains(&(language, first))
    });
    if is_harmless {
        return false;
    }
    if let Some(more) = after_launcher(program, rest, Between::Nothing) {
        let command = &more[more.iter().take_while(|word| is_launcher_option(word)).count()..];
        // In `go run .`, the dot is the project itself.
        return command.first() != Some(&".") && can_run_any_program(command);
    }
    if let Some(more) = after_launcher(program, rest, Between::Operand) {
        let command: Vec<&str> =
            more.iter().copied().filter(|word| !is_launcher_option(word)).skip(1).collect();
        return can_run_any_program(&command);
    }
    (INTERPRETERS.contains(&language) || program == ".") && leaves_code_open(rest)
}

/// The arguments that follow the launcher's own subcommand, if `program` is such a launcher.
fn after_launcher<'a>(
    program: &str,
    arguments: &'a [&'a str],
    between: Between,
) -> Option<&'a [&'a str]> {
    let others = match between {
        Between::Nothing => RUNNERS,
        Between::Operand => REMOTE_RUNNERS,
    };
    harnesskit_shell::launches(program)
        .filter(|form| form.takes_operand == (between == Between::Operand))
        .map(|form| format!("{program} {}", form.subcommand))
        .chain(others.iter().map(ToString::to_string))
        .find_map(|launcher| after_words(launcher.trim_end(), program, arguments))
}

/// The arguments past the words of `launcher`. They may stop short of its last words.
fn after_words<'a>(
    launcher: &str,
    program: &str,
    arguments: &'a [&'a str],
) -> Option<&'a [&'a str]> {
    let own: Vec<&str> = launcher.split(' ').collect();
    let shared = arguments.len().min(own.len() - 1);
    (own[0] == program && arguments[..shared] == own[1..=shared]).then(|| &arguments[shared..])
}

/// An option, a number, or the placeholder of `xargs -I {}`.
fn is_launcher_option(word: &str) -> bool {
    word.starts_with(|c: char| "-{".contains(c) || c.is_ascii_digit())
}

/// Whether an interpreter with these arguments has no script yet, or is about to be given code.
fn leaves_code_open(arguments: &[&str]) -> bool {
    let mut options = arguments.iter().take_while(|word| {
        word.starts_with('-') || CODE_OPTIONS.contains(word) || EXECUTION_POLICIES.contains(word)
    });
    options.clone().count() == arguments.len()
        || options.any(|option| CODE_OPTIONS.contains(option))
}

/// `words` without the program's own options that take a value, up to its first operand.
fn without_valued_options<'a>(program: &str, words: &[&'a str]) -> Vec<&'a str> {
    let row = VALUED_OPTIONS.iter().find(|(programs, _)| programs.contains(&program));
    let valued = row.map_or(&[][..], |(_, options)| options);
    let mut kept = Vec::new();
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        if valued.contains(&word) {
            words.next();
            continue;
        }
        kept.push(word);
        if !word.starts_with('-') && !["tool", "run"].contains(&word) {
            break;
        }
    }
    kept.into_iter().chain(words).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_no_program_and_a_syntax_check_runs_none() {
        let is_open = |start: &str| super::can_run_any_program(&harnesskit_shell::words(start));
        for start in [
            "uv run --with x",
            "conda run -n ml",
            "xargs -i {}",
            "python3 -w ignore",
            "nice -n 5",
            "awk",
            "awk -v n=1",
        ] {
            assert!(is_open(start), "{start}");
        }
        for start in [
            "go run .",
            "php -l",
            "awk -f report.awk",
            "ruby -c",
            "uv run --with x pytest",
            "conda run -n ml pytest -p",
            "env -i ls",
            "xargs -i grep",
        ] {
            assert!(!is_open(start), "{start}");
        }
    }
}
