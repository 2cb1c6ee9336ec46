//! Leaves out what a script's arguments rule out: other branches, and what follows an `exit`.
//!
//! This only happens when there is a caller. A typed line is read with all its branches.

use std::rc::Rc;

use rable::{CasePattern, Node};

use crate::Word;
use crate::bash::condition;
use crate::bash::syntax::raw;
use crate::limits::WORD_COST;
use crate::walker::{ExitStatus, Jump, Walker};

impl Walker<'_> {
    pub(crate) fn picks_branches(&self) -> bool {
        self.start.caller.is_some()
    }

    /// Runs `work` unless `guard` is known to have failed.
    pub(crate) fn if_succeeded(
        &mut self,
        guard: ExitStatus,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        if !self.picks_branches() {
            return work(self);
        }
        if guard.succeeded == Some(false) || self.flow.jump.is_some() {
            return Word::default();
        }
        if guard == ExitStatus::SUCCESS {
            return work(self);
        }
        let variables = self.scope.variables.clone();
        let parameters = self.scope.parameters.clone();
        let printed = work(self);
        self.flow.may_have_returned |= self.flow.jump.take() == Some(Jump::Return);
        if guard.succeeded.is_some() {
            return printed;
        }
        // What may or may not have been changed is no longer known.
        if parameters != self.scope.parameters {
            self.scope.parameters = None;
        }
        if !Rc::ptr_eq(&variables, &self.scope.variables) && self.spend(WORD_COST * variables.len())
        {
            for (name, value) in variables.iter() {
                if self.scope.variables.get(name) != Some(value) {
                    self.scope.set(name, vec![Word::unknown()]);
                }
            }
        }
        printed
    }

    pub(crate) fn case(&mut self, word: &Node, arms: &[CasePattern]) -> Word {
        let subject = self.expand_value(raw(word));
        // Whether an earlier arm has ended the `case`, and whether the last one falls through.
        let mut taken = ExitStatus::FAILURE;
        let mut falls = ExitStatus::FAILURE;
        let mut printed = Word::default();
        for arm in arms {
            let mut fits = ExitStatus::FAILURE;
            if self.picks_branches() {
                for pattern in &arm.patterns {
                    fits = fits.or(condition::fits(&subject, &self.expand_value(raw(pattern))));
                }
            }
            let runs = taken.negated().and(fits).or(falls);
            if let Some(body) = &arm.body {
                printed.push(&self.if_succeeded(runs, |walker| walker.branch(None, body)));
            }
            falls = if arm.terminator == ";&" { runs } else { ExitStatus::FAILURE };
            if arm.terminator != ";;&" {
                taken = taken.or(fits);
            }
        }
        if taken.succeeded == Some(true) && subject.literal().is_some() {
            return printed;
        }
        self.flow.status = ExitStatus::UNKNOWN;
        Word::unknown()
    }

    /// Ends one round of a loop, and says whether another may follow.
    pub(crate) fn end_round(&mut self) -> bool {
        let jump = self.flow.jump.take_if(|jump| matches!(jump, Jump::Break | Jump::Continue));
        self.flow.status = ExitStatus::UNKNOWN;
        jump != Some(Jump::Break) && self.flow.jump.is_none()
    }

    /// Takes note of how a command that is no function ends.
    pub(crate) fn note_status(&mut self, program: &str, words: &[Word]) {
        if !self.picks_branches() {
            return;
        }
        let jump = match program {
            "exit" => Some(Jump::Exit),
            "return" => Some(Jump::Return),
            "break" => Some(Jump::Break),
            "continue" => Some(Jump::Continue),
            _ => None,
        };
        self.flow.jump = self.flow.jump.or(jump);
        self.flow.status = match (program, words) {
            ("test", words) | ("[", [words @ .., _]) => condition::test(words),
            ("true" | ":" | "echo" | "printf" | "shift", _) => ExitStatus::SUCCESS,
            ("false", _) => ExitStatus::FAILURE,
            ("return", [code]) => code.as_str().parse::<u8>().ok().map(|code| code == 0).into(),
            ("getopts", [letters, name]) => self.getopts(letters.as_str(), name.as_str()),
            _ => ExitStatus::UNKNOWN,
        };
    }

    /// Runs the body of a function or of a sourced file, which `return` leaves.
    pub(crate) fn returning(&mut self, work: impl FnOnce(&mut Self) -> Word) -> Word {
        let outer_locals = std::mem::take(&mut self.flow.locals);
        let outer_returned = std::mem::take(&mut self.flow.may_have_returned);
        let printed = work(self);
        self.flow.jump.take_if(|jump| *jump == Jump::Return);
        if self.flow.may_have_returned {
            self.flow.status = ExitStatus::UNKNOWN;
        }
        self.flow.may_have_returned = outer_returned;
        let locals = std::mem::replace(&mut self.flow.locals, outer_locals);
        for (name, hidden) in locals.into_iter().rev() {
            let variables = Rc::make_mut(&mut self.scope.variables);
            match hidden {
                Some(value) => variables.insert(name, value),
                None => variables.remove(&name),
            };
        }
        printed
    }

    /// Runs the traps, now that the variables and functions that they use are set.
    pub(crate) fn run_traps(&mut self) {
        for (index, code) in std::mem::take(&mut self.flow.traps) {
            self.flow.jump = None;
            self.origin = self.script.commands[index].origin;
            self.ignoring_status(|walker| {
                walker.in_subshell(|walker| walker.run_code(index, code))
            });
        }
    }
}
