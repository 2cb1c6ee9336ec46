//! Secrets are masked in logs, and ordinary text is not. No key is written here: each is generated.

use harnesskit_base::{MASK, may_hold_secret, redact, secrets, secrets_in_file};
use serde_json::json;

use crate::support::{World, failed};

const MADE_UP: &str = include_str!("secrets/made_up.txt");

/// Makes the same secrets on every run.
struct Generator(u64);

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn secret(&mut self, kind: &str) -> String {
        let name = kind.trim_end_matches(|c: char| c.is_ascii_digit());
        let (digits, lower, upper) = ('0'..='9', 'a'..='z', 'A'..='Z');
        let alphabet: Vec<char> = match name {
            // Too short and too plain to show by its look.
            "password" => return format!("tulip{}", self.secret("digits4")),
            "uuid" => {
                return ["hex8", "hex4", "hex4", "hex4", "hex12"]
                    .map(|part| self.secret(part))
                    .join("-");
            }
            "digits" => digits.collect(),
            "hex" => digits.chain('a'..='f').collect(),
            "lower" => digits.chain(lower).collect(),
            "upper" => digits.chain(upper).collect(),
            "alnum" => digits.chain(lower).chain(upper).collect(),
            "token" => digits.chain(lower).chain(upper).chain(['-', '_']).collect(),
            "base" => digits.chain(lower).chain(upper).chain(['+', '/']).collect(),
            _ => panic!("unknown kind {kind}"),
        };
        let length = kind[name.len()..].parse().unwrap();
        (0..length).map(|_| alphabet[self.below(alphabet.len())]).collect()
    }

    /// `template` with a secret for each `‹kind›`, and those secrets.
    fn fill(&mut self, template: &str) -> (String, Vec<String>) {
        let mut pieces: Vec<String> = template.split(['‹', '›']).map(str::to_owned).collect();
        pieces.iter_mut().skip(1).step_by(2).for_each(|kind| *kind = self.secret(kind));
        (pieces.concat(), pieces.into_iter().skip(1).step_by(2).collect())
    }
}

fn made_up() -> Vec<(String, Vec<String>)> {
    let mut generator = Generator(1);
    MADE_UP.lines().filter(|line| !line.starts_with('#')).map(|line| generator.fill(line)).collect()
}

/// Whether `text` holds the secret, or ten characters of it in a row.
fn leaks(text: &str, secret: &str) -> bool {
    let width = secret.len().min(10);
    (0..=secret.len() - width).any(|start| text.contains(&secret[start..start + width]))
}

#[test]
fn each_form_is_masked() {
    let mut missed = Vec::new();
    for (text, hidden) in made_up() {
        let masked = redact(&text);
        if hidden.iter().any(|secret| leaks(&masked, secret)) {
            missed.push(masked.into_owned());
            continue;
        }
        assert!(!secrets(&text).is_empty(), "{text}");
        assert!(may_hold_secret(&text) && may_hold_secret(&masked), "{text}");
    }
    assert!(missed.is_empty(), "{} missed: {missed:#?}", missed.len());
}

#[test]
fn no_form_reaches_the_log_in_a_command_or_an_error_line() {
    let world = World::configured(json!({}));
    let cases = made_up();
    for (text, _) in &cases {
        let event = failed(text, &format!("Exit code 1\nerror: could not run: {text}"));
        world.hook("session-log", &event).ok();
    }
    let log = world.read(".harnesskit/sessions/s1.jsonl");
    assert_eq!(log.matches("could not run").count(), cases.len());
    for ((text, hidden), record) in cases.iter().zip(log.lines()) {
        assert!(!hidden.iter().any(|secret| leaks(record, secret)), "{text}\n{record}");
    }
}

#[test]
fn nearly_every_bare_key_is_masked() {
    let mut generator = Generator(2);
    for kind in ["alnum24", "alnum32", "token43", "base40", "lower32", "upper32", "hex32", "hex64"]
    {
        let keys: Vec<String> = (0..1000).map(|_| generator.secret(kind)).collect();
        let missed = keys.iter().filter(|key| leaks(&redact(&format!("./run {key}")), key)).count();
        let trusted = keys.iter().filter(|key| !may_hold_secret(key)).count();
        println!("{kind}: of 1000, {missed} are not masked and {trusted} not doubted");
        assert!(missed <= 20 && trusted <= 1, "{kind}: {missed}, {trusted}");
    }
}

#[test]
fn ordinary_text_stays_readable() {
    let mut generator = Generator(3);
    for template in [
        "git show ‹hex40› -- src/token.rs",
        "fatal: bad object ‹hex40›",
        "docker pull alpine@sha256:‹hex64›",
        "docker logs ‹hex64›",
        "‹hex64›  app.tar.gz",
        r#""integrity": "sha512-‹base86›==""#,
        "claude --resume ‹uuid›",
        "cat /var/folders/zz/‹lower30›/T/.tmp‹alnum6›/out.txt",
        "ls /nix/store/‹lower32›-hello-2.12/bin",
        "target/debug/deps/harnesskit_project-‹hex16›",
        "dist/assets/index-‹alnum8›.js dist/main.‹hex20›.css",
        "open https://github.com/acme/app/commit/‹hex40›#diff-‹hex64›",
        "open https://docs.google.com/document/d/‹token44›/edit",
        "go test -run TestParseHTTP2FrameWithTLSv13AndIPv6 ./...",
        "pytest tests/test_oauth2.py::test_refresh_token_is_rotated_after_24h",
        "cat src/main/java/com/acme/AbstractSingletonProxyFactoryBean.java",
        "rustup target add x86_64-unknown-linux-musl aarch64-apple-darwin",
        "use crate::token::Kind; useQuery({queryKey: ['cart'], sortKey: 'name'})",
        "grep -rn key: src && grep -rn 'password=' src",
        "git clone https://dev@bitbucket.org/acme/app.git",
        "curl http://localhost:3000/users/dev@example.com",
        "curl -H \"Authorization: Bearer $TOKEN\" -u \"$KEY:\" localhost",
        "docker login --password-stdin acme.io && mkdir -p out",
        "mysql -u root -p app",
        "AUTH_URL=https://acme.io KEY_PREFIX=cart SKIP_AUTH=true make",
        "The audit identified two faults, sorted by date",
        "error: run `cargo login` first",
    ] {
        let (text, _) = generator.fill(template);
        assert_eq!(redact(&text), text);
    }
}

