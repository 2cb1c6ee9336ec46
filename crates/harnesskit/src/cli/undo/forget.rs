//! `harnesskit undo --forget`

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::{Access, Forgotten, Remnant, all_stores};
use serde_json::json;

use super::search::Search;
use crate::cli::consent::Consent;
use crate::cli::output::{self, say};
use crate::cli::prompt;

pub(super) fn run(search: &Search, path: &Path, consent: Consent) -> Result<ExitCode> {
    let project = search.project;
    let name = text::one_line(&project.name(path), 200);
    ensure!(
        !project.root.starts_with(path),
        "that is the whole project; name a file or a folder in it"
    );
    ensure!(
        consent.yes || consent.dry_run || consent.can_ask(),
        "there is no terminal to ask on; add --yes to erase them"
    );
    let question = format!("Erase every saved version of {name}? That cannot be undone.");
    let applied = !consent.dry_run && (consent.yes || prompt::confirm(&question, false)?);

    // A session in any project may have saved it.
    let mut all = Forgotten::default();
    for folder in all_stores() {
        let access = if applied { Access::Write } else { Access::Read };
        let Some(mut timeline) = search.open(&folder, access)? else { continue };
        if applied {
            let mut forgotten = timeline.forget(path)?;
            all.versions += forgotten.versions;
            all.remnants.append(&mut forgotten.remnants);
        } else {
            all.versions += timeline.versions(path).len();
        }
    }

    let remnants: Vec<String> =
        all.remnants.iter().map(|remnant| describe(project, remnant)).collect();
    let versions = text::count(all.versions, "saved version");
    if consent.json {
        output::json(
            &json!({"path": name, "applied": applied, "versions": all.versions, "stillIn": remnants}),
        );
    } else if !applied {
        say!("{name} has {versions}. Nothing was changed.");
    } else {
        say!("Erased {versions} of {name}.");
        for remnant in &remnants {
            say!("Its content is still in {remnant}.");
        }
        if path.exists() {
            say!(
                "The next checkpoint saves it again, unless \"checkpointExclude\" in the config lists it."
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(project: &Project, remnant: &Remnant) -> String {
    let name = |path: &Path| text::one_line(&project.name(path), 200);
    match remnant {
        Remnant::OtherFile(path) => {
            format!("the saved versions of {}, which `--forget` can erase too", name(path))
        }
        Remnant::Repository(path) => format!(
            "the saved copy of {0}, as a git object. Remove it from git's history and run `git gc --prune=now`, then forget {0}",
            name(path)
        ),
        Remnant::DroppedCommits(id) => format!(
            "the dropped commits that `harnesskit undo {id}` brings back. Forget the repository's .git to erase those"
        ),
    }
}
