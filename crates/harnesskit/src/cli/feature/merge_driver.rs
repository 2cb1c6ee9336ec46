//! `harnesskit feature merge`, which git runs to merge the list by feature and not by line.

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use harnesskit_base::{files, text};
use harnesskit_project::feature_merge::{self, Conflict, List, Renumbered};

use crate::cli::output;
use crate::setup::feature_list;
use crate::setup::plan::read_exact;

/// Writes the result into `ours`. What cannot be merged by feature gets git's own conflict marks.
pub(super) fn run(base: &Path, ours: &Path, theirs: &Path) -> Result<ExitCode> {
    let lists = [read(base)?, read(ours)?, read(theirs)?];
    match merge_by_feature(ours, lists) {
        Ok((merged, renumbered)) => {
            files::write(ours, merged.as_bytes())?;
            for Renumbered { old, new } in renumbered {
                output::warn(&format!(
                    "harnesskit: both branches have added a {}; the incoming one is now {new}",
                    text::one_line(&old, 40)
                ));
            }
            Ok(ExitCode::SUCCESS)
        }
        Err(cause) => {
            output::warn(&format!(
                "harnesskit: the feature list is merged line by line, since {cause}"
            ));
            merge_by_line(base, ours, theirs)
        }
    }
}

/// `None` if the file is no list of features.
fn read(path: &Path) -> Result<Option<List>> {
    let text =
        files::read(path)?.with_context(|| format!("there is no file {}", path.display()))?;
    Ok(List::parse(&text))
}

fn merge_by_line(base: &Path, ours: &Path, theirs: &Path) -> Result<ExitCode> {
    let status = Command::new("git")
        .args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--"])
        .args([ours, base, theirs])
        .status()
        .context("cannot start git")?;
    Ok(output::failure_if(!status.success()))
}

/// The text of our file at `path` with their changes. `lists` are the base, ours and theirs.
fn merge_by_feature(path: &Path, lists: [Option<List>; 3]) -> Result<(String, Vec<Renumbered>)> {
    let text = read_exact(path)?.context("our version is missing")?;
    let [Some(base), Some(ours), Some(theirs)] = lists else {
        bail!("one version is not a list of features with an id each");
    };
    let merged = match feature_merge::three_way(&base, &ours, &theirs) {
        Ok(merged) => merged,
        Err(conflict) => bail!(describe(&conflict)),
    };
    match feature_list::with_merged(path, &text, &ours, &merged) {
        Ok(text) => Ok((text, merged.renumbered)),
        Err(error) => bail!(error.cause),
    }
}

fn describe(conflict: &Conflict) -> String {
    match conflict {
        Conflict::Head { field } => format!("both branches have changed {}", text::code(field, 40)),
        Conflict::Field { feature, field } => format!(
            "both branches have changed {} of {}",
            text::code(field, 40),
            text::one_line(feature, 40)
        ),
        Conflict::Removed { feature } => format!(
            "one branch has removed {}, and the other has changed it",
            text::one_line(feature, 40)
        ),
    }
}
