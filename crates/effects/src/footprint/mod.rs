//! What a call may change, and what it says it will: all that a checkpoint needs to know about it.

mod bounds;
mod intent;

use std::collections::BTreeSet;
use std::path::PathBuf;

use harnesskit_shell::{Script, Word};
pub use intent::{Intent, Purpose};

use crate::facts::{Facts, FileKind};
use crate::files::{Access, FileEffect, Site};
use crate::line::{FileTool, Line, Step};
use crate::paths::location::{self, Location};
use crate::read_only;

/// A line that names more paths than this does not mean each of them.
const MAX_PATHS: usize = 500;

/// Which files a call may change, the narrowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// No file.
    #[default]
    Nothing,
    /// Only those in [`Footprint::named`].
    NamedFiles,
    /// Any file, named or not.
    AnyFile,
}

/// The paths that a call spells out.
#[derive(Debug, Default)]
pub struct Footprint {
    /// Which files it may change.
    pub reach: Reach,
    /// What it writes or deletes by name, temp folders aside.
    pub named: Vec<PathBuf>,
    /// The folders that it deletes, and what it deletes by a glob.
    pub swept: Vec<PathBuf>,
    /// What it copies, moves or packs, and where to.
    pub copies: Vec<(PathBuf, PathBuf)>,
    /// If all that it runs is understood: the only paths that it can change, with what lies in them.
    pub bounds: Option<BTreeSet<PathBuf>>,
    /// The tops of the repository's other worktrees in which it works.
    pub worktrees: BTreeSet<PathBuf>,
    /// What it means by all that.
    pub intent: Intent,
}

impl Footprint {
    /// Adds what a line may change. `script` is that line as it was read.
    pub fn add(&mut self, line: &Line, script: &Script) {
        let reach = match line.file_tool {
            Some(FileTool::Edit(_)) => Reach::NamedFiles,
            None if !read_only::only_reads(script) => Reach::AnyFile,
            _ => return,
        };
        let earlier =
            if self.reach == Reach::Nothing { Some(BTreeSet::new()) } else { self.bounds.take() };
        self.bounds = earlier.zip(bounds::of(line, script)).map(|(earlier, own)| &earlier | &own);
        self.reach = self.reach.max(reach);
        let exact_effects = line.steps().flat_map(Step::effects).filter(|effect| {
            effect.site == Site::Here && !effect.is_pattern && effect.search.is_none()
        });
        for effect in exact_effects.take(MAX_PATHS) {
            self.add_effect(line.facts, effect);
        }
        self.add_worktrees(line);
        self.intent.add(line);
    }

    fn add_effect(&mut self, facts: &dyn Facts, effect: &FileEffect) {
        let path = &effect.path;
        if let Some(source) = &effect.source {
            self.copies.push((source.clone(), path.clone()));
        }
        if !matches!(effect.access, Access::Write | Access::Delete)
            || path.starts_with("/dev")
            || location::of(facts, path) == Location::Scratch
        {
            return;
        }
        let is_bulk_delete = effect.access == Access::Delete && effect.in_bulk;
        if is_bulk_delete || effect.recursive {
            self.swept.push(path.clone());
        }
        if !is_bulk_delete {
            self.named.push(path.clone());
        }
    }

    /// A line works where it runs, in a folder that it hands to a program, as in `make -C ../api`,
    /// and where it writes or deletes.
    fn add_worktrees(&mut self, line: &Line) {
        let facts = line.facts;
        let Some(own) = &facts.project().repo else { return };
        let may_lead_out = |word: &&Word| word.as_str().contains(['/', '\\']) || *word == "..";
        let folders = line.steps().filter(|step| step.is_local()).flat_map(|step| {
            let words = step.command.args.iter().filter(may_lead_out).chain([step.cwd()]);
            words.filter_map(move |word| step.path(word))
        });
        let is_outside = |path: &PathBuf| !path.starts_with(&own.top);
        let folders = folders.take(MAX_PATHS).filter(is_outside);
        let folders = folders.filter(|path| facts.kind(path) == Some(FileKind::Folder));
        let changed = self.named.iter().chain(&self.swept).filter(|path| is_outside(path)).cloned();
        let repos = folders.chain(changed).filter_map(|path| facts.repo(&path));
        self.worktrees
            .extend(repos.filter(|repo| repo.common_dir == own.common_dir).map(|repo| repo.top));
    }
}
