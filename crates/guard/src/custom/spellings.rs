//! The usual other ways to type the same command.

use harnesskit_effects::git::{self, Git};
use harnesskit_effects::line::Step;
use harnesskit_shell::{Command, Word, listed};

/// Programs, and their subcommands that mean the same.
const VERBS: &[(&str, &[&str])] = &[
    (
        "npm",
        &[
            "install|i|in|add",
            "uninstall|un|remove|rm|r|unlink",
            "update|up|upgrade",
            "run|run-script",
            "test|t",
            "exec|x",
            "ci|clean-install",
        ],
    ),
    ("pnpm", &["install|i", "remove|rm|uninstall|un", "update|up|upgrade", "test|t"]),
    ("bun", &["install|i", "add|a", "remove|rm"]),
    ("cargo", &["build|b", "check|c", "run|r", "test|t", "doc|d", "remove|rm"]),
    ("git", &["add|stage"]),
    ("gh glab", &["create|new", "list|ls"]),
    ("brew", &["uninstall|remove|rm"]),
];

/// A program or a subcommand of git's, and its options that mean the same.
const OPTIONS: &[(&str, &[&str])] = &[
    ("add", &["-A|--all"]),
    ("commit", &["-a|--all", "-n|--no-verify"]),
    ("add push clean checkout switch branch tag rm mv", &["-f|--force"]),
    ("push branch tag", &["-d|--delete"]),
    ("rebase", &["-i|--interactive"]),
    ("rm cp", &["-r|-R|--recursive"]),
    ("npm pnpm yarn bun", &["-g|--global", "-D|--save-dev|--dev", "-f|--force"]),
    ("pip", &["-U|--upgrade", "-e|--editable", "-r|--requirement"]),
    ("gh glab", &["-d|--draft"]),
    ("docker", &["-v|--volumes", "-a|--all"]),
];

/// A program's name without its version, as `pip` for `pip3.12`.
pub(super) fn program(name: &str) -> &str {
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match name {
        "nodejs" => "node",
        "py.test" => "pytest",
        _ if listed("pip python", bare) => bare,
        _ => name,
    }
}

