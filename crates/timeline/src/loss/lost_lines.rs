//! Whether the lines that have gone from a file make a loss or an edit. Each author's lines are
//! judged by themselves.

use bstr::BString;

use crate::owner::{Aim, Author};

/// So many of the user's own lines are a loss, however many are left.
const MANY_OF_USER: usize = 10;
/// To rework what an agent has written is ordinary. Under the first number it is never a loss, and
/// from the second on it always is, unless new lines have taken their place.
const FEW_OF_AGENT: usize = 5;
const MANY_OF_AGENT: usize = 50;
/// So many lines of an agent's are a loss if nothing like them is left, whatever has come instead.
const MIN_REPLACED: usize = 10;
/// Of more lines, an even sample is searched for.
const MAX_LISTED: usize = 2000;

/// Whose work has gone, and how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum WorkKind {
    UsersWork,
    /// The call may not have meant it.
    SweptScratch,
    NamedScratch {
        lines: usize,
    },
}

/// What the new lines of a file say about those that have gone.
#[derive(Clone, Copy, Default)]
pub(super) enum Hint {
    #[default]
    None,
    /// They are said to be there, as by `# ... rest unchanged ...`.
    Elision,
    /// They are imported, so they are on their way to another file.
    Import,
}

/// The unsaved lines that have gone from one file.
pub(super) struct LostLines {
    pub(super) by_author: Vec<AuthorLines>,
    /// How many new lines the file has got, beyond edits of old ones.
    pub(super) fresh: usize,
    pub(super) hint: Hint,
    /// The file is deleted, emptied or reverted.
    pub(super) is_whole: bool,
    pub(super) are_most_of_file: bool,
}

/// The unsaved lines of one author.
pub(super) struct AuthorLines {
    author: Author,
    total: usize,
    /// Each stands for `stride` lines.
    pub(super) gone: Vec<BString>,
    stride: usize,
}

impl AuthorLines {
    pub(super) fn new(author: Author, total: usize, gone: &[&[u8]]) -> Self {
        let stride = gone.len() / MAX_LISTED + 1;
        Self {
            author,
            total,
            gone: gone.iter().step_by(stride).copied().map(BString::from).collect(),
            stride,
        }
    }

    fn count(&self) -> usize {
        self.gone.len() * self.stride
    }

    fn is_lost(&self, fresh: usize, hint: Hint) -> bool {
        let gone = self.count();
        let total = self.total;
        let cut = gone.saturating_sub(fresh);
        if self.author == Author::User {
            return (gone > 0 && 2 * gone >= total) || cut >= MANY_OF_USER;
        }
        match hint {
            Hint::Elision => return gone >= FEW_OF_AGENT,
            Hint::Import => return false,
            Hint::None => {}
        }
        // A program's output differs each time.
        let is_replaced =
            !self.author.is_program() && total >= MIN_REPLACED && 10 * gone >= 9 * total;
        is_replaced || (cut >= FEW_OF_AGENT && 2 * cut > total) || cut >= MANY_OF_AGENT
    }
}

impl LostLines {
    /// Keeps only the lines of which somebody has to hear, and says whose they are.
    pub(super) fn keep_what_counts(&mut self, aim: Aim) -> Option<WorkKind> {
        self.by_author.retain(|lines| lines.is_lost(self.fresh, self.hint));
        if self.by_author.iter().any(|lines| lines.author.is_users(aim)) {
            self.by_author.retain(|lines| lines.author.is_users(aim));
            return Some(WorkKind::UsersWork);
        }
        self.by_author.retain(|lines| lines.author == Author::Turn);
        let lines = self.by_author.first()?.count().saturating_sub(self.fresh);
        Some(match aim {
            Aim::Deliberate => WorkKind::NamedScratch { lines },
            Aim::Sweep => WorkKind::SweptScratch,
        })
    }

    pub(super) fn is_loss(&self) -> bool {
        if self.is_whole {
            // A move often changes a few lines on the way.
            self.by_author.iter().any(|lines| 5 * lines.count() > lines.total)
        } else {
            self.by_author.iter().any(|lines| lines.is_lost(self.fresh, self.hint))
        }
    }
}
