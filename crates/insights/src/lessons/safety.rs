//! What is never recommended, however well it worked.

use harnesskit_base::host;
use harnesskit_shell::{Command, Place, Start, Word};

use crate::words::without_value;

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
/// The only subcommands of git that a repair may hold.
const GIT_VERBS: &[&str] = &["add", "commit", "submodule", "status", "diff", "log", "show"];
/// A script or subcommand with such a word in its name reaches beyond the checkout, or destroys.
const RISKY_WORDS: &[&str] = &[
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
/// What follows one of these is a name, even if it is spelt like a reading verb.
const WRITING_VERBS: &[&str] = &[
    "apply",
    "close",
    "create",
    "delete",
    "deploy",
    "install",
    "merge",
    "rm",
    "uninstall",
    "upgrade",
];
const READING_VERBS: &[&str] = &[
    "list", "ls", "view", "get", "describe", "show", "status", "logs", "diff", "checks", "search",
];

/// Whether adding this word to a command gets it past a check, a hook or an ignore rule.
pub(crate) fn evades_a_check(word: &str) -> bool {
    let name = without_value(word).to_lowercase();
    let is_setting = word.starts_with('-') || word.contains('=') || name.starts_with("core.");
    SHORT_EVASIONS.contains(&word) || is_setting && EVASIONS.iter().any(|sign| name.contains(sign))
}

/// Whether a command does more without this word, as it does without `--dry-run`.
pub(crate) fn restrains(word: &str) -> bool {
    word.starts_with('-') && RESTRAINTS.iter().any(|sign| word.contains(sign))
}

/// Whether all that the line does is to read from another machine, as `gh run list` does.
pub(crate) fn only_reads_remotely(line: &str) -> bool {
    all_commands(line, reads_remotely)
}

/// Whether the line stays on this machine, and deletes and stops nothing.
pub(crate) fn stays_harmless(line: &str) -> bool {
    all_commands(line, is_harmless)
}

/// Whether the whole line can be parsed, and each of its commands passes `test`.
fn all_commands(line: &str, test: fn(&Command) -> bool) -> bool {
    let script = harnesskit_shell::read(line, &Start::new("/".into(), None, |_| None));
    script.gap.is_none() && script.commands.iter().all(test)
}

fn arguments(command: &Command) -> impl Iterator<Item = &str> {
    command.args.iter().map(Word::as_str)
}

fn reads_remotely(command: &Command) -> bool {
    let program = command.program.as_str();
    if !REMOTE.contains(&program) || ["ssh", "scp", "rsync"].contains(&program) {
        return false;
    }
    // Only aws joins a verb and its noun. Elsewhere `search-api` is a name.
    let operands = arguments(command).filter(|word| !word.starts_with('-')).take(3);
    for operand in operands {
        let verb =
            if program == "aws" { operand.split('-').next().unwrap_or(operand) } else { operand };
        if READING_VERBS.contains(&verb) {
            return true;
        }
        if WRITING_VERBS.contains(&verb) {
            return false;
        }
    }
    false
}

fn is_harmless(command: &Command) -> bool {
    let program = command.program.as_str();
    if reaches_another_machine(command)
        || !command.redirects.is_empty()
        || DESTRUCTIVE.contains(&program)
    {
        return false;
    }
    let values = command.env.iter().map(|(_, value)| value.as_str());
    let mut words = std::iter::once(program).chain(arguments(command)).chain(values);
    if program == "git" {
        // Its operands are paths and messages, in which a risky word means nothing.
        let is_safe_verb = arguments(command).next().is_some_and(|verb| GIT_VERBS.contains(&verb));
        return is_safe_verb && !words.any(is_remote_url);
    }
    !words.any(|word| is_remote_url(word) || has_risky_word(word))
}

fn reaches_another_machine(command: &Command) -> bool {
    let program = command.program.as_str();
    let has_host_option = arguments(command)
        .zip(arguments(command).skip(1))
        .any(|(option, host)| HOST_OPTIONS.contains(&option) && !is_local(host));
    let sets_a_host = command.env.iter().any(|(name, value)| {
        name.ends_with("HOST") && !is_local(value.as_str()) && !value.as_str().starts_with("unix:")
    });
    command.place != Place::Local
        || REMOTE.contains(&program)
        || harnesskit_effects::programs::ships(command)
        || DATABASE_CLIENTS.contains(&program) && has_host_option
        || sets_a_host
}

fn has_risky_word(name: &str) -> bool {
    // A test of the login is no login.
    let names_a_test =
        name.contains(['/', '.']) && (name.contains("test") || name.contains("spec"));
    !names_a_test
        && !name.contains(char::is_whitespace)
        && name.split(|c: char| !c.is_alphanumeric()).any(|part| RISKY_WORDS.contains(&part))
}

fn is_remote_url(word: &str) -> bool {
    let Some((_, rest)) = word.split_once("://") else { return false };
    let after_user = rest.rsplit_once('@').map_or(rest, |(_, host)| host);
    !is_local(after_user)
}

/// `address` may be a socket's path.
fn is_local(address: &str) -> bool {
    host::is_local(host::split(address).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_spelt_like_a_reading_verb_is_none() {
        let reads = |line: &str| {
            let start = harnesskit_shell::Start::new("/p".to_owned(), None, |_| None);
            reads_remotely(&harnesskit_shell::read(line, &start).commands[0])
        };
        assert!(reads("kubectl get pods") && reads("aws ec2 describe-instances"));
        assert!(!reads("kubectl delete pod logs") && !reads("helm rollback search-api"));
    }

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
