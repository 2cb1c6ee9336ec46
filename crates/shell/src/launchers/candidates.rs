//! Where a wrapper's own words end and its command starts.
//!
//! An option that the table does not know may take the next word as its value. The line is then
//! read both ways, so that no option can hide a command.

use crate::launchers::wrappers::{Takes, WRAPPERS, Wrapper};
use crate::text::file_name;
use crate::{Args, Word, is_basic, listed};

/// Each unknown option adds one candidate, and every candidate is walked in full.
const MAX_CANDIDATES: usize = 6;

/// Long options that take no value in any wrapper, besides those that start with `--no-`.
const FLAGS: &str = "--rm --yes --quiet --silent --verbose --frozen --locked --offline --detach \
    --interactive --tty --stdin --privileged --init --recursive --parallel --foreground --bun \
    --all-extras --isolated --preserve-env --login --if-present --build";

/// No option's value is likely to be one of these, so a candidate that runs one is the right one.
const WELL_KNOWN: &str = "sh bash zsh env sudo echo printf cat ls grep rg which man git make rm cp \
    mv curl python python3 node tsx ruby php npm npx pnpm yarn bun cargo go docker psql mysql \
    pytest ruff mypy black flake8 pylint pyright eslint prettier biome tsc jest vitest mocha \
    playwright rspec rubocop shellcheck add install why";

/// One way to read a wrapper's words.
pub(crate) struct Candidate<'a> {
    pub(crate) row: &'static Wrapper,
    /// The wrapper's own options.
    pub(crate) args: Args<'a>,
    /// The command.
    pub(crate) rest: &'a [Word],
    /// Another candidate is more likely.
    pub(crate) is_guess: bool,
}

/// The ways to read the words, likeliest first. There are none if `program` runs no command.
pub(crate) fn of<'a>(program: &str, words: &'a [Word]) -> Vec<Candidate<'a>> {
    if is_basic(program) {
        return Vec::new();
    }
    let is_given = |name: &str| name.is_empty() || words.iter().any(|word| word == name);
    for row in WRAPPERS.iter().filter(|row| listed(row.programs, program)) {
        for subcommand in row.subcommands.split('|') {
            if !subcommand.split(' ').all(is_given) {
                continue;
            }
            let candidates = with_subcommand(row, subcommand, words);
            if !candidates.is_empty() {
                return candidates;
            }
        }
    }
    Vec::new()
}

/// Each round takes one more unknown option to have a value.
fn with_subcommand<'a>(
    row: &'static Wrapper,
    subcommand: &str,
    words: &'a [Word],
) -> Vec<Candidate<'a>> {
    let last_name = subcommand.rsplit_once(' ').map_or(subcommand, |(_, last)| last);
    let mut valued = row.valued.to_owned();
    let mut candidates: Vec<Candidate> = Vec::new();
    for _ in 0..MAX_CANDIDATES {
        // How many of the words are the wrapper's own.
        let own_count = match split(row, subcommand, &valued, words) {
            Some((args, rest)) => {
                let is_first = candidates.is_empty();
                if rest.is_empty() && !is_first {
                    break;
                }
                let is_sure = runs_well_known(rest);
                candidates.push(Candidate { row, args, rest, is_guess: !is_sure && !is_first });
                if is_sure || rest.is_empty() || row.takes == Takes::AfterMark {
                    break;
                }
                words.len() - rest.len()
            }
            None => words.iter().position(|word| listed(last_name, word.as_str())).unwrap_or(0),
        };
        let mut pairs = words.windows(2).take(own_count);
        let Some(pair) = pairs.find(|pair| {
            is_unknown_option(row, &valued, pair[0].as_str())
                && may_be_value(pair[1].as_str(), subcommand)
        }) else {
            break;
        };
        valued = format!("{valued} {}", pair[0].as_str());
    }
    candidates
}

fn runs_well_known(command: &[Word]) -> bool {
    let program = command.first().and_then(|word| word.as_str().split(' ').next());
    program.is_some_and(|program| listed(WELL_KNOWN, file_name(program)))
}

fn may_be_value(word: &str, subcommand: &str) -> bool {
    !word.starts_with('-') && !listed(subcommand, word)
}

fn is_unknown_option(row: &Wrapper, valued: &str, word: &str) -> bool {
    let Some(name) = word.strip_prefix('-').filter(|name| !matches!(*name, "" | "-")) else {
        return false;
    };

    // In `-uroot` and `-itu root`, a known option takes the value.
    let first_other = name.chars().find(|letter| !row.flags.contains(*letter));
    let is_known = match first_other {
        None => true,
        Some('-') => listed(FLAGS, word) || word.starts_with("--no-"),
        Some(letter) => listed(valued, &format!("-{letter}")),
    };
    !is_known && !word.contains('=') && !listed(valued, word)
}

/// The wrapper's own options and the words after them, if `words` start with this subcommand.
fn split<'a>(
    row: &Wrapper,
    subcommand: &str,
    valued: &str,
    words: &'a [Word],
) -> Option<(Args<'a>, &'a [Word])> {
    let (mut args, mut rest) = Args::leading(words, valued);
    for name in subcommand.split(' ').filter(|name| !name.is_empty()) {
        rest = rest.split_first().filter(|(first, _)| *first == name)?.1;
        rest = args.read_options(rest, valued);
    }
    match row.takes {
        Takes::Nothing => return Some((Args::parse(words, valued), &[])),
        Takes::AfterMark => {
            let mark = words.iter().position(|word| listed("-- -c --command", word.as_str()))?;
            return Some((args, &words[mark + 1..]));
        }
        _ => {}
    }
    for _ in 0..row.operands {
        rest = args.read_options(rest.get(1..)?, valued);
    }
    Some((args, rest))
}
