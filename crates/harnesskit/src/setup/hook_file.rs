//! A file in which one client reads our hooks, whatever its form.

use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::{BIN_FOLDER, Choices};
use harnesskit_hook::clients::setup::{Form, Setup};
use harnesskit_hook::clients::{self, Client};
use harnesskit_project::Project;
use serde_json::Value;

use super::receipt::Receipt;
use super::registration::{self, Rules, Syntax};

/// A client that `init` can set up.
#[derive(Clone, Copy)]
pub(crate) struct Agent {
    pub(crate) client: &'static dyn Client,
    pub(crate) setup: &'static Setup,
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.client.name() == other.client.name()
    }
}

impl Agent {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        clients::with_setup().map(|(client, setup)| Self { client, setup })
    }

    /// Whether it is Claude Code.
    pub(crate) fn is_default(self) -> bool {
        self.client.name() == clients::DEFAULT.name()
    }

    pub(crate) fn project_file(self, project: &Project) -> HookFile {
        HookFile { agent: self, path: project.root.join(self.setup.project_file) }
    }

    pub(crate) fn user_file(self, project: &Project) -> Option<HookFile> {
        let folder = self.setup.user_folder(project.environment())?;
        Some(HookFile { agent: self, path: folder.join(self.setup.user_file) })
    }

    /// Whether this user or this project seems to work with it.
    pub(crate) fn is_in_use(self, project: &Project) -> bool {
        let has_own_folder =
            self.setup.user_folder(project.environment()).is_some_and(|folder| folder.is_dir());
        let in_project =
            Path::new(self.setup.project_file).parent().map(|folder| project.root.join(folder));
        has_own_folder
            || in_project.is_some_and(|folder| folder.is_dir())
            || which::which(self.setup.program).is_ok()
    }
}

pub(crate) struct HookFile {
    pub(crate) agent: Agent,
    pub(crate) path: PathBuf,
}

impl HookFile {
    /// Its text, if that names our hooks.
    pub(crate) fn registered(&self) -> Option<String> {
        files::read(&self.path).ok()?.filter(|text| text.contains(BIN_FOLDER))
    }

    /// Whether it holds the handlers of `init --no-shell`.
    pub(crate) fn has_no_shell(&self) -> bool {
        let Some(text) = self.registered() else { return false };
        let Ok(json) = settings::parse(&text) else { return false };
        settings::handlers(&json)
            .any(|handler| handler.our_binary().is_some() && settings::has_no_shell(handler.json))
    }

    fn syntax(&self) -> Syntax {
        match self.agent.setup.form {
            Form::Settings { allows_comments: true, .. } => Syntax::WithComments,
            Form::Claude => Syntax::Claude,
            _ => Syntax::Strict,
        }
    }

    /// The settings that we would write into an empty file. `None` for a plugin.
    pub(crate) fn wanted(&self, choices: Choices) -> Option<Value> {
        match self.agent.setup.form {
            Form::Claude => Some(registration::wanted(choices)),
            Form::Settings { handlers, .. } => Some(handlers(choices)),
            Form::Plugin(_) => None,
        }
    }

    /// `text` with our present hooks, and with these permission rules.
    pub(crate) fn install(
        &self,
        text: Option<&str>,
        choices: Choices,
        rules: &Rules,
    ) -> Result<String, FileError> {
        let Form::Plugin(plugin) = self.agent.setup.form else {
            let wanted = self.wanted(choices).unwrap_or_default();
            return registration::install(&self.path, text, self.syntax(), &wanted, rules);
        };
        let wanted = plugin(choices);
        match text {
            Some(text) if text::without_bom(text).replace("\r\n", "\n") == wanted => {
                Ok(text.to_owned())
            }
            Some(text) if !text.contains(BIN_FOLDER) && !text.trim().is_empty() => {
                Err(FileError::new(&self.path, "HarnessKit did not write it; give it another name"))
            }
            _ => Ok(wanted),
        }
    }

    /// `text` without what `init` put there. `None` if the file is to go.
    pub(crate) fn remove(&self, text: &str) -> Result<Option<String>, FileError> {
        let receipt = Receipt::of(&self.path);
        if let Some(receipt) = &receipt
            && receipt.matches(Some(text))
        {
            return Ok(receipt.original.clone());
        }
        let has_hooks = text.contains(BIN_FOLDER);
        let Some(wanted) = self.wanted(Choices::default()) else {
            // A plugin is all ours, or not ours at all.
            return Ok(if has_hooks { None } else { Some(text.to_owned()) });
        };
        if receipt.is_none() && !has_hooks {
            return Ok(Some(text.to_owned()));
        }
        let rules = receipt.as_ref().map_or(&[][..], |receipt| &receipt.rules);
        let left = registration::remove(&self.path, text, self.syntax(), rules)?;
        // A key such as `version` is ours too, where it is all that is left.
        let is_ours = |(key, value): (&String, &Value)| wanted.get(key) == Some(value);
        let is_empty = settings::parse(&left)
            .is_ok_and(|left| left.as_object().into_iter().flatten().all(is_ours));
        let was_there = receipt.is_some_and(|receipt| receipt.original.is_some());
        Ok(if is_empty && !was_there { None } else { Some(left) })
    }

    /// Whether a file with this text starts the hook of this name.
    pub(crate) fn starts(&self, text: &str, binary: &str) -> bool {
        match self.agent.setup.form {
            Form::Plugin(_) => text.contains(&format!("\"{binary}\"")),
            _ => settings::handlers(&harnesskit_base::json::parse_or_null(text))
                .any(|handler| handler.our_binary() == Some(binary)),
        }
    }
}
