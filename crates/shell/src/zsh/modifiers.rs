//! The modifiers that cut or complete a path, as in `${file:h}`.

use crate::Word;
use crate::bash::parameter::derived;
use crate::text::file_name;
use crate::walker::without_dots;

/// The modifiers that are one letter long.
pub(super) const LETTERS: &[u8] = b"htreaAPluqQ";

/// `modifier` is what stands after one colon.
pub(super) fn apply(modifier: &str, value: &Word, cwd: &Word) -> Option<Word> {
    let text = value.as_str();
    let name = file_name(text);
    // An unknown part may hold slashes and dots.
    let known_name = || Word::new(name).literal().map(|_| name);
    let extension = || known_name().map(|name| name.rfind('.').map_or("", |dot| &name[dot..]));
    Some(match modifier {
        "h" => {
            let folder = text.trim_end_matches('/').strip_suffix(known_name()?)?;
            value.with_text(match folder.trim_end_matches('/') {
                "" if text.starts_with('/') => "/",
                "" => ".",
                folder => folder,
            })
        }
        "t" => derived(value, known_name()?),
        "r" => derived(value, text.strip_suffix(extension()?).unwrap_or(text)),
        "e" => derived(value, extension()?.trim_start_matches('.')),
        "a" | "A" | "P" => without_dots(&cwd.join(value)),
        "l" => derived(value, &value.literal()?.to_lowercase()),
        "u" => derived(value, &value.literal()?.to_uppercase()),
        "q" | "Q" => value.clone(),
        _ => return None,
    })
}
