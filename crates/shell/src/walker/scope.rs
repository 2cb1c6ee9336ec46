//! What a shell remembers from one command to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rable::Node;

use super::lines::Lines;
use super::status::FailureHandling;
use crate::text::{is_absolute, is_name};
use crate::{Place, Start, Word, listed};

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
    pub(crate) handling: FailureHandling,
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
            place => Self::fresh_at(place),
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
    pub(crate) fn fresh_at(place: Place) -> Self {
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

    /// The exported variables that have a value.
    pub(crate) fn environment(&self) -> Vec<(String, Word)> {
        let names = self.exported.iter();
        names
            .filter_map(|name| Some((name.clone(), self.variables.get(name)?.first()?.clone())))
            .collect()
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
            _ if !is_name(name) || !local => Word::unknown(),
            _ => match start.inherited(name) {
                Some(value) => value,
                // Often absent on Linux; whoever names it means the temp folder.
                None if name == "TMPDIR" => Word::new("/tmp"),
                None if listed(SET_BY_THE_SHELL, name) => Word::unknown(),
                None => return None,
            },
        };
        Some(vec![value])
    }

    /// A variable's one value. Of several, it is the last.
    pub(crate) fn scalar(&self, name: &str, start: &Start) -> Option<Word> {
        self.get(name, start)?.pop()
    }

    pub(crate) fn change_directory(&mut self, to: &Word) {
        // `cd "$UNSET"` succeeds and stays where it is.
        let target = if to.is_unset() {
            Word::joined([&self.cwd, &Word::new("/"), to], "")
        } else {
            self.cwd.join(to)
        };
        let before = std::mem::replace(&mut self.cwd, without_dots(&target));
        self.set("OLDPWD", vec![before.clone()]);
        self.cwd_before_cd = match self.cwd_if_cd_failed.take() {
            // If this `cd` fails too, the shell is still where the last failure left it.
            Some(earlier) if is_absolute(&to.text) => Some(earlier),
            _ => Some(before),
        };
    }

    /// Called where the line goes on whether or not the last command worked.
    pub(crate) fn go_on_regardless(&mut self) {
        if let Some(before) = self.cwd_before_cd.take()
            && !self.exits_on_error
        {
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
            ".." => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    path.with_text(format!("/{}", parts.join("/")))
}
