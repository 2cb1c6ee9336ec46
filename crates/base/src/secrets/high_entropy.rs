//! Secrets that nothing names: text that is long, random, and not where a hash or an id belongs.

use std::ops::Range;

use super::random::{has_both_cases, has_digit, has_uuid, is_hex, is_random};
use super::scan::{self, is_among};

/// Shorter random words are mostly ids, and the names of temporary files.
const SHORTEST: usize = 20;
/// The length of a git hash, which may stand anywhere.
const GIT_HASH: usize = 40;

/// After these, a hash or a UUID is a key.
const SECRET_WORDS: &[&str] = &[
    "key",
    "apikey",
    "token",
    "secret",
    "password",
    "credential",
    "credentials",
    "auth",
    "oauth",
    "login",
];
/// After these, hexadecimal is a hash or an id.
const HASH_WORDS: &[&str] = &[
    "git",
    "commit",
    "rev",
    "revision",
    "ref",
    "sha",
    "shasum",
    "md",
    "sum",
    "checksum",
    "hash",
    "digest",
    "integrity",
    "fingerprint",
    "etag",
    "id",
    "docker",
    "podman",
    "container",
    "image",
    "trace",
    "gist",
    "tx",
    "transaction",
    "expected",
    "actual",
    "got",
];
/// What comes right before a checksum, a public key, an inline file or a document's id.
const PUBLIC_LEADS: &[&str] =
    &["h1:", "SHA256:", "base64,", "ssh-rsa ", "ssh-ed25519 ", "nistp256 ", "/d/", "/folders/"];
/// How checksums, publishable keys and the ids of common APIs begin.
const PUBLIC_PREFIXES: &[&str] = &[
    "sha1-",
    "sha256-",
    "sha384-",
    "sha512-",
    "pk_",
    "sb_publishable_",
    "age1",
    "toolu_",
    "msg_",
    "req_",
    "call_",
    "chatcmpl-",
    "cus_",
    "price_",
    "prod_",
    "sub_",
    "evt_",
    "dpl_",
    "prj_",
    "team_",
    "user_",
    "org_",
];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for run in scan::runs(text, scan::is_base64_char).filter(|run| run.len() >= SHORTEST) {
        if is_public(text, &run) {
            continue;
        }
        let value = &text[run.clone()];
        if value.contains('/') && is_base64(value) && !has_extension(text, run.end) {
            found.push(with_padding(text, run));
            continue;
        }
        let parts = scan::runs(value, |c| c != '/').filter(|part| part.len() >= SHORTEST);
        let parts = parts.map(|part| run.start + part.start..run.start + part.end);
        found.extend(parts.filter(|part| is_key(text, part)).map(|key| with_padding(text, key)));
    }
    join_dotted_parts(text, &mut found);
    let words = scan::runs(text, |c| c.is_ascii_graphic() && !"\"'`=:,".contains(c));
    found.extend(words.filter(|word| is_generated_password(&text[word.clone()])));
    found
}

/// A token of three parts may have a short one in the middle, which the last part then takes in.
fn join_dotted_parts(text: &str, found: &mut [Range<usize>]) {
    for next in 1..found.len() {
        if let Some(gap) = text.get(found[next - 1].end..found[next].start)
            && gap.starts_with('.')
            && gap.ends_with('.')
            && gap.trim_matches('.').chars().all(scan::is_token_char)
        {
            found[next].start = found[next - 1].end;
        }
    }
}

/// Whether the slashes in `run` are letters of Base64, and not those of a path.
fn is_base64(run: &str) -> bool {
    let starts_as_path = run.split('/').find(|part| !part.is_empty()).is_some_and(is_folder_name);
    !run.contains(['-', '_']) && !starts_as_path && has_both_cases(run) && is_random(run, 28)
}

fn is_folder_name(part: &str) -> bool {
    is_hex(part, 12) || (part.len() >= 3 && !has_both_cases(part) && !is_random(part, 0))
}

