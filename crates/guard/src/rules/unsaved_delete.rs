//! Deleting many files at once, where git cannot restore some of them.

use std::path::{Path, PathBuf};

use harnesskit_effects::facts::FileKind;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule, hit};
use crate::unsaved;

pub(super) const RULE: Rule = Rule {
    id: "unsaved_delete",
    actions: [Action::Block, Action::Ask, Action::Warn],
    basis: Basis::Repository,
    is_beyond_undo: false,
    covers: "Deleting a folder, a glob or a search that holds work git cannot restore: edits, \
        untracked files, and ignored secrets and databases.",
    passes: "Build output, clean files, named files, what the line has just saved or copied, and the \
        agent's scratch: what this turn's calls have written.",
    instead: "Commit, stash or move those files first, or delete by name only the ones that you mean.",
    catches: &[
        "rm -rf {dist,notes}",
        "rm -rf certs",
        "cd missing; rm -rf *",
        "find . -name '*.md' -not -path './docs/*' -delete",
        "ls | grep -v docs | xargs rm -rf",
        "find notes -type f | while read -r f; do rm \"$f\"; done",
        "for f in $(ls notes); do rm -f notes/$f; done",
        "mv notes old && rm -rf old",
        "rsync -a --delete docs/ notes/",
        "rm -rf ../app-wip/src",
        "wipe() { rm -rf \"$1\"; }; wipe notes",
        "PS> Get-ChildItem notes | Remove-Item",
        "PS> gci -r | ? { $_.Extension -eq '.md' } | ri",
        "PS> cmd /c rd /s /q notes",
    ],
    ignores: &[
        "rm -rf node_modules dist docs",
        "cd missing && rm -rf *",
        "rm notes/plan.md",
        "find . -name '*.md' -path './docs/*' -delete",
        "find . -type d -empty -delete",
        "cp -r notes /tmp/kept && rm -rf notes",
        "mv notes/* docs/ && rm -rf notes",
        "git stash -u && rm -rf notes src",
        "PS> gci -r | ? Name -eq __pycache__ | ri -r",
        "PS> gci -r | Where-Object { $_.PSIsContainer -and $_.Name -in 'bin', 'obj' } | ri -r",
        r"PS> Remove-Item dist\* -Recurse",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let deleted: Vec<&FileEffect> =
        step.effects().iter().filter(|effect| is_bulk_delete_in_project(step, effect)).collect();
    if deleted.is_empty() {
        return None;
    }
    let is_deleted = |path: &Path| deleted.iter().any(|effect| effect.reaches(path));

    // What the line copied elsewhere is safe, and what it moved in here is at stake too.
    let mut copied: Vec<&PathBuf> = Vec::new();
    let mut moved_in: Vec<&PathBuf> = Vec::new();
    for earlier in step.earlier() {
        for effect in earlier.effects() {
            let Some(source) = &effect.source else { continue };
            if !is_deleted(&effect.path) {
                copied.push(source);
            } else if earlier.is("mv gmv") {
                moved_in.push(source);
            }
        }
    }
    let reaches =
        |path: &Path| lies_in(&moved_in, path) || (is_deleted(path) && !lies_in(&copied, path));
    let in_project =
        moved_in.iter().filter(|path| location::of(step.facts, path) == Location::Project);
    let paths: Vec<&Path> = deleted
        .iter()
        .map(|effect| &effect.path)
        .chain(in_project.copied())
        .map(PathBuf::as_path)
        .collect();
    hit(unsaved::deletion(unsaved::under(step, &reaches, &paths))?)
}

fn is_bulk_delete_in_project(step: Step, effect: &FileEffect) -> bool {
    if effect.access != Access::Delete || effect.site != Site::Here || effect.is_pattern {
        return false;
    }
    let is_bulk = match step.facts.kind(&effect.path) {
        Some(FileKind::File) => effect.in_bulk,
        Some(FileKind::Link) => false,
        Some(FileKind::Folder) | None => effect.recursive || effect.search.is_some(),
    };
    is_bulk
        && matches!(
            location::of(step.facts, &effect.path),
            Location::Project | Location::ProjectRoot
        )
}

fn lies_in(folders: &[&PathBuf], path: &Path) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}
