//! One module for each hook, which hands its event to the crates that do the work. `harnesskit_hook`
//! does their input, output and failures.
//!
//! | Hook | Its further modules here |
//! |---|---|
//! | `guardrails` | `approvals`, `config_change` |
//! | `post_edit` | `shell_edits` |
//! | `pre_commit`, `session_start` | None |
//! | `session_log` | `approvals`, `masking`, `repair` |
//! | `session_end` | `shell_edits`, `turn_end` |

mod approvals;
mod config_change;
pub(crate) mod guardrails;
mod masking;
pub(crate) mod post_edit;
pub(crate) mod pre_commit;
mod repair;
pub(crate) mod session_end;
pub(crate) mod session_log;
pub(crate) mod session_start;
mod shell_edits;
mod turn_end;

use std::error::Error;
use std::process::ExitCode;

use harnesskit_base::{debug, files};
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_project::config::{Config, Reach};
use harnesskit_project::{Project, log, runs, state};

use crate::timeline::killed_bisect;

/// Longer than any system's longest path. Each part of a path costs a look at the disk.
const MAX_CWD_BYTES: usize = 32_767;

type Answer = Result<Reply, Box<dyn Error>>;

/// Runs `answer` with the project that the event happened in.
fn run(hook: Hook, answer: impl FnOnce(&HookEvent, &Project) -> Answer) -> ExitCode {
    hook.serve(|event| {
        let project = project_of(event)?;
        if !runs::claim(&project, hook.name(), event) {
            debug!("another copy of this hook has taken the event");
            return Ok(Reply::default());
        }
        let put_back =
            if is_heard(hook.name(), event) { killed_bisect::put_back(&project) } else { None };
        let mut reply = answer(event, &project)?;
        if let Some(notice) = put_back {
            reply = reply.tell_user(&notice).tell_model(&notice);
        }
        // At other events the client shows no notice, and it would be used up unseen.
        if matches!(event.trigger, Trigger::SessionStart | Trigger::BeforeCall) {
            for notice in distrusted(&project) {
                reply = tell_user_once(reply, event, &project, &notice);
            }
        }
        Ok(reply)
    })
}

/// Finds the event's project, and has this process keep to its trust and its sandbox.
fn project_of(event: &HookEvent) -> Result<Project, Box<dyn Error>> {
    let length = event.cwd.as_ref().map_or(0, |cwd| cwd.as_os_str().len());
    if length > MAX_CWD_BYTES {
        return Err(
            format!("the event's `cwd` has {length} bytes, which no folder's path has").into()
        );
    }
    let cwd = match &event.cwd {
        Some(cwd) if cwd.is_absolute() => cwd.clone(),
        _ => std::env::current_dir()?,
    };
    harnesskit_base::opened::set_folder(event.start_folder.as_ref().unwrap_or(&cwd));
    let project = Project::find(&cwd);
    debug!("project {}, set up: {}", project.root.display(), project.is_set_up());
    harnesskit_project::sandbox::respect(&project, event.client);
    Ok(project)
}

/// Adds a notice, unless the session has had it.
fn tell_user_once(reply: Reply, event: &HookEvent, project: &Project, notice: &str) -> Reply {
    if state::is_first(project, &log::session_id(event), notice) {
        reply.tell_user(notice)
    } else {
        reply
    }
}

/// Whether this is the one hook of its event whose words reach both the user and the model.
fn is_heard(hook: &str, event: &HookEvent) -> bool {
    match event.trigger {
        Trigger::SessionStart => hook == "session-start",
        Trigger::BeforeCall => hook == "guardrails",
        Trigger::AfterCall | Trigger::Prompt => hook == "session-log",
        _ => false,
    }
}

/// What has been left unused because it came with a repository.
fn distrusted(project: &Project) -> Vec<String> {
    let links = files::links::refused().into_iter().map(|link| unusable(project, &link));
    let config = project.ignored_config().map(|folder| {
        format!(
            "HarnessKit ignores the config in {}, which is no part of the project that you opened. \
             If you trust it, run `harnesskit init` there.",
            harnesskit_base::text::one_line(&project.name(&folder.join(".harnesskit")), 200)
        )
    });
    links.chain(config).collect()
}

/// What the user has to be told about faults in the config files.
pub(crate) fn config_faults(project: &Project, config: &Config) -> Option<String> {
    /// `doctor` names the rest.
    const MAX_FAULTS: usize = 5;
    let mut lines = Vec::new();
    let mut costs = Vec::new();
    for fault in config.faults().iter().take(MAX_FAULTS) {
        lines.push(format!("HarnessKit: {}", fault.error.relative_to(&project.root)));
        let cost = cost_of(fault.reach);
        if !costs.contains(&cost) {
            costs.push(cost);
        }
    }
    (!lines.is_empty()).then(|| format!("{}\n{}", lines.join("\n"), costs.join(" ")))
}

/// What holds until such a fault is mended.
pub(crate) fn cost_of(reach: Reach) -> &'static str {
    match reach {
        Reach::Entry(_) => {
            "That entry is left out, or holds as it was before the slip. The rest of the file applies."
        }
        Reach::File => "Until the file is mended, its last good state holds.",
        Reach::FileWithNoPast => {
            "Until the file is mended, the beginner preset applies, all exceptions are off, and so is what cannot be read of it."
        }
    }
}

/// Adds the notice of the config's faults to a reply, once in a session.
fn with_config_faults(
    reply: Reply,
    event: &HookEvent,
    project: &Project,
    config: &Config,
) -> Reply {
    let Some(notice) = config_faults(project, config) else { return reply };
    // While rules may be off, each call says so.
    if config.is_incomplete() {
        return reply.tell_user(&notice);
    }
    tell_user_once(reply, event, project, &notice)
}

fn unusable(project: &Project, fault: &files::FileError) -> String {
    format!("HarnessKit could not use {}", fault.relative_to(&project.root))
}
