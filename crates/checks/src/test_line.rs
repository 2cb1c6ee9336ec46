//! What a shell line has to do with tests: whether it runs some, a whole suite, or edits on the side.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_effects as effects;
use harnesskit_project::detect::Package;
use harnesskit_project::log::Effects;
use harnesskit_project::{progress, toolchains};
use harnesskit_shell::{Command, Place, Script, Start};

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
    let names_tests = |part: &str| {
        let mut words = part.split_whitespace();
        let program = words.clone().next().unwrap_or_default();
        !["cat", "ls", "grep", "rg", "find", "head", "tail", "sed", "wc", "git", "echo", "cd"]
            .contains(&program)
            && words.any(|word| {
                word.contains("test")
                    || toolchains::is_test_runner(word.rsplit('/').next().unwrap_or(word))
            })
    };
    line.split([';', '&', '|', '\n']).any(names_tests)
}

/// The effects of one command, as if it were the whole line.
fn alone(command: &Command) -> Effects {
    let mut script = Script::default();
    script.commands.push(command.clone());
    script.commands[0].decides_status = true;
    script.commands[0].redirects.clear();
    effects::summarize(&script, Path::new("/"))
}

/// Whether this one command starts a test runner.
pub fn runs_tests(command: &Command) -> bool {
    alone(command).tests.is_some()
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
    let starts = |outer: &Command, inner: &Command| {
        let before = outer.args.len().checked_sub(inner.args.len() + 1);
        before.is_some_and(|at| {
            outer.args[at].as_str().to_lowercase().ends_with(&inner.program)
                && outer.args[at + 1..]
                    .iter()
                    .map(|word| word.as_str())
                    .eq(inner.args.iter().map(|word| word.as_str()))
        })
    };
    let is_working = |(at, command): &(usize, &Command)| {
        let activates = matches!(command.program.as_str(), "source" | ".")
            && command.args.first().is_some_and(|file| file.as_str().ends_with("/activate"));
        let is_wrapper = script.commands.get(at + 1).is_some_and(|next| starts(command, next));
        !(activates || is_wrapper || command.program == "set" || alone(command).looks)
    };
    script.commands.iter().enumerate().filter(is_working).map(|(_, command)| command).collect()
}

/// The words that choose a command's tests.
fn choice(command: &Command) -> Vec<&str> {
    let is_cosmetic = |word: &&str| {
        COSMETIC.contains(word) || COSMETIC_STARTS.iter().any(|start| word.starts_with(start))
    };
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
    let (ran, folder) = (working(script), root.join(&package.path));
    let is_same = |(ran, own): (&&Command, &Command)| {
        let is_harmless = |name: &str| {
            HARMLESS_VARIABLES.contains(&name) || own.variable(name) == ran.variable(name)
        };
        ran.decides_status
            && ran.cwd.literal().map(Path::new) == own.cwd.literal().map(Path::new)
            && ran.args.iter().all(|word| word.literal().is_some())
            && ran.env.iter().chain(&own.env).all(|(name, _)| is_harmless(name))
            && choice(ran) == choice(own)
    };
    let is_suite = |line: &String| {
        let own = read_in(line, &folder.components().collect::<PathBuf>());
        let own = working(&own);
        !own.is_empty() && own.len() == ran.len() && ran.iter().zip(own).all(is_same)
    };
    let is_plain = |command: &Command| {
        command.place == Place::Local
            && command.program != "xargs"
            && !redirects_into_code(command, root)
    };
    script.gap.is_none()
        && script.commands.iter().all(is_plain)
        && package.commands.get("test").into_iter().chain(&package.test_script).any(is_suite)
}

/// What makes two commands the same check: the folder, the variables and the words.
fn unit(command: &Command) -> Option<String> {
    let words: Option<Vec<&str>> = command.args.iter().map(|word| word.literal()).collect();
    let words = match &words?[..] {
        _ if runs_tests(command) => choice(command),
        ["run", script @ ..] if ["pnpm", "yarn"].contains(&command.program.as_str()) => {
            [&[command.program.as_str()], script].concat()
        }
        words => [&[command.program.as_str()], words].concat(),
    };
    let set = command.env.iter().filter(|(name, _)| !HARMLESS_VARIABLES.contains(&name.as_str()));
    let variables: Vec<String> = set.map(|(name, value)| format!("{name}={value}")).collect();
    let script = command.script.as_ref().map(|it| it.path.as_str().trim_start_matches("./"));
    let folder: PathBuf = Path::new(command.cwd.literal()?).components().collect();
    Some(format!("{folder:?} {variables:?} {script:?} {words:?}"))
}

/// The checks that a line is made of, if it is nothing but those with `&&` between them.
pub(crate) fn units_of(line: &str, folder: &Path) -> Option<Vec<String>> {
    let script = read_in(line, folder);
    let is_plain = |command: &Command| {
        command.decides_status && (command.program == "cd" || !alone(command).looks)
    };
    let working = working(&script);
    if script.gap.is_some() || working.is_empty() || !script.commands.iter().all(is_plain) {
        return None;
    }
    working.into_iter().map(unit).collect()
}

/// The checks among the first `count` commands that have passed if the line succeeds.
pub(crate) fn units_in(script: &Script, count: usize) -> Vec<String> {
    let first = script.commands[..count].as_ptr_range();
    let counts = |command: &&Command| {
        command.decides_status
            && command.place == Place::Local
            && first.contains(&std::ptr::from_ref(*command))
    };
    working(script).into_iter().filter(counts).filter_map(unit).collect()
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
    let leaves_files = |command: &Command| {
        let words: Vec<&str> = command.args.iter().map(|word| word.as_str()).collect();
        let words = words.strip_prefix(&["-C"]).and_then(|rest| rest.get(1..)).unwrap_or(&words);
        let is_quiet_git = command.program == "git"
            && match words {
                ["checkout", "-b", _] | ["switch", "-c", _] => true,
                [verb, ..] => QUIET_GIT_VERBS.contains(verb),
                [] => true,
            };
        is_quiet_git || runs_tests(command)
    };
    let earlier = &script.commands[..commit];
    let is_earlier =
        |command: &&Command| earlier.as_ptr_range().contains(&std::ptr::from_ref(*command));
    // A shell that is given the commit as text has the text's commands after it.
    let is_shell = |command: &Command| {
        matches!(command.program.as_str(), "sh" | "bash" | "zsh")
            && command.args.iter().any(|word| word.as_str().contains("commit"))
    };
    earlier.iter().any(|command| redirects_into_code(command, root))
        || working(script)
            .into_iter()
            .filter(is_earlier)
            .any(|command| !leaves_files(command) && !is_shell(command))
}
