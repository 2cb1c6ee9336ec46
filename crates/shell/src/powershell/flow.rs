//! Follows control flow. Each method returns what its statement puts out.

use std::rc::Rc;

use super::operators::MAX_ROUNDS;
use super::shell::Shell;
use super::syntax::{Argument, Node};
use super::value::{Value, Values, is_unset, text, to_lines, unknown, words};
use crate::bash::walk::Streams;
use crate::{Word, listed};

impl Shell<'_, '_> {
    pub(super) fn statements(&mut self, nodes: &[Node]) -> Values {
        let (mut output, last) = (Vec::new(), self.walker.position);
        for (index, node) in nodes.iter().enumerate() {
            if index > 0 {
                self.walker.scope.go_on_regardless();
            }
            let position = if index + 1 < nodes.len() { last.before_another() } else { last };
            output.extend(self.at(position, |shell| shell.statement(node)));
        }
        output
    }

    pub(super) fn statement(&mut self, node: &Node) -> Values {
        if !self.walker.in_time() {
            return Vec::new();
        }
        match node {
            Node::Call(call) => self.call(call, None),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Chain(first, links) => self.chain(first, links),
            Node::Sequence(body) => self.statements(body),
            Node::Maybe(body) => self.branch(self.walker.condition, body),
            Node::If(branches, otherwise) => {
                self.ignoring_status(|shell| shell.choice(branches, otherwise))
            }
            Node::ForEach { variable, values, body } => {
                let values = self.value(values);
                self.for_each(&values, |shell, round| {
                    shell.set(variable, round);
                    shell.statements(body)
                })
            }
            Node::Function(name, body) => {
                self.memory.functions.insert(name.clone(), body.clone());
                Vec::new()
            }
            Node::Leave(keyword, value) => self.leave(keyword, value.as_deref()),
            Node::Assign { target, operator, value } => {
                self.assign(target, operator, value);
                Vec::new()
            }
            _ => {
                let values = self.value(node);
                self.show(&values);
                values
            }
        }
    }

    /// A value that nothing takes is printed. That matters if a command or the environment gave it.
    pub(super) fn show(&mut self, values: &[Value]) {
        let words = words(values);
        if !self.walker.streams.diverted
            && words.iter().any(|word| word.literal().is_none() && *word != Word::unknown())
        {
            self.lower("echo", &words);
        }
    }

    fn leave(&mut self, keyword: &str, value: Option<&Node>) -> Values {
        let output = match (keyword, value) {
            (_, None) => Vec::new(),
            ("return", Some(value)) => self.statement(value),
            (_, Some(value)) => self.value(value),
        };
        match keyword {
            "throw" => self.lower("exit 1", &[]),
            "exit" => self.lower("exit", &words(&output)),
            _ => [self.lower(keyword, &[]), output].concat(),
        }
    }

    fn pipeline(&mut self, stages: &[Node]) -> Values {
        let (outer, mut carried) = (self.walker.streams.clone(), None::<Values>);
        for (index, stage) in stages.iter().enumerate() {
            let is_last = index + 1 == stages.len();
            let input = carried.take().map(|values| self.counted(values));
            let stdin =
                input.as_ref().map(|input| Rc::new(to_lines(input))).or(outer.stdin.clone());
            let streams = Streams { stdin, diverted: outer.diverted || !is_last };
            let here = self.walker.position;
            let position =
                if is_last { here } else { here.before_pipe(self.walker.scope.handling) };
            let run = |shell: &mut Shell| match stage {
                Node::Call(call) => shell.call(call, input),
                _ => shell.statement(stage),
            };
            carried = Some(self.at(position, |shell| shell.with_streams(streams, run)));
        }
        carried.unwrap_or_default()
    }

    fn chain(&mut self, first: &Node, links: &[(bool, Node)]) -> Values {
        let outcomes: Vec<bool> = links.iter().map(|(outcome, _)| *outcome).collect();
        let (memory, mut output) = (&mut *self.memory, Vec::new());
        self.walker.chain(&outcomes, |walker, index| {
            let node = if index == 0 { first } else { &links[index - 1].1 };
            output.extend(Shell { walker, memory }.statement(node));
        });
        output
    }

