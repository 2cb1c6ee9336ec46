//! A tool call, in the form that permission rules are matched against.

use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::tools;
use harnesskit_project::Project;
use harnesskit_project::log::{self, Record};

/// A tool call that the permission rules are asked about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PermissionRequest {
    /// The tool's name, as rules spell it.
    pub tool: String,
    /// The command, the absolute path, `domain:` and the host, or the skill's or agent's name.
    pub subject: String,
}

impl PermissionRequest {
    /// The request behind a logged tool call. Tools that share their rules get one name.
    pub(crate) fn from_record(project: &Project, record: &Record) -> Option<Self> {
        if record.kind != log::RecordKind::Tool {
            return None;
        }
        let tool = tools::governed_by(record.tool.as_deref()?);
        let subject = if let Some(command) = &record.command {
            command.clone()
        } else if let Some(path) = &record.path {
            // A rule's relative path holds in each worktree.
            let worktree = record.root(project);
            let path = worktree.join(path);
            spelling::for_shell(&project.root.join(path.strip_prefix(worktree).unwrap_or(&path)))
        } else {
            match &record.name {
                Some(host) if tool == "WebFetch" => format!("domain:{}", host.to_lowercase()),
                Some(name) => name.clone(),
                None => String::new(),
            }
        };
        Some(Self { tool: tool.into(), subject })
    }
}
