//! Secrets that show by their value: those in the project's secret files and in the environment.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::in_file::secrets_in_file;
use super::names::Naming;
use super::{look, names, random, scan, urls};

/// A shorter value would turn up by chance.
const SHORTEST: usize = 8;
/// Each value costs one pass over the text.
const MAX_VALUES: usize = 1000;
/// No vendor's key has a shorter run of letters and digits, with what joins them.
const SHORTEST_KEY: usize = 20;
const MASK_START: &str = "[REDACTED:";
/// What people write where a value is to come.
const PLACEHOLDERS: &[&str] = &[
    "your",
    "change",
    "replace",
    "example",
    "placeholder",
    "dummy",
    "todo",
    "xxxx",
    "redacted",
    "insecure",
];
/// Bundlers put variables with such a part into the page that every visitor gets.
const PUBLIC: &[&str] = &["PUBLIC", "VITE_", "REACT_APP_", "PUBLISHABLE", "ANON_KEY"];

/// Those that [`super::redact`] hides too, in all that this process logs or says.
static IN_USE: OnceLock<KnownSecrets> = OnceLock::new();

/// Values, each with the name that stands in its mask.
#[derive(Default)]
pub struct KnownSecrets(Vec<(String, String)>);

/// What the model reads in place of the secret with this name.
pub fn mask_for(name: &str) -> String {
    format!("{MASK_START}{name}]")
}

/// The names in the masks that a text holds.
pub fn masked_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(MASK_START).skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    IN_USE.get().into_iter().flat_map(|known| known.values_in(text)).map(|it| it.0).collect()
}

impl KnownSecrets {
    /// Those of this process. The first call has them loaded.
    pub fn in_use(load: impl FnOnce() -> Self) -> &'static Self {
        IN_USE.get_or_init(load)
    }

    /// Adds the secrets in a file of settings, or in a key's own file.
    pub fn add_file(&mut self, file_name: &str, text: &str) {
        let mut last_name = file_name;
        for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim) {
            // The lines of a key may be printed apart, or be cut at their `=`.
            let data = line.trim_end_matches(['"', '\'', '=', '\\']);
            let is_data = data.chars().all(scan::is_base64_char) && random::has_both_cases(data);
            if data.len() >= SHORTEST_KEY && (is_data || random::is_hex(data, SHORTEST_KEY)) {
                self.add(last_name, data);
            } else if let Some((name, value)) = setting(line) {
                last_name = if name.is_empty() { file_name } else { name };
                self.add_setting(last_name, value);
                // A line may hold several settings, as a connection string or an inline table does.
                if value.trim_end_matches('=').contains(['=', ':']) && !is_public(name) {
                    self.add_parts(last_name, value, names::find(value));
                }
            }
        }
    }

    /// Adds a setting's value, or the password in it, if that is a secret.
    pub fn add_setting(&mut self, name: &str, value: &str) {
        let default =
            value.strip_prefix("${").and_then(|it| it.strip_suffix('}')?.split_once(":-"));
        let value = default.map_or(value, |it| it.1);
        if value.len() < SHORTEST || is_reference(value) || is_public(name) {
            return;
        }
        if value.contains("PRIVATE KEY") {
            return self.add_file(name, &value.replace("\\n", "\n").replace("-----", "\n"));
        }
        if value.contains("://") {
            return self.add_parts(name, value, [urls::find(value), look::find(value)].concat());
        }
        if let Some(list) = value.strip_prefix('[') {
            for item in list.split(['"', '\'']).skip(1).step_by(2) {
                self.add_setting(name.trim_end_matches(['s', 'S']), item);
            }
            return;
        }
        let is_salt = ["salt", "SALT"].iter().any(|end| name.ends_with(end));
        let is_secret = match Naming::of(name) {
            _ if value.starts_with('{') => false,
            Naming::Secret => !is_ordinary(value),
            Naming::Ordinary if !is_salt => {
                // An id or a hash has one case.
                random::has_both_cases(value)
                    && random::is_random(value, 32)
                    && !name.ends_with("ID")
            }
            _ => random::may_hold_key(value) && !is_ordinary(value),
        };
        if is_secret {
            self.add(name, value);
        }
    }

    fn add_parts(&mut self, name: &str, value: &str, parts: Vec<Range<usize>>) {
        for range in parts {
            let part = scan::unquoted(value[range].trim_end_matches([',', '}', ';']));
            if !is_ordinary(part) && !is_reference(part) {
                self.add(name, part);
            }
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST
            && self.0.len() < MAX_VALUES
            && self.0.iter().all(|it| it.1 != value)
        {
            let name = name.chars().filter(|c| scan::is_token_char(*c) || *c == '.').take(60);
            self.0.push((name.collect(), value.to_owned()));
        }
    }

    /// Forgets the values that a text for everyone has too, such as `.env.example`.
    pub fn forget_those_in(&mut self, text: &str) {
        self.0.retain(|(_, value)| !text.contains(value));
    }

    /// Whether one of them has this name.
    pub fn has_name(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }

    fn values_in(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let mut found = Vec::new();
        for (name, value) in &self.0 {
            let places = memmem::find_iter(text.as_bytes(), value);
            found.extend(places.map(|at| (at..at + value.len(), name.clone())));
        }
        found
    }

    /// `text` with a mask for each of these and for each key in a vendor's format, whose names are added
    /// to `names`. `None` if it has none.
    pub fn masked(&self, text: &str, names: &mut BTreeSet<String>) -> Option<String> {
        let mut found = self.values_in(text);
        for part in parts_with_keys(text) {
            for credential in secrets_in_file(&text[part.clone()]) {
                let Range { start, end } = credential.range;
                let name = credential.kind.split(' ').skip(1).take_while(|word| *word != "in");
                found.push((
                    part.start + start..part.start + end,
                    name.collect::<Vec<_>>().join("_").to_uppercase(),
                ));
            }
        }
        found.first()?;
        found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut masked, mut copied) = (String::new(), 0);
        for (range, name) in found {
            if range.start >= copied {
                masked.extend([&text[copied..range.start], &mask_for(&name)]);
                names.insert(name);
            }
            copied = copied.max(range.end);
        }
        Some(masked + &text[copied..])
    }
}

