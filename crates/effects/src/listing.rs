//! Paths that come from another command's output, as in `find … | xargs rm` or `rm $(ls)`.

use harnesskit_shell::{Word, glob_for_regex, listed};

use super::find::VISIBLE;
use crate::git::Git;
use crate::line::Step;

/// They pass on some or all of the lines that they are given.
const FILTERS: &str = "sort uniq head tail tr tac cat tee grep egrep fgrep";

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
    let (roots, tests) = as_find(step).filter(|_| deletes)?;
    Some(Listing::Find { lister: step, roots, tests })
}

/// `None` unless `word` is the output of a listing that we can follow, alone or after its folder.
pub(super) fn behind<'a>(step: Step<'a>, word: &Word) -> Option<Listing<'a>> {
    let (before, mut lister) = word.before_output().zip(step.sources(word).next())?;
    let mut narrowed = Vec::new();
    let mut is_reworded = false;
    while let Some(input) =
        lister.command.stdin.as_ref().filter(|_| lister.is(FILTERS) || lister.is(REWORDERS))
    {
        is_reworded |= lister.is(REWORDERS);
        narrowed.extend(grep_as_find(lister));
        lister = lister.sources(input).next()?;
    }
    // Only a status has to be cut before its lines are paths. What else is cut may become any path.
    if is_reworded && !Git::of(lister).is_some_and(|git| git.is("status")) {
        return None;
    }
    if !before.is_empty() {
        let named = lister.command.options("").operands.into_iter().find(|_| lister.is("ls"));
        let folder = lister.path(named.unwrap_or(&Word::new(".")))?;
        (before.ends_with('/') && step.path(&Word::new(before))? == folder).then_some(())?;
    }
    if let ([file], true) = (&lister.command.args[..], lister.is("cat") && narrowed.is_empty()) {
        let list = step.facts.read(&lister.path(file)?)?;
        let names: Vec<Word> =
            list.split(['\n', '\r', '\0']).take(MAX_NAMES).map(Word::new).collect();
        return Some(Listing::Names(names));
    }
    let (roots, tests) = as_find(lister)?;
    Some(Listing::Find { lister, roots, tests: [narrowed, tests].concat() })
}

fn words(text: &str) -> Vec<Word> {
    text.split_whitespace().map(Word::new).collect()
}

/// The starting points and tests of the `find` that would list the same paths, or more.
fn as_find(step: Step) -> Option<(Vec<Word>, Vec<Word>)> {
    let all = &step.command.args;
    let owned = |operands: &[&Word]| operands.iter().copied().cloned().collect::<Vec<Word>>();
    match step.command.program.as_str() {
        "find" | "gfind" => {
            let (options, all) = all.split_at(
                all.iter().take_while(|word| listed("-H -L -P -E -x", word.as_str())).count(),
            );
            let end = if options.iter().any(|it| listed("-H -L", it.as_str())) { "/" } else { "" };
            let roots =
                all.iter().take_while(|word| !word.as_str().starts_with(['-', '(', '!'])).count();
            let entered =
                all[..roots].iter().map(|root| root.with_text(root.as_str().to_owned() + end));
            Some((entered.collect(), all[roots..].to_vec()))
        }
        "ls" => {
            let args = step.command.options("");
            let named = args.has("-d") || args.operands.iter().any(|word| word.is_glob());
            let hidden = if args.has("-a -A") { "" } else { "! -name .*" };
            let tests = if named {
                "-maxdepth 0".into()
            } else {
                format!("-mindepth 1 -maxdepth 1 {hidden}")
            };
            Some((owned(&args.operands), words(&tests)))
        }
        "fd" | "fdfind" => {
            let own =
                all.split(|word| listed("-x --exec -X --exec-batch", word.as_str())).next()?;
            let args = harnesskit_shell::Args::parse(
                own,
                "-e --extension -t --type -d --max-depth -E --exclude",
            );
            let mut tests = words(if args.has("-H -u --hidden") { "" } else { "! -path */.*" });
            let extensions = args.values("-e --extension").map(|end| ("-name", format!("*.{end}")));
            tests.extend(any_of(extensions));
            tests.extend(any_of(glob_for_regex(args.operand(0)).map(|glob| ("-name", glob))));
            Some((owned(args.operands.get(1..).unwrap_or_default()), tests))
        }
        "grep" | "rg" => {
            let args = step.command.options("--include --exclude --exclude-dir -g -t");
            let mut tests = words(&format!("{VISIBLE} ! -type d"));
            // A glob of ripgrep's with `!` leaves files out.
            let globs = args.values("--include -g").map(Word::to_string);
            let wanted = globs.filter(|glob| !glob.starts_with('!'));
            tests.extend(any_of(wanted.map(|glob| ("-name", glob))));
            Some((owned(args.operands.get(1..)?), tests))
                .filter(|_| args.has("-l -L --files-with-matches"))
        }
        _ => {
            let git = Git::of(step).filter(|git| {
                let lists =
                    git.is("ls-files diff status") && !git.args.has("-i --ignored -d --deleted");
                lists || (git.is("grep") && git.args.has("-l -L --name-only --files-with-matches"))
            })?;
            let (roots, globs): (Vec<&Word>, Vec<&Word>) = git
                .args
                .operands
                .iter()
                .skip(usize::from(git.is("grep")))
                .partition(|word| !word.as_str().contains('*'));
            let mut tests = words(&format!("{VISIBLE} ! -type d"));
            tests.extend(any_of(globs.iter().map(|glob| ("-path", format!("*{glob}")))));
            Some((owned(if git.is("diff") { &[] } else { &roots }), tests))
        }
    }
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
    let mut patterns: Vec<&str> = args.values("-e --regexp").map(Word::as_str).collect();
    if patterns.is_empty() {
        patterns.push(args.operand(0));
    }
    let globs: Option<Vec<String>> = patterns.into_iter().map(glob_for_regex).collect();
    let Some(globs) = globs.filter(|_| step.is("grep egrep fgrep") && !args.has("-f --file"))
    else {
        return Vec::new();
    };
    let test = |glob: &str| match (glob.starts_with('*'), args.has("-i --ignore-case")) {
        (true, true) => "-ipath",
        (true, false) => "-path",
        (false, true) => "-iname",
        (false, false) => "-name",
    };
    let not = if args.has("-v --invert-match") { "!" } else { "" };
    [words(not), any_of(globs.into_iter().map(|glob| (test(&glob), glob)))].concat()
}
