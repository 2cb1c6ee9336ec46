//! Control flow and redirects that work the same way in PowerShell and cmd.

use super::paths::is_null_device;
use crate::bash::walk::{Streams, Walker};
use crate::{Redirect, Word, listed};

impl Walker<'_> {
    /// Runs code that may not run. Later commands keep its variables but cannot count on it.
    pub(crate) fn maybe<T>(
        &mut self,
        condition: Option<(usize, bool)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = (self.last, std::mem::replace(&mut self.condition, condition));
        let result = self.ignoring_status(work);
        (self.last, self.condition) = outer;
        result
    }

    /// Runs each link of `a && b || c`, by its index. `outcomes` has true for each `&&`.
    pub(crate) fn chain(&mut self, outcomes: &[bool], mut run: impl FnMut(&mut Self, usize)) {
        let (outer, whole) = (self.condition, self.position);
        // All that stands before a `||` may fail without failing the line.
        let first_to_decide = outcomes.iter().rposition(|outcome| !outcome).map_or(0, |at| at + 2);
        let mut before = (self.last, self.scope.cwd.clone());
        let mut is_outcome_known = true;
        for index in 0..=outcomes.len() {
            let outcome = index.checked_sub(1).map(|before| outcomes[before]);
            let condition = self.last.zip(outcome).filter(|_| is_outcome_known).or(outer);
            if outcome == Some(false) {
                let after = (self.last, std::mem::replace(&mut self.scope.cwd, before.1.clone()));
                let unchecked = self.scope.cwd_before_cd.take();
                self.last = before.0;
                self.maybe(condition, |walker| run(walker, index));
                (self.last, self.scope.cwd) = after;
                let last = self.script.commands.last();
                is_outcome_known =
                    last.is_some_and(|it| listed("exit return continue break", &it.program));
                self.scope.cwd_before_cd = unchecked.filter(|_| !is_outcome_known);
                continue;
            }
            (self.condition, before) = (condition, (self.last, self.scope.cwd.clone()));
            self.at(if index < first_to_decide { whole.ignored() } else { whole }, |walker| {
                run(walker, index)
            });
            is_outcome_known = true;
        }
        self.condition = outer;
    }

    /// Runs `work` under redirects, each marked if it takes the standard output. Says whether
    /// that output still goes where it would without them.
    pub(crate) fn writing_to(
        &mut self,
        files: Vec<(Redirect, bool)>,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> bool {
        let is_diverted = files.iter().any(|(_, takes_output)| *takes_output);
        let (cwd, first) = (self.scope.cwd.clone(), self.script.commands.len());
        let streams =
            Streams { diverted: self.streams.diverted || is_diverted, ..self.streams.clone() };
        let printed = self.with_streams(streams, work);
        for (mut file, takes_output) in
            files.into_iter().filter(|(file, _)| !is_null_device(&file.target))
        {
            if takes_output && self.spend(printed.text.len()) {
                self.remember_file(&cwd.join(&file.target), printed.clone(), file.append);
                file.text = Some(printed.clone());
            }
            if self.script.commands.len() == first {
                self.record(":", &[]);
            }
            self.script.commands[first].redirects.push(file);
        }
        !is_diverted
    }
}
