//! Follows control flow through the syntax tree. Each method returns what its node prints.

use std::rc::Rc;

use rable::{ListItem, ListOperator, Node, NodeKind};

use crate::bash::syntax::raw;
use crate::limits::ENTRY_COST;
use crate::walker::{ExitStatus, Function, Lines, Position, Walker};
use crate::{Condition, Word};

impl Walker<'_> {
    /// Reads the whole line or script, and then the traps that it has set.
    pub(crate) fn whole_text(&mut self, text: &str) {
        self.text_at(self.picks_branches().then(|| Lines::new(None, text)), text);
        self.run_traps();
    }

    /// Reads text as commands of the current shell.
    pub(crate) fn text(&mut self, text: &str) -> Word {
        self.text_at(None, text)
    }

    /// Without `lines`, its commands count as written where the current one is.
    pub(crate) fn text_at(&mut self, lines: Option<Rc<Lines>>, text: &str) -> Word {
        self.in_file(lines, |walker| {
            let mut printed = Word::default();
            let nodes = walker.parse(text);
            let last = walker.position;
            for (index, node) in nodes.iter().enumerate() {
                if index > 0 {
                    walker.scope.go_on_regardless();
                }
                let position = if index + 1 < nodes.len() { last.before_another() } else { last };
                printed.push(&walker.at(position, |walker| walker.node(node)));
            }
            printed
        })
    }

    /// Runs `work` on nodes that were parsed from another text.
    pub(crate) fn in_file(
        &mut self,
        lines: Option<Rc<Lines>>,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let outer_lines = std::mem::replace(&mut self.lines, lines);
        let outer_origin = self.origin;
        let printed = self.indirectly(work);
        self.lines = outer_lines;
        self.origin = outer_origin;
        printed
    }

    pub(crate) fn node(&mut self, node: &Node) -> Word {
        if !self.in_time() || self.flow.jump.is_some() {
            return Word::default();
        }
        if let Some(lines) = &self.lines
            && !node.span.is_empty()
        {
            self.origin = lines.origin(node.span.start);
        }
        if hides_status(node) {
            self.ignoring_status(|walker| walker.construct(node))
        } else {
            self.construct(node)
        }
    }

    fn construct(&mut self, node: &Node) -> Word {
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                self.simple(assignments, words, redirects)
            }
            NodeKind::Pipeline { commands, .. } => {
                self.pipeline(commands.len(), |walker, index| {
                    let stage = &commands[index];
                    // zsh runs the last stage in the shell itself.
                    if index + 1 == commands.len() && walker.scope.zsh.is_some() {
                        walker.node(stage)
                    } else {
                        walker.in_subshell(|walker| walker.node(stage))
                    }
                })
            }
            NodeKind::List { items } => self.list(items),
            NodeKind::Subshell { body, redirects } => {
                self.compound(redirects, |walker| walker.in_subshell(|walker| walker.node(body)))
            }
            NodeKind::BraceGroup { body, redirects } => {
                self.compound(redirects, |walker| walker.node(body))
            }
            NodeKind::ForArith { init, body, redirects, .. } => {
                self.compound(redirects, |walker| {
                    walker.arithmetic(init);
                    walker.if_succeeded(ExitStatus::UNKNOWN, |walker| walker.node(body))
                })
            }
            NodeKind::If { condition, then_body, else_body, redirects } => self
                .compound(redirects, |walker| {
                    walker.choice(condition, Some(then_body), else_body.as_deref()).0
                }),
            NodeKind::While { condition, body, redirects } => {
                self.compound(redirects, |walker| walker.repeat(condition, Some(body), None))
            }
            NodeKind::Until { condition, body, redirects } => {
                self.compound(redirects, |walker| walker.repeat(condition, None, Some(body)))
            }
            NodeKind::For { var, words, body, redirects }
            | NodeKind::Select { var, words, body, redirects } => {
                self.compound(redirects, |walker| walker.for_loop(var, words.as_deref(), body))
            }
            NodeKind::Case { word, patterns, redirects } => {
                self.compound(redirects, |walker| walker.case(word, patterns))
            }
            NodeKind::Function { name, body } => {
                let body = Rc::new(Function { body: Node::clone(body), lines: self.lines.clone() });
                self.spend(ENTRY_COST * self.scope.functions.len());
                Rc::make_mut(&mut self.scope.functions).insert(name.clone(), body);
                Word::default()
            }
            NodeKind::ConditionalExpr { body, redirects } => self.compound(redirects, |walker| {
                let mut words = Vec::new();
                let status = walker.test_terms(body, &mut words);
                let printed = walker.run(&[&[Word::new("test")], &words[..]].concat());
                walker.flow.status = status;
                printed
            }),
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                self.compound(redirects, |walker| {
                    let expression = walker.expand_text(raw_content);
                    walker.flow.status =
                        walker.arithmetic(expression.as_str()).map(|value| value != 0).into();
                    Word::default()
                })
            }
            NodeKind::Negation { pipeline } => {
                let printed = self.node(pipeline);
                self.flow.status = self.flow.status.negated();
                printed
            }
            NodeKind::Time { pipeline: inner, .. } | NodeKind::Coproc { command: inner, .. } => {
                self.node(inner)
            }
            _ => Word::default(),
        }
    }

    fn list(&mut self, items: &[ListItem]) -> Word {
        let outer = self.condition;
        let mut printed = Word::default();
        let mut previous: Option<&Node> = None;
        // After `a || b &&`, either of the two may be the one that succeeded.
        let mut is_outcome_known = true;
        let mut before = self.fork();
        for Link { operator, node, position } in links(items, self.position) {
            let tested = self
                .last
                .map(|test| Condition { test, needs_success: !previous.is_some_and(is_negated) });
            if self.flow.jump.is_some() {
                break;
            }
            if operator == Some(ListOperator::Or) {
                let failed = tested.map(Condition::negated);
                self.or_else(&before, |walker| printed.push(&walker.fallback(failed, node)));
                is_outcome_known = self.has_just_left();
                continue;
            }
            let handling = self.scope.handling;
            let is_and = operator == Some(ListOperator::And);
            if is_and {
                self.condition = if is_outcome_known { tested } else { outer };
            } else if previous.is_some() {
                self.condition = outer;
                self.scope.go_on_regardless();
            }
            before = self.fork();
            let guard = if is_and { self.flow.status } else { ExitStatus::SUCCESS };
            printed.push(
                &self.if_succeeded(guard, |walker| walker.at(position, |walker| walker.node(node))),
            );
            self.flow.status = guard.and(self.flow.status);
            // After `a && set -e;` the option may still be off.
            if is_and && !position.decides(handling) {
                self.scope.handling = handling.or_maybe(self.scope.handling);
            }
            previous = Some(node);
            is_outcome_known = true;
        }
        self.condition = outer;
        printed
    }

    /// Walks the right side of `||`.
    fn fallback(&mut self, condition: Option<Condition>, node: &Node) -> Word {
        let handling = self.scope.handling;
        let left = self.flow.status;
        let printed = self.if_succeeded(left.negated(), |walker| {
            walker.ignoring_status(|walker| walker.branch(condition, node))
        });
        self.flow.status = left.or(self.flow.status);
        // `a || exit` leaves with the failure of `a`.
        if is_bare_exit(node) {
            self.scope.handling = handling;
        }
        printed
    }

    /// Walks a node that may not run. Later commands keep its variables but cannot count on it.
    pub(crate) fn branch(&mut self, condition: Option<Condition>, body: &Node) -> Word {
        self.under_condition(condition, |walker| walker.node(body))
    }
}

