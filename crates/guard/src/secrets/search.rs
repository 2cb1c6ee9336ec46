//! Which lines a search would print. Only plain patterns are understood, and no regex is compiled.

use std::path::Path;

use harnesskit_base::patterns;
use harnesskit_effects::alternatives;
use harnesskit_effects::paths::names;
use harnesskit_shell::{Command, Word, listed};

use super::settings;

pub(crate) const GREP_OPTIONS: &str = "-e --regexp --expression -f --file -A -B -C -m -g --glob -t \
    --include --exclude --exclude-dir";
/// A file of settings has far fewer. Each is matched against each alternative.
const MAX_LINES: usize = 2000;
const MAX_ALTERNATIVES: usize = 32;

/// The pattern of a grep, or of the client's own search tool.
pub(crate) struct Search {
    /// What stands between the `|` of the pattern.
    alternatives: Vec<String>,
    is_inverted: bool,
}

impl Search {
    /// `None` if the command is no grep, or prints more than the lines that match.
    pub(crate) fn of(command: &Command) -> Option<Self> {
        if !listed("grep egrep fgrep rg ag", &command.program) {
            return None;
        }
        let args = command.options(GREP_OPTIONS);
        if args.has("-A -B -C --after-context --before-context --context -f --file -z --passthru")
            || command.args.iter().any(is_context_count)
        {
            return None;
        }
        let mut given: Vec<&Word> = args.values("-e --regexp").collect();
        if given.is_empty() {
            given.push(args.operands.first()?);
        }
        let patterns: Vec<&str> = given.into_iter().map(Word::literal).collect::<Option<_>>()?;
        Some(Self { is_inverted: args.has("-v --invert-match"), ..Self::new(&patterns.join("|"))? })
    }

    pub(crate) fn new(pattern: &str) -> Option<Self> {
        let pattern = pattern
            .replace("\\|", "|")
            .replace("\\(", "(")
            .replace("\\)", ")")
            .replace("\\b", "")
            .replace("\\s*", ".*");
        let alternatives = alternatives::of_regex(&pattern);
        (alternatives.len() <= MAX_ALTERNATIVES && alternatives.iter().all(|regex| is_plain(regex)))
            .then_some(Self { alternatives, is_inverted: false })
    }

    /// Whether it shows no secret. Without the `text` that it searches, only the pattern can tell.
    pub(crate) fn is_harmless(&self, text: Option<&str>) -> bool {
        let mut keys = self.alternatives.iter().map(|pattern| pattern.trim_matches(['^', '=']));
        if !self.is_inverted && keys.clone().any(settings::names_secret) {
            return false;
        }
        match text.filter(|text| text.lines().count() <= MAX_LINES) {
            Some(text) => {
                text.lines().all(|line| settings::is_harmless(line) || !self.prints(line))
            }
            None => !self.is_inverted && keys.all(settings::is_plain_key),
        }
    }

    /// Letter case is taken in whichever way prints more.
    fn prints(&self, line: &str) -> bool {
        let mut globs = self.alternatives.iter().map(|regex| as_glob(regex));
        if self.is_inverted {
            !globs.any(|glob| patterns::matches(&glob, line))
        } else {
            globs.any(|glob| patterns::matches(&glob.to_lowercase(), &line.to_lowercase()))
        }
    }
}

/// As `-3` is, which asks for three lines around each match.
fn is_context_count(word: &Word) -> bool {
    word.as_str().strip_prefix('-').is_some_and(|count| count.parse::<u32>().is_ok())
}

/// Whether the regex has no syntax but `^`, `$`, `.` and `.*`.
fn is_plain(regex: &str) -> bool {
    !regex.replace(".*", "").contains(['\\', '(', ')', '|', '[', '{', '+', '?', '*'])
}

/// The glob for the lines in which a plain regex finds a match.
fn as_glob(regex: &str) -> String {
    let (start, rest) = regex.strip_prefix('^').map_or(("*", regex), |rest| ("", rest));
    let (rest, end) = rest.strip_suffix('$').map_or((rest, "*"), |rest| (rest, ""));
    format!("{start}{}{end}", rest.replace(".*", "*").replace('.', "?")).replace("**", "*")
}

/// Globs for the files of secrets that a search below `folder` reads because `globs` asks for them.
///
/// A glob for other files gives none, so that an ordinary search walks no tree here.
pub(crate) fn secret_files(folder: &Word, globs: &str) -> Vec<Word> {
    let choices = alternatives::of_braces(globs)
        .unwrap_or_else(|| globs.split([',', ' ']).map(str::to_owned).collect());
    let wanted = choices
        .iter()
        .take(MAX_ALTERNATIVES)
        .filter_map(|glob| glob.rsplit('/').next())
        .filter(|name| !name.starts_with('!') && is_for_secrets(name));
    // Unlike the shell's, a search's `*` also matches a leading dot.
    let spellings = wanted.flat_map(|name| {
        [format!("**/{name}"), format!("**/.{}", name.strip_prefix("*.").unwrap_or(name))]
    });
    spellings.map(|glob| folder.join(&Word::new(glob).as_glob())).collect()
}

/// Whether the glob is for names of secrets, going by a few of the names that it matches.
fn is_for_secrets(glob: &str) -> bool {
    let shortest = glob.replace('*', "");
    let samples = [format!(".{shortest}"), glob.replace('*', "x"), shortest];
    samples.iter().any(|name| names::is_secret(Path::new(name)))
}
