//! Secrets that show by their value: those in the project's secret files and in the environment.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::in_file::secrets_in_file;
use super::names::Naming;
use super::placeholders::is_ordinary_value;
use super::{high_entropy, names, random, scan, urls};
use crate::env_file;
use crate::text::without_bom;

/// A shorter value would turn up by chance.
const SHORTEST: usize = 8;
/// Each value costs one pass over the text.
const MAX_VALUES: usize = 1000;
/// No vendor's key has a shorter run of letters and digits, with what joins them.
const SHORTEST_KEY: usize = 20;
const MASK_START: &str = "[REDACTED:";
/// Bundlers put variables with such a part into the page that every visitor gets.
const PUBLIC_NAME_PARTS: &[&str] = &["PUBLIC", "VITE_", "REACT_APP_", "PUBLISHABLE", "ANON_KEY"];

/// Those that [`super::redact`] hides too, in all that this process logs or says.
static IN_USE: OnceLock<KnownSecrets> = OnceLock::new();

/// Values, each with the name that stands in its mask.
#[derive(Default)]
pub struct KnownSecrets(Vec<Secret>);

struct Secret {
    name: String,
    value: String,
}

/// What the model reads in place of the secret with this name.
pub fn mask_for(name: &str) -> String {
    format!("{MASK_START}{name}]")
}

/// The names in the masks that a text holds.
pub fn masked_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(MASK_START).skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let Some(known) = IN_USE.get() else { return Vec::new() };
    known.values_in(text).into_iter().map(|(range, _)| range).collect()
}

