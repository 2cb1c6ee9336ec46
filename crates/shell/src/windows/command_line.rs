//! On Windows a program gets one line of text, not a list of arguments. Who builds that line and
//! who splits it need not agree on quotes, and cmd agrees with nobody.

use crate::Word;

/// How a caller writes an argument into the line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quoting {
    /// As most programs do, Git Bash among them: a quote inside becomes `\"`.
    Escaped,
    /// As PowerShell does for cmd and batch files: a quote inside stays as it is.
    PowerShell,
}

pub(crate) fn command_line(words: &[Word], quoting: Quoting) -> String {
    words.iter().map(|word| quoted(word.as_str(), quoting)).collect::<Vec<_>>().join(" ")
}

fn quoted(text: &str, quoting: Quoting) -> String {
    let needs_quotes = match quoting {
        Quoting::Escaped => text.is_empty() || text.contains([' ', '\t', '"']),
        // A space between quotes of its own does not count.
        Quoting::PowerShell => {
            text.split('"').step_by(2).any(|part| part.contains(char::is_whitespace))
        }
    };
    if !needs_quotes {
        return text.to_owned();
    }
    if quoting == Quoting::PowerShell {
        // Version 7 doubles a backslash at the end. To cmd, both `\` and `\\` are the root.
        return format!("\"{text}\"");
    }
    let mut line = String::from('"');
    let mut backslashes = 0;
    for letter in text.chars() {
        if letter == '"' {
            line += &"\\".repeat(backslashes + 1);
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
        line.push(letter);
    }
    line + &"\\".repeat(backslashes) + "\""
}

/// Splits a line as nearly every program but cmd does, where `\"` is a quote that stays.
pub(crate) fn split_arguments(line: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut in_quotes = false;
    let mut backslashes = 0;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_ascii_whitespace() && !in_quotes {
            if let Some(text) = word.take() {
                words.push(Word::new(text));
            }
        } else if letter == '"' {
            let text = word.get_or_insert_default();
            // Before a quote, two backslashes stand for one, and an odd one escapes the quote.
            text.truncate(text.len() - usize::div_ceil(backslashes, 2));
            if backslashes % 2 == 1 || (in_quotes && letters.next_if_eq(&'"').is_some()) {
                text.push('"');
            } else {
                in_quotes = !in_quotes;
            }
        } else {
            word.get_or_insert_default().push(letter);
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
    }
    if let Some(text) = word {
        words.push(Word::new(text));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_line_splits_into_the_same_words() {
        let words =
            ["a", "", "b c", r#"say "hi""#, r"C:\a b\", r#"\\""#, r"\\server\x"].map(Word::new);
        assert_eq!(split_arguments(&command_line(&words, Quoting::Escaped)), words);
    }
}
