//! Commands that print what a vault, a password manager, a keychain or a cloud has stored.

use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_shell::{Command, Word, listed};

use super::settings;

static PRINTS: &Table = &[
    // Password managers and keychains.
    ("gopass", &["show|cat|otp !-c|--clip"]),
    (
        "op",
        &[
            "read !-o|--out-file",
            "item get --reveal|--otp|--format",
            "document get !-o|--out-file",
            "inject !-o|--out-file",
        ],
    ),
    ("bw rbw", &["get password|item|totp|notes", "list items", "export --raw"]),
    ("rbw", &["get"]),
    ("lpass", &["show !-c|--clip|--username|--url|--name|--id", "export"]),
    ("keepassxc-cli", &["show -s|--show-protected|-a|--attributes", "export"]),
    ("security", &["find-generic-password|find-internet-password -w|-g", "dump-keychain -d"]),
    ("secret-tool", &["lookup|search"]),
    ("keyring", &["get"]),
    ("kwallet-query", &["-r|--read-password"]),
    ("git", &["credential fill", "credential-* get"]),
    // Vaults and encrypted files.
    (
        "vault bao",
        &["kv get", "read secret/*|kv/*|*/creds/*|*/data/*", "print token", "token create"],
    ),
    ("doppler", &["secrets get|download", "configure get token"]),
    ("infisical", &["export !-o|--output-file", "secrets get"]),
    ("chamber", &["read|export|env !-o|--output-file"]),
    ("sops", &["-d|--decrypt !-i|--in-place|--output", "decrypt !-i|--in-place|--output"]),
    ("ansible-vault", &["view"]),
    ("rails", &["credentials:show|secrets:show|credentials:fetch"]),
    ("dotenvx", &["get|keypair"]),
    ("dotnet", &["user-secrets list"]),
    ("aws-vault", &["export"]),
    // Clouds and clusters.
    (
        "aws",
        &[
            "secretsmanager get-secret-value|batch-get-secret-value",
            "ssm get-parameter* --with-decryption",
            "configure export-credentials",
            "configure get *secret*|*token",
            "sts get-session-token|assume-role*|get-federation-token",
            "ecr|ecr-public|codeartifact get-login-password|get-authorization-token",
            "iam create-access-key",
            "lambda get-function-configuration",
        ],
    ),
    (
        "gcloud",
        &[
            ".. secrets versions access !--out-file",
            ".. auth .. print-*-token",
            ".. api-keys get-key-string",
        ],
    ),
    (
        "az",
        &[
            "keyvault secret show",
            ".. appsettings|connection-string|keys|credential|secrets list !--output-file",
            ".. show-connection-string|list-keys|list-publishing-*|get-access-token",
            "acr credential show",
            "containerapp secret show",
            "containerapp secret list --show-values",
        ],
    ),
    (
        "kubectl oc",
        &["config view --raw|--flatten", "create token", "view-secret", "whoami -t|--show-token"],
    ),
    ("terraform tofu", &["state pull"]),
    ("pulumi", &["config|stack --show-secrets"]),
    // Platforms, and the tools' own logins.
    ("gh glab", &["auth token", "auth status -t|--show-token"]),
    ("heroku", &["config|config:get|auth:token|pg:credentials:url|redis:credentials"]),
    ("fly flyctl", &["auth token", "tokens create"]),
    ("netlify ntl", &["env:get", "env:list --plain|--json"]),
    ("railway", &["variables !--set"]),
    ("supabase", &["projects api-keys"]),
    ("firebase", &["functions:secrets:access|functions:config:get|apphosting:secrets:access"]),
    ("convex", &["env get|list"]),
    ("rclone", &["config show|dump"]),
    ("npm pnpm yarn", &["config get *_authToken|*npmAuthToken"]),
];
/// All of `pass`'s other commands. With none, it shows the entry.
const PASS_COMMANDS: &str = "init ls list find search insert add edit generate rm remove delete mv \
    rename cp copy git help version";
/// Options that pick a part of the answer.
const PICKERS: &str = "--query -field --field --fields";

pub(crate) fn prints_secret(command: &Command) -> bool {
    let prints = match command.program.as_str() {
        "pass" => {
            let args = command.options("");
            let entry = args.operand(usize::from(args.operand(0) == "show"));
            !entry.is_empty()
                && !entry.ends_with('/')
                && !listed(PASS_COMMANDS, entry)
                && !args.has("-c --clip")
        }
        "doppler" | "infisical" if command.args.last().is_some_and(|last| last == "secrets") => {
            true
        }
        "kubectl" | "oc"
            if command_pattern::fits("get secret|secrets|secret/*|secrets/*", command) =>
        {
            shows_data(command)
        }
        // These print even the outputs that are marked as sensitive.
        "terraform" | "tofu" if command_pattern::fits("output -raw|-json", command) => {
            command.args.last().is_some_and(|name| settings::names_secret(name.as_str()))
        }
        _ => command_pattern::any(PRINTS, command),
    };
    prints && !picks_plain_part(command)
}

/// A table of a cluster's secrets has only their names.
fn shows_data(command: &Command) -> bool {
    let args = command.options("-o --output --template");
    let format = args
        .value("--template")
        .or(args.value("-o --output"))
        .map_or("", |format| format.as_str().trim_start_matches('='));
    listed("yaml json", format) || format.contains(".data")
}

fn picks_plain_part(command: &Command) -> bool {
    const NAMES: &[&str] = &[
        "name",
        "names",
        "arn",
        "id",
        "keys",
        "length",
        "username",
        "expireson",
        "state",
        "runtime",
        "handler",
        "lastmodified",
        "lastupdatestatus",
        "memorysize",
    ];
    let is_plain =
        |part: &str| NAMES.contains(&part.to_lowercase().as_str()) || settings::is_plain_key(part);
    let args = command.options(PICKERS);
    match args.value(PICKERS).map(Word::as_str) {
        Some(picked) => {
            let mut parts = picked
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|part| !part.is_empty())
                .peekable();
            parts.peek().is_some() && parts.all(is_plain)
        }
        // As in `heroku config:get NODE_ENV`.
        None => {
            let key = args.operands.iter().map(|word| word.as_str()).find(|word| {
                word.contains(char::is_uppercase) && !word.contains(char::is_lowercase)
            });
            key.is_some_and(settings::is_plain_key)
        }
    }
}