impl KnownSecrets {
    /// Those of this process. The first call has them loaded.
    pub fn in_use(load: impl FnOnce() -> Self) -> &'static Self {
        IN_USE.get_or_init(load)
    }

    /// Adds the secrets in a file of settings, or in a key's own file.
    pub fn add_file(&mut self, file_name: &str, text: &str) {
        let mut last_name = file_name;
        for line in without_bom(text).split(['\n', '\r']).map(str::trim) {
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
        let value = default_of_variable(value).unwrap_or(value);
        if value.len() < SHORTEST || is_reference(value) || is_public(name) {
            return;
        }
        if value.contains("PRIVATE KEY") {
            self.add_file(name, &value.replace("\\n", "\n").replace("-----", "\n"));
        } else if value.contains("://") {
            self.add_parts(name, value, [urls::find(value), high_entropy::find(value)].concat());
        } else if let Some(list) = value.strip_prefix('[') {
            for item in list.split(['"', '\'']).skip(1).step_by(2) {
                self.add_setting(name.trim_end_matches(['s', 'S']), item);
            }
        } else if is_secret(name, value) {
            self.add(name, value);
        }
    }

    fn add_parts(&mut self, name: &str, value: &str, parts: Vec<Range<usize>>) {
        for range in parts {
            let part = scan::unquoted(value[range].trim_end_matches([',', '}', ';']));
            if !is_ordinary_value(part) && !is_reference(part) {
                self.add(name, part);
            }
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST
            && self.0.len() < MAX_VALUES
            && self.0.iter().all(|known| known.value != value)
        {
            let name = name.chars().filter(|c| scan::is_token_char(*c) || *c == '.').take(60);
            self.0.push(Secret { name: name.collect(), value: value.to_owned() });
        }
    }

    /// Forgets the values that a text for everyone has too, such as `.env.example`.
    pub fn forget_those_in(&mut self, text: &str) {
        self.0.retain(|known| !text.contains(&known.value));
    }

    /// Whether one of them has this name.
    pub fn has_name(&self, name: &str) -> bool {
        self.0.iter().any(|known| known.name == name)
    }

    fn values_in(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let mut found = Vec::new();
        for Secret { name, value } in &self.0 {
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
                found.push((part.start + start..part.start + end, mask_name(credential.kind)));
            }
        }
        if found.is_empty() {
            return None;
        }
        found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let mut masked = String::new();
        let mut copied = 0;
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

/// `GITHUB_TOKEN` for "a GitHub token", and `PASSWORD` for "a password in a connection string".
fn mask_name(kind: &str) -> String {
    let words: Vec<&str> = kind.split(' ').skip(1).take_while(|word| *word != "in").collect();
    words.join("_").to_uppercase()
}

/// The `default` of `${NAME:-default}`.
fn default_of_variable(value: &str) -> Option<&str> {
    let (_, default) = value.strip_prefix("${")?.strip_suffix('}')?.split_once(":-")?;
    Some(default)
}

/// Whether a single value is a secret. The less its name says, the more random it has to be.
fn is_secret(name: &str, value: &str) -> bool {
    if value.starts_with('{') {
        return false;
    }
    let is_salt = name.ends_with("salt") || name.ends_with("SALT");
    match Naming::of(name) {
        Naming::Secret => !is_ordinary_value(value),
        // An id or a hash has one case.
        Naming::Ordinary if !is_salt => {
            random::has_both_cases(value) && random::is_random(value, 32) && !name.ends_with("ID")
        }
        _ => random::may_hold_key(value) && !is_ordinary_value(value),
    }
}

/// The name and the value in `NAME=value`, `name = "value"` or `"name": "value",`, also in a comment.
fn setting(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['#', ' ']).trim_start_matches("export ");
    let (name, value) = line.split_once(['=', ':'])?;
    Some((name.trim().trim_matches(['"', '{']), env_file::bare_value(value.trim())))
}

fn is_public(name: &str) -> bool {
    PUBLIC_NAME_PARTS.iter().any(|part| name.contains(part))
}

/// Whether the value is a path, a variable or a blank to fill in.
fn is_reference(value: &str) -> bool {
    match value.as_bytes() {
        // One Base64 text in 64 starts with a slash.
        [b'/', ..] => value.contains('.') || !value.contains(['=', '+']),
        [b'$', b'{' | b'(', ..] | [b'.' | b'~', b'/' | b'.', ..] | [b'<', ..] => true,
        [b'$', name @ ..] => name.iter().all(|byte| !byte.is_ascii_lowercase()),
        _ => false,
    }
}

/// The parts of a long text that are worth a full scan: the lines that may hold a key or a login.
fn parts_with_keys(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    if memmem::find(bytes, b"PRIVATE KEY").is_some() {
        let whole = 0..text.len();
        return vec![whole];
    }
    let mut parts = lines_with_long_words(bytes);
    parts.extend(lines_with_logins(bytes));
    parts
}

/// The lines with a word that is as long as a key and has a digit.
fn lines_with_long_words(bytes: &[u8]) -> Vec<Range<usize>> {
    let is_in_key = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+');
    let mut lines = Vec::new();
    let mut at = 0;
    // Steps of `SHORTEST_KEY` bytes cannot miss a word of that length.
    while at < bytes.len() {
        let start = at - bytes[..at].iter().rev().take(SHORTEST_KEY).take_while(is_in_key).count();
        let end = at + bytes[at..].iter().take_while(is_in_key).count();
        if end - start >= SHORTEST_KEY && bytes[start..end].iter().any(u8::is_ascii_digit) {
            let line = line_at(bytes, at);
            at = line.end + 1;
            lines.push(line);
        } else {
            at = (end + 1).max(at + SHORTEST_KEY);
        }
    }
    lines
}

/// The lines with an `@` after a `://`.
fn lines_with_logins(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut searched_to = 0;
    for at in memmem::find_iter(bytes, b"://") {
        if at < searched_to {
            continue;
        }
        let line = line_at(bytes, at);
        searched_to = line.end;
        if bytes[at..line.end].contains(&b'@') {
            lines.push(line);
        }
    }
    lines
}

fn line_at(bytes: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
    let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |newline| at + newline);
    start..end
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
