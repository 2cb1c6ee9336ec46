//! What a file's name says about its worth.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_project::toolchains;
use harnesskit_shell::listed;

const LITTER: &str =
    "pyc pyo o class log tmp swp orig rej tsbuildinfo ds_store eslintcache coverage pid";
/// Ignored by git because they are private or large, not because they can be made again.
const IGNORED_BUT_KEPT: &str = "data uploads backups backup notes drafts private secrets storage \
    docs scratch datasets media";

const SAMPLES: &str = "example examples sample samples template tmpl tpl dist defaults schema enc";
const SOURCE: &str = "js ts mjs cjs jsx tsx py rb go rs java kt php sh md mdx rst html nix";
const CREDENTIALS: &str = ".netrc _netrc .pgpass .pypirc .git-credentials .htpasswd .my.cnf \
    .vault-token .s3cfg .boto kubeconfig .credentials.json credentials.tfrc.json \
    application_default_credentials.json .secrets oauth_creds.json rclone.conf .databrickscfg \
    .terraformrc .pg_service.conf .mylogin.cnf .dockercfg .authinfo .sentryclirc kaggle.json \
    accesstokens.json msal_token_cache.json access_tokens.db credentials.db .vault_pass .vault-password";
const CREDENTIAL_PATHS: &[&str] = &[
    "/.kube/config",
    "/.docker/config.json",
    "/gh/hosts.yml",
    "/.composer/auth.json",
    "/composer/auth.json",
    "/containers/auth.json",
    "/.codex/auth.json",
    "/opencode/auth.json",
    "/com.vercel.cli/auth.json",
    "/github-copilot/hosts.json",
    "/github-copilot/apps.json",
    "/.config/hub",
    "/glab-cli/config.yml",
    "/doctl/config.yaml",
    "/hcloud/cli.toml",
    "/.fly/config.yml",
    "/.config/netlify/config.json",
    "/.railway/config.json",
    "/.supabase/access-token",
    "/.wrangler/config/default.toml",
    "/configstore/firebase-tools.json",
    "/.config/stripe/config.toml",
    "/huggingface/token",
    "/sops/age/keys.txt",
    "/.snowflake/connections.toml",
    "/.mc/config.json",
    "/etc/shadow",
    "/proc/self/environ",
];

const CREDENTIAL_FOLDERS: &[&str] =
    &["/.aws/sso/cache/", "/.aws/cli/cache/", "/gcloud/legacy_credentials/", "/run/secrets/"];

/// In lower case, because macOS and Windows find a file by any case.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What follows the last dot, or nothing.
pub fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// A folder that only tools fill.
pub fn is_generated(name: &str) -> bool {
    toolchains::is_generated_folder(name)
}

/// A folder that tools fill, unless the project keeps files in it.
pub fn is_build_output(name: &str) -> bool {
    is_generated(name) || toolchains::is_build_folder(name)
}

/// Whether a part of the name says that the file or folder is not meant to stay.
pub fn is_temporary(path: &Path) -> bool {
    let is_sign = |word: &str| listed("tmp temp scratch debug repro sandbox", word);
    file_name(path).split(|c: char| !c.is_alphabetic()).any(is_sign)
}

/// Whether tools and editors leave files of this name behind.
pub fn is_litter(name: &str) -> bool {
    listed(LITTER, extension(name)) || name.ends_with('~') || name == "thumbs.db"
}

