//! What a shell line has to do with tests: whether it runs some, a whole suite, or edits on the side.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_effects as effects;
use harnesskit_project::detect::Package;
use harnesskit_project::log::Effects;
use harnesskit_project::{progress, toolchains};
use harnesskit_shell::{Command, Place, Script, Start, Word};

/// Options that change what a run prints, or when it gives up, and never which tests must pass.
const COSMETIC: &[&str] = &[
    "--",
    "-q",
    "-qq",
    "-v",
    "-vv",
    "-vvv",
    "-x",
    "-xq",
    "-qx",
    "-xv",
    "-xvs",
    "-s",
    "-ra",
    "-rA",
    "-rf",
    "--quiet",
    "--verbose",
    "--silent",
    "--no-header",
    "--no-color",
    "--nocapture",
    "--no-fail-fast",
    "--failfast",
    "--exitfirst",
    "--bail",
    "--run",
    "--ci",
    "--runInBand",
    "--noinput",
    "--no-input",
    "--locked",
    "--offline",
    "-count=1",
];
const COSMETIC_STARTS: &[&str] =
    &["--tb=", "--color", "--reporter=", "--maxfail=", "--durations=", "--verbosity="];
/// Any other variable may choose the tests, as `PYTEST_ADDOPTS` does.
const HARMLESS_VARIABLES: &[&str] = &[
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "RUST_BACKTRACE",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
];
/// These leave the files in the worktree as they are.
const QUIET_GIT_VERBS: &[&str] =
    &["add", "stage", "commit", "branch", "config", "fetch", "push", "tag", "remote"];

/// A glance at the text, so that most lines are never parsed.
pub fn may_test(line: &str) -> bool {
    line.split([';', '&', '|', '\n']).any(names_tests)
}

fn names_tests(command: &str) -> bool {
    const NEVER_TEST: &[&str] =
        &["cat", "ls", "grep", "rg", "find", "head", "tail", "sed", "wc", "git", "echo", "cd"];
    let mut words = command.split_whitespace().peekable();
    if words.peek().is_some_and(|program| NEVER_TEST.contains(program)) {
        return false;
    }
    words.any(|word| {
        word.contains("test") || toolchains::is_test_runner(word.rsplit('/').next().unwrap_or(word))
    })
}

/// The effects of one command, as if it were the whole line.
fn effects_alone(command: &Command) -> Effects {
    let mut alone = command.clone();
    alone.decides_status = true;
    alone.redirects.clear();
    effects::summarize(&Script::from(alone), Path::new("/"))
}

/// Whether this one command starts a test runner.
pub fn runs_tests(command: &Command) -> bool {
    effects_alone(command).tests.is_some()
}

/// Whether its output goes to a file in the project that tests may depend on.
fn redirects_into_code(command: &Command, root: &Path) -> bool {
    command.redirects.iter().any(|redirect| {
        let file = command.cwd.join(&redirect.target);
        file.literal()
            .is_none_or(|file| Path::new(file).strip_prefix(root).is_ok_and(progress::is_code))
    })
}

/// The commands that do the line's work: not those that show something, or only start another.
pub fn working(script: &Script) -> Vec<&Command> {
    working_among(script, script.commands.len())
}

/// Those of the first `count` commands that are [`working`].
fn working_among(script: &Script, count: usize) -> Vec<&Command> {
    let mut working = Vec::new();
    for (at, command) in script.commands[..count].iter().enumerate() {
        let is_wrapper = script.commands.get(at + 1).is_some_and(|next| wraps(command, next));
        if !is_wrapper && !sets_up_shell(command) && !effects_alone(command).looks {
            working.push(command);
        }
    }
    working
}

/// Whether the arguments of `outer` end with all of `inner`.
fn wraps(outer: &Command, inner: &Command) -> bool {
    let Some(at) = outer.args.len().checked_sub(inner.args.len() + 1) else { return false };
    outer.args[at].as_str().to_lowercase().ends_with(&inner.program)
        && outer.args[at + 1..].iter().map(Word::as_str).eq(inner.args.iter().map(Word::as_str))
}

fn sets_up_shell(command: &Command) -> bool {
    match command.program.as_str() {
        "set" => true,
        "source" | "." => {
            command.args.first().is_some_and(|file| file.as_str().ends_with("/activate"))
        }
        _ => false,
    }
}

fn is_cosmetic(word: &str) -> bool {
    COSMETIC.contains(&word) || COSMETIC_STARTS.iter().any(|start| word.starts_with(start))
}

/// The words that choose a command's tests.
fn selecting_words(command: &Command) -> Vec<&str> {
    let program = if command.program.starts_with("python") { "python" } else { &command.program };
    let mut words: Vec<&str> =
        command.args.iter().map(|word| word.as_str()).filter(|word| !is_cosmetic(word)).collect();
    // `npm run test` is `npm test`, and without a terminal `vitest` is `vitest run`.
    if words.first() == Some(&"run") && ["npm", "pnpm", "yarn", "vitest"].contains(&program) {
        words.remove(0);
    }
    words.insert(0, program);
    words
}

