//! Tells the commands that cannot change a file. A program that is not listed here may write.

use harnesskit_shell::{Command, Place, Script};

use crate::git;

/// They write no file, whatever their arguments.
const READERS: &[&str] = &[
    ":",
    "[",
    "basename",
    "bat",
    "break",
    "cat",
    "cd",
    "cksum",
    "cmp",
    "column",
    "comm",
    "continue",
    "cut",
    "date",
    "declare",
    "df",
    "diff",
    "dig",
    "dirname",
    "du",
    "echo",
    "egrep",
    "exit",
    "export",
    "expr",
    "false",
    "fgrep",
    "file",
    "fold",
    "free",
    "grep",
    "head",
    "hexdump",
    "hostname",
    "id",
    "jq",
    "local",
    "ls",
    "lsof",
    "md5",
    "md5sum",
    "netstat",
    "nl",
    "nproc",
    "od",
    "paste",
    "pgrep",
    "popd",
    "printenv",
    "printf",
    "ps",
    "pushd",
    "pwd",
    "read",
    "readlink",
    "realpath",
    "return",
    "rev",
    "seq",
    "set",
    "sha1sum",
    "sha256sum",
    "shasum",
    "shift",
    "sleep",
    "ss",
    "stat",
    "strings",
    "sw_vers",
    "tac",
    "tail",
    "test",
    "tr",
    "true",
    "type",
    "uname",
    "unset",
    "uptime",
    "wait",
    "wc",
    "whereis",
    "which",
    "whoami",
];
/// The command that they run is in the script too, and is judged by itself.
const WRAPPERS: &[&str] = &["command", "env", "nice", "timeout", "xargs"];
/// Readers, with the options that make them write or run something.
const READERS_UNLESS: &[(&str, &[&str])] = &[
    ("find", &["-delete", "-fls", "-fprint"]),
    ("fd", &[]),
    ("rg", &["--pre"]),
    ("sort", &["-o", "--o", "--compress-program"]),
    ("tree", &["-o"]),
];
const GIT_READERS: &[&str] = &[
    "blame",
    "cat-file",
    "check-ignore",
    "cherry",
    "count-objects",
    "describe",
    "diff",
    "diff-tree",
    "for-each-ref",
    "grep",
    "log",
    "ls-files",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "name-rev",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-ref",
    "status",
    "version",
];
/// Subcommands that only list when they are given one of these words, or with `""` no operand.
const GIT_LISTERS: &[(&str, &[&str])] = &[
    ("branch", &[""]),
    ("reflog", &["", "show"]),
    ("remote", &["", "get-url", "show"]),
    ("stash", &["list", "show"]),
    ("submodule", &["status"]),
    ("tag", &[""]),
    ("worktree", &["list"]),
];
/// `gh pr view` and its kin talk to the server only.
const GH_READERS: &[&str] = &["checks", "diff", "list", "status", "view", "watch"];
const HARNESSKIT_READERS: &[&str] = &["diff", "log", "review", "timeline"];

/// Whether the line is known to leave every file as it is.
pub fn only_reads(script: &Script) -> bool {
    script.gap.is_none()
        && script.commands.iter().all(|command| command.redirects.is_empty() && is_reader(command))
}

pub(super) fn is_reader(command: &Command) -> bool {
    let program = command.program.as_str();
    let words = || command.args.iter().map(|word| word.as_str());
    // `./test` and `scripts/find` are the project's own, whatever their names.
    if command.place != Place::Local || command.is_local_file || command.variable("PATH").is_some()
    {
        return false;
    }
    if let Some((_, options)) = READERS_UNLESS.iter().find(|(name, _)| *name == program) {
        return !words().any(|word| is_one_of(word, options));
    }
    match program {
        "git" => git::parse(command).is_some_and(|parsed| git_reads(&parsed)),
        "gh" => {
            let args = command.options("-R --repo");
            args.operand(0) == "api" || GH_READERS.contains(&args.operand(1))
        }
        "harnesskit" => HARNESSKIT_READERS.contains(&command.options("").operand(0)),
        "sed" => sed_reads(command),
        "awk" => !words().any(|word| {
            word.contains(['>', '|'])
                || word.contains("system")
                || word.starts_with("-i")
                || word.starts_with("-f")
        }),
        // A second operand is the output file.
        "uniq" => command.options("-f -s -w").operands.len() < 2,
        _ => READERS.contains(&program) || WRAPPERS.contains(&program),
    }
}