/// Whether the name is that of a database in one file, which may have a journal beside it.
pub fn is_database(path: &Path) -> bool {
    const EXTENSIONS: &[&str] =
        &["sqlite", "sqlite3", "sqlitedb", "db", "db3", "s3db", "sl3", "store", "gpkg", "duckdb"];
    let Some(extension) = path.extension() else { return false };
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a path that git ignores is work all the same.
pub fn is_worth_keeping(path: &Path) -> bool {
    let name = file_name(path);
    let is_data = is_database(path) || listed("tfstate tfvars", extension(&name));
    let is_local = name.contains(".local.") && name != "settings.local.json";
    is_secret(path) || is_data || is_local || listed(IGNORED_BUT_KEPT, &name)
}

/// Folders that hold nothing but credentials.
pub fn is_secret_folder(path: &Path) -> bool {
    listed(".ssh .aws .gnupg .kube", &file_name(path))
}

/// Whether the name is that of a sample, such as `.env.example`.
pub fn is_sample(name: &str) -> bool {
    has_part(name, SAMPLES)
}

/// Whether a file of this name holds variables, one to a line.
pub fn is_env(name: &str) -> bool {
    listed("env flaskenv", extension(name))
        || [".env.", ".env-", ".env_", ".dev.vars"].iter().any(|start| name.starts_with(start))
}

/// Whether it is an env file that may hold real values.
pub fn is_env_file(path: &Path) -> bool {
    is_env(&file_name(path)) && is_secret(path)
}

/// Whether the name is that of an env file, a private key or a credential store.
pub fn is_secret(path: &Path) -> bool {
    let name = file_name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let folder = path.parent().map(file_name).unwrap_or_default();
    let looks_secret = is_env(&name)
        || is_private_key(stem, extension)
        || is_credential_store(stem, extension)
        || (extension != "pub" && is_ssh_key(&folder, &name))
        || listed(CREDENTIALS, &name)
        || is_tool_login(path, &folder, stem, extension);
    looks_secret && !is_sample(&name) && !listed(SOURCE, extension) && !is_fixture(path)
}

/// Whether a part of the name, between dots, dashes and underscores, is one of `words`.
fn has_part(name: &str, words: &str) -> bool {
    name.split(['.', '-', '_']).any(|part| listed(words, part))
}

fn is_private_key(stem: &str, extension: &str) -> bool {
    listed("key p12 pfx jks keystore ppk p8 kdbx pem", extension)
        && !has_part(stem, "pub public pubkey publickey")
        && (stem.contains("key")
            || !has_part(stem, "cert cacert crt ca chain fullchain bundle csr"))
}

fn is_credential_store(stem: &str, extension: &str) -> bool {
    const GOOGLE: &[&str] =
        &["service-account", "service_account", "serviceaccountkey", "client_secret"];
    if listed("credentials secrets secret", stem) {
        return extension.is_empty() || listed("json yml yaml toml ini csv", extension);
    }
    extension == "json" && GOOGLE.iter().any(|start| stem.starts_with(start))
}

fn is_ssh_key(folder: &str, name: &str) -> bool {
    ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|start| name.starts_with(start))
        || (folder == ".ssh"
            && !name.starts_with("known_hosts")
            && !listed("config authorized_keys", name))
}

/// Whether the file lies where a tool keeps its login.
fn is_tool_login(path: &Path, folder: &str, stem: &str, extension: &str) -> bool {
    let text = spelling::for_shell(path);
    let last_word = stem.rsplit(['_', '-']).next().unwrap_or(stem);
    // Design tokens have the same name, but lie in no tool's hidden folder.
    let is_token_file = listed("token tokens creds oauth", last_word)
        && listed("json yml yaml toml", extension)
        && (folder.starts_with('.') || text.contains("/.config/"));
    is_token_file
        || CREDENTIAL_PATHS.iter().any(|end| text.ends_with(end))
        || CREDENTIAL_FOLDERS.iter().any(|folder| text.contains(folder))
}

fn is_fixture(path: &Path) -> bool {
    const FOLDERS: &str = "node_modules testdata fixtures __fixtures__ site-packages";
    path.iter().any(|part| listed(FOLDERS, &part.to_string_lossy()))
}

/// Whether a file's contents should stay off the screen: it is a secret, or often has one in it.
pub fn may_hold_secrets(path: &Path) -> bool {
    is_secret(path) || listed("npmrc envrc tfvars tfstate", extension(&file_name(path)))
}
