//! Reads a reflog, which says how a ref got where it is.

use std::path::Path;

use bstr::ByteSlice;

use super::view::View;

/// One move of a ref.
pub(crate) struct Move {
    /// Where it went.
    pub(crate) commit: String,
    /// Such as `commit (amend): Fix the parser`.
    pub(crate) message: String,
}

impl Move {
    /// Reads `OLD NEW WHO SECONDS ZONE<tab>MESSAGE`.
    fn parse(line: &[u8]) -> Option<Self> {
        let (head, message) = line.split_once_str("\t").unwrap_or((line, b""));
        let commit = head.split_str(" ").nth(1)?.to_str().ok()?;
        if !super::objects::is_id(commit) {
            return None;
        }
        Some(Self { commit: commit.to_owned(), message: message.to_str_lossy().into_owned() })
    }

    /// What the message has before its colon.
    fn action(&self) -> &str {
        self.message.split(':').next().unwrap_or_default()
    }

    /// Whether it commits what was in the worktree, as opposed to a merge.
    pub(crate) fn is_plain_commit(&self) -> bool {
        self.action().starts_with("commit") && !self.action().starts_with("commit (merge)")
    }

    pub(crate) fn is_amend(&self) -> bool {
        self.action() == "commit (amend)"
    }

    /// The first line of its commit's message, if it has added that commit to its branch.
    pub(crate) fn subject(&self) -> Option<&str> {
        let (action, subject) = self.message.split_once(": ")?;
        let adds = ["commit", "cherry-pick", "revert", "am"].contains(&action.split(' ').next()?);
        adds.then_some(subject)
    }

    /// Whether its commit is a new one, made here.
    pub(crate) fn makes_commit(&self) -> bool {
        let action = self.action();
        action.starts_with("commit")
            || (action.contains("rebase")
                && !action.contains("(start)")
                && !action.contains("(abort)"))
    }
}

/// The moves in a reflog's text, the earliest first.
pub(crate) fn parse(text: &[u8]) -> Vec<Move> {
    text.lines().filter_map(Move::parse).collect()
}

/// The moves that the reflog at `path` has gained. `None` if there is no such file.
pub(crate) fn gained(before: &View, now: &View, path: &Path) -> Option<Vec<Move>> {
    let text = now.read(path)?;
    let old = before.read_or_empty(path);
    // Of a log that has been rewritten, it is not known which lines are new.
    Some(parse(text.strip_prefix(&old[..]).unwrap_or_default()))
}
