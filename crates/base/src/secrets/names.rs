//! Secrets that show by the name that they are given: in a variable, a JSON or YAML field, a
//! header, a query, a connection string or an XML element.

use std::ops::Range;

use super::random;
use super::scan::{self, QUOTES, is_among};

/// A word that ends in one of these names a secret, as `PGPASSWORD` does.
const ENDINGS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "mnemonic",
    "phrase",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "sshpass",
    "storepass",
    "keypass",
];
/// These name a secret as a whole word, as in `DB_PASS`. Code also uses them for other things.
const SHORT_WORDS: &[&str] = &["key", "pass", "pwd", "pw", "auth", "otp", "pat", "dsn", "creds"];
/// These make `privateKey` a secret, where `sortKey` is none.
const KINDS_OF_KEY: &[&str] = &[
    "api",
    "private",
    "secret",
    "access",
    "account",
    "master",
    "signing",
    "encryption",
    "license",
    "shared",
    "preshared",
    "client",
    "auth",
    "admin",
    "service",
    "role",
    "app",
    "application",
    "subscription",
    "deploy",
    "consumer",
    "write",
    "hmac",
    "jwt",
];
/// A name that ends in one of these says where a secret is, or how it is used.
const ABOUT_A_SECRET: &[&str] = &[
    "path", "file", "dir", "stdin", "type", "length", "limit", "ttl", "url", "uri", "endpoint",
    "name", "mode", "method", "provider", "helper",
];
/// Their arguments are tasks or searches, as in `npm run token:refresh`.
const RUNNERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "rake", "rails", "artisan", "task", "nx", "gradlew", "grep", "rg",
];

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    Ordinary,
    /// It is a secret if it looks like one.
    Doubtful,
    Secret,
}

impl Naming {
    pub(super) fn of(name: &str) -> Self {
        let words = scan::words(name);
        let is_plain = |word: &String| ENDINGS.iter().any(|ending| word.ends_with(ending));
        let is_short = |word: &String| is_among(word, SHORT_WORDS);
        match words.as_slice() {
            [.., last] if is_among(last, ABOUT_A_SECRET) => Self::Ordinary,
            [.., last] if is_plain(last) => Self::Secret,
            [.., kind, last]
                if is_short(last)
                    && (last != "key"
                        || name.contains(['_', '-'])
                        || is_among(kind, KINDS_OF_KEY)) =>
            {
                Self::Secret
            }
            _ if words.iter().any(|word| is_plain(word) || is_short(word)) => Self::Doubtful,
            _ => Self::Ordinary,
        }
    }

    pub(super) fn hides(self, value: &str) -> bool {
        self == Self::Secret || (self == Self::Doubtful && random::may_hold_key(value))
    }
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for name in scan::runs(text, scan::is_token_char) {
        if found.last().is_none_or(|last| last.end <= name.start) {
            found.extend(secret_of(text, name).filter(|value| !value.is_empty()));
        }
    }
    found
}

