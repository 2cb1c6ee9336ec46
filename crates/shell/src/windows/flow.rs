//! Control flow and redirects that work the same way in PowerShell and cmd.

use super::paths::is_null_device;
use crate::walker::{Streams, Walker};
use crate::{Condition, Redirect, Word};

/// What stands between two links of a chain.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ChainOperator {
    /// `&&`
    And,
    /// `||`
    Or,
}

/// A file that one of a command's streams is sent to.
pub(crate) struct OutputFile {
    pub(crate) redirect: Redirect,
    pub(crate) takes_stdout: bool,
}

impl Walker<'_> {
    /// Runs code that may not run. Later commands keep its variables but cannot count on it.
    pub(crate) fn maybe<T>(
        &mut self,
        condition: Option<Condition>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.under_condition(condition, |walker| walker.ignoring_status(work))
    }

    /// Runs each link of `a && b || c` by its index. The `operators` stand between the links.
    pub(crate) fn chain(
        &mut self,
        operators: &[ChainOperator],
        mut run: impl FnMut(&mut Self, usize),
    ) {
        let outer = self.condition;
        let whole = self.position;
        // The links up to the one after the last `||` may fail without failing the line.
        let last_or = operators.iter().rposition(|operator| *operator == ChainOperator::Or);
        let first_to_decide = last_or.map_or(0, |at| at + 2);
        let mut before = self.fork();
        // After `a || b &&`, either of the two may be the one that succeeded.
        let mut is_outcome_known = true;
        for index in 0..=operators.len() {
            let operator = index.checked_sub(1).map(|previous| operators[previous]);
            let condition = match (self.last, operator) {
                (Some(test), Some(operator)) if is_outcome_known => {
                    Some(Condition { test, needs_success: operator == ChainOperator::And })
                }
                _ => outer,
            };
            if operator == Some(ChainOperator::Or) {
                self.or_else(&before, |walker| {
                    walker.maybe(condition, |walker| run(walker, index))
                });
                is_outcome_known = self.has_just_left();
                continue;
            }
            self.condition = condition;
            before = self.fork();
            let position = if index < first_to_decide { whole.ignored() } else { whole };
            self.at(position, |walker| run(walker, index));
            is_outcome_known = true;
        }
        self.condition = outer;
    }

    /// Runs `work` under redirects. Says whether its standard output still goes where it would
    /// without them.
    pub(crate) fn writing_to(
        &mut self,
        files: Vec<OutputFile>,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> bool {
        let is_diverted = files.iter().any(|file| file.takes_stdout);
        let cwd = self.scope.cwd.clone();
        let first = self.script.commands.len();
        let streams =
            Streams { diverted: self.streams.diverted || is_diverted, ..self.streams.clone() };
        let printed = self.with_streams(streams, work);
        for OutputFile { mut redirect, takes_stdout } in files {
            if is_null_device(&redirect.target) {
                continue;
            }
            if takes_stdout && self.spend(printed.text.len()) {
                self.remember_write(&cwd.join(&redirect.target), printed.clone(), redirect.append);
                redirect.text = Some(printed.clone());
            }
            if self.script.commands.len() == first {
                self.record(":", &[]);
            }
            self.script.commands[first].redirects.push(redirect);
        }
        !is_diverted
    }
}
