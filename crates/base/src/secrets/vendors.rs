//! The formats that vendors give their credentials, and blocks of private keys.

use std::ops::Range;

use super::scan;

/// The characters that follow a format's prefix.
#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    UpperAndDigits,
    Alphanumeric,
    /// Letters, digits, `-` and `_`.
    Token,
    /// Tokens that are joined by dots.
    Dotted,
    Base64,
}
use Alphabet::{Alphanumeric, Base64, Dotted, Hex, Token, UpperAndDigits};

impl Alphabet {
    fn has(self, c: char) -> bool {
        match self {
            Hex => c.is_ascii_hexdigit(),
            UpperAndDigits => c.is_ascii_uppercase() || c.is_ascii_digit(),
            Alphanumeric => c.is_ascii_alphanumeric(),
            Token => scan::is_token_char(c),
            Dotted => scan::is_token_char(c) || c == '.',
            Base64 => scan::is_base64_char(c),
        }
    }
}

pub(super) struct Format {
    pub(super) kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    /// The fewest characters after the prefix of a real one. `None` if the format is kept out of
    /// logs, but may be in a repository.
    pub(super) live_length: Option<usize>,
}

const fn live(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    length: usize,
) -> Format {
    Format { kind, prefixes, alphabet, live_length: Some(length) }
}

