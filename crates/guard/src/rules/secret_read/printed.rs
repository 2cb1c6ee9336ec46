//! Which files a command prints or sends.

use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_shell::{Word, listed};

use crate::secrets::search::{self, GREP_OPTIONS};

/// They print their files, or their input, in some form.
const PRINTERS: &str = "cat tac nl head tail less more bat batcat od xxd hexdump strings base64 \
    base32 sort uniq cut paste diff sdiff diff3 colordiff delta difft column rev fold fmt expand \
    shuf join tr tee pr comm view gzip tar xargs";
/// Their first operand is a pattern or a program, unless an option gives that.
const SEARCHERS: &str = "grep egrep fgrep rg ag ack sed gsed awk gawk jq yq";

/// The files whose values the command prints, or `None` if it prints no values at all.
pub(super) fn files(step: Step) -> Option<Vec<Word>> {
    let command = step.command;
    let owned = |words: &[&Word]| Some(words.iter().copied().cloned().collect());
    if step.is(SEARCHERS) {
        let args = command.options(if step.is("jq yq") {
            "-f --from-file --indent"
        } else {
            GREP_OPTIONS
        });
        let given = args.value("-e --regexp --expression -f --file --from-file");
        let separators = usize::from(step.is("awk gawk") && listed("= :", args.operand(0)));
        let script = given.map_or(args.operand(separators), Word::as_str);
        let only_names = match command.program.as_str() {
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
                listed("keys length empty", script.rsplit(['|', ' ']).next().unwrap_or_default())
            }
            _ => {
                args.has("-q --quiet -c --count -l --files-with-matches --files-without-match")
                    || (args.has("-L") && !step.is("rg"))
                    || (args.has("-o")
                        && !script.contains('.')
                        && !script.trim_end_matches('=').replace("[^=]", "").contains('='))
            }
        };
        let named =
            args.operands.get(separators + usize::from(given.is_none())..).unwrap_or_default();
        let here = Word::new(".");
        let folders = if named.is_empty() { &[&here] } else { named };
        let globs =
            args.values("--include -g --glob").filter(|glob| !glob.as_str().starts_with('!'));
        let picked = globs.flat_map(|glob| {
            folders.iter().flat_map(|folder| search::secret_files(folder, glob.as_str()))
        });
        return (!only_names).then(|| named.iter().copied().cloned().chain(picked).collect());
    }
    if let Some(git) = Git::of(step) {
        return shown_by(&git);
    }
    if step.is("dd") {
        let value = |key: &str| {
            command.args.iter().find_map(|it| Some(it.with_text(it.as_str().strip_prefix(key)?)))
        };
        return value("of=").is_none().then(|| value("if=").into_iter().collect());
    }
    step.is(PRINTERS).then_some(())?;
    let args = command.options(if step.is("cut") { "-d -f" } else { "--exclude" });
    match command.program.as_str() {
        "cut"
            if args.value("-f").is_some_and(|it| it == "1")
                && args.value("-d").is_some_and(|it| it == "=") =>
        {
            None
        }
        "diff" if args.has("-q --brief") => None,
        "tar" | "gzip" if command.shown => None,
        // `xargs` alone is recorded with the `echo` that it runs.
        "xargs" => None,
        "tee" | "tr" => Some(Vec::new()),
        _ => owned(&args.operands),
    }
}

fn shown_by(git: &Git) -> Option<Vec<Word>> {
    const SUMMARIES: &str = "--quiet -s --no-patch --stat --numstat --shortstat --name-only \
        --name-status --check";
    let operands = git.args.operands.iter();
    match git.verb {
        "show" | "cat-file" => Some(
            operands.filter_map(|it| Some(Word::new(it.as_str().split_once(':')?.1))).collect(),
        ),
        "diff" if git.args.has("--no-index") && !git.args.has(SUMMARIES) => {
            Some(operands.map(|it| git.cwd().join(it)).collect())
        }
        _ => None,
    }
}

/// The files that the command sends, and the words that it sends as data.
pub(super) fn uploads(step: Step) -> (Vec<Word>, Vec<Word>) {
    const DATA: &str =
        "-d --data --data-binary --data-raw --data-urlencode --json -F --form --post-data";
    const FILES: &str = "-T --upload-file --post-file --body-file";
    let after_at = |word: &Word| {
        Some(word.with_text(word.as_str().split_once(['@', '<'])?.1.split(';').next()?))
    };
    if step.is("curl wget") {
        let args = step.command.options(&format!("{DATA} {FILES}"));
        let files = args.values(DATA).filter_map(after_at).chain(args.values(FILES).cloned());
        return (files.collect(), args.values(DATA).cloned().collect());
    }
    let args = step.command.options("-i -e -o -F -P --exclude --include");
    let sources = match (step.command.program.as_str(), &args.operands[..]) {
        ("http" | "https" | "xh", all) => {
            return (all.iter().copied().filter_map(after_at).collect(), Vec::new());
        }
        ("gh", all) if listed("gist release", args.operand(0)) => all,
        ("scp" | "rsync" | "aws" | "gsutil" | "rclone", [sources @ .., target])
            if target.as_str().contains(':') =>
        {
            sources
        }
        _ => &[],
    };
    (sources.iter().copied().cloned().collect(), Vec::new())
}
