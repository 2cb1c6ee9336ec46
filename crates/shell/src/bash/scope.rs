//! What a shell remembers from one command to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rable::Node;

use crate::bash::status::Handling;
use crate::caller::Lines;
use crate::word::{file_name, is_absolute};
use crate::{Caller, Place, Word};

/// The state of the shell before the first command.
#[derive(Clone, Debug)]
pub struct Start {
    cwd: String,
    pub(crate) repository: Option<String>,
    environment: fn(&str) -> Option<String>,
    pub(crate) caller: Option<Arc<Caller>>,
    pub(crate) aliases: fn(&str) -> Option<String>,
    is_bash: bool,
}

impl Start {
    /// `repository` is what `git rev-parse --show-toplevel` would print in `cwd`.
    /// `environment` looks up a variable that the shell inherits; only paths and `USER` are used.
    pub fn new(
        cwd: String,
        repository: Option<String>,
        environment: fn(&str) -> Option<String>,
    ) -> Self {
        Self { cwd, repository, environment, caller: None, aliases: |_| None, is_bash: false }
    }

    /// The same in a shell that has the user's aliases. `aliases` gives the text for a name.
    pub fn with_aliases(self, aliases: fn(&str) -> Option<String>) -> Self {
        Self { aliases, ..self }
    }

    /// The state in which `caller` starts a script.
    pub fn called_by(&self, caller: Caller) -> Self {
        Self { caller: Some(Arc::new(caller)), ..self.clone() }
    }

    /// The same where bash runs the line, whatever the user's own shell is.
    pub fn in_bash(self) -> Self {
        Self { is_bash: true, ..self }
    }

    /// Whether zsh runs a typed line. A client falls back on it where the user's shell is fish or the
    /// like, and macOS always has it.
    pub(crate) fn is_zsh(&self) -> bool {
        let named = |variable| (self.environment)(variable).filter(|path| !path.is_empty());
        let shell = named("CLAUDE_CODE_SHELL").or_else(|| named("SHELL")).unwrap_or_default();
        let is_fallback = cfg!(target_os = "macos") && !shell.is_empty() && !shell.contains("bash");
        !self.is_bash && (file_name(&shell) == "zsh" || is_fallback)
    }

    /// Only paths are taken from the environment: any other value may be a secret.
    fn inherited(&self, name: &str) -> Option<Word> {
        let given = |name: &str| (self.environment)(name).filter(|value| !value.is_empty());
        // Git Bash sets HOME itself, so a hook's own environment may lack it.
        let value = given(name).or_else(|| given("USERPROFILE").filter(|_| name == "HOME"))?;
        let is_list = value.chars().skip(2).any(|it| matches!(it, ':' | ';'));
        let path = if value.starts_with('/') { value.clone() } else { value.replace('\\', "/") };
        Some(match name {
            "USER" => Word::new(value),
            _ if is_absolute(&path) && !is_list => Word::new(path),
            _ => Word::unknown(),
        })
    }
}

/// Bash sets these itself, so they are missing from a hook's environment but never empty.
const SET_BY_THE_SHELL: &str = "RANDOM SECONDS LINENO BASHPID PPID UID EUID HOSTNAME OSTYPE \
    SHELL USER EPOCHSECONDS BASH_SOURCE BASH_REMATCH OPTARG OLDPWD REPLY HOME";

pub(crate) struct Function {
    pub(crate) body: Node,
    /// Of the file that defines it.
    pub(crate) lines: Option<Rc<Lines>>,
}

/// What only zsh remembers.
#[derive(Clone, Default)]
pub(crate) struct Zsh {
    /// The variables that are arrays. A subscript of any other picks characters.
    pub(crate) arrays: Rc<BTreeSet<String>>,
    /// The option `SH_WORD_SPLIT`.
    pub(crate) splits_words: bool,
}

