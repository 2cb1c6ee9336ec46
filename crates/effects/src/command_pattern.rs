//! Matches a command's arguments against a short pattern, so that a rule can be a table.
//!
//! A pattern is words with spaces between them:
//! - `delete|rm` is the next operand, and may be a glob;
//! - `..` skips any operands;
//! - `--force|-f` is an option that must be there, and `!--list` one that must not.
//!
//! No table of each tool's options is needed: a word right after an option may be its value.

use harnesskit_base::patterns;
use harnesskit_shell::{Command, LooseArgs, Word, is_basic, listed};

/// Programs, and the patterns for them.
pub type Table = [(&'static str, &'static [&'static str])];

/// Whether a row of `table` matches a command that is not only a rehearsal.
pub fn any(table: &Table, command: &Command) -> bool {
    if is_basic(&command.program) {
        return false;
    }
    let rows = table.iter().filter(|(programs, _)| listed(programs, &command.program));
    let mut patterns = rows.flat_map(|(_, patterns)| *patterns);
    patterns.any(|pattern| fits(pattern, command)) && !is_rehearsal(command)
}

/// Whether the command's arguments match one pattern.
pub fn fits(pattern: &str, command: &Command) -> bool {
    matches(&pattern.split(' ').collect::<Vec<_>>(), &command.args)
}

/// A dry run, a request for help, or a question about permissions.
pub(crate) fn is_rehearsal(command: &Command) -> bool {
    let words = &command.args;
    let only_asks = words.windows(2).any(|pair| &pair[0] == "auth" && &pair[1] == "can-i");
    only_asks
        || words.iter().any(rehearses)
        || command.variable("npm_config_dry_run") == Some("true")
        // To any other program, a last `help` is the name of a thing.
        || words.last().is_some_and(|last| last == "-h" || (last == "help" && command.program == "aws"))
}

/// Whether the word is an option that asks for a dry run or for help.
pub(crate) fn rehearses(word: &Word) -> bool {
    let (name, value) = word.as_str().split_once('=').unwrap_or((word.as_str(), ""));
    listed("--dry-run --dryrun --help -help --what-if --preview-only --preview --pretend", name)
        && !listed("false none 0", value)
}

/// Whether the words fit a pattern that is split already.
pub fn matches(pattern: &[&str], words: &[Word]) -> bool {
    let (options, operands): (Vec<&str>, Vec<&str>) =
        pattern.iter().partition(|part| part.starts_with(['-', '!']));
    let args = LooseArgs::parse(words);
    operands_match(&operands, &args) && options.iter().all(|part| option_matches(part, &args))
}

fn option_matches(part: &str, args: &LooseArgs) -> bool {
    let mut names = part.trim_start_matches('!').split('|');
    let is_given = names.any(|name| args.has(name, patterns::matches));
    if part.starts_with('!') { !is_given } else { is_given }
}

fn operands_match(pattern: &[&str], args: &LooseArgs) -> bool {
    // `reached[n]`: the words so far can account for the first `n` parts of the pattern.
    let mut reached = vec![false; pattern.len() + 1];
    reached[0] = true;
    for operand in &args.operands {
        let mut next = vec![false; reached.len()];
        for (at, part) in pattern.iter().enumerate() {
            if !reached[at] {
                continue;
            }
            if *part == ".." {
                // It may end before this word, or take it in.
                reached[at + 1] = true;
                next[at] = true;
            } else {
                next[at + 1] |= part.split('|').any(|name| patterns::matches(name, operand.text));
                next[at] |= operand.may_be_value;
            }
        }
        next[pattern.len()] |= reached[pattern.len()];
        reached = next;
    }
    reached[pattern.len()]
}
