//! Makes other people's text fit to show.

mod bom;
mod phrases;
mod typos;

use std::char::REPLACEMENT_CHARACTER;

pub use bom::without_bom;
pub use phrases::{ago, count, few};
pub use typos::{is_near, unknown};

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
    text.chars().filter(|c| *c != '\r').map(printable_char).collect()
}

fn printable_char(c: char) -> char {
    /// From here on, Unicode has a picture for each control character of ASCII, such as `␛`.
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        '\n' | '\t' => c,
        ..' ' => char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or(REPLACEMENT_CHARACTER),
        // These change the direction of the text.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => REPLACEMENT_CHARACTER,
        _ if c.is_control() => REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// The start of `text` with secrets masked, in at most `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    /// Masking sees this much more, or the cut could leave half a secret that no pattern knows.
    const LOOKAHEAD: usize = 4096;
    clip(&redact(&clip(text, most + LOOKAHEAD)), most)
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
