//! Where common programs take a secret that no option's name gives away.

/// Where in a command the secret is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// The value of one of these options: `-p VALUE`, `-pVALUE` or `--body=VALUE`.
    Value(&'static [&'static str]),
    /// Joined to this option. With a space between them, the program asks for it.
    Joined(&'static str),
    /// In the value of one of these options, after the user's name and this character.
    Login(&'static [&'static str], char),
    /// In any word, after this text.
    Within(&'static str),
    /// The next word after this one.
    After(&'static str),
    /// The next word after this one, if it is in quotes.
    QuotedAfter(&'static str),
    /// The operand with this index, counted from the last word that the form names.
    Operand(usize),
    /// Any operand that is no plain word or path.
    Token,
}
use Place::{After, Joined, Login, Operand, QuotedAfter, Token, Value, Within};

/// A command has this form once one of `programs`, and then one of `subcommands`, has been seen.
pub(super) struct Form {
    pub(super) programs: &'static [&'static str],
    /// Empty if the program is enough.
    pub(super) subcommands: &'static [&'static str],
    pub(super) place: Place,
}

const fn form(
    programs: &'static [&'static str],
    subcommands: &'static [&'static str],
    place: Place,
) -> Form {
    Form { programs, subcommands, place }
}

const MYSQL: &[&str] = &[
    "mysql",
    "mysqldump",
    "mysqladmin",
    "mysqlimport",
    "mysqlcheck",
    "mysqlsh",
    "mariadb",
    "mariadb-dump",
    "mariadb-admin",
];
const MONGO: &[&str] =
    &["mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongostat"];
const STORES: &[&str] = &["secret", "secrets", "user-secrets"];

#[rustfmt::skip]
pub(super) static FORMS: &[Form] = &[
    // HTTP and other clients
    form(&["curl"], &[], Login(&["-u", "-U", "--user", "--proxy-user"], ':')),
    form(&["curl"], &[], Value(&["-b", "--cookie", "--oauth2-bearer"])),
    form(&["http", "https", "xh"], &[], Login(&["-a"], ':')),
    form(&["smbclient", "rpcclient"], &[], Login(&["-U", "--user"], '%')),
    form(&["lftp"], &[], Login(&["-u"], ',')),
    form(&["sshpass"], &[], Value(&["-p"])),
    form(&["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"], &[], Value(&["-w"])),
    form(&["mosquitto_pub", "mosquitto_sub", "ipmitool"], &[], Value(&["-P"])),
    form(&["snmpwalk", "snmpget", "snmpset"], &[], Value(&["-A", "-X", "-c"])),
    form(&["xfreerdp", "wfreerdp"], &[], Joined("/p:")),
    form(&["net"], &["use"], Operand(3)),
    form(&["mc"], &["set"], Operand(3)),
    form(&["nmcli", "machine"], &["password"], Operand(0)),
    // Databases
    form(MYSQL, &[], Joined("-p")),
    form(MONGO, &[], Value(&["-p"])),
    form(&["cqlsh", "cypher-shell", "rabbitmqadmin"], &[], Value(&["-p"])),
    form(&["sqlcmd", "bcp"], &[], Value(&["-P"])),
    form(&["redis-cli", "valkey-cli"], &[], Value(&["-a"])),
    form(&["redis-cli", "valkey-cli"], &["auth"], Operand(0)),
    form(&["requirepass", "--requirepass", "masterauth"], &[], Operand(0)),
    form(&["sqlplus", "expdp", "impdp"], &[], Within("/")),
    form(&["rabbitmqctl"], &["add_user", "change_password"], Operand(1)),
    form(&["user", "role", "login", "set"], &[], QuotedAfter("password")),
    form(&["user", "grant"], &["identified"], After("by")),
    // Logins
    form(&["login", "twine"], &[], Value(&["-p"])),
    form(&["cargo", "vault", "bao", "wandb", "bw", "snyk"], &["login", "unlock", "unseal", "auth"], Token),
    form(&["authtoken", "add-authtoken"], &[], Operand(0)),
    form(&["nuget"], &[], Value(&["-k", "-ApiKey"])),
    form(&["doctl", "fly", "flyctl", "vercel", "codecov", "influx"], &[], Value(&["-t"])),
    form(&["poetry"], &["config"], Token),
    form(&["bundle"], &["config"], Within(":")),
    // Stores of secrets
    form(STORES, &["set", "create", "put", "add"], Value(&["-b", "--body", "--value"])),
    form(STORES, &["set", "create", "put", "add"], Within("=")),
    form(&["kubectl", "oc"], &["secret"], Within("=")),
    form(&["user-secrets"], &["set"], Operand(1)),
    form(&["doppler"], &["set"], Operand(1)),
    form(&["vault", "bao"], &["put", "patch"], Within("=")),
    form(&["secretsmanager"], &[], Value(&["--secret-string", "--secret-binary"])),
    form(&["ssm"], &["put-parameter"], Value(&["--value"])),
    form(&["pulumi"], &["--secret"], Operand(1)),
    form(&["security"], &["add-generic-password", "add-internet-password"], Value(&["-w"])),
    form(&["security"], &["unlock-keychain", "create-keychain", "import"], Value(&["-p", "-P"])),
    form(&["ConvertTo-SecureString"], &[], Operand(0)),
    // Keys and archives
    form(&["openssl"], &[], Value(&["-k", "-K", "-hmac"])),
    form(&["openssl"], &[], Within("pass:")),
    form(&["ssh-keygen"], &[], Value(&["-N", "-P"])),
    form(&["htpasswd"], &["-b", "-bc", "-cb", "-bB", "-Bb", "-Bbc"], Operand(2)),
    form(&["htpasswd"], &["-nb", "-bn", "-nbB", "-Bbn"], Operand(1)),
    form(&["zip", "unzip"], &[], Value(&["-P"])),
    form(&["7z", "7za", "rar", "unrar"], &[], Joined("-p")),
];

/// A command that holds one of these reads a secret from its input.
pub(super) const READS_SECRET: &[&str] = &[
    "-stdin",
    "sudo -S",
    "with-token",
    "chpasswd",
    "secret ",
    "secrets ",
    "env add",
    " login",
    "--passphrase-fd",
    "secret-tool store",
    "base64",
];
