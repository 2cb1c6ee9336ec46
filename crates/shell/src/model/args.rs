//! The one option parser.
//!
//! Sets of names are written as one string with spaces between them, such as `"-f --force"`.

use crate::{Word, listed};

/// One option as the line gives it.
#[derive(Debug)]
struct ParsedOption {
    name: String,
    value: Option<Word>,
    /// The name is known in full, so it abbreviates no other.
    exact: bool,
}

impl ParsedOption {
    fn is(&self, names: &str) -> bool {
        listed(names, &self.name) || (!self.exact && abbreviates(&self.name, names))
    }
}

fn abbreviates(given: &str, names: &str) -> bool {
    given.len() > 2 && given.starts_with("--") && names.split(' ').any(|n| n.starts_with(given))
}

/// Arguments sorted into options and operands.
///
/// It reads the usual spellings: `-rf`, `-m note`, `-mnote`, `--message=note`, a long name cut
/// short, and `--`. Wherever a method takes several names, they have spaces between them.
///
/// ```
/// use harnesskit_shell::{Args, Word};
///
/// let words = ["commit", "-am", "Fix it", "--no-ver"].map(Word::new);
/// let args = Args::parse(&words, "-m --message");
/// assert_eq!(args.operand(0), "commit");
/// assert_eq!(args.value("-m --message").unwrap(), "Fix it");
/// assert!(args.has("-a --all") && args.has("--no-verify"));
/// ```
#[derive(Debug, Default)]
pub struct Args<'a> {
    options: Vec<ParsedOption>,
    /// The words that are neither an option nor its value, in order.
    pub operands: Vec<&'a Word>,
    /// How many operands came before `--`, if there was one.
    pub dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Reads options wherever they stand. `valued` names those that take a value; one that ends
    /// in `?` takes only an attached value (`-i.bak`), and one that ends in `!` takes none but is
    /// whole (`-destroy`, or `--force` beside `--force-with-lease`).
    pub fn parse(words: &'a [Word], valued: &str) -> Self {
        let mut args = Self::default();
        let mut rest = args.read_options(words, valued);
        while let Some((operand, others)) = rest.split_first() {
            args.operands.push(operand);
            rest = if args.dashes.is_some() { others } else { args.read_options(others, valued) };
        }
        args
    }

    /// Reads options up to the first operand, and returns the words from there on.
    pub fn leading(words: &'a [Word], valued: &str) -> (Self, &'a [Word]) {
        let mut args = Self::default();
        let rest = args.read_options(words, valued);
        (args, rest)
    }

    pub(crate) fn read_options(&mut self, mut words: &'a [Word], valued: &str) -> &'a [Word] {
        while let Some((word, rest)) = words.split_first() {
            if word.text.len() < 2 || !word.text.starts_with('-') {
                break;
            }
            words = rest;
            if word == "--" {
                self.dashes = Some(self.operands.len());
                break;
            }
            let awaits_value = self.record_options(word, valued);
            if awaits_value
                && let Some(last) = self.options.last_mut()
                && let Some((value, rest)) = words.split_first()
            {
                last.value = Some(value.clone());
                words = rest;
            }
        }
        words
    }

    /// Records the options in one word, and says whether the next word is the last one's value.
    fn record_options(&mut self, word: &Word, valued: &str) -> bool {
        let (name, value) = match word.text.split_once('=') {
            Some((name, value)) => (name, Some(word.with_text(value))),
            None => (word.as_str(), None),
        };
        let takes_value = listed(valued, name);
        let is_flag = is_marked(valued, name, '!');
        let exact = takes_value || is_flag;
        if name.starts_with("--") || (name.len() > 2 && exact) {
            let wants_value = takes_value || (!is_flag && abbreviates_valued(name, valued));
            let awaits_value = wants_value && value.is_none();
            self.options.push(ParsedOption { name: name.into(), value, exact });
            return awaits_value;
        }
        // A cluster of short options, such as `-rf`.
        for (at, letter) in word.text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let rest = &word.text[at + letter.len_utf8()..];
            let takes_value = listed(valued, &name);
            let ends = takes_value || is_marked(valued, &name, '?');
            let value = (ends && !rest.is_empty()).then(|| word.with_text(rest));
            self.options.push(ParsedOption { name, value, exact: true });
            if ends {
                return takes_value && rest.is_empty();
            }
        }
        false
    }

    /// Whether one of these options was given, in full or abbreviated.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|given| given.is(names))
    }

    /// The values of these options, in order.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        self.options.iter().filter(move |given| given.is(names)).filter_map(|g| g.value.as_ref())
    }

    /// The value that counts: the last one.
    pub fn value(&self, names: &str) -> Option<&Word> {
        self.options.iter().rev().find(|given| given.is(names))?.value.as_ref()
    }

    /// The operand at `index`, or `""`.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |word| word.as_str())
    }
}