const fn log_only(kind: &'static str, prefixes: &'static [&'static str]) -> Format {
    Format { kind, prefixes, alphabet: Dotted, live_length: None }
}

pub(super) const GOOGLE_API_KEY: &str = "a Google API key";
pub(super) const JSON_WEB_TOKEN: &str = "a JSON web token";

/// Where one prefix starts with another, the longer comes first.
#[rustfmt::skip]
static FORMATS: &[Format] = &[
    live("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Token, 36),
    live("a GitHub token", &["github_pat_"], Token, 70),
    live("a GitLab token", &["glpat-", "glptt-", "glrt-", "gldt-"], Dotted, 20),
    live("an AWS access key", &["AKIA", "ASIA"], UpperAndDigits, 16),
    live("an Anthropic key", &["sk-ant-"], Token, 40),
    live("an OpenRouter key", &["sk-or-v1-"], Token, 64),
    live("an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], Token, 40),
    live("an API key", &["sk-"], Token, 32),
    live("a Stripe key", &["sk_live_", "rk_live_"], Token, 24),
    live("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"], Token, 32),
    live("a Slack webhook", &["hooks.slack.com/services/"], Base64, 42),
    live("a Discord webhook", &["discord.com/api/webhooks/"], Base64, 80),
    live(GOOGLE_API_KEY, &["AIza"], Token, 35),
    live("a Google OAuth secret", &["GOCSPX-"], Token, 28),
    live("a Google access token", &["ya29."], Dotted, 50),
    live("an npm token", &["npm_"], Alphanumeric, 36),
    live("a PyPI token", &["pypi-"], Token, 80),
    live("a RubyGems key", &["rubygems_"], Hex, 48),
    live("a Docker Hub token", &["dckr_pat_", "dckr_oat_"], Token, 27),
    live("a Hugging Face token", &["hf_"], Alphanumeric, 34),
    live("a Groq key", &["gsk_"], Alphanumeric, 48),
    live("an xAI key", &["xai-"], Alphanumeric, 80),
    live("a Perplexity key", &["pplx-"], Alphanumeric, 48),
    live("a Replicate token", &["r8_"], Alphanumeric, 37),
    live("a SendGrid key", &["SG."], Dotted, 66),
    live("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Token, 64),
    live("a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], Token, 32),
    live("a Square token", &["sq0atp-", "sq0csp-"], Token, 22),
    live("a Supabase token", &["sbp_"], Alphanumeric, 40),
    live("a Supabase key", &["sb_secret_"], Token, 31),
    live("a Vault token", &["hvs.", "hvb."], Token, 24),
    live("a Doppler token", &["dp.pt.", "dp.st.", "dp.sa."], Dotted, 40),
    live("a 1Password token", &["ops_eyJ"], Base64, 200),
    live("a Databricks token", &["dapi"], Hex, 32),
    live("a Linear key", &["lin_api_"], Alphanumeric, 40),
    live("a Notion token", &["ntn_"], Alphanumeric, 46),
    live("a Postman key", &["PMAK-"], Token, 59),
    live("a Pulumi token", &["pul-"], Hex, 40),
    live("a PlanetScale credential", &["pscale_tkn_", "pscale_pw_"], Dotted, 32),
    live("a Grafana token", &["glsa_", "glc_"], Base64, 32),
    live("a Sentry token", &["sntrys_", "sntryu_"], Base64, 64),
    live("an Atlassian token", &["ATATT3"], Token, 100),
    live("a Tailscale key", &["tskey-"], Token, 32),
    live("an age key", &["AGE-SECRET-KEY-1"], UpperAndDigits, 58),
    // A webhook's secret looks the same in test mode, and most web tokens are public or short-lived.
    log_only("a test key", &["sk_test_", "rk_test_", "whsec_"]),
    log_only(JSON_WEB_TOKEN, &["eyJ"]),
];

/// A token is masked from this length after its prefix on, since it may have been cut short.
const SHORTEST_BODY: usize = 16;

/// What stands on both sides of a label such as `BEGIN PRIVATE KEY`.
const DASHES: &str = "-----";

/// Text in a vendor's format.
pub(super) struct VendorToken<'a> {
    pub(super) format: &'static Format,
    pub(super) range: Range<usize>,
    /// What follows the prefix.
    pub(super) body: &'a str,
}

pub(super) fn tokens(text: &str) -> Vec<VendorToken<'_>> {
    let mut found = Vec::new();
    let mut end = 0;
    // Few words are long enough to be compared with the table.
    let long_words = scan::runs(text, |c| scan::is_base64_char(c) || c == '.');
    for word in long_words.filter(|word| word.len() > SHORTEST_BODY) {
        for part in scan::runs(&text[word.clone()], |c| c.is_ascii_alphanumeric()) {
            let start = word.start + part.start;
            if start < end {
                continue;
            }
            let Some(token) = token_at(text, start) else { continue };
            end = token.range.end;
            if !is_phrase(token.body) {
                found.push(token);
            }
        }
    }
    found
}

/// Whether it is plain words, as in `sk-learn-model-selection`.
fn is_phrase(body: &str) -> bool {
    body.split(['-', '_', '.']).all(|part| {
        part.len() < SHORTEST_BODY && part.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

fn token_at(text: &str, start: usize) -> Option<VendorToken<'_>> {
    // In a string, a token may follow `\n`.
    let start =
        start + usize::from(text[..start].ends_with('\\') && text[start..].starts_with('n'));
    let (format, rest) = FORMATS.iter().find_map(|format| {
        let rest = format.prefixes.iter().find_map(|prefix| text[start..].strip_prefix(prefix))?;
        Some((format, rest))
    })?;
    let body = scan::prefix(rest, |c| format.alphabet.has(c)).trim_end_matches('.');
    if body.len() < SHORTEST_BODY {
        return None;
    }
    let whole = scan::prefix(&rest[body.len()..], scan::is_token_char).len() + body.len();
    Some(VendorToken { format, range: start..text.len() - rest.len() + whole, body })
}

/// What follows each `BEGIN … PRIVATE KEY` line, to the end of its block or of the text.
pub(super) fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open_from: Option<usize> = None;
    for dashes in scan::runs(text, |c| c == '-').filter(|dashes| dashes.len() >= DASHES.len()) {
        let label = dashes.end;
        if text[label..].starts_with("BEGIN ") {
            let Some(body) = after_key_label(text, label) else { continue };
            // A block that was never closed ends where the next begins.
            if let Some(start) = open_from {
                found.push(start.min(dashes.start)..dashes.start);
            }
            open_from = Some(body);
        } else if text[label..].starts_with("END ")
            && let Some(start) = open_from.take()
        {
            found.push(start..after_key_label(text, label).unwrap_or(label));
        }
    }
    if let Some(start) = open_from {
        found.push(start..text.len());
    }
    found
}

/// The offset after the label at `start` and its dashes, if it is that of a private key.
fn after_key_label(text: &str, start: usize) -> Option<usize> {
    let label = scan::prefix(&text[start..], |c| c.is_ascii_uppercase() || c == ' ');
    let end = start + label.len();
    (label.contains("PRIVATE KEY") && text[end..].starts_with(DASHES)).then(|| end + DASHES.len())
}
