//! Credentials that are recognisable and look live, in the content of a file.

use std::ops::Range;

use super::placeholders::is_made_up_key;
use super::vendors::{self, VendorToken};
use super::{commands, names, random, scan, urls};
use crate::host;

/// A credential in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credential {
    /// What it is, such as "a GitHub token".
    pub kind: &'static str,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

/// A key with no prefix, which shows by the name before it and by its length.
struct NamedKey {
    /// In lower case.
    name: &'static str,
    kind: &'static str,
    length: usize,
}

const NAMED_KEYS: &[NamedKey] = &[
    NamedKey { name: "secret_access_key", kind: "an AWS secret key", length: 40 },
    NamedKey { name: "secretaccesskey", kind: "an AWS secret key", length: 40 },
    NamedKey { name: "accountkey", kind: "an Azure account key", length: 86 },
    NamedKey { name: "sharedaccesskey", kind: "an Azure access key", length: 43 },
];

/// The credentials in `text` that are sure enough to refuse a write for, in order. Placeholders,
/// keys from manuals, test-mode keys and publishable keys are not among them.
pub fn secrets_in_file(text: &str) -> Vec<Credential> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for token in vendors::tokens(text) {
        if let Some(kind) = live_kind(text, &token) {
            found.push(Credential { kind, range: token.range });
        }
    }
    for range in vendors::private_keys(text) {
        if is_real_key(&text[range.clone()]) {
            found.push(Credential { kind: "a private key", range });
        }
    }
    found.extend(named_keys(text, &lower));
    let in_urls = urls::logins(text).filter_map(|login| Some((login.password?, login.host)));
    for (range, host) in in_urls.chain(connection_strings(text, &lower)) {
        if is_real_host(host) && is_real_password(&text[range.clone()]) {
            found.push(Credential { kind: "a password in a connection string", range });
        }
    }
    found.sort_by_key(|credential| credential.range.start);
    found.dedup_by(|next, kept| next.range.start < kept.range.end);
    found
}

/// The first such credential in a command, or a generated value that it gives as a password or a key.
pub fn secret_in_command(text: &str) -> Option<Credential> {
    if let Some(credential) = secrets_in_file(text).into_iter().next() {
        return Some(credential);
    }
    let mut named = names::find(text).into_iter().chain(commands::find(text));
    let range = named.find(|range| is_lasting_secret(scan::unquoted(&text[range.clone()])))?;
    // A server on this machine is given made-up keys.
    if host::is_named_in(text) {
        return None;
    }
    Some(Credential { kind: "a password or key", range })
}

fn is_lasting_secret(value: &str) -> bool {
    /// A web token is short-lived, and the others are publishable or for tests.
    const HARMLESS_PREFIXES: [&str; 3] = ["eyJ", "pk_", "sk_test_"];
    value.len() >= 20
        && !value.contains([' ', '/', '$'])
        && !HARMLESS_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        && is_generated(value)
}

fn live_kind(text: &str, token: &VendorToken) -> Option<&'static str> {
    let VendorToken { format, range, body } = token;
    if format.kind == vendors::JSON_WEB_TOKEN {
        return is_supabase_service_key(body).then_some("a Supabase service key");
    }
    // Such as `…Zm9v-sk-…`, by chance in the middle of encoded data.
    let is_in_data =
        scan::suffix(scan::before(text, range.start, 64), scan::is_base64_char).len() == 64;
    let is_publishable = format.kind == vendors::GOOGLE_API_KEY
        && (speaks_of_firebase(scan::before(text, range.start, 400))
            || speaks_of_firebase(scan::after(text, range.end, 400)));
    let is_live = body.len() >= format.live_length? && is_generated(body);
    (is_live && !is_in_data && !is_publishable).then_some(format.kind)
}

/// Firebase's keys for browsers and apps are meant to be published.
fn speaks_of_firebase(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["firebase", "authdomain", "current_key", "gcm_sender_id"]
        .iter()
        .any(|word| text.contains(word))
}

/// Whether a web token has a project's `ref` and the role `service_role`, and is signed.
fn is_supabase_service_key(token: &str) -> bool {
    let parts: Vec<&str> = token.splitn(3, '.').collect();
    let [_, claims, signature] = parts[..] else { return false };
    // Base64 has three spellings of a text, by where it starts.
    let roles = ["c2VydmljZV9yb2xl", "NlcnZpY2Vfcm9sZ", "zZXJ2aWNlX3JvbG"];
    claims.starts_with("eyJpc3MiOiJzdXBhYmFzZSIsInJlZiI6")
        && roles.iter().any(|role| claims.contains(role))
        && signature.len() >= 43
        && is_generated(signature)
}

