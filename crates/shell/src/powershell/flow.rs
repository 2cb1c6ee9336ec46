//! Follows control flow. Each method returns what its statement puts out.

use std::rc::Rc;

use super::shell::Shell;
use super::syntax::{Argument, Node};
use super::value::{Value, Values, text, to_lines, unknown, words};
use crate::limits::MAX_ROUNDS;
use crate::walker::Streams;
use crate::windows::ChainOperator;
use crate::{Condition, Word, listed};

impl Shell<'_, '_> {
    pub(super) fn statements(&mut self, nodes: &[Node]) -> Values {
        let mut output = Vec::new();
        let last = self.walker.position;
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
                self.loop_over(&values, |shell, round| {
                    shell.set(variable, round);
                    shell.statements(body)
                })
            }
            Node::Function(name, body) => {
                self.state.functions.insert(name.clone(), body.clone());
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
        let outer = self.walker.streams.clone();
        let mut carried: Option<Values> = None;
        for (index, stage) in stages.iter().enumerate() {
            let is_last = index + 1 == stages.len();
            let input = carried.take().map(|values| self.counted(values));
            let stdin =
                input.as_ref().map(|input| Rc::new(to_lines(input))).or(outer.stdin.clone());
            let streams = Streams { stdin, diverted: outer.diverted || !is_last };
            let here = self.walker.position;
            let position =
                if is_last { here } else { here.before_pipe(self.walker.scope.handling) };
            carried = Some(self.at(position, |shell| {
                shell.with_streams(streams, |shell| shell.stage(stage, input))
            }));
        }
        carried.unwrap_or_default()
    }

    /// Only a call takes what is piped into it.
    fn stage(&mut self, stage: &Node, input: Option<Values>) -> Values {
        match stage {
            Node::Call(call) => self.call(call, input),
            _ => self.statement(stage),
        }
    }

    fn chain(&mut self, first: &Node, links: &[(ChainOperator, Node)]) -> Values {
        let operators: Vec<ChainOperator> = links.iter().map(|(operator, _)| *operator).collect();
        let state = &mut *self.state;
        let mut output = Vec::new();
        self.walker.chain(&operators, |walker, index| {
            let node = if index == 0 { first } else { &links[index - 1].1 };
            output.extend(Shell { walker, state }.statement(node));
        });
        output
    }

    fn branch(&mut self, condition: Option<Condition>, body: &[Node]) -> Values {
        let state = &mut *self.state;
        self.walker.maybe(condition, |walker| Shell { walker, state }.statements(body))
    }

    fn choice(&mut self, branches: &[(Node, Vec<Node>)], otherwise: &[Node]) -> Values {
        let mut output = Vec::new();
        let mut failed = self.walker.condition;
        let cwd = self.walker.scope.cwd.clone();
        let mut after_first = None;
        for (test, body) in branches {
            self.walker.scope.cwd = cwd.clone();
            let before = self.walker.last;
            self.value(test);
            self.note_tested(test);
            let condition = status_test(test).and_then(|test| {
                let command = if test.runs_command { self.walker.last? } else { before? };
                Some(Condition { test: command, needs_success: test.holds_on_success })
            });
            output.extend(self.branch(condition.or(failed), body));
            failed = condition.map(Condition::negated).or(failed);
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
            Node::Variable(name) if text(&self.variable(name)).is_unset() => {
                self.set(name, unknown())
            }
            Node::Not(inner) => self.note_tested(inner),
            Node::Binary(left, _, right) => {
                self.note_tested(left);
                self.note_tested(right);
            }
            Node::Group(parts) | Node::Method { args: parts, .. } => {
                for part in parts {
                    self.note_tested(part);
                }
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
    pub(super) fn loop_over(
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

/// A test that asks whether one command succeeded.
struct StatusTest {
    /// The test itself runs that command. Else it asks about the statement before it.
    runs_command: bool,
    holds_on_success: bool,
}

fn status_test(test: &Node) -> Option<StatusTest> {
    match test {
        Node::Call(call) => {
            let is_test_path =
                matches!(&call.name, Node::Text(name) if name.eq_ignore_ascii_case("test-path"));
            is_test_path.then_some(StatusTest { runs_command: true, holds_on_success: true })
        }
        Node::Variable(name) if name == "?" => {
            Some(StatusTest { runs_command: false, holds_on_success: true })
        }
        Node::Variable(name) if name == "lastexitcode" => {
            Some(StatusTest { runs_command: false, holds_on_success: false })
        }
        Node::Binary(left, operator, right) if listed("-eq -ne", operator) => {
            let is_code = matches!(&**left, Node::Variable(name) if name == "lastexitcode");
            let test = StatusTest { runs_command: false, holds_on_success: operator == "-eq" };
            (is_code && matches!(**right, Node::Number(0))).then_some(test)
        }
        Node::Not(inner) => {
            let inner = status_test(inner)?;
            Some(StatusTest { holds_on_success: !inner.holds_on_success, ..inner })
        }
        Node::Group(inner) if inner.len() == 1 => status_test(&inner[0]),
        _ => None,
    }
}