/// Whether `part`, which holds no slash, is a key.
fn is_key(text: &str, part: &Range<usize>) -> bool {
    let value = &text[part.clone()];
    let lead = scan::before(text, part.start, 200);
    let word_so_far = scan::suffix(lead, |c| !c.is_whitespace() && !"\"'=".contains(c));
    let is_in_path = word_so_far.ends_with(['/', '\\']) || text[part.end..].starts_with('/');
    let is_in_url = word_so_far.contains("://");
    if is_public(text, part) || has_extension(text, part.end) || (is_in_path && !is_in_url) {
        return false;
    }
    let pieces = || value.split(['-', '_', '+']);
    if has_uuid(value) || pieces().any(|piece| is_hex(piece, SHORTEST)) {
        // Some APIs take their key right after their version, where others name a resource.
        let version = word_so_far.trim_end_matches(|c: char| c == '/' || c.is_ascii_digit());
        return (!is_in_path || version.ends_with("/v"))
            && is_hex_key(value, lead, &text[part.end..]);
    }
    if has_both_cases(value) {
        return is_random(value, SHORTEST) || pieces().any(|piece| is_random(piece, SHORTEST));
    }
    !is_in_path && pieces().any(|piece| is_random(piece, SHORTEST) && !is_sortable_id(piece))
}

/// Hashes, UUIDs and hexadecimal keys look alike, so the words around them decide.
fn is_hex_key(value: &str, lead: &str, rest: &str) -> bool {
    let words = scan::words(lead.rsplit('\n').next().unwrap_or(lead));
    let speaks_of_hash = words.iter().any(|word| is_among(word, HASH_WORDS));
    let reach = if speaks_of_hash { 1 } else { 3 };
    let is_called_secret = words.iter().rev().take(reach).any(|word| is_among(word, SECRET_WORDS));
    // `sha256sum` prints two spaces or a star before the file's name.
    let is_checksum = speaks_of_hash || rest.starts_with("  ") || rest.starts_with(" *");
    (is_called_secret && !words.iter().any(|word| word == "git"))
        || (!is_checksum && is_hex(value, 32) && value.len() != GIT_HASH)
}

fn is_public(text: &str, range: &Range<usize>) -> bool {
    let value = &text[range.clone()];
    // GitHub's ids, such as `PRRT_kwDO…`.
    let is_node_id = value.split_once('_').is_some_and(|(kind, id)| {
        kind.bytes().all(|byte| byte.is_ascii_uppercase())
            && ["kw", "kg", "lA"].iter().any(|start| id.starts_with(start))
    });
    is_node_id
        || PUBLIC_LEADS.iter().any(|lead| text[..range.start].ends_with(lead))
        || (PUBLIC_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
            && !value.contains("secret"))
}

/// A ULID or a CUID.
fn is_sortable_id(piece: &str) -> bool {
    (piece.len() == 26 && piece.starts_with("01")) || (piece.len() == 25 && piece.starts_with('c'))
}

fn has_extension(text: &str, end: usize) -> bool {
    text[end..].strip_prefix('.').is_some_and(|rest| {
        let extension = scan::prefix(scan::after(rest, 0, 8), scan::is_token_char);
        (1..=6).contains(&extension.len()) && extension == extension.to_ascii_lowercase()
    })
}

fn with_padding(text: &str, key: Range<usize>) -> Range<usize> {
    key.start..key.end + scan::prefix(&text[key.end..], |c| c == '=').len()
}

/// Whether `word` is what a password manager makes: both cases, digits and symbols, in no order.
fn is_generated_password(word: &str) -> bool {
    (12..=64).contains(&word.len())
        && word.contains(['!', '#', '@', '^', '*', '&', '~'])
        && !word.contains(['/', '\\', '|', '[', '{', '(', '.', '<', '>'])
        && has_both_cases(word)
        && has_digit(word)
        && is_random(word, 7)
}