/// The value that follows the name at `place`, if it is a secret.
fn secret_of(text: &str, place: Range<usize>) -> Option<Range<usize>> {
    let (lead, name, rest) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    let offset = |rest: &str| text.len() - rest.len();
    if name.eq_ignore_ascii_case("bearer") && rest.starts_with(' ') {
        let start = offset(rest.trim_start_matches(' '));
        let is_prose = is_among(scan::peek_value(text, start), &["token", "tokens", "auth"]);
        return (!is_prose).then(|| scan::value_at(text, start));
    }
    if let Some(content) = rest.strip_prefix('>').filter(|_| lead.ends_with('<')) {
        let value = scan::prefix(content, |c| c != '<' && !c.is_whitespace());
        let is_secret = content[value.len()..].starts_with("</") && Naming::of(name).hides(value);
        return is_secret.then(|| offset(content)..offset(content) + value.len());
    }
    if let Some(argument) = in_call(text, name, rest) {
        return Some(argument);
    }
    let closed = rest.trim_start_matches(QUOTES).trim_start_matches(']');
    let (sign, after_sign) = assignment(closed)?;
    let start = offset(after_sign);
    if is_among(name, &["cookie", "set-cookie"]) && sign == ":" {
        let cookies = after_sign.trim_start_matches(QUOTES);
        let length = scan::prefix(cookies, |c| !matches!(c, '"' | '\'' | '\n')).len();
        return Some(offset(cookies)..offset(cookies) + length);
    }
    if is_among(name.rsplit(['-', '_']).next()?, &["authorization"]) {
        let header = after_sign.trim_start_matches(QUOTES);
        let scheme = scan::prefix(header, |c| c.is_ascii_alphabetic());
        let schemes =
            ["bearer", "basic", "token", "bot", "key", "apikey", "digest", "oauth", "ssws"];
        let skipped = if is_among(scheme, &schemes) { scheme.len() } else { 0 };
        return Some(scan::value_at(text, offset(header[skipped..].trim_start_matches(' '))));
    }
    let is_signature = lead.ends_with(['?', '&'])
        && is_among(name.rsplit(['-', '_']).next()?, &["sig", "signature"]);
    let naming = if is_signature { Naming::Secret } else { Naming::of(name) };
    if naming == Naming::Ordinary {
        return None;
    }
    let value = scan::peek_value(text, start);
    let is_quoted = after_sign.starts_with(QUOTES);
    let is_setting = match scan::words(name).as_slice() {
        [word] if word == "key" => sign == "=",
        [_] => (sign == "=" || is_quoted) && !(name == "PWD" && value.starts_with('/')),
        // `SECRET_KEY_BASE=` and `API_KEY_PROD=` hold secrets, and `AUTH_REALM=` does not.
        [first, ..] => {
            sign == "=" && !random::has_both_cases(name) && !is_among(first, SHORT_WORDS)
        }
        [] => false,
    };
    let is_switch = is_among(value.trim_end_matches([',', '}']), &["true", "false", "null"]);
    let is_task =
        sign == ":" && closed.len() == rest.len() && is_task_or_search(text, &place, value);
    let is_computed = value.starts_with("$(") && !after_sign.starts_with('\'');
    ((is_setting || naming.hides(value)) && !is_switch && !is_task && !is_computed)
        .then(|| scan::value_at(text, start))
}

/// The password among the arguments that follow `name`: the first in `set_password('…')`, and the
/// second in `login('bob', '…')` or `auth=('bob', '…')`.
fn in_call(text: &str, name: &str, rest: &str) -> Option<Range<usize>> {
    let arguments = rest.trim_start_matches(['=', ' ']).strip_prefix('(')?;
    let last = scan::words(name).pop()?;
    let argument = match last.as_str() {
        "auth" | "login" | "authenticate" => {
            scan::prefix(arguments, |c| c != ')').find(',').map(|at| &arguments[at + 1..])?
        }
        word if word.ends_with("password") || word == "hashpw" => arguments,
        _ => return None,
    };
    let quoted = argument.trim_start().trim_start_matches('b');
    quoted.starts_with(QUOTES).then(|| scan::value_at(text, text.len() - quoted.len()))
}

/// The sign that `text` starts with, and what follows it.
fn assignment(text: &str) -> Option<(&'static str, &str)> {
    let spaced = text.trim_start_matches([' ', '\t']);
    let sign = ["===", "==", "=>", ":=", "?=", "=", "::", ":"]
        .into_iter()
        .find(|sign| spaced.starts_with(sign))
        .filter(|sign| *sign != "::")?;
    Some((sign, spaced[sign.len()..].trim_start_matches([' ', '\t'])))
}

fn is_task_or_search(text: &str, name: &Range<usize>, value: &str) -> bool {
    let command = scan::suffix(scan::before(text, name.start, 80), |c| !";|&\n".contains(c));
    // Four words back reach `pnpm --filter web run`.
    let mut words = command.rsplit([' ', '(', '/']).take(5);
    value.chars().all(|c| c.is_ascii_lowercase() || ":*/.-".contains(c))
        && words.any(|word| RUNNERS.contains(&word))
}
