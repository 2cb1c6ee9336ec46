//! Where transcripts are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_hook::clients::claude::transcript;
use harnesskit_project::Project;

/// The folders in which the project's sessions may have started.
pub fn worktree_tops(project: &Project) -> Vec<PathBuf> {
    let mut tops = Vec::new();
    if let Some(repo) = &project.repo {
        tops.extend(repo.worktrees().into_iter().map(|(top, _)| top));
    }
    tops.push(project.root.clone());
    tops
}

/// The transcripts at or below `paths`, with those of their subagents, which come last.
pub fn find(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut all = BTreeSet::new();
    for path in paths {
        if !path.is_dir() {
            for subagent in transcript::subagents(path) {
                collect(&subagent, &mut all);
            }
        }
        collect(path, &mut all);
    }
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|file| transcript::is_subagents(file));
    all
}

fn collect(path: &Path, all: &mut BTreeSet<PathBuf>) {
    let Ok(entries) = path.read_dir() else {
        all.insert(path.to_owned());
        return;
    };
    for entry in entries.flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
        {
            collect(&path, all);
        }
    }
}
