//! Where our block for the other clients goes, so that a new `AGENTS.md` hides none of the user's files.

use std::path::PathBuf;

use harnesskit_base::files;
use harnesskit_hook::clients::setup::Fallbacks;
use harnesskit_project::Project;
use harnesskit_project::instructions::{self, AGENTS};

use super::claude_md::is_users;
use super::hook_file::Agent;

/// The file in the project's root that is to hold the block for `agent`, while all of `agents` are
/// set up. `None` if it reads only an `AGENTS.md`, and that would hide a file from another client.
pub(crate) fn file_for(project: &Project, agent: Agent, agents: &[Agent]) -> Option<PathBuf> {
    if agent.setup.instructions != AGENTS || !would_hide(project, agents) {
        return Some(project.root.join(agent.setup.instructions));
    }
    other_files(project, agent)
        .into_iter()
        .find(|file| file.parent() == Some(&project.root) && is_users(file))
        // A config may have come with the repository, and must not aim the block at just any file.
        .filter(|file| file.extension().is_some_and(|extension| extension == "md"))
}

fn would_hide(project: &Project, agents: &[Agent]) -> bool {
    // A client that only this user has must not make `init` remove a file of the team's.
    let is_new = !project.root.join(AGENTS).exists();
    Agent::all().any(|agent| {
        (agents.contains(&agent) || (is_new && agent.is_in_use(project)))
            && hidden_from(project, agent).is_some()
    })
}

/// The user's file that `agent` loads only while we make no `AGENTS.md`.
pub(crate) fn hidden_from(project: &Project, agent: Agent) -> Option<PathBuf> {
    let has_own = folders(project, agent).iter().any(|folder| is_users(&folder.join(AGENTS)));
    if has_own || matches!(agent.setup.fallbacks, Fallbacks::Beside(_)) {
        return None;
    }
    let near = other_files(project, agent).into_iter().find(|file| is_users(file));
    near.or_else(|| hidden_below(project, agent))
}

/// A session that starts in a subfolder would find our file above it, and leave out the one there.
fn hidden_below(project: &Project, agent: Agent) -> Option<PathBuf> {
    let Fallbacks::Fixed(names) = agent.setup.fallbacks else { return None };
    let mut files = names.iter().flat_map(|name| instructions::in_subfolders(project, name));
    files.find(|file| {
        let mut above = file.ancestors().skip(1).take_while(|folder| *folder != project.root);
        !above.any(|folder| folder.ends_with(".claude") || folder.join(AGENTS).exists())
            && is_users(file)
    })
}

/// The files beside `AGENTS.md` that the client may read, in its order.
pub(crate) fn other_files(project: &Project, agent: Agent) -> Vec<PathBuf> {
    let names = match agent.setup.fallbacks {
        Fallbacks::None => Vec::new(),
        Fallbacks::Fixed(names) | Fallbacks::Beside(names) => {
            names.iter().map(|name| name.to_string()).collect()
        }
        Fallbacks::Configured(names_in) => configured_names(project, agent, names_in),
    };
    let folders = folders(project, agent);
    names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).collect()
}

/// `names_in` reads them from the text of one of the client's configs.
fn configured_names(
    project: &Project,
    agent: Agent,
    names_in: fn(&str) -> Vec<String>,
) -> Vec<String> {
    let Some(switch) = &agent.setup.switch else { return Vec::new() };
    let mut names = Vec::new();
    for file in agent.setup.files_of(switch, &project.root, project.environment()) {
        if let Ok(Some(text)) = files::read(&file) {
            names.extend(names_in(&text));
        }
    }
    names
}

/// The folders in which the client looks for one name before it tries the next.
fn folders(project: &Project, agent: Agent) -> Vec<PathBuf> {
    let top = match (&agent.setup.fallbacks, &project.repo) {
        (Fallbacks::Fixed(_), Some(repo)) if project.root.starts_with(&repo.top) => &repo.top,
        _ => &project.root,
    };
    project
        .root
        .ancestors()
        .take_while(|folder| folder.starts_with(top))
        .map(PathBuf::from)
        .collect()
}
