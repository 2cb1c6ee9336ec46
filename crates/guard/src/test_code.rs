//! Finds the tests in source code, and the markers that skip them.

use std::collections::BTreeSet;

use harnesskit_project::toolchains::{Marker, SkipMarkers};

/// The marker of an unconditional skip, if `after` has more of those than `before`.
pub fn added_skip(language: &SkipMarkers, before: &str, after: &str) -> Option<&'static str> {
    let after = skip_counts(language, after);
    if after.iter().all(|count| *count == 0) {
        return None;
    }
    let before = skip_counts(language, before);
    if after.iter().sum::<usize>() <= before.iter().sum() {
        return None;
    }
    let grown = after.iter().zip(before).position(|(now, then)| *now > then)?;
    Some(language.markers[grown].text())
}

/// The lines that name the tests which `after` lacks, if it has fewer than `before`.
pub fn removed_tests<'a>(language: &SkipMarkers, before: &'a str, after: &str) -> Vec<&'a str> {
    /// Several tests may have become the rows of one.
    const TABLES: &[&str] =
        &["parametrize", ".each", "t.Run(", "ParameterizedTest", "[Theory", "rstest"];
    let mut old = tests(language, before);
    let new = if old.is_empty() { Vec::new() } else { tests(language, after) };
    if new.len() >= old.len()
        || TABLES.iter().any(|table| after.matches(table).count() > before.matches(table).count())
    {
        return Vec::new();
    }
    let kept: BTreeSet<&str> = new.into_iter().collect();
    old.retain(|test| !kept.contains(test));
    old
}

fn tests<'a>(language: &SkipMarkers, text: &'a str) -> Vec<&'a str> {
    let mut found = Vec::new();
    let mut is_marked = false;
    for line in text.lines().map(str::trim) {
        is_marked |= language.tests.iter().any(|start| line.starts_with(start));
        // After `#[test]` or `@Test`, the name is on a later line.
        let is_attribute = line.starts_with(['#', '@', '[']) && !line.contains('{');
        if is_marked && !is_attribute {
            found.push(line);
            is_marked = false;
        }
    }
    found
}

/// How many unconditional skips the text has, for each of the language's markers.
fn skip_counts(language: &SkipMarkers, text: &str) -> Vec<usize> {
    language.markers.iter().map(|marker| count_skips(text, *marker, language.comment)).collect()
}

fn count_skips(text: &str, marker: Marker, comment: &str) -> usize {
    let needle = marker.text();
    if !text.contains(needle) {
        return 0;
    }
    let lines: Vec<&str> = text.lines().collect();
    let mut count = 0;
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.contains(needle)) {
        let code = without_strings(line);
        let code = code.split(comment).next().unwrap_or(&code).trim_start();
        // It is a line of a block comment.
        if code.starts_with(['*', '/']) {
            continue;
        }
        let next_line = lines.get(index + 1).map_or("", |next| next.trim());
        for (at, _) in code.match_indices(needle) {
            if can_follow(marker, &code[..at])
                && !takes_condition(&code[at + needle.len()..], next_line)
                && !is_guarded(code, &lines[..=index])
            {
                count += 1;
            }
        }
    }
    count
}

/// Whether the marker's text is a marker after this code. In `exit(`, `xit(` is none.
fn can_follow(marker: Marker, before: &str) -> bool {
    match marker {
        Marker::LineStart(_) => before.is_empty(),
        Marker::Anywhere(_) => {
            let continues_name = marker.text().starts_with(char::is_alphabetic)
                && before.ends_with(|c: char| c.is_alphanumeric() || "_.$".contains(c));
            !continues_name
        }
    }
}

/// As in `skipif(on_windows)`, `@DisabledOnOs(…)` and `test.skip(isMobile, "…")`. `rest` follows
/// the marker.
fn takes_condition(rest: &str, next_line: &str) -> bool {
    let (suffix, arguments) = rest.split_once('(').unwrap_or((rest, ""));
    let first = if arguments.trim().is_empty() { next_line } else { arguments.trim() };
    let is_constant = ["true", "True", "false", "False", "1,", "1)"]
        .iter()
        .any(|constant| first.starts_with(constant));
    let is_conditional_form =
        ["if", "If", "Unless", "On", "For", "In"].iter().any(|start| suffix.starts_with(start));
    let is_test = suffix.is_empty()
        && ["==", "!=", "process.env", "sys.platform"]
            .iter()
            .any(|sign| first.split([',', '{']).next().is_some_and(|first| first.contains(sign)));
    // A name or a negation, and then the reason.
    let has_reason = suffix.is_empty()
        && first.split_once(',').is_some_and(|(test, reason)| {
            !test.starts_with(['"', '\'', '`'])
                && !test.contains('=')
                && reason.trim().starts_with(['"', '\'', '`'])
        });
    !is_constant && (is_conditional_form || is_test || has_reason)
}

/// Whether the last of `lines`, whose code is `code`, only runs under a condition.
fn is_guarded(code: &str, lines: &[&str]) -> bool {
    /// A guard stands right above the skip, perhaps with a line or two between them.
    const MAX_DISTANCE: usize = 4;

    let mut upwards = lines.iter().rev().filter(|line| !line.trim().is_empty());
    let depth = upwards.next().map_or(0, |line| indentation(line));
    opens_branch(code)
        || [" if ", " unless ", " ? "].iter().any(|word| code.contains(word))
        || upwards
            .take(MAX_DISTANCE)
            .find(|line| indentation(line) < depth)
            .is_some_and(|line| opens_branch(line))
}

fn opens_branch(line: &str) -> bool {
    const OPENERS: &[&str] =
        &["if ", "if(", "elif ", "else", "unless ", "except", "catch", "guard ", "case "];
    let code = line.trim_start_matches(['}', ' ', '\t']);
    OPENERS.iter().any(|opener| code.starts_with(opener))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A line of code without what stands between its quotes.
pub fn without_strings(line: &str) -> String {
    let mut code = String::new();
    let mut open_quote = None;
    for c in line.chars() {
        if open_quote.is_none() {
            code.push(c);
            if "'\"`".contains(c) {
                open_quote = Some(c);
            }
        } else if open_quote == Some(c) {
            open_quote = None;
        }
    }
    code
}
