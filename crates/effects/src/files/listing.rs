//! Paths that come from another command's output, as in `find … | xargs rm` or `rm $(ls)`.

use harnesskit_shell::{Args, Word, glob_for_regex, listed};

use super::find::VISIBLE;
use crate::git::Git;
use crate::line::Step;

/// They pass on some or all of the lines that they are given.
const FILTERS: &str = "sort uniq head tail tr tac cat tee grep egrep fgrep";

/// They pass on a part of each line, or a changed one.
const REWORDERS: &str = "cut awk sed";
/// How many lines of a file of paths are read.
const MAX_NAMES: usize = 10_000;

/// The paths that a listing would print.
pub(super) enum Listing<'a> {
    /// Those in a file.
    Names(Vec<Word>),
    /// Those that `find ROOTS TESTS` would print, if it ran in place of `lister`.
    Find { lister: Step<'a>, roots: Vec<Word>, tests: Vec<Word> },
}

/// What `find -delete` selects.
pub(super) fn deleted_by_find(step: Step<'_>) -> Option<Listing<'_>> {
    let deletes = step.command.args.iter().any(|word| word == "-delete");
    if !deletes {
        return None;
    }
    let (roots, tests) = as_find(step)?;
    Some(Listing::Find { lister: step, roots, tests })
}

/// `None` unless `word` is the output of a listing that we can follow, alone or after its folder.
pub(super) fn behind<'a>(step: Step<'a>, word: &Word) -> Option<Listing<'a>> {
    let (before, mut lister) = word.before_output().zip(step.sources(word).next())?;
    let mut narrowed = Vec::new();
    let mut is_reworded = false;
    while let Some(input) = &lister.command.stdin
        && (lister.is(FILTERS) || lister.is(REWORDERS))
    {
        is_reworded |= lister.is(REWORDERS);
        narrowed.extend(grep_as_find(lister));
        lister = lister.sources(input).next()?;
    }
    // Only a status has to be cut before its lines are paths. What else is cut may become any path.
    if is_reworded && !Git::of(lister).is_some_and(|git| git.is("status")) {
        return None;
    }
    if !before.is_empty() && !is_listed_folder(step, before, lister) {
        return None;
    }
    if let [file] = &lister.command.args[..]
        && lister.is("cat")
        && narrowed.is_empty()
    {
        let list = step.facts.read(&lister.path(file)?)?;
        let names: Vec<Word> =
            list.split(['\n', '\r', '\0']).take(MAX_NAMES).map(Word::new).collect();
        return Some(Listing::Names(names));
    }
    let (roots, tests) = as_find(lister)?;
    Some(Listing::Find { lister, roots, tests: [narrowed, tests].concat() })
}

/// Whether `prefix` is the folder that `lister` lists, as in `rm notes/$(ls notes)`.
fn is_listed_folder(step: Step, prefix: &str, lister: Step) -> bool {
    let folder = match lister.command.options("").operands.first() {
        Some(named) if lister.is("ls") => lister.path(named),
        _ => lister.path(&Word::new(".")),
    };
    folder.is_some() && prefix.ends_with('/') && step.path(&Word::new(prefix)) == folder
}

fn owned(operands: &[&Word]) -> Vec<Word> {
    operands.iter().copied().cloned().collect()
}

fn words(text: &str) -> Vec<Word> {
    text.split_whitespace().map(Word::new).collect()
}

/// The starting points and the tests of a `find` command.
type FindArgs = (Vec<Word>, Vec<Word>);

/// The `find` that would list the same paths as the step, or more.
fn as_find(step: Step) -> Option<FindArgs> {
    match step.command.program.as_str() {
        "find" | "gfind" => Some(split_find(&step.command.args)),
        "ls" => Some(ls_as_find(step)),
        "fd" | "fdfind" => fd_as_find(step),
        "grep" | "rg" => file_search_as_find(step),
        _ => git_as_find(&Git::of(step)?),
    }
}

fn split_find(args: &[Word]) -> FindArgs {
    let option_count =
        args.iter().take_while(|word| listed("-H -L -P -E -x", word.as_str())).count();
    let (options, rest) = args.split_at(option_count);
    let root_count =
        rest.iter().take_while(|word| !word.as_str().starts_with(['-', '(', '!'])).count();
    let (roots, tests) = rest.split_at(root_count);
    // A slash at the end has a symlink followed, as these options do.
    let end = if options.iter().any(|option| listed("-H -L", option.as_str())) { "/" } else { "" };
    let roots = roots.iter().map(|root| root.with_text(root.as_str().to_owned() + end));
    (roots.collect(), tests.to_vec())
}

