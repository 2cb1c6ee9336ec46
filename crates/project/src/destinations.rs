//! The destinations to which the user has said yes in this project. They are kept outside it, so that no
//! repository can bring its own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_hook::clients::claude::settings::Owner;
use serde::{Deserialize, Serialize};

use crate::client_settings::ClientSettings;
use crate::{Project, state};

const VERSION: u32 = 1;

/// Each name, with the time of its yes.
pub type Approved = BTreeMap<String, DateTime<Utc>>;

#[derive(Deserialize, Serialize)]
struct Stored {
    v: u32,
    destinations: Approved,
}

fn file(project: &Project) -> PathBuf {
    state::across_worktrees(project, "destinations.json")
}

/// Those of all of the project's worktrees.
pub fn approved(project: &Project) -> Result<Approved, FileError> {
    let stored: Option<Stored> = files::read_versioned(&file(project), VERSION)?;
    Ok(stored.map_or_else(Approved::new, |stored| stored.destinations))
}

/// Changes them, with no other process in between. A damaged file is begun anew.
pub fn update(project: &Project, change: impl FnOnce(&mut Approved)) -> Result<(), FileError> {
    let _lock = state::lock(&file(project))?;
    let mut destinations = match approved(project) {
        Err(error) if error.is_damaged() => Approved::new(),
        read => read?,
    };
    change(&mut destinations);
    files::write_json(&file(project), &Stored { v: VERSION, destinations })
}

/// Records a yes to each of these.
pub fn approve(project: &Project, names: &[String]) -> Result<(), FileError> {
    let now = Utc::now().trunc_subsecs(0);
    update(project, |all| all.extend(names.iter().map(|name| (name.to_lowercase(), now))))
}

/// Whether an allow rule of the user's own has these words. Those that come with the repository do not count.
pub fn is_in_allow_rules(project: &Project, words: &str) -> bool {
    let settings = ClientSettings::load(project);
    let own = settings.files.iter().filter(|file| file.owner != Owner::Project);
    let lists = own.filter_map(|file| file.json["permissions"]["allow"].as_array());
    lists.flatten().filter_map(|rule| rule.as_str()).any(|rule| allows_calls_with(rule, words))
}

/// Whether the rule is for commands or MCP tools, and has `words` as no part of a longer name.
fn allows_calls_with(rule: &str, words: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    ["Bash(", "PowerShell(", "mcp__"].iter().any(|start| rule.starts_with(start))
        && rule.match_indices(words).any(|(at, _)| {
            !rule[..at].ends_with(is_in_name) && !rule[at + words.len()..].starts_with(is_in_name)
        })
}