    fn branch(&mut self, condition: Option<(usize, bool)>, body: &[Node]) -> Values {
        let memory = &mut *self.memory;
        self.walker.maybe(condition, |walker| Shell { walker, memory }.statements(body))
    }

    fn choice(&mut self, branches: &[(Node, Vec<Node>)], otherwise: &[Node]) -> Values {
        let (mut output, mut failed) = (Vec::new(), self.walker.condition);
        let (cwd, mut after_first) = (self.walker.scope.cwd.clone(), None);
        for (test, body) in branches {
            self.walker.scope.cwd = cwd.clone();
            let before = self.walker.last;
            self.value(test);
            self.note_tested(test);
            let condition = tested(test).and_then(|(is_own, outcome)| {
                Some((if is_own { self.walker.last? } else { before? }, outcome))
            });
            output.extend(self.branch(condition.or(failed), body));
            failed = condition.map(|(test, outcome)| (test, !outcome)).or(failed);
            // What follows a branch that leaves runs where the branch began.
            if !matches!(body.last(), Some(Node::Leave(..))) {
                after_first.get_or_insert_with(|| self.walker.scope.cwd.clone());
            }
        }
        self.walker.scope.cwd = cwd;
        output.extend(self.branch(failed, otherwise));
        if let Some(cwd) = after_first {
            self.walker.scope.cwd = cwd;
        }
        output
    }

    /// Whoever tests a variable has thought of its being empty.
    fn note_tested(&mut self, test: &Node) {
        match test {
            Node::Variable(name) if is_unset(&text(&self.variable(name))) => {
                self.set(name, unknown())
            }
            Node::Not(inner) => self.note_tested(inner),
            Node::Binary(left, _, right) => {
                [left, right].into_iter().for_each(|side| self.note_tested(side))
            }
            Node::Group(parts) | Node::Method { args: parts, .. } => {
                parts.iter().for_each(|part| self.note_tested(part));
            }
            Node::Call(call) => {
                for argument in &call.arguments {
                    if let Argument::Value(value, _) = argument {
                        self.note_tested(value);
                    }
                }
            }
            _ => {}
        }
    }

    /// Runs `body` for each value. A long count is read once, for an unknown number.
    pub(super) fn for_each(
        &mut self,
        values: &[Value],
        mut body: impl FnMut(&mut Shell, Values) -> Values,
    ) -> Values {
        let outer = self.walker.rounds;
        let is_long_count = values.len().saturating_mul(outer) > MAX_ROUNDS
            && values.iter().all(|value| matches!(value, Value::Number(_)));
        // Our list may be empty where the real one is not, so the body is read even then.
        let values = if values.is_empty() || is_long_count { &unknown() } else { values };
        self.walker.rounds = outer.saturating_mul(values.len()).min(MAX_ROUNDS + 1);
        let mut output = Vec::new();
        for value in values {
            if self.walker.in_time() {
                output.extend(self.ignoring_status(|shell| body(shell, vec![value.clone()])));
            }
        }
        self.walker.rounds = outer;
        output
    }
}

/// For a test that asks whether one command succeeded: whether the test itself runs that command,
/// rather than the statement before it, and the outcome that makes the test hold.
fn tested(test: &Node) -> Option<(bool, bool)> {
    match test {
        Node::Call(call) => {
            matches!(&call.name, Node::Text(name) if name.eq_ignore_ascii_case("test-path"))
                .then_some((true, true))
        }
        Node::Variable(name) if name == "?" => Some((false, true)),
        Node::Variable(name) if name == "lastexitcode" => Some((false, false)),
        Node::Binary(left, operator, right) if listed("-eq -ne", operator) => {
            let is_code = matches!(&**left, Node::Variable(name) if name == "lastexitcode");
            (is_code && matches!(**right, Node::Number(0))).then_some((false, operator == "-eq"))
        }
        Node::Not(inner) => tested(inner).map(|(is_own, outcome)| (is_own, !outcome)),
        Node::Group(inner) if inner.len() == 1 => tested(&inner[0]),
        _ => None,
    }
}
