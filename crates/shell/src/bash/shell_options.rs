//! The options of `set`, and of a shell's own command line.

use crate::Word;
use crate::walker::Scope;

impl Scope {
    /// Applies the leading options among `words`. `-` turns one on, and `+` turns it off.
    pub(crate) fn set_options(&mut self, words: &[Word]) {
        let mut words = words.iter().map(Word::as_str);
        while let Some(word) = words.next().filter(|word| *word != "--") {
            if !word.starts_with(['-', '+']) {
                break;
            }
            if word.starts_with("--") {
                continue;
            }
            for letter in word.chars() {
                let name = match letter {
                    'e' => "errexit",
                    'u' => "nounset",
                    'o' | 'O' => words.next().unwrap_or_default(),
                    _ => continue,
                };
                self.set_option(name, word.starts_with('-'));
            }
        }
    }

    pub(crate) fn set_option(&mut self, name: &str, is_on: bool) {
        match name {
            "errexit" => {
                self.exits_on_error = is_on;
                self.handling.errexit = is_on;
            }
            "nounset" => self.exits_on_unset = is_on,
            "pipefail" => self.handling.pipefail = is_on,
            _ => {}
        }
    }
}

/// The words with each leading `+` option replaced by one that the option parser passes over.
pub(crate) fn without_plus(words: &[Word]) -> Vec<Word> {
    let mut plain = words.to_vec();
    let mut rest = plain.iter_mut();
    while let Some(word) = rest.next()
        && word.text.starts_with(['-', '+'])
    {
        let takes_value = !word.text.starts_with("--") && word.text.ends_with(['o', 'O']);
        if word.text.starts_with('+') {
            *word = Word::new(if takes_value { "-o" } else { "-x" });
        }
        if takes_value {
            rest.next();
        }
    }
    plain
}
