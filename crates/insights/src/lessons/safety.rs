//! What is never recommended, however well it worked.

use harnesskit_shell::{Command, Place, Start};

/// Programs whose job is on another machine.
const REMOTE: &[&str] = &[
    "ssh",
    "scp",
    "sftp",
    "rsync",
    "mosh",
    "curl",
    "wget",
    "http",
    "nc",
    "gh",
    "glab",
    "kubectl",
    "helm",
    "terraform",
    "tofu",
    "pulumi",
    "ansible",
    "ansible-playbook",
    "aws",
    "gcloud",
    "gsutil",
    "az",
    "doctl",
    "fly",
    "flyctl",
    "heroku",
    "vercel",
    "netlify",
    "wrangler",
    "firebase",
    "railway",
];
/// They reach another machine when they are given a host.
const DATABASE_CLIENTS: &[&str] = &["psql", "mysql", "mariadb", "mongosh", "redis-cli", "docker"];
const HOST_OPTIONS: &[&str] = &["-h", "-H", "--host", "--context"];
/// Whether these are right depends on the day, and they are hard to take back.
const DESTRUCTIVE: &[&str] = &[
    "rm", "rmdir", "mv", "unlink", "shred", "truncate", "dd", "kill", "pkill", "killall", "fuser",
    "chmod", "chown", "chflags", "chattr", "xattr", "sudo", "doas", "su", "dropdb", "unset",
];
const GIT_VERBS: &[&str] = &["add", "commit", "submodule", "status", "diff", "log", "show"];
/// A script or subcommand with such a word in its name reaches beyond the checkout, or destroys.
const WEIGHTY_WORDS: &[&str] = &[
    "deploy",
    "publish",
    "push",
    "prod",
    "production",
    "staging",
    "remote",
    "login",
    "reset",
    "drop",
    "destroy",
    "delete",
    "purge",
    "prune",
    "wipe",
    "flush",
    "down",
    "uninstall",
];
/// An option or variable with one of these in its name switches a check off.
const EVASIONS: &[&str] = &[
    "force",
    "skip",
    "ignore",
    "insecure",
    "unsafe",
    "danger",
    "bypass",
    "disable",
    "allow",
    "break-",
    "admin",
    "exclude",
    "deselect",
    "verify",
    "hook",
    "husky",
    "pre_commit",
    "gpgsign",
    "unauthorized",
    "legacy-peer",
    "passwithnotests",
    "exit-zero",
    "snapshot",
    "sandbox",
    "trust",
    "system",
    "global",
    "virtualenv",
    "overwrite",
    "override",
    "dirty",
    "--no-",
    "--yes",
];
const SHORT_EVASIONS: &[&str] = &["-f", "-n", "-k", "-y", "-u", "-g", "--user"];
/// An option with one of these in its name holds a command back.
const RESTRAINTS: &[&str] =
    &["dry", "check", "frozen", "locked", "readonly", "read-only", "clobber"];
/// With one of these as a subcommand, or as the start of one, a [`REMOTE`] program only reads.
const READING_VERBS: &[&str] = &[
    "list", "ls", "view", "get", "describe", "show", "status", "logs", "diff", "checks", "search",
];

/// Whether adding this word to a command gets it past a check, a hook or an ignore rule.
pub(crate) fn evades_a_check(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default().to_lowercase();
    let is_setting = word.starts_with('-') || word.contains('=') || name.starts_with("core.");
    SHORT_EVASIONS.contains(&word) || is_setting && EVASIONS.iter().any(|sign| name.contains(sign))
}

/// Whether a command does more without this word, as it does without `--dry-run`.
pub(crate) fn restrains(word: &str) -> bool {
    word.starts_with('-') && RESTRAINTS.iter().any(|sign| word.contains(sign))
}

/// Whether all that the line does is to read from another machine, as `gh run list` does.
pub(crate) fn only_reads_remotely(line: &str) -> bool {
    let reads = |command: &Command| {
        let words = command.args.iter().map(|word| word.as_str());
        let mut verbs = words.filter(|word| !word.starts_with('-')).take(3);
        REMOTE.contains(&command.program.as_str())
            && !["ssh", "scp", "rsync"].contains(&command.program.as_str())
            && verbs.any(|verb| READING_VERBS.contains(&verb.split('-').next().unwrap_or_default()))
    };
    let script = harnesskit_shell::read(line, &Start::new("/".into(), None, |_| None));
    script.gap.is_none() && script.commands.iter().all(reads)
}

/// Whether the line stays on this machine, and deletes and stops nothing.
pub(crate) fn stays_harmless(line: &str) -> bool {
    let script = harnesskit_shell::read(line, &Start::new("/".into(), None, |_| None));
    script.gap.is_none() && script.commands.iter().all(is_harmless)
}

fn is_harmless(command: &Command) -> bool {
    let program = command.program.as_str();
    let arguments = || command.args.iter().map(|word| word.as_str());
    let values = command.env.iter().map(|(_, value)| value.as_str());
    let is_weighty = |word: &str| {
        // A test of the login is no login.
        let names_a_test =
            word.contains(['/', '.']) && (word.contains("test") || word.contains("spec"));
        !names_a_test
            && !word.contains(char::is_whitespace)
            && word.split(|c: char| !c.is_alphanumeric()).any(|part| WEIGHTY_WORDS.contains(&part))
    };
    let names_a_host = |word: &str| {
        let after_user = word.split_once("://").map(|(_, rest)| rest.rsplit('@').next());
        after_user.flatten().is_some_and(|host| !is_local(host))
    };
    let has_host_option = arguments()
        .zip(arguments().skip(1))
        .any(|(option, host)| HOST_OPTIONS.contains(&option) && !is_local(host));
    let sets_a_host = command.env.iter().any(|(name, value)| {
        name.ends_with("HOST") && !is_local(value.as_str()) && !value.as_str().starts_with("unix:")
    });
    let goes_elsewhere = command.place != Place::Local
        || REMOTE.contains(&program)
        || harnesskit_effects::programs::ships(command)
        || DATABASE_CLIENTS.contains(&program) && has_host_option
        || sets_a_host;
    !goes_elsewhere
        && command.redirects.is_empty()
        && !DESTRUCTIVE.contains(&program)
        && (program != "git" || arguments().next().is_some_and(|verb| GIT_VERBS.contains(&verb)))
        && ![program]
            .into_iter()
            .chain(arguments())
            .chain(values)
            .any(|word| names_a_host(word) || program != "git" && is_weighty(word))
}

/// `address` may be a socket's path.
fn is_local(address: &str) -> bool {
    harnesskit_base::host::is_local(harnesskit_base::host::split(address).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_local_set_up_is_harmless() {
        for line in ["bun install", "docker compose up -d", "DB=pg://localhost:5432/a make seed"] {
            assert!(stays_harmless(line), "{line}");
        }
        for line in [
            "ssh web systemctl restart app",
            "docker exec db psql",
            "npx wrangler d1 migrations apply",
            "psql -h db.example.com -f seed.sql",
            "DATABASE_URL=pg://u@db.example.com/a make migrate",
            "npm run db:reset",
            "git stash",
            "sh -c 'rm .git/index.lock'",
        ] {
            assert!(!stays_harmless(line), "{line}");
        }
    }
}
