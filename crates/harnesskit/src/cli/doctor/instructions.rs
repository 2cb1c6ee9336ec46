//! Checks that our instructions do not keep Claude Code from loading the project's own.

use super::diagnosis::Diagnosis;
use crate::setup::claude_md::{self, FOR_TEAM, FOR_USER};

pub(super) fn examine(diagnosis: &mut Diagnosis) {
    let project = diagnosis.project;
    let fixes =
        [(FOR_TEAM, "Run `harnesskit init`.".to_owned()), (FOR_USER, diagnosis.reinstall())];
    for (places, fix) in fixes {
        if let Some(hidden) = claude_md::hidden_by(project, places) {
            let (ours, hidden) = (places.usual, project.name(&hidden));
            diagnosis.fail(
                format!("the {ours} that `init` wrote keeps Claude Code from loading {hidden}"),
                &fix,
            );
        }
    }
}
