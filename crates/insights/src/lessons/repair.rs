//! What made a failed command work.

use harnesskit_base::text;
use serde::{Deserialize, Serialize};

use super::safety;
use crate::attempt::Attempt;
use crate::failures::cause::{SHELL_TRAPS, ShellTrap};
use crate::words::{only_shapes_output, set_up_word};

/// A longer text is no rule that a reader could follow.
const MAX_TEXT: usize = 120;
pub(super) const MAX_STEPS: usize = 3;

/// What made a failed command work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(tag = "do", rename_all = "camelCase")]
pub(crate) enum Repair {
    /// The remedy of the shell's trap with this id.
    Shell { trap: String },
    /// Other words in the command. Either side may be empty.
    Replace { wrong: String, right: String },
    /// Text in front of the command, which sets its environment.
    Prefix { text: String },
    /// Another folder, from the project's root.
    Folder { path: String },
    /// Commands that ran before the same one passed.
    SetUp { steps: Vec<String> },
    /// Written by a later release.
    #[serde(other)]
    Unknown,
}

impl Repair {
    pub(crate) fn trap(&self) -> Option<&'static ShellTrap> {
        let Self::Shell { trap: id } = self else { return None };
        SHELL_TRAPS.iter().find(|trap| trap.id == id)
    }

    /// What sort of repair it is, in words that give away nothing of the project.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Shell { .. } => "shell quoting",
            Self::Replace { .. } => "wrong name or option",
            Self::Prefix { .. } => "missing environment",
            Self::Folder { .. } => "wrong folder",
            Self::SetUp { .. } | Self::Unknown => "set-up step",
        }
    }

    /// Whether the two do the same in other words, as `make build` and `make -j4 build` do.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self == other || self.purpose().is_some_and(|own| other.purpose() == Some(own))
    }

    /// What the last step of a set-up is for, such as `install`.
    fn purpose(&self) -> Option<&'static str> {
        let Self::SetUp { steps } = self else { return None };
        set_up_word(Attempt::of(steps.last()?).commands.last()?)
    }

    /// The logged text that the repair brings into a command.
    fn additions(&self) -> &[String] {
        match self {
            Self::Replace { right: text, .. }
            | Self::Prefix { text }
            | Self::Folder { path: text } => std::slice::from_ref(text),
            Self::SetUp { steps } => steps,
            Self::Shell { .. } | Self::Unknown => &[],
        }
    }

    /// One sentence, with all logged text as code.
    pub(crate) fn sentence(&self) -> String {
        match self {
            Self::Replace { wrong, right } => match (wrong.as_str(), right.as_str()) {
                ("", right) => format!("Add {}.", code(right)),
                (wrong, "") => format!("Leave out {}.", code(wrong)),
                (wrong, right) => format!("Use {}, not {}.", code(right), code(wrong)),
            },
            Self::Prefix { text } => format!("Put {} in front of it.", code(text)),
            Self::Folder { path } if path.is_empty() => "Run it in the project's root.".into(),
            Self::Folder { path } => format!("Run it in the folder {}.", code(path)),
            Self::SetUp { steps } => {
                let steps: Vec<String> = steps.iter().map(|step| code(step)).collect();
                format!("It passed again after {}.", steps.join(", then "))
            }
            Self::Shell { .. } | Self::Unknown => self.trap().map_or("", |trap| trap.remedy).into(),
        }
    }

    /// The shell text that would run if the repair were made to `failed`. `None` if it does not
    /// fit that line, or has been made there already.
    pub(crate) fn applied_to(&self, failed: &Attempt) -> Option<String> {
        let whole = spaced(&failed.line());
        let lacks = |words: &str| !whole.contains(&spaced(words));
        match self {
            Self::Shell { .. } => self.trap().map(|_| String::new()),
            Self::Replace { wrong, right } if wrong.is_empty() => {
                lacks(right).then(|| format!("{} {right}", failed.work_line()))
            }
            Self::Replace { wrong, .. } if only_shapes_output(wrong) => Some(failed.line()),
            Self::Replace { wrong, right } => {
                let mut commands = failed.commands.iter().map(|words| spaced(&words.join(" ")));
                let command = commands.find(|command| command.contains(&spaced(wrong)))?;
                (lacks(right) || wrong.contains(right.as_str()))
                    .then(|| command.replacen(&spaced(wrong), &spaced(right), 1).trim().to_owned())
            }
            Self::Prefix { text } => lacks(text).then(|| format!("{text} {}", failed.work_line())),
            Self::Folder { path } => {
                (failed.folder.as_ref() != Some(path)).then(|| failed.work_line())
            }
            Self::SetUp { steps } => {
                steps.iter().any(|step| lacks(step)).then(|| steps.join(" && "))
            }
            Self::Unknown => None,
        }
    }

    /// Whether it may be recommended for `failed`. The guard has the last word, in the hook and
    /// in the command line, where the facts about the repository are at hand.
    pub(crate) fn is_safe_for(&self, failed: &Attempt) -> bool {
        let replaced = match self {
            Self::Replace { wrong, .. } => wrong.as_str(),
            Self::Folder { path } if path.starts_with('/') || path.contains("..") => return false,
            Self::SetUp { steps } if !(1..=MAX_STEPS).contains(&steps.len()) => return false,
            _ => "",
        };
        if !self.additions().iter().all(|text| is_readable(text)) || self.weakens(replaced) {
            return false;
        }
        let Some(line) = self.applied_to(failed) else { return false };
        let mends_an_option = replaced.starts_with('-');
        safety::stays_harmless(&line) || mends_an_option && safety::only_reads_remotely(&line)
    }

    /// Whether it brings in a word that evades a check, or drops a restraint such as `--dry-run`.
    fn weakens(&self, replaced: &str) -> bool {
        let old: Vec<&str> = replaced.split(' ').collect();
        let new: Vec<&str> = self.additions().iter().flat_map(|text| text.split(' ')).collect();
        let evades = new.iter().any(|word| !old.contains(word) && safety::evades_a_check(word));
        let lifts_a_restraint = old.iter().any(|word| safety::restrains(word))
            && !new.iter().any(|word| safety::restrains(word));
        evades || lifts_a_restraint
    }
}

fn code(logged: &str) -> String {
    text::code(logged, MAX_TEXT)
}

/// With a space on each side, a search finds whole words only.
fn spaced(words: &str) -> String {
    format!(" {words} ")
}

fn is_readable(text: &str) -> bool {
    text.chars().count() <= MAX_TEXT && text::is_whole(text) && !text.contains(char::is_control)
}
