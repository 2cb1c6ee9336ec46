//! Secrets in URLs: before the host, and in the path of a webhook.

use std::ops::Range;

use super::{random, scan};

/// Whoever knows the rest of such a URL can post to it.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/",
    "/api/webhooks/",
    "webhook.office.com/",
    "hooks.zapier.com/",
    "api.telegram.org/bot",
];
/// How far a login and its host may reach. Cloud databases take signed tokens as passwords.
const MAX_LOGIN: usize = 2048;

/// The `user:password@host` of a URL.
pub(super) struct Login<'a> {
    pub(super) scheme: &'a str,
    pub(super) user: Range<usize>,
    pub(super) password: Option<Range<usize>>,
    pub(super) host: &'a str,
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for Login { scheme, user, password, .. } in logins(text) {
        let name = &text[user.clone()];
        let is_token = match &password {
            Some(password) => is_key_as_user(name, &text[password.clone()]),
            None if scheme.contains("http") => {
                name.len() >= 20
                    || !name.chars().all(|c| c.is_ascii_lowercase() || "-._".contains(c))
            }
            None => random::may_hold_key(name),
        };
        if is_token {
            found.push(user);
        }
        if let Some(password) = password {
            found.push(password);
        }
    }
    for webhook in WEBHOOKS {
        let mut end = 0;
        while let Some(at) = text[end..].find(webhook) {
            let path = scan::value_at(text, end + at + webhook.len());
            end = path.end;
            found.push(path);
        }
    }
    // Go's driver for MySQL has no scheme: `user:password@tcp(host)/database`.
    for (at, _) in text.match_indices("@tcp(") {
        let login = scan::suffix(scan::before(text, at, 128), |c| !" \"'=/".contains(c));
        if let Some((_, password)) = login.split_once(':') {
            found.push(at - password.len()..at);
        }
    }
    found
}

/// Many APIs take their key as the user's name, with no password or a token one.
pub(super) fn is_key_as_user(user: &str, password: &str) -> bool {
    scan::is_among(password, &["", "x", "x-oauth-basic", "api_token"]) || random::may_hold_key(user)
}

pub(super) fn logins(text: &str) -> impl Iterator<Item = Login<'_>> {
    let mut starts = text.match_indices("://").map(|(at, _)| at).peekable();
    std::iter::from_fn(move || Some((starts.next()?, starts.peek().copied())))
        .filter_map(|(at, next)| login_at(&text[..next.unwrap_or(text.len())], at))
}

fn login_at(text: &str, separator: usize) -> Option<Login<'_>> {
    let start = separator + "://".len();
    let url = scan::prefix(scan::after(text, start, MAX_LOGIN), |c| !c.is_whitespace());
    let first = scan::prefix(url, |c| !":/?#\"',[".contains(c));
    let after_colon = url[first.len()..].strip_prefix(':').filter(|rest| may_start_password(rest));
    let (user_length, password) = match after_colon {
        // People leave `@` and `/` in a password unescaped.
        Some(rest) => {
            let first_at = rest.find('@')?;
            let tail = scan::prefix(&rest[first_at..], |c| !"/?\"',".contains(c));
            let begins = start + first.len() + 1;
            (first.len(), Some(begins..begins + first_at + tail.rfind('@')?))
        }
        None => (first.rfind('@')?, None),
    };
    let user = start..start + user_length;
    let host = &text[password.as_ref().unwrap_or(&user).end + 1..];
    Some(Login {
        scheme: scan::suffix(&text[..separator], |c| c.is_ascii_alphanumeric() || c == '+'),
        user,
        password,
        host: scan::prefix(host, |c| scan::is_token_char(c) || c == '.'),
    })
}

/// Whether what follows the colon in `name:…` is neither a port nor a variable for one.
fn may_start_password(rest: &str) -> bool {
    let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port =
        after_digits != rest && after_digits.starts_with(['/', '?', '"', '\'', ',', '\\']);
    let is_variable = rest.starts_with('$') && !scan::prefix(rest, |c| c != '/').contains('@');
    !is_port && !is_variable
}