/// The name and the value in `NAME=value`, `name = "value"` or `"name": "value",`, also in a comment.
fn setting(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['#', ' ']).trim_start_matches("export ");
    let (name, value) = line.split_once(['=', ':'])?;
    let value = value.trim();
    let value = match value.chars().next().filter(|first| "\"'`".contains(*first)) {
        Some(quote) => value[1..].rsplit_once(quote).map_or(&value[1..], |it| it.0),
        None => value.split(" #").next()?.trim_end(),
    };
    Some((name.trim().trim_matches(['"', '{']), value))
}

fn is_public(name: &str) -> bool {
    PUBLIC.iter().any(|part| name.contains(part))
}

/// Whether the value is a path, a variable or a blank to fill in.
fn is_reference(value: &str) -> bool {
    match value.as_bytes() {
        // One Base64 text in 64 starts with a slash.
        [b'/', ..] => value.contains('.') || !value.contains(['=', '+']),
        [b'$', b'{' | b'(', ..] | [b'.' | b'~', b'/' | b'.', ..] | [b'<', ..] => true,
        [b'$', name @ ..] => name.iter().all(|it| !it.is_ascii_lowercase()),
        _ => false,
    }
}

/// Whether the value is a word, a number or a placeholder, which other texts have too.
fn is_ordinary(value: &str) -> bool {
    /// A phrase with one of these is a default for development.
    const COMMON: &[&str] = &[
        "dev", "test", "local", "secret", "key", "pass", "token", "admin", "postgres", "default",
        "demo",
    ];
    /// A longer phrase is somebody's own.
    const LONGEST: usize = 12;
    let lower = value.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let is_word = |word: &str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_plain = letters.chars().skip(1).all(|c| c.is_ascii_lowercase())
            || letters.chars().all(|c| c.is_ascii_uppercase());
        is_plain && word.len() < 20 && word.len() - letters.len() < 5
    };
    let is_phrase = value.split(['-', '_', ' ', '.', ',']).all(is_word);
    (is_phrase && (value.len() <= LONGEST || has(COMMON)))
        || (has(PLACEHOLDERS) && !random::is_random(value, SHORTEST_KEY))
}

