//! The options of `set`, and of a shell's own command line.

use crate::Word;
use crate::bash::scope::Scope;

impl Scope {
    /// Applies the leading options among `words`. `-` turns one on, and `+` turns it off.
    pub(crate) fn set_options(&mut self, words: &[Word]) {
        let mut words = words.iter().map(Word::as_str);
        while let Some(word) = words.next().filter(|word| *word != "--") {
            if !word.starts_with(['-', '+']) {
                break;
            }
            for letter in word.chars().filter(|_| !word.starts_with("--")) {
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
            "errexit" => (self.exits_on_error, self.handling.errexit) = (is_on, is_on),
            "nounset" => self.exits_on_unset = is_on,
            "pipefail" => self.handling.pipefail = is_on,
            _ => {}
        }
    }
}

/// The words with each leading `+` option spelt as one that the option parser passes over.
pub(crate) fn without_plus(words: &[Word]) -> Vec<Word> {
    let (mut spelt, mut is_value) = (words.to_vec(), false);
    for word in &mut spelt {
        if std::mem::take(&mut is_value) {
            continue;
        }
        if !word.text.starts_with(['-', '+']) {
            break;
        }
        is_value = !word.text.starts_with("--") && word.text.ends_with(['o', 'O']);
        if word.text.starts_with('+') {
            *word = Word::new(if is_value { "-o" } else { "-x" });
        }
    }
    spelt
}
