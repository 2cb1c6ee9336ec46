//! Where a client reads its hooks and instructions, and in which form.

use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use harnesskit_base::json::without_nulls;
use serde_json::{Value, json};

use super::handler::{self, CHECKS_VARIABLE, CLIENT_VARIABLE, Choices, HandlerSpec, IfMissing};
use super::payload::Events;
use crate::call::{ToolKind, Trigger};

/// All that `init`, `uninstall`, `doctor` and the guard need to know about a client's files.
pub struct Setup {
    /// The command that starts the client.
    pub program: &'static str,
    /// The file for our hooks, from the project's root.
    pub project_file: &'static str,
    /// The client's folder for all of a user's projects.
    pub user_folder: UserFolder,
    /// The file for our hooks in that folder.
    pub user_file: &'static str,
    /// The file of instructions that it reads, from the project's root.
    pub instructions: &'static str,
    /// How our hooks are written into its files.
    pub form: Form,
    /// What the user has to do before the client runs a project's hooks.
    pub trust_step: Option<&'static str>,
    /// Whether the user's own hooks need that step too.
    pub distrusts_user_hooks: bool,
    /// Where the client can be told to run no hooks.
    pub switch: Option<Switch>,
    /// Where the user can turn on a sandbox for its commands, which hooks run outside of.
    pub sandbox: Option<Switch>,
    /// The files that it reads in the place of a missing file of [`Setup::instructions`].
    pub fallbacks: Fallbacks,
}

/// Where a client keeps the user's own settings.
pub struct UserFolder {
    /// From the home folder.
    pub usual: &'static str,
    /// The variable that moves it, and the way from its value to the folder.
    pub moved_by: (&'static str, &'static str),
}

/// How the hooks are registered.
pub enum Form {
    /// Claude Code's settings, with the handlers of `hooks.json`.
    Claude,
    /// Handlers in that same layout, in a JSON file that may hold the user's own.
    Settings {
        /// Makes our handlers for the choices of `init`.
        handlers: fn(Choices) -> Value,
        /// Whether the client accepts comments in the file.
        allows_comments: bool,
    },
    /// A file of code that is ours alone.
    Plugin(fn(Choices) -> String),
}

/// The names of a client's other files of instructions, in the order in which it tries them.
pub enum Fallbacks {
    /// It has none.
    None,
    /// The first that it finds in the start folder or above it.
    Fixed(&'static [&'static str]),
    /// Those that the files of its [`Setup::switch`] name. This reads the text of one.
    Configured(fn(&str) -> Vec<String>),
    /// It reads these in any case.
    Beside(&'static [&'static str]),
}

/// A setting that is on or off, and the files that may hold it.
pub struct Switch {
    /// From the project's root.
    pub project_files: &'static [&'static str],
    /// From the user's folder.
    pub user_files: &'static [&'static str],
    /// Whether a file with this text sets it.
    pub is_set: fn(&str) -> bool,
}

impl Setup {
    /// The files that may hold a switch for a project at `root`, the project's first.
    pub fn files_of(&self, switch: &Switch, root: &Path, environment: Environment) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> =
            switch.project_files.iter().map(|name| root.join(name)).collect();
        if let Some(folder) = self.user_folder(environment) {
            files.extend(switch.user_files.iter().map(|name| folder.join(name)));
        }
        files
    }

    /// The client's folder for all of this user's projects.
    pub fn user_folder(&self, environment: Environment) -> Option<PathBuf> {
        let (variable, below) = self.user_folder.moved_by;
        match environment.path(variable) {
            Some(folder) if folder.is_absolute() => Some(folder.join(below).components().collect()),
            _ => Some(environment.home()?.join(self.user_folder.usual)),
        }
    }
}

/// A client's words for handlers in Claude Code's layout.
pub(super) struct Layout {
    pub(super) client: &'static str,
    pub(super) events: &'static Events,
    pub(super) shell_matcher: &'static str,
    pub(super) edit_matcher: &'static str,
    /// The answer at a session's start where HarnessKit is not installed.
    pub(super) unguarded: Value,
    /// The answer that refuses a call there, if exit code 2 would lose the reason.
    pub(super) required: Option<Value>,
    /// The fields beside `type` and `command`.
    pub(super) fields: fn(&HandlerSpec) -> Value,
}

impl Layout {
    /// The value of the key `hooks`.
    pub(super) fn hooks(&self, choices: Choices) -> Value {
        let specs: Vec<HandlerSpec> = handler::specs(choices).collect();
        let mut hooks = json!({});
        for (event, trigger) in self.events {
            let groups = specs.chunk_by(|a, b| (a.trigger, a.tools) == (b.trigger, b.tools));
            let own = groups.filter(|group| group[0].trigger == *trigger);
            hooks[event] = own.map(|group| self.group(group, choices)).collect();
        }
        hooks
    }

    fn group(&self, specs: &[HandlerSpec], choices: Choices) -> Value {
        let handlers: Value = specs.iter().map(|spec| self.handler(spec, choices)).collect();
        match specs[0].tools {
            Some(ToolKind::Shell) => json!({"matcher": self.shell_matcher, "hooks": handlers}),
            Some(_) => json!({"matcher": self.edit_matcher, "hooks": handlers}),
            None => json!({"hooks": handlers}),
        }
    }

    fn handler(&self, spec: &HandlerSpec, choices: Choices) -> Value {
        let unguarded = self.unguarded.to_string();
        let required = self.required.as_ref().map(Value::to_string);
        let if_missing = match spec.trigger {
            Trigger::SessionStart => IfMissing::Answer(&unguarded),
            _ if spec.is_guard() && choices.require => {
                required.as_deref().map_or(IfMissing::Refuse, IfMissing::Answer)
            }
            _ => IfMissing::Pass,
        };
        let mut variables = vec![(CLIENT_VARIABLE, self.client)];
        if let Some(checks) = spec.checks {
            variables.push((CHECKS_VARIABLE, checks));
        }
        let command = handler::line(spec.binary, &variables, if_missing);
        let mut handler = json!({"type": "command", "command": command});
        if let Value::Object(fields) = without_nulls((self.fields)(spec)) {
            for (name, value) in fields {
                handler[name] = value;
            }
        }

        handler
    }
}