/// Copied for each subshell, so the large parts are shared until they change.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(crate) cwd: Word,
    pub(crate) cwd_if_cd_failed: Option<Word>,
    /// The directory before the last `cd`, while `&&` makes sure that it worked.
    pub(crate) cwd_before_cd: Option<Word>,
    pub(crate) directory_stack: Rc<Vec<Word>>,
    pub(crate) variables: Rc<BTreeMap<String, Vec<Word>>>,
    pub(crate) exported: Rc<Vec<String>>,
    pub(crate) functions: Rc<BTreeMap<String, Rc<Function>>>,
    /// `$1` and on, if they are known.
    pub(crate) parameters: Option<Rc<[Word]>>,
    pub(crate) place: Place,
    /// Whether a failed `cd` stops the line.
    pub(crate) exits_on_error: bool,
    pub(crate) exits_on_unset: bool,
    /// A script has sourced a file that we have not read, so any variable may be set.
    pub(crate) has_hidden_variables: bool,
    pub(crate) handling: Handling,
    /// `None` in bash.
    pub(crate) zsh: Option<Zsh>,
}

impl Scope {
    pub(crate) fn new(start: &Start) -> Self {
        let Some(caller) = &start.caller else {
            return Self { cwd: Word::new(&start.cwd), ..Self::default() };
        };
        let mut scope = match caller.place {
            Place::Local => Self { cwd: caller.cwd.clone(), ..Self::default() },
            place => Self::elsewhere(place),
        };
        for (name, value) in &caller.env {
            scope.set(name, vec![value.clone()]);
            scope.export(name);
        }
        scope.set("0", vec![caller.name.clone()]);
        scope.set("BASH_SOURCE", vec![caller.name.clone()]);
        Self { parameters: Some(caller.args.as_slice().into()), ..scope }
    }

    /// A fresh shell on another machine or in a container.
    pub(crate) fn elsewhere(place: Place) -> Self {
        let mut scope = Self { cwd: Word::new("/home/user"), place, ..Self::default() };
        scope.set("HOME", vec![scope.cwd.clone()]);
        scope
    }

    pub(crate) fn set(&mut self, name: &str, values: Vec<Word>) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), values);
    }

    pub(crate) fn export(&mut self, name: &str) {
        if !self.exported.iter().any(|known| known == name) {
            Rc::make_mut(&mut self.exported).push(name.to_owned());
        }
    }

    /// A variable's value: several for an array, and `None` if nothing has set it.
    pub(crate) fn get(&self, name: &str, start: &Start) -> Option<Vec<Word>> {
        if let Some(values) = self.variables.get(name) {
            return Some(values.clone());
        }
        let local = self.place == Place::Local;
        let value = match (name, name.parse::<usize>(), &self.parameters) {
            ("PWD", ..) => self.cwd.clone(),
            ("@" | "*", _, Some(all)) => return Some(all.to_vec()),
            ("#", _, Some(all)) if start.caller.is_some() => Word::new(all.len().to_string()),
            (_, Ok(number @ 1..), Some(all)) => all.get(number - 1)?.clone(),
            _ if !crate::word::is_name(name) || !local => Word::unknown(),
            _ => match start.inherited(name) {
                Some(value) => value,
                // Often absent on Linux; whoever names it means the temp folder.
                None if name == "TMPDIR" => Word::new("/tmp"),
                None if crate::listed(SET_BY_THE_SHELL, name) => Word::unknown(),
                None => return None,
            },
        };
        Some(vec![value])
    }

    pub(crate) fn change_directory(&mut self, to: &Word) {
        // `cd "$UNSET"` succeeds and stays where it is.
        let target = match to.if_unset() {
            Some((_, bare)) if bare.text.is_empty() => {
                Word::joined([&self.cwd, &Word::new("/"), to], "")
            }
            _ => self.cwd.join(to),
        };
        let before = std::mem::replace(&mut self.cwd, without_dots(&target));
        self.set("OLDPWD", vec![before.clone()]);
        let fallback = self.cwd_if_cd_failed.take().filter(|_| is_absolute(&to.text));
        self.cwd_before_cd = Some(fallback.unwrap_or(before));
    }

    /// Called where the line goes on whether or not the last command worked.
    pub(crate) fn go_on_regardless(&mut self) {
        if let Some(before) = self.cwd_before_cd.take().filter(|_| !self.exits_on_error) {
            self.cwd_if_cd_failed = Some(before);
        }
    }
}

/// `cd` resolves `..` in the text of the path, not through symlinks.
pub(crate) fn without_dots(path: &Word) -> Word {
    let Some(absolute) = path.text.strip_prefix('/') else { return path.clone() };
    let mut parts = Vec::new();
    for part in absolute.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    path.with_text(format!("/{}", parts.join("/")))
}
