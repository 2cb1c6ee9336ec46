//! Makes other people's text fit to show.

use crate::redact;

/// At most `most` characters, with `…` where more was cut.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Text that cannot steer a terminal: control characters but tab and newline are replaced.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = |c: char| match c {
        '\n' | '\t' => c,
        // Unicode has a picture for each of these, such as `␛`.
        ..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or_default(),
        _ if steers(c) => '\u{fffd}',
        _ => c,
    };
    text.chars().filter(|c| *c != '\r').map(shown).collect()
}

/// The start of `text` with secrets masked, in at most `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    // Masking comes first, or the cut could leave half a secret that no pattern knows.
    clip(&redact(&clip(text, most + 4096)), most)
}

/// An [`excerpt`] on one printable line.
pub fn one_line(text: &str, most: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(most).collect();
    printable(&excerpt(&words.join(" "), most))
}

/// The same for text that has been masked before, or holds no secret.
pub fn printable_line(text: &str, most: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(most).collect();
    printable(&clip(&words.join(" "), most))
}

/// [`one_line`] as Markdown code that it cannot break out of.
pub fn code(text: &str, most: usize) -> String {
    let text = one_line(text, most);
    let fence = "`".repeat(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or(0));
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Whether logged text is all that was typed, with nothing cut or masked.
pub fn is_whole(text: &str) -> bool {
    !text.contains('…') && !text.contains(crate::MASK)
}

/// `a, b, c and 4 more`.
pub fn few<T: AsRef<str>>(names: &[T]) -> String {
    let shown: Vec<String> = names.iter().take(3).map(|name| one_line(name.as_ref(), 60)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Such as `5 minutes ago`. It needs no time zone.
pub fn ago(time: chrono::DateTime<chrono::Utc>) -> String {
    let minutes = usize::try_from((chrono::Utc::now() - time).num_minutes()).unwrap_or(0);
    match minutes {
        0 => "just now".into(),
        1..120 => format!("{} ago", count(minutes, "minute")),
        120..2880 => format!("{} ago", count(minutes / 60, "hour")),
        _ => format!("{} ago", count(minutes / 1440, "day")),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `unknown rule "sudoo"; did you mean "sudo"?`
pub fn unknown<'a>(kind: &str, given: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let given = one_line(given, 40);
    let distance =
        |name: &&str| strsim::damerau_levenshtein(&given.to_lowercase(), &name.to_lowercase());
    let valid: Vec<&str> = valid.into_iter().collect();
    let nearest = valid.iter().copied().min_by_key(distance).unwrap_or_default();
    // A far name is no help: "DENY" is nearest to "PASS".
    let limit = if valid.len() <= 4 { 2 } else { nearest.len().max(given.len()) / 2 };
    match distance(&nearest) > limit {
        true => format!("unknown {kind} {given:?}; use one of: {}", valid.join(", ")),
        false => format!("unknown {kind} {given:?}; did you mean {nearest:?}?"),
    }
}

/// Whether `given` is `known` but for a slip of the finger.
pub fn is_near(given: &str, known: &str) -> bool {
    given.len().abs_diff(known.len()) <= 2
        && strsim::osa_distance(&given.to_lowercase(), &known.to_lowercase()) <= known.len() / 9 + 1
}
