//! Checks that our instructions do not keep a client from loading the project's own.

use harnesskit_project::instructions::AGENTS;

use super::diagnosis::Diagnosis;
use crate::setup::agents_md;
use crate::setup::claude_md::{self, FOR_TEAM, FOR_USER};
use crate::setup::health::Health;

pub(super) fn examine(diagnosis: &mut Diagnosis) {
    let project = diagnosis.project;
    let fixes =
        [(FOR_TEAM, "Run `harnesskit init`.".to_owned()), (FOR_USER, diagnosis.reinstall())];
    for (places, fix) in fixes {
        if let Some(hidden) = claude_md::hidden_by(project, places) {
            let ours = places.usual;
            let hidden = project.name(&hidden);
            diagnosis.fail(
                format!("the {ours} that `init` wrote keeps Claude Code from loading {hidden}"),
                &fix,
            );
        }
    }
}

pub(super) fn examine_agents_file(diagnosis: &mut Diagnosis, others: &[Health]) {
    let project = diagnosis.project;
    for agent in others.iter().map(|health| health.file.agent) {
        if let Some(hidden) = agents_md::hidden_from(project, agent)
            && claude_md::has_block(&project.root.join(AGENTS))
        {
            let client = agent.client.title();
            let hidden = project.name(&hidden);
            let fault =
                format!("the {AGENTS} that `init` wrote keeps {client} from loading {hidden}");
            diagnosis.fail(fault, &diagnosis.reinstall());
        }
    }
}
