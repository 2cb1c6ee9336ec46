//! Keeps a session's hooks on when a settings file changes under it.

use std::path::Path;
use std::time::Duration;

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_project::Project;
use harnesskit_project::client_settings::{self, ClientSettings};
use harnesskit_project::config::Action;
use harnesskit_project::log::{self, Record, RecordKind};
use serde_json::Value;

const RULE: &str = "harness_tamper";

pub(super) fn judge(event: &HookEvent, project: &Project) -> Reply {
    let file = event.subject.as_ref().map(|file| project.cwd.join(file));
    let Some(file) = file.filter(|file| switches_off(project, file)) else {
        return Reply::default();
    };
    let file = spelling::for_shell(project.short(&file));
    // The client offers no way to ask here, and refusing costs only a restart.
    let action = match project.config().action(RULE).0 {
        Action::Pass => return Reply::default(),
        Action::Warn => Action::Warn,
        Action::Ask | Action::Block => Action::Block,
    };
    let mut record = Record::of_session(event, project, RecordKind::Verdict, None);
    record.action = Some(action);
    record.rules = vec![RULE.into()];
    record.path = Some(file.clone());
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
    // A file that is gone or broken gives the client no settings.
    let now = client_settings::read(file).ok().flatten().unwrap_or_default();
    if settings::disables_hooks(&now) {
        return true;
    }
    let loaded = ClientSettings::of_session(project);
    if settings::is_plugin_hook(project.environment()) {
        return loaded.plugin_switch() == Some(false);
    }
    if settings::guards_calls(&now) || loaded.each().any(settings::guards_calls) {
        return false;
    }
    // The event comes after the change, so only our receipt or git can tell that the file had the guard.
    crate::setup::receipt::covers(file)
        || committed_settings(file).is_some_and(|before| settings::guards_calls(&before))
}

fn committed_settings(file: &Path) -> Option<Value> {
    let repo = Repo::containing(file)?;
    let name = format!("HEAD:{}", spelling::for_shell(file.strip_prefix(&repo.top).ok()?));
    settings::parse(&repo.run(&["show", &name], Duration::from_secs(1)).ok()?).ok()
}
