//! Keeps a session's hooks on when a settings file changes under it.

use std::path::Path;
use std::time::Duration;

use harnesskit_hook::{Event, Reply, settings};
use harnesskit_project::Project;
use harnesskit_project::config::Action;
use harnesskit_project::git::Repo;
use harnesskit_project::log::{self, Kind, Record};

use crate::record;

const RULE: &str = "harness_tamper";

pub(super) fn judge(event: &Event, project: &Project) -> Reply {
    let file = event.changed_file().map(|file| project.cwd.join(file));
    let Some(file) = file.filter(|file| switches_off(project, file)) else {
        return Reply::default();
    };
    let file = project.short(&file).display().to_string();
    // The client offers no way to ask here, and refusing costs only a restart.
    let action = match project.config().action(RULE).0 {
        Action::Pass => return Reply::default(),
        Action::Warn => Action::Warn,
        Action::Ask | Action::Block => Action::Block,
    };
    let mut record = Record::new(record::session_id(event), Kind::Verdict);
    (record.action, record.rules, record.path) =
        (Some(action), vec![RULE.into()], Some(file.clone()));
    let change = format!("the change to {file} switches the guard off");
    let reply = match action {
        Action::Warn => {
            Reply::default().tell_user(&format!("HarnessKit warning ({RULE}): {change}."))
        }
        _ => {
            let message = format!(
                "HarnessKit blocked this ({RULE}): {change}, so this session keeps its old settings. \
                 If you meant it, restart Claude Code; if not, undo the change."
            );
            Reply::block(message.clone()).tell_user(&message)
        }
    };
    match log::append(project, &record) {
        Ok(()) => reply,
        Err(error) => reply.tell_user(&format!("HarnessKit could not log this verdict: {error}")),
    }
}

fn switches_off(project: &Project, file: &Path) -> bool {
    let now = super::read_settings(file).unwrap_or_default();
    if settings::disables_hooks(&now) {
        return true;
    }
    if super::is_plugin() {
        return super::loaded_settings(project).find_map(|it| settings::plugin_switch(&it))
            == Some(false);
    }
    let guards = |settings: &serde_json::Value| {
        let before_calls = |it: settings::Handler| {
            it.event == "PreToolUse" && it.our_binary() == Some("guardrails")
        };
        settings::flaw(settings).is_none() && settings::handlers(settings).any(before_calls)
    };
    // The event comes after the change, so the old content has to be found elsewhere.
    let committed = || {
        let repo = Repo::containing(file)?;
        let name = format!("HEAD:{}", file.strip_prefix(&repo.top).ok()?.display());
        settings::parse(&repo.run(&["show", &name], Duration::from_secs(1)).ok()?).ok()
    };
    !guards(&now)
        && !super::loaded_settings(project).any(|it| guards(&it))
        && (crate::setup::receipt::covers(file) || committed().is_some_and(|it| guards(&it)))
}
