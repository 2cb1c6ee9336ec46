//! Finds a program's complaint about an option in the output of a call that has succeeded.
//!
//! `tool --wrong | head` ends well whatever the tool says, so the complaint is the only sign.

use crate::words::without_value;

/// How programs say that they do not know an option, in lower case.
const COMPLAINTS: &[&str] = &[
    "unrecognized argument",
    "unrecognized option",
    "unrecognised option",
    "unknown flag",
    "unknown shorthand flag",
    "unknown option",
    "unknown argument",
    "unknown switch",
    "invalid option",
    "illegal option",
    "bad option",
    "no such option",
    "unexpected argument",
    "flag provided but not defined",
];
/// A complaint comes first, or last after a page of usage.
const LINES_AT_EACH_END: usize = 12;

/// The first complaint that names an option of `command`. One about any other word may stand in a
/// file that the command has shown.
pub(super) fn find<'a>(command: &str, output: &'a str) -> Option<&'a str> {
    if !command.contains(['|', ';', '\n']) || !command.contains(" -") {
        return None;
    }
    // Whoever searches for such a complaint has not met it.
    if is_complaint(command) {
        return None;
    }
    let first = output.lines().take(LINES_AT_EACH_END);
    let last = output.lines().rev().take(LINES_AT_EACH_END);
    first
        .chain(last)
        .map(str::trim)
        .find(|line| command.split_whitespace().any(|word| refuses(line, word)))
}

/// Whether the line says that some option is unknown.
pub(crate) fn is_complaint(line: &str) -> bool {
    let lower = line.to_lowercase();
    COMPLAINTS.iter().any(|complaint| lower.contains(complaint))
}

/// Whether the line says that the program does not know this word, and the word is an option.
pub(crate) fn refuses(line: &str, word: &str) -> bool {
    let name = without_value(word).trim_start_matches('-');
    if !word.starts_with('-') || name.is_empty() || !line.contains(name) {
        return false;
    }
    let lower = line.to_ascii_lowercase();
    let Some(at) = COMPLAINTS.iter().find_map(|complaint| lower.find(complaint)) else {
        return false;
    };
    // What follows is advice, and names the options that the program does know.
    let advice = ["did you mean", "try ", "usage:"];
    let end = advice.iter().filter_map(|start| lower[at..].find(start)).min();
    let named = &line[at..end.map_or(line.len(), |end| at + end)];
    let is_edge = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
    named.split(is_edge).any(|word| word.trim_start_matches('-') == name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_complaint_about_an_option_of_the_command_counts() {
        for (command, line, counts) in [
            ("gh run list --max 5 | head", "unknown flag: --max", true),
            ("pytest --timeout=9 2>&1 | tail", "error: unrecognized arguments: --timeout=9", true),
            ("grep -P x a | wc -l", "grep: invalid option -- P", true),
            ("tail -n 9 ci.log | sort", "unknown flag: --max", false),
            ("grep -r 'unknown flag' . | head -r", "unknown flag: -r", false),
        ] {
            let output = format!("first\n{line}\nlast");
            assert_eq!(super::find(command, &output), counts.then_some(line), "{command}");
        }
    }
}
