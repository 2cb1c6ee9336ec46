//! The byte order mark, which editors and shells on Windows put at the start of a text.

/// `text` without the marks at its start. Text from [`files::read`](crate::files::read()) or
/// [`files::decode`](crate::files::decode) has lost its mark already.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
