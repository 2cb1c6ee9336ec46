//! Tells a session's own throw-away files from work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use crate::effects::FileEffect;
use crate::line::Step;
use crate::paths::names;

/// Parts of a name which say that the file is not meant to stay.
const WORDS: &[&str] = &["tmp", "temp", "scratch", "debug", "repro", "sandbox", "bak"];

/// Whether the name by which `effect` deletes `path` is one for throw-away files.
pub(crate) fn is_named_as_scratch(effect: &FileEffect, path: &Path) -> bool {
    let name = names::file_name(if effect.search.is_some() { path } else { &effect.path });
    name.split(|c: char| !c.is_alphabetic()).any(|word| WORDS.contains(&word))
}

/// What the session that asks has written, as its log has it.
#[derive(Default)]
pub(crate) struct Written {
    start: Option<DateTime<Utc>>,
    paths: BTreeSet<PathBuf>,
    /// What `sed -i.bak` and its kin have left.
    backups: BTreeSet<PathBuf>,
}

impl Written {
    pub(crate) fn by_own_session(step: Step) -> Self {
        let mut written = Self::default();
        let own = step.facts.sessions().iter().filter(|session| session.is_own);
        for record in own.flat_map(|session| &session.records) {
            written.start.get_or_insert(record.time);
            let keeps_backups = record.command.as_ref().is_some_and(|line| line.contains("i.bak"));
            for file in record.files() {
                let path = record.root(step.facts.project()).join(file);
                written.backups.extend(keeps_backups.then(|| path.with_added_extension("bak")));
                written.paths.insert(path);
            }
        }
        written
    }

    /// A file that is older than the session is not its own, even if it has edited or moved it.
    pub(crate) fn has_made(&self, step: Step, file: &Path) -> bool {
        let is_new =
            || step.facts.created(file).zip(self.start).is_some_and(|(made, start)| made >= start);
        self.backups.contains(file) || (self.paths.contains(file) && is_new())
    }
}
