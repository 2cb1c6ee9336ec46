//! Backslash escapes, as `$'…'`, `printf` and string literals of most languages spell them.

/// `text` with each escape decoded. An unknown one, such as `\q`, loses its backslash.
pub(crate) fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let Some(letter) = after.chars().next() else { return plain + "\\" };
        let (decoded, length) = match letter {
            'n' => ('\n', 1),
            't' => ('\t', 1),
            'r' => ('\r', 1),
            'x' => code(&after[1..], 16, 2).map_or(('x', 1), |(c, digits)| (c, digits + 1)),
            'u' => code(&after[1..], 16, 4).map_or(('u', 1), |(c, digits)| (c, digits + 1)),
            _ => code(after, 8, 3).unwrap_or((letter, letter.len_utf8())),
        };
        plain.push(decoded);
        rest = &after[length..];
    }
    plain + rest
}

/// The character whose number `text` starts with, and how many digits that number has.
fn code(text: &str, radix: u32, max_digits: usize) -> Option<(char, usize)> {
    let digits = text.chars().take(max_digits).take_while(|c| c.is_digit(radix)).count();
    let number = u32::from_str_radix(&text[..digits], radix).ok()?;
    Some((char::from_u32(number)?, digits))
}
