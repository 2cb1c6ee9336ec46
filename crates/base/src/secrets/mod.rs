//! Finds secrets in text. One detector has three strengths:
//!
//! - [`redact`] and [`secrets`] are for logs and messages, which have to stay readable.
//! - [`may_hold_secret`] is for what goes into git or leaves the machine, and says yes when in doubt.
//! - [`secrets_in_file`] is for refusing a write, and says yes only when it is sure.
//!
//! [`KnownSecrets`] are the values in the project's own files, which are masked wherever they turn up.
//! Any other secret shows by its vendor's format, by its place in a URL or a command, by the name that it
//! is given, or by being random. Each is a linear scan: compiling a regex costs more than a hook's run.

mod commands;
mod forms;
mod high_entropy;
mod in_file;
mod known;
mod names;
mod placeholders;
mod random;
mod scan;
mod urls;
mod vendors;

use std::borrow::Cow;
use std::ops::Range;

pub use in_file::{Credential, secret_in_command, secrets_in_file};
pub use known::{KnownSecrets, mask_for, masked_names};

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED]";

/// `text` with everything that looks like a password, token or key replaced by `[REDACTED]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut masked = String::new();
    let mut copied = 0;
    for secret in find(text) {
        masked.extend([&text[copied..secret.start], MASK]);
        copied = secret.end;
    }
    if masked.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[copied..]) }
}

/// The pieces of `text` that [`redact`] hides.
pub fn secrets(text: &str) -> Vec<&str> {
    let values = find(text).into_iter().map(|secret| scan::unquoted(&text[secret]));
    // A variable or a wildcard only stands for a secret.
    values.filter(|value| *value != MASK && !value.starts_with(['$', '*', '<'])).collect()
}

/// Whether `text` is better left out of git, and on this machine. Beyond what [`redact`] hides,
/// that goes for any hash, UUID or random word, and for text that was masked before.
pub fn may_hold_secret(text: &str) -> bool {
    // Clipping may have cut the mask short.
    let ends_in_mask = |before: &str| (2..MASK.len()).any(|kept| before.ends_with(&MASK[..kept]));
    text.contains(MASK)
        || text.split('…').any(ends_in_mask)
        || random::may_hold_key(text)
        || !find(text).is_empty()
}

/// Where the secrets are, in order and apart from each other.
fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = vendors::tokens(text).into_iter().map(|token| token.range).collect();
    found.extend(vendors::private_keys(text));
    found.extend(urls::find(text));
    found.extend(names::find(text));
    found.extend(commands::find(text));
    found.extend(high_entropy::find(text));
    found.extend(known::find(text));
    found.retain(|secret| !scan::is_blank_or_variable(&text[secret.clone()]));
    found.sort_unstable_by_key(|secret| secret.start);
    found.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    found
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn masks_each_form() {
        let secret = "Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8";
        for template in [
            "-----BEGIN RSA PRIVATE KEY-----\n§\n",
            "git clone https://ghp_§@example.com/x",
            "run sk-ant-§",
            "eyJ§.§.§",
            "psql postgres://app:§@db/app",
            "curl https://hooks.slack.com/services/§",
            "curl -H 'Authorization: Bearer §'",
            "curl -H 'X-Api-Key: §'",
            "curl -H 'Cookie: a=1; id=§'",
            "PGPASSWORD=§ psql",
            "export SECRET_KEY_BASE='a §'",
            r#"curl -d '{"password": "§"}'"#,
            r#"curl -d "{\"client_secret\":\"§\"}""#,
            "curl 'https://example.com/?key=§&q=1'",
            "deploy --api-key §",
            r#""Bash(API_KEY=\"a §\" ./ship.sh)""#,
            r#""Bash(curl -d \"{\\\"token\\\":\\\"§\\\"}\")""#,
            "Bash(mysql -p''§'')",
            "aws configure set aws_secret_access_key §",
            "curl -u dev:§ https://example.com",
            "mysql -u root -p§ app",
            "docker login -u dev -p §",
            "sshpass -p § ssh host",
            "echo § | docker login --password-stdin",
            "echo 'STRIPE=§' >> .env",
            "curl -s -b 'session=§' example.com",
            "ngrok config add-authtoken §",
            "sqlplus -s scott/§@db",
            "openssl enc -d -k § -in a",
            "openssl rsa -passin pass:§",
            "unzip -P § a.zip",
            "sed -i 's/§/§/' app/.env",
            "npm run deploy -- token:§",
            "DB_PASS=a)§",
        ] {
            let masked = redact(&template.replace('§', secret)).into_owned();
            assert!(masked.contains("[REDACTED]") && !masked.contains("Zq8"), "{masked}");
        }
    }

    #[test]
    fn masks_plain_words_by_their_place() {
        for text in [
            "python -c \"u.set_password('tiger lily'); u.save()\"",
            "requests.get(url, auth=('bob', 'tiger lily'))",
            "smtp.login(\"bob\", \"tiger lily\")",
            "MNEMONIC='tiger lily pond' forge script",
        ] {
            assert!(!redact(text).contains("lily"), "{text}");
        }
    }

    #[test]
    fn leaves_ordinary_text() {
        for text in [
            "KeyError: 'sku'",
            "grep -rn token src/ && cargo test --workspace",
            "git clone ssh://git@example.com/app.git",
            "mkdir -p task-runner-for-the-nightly-build",
            "echo '.env' >> .gitignore",
            "3 passed: naïve",
            "npm run token:refresh && bin/rails password:reset",
            "grep -r password: src",
            "SSH_KEY_PATH=~/.ssh/id make",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