fn ls_as_find(step: Step) -> FindArgs {
    let args = step.command.options("");
    let tests = if args.has("-d") || args.operands.iter().any(|word| word.is_glob()) {
        "-maxdepth 0"
    } else if args.has("-a -A") {
        "-mindepth 1 -maxdepth 1"
    } else {
        "-mindepth 1 -maxdepth 1 ! -name .*"
    };
    (owned(&args.operands), words(tests))
}

fn fd_as_find(step: Step) -> Option<FindArgs> {
    let own = step
        .command
        .args
        .split(|word| listed("-x --exec -X --exec-batch", word.as_str()))
        .next()?;
    let args = Args::parse(own, "-e --extension -t --type -d --max-depth -E --exclude");
    let mut tests = words(if args.has("-H -u --hidden") { "" } else { "! -path */.*" });
    let extensions = args.values("-e --extension").map(|end| ("-name", format!("*.{end}")));
    tests.extend(any_of(extensions));
    tests.extend(any_of(glob_for_regex(args.operand(0)).map(|glob| ("-name", glob))));
    Some((owned(args.operands.get(1..).unwrap_or_default()), tests))
}

/// For `grep -l` and `rg -l`, which print the names of files.
fn file_search_as_find(step: Step) -> Option<FindArgs> {
    let args = step.command.options("--include --exclude --exclude-dir -g -t");
    if !args.has("-l -L --files-with-matches") {
        return None;
    }
    let mut tests = words(&format!("{VISIBLE} ! -type d"));
    // A glob of ripgrep's with `!` leaves files out.
    let globs = args.values("--include -g").map(Word::to_string);
    let wanted = globs.filter(|glob| !glob.starts_with('!'));
    tests.extend(any_of(wanted.map(|glob| ("-name", glob))));
    Some((owned(args.operands.get(1..)?), tests))
}

fn git_as_find(git: &Git) -> Option<FindArgs> {
    let args = &git.args;
    let lists_files = match git.verb {
        "ls-files" | "diff" | "status" => !args.has("-i --ignored -d --deleted"),
        "grep" => args.has("-l -L --name-only --files-with-matches"),
        _ => false,
    };
    if !lists_files {
        return None;
    }
    let pathspecs = args.operands.iter().skip(usize::from(git.is("grep")));
    let (roots, globs): (Vec<&Word>, Vec<&Word>) =
        pathspecs.partition(|word| !word.as_str().contains('*'));
    let mut tests = words(&format!("{VISIBLE} ! -type d"));
    tests.extend(any_of(globs.iter().map(|glob| ("-path", format!("*{glob}")))));
    // The operands of `diff` may be revisions.
    let roots = if git.is("diff") { Vec::new() } else { owned(&roots) };
    Some((roots, tests))
}

/// The test that holds where one of these does, each with its glob. With none, there is no test.
fn any_of(tests: impl IntoIterator<Item = (&'static str, String)>) -> Vec<Word> {
    let each = tests.into_iter().flat_map(|(test, glob)| ["-o", test, &glob].map(Word::new));
    let inside: Vec<Word> = each.skip(1).collect();
    if inside.is_empty() { inside } else { [words("("), inside, words(")")].concat() }
}

/// The test that stands for `| grep PATTERN`, where the patterns are plain enough.
fn grep_as_find(step: Step) -> Vec<Word> {
    let args = step.command.options("-e --regexp -f --file");
    if !step.is("grep egrep fgrep") || args.has("-f --file") {
        return Vec::new();
    }
    let mut patterns: Vec<&str> = args.values("-e --regexp").map(Word::as_str).collect();
    if patterns.is_empty() {
        patterns.push(args.operand(0));
    }
    let globs: Option<Vec<String>> = patterns.into_iter().map(glob_for_regex).collect();
    let Some(globs) = globs else { return Vec::new() };
    let (path_test, name_test) =
        if args.has("-i --ignore-case") { ("-ipath", "-iname") } else { ("-path", "-name") };
    let tests = globs
        .into_iter()
        .map(|glob| (if glob.starts_with('*') { path_test } else { name_test }, glob));
    let not = if args.has("-v --invert-match") { "!" } else { "" };
    [words(not), any_of(tests)].concat()
}
