//! A change to the text of one file.

/// How a file is changed.
#[derive(Clone, Debug)]
pub enum Edit {
    /// The file gets this text.
    Whole(String),
    /// A part of its text is replaced.
    Replace {
        /// The text that goes.
        old: String,
        /// The text that takes its place.
        new: String,
        /// Whether every occurrence is replaced, or only the first.
        all: bool,
    },
}

impl Edit {
    /// The text that the call writes.
    pub fn new_text(&self) -> &str {
        match self {
            Self::Whole(new) | Self::Replace { new, .. } => new,
        }
    }

    /// The file after this change, or `None` if the text to replace is not in it.
    pub fn applied_to(&self, before: &str) -> Option<String> {
        match self {
            Self::Whole(new) => Some(new.clone()),
            Self::Replace { old, new, all } => {
                // The client matches across line-ending styles.
                let before = before.replace("\r\n", "\n");
                let old = old.replace("\r\n", "\n");
                let times = if *all && !old.is_empty() { usize::MAX } else { 1 };
                before.contains(&old).then(|| before.replacen(&old, new, times))
            }
        }
    }
}
