//! The values in an env file, and which of them a new text changes.

use std::collections::BTreeMap;

use crate::text::without_bom;

/// Each key with the value that it gets last. A line that sets nothing goes with the value above
/// it, of which it may be a part.
pub fn values(text: &str) -> BTreeMap<&str, String> {
    let mut values: BTreeMap<&str, String> = BTreeMap::new();
    let mut last_key = "";
    let mut open_quote = None;
    for line in without_bom(text).lines().map(str::trim) {
        if let Some(quote) = open_quote {
            values.entry(last_key).or_default().push_str(line);
            if line.contains(quote) {
                open_quote = None;
            }
        } else if let Some((key, value)) = setting(line) {
            last_key = key;
            open_quote = opening_quote(value).filter(|quote| value.matches(*quote).count() == 1);
            values.insert(key, bare_value(value).to_owned());
        } else if !line.is_empty() && !line.starts_with('#') {
            values.entry(last_key).or_default().push_str(line);
        }
    }
    values
}

fn opening_quote(value: &str) -> Option<char> {
    value.chars().next().filter(|first| "\"'`".contains(*first))
}

/// A setting's value without its quotes, or else without the comment after it.
pub(crate) fn bare_value(value: &str) -> &str {
    match opening_quote(value) {
        Some(quote) => value[1..].rsplit_once(quote).map_or(&value[1..], |(inside, _)| inside),
        None => value.split_once(" #").map_or(value, |(before, _)| before).trim_end(),
    }
}

/// The key and the value of a line such as `export KEY=value`.
fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start_matches("export ").split_once('=')?;
    let key = key.trim();
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    // The last line of a key in base64 may end in `=`.
    let is_base64 = value.len() <= 1
        && key.len() > 20
        && key.contains(char::is_lowercase)
        && !key.contains('_');
    if key.is_empty() || !key.chars().all(is_name) || is_base64 {
        return None;
    }
    Some((key, value.trim()))
}

/// The keys that have a value in `before`, and another or none in `after`.
pub fn changed_keys(before: &str, after: &str) -> Vec<String> {
    let after = values(after);
    let mut keys = Vec::new();
    for (key, value) in values(before) {
        if !value.is_empty() && after.get(key) != Some(&value) {
            keys.push(if key.is_empty() { "a line" } else { key }.to_owned());
        }
    }
    keys
}

/// The text after `sed` with these words, if its one script adds a line, or sets or deletes one key.
pub fn after_sed<'a>(before: &str, words: impl Iterator<Item = &'a str>) -> Option<String> {
    let operands: Vec<&str> =
        words.filter(|word| !word.is_empty() && !word.starts_with('-')).collect();
    let [script, _file] = operands[..] else { return None };
    if let Some(line) = script.strip_prefix("$a").or(script.strip_prefix("$ a")) {
        return Some(format!("{before}\n{}", line.trim_start_matches(['\\', ' ', '\n'])));
    }
    let script = script.strip_prefix('s').unwrap_or(script);
    let parts: Vec<&str> = script.split(script.chars().next()?).collect();
    let (pattern, line) = match parts[..] {
        [_, pattern, "d"] => (pattern, ""),
        [_, pattern, line, "" | "g"] => (pattern, line),
        _ => return None,
    };
    let (key, _) = setting(pattern.trim_start_matches('^'))?;
    let assignment = format!("{key}=");
    let lines: Vec<&str> =
        before.lines().map(|old| if old.contains(&assignment) { line } else { old }).collect();
    Some(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::changed_keys;

    const BEFORE: &str =
        "\u{feff}# Keys\r\nA=1\r\nexport B='two' # note\r\nC=\r\nPEM=\"x\r\ny=\"\r\n";

    #[test]
    fn layout_comments_new_keys_and_first_values_change_nothing() {
        let after = "B=two\nA = \"1\"\nC=3\nD=4\nPEM=\"x\ny=\"\n";
        assert_eq!(changed_keys(BEFORE, after), [""; 0]);
    }

    #[test]
    fn a_value_that_is_replaced_overridden_or_commented_out_is_changed() {
        for (after, key) in [
            (BEFORE.replace("A=1", "A="), "A"),
            (BEFORE.replace("A=1", "#A=1"), "A"),
            (format!("{BEFORE}B=three\n"), "B"),
            (BEFORE.replace("y=", "z="), "PEM"),
        ] {
            assert_eq!(changed_keys(BEFORE, &after), [key], "{after}");
        }
    }
}