fn row_of(table: &[(&str, &[&'static str])], key: &str, word: &str) -> Option<&'static str> {
    let rows = table.iter().filter(|(keys, _)| listed(keys, key)).flat_map(|(_, rows)| *rows);
    rows.copied().find(|row| row.split('|').any(|name| name == word))
}

/// An operand of a rule's command, as a pattern with the words that mean the same.
pub(super) fn verb<'a>(wanted: &Command, word: &'a str) -> &'a str {
    let is_verb = wanted.args.first().is_some_and(|first| first == word)
        || listed("gh glab", &wanted.program);
    if is_verb { row_of(VERBS, &wanted.program, word).unwrap_or(word) } else { word }
}

/// The same for an option. Several letters, as in `-fd`, are several options.
pub(super) fn options(wanted: &Command, word: &str) -> Vec<String> {
    let key = git::verb(wanted).unwrap_or(program(&wanted.program));
    let is_known = wanted.program == "git" || OPTIONS.iter().any(|(keys, _)| listed(keys, key));
    let mut names = vec![word.to_owned()];
    if is_known && word[1..].bytes().all(|byte| byte.is_ascii_alphabetic()) {
        names = word[1..].chars().map(|letter| format!("-{letter}")).collect();
    }
    let rows = |name: &String| row_of(OPTIONS, key, name).unwrap_or(name).to_owned();
    names.iter().map(rows).collect()
}

/// The step's arguments as they would be for other subcommands that do the same.
pub(super) fn others(step: Step, wanted: &Command) -> Vec<Vec<Word>> {
    let words: Vec<&str> = step.command.args.iter().map(Word::as_str).collect();
    // A rule on a bare subcommand, such as `git checkout`, is about just that one.
    let has_operands = wanted.args.len() > 1;
    let lines: Vec<Vec<String>> = match (step.command.program.as_str(), &words[..]) {
        ("yarn", []) => vec![owned(&["install"])],
        ("pnpm" | "yarn", ["run", script @ ..]) => vec![owned(script)],
        ("npm", ["run", script @ ("test" | "start"), ..]) => vec![owned(&[script])],
        ("pnpm" | "yarn", _) | ("npm", ["test" | "t" | "start", ..]) if has_operands => {
            vec![owned(&[&["run"], &words[..]].concat())]
        }
        ("git", _) if has_operands => {
            Git::of(step).map(|git| of_git(&git, &words)).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    lines.into_iter().map(|line| line.into_iter().map(Word::new).collect()).collect()
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

fn of_git(git: &Git, words: &[&str]) -> Vec<Vec<String>> {
    let options: Vec<&str> = words.iter().copied().filter(|word| word.starts_with('-')).collect();
    let line = |start: &[&str]| owned(&[start, &options].concat());
    let operands: Vec<&str> = git.args.operands.iter().map(|word| word.as_str()).collect();
    let new_branch = git.args.value("-b -B -c -C --create").map(Word::as_str);
    match (git.verb, &operands[..], new_branch) {
        ("pull", [remote, branch, ..], _) => {
            let verb = if git.args.has("-r --rebase") { "rebase" } else { "merge" };
            vec![line(&[verb, branch]), line(&[verb, &format!("{remote}/{branch}")])]
        }
        ("merge" | "rebase", [revision, ..], _) => match remote_branch(git, revision) {
            Some((remote, branch)) => {
                vec![line(&[git.verb, branch]), line(&["pull", remote, branch])]
            }
            None => vec![line(&[git.verb, revision.trim_start_matches("refs/heads/")])],
        },
        ("push", ..) if git.args.has("--tags") => Vec::new(),
        ("push", ..) => {
            let remote = operands.first().copied().unwrap_or("origin");
            let specs = operands.get(1..).filter(|specs| !specs.is_empty()).unwrap_or(&["HEAD"]);
            let mut lines = Vec::new();
            for spec in specs {
                if let Some(branch) = target_of(git, spec) {
                    let force = if spec.starts_with('+') { "--force" } else { "--" };
                    lines.push(line(&["push", remote, &branch, force]));
                }
            }
            lines
        }
        ("switch", _, Some(name)) => vec![owned(&["checkout", "-b", name])],
        ("checkout", _, Some(name)) => vec![owned(&["switch", "-c", name])],
        ("restore", ..) if git.args.has("-S --staged") && !git.args.has("-W --worktree") => {
            Vec::new()
        }
        ("switch" | "restore", ..) => vec![line(&[&["checkout"], &operands[..]].concat())],
        ("checkout", ..) => {
            let names_files = git.args.operands.iter().any(|word| git.names_files(word));
            vec![line(&[&[if names_files { "restore" } else { "switch" }], &operands[..]].concat())]
        }
        _ => Vec::new(),
    }
}

/// The two parts of a name such as `origin/main`.
fn remote_branch<'a>(git: &Git, revision: &'a str) -> Option<(&'a str, &'a str)> {
    let name = revision.trim_start_matches("refs/").trim_start_matches("remotes/");
    let (remote, branch) = name.split_once('/')?;
    if !listed("origin upstream", remote) {
        let folder = git.repo()?.common_dir.join("refs/remotes").join(remote);
        git.step.facts.kind(&folder)?;
    }
    Some((remote, branch))
}

/// The branch on the remote to which a refspec pushes.
fn target_of(git: &Git, spec: &str) -> Option<String> {
    match spec.trim_start_matches('+').rsplit(':').next()?.trim_start_matches("refs/heads/") {
        "HEAD" | "@" => git::branch(git.step, &git.repo()?),
        name => Some(name.to_owned()),
    }
}
