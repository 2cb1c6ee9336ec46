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
        let path = record.path.as_ref().map(|path| record.root(project).join(path));
        // A rule's relative path holds in each worktree.
        let path = path.map(|path| {
            project.root.join(path.strip_prefix(record.root(project)).unwrap_or(&path))
        });
        let tool = tools::governed_by(
            record.tool.as_deref().filter(|_| record.kind == log::RecordKind::Tool)?,
        );
        let name = record.name.as_ref().map(|name| {
            if tool == "WebFetch" {
                format!("domain:{}", name.to_lowercase())
            } else {
                name.clone()
            }
        });
        let subject =
            record.command.clone().or(path.map(|path| spelling::for_shell(&path))).or(name);
        Some(Self { tool: tool.into(), subject: subject.unwrap_or_default() })
    }
}
