//! `getopts`, for a script whose arguments are known.

use crate::Word;
use crate::walker::{ExitStatus, Walker};

/// The options at the start of a script's arguments.
struct Options {
    /// Each letter, or `?` for an unknown one, with its value. That is empty if it takes none.
    found: Vec<(char, Word)>,
    /// How many arguments they take up.
    used: usize,
}

impl Walker<'_> {
    /// Puts the next option's letter into `variable`. It fails when none is left.
    pub(crate) fn getopts(&mut self, letters: &str, variable: &str) -> ExitStatus {
        self.scope.set(variable, vec![Word::unknown()]);
        let options = self.scope.parameters.as_ref().and_then(|all| parse(letters, all));
        let Some(Options { found, used }) = options else { return ExitStatus::UNKNOWN };
        self.scope.set("OPTIND", vec![Word::new((used + 1).to_string())]);
        let Some((letter, value)) = found.into_iter().nth(self.flow.options_taken) else {
            self.flow.options_taken = 0;
            return ExitStatus::FAILURE;
        };
        self.flow.options_taken += 1;
        self.scope.set(variable, vec![Word::new(letter)]);
        self.scope.set("OPTARG", vec![value]);
        ExitStatus::SUCCESS
    }
}

/// `None` if an argument that may be an option is unknown.
fn parse(letters: &str, parameters: &[Word]) -> Option<Options> {
    let mut found = Vec::new();
    let mut used = 0;
    while let Some(word) = parameters.get(used) {
        let Some(cluster) = word.literal()?.strip_prefix('-') else { break };
        used += 1;
        if cluster == "-" {
            break;
        }
        for (at, letter) in cluster.char_indices() {
            let takes_value = letters.contains(&format!("{letter}:"));
            if !takes_value {
                found.push((if letters.contains(letter) { letter } else { '?' }, Word::default()));
                continue;
            }
            let attached = &cluster[at + letter.len_utf8()..];
            if attached.is_empty()
                && let Some(next) = parameters.get(used)
            {
                found.push((letter, next.clone()));
                used += 1;
            } else {
                found.push((letter, Word::new(attached)));
            }
            break;
        }
    }
    Some(Options { found, used })
}
