//! `if`, loops and `[[ … ]]`. Each method returns what its node prints.

use rable::{Node, NodeKind};

use crate::Word;
use crate::bash::condition;
use crate::bash::condition::Outcome;
use crate::bash::flow::is_negated;
use crate::bash::walk::Walker;

/// Loops are unrolled up to this many rounds in all; a longer one is read once for all values.
const MAX_ROUNDS: usize = 128;

impl Walker<'_> {
    /// Also returns the outcome of the test.
    pub(crate) fn choice(
        &mut self,
        test: &Node,
        then: Option<&Node>,
        otherwise: Option<&Node>,
    ) -> (Word, Outcome) {
        let mut printed = self.node(test);
        let (last, holds, outcome) = (self.last, !is_negated(test), self.course.outcome);
        let mut cwd = self.scope.cwd.clone();
        if let Some(body) = then {
            let condition = last.map(|test| (test, holds));
            printed.push(&self.if_succeeded(outcome, |walker| walker.branch(condition, body)));
        }
        if let Some(body) = otherwise {
            let condition = last.map(|test| (test, !holds));
            std::mem::swap(&mut cwd, &mut self.scope.cwd);
            printed.push(
                &self.if_succeeded(outcome.negated(), |walker| walker.branch(condition, body)),
            );
            if !self.picks_branches() || outcome.succeeded != Some(false) {
                self.scope.cwd = cwd;
            }
        }
        if outcome.succeeded.is_none() || (otherwise.is_none() && outcome.succeeded == Some(false))
        {
            self.course.outcome = Outcome::default();
        }
        (printed, outcome)
    }

    /// `while` or `until`. It goes round again only while it works through known arguments.
    pub(crate) fn repeat(
        &mut self,
        test: &Node,
        then: Option<&Node>,
        otherwise: Option<&Node>,
    ) -> Word {
        let progress = |walker: &Self| {
            (walker.scope.parameters.as_ref().map(|all| all.len()), walker.course.options_taken)
        };
        let mut printed = Word::default();
        for _ in 0..MAX_ROUNDS {
            let before = progress(self);
            let (round, outcome) = self.choice(test, then, otherwise);
            printed.push(&round);
            let has_run = self.picks_branches() && outcome.succeeded == Some(then.is_some());
            if !self.end_round() || !has_run || progress(self) == before {
                break;
            }
        }
        printed
    }

    pub(crate) fn for_each(&mut self, variable: &str, words: Option<&[Node]>, body: &Node) -> Word {
        let values = match words {
            Some(words) => self.expand_all(words),
            None => self.scope.get("@", self.start).unwrap_or_default(),
        };
        let outer = self.rounds;
        let unrolled = values.len() * outer <= MAX_ROUNDS;
        self.rounds *= if unrolled { values.len().max(1) } else { 1 };
        let mut printed = Word::default();
        // A loop of zsh may have several variables, which take the values in turn.
        let count = variable.split(',').count();
        for round in values.chunks(if unrolled { count } else { values.len() }) {
            for (index, name) in variable.split(',').enumerate() {
                let mut own = round.iter().skip(index).step_by(count).cloned().collect();
                self.note_zsh_assignment(name, "", false, &mut own);
                self.scope.set(name, own);
            }
            let is_one_value = matches!(round, [value] if value.literal().is_some() && !value.glob);
            let runs = Outcome::from(is_one_value.then_some(true));
            printed.push(&self.if_succeeded(runs, |walker| walker.node(body)));
            if !self.end_round() {
                break;
            }
        }
        self.rounds = outer;
        printed
    }

    /// Spells `[[ … ]]` as the arguments of `test`, and returns its outcome.
    pub(crate) fn test_terms(&mut self, node: &Node, words: &mut Vec<Word>) -> Outcome {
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
                    _ => Outcome::default(),
                }
            }
            NodeKind::CondAnd { left, right } => {
                self.test_terms(left, words).and(self.test_terms(right, words))
            }
            NodeKind::CondOr { left, right } => {
                self.test_terms(left, words).or(self.test_terms(right, words))
            }
            _ => Outcome::default(),
        }
    }
}
