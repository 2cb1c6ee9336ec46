//! The few words in which every screen and message names a turn, a commit or a step's losses.

use std::fmt;
use std::path::Path;

use harnesskit_base::text;

use super::step::{Step, Turn};
use super::turns::Commit;
use crate::loss::LossKind;

impl Turn {
    /// Its prompt, or a note that none is known.
    pub fn title(&self) -> &str {
        self.prompt.as_deref().unwrap_or("(no prompt on record)")
    }
}

/// Such as `4be01c7 Add the cart`.
impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.7} {}", self.id, text::one_line(&self.subject, 100))
    }
}

impl Step {
    /// What went, as in `deleted a.md, b.md; reverted c.py`.
    pub fn describe_losses(&self, name: &dyn Fn(&Path) -> String) -> String {
        let mut removed = Vec::new();
        let mut damaged = Vec::new();
        let mut branches = Vec::new();
        let mut stashes = Vec::new();
        for history in self.histories.iter().filter(|history| history.is_news()) {
            if history.is_removed {
                removed.push(name(&history.common_dir));
            } else if history.is_damaged {
                damaged.push(name(&history.common_dir));
            }
            for lost in history.refs.iter().filter(|lost| lost.is_news) {
                if lost.is_stash {
                    stashes.push(format!("\"{}\"", lost.name));
                } else {
                    branches.push(lost.short_name().to_owned());
                }
            }
        }
        let deeds = [
            ("deleted", self.names_lost_by(LossKind::Deleted, name)),
            ("emptied", self.names_lost_by(LossKind::Emptied, name)),
            ("reverted", self.names_lost_by(LossKind::Reverted, name)),
            ("overwrote", self.names_lost_by(LossKind::Replaced, name)),
            ("removed unsaved lines from", self.names_lost_by(LossKind::Cut, name)),
            ("deleted most rows of a table in", self.names_lost_by(LossKind::Wiped, name)),
            ("deleted files in", self.names_lost_by(LossKind::Thinned, name)),
            ("removed the repository", removed),
            ("damaged the repository", damaged),
            ("dropped commits of", branches),
            ("dropped the stash", stashes),
        ];
        let done = deeds.iter().filter(|(_, names)| !names.is_empty());
        let parts: Vec<String> =
            done.map(|(verb, names)| format!("{verb} {}", text::few(names))).collect();
        parts.join("; ")
    }

    fn names_lost_by(&self, kind: LossKind, name: &dyn Fn(&Path) -> String) -> Vec<String> {
        self.lost.iter().filter(|lost| lost.kind == kind).map(|lost| name(&lost.path)).collect()
    }
}