/// Reads a line as if it ran in `folder`.
pub fn read_in(line: &str, folder: &Path) -> Script {
    harnesskit_shell::read(line, &Start::new(spelling::for_shell(folder), None, |_| None))
}

/// Whether the line, if it succeeds, has passed all of the package's tests on the tree as it was before.
pub fn runs_whole_suite(script: &Script, package: &Package, root: &Path) -> bool {
    if script.gap.is_some() || !script.commands.iter().all(|command| is_plain(command, root)) {
        return false;
    }
    let ran = working(script);
    let folder: PathBuf = root.join(&package.path).components().collect();
    package.commands.get("test").into_iter().chain(&package.test_script).any(|line| {
        let suite = read_in(line, &folder);
        let suite = working(&suite);
        !suite.is_empty()
            && suite.len() == ran.len()
            && ran.iter().zip(suite).all(|(ran, wanted)| runs_same_tests(ran, wanted))
    })
}

/// Whether it runs on this machine, with the arguments that it shows, and writes no code.
fn is_plain(command: &Command, root: &Path) -> bool {
    command.place == Place::Local
        && command.program != "xargs"
        && !redirects_into_code(command, root)
}

fn runs_same_tests(ran: &Command, wanted: &Command) -> bool {
    let is_harmless = |name: &str| {
        HARMLESS_VARIABLES.contains(&name) || wanted.variable(name) == ran.variable(name)
    };
    ran.decides_status
        && ran.cwd.literal().map(Path::new) == wanted.cwd.literal().map(Path::new)
        && ran.args.iter().all(|word| word.literal().is_some())
        && ran.env.iter().chain(&wanted.env).all(|(name, _)| is_harmless(name))
        && selecting_words(ran) == selecting_words(wanted)
}

/// What makes two commands the same check: the folder, the variables and the words.
fn unit(command: &Command) -> Option<String> {
    let words: Option<Vec<&str>> = command.args.iter().map(|word| word.literal()).collect();
    let words = match &words?[..] {
        _ if runs_tests(command) => selecting_words(command),
        ["run", script @ ..] if ["pnpm", "yarn"].contains(&command.program.as_str()) => {
            [&[command.program.as_str()], script].concat()
        }
        words => [&[command.program.as_str()], words].concat(),
    };
    let set = command.env.iter().filter(|(name, _)| !HARMLESS_VARIABLES.contains(&name.as_str()));
    let variables: Vec<String> = set.map(|(name, value)| format!("{name}={value}")).collect();
    let script =
        command.script.as_ref().map(|script| script.path.as_str().trim_start_matches("./"));
    let folder: PathBuf = Path::new(command.cwd.literal()?).components().collect();
    Some(format!("{folder:?} {variables:?} {script:?} {words:?}"))
}

/// The checks that a line is made of, if it is nothing but those with `&&` between them.
pub(crate) fn units_of(line: &str, folder: &Path) -> Option<Vec<String>> {
    let script = read_in(line, folder);
    let is_plain = |command: &Command| {
        command.decides_status && (command.program == "cd" || !effects_alone(command).looks)
    };
    let working = working(&script);
    if script.gap.is_some() || working.is_empty() || !script.commands.iter().all(is_plain) {
        return None;
    }
    working.into_iter().map(unit).collect()
}

/// The checks among the first `count` commands that have passed if the line succeeds.
pub(crate) fn units_in(script: &Script, count: usize) -> Vec<String> {
    working_among(script, count)
        .into_iter()
        .filter(|command| command.decides_status && command.place == Place::Local)
        .filter_map(unit)
        .collect()
}

/// The runner that is all that the package's test command starts, as far as its text shows.
pub fn sole_runner(package: &Package) -> Option<String> {
    let line = package.test_script.as_ref().or(package.commands.get("test"))?;
    let script = read_in(line, Path::new("/"));
    match working(&script)[..] {
        [runner] if script.commands.last().is_some_and(|last| std::ptr::eq(last, runner)) => {
            Some(runner.program.clone())
        }
        _ => None,
    }
}

/// Whether a command before number `commit` may change the code that it commits.
pub fn may_edit_before(script: &Script, commit: usize, root: &Path) -> bool {
    script.commands[..commit].iter().any(|command| redirects_into_code(command, root))
        || working_among(script, commit).into_iter().any(|command| {
            !is_quiet_git(command) && !runs_tests(command) && !is_shell_with_commit(command)
        })
}

/// Whether it is a git command that leaves the worktree's files as they are.
fn is_quiet_git(command: &Command) -> bool {
    if command.program != "git" {
        return false;
    }
    let words: Vec<&str> = command.args.iter().map(Word::as_str).collect();
    let words = match &words[..] {
        ["-C", _folder, rest @ ..] => rest,
        all => all,
    };
    match words {
        [] | ["checkout", "-b", _] | ["switch", "-c", _] => true,
        [verb, ..] => QUIET_GIT_VERBS.contains(verb),
    }
}

/// A shell that is given the commit as text has the text's commands after it.
fn is_shell_with_commit(command: &Command) -> bool {
    matches!(command.program.as_str(), "sh" | "bash" | "zsh")
        && command.args.iter().any(|word| word.as_str().contains("commit"))
}
