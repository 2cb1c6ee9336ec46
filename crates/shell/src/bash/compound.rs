//! `if`, loops and `[[ … ]]`. Each method returns what its node prints.

use rable::{Node, NodeKind};

use crate::bash::condition;
use crate::bash::flow::is_negated;
use crate::limits::MAX_ROUNDS;
use crate::walker::{ExitStatus, Walker};
use crate::{Condition, Word};

impl Walker<'_> {
    /// `if`, or one round of `while` or `until`. Also returns the status of the test.
    pub(crate) fn choice(
        &mut self,
        test: &Node,
        then: Option<&Node>,
        otherwise: Option<&Node>,
    ) -> (Word, ExitStatus) {
        let mut printed = self.node(test);
        let last = self.last;
        let holds = !is_negated(test);
        let status = self.flow.status;
        let mut cwd = self.scope.cwd.clone();
        if let Some(body) = then {
            let condition = last.map(|test| Condition { test, needs_success: holds });
            printed.push(&self.if_succeeded(status, |walker| walker.branch(condition, body)));
        }
        if let Some(body) = otherwise {
            let condition = last.map(|test| Condition { test, needs_success: !holds });
            std::mem::swap(&mut cwd, &mut self.scope.cwd);
            printed.push(
                &self.if_succeeded(status.negated(), |walker| walker.branch(condition, body)),
            );
            if !self.picks_branches() || status.succeeded != Some(false) {
                self.scope.cwd = cwd;
            }
        }
        if status.succeeded.is_none() || (otherwise.is_none() && status.succeeded == Some(false)) {
            self.flow.status = ExitStatus::UNKNOWN;
        }
        (printed, status)
    }

    /// `while` or `until`. It goes round again only while it works through known arguments.
    pub(crate) fn repeat(
        &mut self,
        test: &Node,
        then: Option<&Node>,
        otherwise: Option<&Node>,
    ) -> Word {
        let mut printed = Word::default();
        for _ in 0..MAX_ROUNDS {
            let before = self.argument_progress();
            let (round, status) = self.choice(test, then, otherwise);
            printed.push(&round);
            let has_run = self.picks_branches() && status.succeeded == Some(then.is_some());
            if !self.end_round() || !has_run || self.argument_progress() == before {
                break;
            }
        }
        printed
    }

    /// How many arguments are left, and how many options `getopts` has handed out.
    fn argument_progress(&self) -> (Option<usize>, usize) {
        (self.scope.parameters.as_ref().map(|all| all.len()), self.flow.options_taken)
    }

    pub(crate) fn for_loop(&mut self, variable: &str, words: Option<&[Node]>, body: &Node) -> Word {
        let values = match words {
            Some(words) => self.expand_all(words),
            // Without `in`, it goes through the arguments.
            None => self.scope.get("@", self.start).unwrap_or_default(),
        };
        let outer = self.rounds;
        let unrolled = values.len() * outer <= MAX_ROUNDS;
        if unrolled {
            self.rounds *= values.len().max(1);
        }
        let mut printed = Word::default();
        // A loop of zsh may have several variables, which take the values in turn.
        let count = variable.split(',').count();
        for round in values.chunks(if unrolled { count } else { values.len() }) {
            for (index, name) in variable.split(',').enumerate() {
                let own = round.iter().skip(index).step_by(count).cloned().collect();
                self.note_zsh_scalar(name);
                self.scope.set(name, own);
            }
            let is_one_value = matches!(round, [value] if value.literal().is_some() && !value.glob);
            let runs = if is_one_value { ExitStatus::SUCCESS } else { ExitStatus::UNKNOWN };
            printed.push(&self.if_succeeded(runs, |walker| walker.node(body)));
            if !self.end_round() {
                break;
            }
        }
        self.rounds = outer;
        printed
    }

    /// Writes `[[ … ]]` as the arguments of `test`, and returns its status.
    pub(crate) fn test_terms(&mut self, node: &Node, words: &mut Vec<Word>) -> ExitStatus {
        match &node.kind {
            NodeKind::CondTerm { value, .. } => {
                words.push(self.expand_value(value));
                condition::test(&words[words.len() - 1..])
            }
            NodeKind::UnaryTest { op, operand } => {
                words.push(Word::new(op));
                self.test_terms(operand, words);
                condition::unary(op, &words[words.len() - 1])
            }
            NodeKind::CondNot { operand } => {
                words.push(Word::new("!"));
                self.test_terms(operand, words).negated()
            }
            NodeKind::CondParen { inner } => self.test_terms(inner, words),
            NodeKind::BinaryTest { op, left, right } => {
                self.test_terms(left, words);
                self.test_terms(right, words);
                match (&words[..], op.as_str()) {
                    ([.., left, right], "=" | "==") => condition::fits(left, right),
                    ([.., left, right], "!=") => condition::fits(left, right).negated(),
                    ([.., left, right], _) => condition::binary(left, op, right),
                    _ => ExitStatus::UNKNOWN,
                }
            }
            NodeKind::CondAnd { left, right } => {
                self.test_terms(left, words).and(self.test_terms(right, words))
            }
            NodeKind::CondOr { left, right } => {
                self.test_terms(left, words).or(self.test_terms(right, words))
            }
            _ => ExitStatus::UNKNOWN,
        }
    }
}