#[test]
fn what_goes_into_git_is_judged_more_strictly() {
    let mut generator = Generator(4);
    for template in
        ["run ‹hex40›", "run ‹uuid›", "cat /a/‹alnum24›/b", "run ‹alnum14›", MASK, "a [REDA…"]
    {
        assert!(may_hold_secret(&generator.fill(template).0), "{template}");
    }
    for text in ["cargo test --workspace", "TOKEN=$TOKEN make deploy", "No module named 'boto3'"] {
        assert!(!may_hold_secret(text), "{text}");
    }
}

fn key_block(body: &str) -> String {
    let label = "PRIVATE KEY";
    format!("-----BEGIN {label}-----{body}-----END {label}-----")
}

#[test]
fn live_credentials_in_a_file_are_named_and_located() {
    let mut generator = Generator(5);
    for (template, kind) in [
        ("token = 'ghp_‹alnum36›'", "a GitHub token"),
        ("\u{feff}é AKIA‹upper16›\r\n", "an AWS access key"),
        ("aws_secret_access_key = ‹base40›", "an AWS secret key"),
        ("KEY=${KEY:-sk-ant-api03-‹token95›}", "an Anthropic key"),
        ("Stripe('sk_live_‹alnum24›')", "a Stripe key"),
        ("xoxb-‹digits12›-‹digits13›-‹alnum24›", "a Slack token"),
        ("https://hooks.slack.com/services/T‹upper8›/B‹upper10›/‹alnum24›", "a Slack webhook"),
        ("GEMINI=AIza‹token35›", "a Google API key"),
        ("dop_v1_‹hex64›", "a DigitalOcean token"),
        ("AccountName=a;AccountKey=‹base86›==", "an Azure account key"),
        ("https://x:ghp_‹alnum36›@github.com/a", "a GitHub token"),
        ("postgres://app:‹alnum16›@db.acme.io/app", "a password in a connection string"),
        ("Server=tcp:db.acme.io,1433;Password=‹alnum16›;", "a password in a connection string"),
        (&key_block("\n‹base64›\n"), "a private key"),
        (&key_block(r"\n‹base64›\n‹base64›\n"), "a private key"),
    ] {
        let (text, hidden) = generator.fill(template);
        let found = secrets_in_file(&text);
        assert_eq!(found.iter().map(|found| found.kind).collect::<Vec<_>>(), [kind], "{text}");
        assert!(
            hidden.iter().all(|secret| text[found[0].range.clone()].contains(secret)),
            "{text}"
        );
    }
}

#[test]
fn placeholders_and_public_keys_in_a_file_pass() {
    let mut generator = Generator(6);
    for template in [
        &format!("ghp_{}", "x".repeat(36)),
        &format!("ghp_{}", ('a'..='z').chain('0'..='9').collect::<String>()),
        "AKIA‹upper9›EXAMPLE",
        "sk-ant-REDACTED",
        "sk_test_‹alnum24› pk_live_‹alnum24›",
        "const firebaseConfig = { apiKey: 'AIza‹token35›' }",
        "AccountKey=Eby8vdM02xNO‹base74›==",
        "postgres://app:‹alnum16›@localhost/app redis://:‹alnum16›@cache:6379",
        "postgres://app:‹alnum16›@db.example.com/app mysql://a:‹alnum16›@127.0.0.1/a",
        "postgres://app:${DB_PASSWORD}@db.acme.io/app postgres://app:MyPassword1@db.acme.io/app",
        "connect(host=settings.host, password=settings.dbPass2)",
        "password = '‹alnum32›'",
        &key_block("\n...\n"),
        &key_block("\n‹base64›...\n"),
    ] {
        let (text, _) = generator.fill(template);
        assert_eq!(secrets_in_file(&text), [], "{text}");
    }
}

/// Every scan slices text by bytes, and must cope with any cut and any neighbour.
#[test]
fn spliced_forms_break_nothing() {
    let (cases, mut generator) = (made_up(), Generator(7));
    let key = key_block("");
    let joints = ["", "é", "\u{a0}", "\\", "\"", "'", "\n", "…", "://", "@", "=", &key, &key[..27]];
    for _ in 0..5000 {
        let mut text = String::new();
        for _ in 0..4 {
            let (case, _) = &cases[generator.below(cases.len())];
            let start = generator.below(case.len());
            text += &case[start..=start + generator.below(case.len() - start)];
            text += joints[generator.below(joints.len())];
        }
        assert!(redact(&text) == text || may_hold_secret(&text), "{text}");
        assert!(secrets(&text).iter().all(|secret| !secret.is_empty()), "{text}");
        assert!(secrets_in_file(&text).iter().all(|found| text.get(found.range.clone()).is_some()));
    }
}
