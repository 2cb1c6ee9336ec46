//! Leaves out what a script's arguments rule out: other branches, and what follows an `exit`.
//!
//! This only happens in a reading with a caller. A typed line is read with all its branches.

use std::rc::Rc;

use rable::{CasePattern, Node};

use crate::Word;
use crate::bash::condition;
use crate::bash::condition::Outcome;
use crate::bash::course::Jump;
use crate::bash::simple::raw;
use crate::bash::walk::Walker;
use crate::word::is_name;

impl Walker<'_> {
    pub(crate) fn picks_branches(&self) -> bool {
        self.start.caller.is_some()
    }

    /// Runs `work` unless `guard` is known to have failed.
    pub(crate) fn if_succeeded(
        &mut self,
        guard: Outcome,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        if !self.picks_branches() {
            return work(self);
        }
        if guard.succeeded == Some(false) || self.course.jump.is_some() {
            return Word::default();
        }
        if guard == Some(true).into() {
            return work(self);
        }
        let (variables, parameters) = (self.scope.variables.clone(), self.scope.parameters.clone());
        let printed = work(self);
        self.course.may_have_returned |= self.course.jump.take() == Some(Jump::Return);
        if guard.succeeded.is_some() {
            return printed;
        }
        // What may or may not have been changed is no longer known.
        if parameters != self.scope.parameters {
            self.scope.parameters = None;
        }
        if !Rc::ptr_eq(&variables, &self.scope.variables) && self.spend(32 * variables.len()) {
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
        let (mut taken, mut falls) = (Outcome::from(Some(false)), Outcome::from(Some(false)));
        let mut printed = Word::default();
        for arm in arms {
            let mut fits = Outcome::from(Some(false));
            if self.picks_branches() {
                for pattern in &arm.patterns {
                    fits = fits.or(condition::fits(&subject, &self.expand_value(raw(pattern))));
                }
            }
            let runs = taken.negated().and(fits).or(falls);
            if let Some(body) = &arm.body {
                printed.push(&self.if_succeeded(runs, |walker| walker.branch(None, body)));
            }
            falls = if arm.terminator == ";&" { runs } else { Some(false).into() };
            if arm.terminator != ";;&" {
                taken = taken.or(fits);
            }
        }
        if taken.succeeded == Some(true) && subject.literal().is_some() {
            return printed;
        }
        self.course.outcome = Outcome::default();
        Word::unknown()
    }

    /// Ends one round of a loop, and says whether another may follow.
    pub(crate) fn end_round(&mut self) -> bool {
        let jump = self.course.jump.take_if(|jump| matches!(jump, Jump::Break | Jump::Continue));
        self.course.outcome = Outcome::default();
        jump != Some(Jump::Break) && self.course.jump.is_none()
    }

    /// Takes note of how a command that is no function ends.
    pub(crate) fn note_outcome(&mut self, program: &str, words: &[Word]) {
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
        self.course.jump = self.course.jump.or(jump);
        self.course.outcome = match (program, words) {
            ("test", words) | ("[", [words @ .., _]) => condition::test(words),
            ("true" | ":" | "echo" | "printf" | "shift", _) => Some(true).into(),
            ("false", _) => Some(false).into(),
            ("return", [code]) => code.as_str().parse::<u8>().ok().map(|code| code == 0).into(),
            ("getopts", [letters, name]) => {
                self.next_option(letters.as_str(), name.as_str()).into()
            }
            _ => Outcome::default(),
        };
    }

    /// `getopts`: puts the next option's letter into the variable, and says whether there was one.
    fn next_option(&mut self, letters: &str, variable: &str) -> Option<bool> {
        self.scope.set(variable, vec![Word::unknown()]);
        let parameters = self.scope.parameters.clone()?;
        let (mut options, mut used) = (Vec::new(), 0);
        while let Some(word) = parameters.get(used) {
            let Some(cluster) = word.literal()?.strip_prefix('-') else { break };
            used += 1;
            if cluster == "-" {
                break;
            }
            for (at, letter) in cluster.char_indices() {
                if !letters.contains(&format!("{letter}:")) {
                    options.push((if letters.contains(letter) { letter } else { '?' }, None));
                    continue;
                }
                let attached = &cluster[at + letter.len_utf8()..];
                let next = parameters.get(used).filter(|_| attached.is_empty());
                used += usize::from(next.is_some());
                options.push((letter, Some(next.cloned().unwrap_or(Word::new(attached)))));
                break;
            }
        }
        self.scope.set("OPTIND", vec![Word::new((used + 1).to_string())]);
        let Some((letter, value)) = options.into_iter().nth(self.course.options_taken) else {
            self.course.options_taken = 0;
            return Some(false);
        };
        self.course.options_taken += 1;
        self.scope.set(variable, vec![Word::new(letter)]);
        self.scope.set("OPTARG", vec![value.unwrap_or_default()]);
        Some(true)
    }

    /// The value of a number or a variable, or of one sum, difference or comparison of two.
    pub(crate) fn arithmetic(&mut self, expression: &str) -> Option<i64> {
        let number = |term: &str| {
            let term = term.trim();
            let value = || self.scope.variables.get(term)?.first()?.as_str().parse().ok();
            term.parse::<i64>().ok().or_else(value)
        };
        let operators = ["==", "!=", ">=", "<=", ">", "<", "-", "+"];
        let compute = || {
            let operator = operators.into_iter().find(|operator| expression.contains(operator))?;
            let (left, right) = expression.split_once(operator)?;
            let (left, right) = (number(left)?, number(right)?);
            Some(match operator {
                "==" => i64::from(left == right),
                "!=" => i64::from(left != right),
                ">=" => i64::from(left >= right),
                "<=" => i64::from(left <= right),
                ">" => i64::from(left > right),
                "<" => i64::from(left < right),
                "-" => left.checked_sub(right)?,
                _ => left.checked_add(right)?,
            })
        };
        let value = self.picks_branches().then(|| number(expression).or_else(compute))?;
        // Anything else, such as `count++`, may change the variables that it names.
        if value.is_none() {
            let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| is_name(name)) {
                self.scope.set(name, vec![Word::unknown()]);
            }
        }
        value
    }

    /// Runs the body of a function or of a sourced file, which `return` leaves.
    pub(crate) fn returning(&mut self, work: impl FnOnce(&mut Self) -> Word) -> Word {
        let outer_locals = std::mem::take(&mut self.course.locals);
        let outer_returned = std::mem::take(&mut self.course.may_have_returned);
        let printed = work(self);
        self.course.jump.take_if(|jump| *jump == Jump::Return);
        if std::mem::replace(&mut self.course.may_have_returned, outer_returned) {
            self.course.outcome = Outcome::default();
        }
        for (name, hidden) in
            std::mem::replace(&mut self.course.locals, outer_locals).into_iter().rev()
        {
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
        for (index, code) in std::mem::take(&mut self.course.traps) {
            self.course.jump = None;
            self.origin = self.script.commands[index].origin;
            self.ignoring_status(|walker| {
                walker.in_subshell(|walker| walker.run_code(index, code))
            });
        }
    }
}