/// Whether `valued` lists `name` with this `mark` at its end.
fn is_marked(valued: &str, name: &str, mark: char) -> bool {
    valued.split(' ').any(|known| known.strip_suffix(mark) == Some(name))
}

fn abbreviates_valued(given: &str, valued: &str) -> bool {
    valued.split(' ').any(|name| !name.ends_with('!') && abbreviates(given, name))
}

/// The arguments of a program whose options are unknown, so that any of them may take a value.
#[derive(Debug, Default)]
pub struct LooseArgs<'a> {
    /// Each option that is switched on, without its value.
    options: Vec<&'a str>,
    /// Each word that may be an operand.
    pub operands: Vec<LooseOperand<'a>>,
}

/// A word of [`LooseArgs`] that is no option.
#[derive(Clone, Copy, Debug)]
pub struct LooseOperand<'a> {
    /// The word, or what follows the `=` of an option.
    pub text: &'a str,
    /// Whether it may be an option's value instead.
    pub may_be_value: bool,
}

impl<'a> LooseArgs<'a> {
    /// `+nightly` counts as an option too.
    pub fn parse(words: &'a [Word]) -> Self {
        let mut args = Self::default();
        let mut after_option = false;
        for word in words.iter().map(Word::as_str) {
            let is_option = word.starts_with(['-', '+']);
            match word.split_once('=') {
                _ if !is_option => {
                    args.operands.push(LooseOperand { text: word, may_be_value: after_option })
                }
                Some((name, value)) => {
                    if value != "false" {
                        args.options.push(name);
                    }
                    args.operands.push(LooseOperand { text: value, may_be_value: true });
                }
                None => args.options.push(word),
            }
            after_option = is_option && !word.contains('=');
        }
        args
    }

    /// Whether the option `name` was given, alone or in a cluster such as `-rf`. `is_named` compares
    /// it with a whole word.
    pub fn has(&self, name: &str, is_named: impl Fn(&str, &str) -> bool) -> bool {
        let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1);
        self.options.iter().any(|given| {
            is_named(name, given)
                || letter.is_some_and(|letter| is_cluster(given) && given.contains(letter))
        })
    }
}

/// Whether `word` is several short options. A longer word is one option, such as `-destroy`.
fn is_cluster(word: &str) -> bool {
    const MAX_LETTERS: usize = 4;
    word.strip_prefix('-').is_some_and(|letters| {
        letters.len() <= MAX_LETTERS && letters.bytes().all(|b| b.is_ascii_alphabetic())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<Word> {
        text.split(' ').map(Word::new).collect()
    }

    #[test]
    fn reads_every_spelling() {
        let words = words("-rfm note a --le=3 --recur b --mess -n -- -c");
        let args = Args::parse(&words, "-m --message");
        assert!(args.has("-r") && args.has("-f") && args.has("--recursive"));
        assert!(!args.has("-n -c"));
        assert_eq!(args.value("--level").unwrap(), "3");
        assert_eq!(
            args.values("-m --message").map(Word::as_str).collect::<Vec<_>>(),
            ["note", "-n"]
        );
        assert_eq!((args.operand(0), args.operand(2), args.dashes), ("a", "-c", Some(2)));
    }

    #[test]
    fn marks_change_how_a_name_is_read() {
        let words = words("-i.bak -destroy --force x");
        let args = Args::parse(&words, "-i? -destroy! --force! --force-rm");
        assert!(args.has("-i") && args.has("-destroy"));
        assert!(!args.has("-b -d --force-rm"));
        assert_eq!(args.operand(0), "x");
    }
}