/// Whether the word starts with one of the options. `-o` also counts in a cluster such as `-uo`.
fn is_one_of(word: &str, options: &[&str]) -> bool {
    let is_cluster = word.starts_with('-') && !word.starts_with("--");
    (is_cluster && word.contains('o') && options.contains(&"-o"))
        || options.iter().any(|option| word.starts_with(option))
}

fn git_reads(git: &git::Parsed) -> bool {
    let lists =
        |(verb, words): &(&str, &[&str])| *verb == git.verb && words.contains(&git.args.operand(0));
    !git.global.has("-c")
        && (GIT_READERS.contains(&git.verb) || GIT_LISTERS.iter().any(lists))
        && !git.args.has("--output -O --open-files-in-pager")
}

fn sed_reads(command: &Command) -> bool {
    let args = command.options("-e --expression -f --file -i?");

    let mut given = args.values("-e --expression").peekable();
    let scripts_pass = match given.peek() {
        Some(_) => given.all(|script| is_harmless_sed_script(script.as_str())),
        None => is_harmless_sed_script(args.operand(0)),
    };
    scripts_pass && !args.has("-i -I --in-place -f --file")
}

/// Only printing lines and substituting pass: a script can also write files and run commands.
fn is_harmless_sed_script(script: &str) -> bool {
    let prints = script.bytes().all(|byte| byte.is_ascii_digit() || b",;$+ pqd".contains(&byte));
    let mut parts = script.split(script.chars().nth(1).unwrap_or('/'));
    let substitutes = parts.next() == Some("s")
        && parts.nth(2).is_some_and(|flags| flags.bytes().all(|flag| b"gipI".contains(&flag)))
        && parts.next().is_none();
    let finds = script.starts_with('/') && script.ends_with("/p") && !script.contains([';', '\n']);
    prints || substitutes || finds
}

#[cfg(test)]
mod tests {
    use harnesskit_shell::Start;

    #[test]
    fn only_what_is_known_to_read_passes() {
        let only_reads = |line| {
            super::only_reads(&harnesskit_shell::read(
                line,
                &Start::new("/app".into(), None, |_| None),
            ))
        };
        for line in [
            "cd src && git status --short; git log --oneline -5 | head",
            "grep -rn TODO . 2>/dev/null | sort | uniq -c | wc -l",
            "sed -n '10,20p' a.py; sed 's/a/b/g' a.py; awk '{print $1}' a.txt",
            "find . -name '*.py' | xargs wc -l",
            "for f in *.md; do /bin/cat \"$f\"; done",
            "harnesskit timeline --all; harnesskit diff --stat",
            "git branch -a; git stash list; gh pr view 3 --json title",
        ] {
            assert!(only_reads(line), "{line}");
        }
        for line in [
            "make",
            "./test",
            "scripts/find x",
            "PATH=bin ls",
            "ls > out",
            "cat a | tee b",
            "echo $(./x)",
            "find . -delete",
            "find . -exec ./x {} +",
            "ls | xargs rm",
            "env A=1 ./x",
            "sed -i s/a/b/ a",
            "sed -n 'w out' a",
            "sed 's/a/b/w out' a",
            "sort -uo a a",
            "uniq a b",
            "awk '{print > \"a\"}'",
            "git stash",
            "git branch -D x",
            "git diff --output=a",
            "git -c core.pager=./x log",
            "git wipe",
            "gh pr checkout 3",
            "ls() { ./x; }; ls",
            "echo 'unclosed",
            "$X",
            "rg --pre ./x a",
        ] {
            assert!(!only_reads(line), "{line}");
        }
    }
}