fn is_generated(value: &str) -> bool {
    let is_generated_part = |part: &str| random::is_hex(part, 16) || random::is_random(part, 16);
    // In 16 capitals and digits, the order says too little.
    let is_short = value.len() == 16;
    (is_short
        || random::is_random(value, 12)
        || value.split(['-', '_', '/']).any(is_generated_part))
        && !is_made_up_key(value)
}

/// Whether a block starts with encoded data, and holds enough of it for the smallest key.
fn is_real_key(block: &str) -> bool {
    let data: Vec<_> = scan::runs(block, |c| c.is_ascii_alphanumeric() || matches!(c, '+' | '/'))
        .filter(|line| is_key_data(&block[line.clone()]))
        .collect();
    // An encrypted key has two lines of headers first.
    data.first().is_some_and(|first| first.start < 200)
        && data.iter().map(Range::len).sum::<usize>() >= 64
        && data.last().is_some_and(|last| !scan::after(block, last.end, 12).contains("..."))
}

fn is_key_data(line: &str) -> bool {
    random::has_both_cases(line) && random::is_random(line, 36)
}

fn named_keys(text: &str, lower: &str) -> Vec<Credential> {
    let mut found = Vec::new();
    for &NamedKey { name, kind, length } in NAMED_KEYS {
        for (at, _) in lower.match_indices(name) {
            let ahead = scan::after(text, at + name.len(), 128);
            let gap = scan::prefix(ahead, |c| " \t\"'\\:=>".contains(c)).len();
            let key = scan::prefix(&ahead[gap..], scan::is_base64_char);
            if key.len() == length && is_generated(key) {
                let start = at + name.len() + gap;
                found.push(Credential { kind, range: start..start + length });
            }
        }
    }
    found
}

/// The password and host of each string such as `Server=…;Password=…`, `host=… password=…` or
/// `jdbc:mysql://…?password=…`.
fn connection_strings<'a>(text: &'a str, lower: &'a str) -> Vec<(Range<usize>, &'a str)> {
    let is_inside = |c: char| !matches!(c, '"' | '\'' | '\n' | '\r');
    let mut found = Vec::new();
    for (at, name) in ["password=", "pwd="].into_iter().flat_map(|name| lower.match_indices(name)) {
        let start = at + name.len();
        let lead = scan::suffix(scan::before(lower, at, 300), is_inside);
        let rest = scan::prefix(scan::after(text, start, 300), is_inside);
        let Some(host) = host_in(&lower[at - lead.len()..start + rest.len()]) else { continue };
        let password = scan::prefix(rest, |c| !" ;&".contains(c));
        // `connect(host=config.host, password=config.password)` is code.
        let is_code = password.ends_with([',', ')']) || lead.ends_with(", ");
        if !is_code {
            found.push((start..start + password.len(), host));
        }
    }
    found
}

fn host_in(connection_string: &str) -> Option<&str> {
    let leads = ["server=", "host=", "data source=", "://"];
    let (_, rest) = leads.iter().find_map(|lead| connection_string.split_once(lead))?;
    Some(scan::prefix(rest.trim_start_matches("tcp:"), |c| scan::is_token_char(c) || c == '.'))
}

/// A name with no dot is a container's or a placeholder.
fn is_real_host(host: &str) -> bool {
    // The internet has no such hosts.
    const PRIVATE: &[&str] = &[".local", ".invalid", ".svc"];
    const MADE_UP: &[&str] =
        &["example", "your", "myhost", "myserver", "mydomain", "hostname", "xxx"];
    let host = host.to_ascii_lowercase();
    !host::is_local_service(&host)
        && !host.parse::<std::net::Ipv4Addr>().is_ok_and(|address| address.is_documentation())
        && !PRIVATE.iter().any(|end| host.ends_with(end))
        && !MADE_UP.iter().any(|word| host.contains(word))
}

fn is_real_password(password: &str) -> bool {
    let is_template = password.starts_with(['$', '%', '*', ':', '#'])
        || password.contains(['{', '<', '[', '(', '"', '\'', '`']);
    let is_mixed = random::has_digit(password) && random::has_both_cases(password);
    password.len() >= 8
        && (is_mixed || random::is_random(password, 10) || random::is_hex(password, 16))
        && !is_template
        && !is_made_up_key(password)
}
