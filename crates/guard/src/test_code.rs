//! Finds the tests in source code, and the markers that skip them.

use std::collections::BTreeSet;

use harnesskit_project::toolchains::{Marker, SkipMarkers};

/// The marker of an unconditional skip, if `after` has more of those than `before`.
pub fn added_skip(language: &SkipMarkers, before: &str, after: &str) -> Option<&'static str> {
    let counts = |text: &str| -> Vec<usize> {
        language.markers.iter().map(|marker| count_skips(text, *marker, language.comment)).collect()
    };
    let after = Some(counts(after)).filter(|counts| counts.iter().any(|count| *count > 0))?;
    let before = counts(before);
    (after.iter().sum::<usize>() > before.iter().sum()).then_some(())?;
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
    let is_attribute = |line: &&str| line.starts_with(['#', '@', '[']) && !line.contains('{');
    let (mut found, mut is_marked) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        is_marked |= language.tests.iter().any(|start| line.starts_with(start));
        // After `#[test]` or `@Test`, the name is on a later line.
        if is_marked && !is_attribute(&line) {
            found.push(line);
            is_marked = false;
        }
    }
    found
}

fn count_skips(text: &str, marker: Marker, comment: &str) -> usize {
    let needle = marker.text();
    if !text.contains(needle) {
        return 0;
    }
    let continues = |c: char| {
        (c.is_alphanumeric() || "_.$".contains(c)) && needle.starts_with(char::is_alphabetic)
    };
    let lines: Vec<&str> = text.lines().collect();
    let in_line = |(index, line): (usize, &&str)| {
        let code = without_strings(line);
        let code = code.split(comment).next().unwrap_or_default().trim_start();
        let is_marker = |(at, _): &(usize, &str)| match marker {
            Marker::LineStart(_) => *at == 0,
            Marker::Anywhere(_) => !code[..*at].ends_with(continues),
        };
        let always_skips = |(at, _): &(usize, &str)| {
            let next = lines.get(index + 1).map_or("", |next| next.trim());
            !takes_condition(&code[at + needle.len()..], next)
                && !is_guarded(code, &lines[..=index])
        };
        if code.starts_with(['*', '/']) {
            0
        } else {
            code.match_indices(needle).filter(is_marker).filter(always_skips).count()
        }
    };
    lines.iter().enumerate().filter(|(_, line)| line.contains(needle)).map(in_line).sum()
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
    const OPENERS: &[&str] =
        &["if ", "if(", "elif ", "else", "unless ", "except", "catch", "guard ", "case "];
    let opens = |line: &str| {
        OPENERS.iter().any(|opener| line.trim_start_matches(['}', ' ', '\t']).starts_with(opener))
    };
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut upwards = lines.iter().rev().filter(|line| !line.trim().is_empty());
    let depth = upwards.next().map_or(0, |line| indentation(line));
    opens(code)
        || [" if ", " unless ", " ? "].iter().any(|word| code.contains(word))
        || upwards
            .take(MAX_DISTANCE)
            .find(|line| indentation(line) < depth)
            .is_some_and(|line| opens(line))
}

/// A line of code without what stands between its quotes.
pub fn without_strings(line: &str) -> String {
    let mut open = None;
    let outside = |c: &char| match open {
        Some(quote) => {
            open = open.filter(|_| *c != quote);
            false
        }
        None => {
            open = Some(*c).filter(|c| "'\"`".contains(*c));
            true
        }
    };
    line.chars().filter(outside).collect()
}
