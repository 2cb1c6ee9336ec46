//! The work that a step would destroy, as a verdict names it.

use std::path::{Path, PathBuf};

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_base::text;
use harnesskit_effects::facts::Removal;
use harnesskit_effects::git::discard;
use harnesskit_effects::line::Step;

use super::inventory::{ENOUGH, Goal, Inventory, Item};
use super::status;
use super::value::GitState;

/// Past this many, a message does not count them.
const MANY: usize = 100;

/// What is at risk, as the user would name it. An error means that git gave no answer.
pub(crate) type AtRisk = Result<Vec<String>, GitError>;

/// What would be lost, as in `a.md and b.md`, or `None` if nothing would. `what` stands in where git
/// gave no answer.
pub(crate) fn describe(at_risk: AtRisk, what: &str) -> Option<String> {
    match at_risk {
        Ok(names) if names.is_empty() => None,
        Ok(names) if names.len() >= MANY => {
            Some(format!("{} and many more", text::few(&names[..3])))
        }
        Ok(names) => Some(text::few(&names)),
        Err(_) => Some(format!("{what} (git gave no answer)")),
    }
}

/// The rest of a sentence about a command that would delete these.
pub(crate) fn deletion(at_risk: AtRisk) -> Option<String> {
    Some(format!(
        "would delete {}, which git cannot restore",
        describe(at_risk, "any unsaved files")?
    ))
}

/// Whether the file holds nothing but what this turn's calls or a build have written.
pub(crate) fn is_scratch(step: Step, file: &Path) -> bool {
    let mut files = vec![file.to_owned()];
    step.facts.keep_users_work(&mut files, Removal { is_sweep: false, takes_staged: true });
    files.is_empty()
}

/// The user's work at or below `paths` that `reaches` accepts.
pub(crate) fn under(step: Step, reaches: &dyn Fn(&Path) -> bool, paths: &[&Path]) -> AtRisk {
    collect(step, reaches, |inventory| {
        for path in paths {
            inventory.at(path);
        }
    })
}

/// The user's work that `reaches` accepts, among the entries of the status that `counts` accepts.
pub(crate) fn among(
    step: Step,
    reaches: &dyn Fn(&Path) -> bool,
    repo: &Repo,
    counts: &dyn Fn(&StatusEntry) -> bool,
) -> AtRisk {
    collect(step, reaches, |inventory| inventory.among(repo, counts))
}

fn collect(
    step: Step,
    reaches: &dyn Fn(&Path) -> bool,
    scan: impl FnOnce(&mut Inventory),
) -> AtRisk {
    let status = |repo: &Repo| status::by_then(step, repo).map(status::sorted);
    let mut inventory = Inventory::new(step.facts, Goal::Verdict, &status, reaches);
    scan(&mut inventory);
    if inventory.lacks_git || inventory.gap.is_some() {
        return Err(GitError::Silent);
    }
    let mut files: Vec<PathBuf> = inventory.items.iter().map(file_of).collect();
    // Where the search has stopped early, what it has not seen may be the user's.
    if files.len() < ENOUGH {
        let removal = Removal { is_sweep: discard::is_sweep(step), takes_staged: true };
        step.facts.keep_users_work(&mut files, removal);
    }
    Ok(files.iter().take(MANY).map(|file| name_of(step, file)).collect())
}

fn name_of(step: Step, file: &Path) -> String {
    match file.ancestors().nth(2) {
        Some(top) if file.ends_with(REPOSITORY) => {
            format!("unpushed commits in {}", step.show(top))
        }
        _ => step.show(file),
    }
}

/// The file that stands for a nested repository's commits. Whoever has made it has made the repository.
const REPOSITORY: &str = ".git/config";

fn file_of(item: &Item) -> PathBuf {
    if item.git_state == GitState::History { item.path.join(REPOSITORY) } else { item.path.clone() }
}
