//! Which files a command prints or sends.

use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_shell::{Args, Word, listed};

use crate::secrets::search::{self, GREP_OPTIONS};

/// They print their files, or their input, in some form.
const PRINTERS: &str = "cat tac nl head tail less more bat batcat od xxd hexdump strings base64 \
    base32 sort uniq cut paste diff sdiff diff3 colordiff delta difft column rev fold fmt expand \
    shuf join tr tee pr comm view gzip tar xargs";
/// Their first operand is a pattern or a program, unless an option gives that.
const SEARCHERS: &str = "grep egrep fgrep rg ag ack sed gsed awk gawk jq yq";

/// The files whose values the command prints, or `None` if it prints no values at all.
pub(super) fn files(step: Step) -> Option<Vec<Word>> {
    if step.is(SEARCHERS) {
        by_searcher(step)
    } else if let Some(git) = Git::of(step) {
        by_git(&git)
    } else if step.is("dd") {
        by_dd(&step.command.args)
    } else if step.is(PRINTERS) {
        by_printer(step)
    } else {
        None
    }
}

fn by_searcher(step: Step) -> Option<Vec<Word>> {
    let args = step.command.options(if step.is("jq yq") {
        "-f --from-file --indent"
    } else {
        GREP_OPTIONS
    });
    let given = args.value("-e --regexp --expression -f --file --from-file");
    // In `awk -F = …`, the separator looks like an operand.
    let separators = usize::from(step.is("awk gawk") && listed("= :", args.operand(0)));
    let script = given.map_or(args.operand(separators), Word::as_str);
    if prints_no_values(step, &args, script) {
        return None;
    }
    let named = args.operands.get(separators + usize::from(given.is_none())..).unwrap_or_default();
    let here = Word::new(".");
    let folders = if named.is_empty() { &[&here] } else { named };
    let mut files = owned(named);
    for glob in args.values("--include -g --glob").filter(|glob| !glob.as_str().starts_with('!')) {
        for folder in folders {
            files.extend(search::secret_files(folder, glob.as_str()));
        }
    }
    Some(files)
}

/// Whether a searcher with this pattern or program prints only keys, counts or names of files.
fn prints_no_values(step: Step, args: &Args, script: &str) -> bool {
    match step.command.program.as_str() {
        "sed" | "gsed" => {
            args.has("-i --in-place")
                || (script.contains("=.*") && !script.contains(['\\', '&']))
                || script.contains(")=.*")
        }
        "awk" | "gawk" => {
            script.contains("$1")
                && !script.contains("$2")
                && !script.contains("$0")
                && args.has("-F")
        }
        "jq" | "yq" => {
            listed("keys length empty", script.rsplit(['|', ' ']).next().unwrap_or(script))
        }
        _ => {
            args.has("-q --quiet -c --count -l --files-with-matches --files-without-match")
                || (args.has("-L") && !step.is("rg"))
                || (args.has("-o")
                    && !script.contains('.')
                    && !script.trim_end_matches('=').replace("[^=]", "").contains('='))
        }
    }
}

fn by_dd(args: &[Word]) -> Option<Vec<Word>> {
    if args.iter().any(|word| word.as_str().starts_with("of=")) {
        return None;
    }
    let input =
        args.iter().find_map(|word| Some(word.with_text(word.as_str().strip_prefix("if=")?)));
    Some(Vec::from_iter(input))
}

fn by_printer(step: Step) -> Option<Vec<Word>> {
    let command = step.command;
    let args = command.options(if step.is("cut") { "-d -f" } else { "--exclude" });
    let is_given =
        |option: &str, value: &str| args.value(option).is_some_and(|given| given == value);
    match command.program.as_str() {
        "cut" if is_given("-f", "1") && is_given("-d", "=") => None,
        "diff" if args.has("-q --brief") => None,
        "tar" | "gzip" if command.shown => None,
        // `xargs` alone is recorded with the `echo` that it runs.
        "xargs" => None,
        "tee" | "tr" => Some(Vec::new()),
        _ => Some(owned(&args.operands)),
    }
}

fn owned(words: &[&Word]) -> Vec<Word> {
    words.iter().copied().cloned().collect()
}

fn by_git(git: &Git) -> Option<Vec<Word>> {
    const SUMMARIES: &str = "--quiet -s --no-patch --stat --numstat --shortstat --name-only \
        --name-status --check";
    let operands = git.args.operands.iter();
    match git.verb {
        "show" | "cat-file" => Some(
            operands
                .filter_map(|object| Some(Word::new(object.as_str().split_once(':')?.1)))
                .collect(),
        ),
        "diff" if git.args.has("--no-index") && !git.args.has(SUMMARIES) => {
            Some(operands.map(|file| git.cwd().join(file)).collect())
        }
        _ => None,
    }
}

/// What a command sends to another machine.
pub(super) struct Uploads {
    pub(super) files: Vec<Word>,
    /// The words that it sends as they are.
    pub(super) data: Vec<Word>,
}

pub(super) fn uploads(step: Step) -> Uploads {
    const DATA: &str =
        "-d --data --data-binary --data-raw --data-urlencode --json -F --form --post-data";
    const FILES: &str = "-T --upload-file --post-file --body-file";
    if step.is("curl wget") {
        let args = step.command.options(&format!("{DATA} {FILES}"));
        let files = args.values(DATA).filter_map(attached_file).chain(args.values(FILES).cloned());
        return Uploads { files: files.collect(), data: args.values(DATA).cloned().collect() };
    }
    let args = step.command.options("-i -e -o -F -P --exclude --include");
    let files = match (step.command.program.as_str(), &args.operands[..]) {
        ("http" | "https" | "xh", all) => all.iter().copied().filter_map(attached_file).collect(),
        ("gh", all) if listed("gist release", args.operand(0)) => owned(all),
        ("scp" | "rsync" | "aws" | "gsutil" | "rclone", [sources @ .., target])
            if target.as_str().contains(':') =>
        {
            owned(sources)
        }
        _ => Vec::new(),
    };
    Uploads { files, data: Vec::new() }
}

/// The file in `@FILE`, `field=@FILE;type=…` or `field=<FILE`.
fn attached_file(word: &Word) -> Option<Word> {
    Some(word.with_text(word.as_str().split_once(['@', '<'])?.1.split(';').next()?))
}