/// One command of a list.
struct Link<'a> {
    /// The operator before it.
    operator: Option<ListOperator>,
    node: &'a Node,
    position: Position,
}

/// The commands of a list that stands at `position`, from left to right.
fn links(mut items: &[ListItem], mut position: Position) -> impl Iterator<Item = Link<'_>> {
    // A chain nests to the left, one level per link, so it is taken apart from its end.
    let mut links = Vec::new();
    while let [first, ..] = items {
        for (index, item) in items.iter().enumerate().rev() {
            let (left, right) = match item.operator {
                None => (position, position),
                Some(ListOperator::Semi) => (position.before_another(), position),
                Some(ListOperator::And) => (position.before_and(), position.after_and()),
                Some(ListOperator::Or) => (position.ignored(), position.ignored()),
                Some(ListOperator::Background) => (position.ignored(), position),
            };
            if let Some(next) = items.get(index + 1) {
                links.push(Link { operator: item.operator, node: &next.command, position: right });
            }
            position = left;
        }
        let NodeKind::List { items: inner } = &first.command.kind else {
            links.push(Link { operator: None, node: &first.command, position });
            break;
        };
        items = inner;
    }
    links.into_iter().rev()
}

/// Whether the node can succeed although a command in it fails or does not run.
fn hides_status(node: &Node) -> bool {
    matches!(
        node.kind,
        NodeKind::If { .. }
            | NodeKind::Case { .. }
            | NodeKind::While { .. }
            | NodeKind::Until { .. }
            | NodeKind::For { .. }
            | NodeKind::ForArith { .. }
            | NodeKind::Select { .. }
            | NodeKind::Negation { .. }
            | NodeKind::Coproc { .. }
    )
}

fn is_bare_exit(node: &Node) -> bool {
    let NodeKind::Command { words, .. } = &node.kind else { return false };
    matches!(&words[..], [word] if matches!(raw(word), "exit" | "return"))
}

pub(crate) fn is_negated(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Negation { .. })
}