/// The parts of a long text that are worth a closer look: the lines with a long word that has a digit,
/// or with a login.
fn parts_with_keys(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    if memmem::find(bytes, b"PRIVATE KEY").is_some() {
        return std::iter::once(0..text.len()).collect();
    }
    let is_in_key = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+');
    let line_at = |at: usize| {
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |it| it + 1);
        start..memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |it| at + it)
    };
    let (mut parts, mut at) = (Vec::new(), 0);
    // A run that is long enough holds one of the bytes that are looked at.
    while at < bytes.len() {
        let start =
            at - bytes[..at].iter().rev().take(SHORTEST_KEY).take_while(|it| is_in_key(it)).count();
        let end = at + bytes[at..].iter().take_while(|it| is_in_key(it)).count();
        if end - start >= SHORTEST_KEY && bytes[start..end].iter().any(u8::is_ascii_digit) {
            parts.push(line_at(at));
            at = line_at(at).end + 1;
        } else {
            at = (end + 1).max(at + SHORTEST_KEY);
        }
    }
    let mut end = 0;
    for at in memmem::find_iter(bytes, b"://") {
        if at >= end {
            let line = line_at(at);
            end = line.end;
            parts.extend(bytes[at..end].contains(&b'@').then_some(line));
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "q7Zk2LmW9xRt4VbN8cYs";

    fn masked(file: &str, text: &str) -> String {
        let mut known = KnownSecrets::default();
        known.add_file("file", &file.replace('§', KEY));
        let text = text.replace('§', KEY);
        known.masked(&text, &mut BTreeSet::new()).unwrap_or(text)
    }

    #[test]
    fn a_value_is_masked_however_its_file_spells_it() {
        for (file, name) in [
            ("\u{feff}export API_KEY='§' # live\r\n", "API_KEY"),
            ("db_password = \"§\"", "db_password"),
            ("{\n  \"client_secret\": \"§\",\n}", "client_secret"),
            ("DATABASE_URL=postgres://app:§@db.example.com/app", "DATABASE_URL"),
            ("PEM=\"-----BEGIN KEY-----\n§=\n-----END KEY-----\"", "PEM"),
        ] {
            assert_eq!(masked(file, "a §, b §"), format!("a {0}, b {0}", mask_for(name)), "{file}");
        }
    }

    #[test]
    fn people_choose_all_kinds_of_secrets() {
        for (file, secret) in [
            ("AUTH_SECRET=/§+a=", "/§+a="),
            ("SMTP_PASS=\"qzvt hmwk rbxn plda\"", "qzvt hmwk rbxn plda"),
            ("DB_PASSWORD='$uperH0rse99'", "$uperH0rse99"),
            ("export PGPASSWORD=\"${PGPASSWORD:-Rainy8Day!x}\"", "Rainy8Day!x"),
            ("HASH_SALT=a71f4e7a2b8d3c6f0e5a1b9d", "a71f4e7a2b8d3c6f0e5a1b9d"),
            ("RPC_URL=https://eth.example.com/v2/§", "§"),
            ("SQL=Server=db;User Id=sa;Password=Aut0mnLeaf5;", "Aut0mnLeaf5"),
            ("URL=jdbc:mysql://db/s?user=a&password=Wint3rIsHere", "Wint3rIsHere"),
            ("db = { user = \"app\", password = \"Inl1neMap!\" }", "Inl1neMap!"),
            ("api_keys = [\"a\", \"§\"]", "§"),
            ("{\"web\":{\"id\":\"a\",\"client_secret\":\"§\"}}", "§"),
            ("a71f4e7a2b8d3c6f0e5a1b9da71f4e7a\n", "a71f4e7a2b8d3c6f0e5a1b9da71f4e7a"),
        ] {
            let shown = masked(file, secret);
            assert!(shown.starts_with(MASK_START) && shown.ends_with(']'), "{file}: {shown}");
        }
    }

    #[test]
    fn words_placeholders_and_public_values_are_no_secrets() {
        for value in [
            "postgres",
            "dev-secret-key",
            "password123",
            "your_api_key_Here!",
            "${OTHER_KEY}",
            "Password1",
        ] {
            assert_eq!(masked(&format!("API_SECRET={value}"), value), value);
        }
        for file in ["NEXT_PUBLIC_MAPS_KEY=§", "PROJECT_ID=§§", "KEY_PATH=/keys/§"] {
            assert_eq!(masked(file, "§§"), KEY.repeat(2));
        }
    }

    #[test]
    fn a_vendors_key_is_found_wherever_it_stands() {
        for indent in 0..45 {
            let lead = format!("é\n{}", " ".repeat(indent));
            assert_eq!(
                masked("", &format!("{lead}ghp_§§.")),
                format!("{lead}[REDACTED:GITHUB_TOKEN].")
            );
        }
    }
}
