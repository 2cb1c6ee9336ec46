//! Runs git, with a deadline and without what an untrusted repository names.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;

use super::Repo;
use crate::opened;

/// Why git gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitError {
    /// It is missing or ran out of time, so nothing is known.
    Silent,
    /// It refused, as for a revision that does not exist.
    Refused,
}

impl Repo {
    /// Runs a git command, and returns what it printed.
    pub fn run(&self, args: &[&str], limit: Duration) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.exchange(args, None, limit)?).into_owned())
    }

    /// Git, ready to run here. It takes no optional lock, so a question never disturbs the user's git,
    /// and it runs nothing that an untrusted repository names.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut git = self.plain_command();
        // One stray file among the refs, as a sync program leaves it, would make `--all` fail.
        git.env("GIT_REF_PARANOIA", "0");
        if !self.is_trusted() || crate::sandbox::is_on() {
            self.disarm(&mut git);
            // A submodule has a config of its own, whose filters are not known here.
            if let ["status", rest @ ..] = args {
                git.args(["status", "--ignore-submodules=dirty"]).args(rest);
                return git;
            }
        }
        git.args(args);
        git
    }

    /// Whether a session that was opened in `start` works in this repository, or the user has vouched for it.
    pub fn is_opened(&self, start: &Path) -> bool {
        start.starts_with(&self.top)
            || Repo::containing(start).is_some_and(|opened| opened.common_dir == self.common_dir)
            || opened::is_granted(self.main_checkout())
    }

    /// Whether git may run what the repository's own config names.
    fn is_trusted(&self) -> bool {
        match opened::folder() {
            Some(start) => self.is_opened(start),
            None => self.is_opened(&std::env::current_dir().unwrap_or_default()),
        }
    }

    /// Switches off each program that the repository's config could have git run.
    fn disarm(&self, git: &mut Command) {
        const SWITCHES: [(&str, &str); 4] = [
            ("core.fsmonitor", "false"),
            ("core.hooksPath", "/dev/null"),
            ("log.showSignature", "false"),
            ("protocol.allow", "never"),
        ];
        let mut settings = Vec::from(SWITCHES.map(|(key, value)| (OsString::from(key), value)));
        // An empty value is no program, and `false` for `required`.
        settings.extend(self.own_filter_keys().into_iter().map(|key| (key, "")));
        for (index, (key, value)) in settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
    }

    /// The `filter.*` keys that the repository sets, and not the user or the system.
    fn own_filter_keys(&self) -> Vec<OsString> {
        let mut list = self.plain_command();
        list.args(["config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\."]);
        let Ok(listed) = crate::process::run(&mut list, None, Duration::from_secs(2)) else {
            return Vec::new();
        };
        let words: Vec<&[u8]> = listed.stdout.split(|byte| *byte == 0).collect();
        let mut keys = Vec::new();
        for &[scope, key] in words.as_chunks().0 {
            if !matches!(scope, b"global" | b"system") {
                keys.push(key.to_os_str_lossy().into_owned());
            }
        }
        keys
    }

    fn plain_command(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.top).env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            git.env_remove(inherited);
        }
        // In a partial clone, a question about a missing object would start a download.
        git.env("GIT_NO_LAZY_FETCH", "1");
        git
    }

    /// [`Repo::run`] in bytes, and with `input` for git to read.
    pub fn exchange(
        &self,
        args: &[&str],
        input: Option<&[u8]>,
        limit: Duration,
    ) -> Result<Vec<u8>, GitError> {
        let mut git = self.command(args);
        let output = crate::process::run(&mut git, input, limit);
        crate::debug!(
            "git {}: {:?}",
            args.first().unwrap_or(&""),
            output.as_ref().map(|done| done.status.code())
        );
        let output = output.map_err(|_| GitError::Silent)?;
        if output.status.success() { Ok(output.stdout) } else { Err(GitError::Refused) }
    }
}
