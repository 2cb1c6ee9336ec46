//! Control flow that works the same way in every dialect: branches, `||` and pipes.

use std::rc::Rc;

use super::state::Walker;
use crate::{Condition, Word, listed};

/// The state before a command, from which the right side of its `||` starts.
pub(crate) struct Fork {
    last: Option<usize>,
    cwd: Word,
}

impl Walker<'_> {
    /// Runs `work` under `condition`. Later commands do not follow from what it records.
    pub(crate) fn under_condition<T>(
        &mut self,
        condition: Option<Condition>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer_last = self.last;
        let outer_condition = std::mem::replace(&mut self.condition, condition);
        let result = work(self);
        self.last = outer_last;
        self.condition = outer_condition;
        result
    }

    pub(crate) fn fork(&self) -> Fork {
        Fork { last: self.last, cwd: self.scope.cwd.clone() }
    }

    /// Runs `work` as the right side of `||`, as if the left side, which began at `fork`, had
    /// failed. What comes after goes on as if it had succeeded.
    pub(crate) fn or_else(&mut self, fork: &Fork, work: impl FnOnce(&mut Self)) {
        let last = std::mem::replace(&mut self.last, fork.last);
        let cwd = std::mem::replace(&mut self.scope.cwd, fork.cwd.clone());
        let cwd_before_cd = self.scope.cwd_before_cd.take();
        work(self);
        self.last = last;
        self.scope.cwd = cwd;
        // After `cd a || exit`, the `cd` is sure to have worked.
        self.scope.cwd_before_cd = if self.has_just_left() { None } else { cwd_before_cd };
    }

    /// Whether the last command skips what comes after it.
    pub(crate) fn has_just_left(&self) -> bool {
        let last = self.script.commands.last();
        last.is_some_and(|command| listed("exit return continue break", &command.program))
    }

    /// Runs each of `count` stages by its index, with what the one before it prints as its input.
    pub(crate) fn pipeline(
        &mut self,
        count: usize,
        mut run: impl FnMut(&mut Self, usize) -> Word,
    ) -> Word {
        let mut streams = self.streams.clone();
        let mut printed = Word::default();
        for index in 0..count {
            if index > 0 {
                streams.stdin = Some(Rc::new(printed));
            }
            let is_last = index + 1 == count;
            streams.diverted = self.streams.diverted || !is_last;
            let position = if is_last {
                self.position
            } else {
                self.position.before_pipe(self.scope.handling)
            };
            printed = self.at(position, |walker| {
                walker.with_streams(streams.clone(), |walker| run(walker, index))
            });
        }
        printed
    }
}
