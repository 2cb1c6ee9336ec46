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
        let is_inside_secret = found.last().is_some_and(|last| name.start < last.end);
        if !is_inside_secret
            && let Some(value) = secret_of(text, name)
            && !value.is_empty()
        {
            found.push(value);
        }
    }
    found
}

/// The value that follows the name at `place`, if it is a secret.
fn secret_of(text: &str, place: Range<usize>) -> Option<Range<usize>> {
    let name = &text[place.clone()];
    let rest = &text[place.end..];
    if name.eq_ignore_ascii_case("bearer") && rest.starts_with(' ') {
        return bearer_token(text, rest);
    }
    if let Some(content) = rest.strip_prefix('>')
        && text[..place.start].ends_with('<')
    {
        return in_element(text, name, content);
    }
    if let Some(argument) = in_call(text, name, rest) {
        return Some(argument);
    }
    let assignment = Assignment::parse(rest)?;
    if is_among(name, &["cookie", "set-cookie"]) && assignment.sign == ":" {
        return Some(cookies(text, assignment.rest));
    }
    if is_among(last_part(name), &["authorization"]) {
        return Some(authorization(text, assignment.rest));
    }
    assigned_secret(text, &place, &assignment)
}

/// Where `rest`, which is an end of `text`, begins.
fn offset(text: &str, rest: &str) -> usize {
    text.len() - rest.len()
}

fn last_part(name: &str) -> &str {
    name.rsplit_once(['-', '_']).map_or(name, |(_, last)| last)
}

fn bearer_token(text: &str, rest: &str) -> Option<Range<usize>> {
    let start = offset(text, rest.trim_start_matches(' '));
    let is_prose = is_among(scan::peek_value(text, start), &["token", "tokens", "auth"]);
    (!is_prose).then(|| scan::value_at(text, start))
}

/// The secret in `<name>secret</name>`. `content` follows the opening tag.
fn in_element(text: &str, name: &str, content: &str) -> Option<Range<usize>> {
    let value = scan::prefix(content, |c| c != '<' && !c.is_whitespace());
    let is_secret = content[value.len()..].starts_with("</") && Naming::of(name).hides(value);
    let start = offset(text, content);
    is_secret.then(|| start..start + value.len())
}

/// All of a `Cookie` header's value.
fn cookies(text: &str, header: &str) -> Range<usize> {
    let cookies = header.trim_start_matches(QUOTES);
    let start = offset(text, cookies);
    start..start + scan::prefix(cookies, |c| !matches!(c, '"' | '\'' | '\n')).len()
}

/// An `Authorization` header's value after its scheme.
fn authorization(text: &str, header: &str) -> Range<usize> {
    const SCHEMES: &[&str] =
        &["bearer", "basic", "token", "bot", "key", "apikey", "digest", "oauth", "ssws"];
    let header = header.trim_start_matches(QUOTES);
    let scheme = scan::prefix(header, |c| c.is_ascii_alphabetic());
    let skipped = if is_among(scheme, SCHEMES) { scheme.len() } else { 0 };
    scan::value_at(text, offset(text, header[skipped..].trim_start_matches(' ')))
}

/// The value that is assigned to the name at `place`, if it is a secret.
fn assigned_secret(
    text: &str,
    place: &Range<usize>,
    assignment: &Assignment,
) -> Option<Range<usize>> {
    let name = &text[place.clone()];
    let is_signature = text[..place.start].ends_with(['?', '&'])
        && is_among(last_part(name), &["sig", "signature"]);
    let naming = if is_signature { Naming::Secret } else { Naming::of(name) };
    if naming == Naming::Ordinary {
        return None;
    }
    let start = offset(text, assignment.rest);
    let value = scan::peek_value(text, start);
    let is_switch = is_among(value.trim_end_matches([',', '}']), &["true", "false", "null"]);
    let is_task = assignment.sign == ":"
        && !assignment.is_name_enclosed
        && is_task_or_search(text, place, value);
    let is_computed = value.starts_with("$(") && !assignment.rest.starts_with('\'');
    if is_switch || is_task || is_computed {
        return None;
    }
    (is_setting(name, assignment, value) || naming.hides(value))
        .then(|| scan::value_at(text, start))
}

/// Whether this is written as a setting is, which makes even a doubtful name a secret's.
fn is_setting(name: &str, assignment: &Assignment, value: &str) -> bool {
    let has_equals = assignment.sign == "=";
    match scan::words(name).as_slice() {
        [word] if word == "key" => has_equals,
        [_] => {
            let is_working_folder = name == "PWD" && value.starts_with('/');
            (has_equals || assignment.rest.starts_with(QUOTES)) && !is_working_folder
        }
        // `SECRET_KEY_BASE=` and `API_KEY_PROD=` hold secrets, and `AUTH_REALM=` does not.
        [first, ..] => has_equals && !random::has_both_cases(name) && !is_among(first, SHORT_WORDS),
        [] => false,
    }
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
    quoted.starts_with(QUOTES).then(|| scan::value_at(text, offset(text, quoted)))
}

/// A sign such as `=` or `:` after a name.
struct Assignment<'a> {
    /// A quote or a bracket closes the name, as in `"name":` or `env["name"] =`.
    is_name_enclosed: bool,
    sign: &'static str,
    /// The text from the value on.
    rest: &'a str,
}

impl<'a> Assignment<'a> {
    fn parse(after_name: &'a str) -> Option<Self> {
        let closed = after_name.trim_start_matches(QUOTES).trim_start_matches(']');
        let spaced = closed.trim_start_matches([' ', '\t']);
        // That is a path in code.
        if spaced.starts_with("::") {
            return None;
        }
        let signs = ["===", "==", "=>", ":=", "?=", "=", ":"];
        let sign = signs.into_iter().find(|sign| spaced.starts_with(sign))?;
        Some(Self {
            is_name_enclosed: closed.len() < after_name.len(),
            sign,
            rest: spaced[sign.len()..].trim_start_matches([' ', '\t']),
        })
    }
}

fn is_task_or_search(text: &str, name: &Range<usize>, value: &str) -> bool {
    let command = scan::suffix(scan::before(text, name.start, 80), |c| !";|&\n".contains(c));
    // Four words back reach `pnpm --filter web run`.
    let mut words = command.rsplit([' ', '(', '/']).take(5);
    value.chars().all(|c| c.is_ascii_lowercase() || ":*/.-".contains(c))
        && words.any(|word| RUNNERS.contains(&word))
}
